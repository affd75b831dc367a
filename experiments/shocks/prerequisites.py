"""What a protocol with shocks needs before its window opens: a stimulator, limits and a titration."""

import contextlib
import time
from pathlib import Path
from typing import TYPE_CHECKING

from trialrig.config.errors import InputError
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.config.shocks import EMULATED_PORT, on_grid
from trialrig.experiments.progress import Barred, Progress
from trialrig.experiments.shocks.ledgers import binding_of, ledger_path
from trialrig.experiments.shocks.settings import TimedShockStep
from trialrig.hardware.shock.history import History
from trialrig.hardware.shock.ledger import (
    DiskLedger,
    read_entries,
    shocks_in_day,
)

if TYPE_CHECKING:
    from trialrig.experiments.plan import Plan


def shocking_steps(protocol: Protocol) -> list[str]:
    return [name for name, step in protocol.steps.items() if step and step.get("shocks") is True]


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
        raise InputError(f"The shock limits do not allow the rig '{rig.name}': {excess}.")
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


def _shocking_steps_left(plan: Plan, progress: Progress) -> list[str]:
    steps = shocking_steps(plan.protocol)
    return [
        each.step for each in plan.segments if each.step in steps and progress.next_row(each.step) < each.stop
    ]


def barred_steps(plan: Plan, progress: Progress, study: Path) -> Barred | None:
    """The steps with shocks that are left, if the participant has had the day's total."""
    if not (left := _shocking_steps_left(plan, progress)):
        return None
    assert plan.rig.stimulator is not None
    participant = plan.who.participant
    used = shocks_in_day(read_entries(ledger_path(study, participant, plan.way)), time.time())
    allowed = plan.rig.stimulator.limits.tightened_by(plan.protocol.shocks.limits).max_shocks_per_day
    reason = (
        f"Participant {participant} has had {used} shocks on this computer within 24 hours, and "
        f"max_shocks_per_day is {allowed}."
    )
    return Barred(list(dict.fromkeys(left)), reason) if used >= allowed else None


def check_can_start(plan: Plan, progress: Progress, study: Path) -> None:
    """Refuse a session whose shocks could not be given, saying what is missing."""
    left = _shocking_steps_left(plan, progress)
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
    if barred := barred_steps(plan, progress, study):
        # A resume offers to skip them, so that the payment and any debrief can be reached.
        if progress.runs:
            return
        raise InputError(barred.reason)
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


def with_todays_limits(plan: Plan, progress: Progress, protocol: Protocol, rig: Rig | None) -> Plan:
    """A resume obeys the strictest of the limits that it began with and those in the files now."""
    left, earlier, resumed = (
        _shocking_steps_left(plan, progress),
        plan.rig.stimulator,
        plan.on_rig(rig or plan.rig),
    )
    if not left:
        return resumed
    stimulator = resumed.rig.stimulator
    assert stimulator is not None and earlier is not None
    if rig is None and plan.way == "live":
        raise InputError(
            f"Session {plan.who} has shocks to come, so it needs --rig to resume: the rig's limits may have changed."
        )
    if withdrawn := [name for name in left if name not in shocking_steps(protocol)]:
        raise InputError(
            f"Step '{withdrawn[0]}' no longer gives shocks in this protocol, but session {plan.who} began with "
            "them and would go on giving them. Start another --session."
        )
    limits = stimulator.limits.tightened_by(earlier.limits).tightened_by(protocol.shocks.limits)
    stimulator = stimulator.model_copy(update={"limits": limits})
    return plan.on_rig(resumed.rig.model_copy(update={"stimulator": stimulator}))
