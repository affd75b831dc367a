"""Simulated participants, each played by the model of their task's own protocol."""

import pandas as pd

from trialrig.analysis.models.players import make_players
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig, simulate_session


def simulated_logs(task: str, people: int) -> pd.DataFrame:
    loaded, logs = load_protocol(task), []
    for seed in range(people):
        plan = make_plan(loaded, emulated_rig(), SessionId(str(seed), "1"), "simulation", seed, rank=seed)
        trials = Progress(simulate_session(plan, make_players(plan))).trials(task)
        logs += [{"participant": str(seed), **trial["log"]} for trial in trials]
    return pd.DataFrame(logs)
