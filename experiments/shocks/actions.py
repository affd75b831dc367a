"""What a trial can ask of the shock guard. A task counts shocks; it never sees a way to set a current.

The guard is in the recorder. While it works through a call with the operator, it cues the screens here.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from trialrig.experiments.engine.actions import Adjust, Show
from trialrig.experiments.engine.interfaces import Record, Screen
from trialrig.experiments.engine.stage import Aborted, Stage, to_ns
from trialrig.experiments.shocks.settings import ShockStep, TimedShockStep

_STOPPED_S = 2.0


class Owed(BaseModel):
    """Half shocks earned and not yet delivered. Keep one in the task's state."""

    halves: int = 0


class Delivery(NamedTuple):
    """`delivered` includes a shock whose outcome is unknown. `rating` is the pain check's."""

    due: int
    delivered: int = 0
    current_ma: float | None = None
    rating: int | None = None
    # The working level after the check, which may have changed it. None if there is none any more.
    working_ma: float | None = None


@dataclass(slots=True)
class Earn:
    """Add to what is owed. It takes no time, so yield it just before the screen that shows the outcome."""

    settings: ShockStep
    owed: Owed
    halves: int

    def perform(self, stage: Stage) -> None:
        self.owed.halves += self.halves
        if self.settings.shocks:
            stage.record("shock_earned", halves=self.halves)


@dataclass(slots=True)
class CountDue:
    """Gives the whole shocks that are due, after dropping from `owed` what has been cancelled."""

    settings: ShockStep
    owed: Owed

    def perform(self, stage: Stage) -> int:
        if self.settings.shocks:
            self.owed.halves = _call(stage, "count", halves=self.owed.halves)["halves"]
        return self.owed.halves // 2


@dataclass(slots=True)
class Deliver:
    """Deliver the whole shocks that are due, then check the pain. Gives a `Delivery`. An odd half stays owed.

    The trial is saved first with nothing due, so a resume goes on after it. A row delivers at most once.
    """

    settings: ShockStep
    owed: Owed

    def perform(self, stage: Stage) -> Delivery:
        due = CountDue(self.settings, self.owed).perform(stage)
        self.owed.halves -= 2 * due
        if not (self.settings.shocks and due):
            return Delivery(due)
        stage.show(Screen(stage.drawing, "shock_message", {"text": "wait"}), None, outcome=True)
        return Delivery(due, **_call(stage, "deliver", shocks=due))


@dataclass(slots=True)
class Prepare:
    """Make sure of the go-ahead for at most `shocks` in this block's trials. Yield it in every trial.

    It takes two frames, except in a new block or after a stop, when it waits for the operator.
    """

    settings: TimedShockStep
    shocks: int

    def perform(self, stage: Stage) -> None:
        if self.settings.shocks and self.shocks:
            _insist(stage, "prepare", shocks=self.shocks)


@dataclass(slots=True)
class ShockNow:
    """Ask for one shock as the present screen ends, without waiting. A row gets at most one, ever.

    Follow it with a screen, so that the shock falls within its trial.
    The guard may refuse it, so the journal's `shock` records say what was given, and the trial does not.
    """

    settings: TimedShockStep

    def perform(self, stage: Stage) -> None:
        if self.settings.shocks:
            stage.settle()
            stage.record("shock_now")


@dataclass(slots=True)
class Titrate:
    """Find the working level, or have an earlier one confirmed. Gives it in mA."""

    def perform(self, stage: Stage) -> float:
        stage.show(Screen(stage.drawing, "shock_message", {"text": "wait"}), None)
        return float(_insist(stage, "titrate")["working_ma"])


def _insist(stage: Stage, call: str, **fields: Any) -> dict[str, Any]:
    """Call again after each stop. If the operator declines, or the guard refuses, the session is aborted."""
    while not (result := _call(stage, call, **fields)).get("ready"):
        if "failure" in result:
            raise Aborted(result["failure"], by_operator=False)
        stage.show(Screen(stage.drawing, "shock_message", {"text": "wait"}), None)
        while stage.pause_wanted:
            stage.frame()
    return result


def _call(stage: Stage, call: str, **fields: Any) -> dict[str, Any]:
    """Put a call to the guard, and follow its cues until it is done."""
    stage.settle()
    stage.deadline_ns = None
    # The call's time is its name, so that nothing left from an abandoned call can pass for this one's.
    called_ns = stage.display.now_ns()
    about = {"call": call, "unattended": stage.autopilot is not None}
    stage.link.send({"type": "shock_call", "t_ns": called_ns, **about, **fields})
    # The guard sends nothing more until a cue is answered, so a new screen cannot clear a message away.
    while True:
        event = next(event for event in stage.arrivals() if event.get("called_ns") == called_ns)
        if event["type"] == "shock_done":
            return dict(event["result"])
        value = _follow_cue(stage, event)
        stage.deadline_ns = None
        stage.record("shock_reply", to=event["t_ns"], value=value)


def _follow_cue(stage: Stage, cue: Record) -> int | None:
    match cue["cue"]:
        case "warning":
            Show("shock_warning", {"stop": cue["stop"]}, duration_s=cue["duration_s"]).perform(stage)
        case "hold":
            stage.deadline_ns = stage.display.now_ns() + to_ns(cue["duration_s"])
        case "stopped":
            Show("shock_message", {"text": "stopped"}, duration_s=_STOPPED_S).perform(stage)
        case "wait":
            stage.show(Screen(stage.drawing, "shock_message", {"text": "wait"}), None)
        case "say_rating":
            stage.show(Screen(stage.drawing, "pain_scale", {"value": None}), None)
        case "press_rating":
            return _rate(stage, cue["unattended"])
    stage.settle()
    return None


def _rate(stage: Stage, unattended: int) -> int:
    scale = Adjust(
        "pain_scale",
        start=unattended if stage.autopilot else 5,
        move=lambda value, response: min(10, max(0, value + (1 if response == "right" else -1))),
        confirm=("confirm", "up", "down"),
    )
    return int(scale.perform(stage).value)
