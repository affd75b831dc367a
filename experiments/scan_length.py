"""Refuses a scan of fixed length that would end before its trials do."""

import math
from dataclasses import replace

from trialrig.config.errors import InputError
from trialrig.experiments.plan import Plan
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import emulated_rig, simulate_session


def check_scan_length(plan: Plan) -> None:
    """Play this very schedule with prompt responses, against a scanner that never stops."""
    sequence = plan.protocol.scanner
    if sequence is None or sequence.volumes is None:
        return
    endless = plan.protocol.model_copy(update={"scanner": sequence.model_copy(update={"volumes": None})})
    trial = replace(plan, protocol=endless, rig=emulated_rig(), way="simulation")
    for run in RecordedSession([[trial.header(1), *simulate_session(trial, {})]]).runs:
        if run.start["scanned"]:
            trials_s = (run.of_type("trial_end")[-1]["t_ns"] - run.zero_ns) / 1e9
            if trials_s > sequence.volumes * sequence.tr_s:
                needed = math.ceil((trials_s + sequence.closing_fixation_s) / sequence.tr_s)
                raise InputError(
                    f"The scan would end before its trials: scanner.volumes is {sequence.volumes}, but block "
                    f"{run.start['block']} of '{run.step}' needs {needed} with the seed {plan.seed}."
                )
