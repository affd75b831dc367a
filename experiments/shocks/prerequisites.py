"""What a protocol with shocks needs before its window opens: a stimulator, limits and a titration."""

import contextlib
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from trialrig.config.errors import InputError
from trialrig.config.folders import data_folder
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.config.shocks import EMULATED_PORT, on_grid
from trialrig.experiments.progress import Progress
from trialrig.experiments.shocks.settings import TimedShockStep
from trialrig.hardware.shock.history import History
from trialrig.hardware.shock.ledger import Binding, DiskLedger, ledger_file, read_entries, shocks_in_day

if TYPE_CHECKING:
    from trialrig.experiments.plan import Plan, SessionId, Way


def shocking_steps(protocol: Protocol) -> list[str]:
    return [name for name, step in protocol.steps.items() if step and step.get("shocks") is True]


def ledger_path(study: Path, participant: str, way: "Way") -> Path:
    """Live shocks are counted over all studies on this computer. A rehearsal's stay inside its study."""
    folder = data_folder() / "shocks" if way == "live" else study / "sourcedata" / "rehearsed-shocks"
    return ledger_file(folder, participant)


def study_key(study: Path, way: "Way") -> str:
    return os.path.normcase(study.resolve()) if way == "live" else way


def binding_of(plan: "Plan", study: Path) -> Binding:
    stimulator = plan.rig.stimulator
    assert stimulator is not None
    setup = f"{stimulator.model} on the rig {plan.rig.name}, {stimulator.pulse}"
    return Binding(study_key(study, plan.way), plan.who.session, setup)


def check_rig_can_shock(protocol: Protocol, rig: Rig) -> None:
    steps, stimulator, rules = shocking_steps(protocol), rig.stimulator, protocol.shocks.titration
    if not steps:
        return
    if stimulator is None:
        raise InputError(
            f"Step '{steps[0]}' gives shocks, but the rig '{rig.name}' has no stimulator and no shock limits. "
            "Give --rig a file with a `stimulator` section (docs/shock-safety.md), or add --rehearse and no "
            "--rig to use an emulated one."
        )
    limits = stimulator.limits.tightened_by(protocol.shocks.limits)
    if excess := stimulator.pulse.excess(limits):
        raise InputError(f"The protocol's shock limits do not allow the rig '{rig.name}': {excess}.")
    for name in ("start_ma", "step_ma", "round_down_ma"):
        value_ma = getattr(rules, name)
        if not on_grid(value_ma, stimulator.resolution_ma):
            raise InputError(
                f"shocks.titration.{name} ({value_ma:g}) is no multiple of the stimulator's resolution_ma "
                f"({stimulator.resolution_ma:g})."
            )
        for limit in ("max_step_ma", "max_current_ma"):
            if value_ma > getattr(limits, limit):
                raise InputError(
                    f"shocks.titration.{name} ({value_ma:g}) is above {limit} ({getattr(limits, limit):g})."
                )
    responses = set(rig.response_by_button().values())
    if rules.ratings_from == "buttons" and not (
        {"left", "right"} <= responses and responses & {"confirm", "up", "down"}
    ):
        raise InputError(
            f"Pain ratings from buttons need left, right and one of confirm, up or down in the rig '{rig.name}'."
        )
    if not responses:
        raise InputError(
            f"The rig '{rig.name}' gives the participant no button with which to stop the shocks."
        )


def check_can_start(plan: "Plan", progress: Progress, study: Path) -> None:
    """Refuse a session whose shocks could not be given, saying what is missing."""
    steps = shocking_steps(plan.protocol)
    left = [
        each.step for each in plan.segments if each.step in steps and progress.next_row(each.step) < each.stop
    ]
    if not left:
        return
    stimulator, who = plan.rig.stimulator, plan.who
    assert stimulator is not None
    if plan.way == "live" and stimulator.port == EMULATED_PORT:
        raise InputError("A live session cannot use the emulated stimulator or its limits. Add --rehearse.")
    timed = [name for name in left if isinstance(plan.steps[name].task.settings, TimedShockStep)]
    if timed and plan.way == "live" and "stop" not in plan.rig.response_by_button().values():
        raise InputError(
            f"Step '{timed[0]}' gives shocks during trials, so the rig '{plan.rig.name}' needs a `stop` button "
            "for the participant under `responses`."
        )
    binding = binding_of(plan, study)
    with contextlib.closing(DiskLedger(ledger_path(study, who.participant, plan.way), binding)) as ledger:
        entries = ledger.entries
    allowed = stimulator.limits.tightened_by(plan.protocol.shocks.limits).max_shocks_per_day
    if (used := shocks_in_day(entries, time.time())) >= allowed:
        raise InputError(
            f"Participant {who.participant} has had {used} shocks on this computer within 24 hours, and "
            f"max_shocks_per_day is {allowed}."
        )
    rules = plan.protocol.shocks.titration
    history = History(entries, binding, rules, time.time())
    if plan.steps[left[0]].task.settings.task != "titration" and history.working_ma is None:
        why = (
            f"the titration has expired (valid_for_h is {rules.valid_for_h:g})"
            if history.titration
            else f"there is no {plan.way} titration with this setup ({binding.setup})"
        )
        raise InputError(
            f"Step '{left[0]}' gives shocks, but for participant {who.participant}, session {who.session}, {why}. "
            "Run `trialrig titrate` first, with the same protocol, study, participant, session and rig."
        )


def carry_over(study: Path, old: "SessionId", new: "SessionId", way: "Way") -> None:
    """When a session's id is corrected, its shocks count for the new id too."""
    key = study_key(study, way)
    entries = read_entries(ledger_path(study, old.participant, way))
    moved = [entry for entry in entries if (entry["study"], entry["session"]) == (key, old.session)]
    if moved:
        file = ledger_path(study, new.participant, way)
        with contextlib.closing(DiskLedger(file, Binding(key, new.session, moved[-1]["setup"]))) as ledger:
            for entry in moved:
                if (copy := {**entry, "session": new.session}) not in ledger.entries:
                    ledger.keep(copy)
            ledger.write("id_corrected", f"The entries above were recorded as {old}.")
