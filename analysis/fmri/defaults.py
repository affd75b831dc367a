"""The GLMs of a task: those that its protocol states, or else sensible ones."""

from collections.abc import Collection, Sequence

from trialrig.analysis.fmri.conditions import events_of
from trialrig.config.analysis import Analysis
from trialrig.config.analysis.fmri import Event, Glm
from trialrig.config.errors import unknown
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.runs import Run

_SHIPPED = {"wheel": "wheel", "reversal": "reversal-scanner"}
_BASELINE = {"fixation", "gap", "blank", "between", "cross", "rest", "before_rest", "message"}
# By task: an event, its screens, and the quantities that modulate it if the model has them.
_MODULATED = {
    "volatile": ("outcome", ["win", "lose"], ["abs(epsilon2)", "abs(epsilon3)", "abs(prediction_error)"]),
    "social": ("feedback", ["correct", "incorrect"], ["prediction_error"]),
    "avoidance": ("outcome", ["cake", "virus"], ["prediction_error"]),
    "spaceship": ("belt", ["belt"], ["prediction_error_top", "prediction_error_bottom"]),
    "words": ("word", ["word"], ["drift"]),
}


def glms_for(runs: Sequence[Run], wishes: Analysis, quantities: Collection[str]) -> dict[str, Glm]:
    """`runs` are of one task, and `quantities` names what its best model gives."""
    task = runs[0].task
    if stated := {name: glm for name, glm in wishes.fmri.items() if glm and glm.task in (None, task)}:
        return stated
    if task in _SHIPPED:
        shipped = load_protocol(_SHIPPED[task]).protocol.analysis.fmri
        return {name: glm for name, glm in shipped.items() if glm and name not in wishes.fmri}
    name, merged, wanted = _MODULATED.get(task, ("", [], []))
    screens = [screen for screen in _screens(runs) if screen not in {*_BASELINE, *merged}]
    events: dict[str, Event | None] = {screen: Event(duration_s="shown") for screen in screens}
    if merged:
        modulators = [each for each in wanted if each.removeprefix("abs(").rstrip(")") in quantities]
        events[name] = Event(screen=merged, duration_s="shown", modulators=modulators)
    if any(run.of_type("shock") for run in runs):
        events["shock"] = Event(screen=["shock", "shock_uncertain"])
    return {"screens": Glm(events=events)} if events and "screens" not in wishes.fmri else {}


def unseen_screens(name: str, glm: Glm, runs: Sequence[Run]) -> list[str]:
    """Warnings of what is probably a slip. A screen with a marker is real, though it may never have come."""
    known = [*_screens(runs), "response", "stray_press", *runs[0].settings["markers"]]
    return [
        f"In the GLM '{name}', '{key}' has no events: it names an {unknown('screen', screens[0], _screens(runs))}"
        for key, event in events_of(glm).items()
        if set(screens := event.screen or [key]).isdisjoint(known)
    ]


def _screens(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(onset["screen"] for run in runs for onset in run.of_type("onset")))
