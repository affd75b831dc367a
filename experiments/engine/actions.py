"""What a trial can ask of the engine. A trial yields an action and is sent its result."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, Protocol

from trialrig.experiments.engine.interfaces import Record, Screen
from trialrig.experiments.engine.stage import Stage

# The `options` of a page that waits for the participant to go on.
CARRY_ON = {"right": None, "confirm": None}


class Action(Protocol):
    def perform(self, stage: Stage) -> Any: ...


class Choice(NamedTuple):
    response: str
    value: Any
    rt_s: float


class Rating(NamedTuple):
    value: Any
    touched: bool
    # None if the time ran out before it was confirmed.
    rt_s: float | None


@dataclass(slots=True)
class Show:
    """Show a screen for so long; one of no length is left out. An animated screen is given `elapsed_s`.

    `outcome=True` saves the trial as the screen appears, so that a resume never repeats it.
    """

    screen: str
    values: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    duration_s: float
    marker: str | None = None
    tone: str | None = None
    animated: bool = False
    outcome: bool = False

    def perform(self, stage: Stage) -> None:
        if self.duration_s > 0:
            screen = Screen(stage.drawing, self.screen, self.values, self.animated, self.tone)
            stage.show(screen, self.duration_s, self.marker, self.outcome)


@dataclass(slots=True)
class Choose:
    """Wait for one of the responses in `options`. Gives a `Choice`, or None after `timeout_s`.

    The response ends the screen, unless `until_timeout` names a screen to fill the rest of the time. That
    one gets the same values and `response`.
    """

    screen: str
    values: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    options: Mapping[str, Any]
    timeout_s: float | None = None
    until_timeout: str | None = None
    marker: str | None = None
    press_markers: Mapping[str, str] = field(default_factory=dict)

    def perform(self, stage: Stage) -> Choice | None:
        stage.show(Screen(stage.drawing, self.screen, self.values), self.timeout_s, self.marker)
        if self.press_markers:
            # The recorder hears a serial button a frame before we do, so it sends that press's marker.
            codes = {
                key: [name, code]
                for key, name in self.press_markers.items()
                if (code := stage.marker_codes[name])
            }
            stage.link.send({"type": "press_markers", "t_ns": stage.onset_ns, "codes": codes})
        if stage.autopilot:
            stage.autopilot.choose(self, stage.onset_ns)
        press = next(presses(stage, self.options, self.press_markers), None)
        if press is None:
            stage.record("miss")
            return None
        response = press["response"]
        choice = Choice(response, self.options[response], rt_s(stage, press))
        if self.until_timeout is None:
            stage.deadline_ns = None
        elif not stage.due():
            stage.switch(Screen(stage.drawing, self.until_timeout, {**self.values, "response": response}))
        return choice


@dataclass(slots=True)
class Adjust:
    """Let presses move a value, as on a rating scale. The screen is given `value`. Gives a `Rating`.

    `move(value, response)` returns the next value. The screen ends at a response in `confirm` or after
    `timeout_s`, whichever comes first.
    """

    screen: str
    values: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    start: Any
    move: Callable[[Any, str], Any]
    responses: Collection[str] = ("left", "right")
    confirm: Collection[str] = ()
    timeout_s: float | None = None
    marker: str | None = None

    def perform(self, stage: Stage) -> Rating:
        value, touched = self.start, False
        stage.show(
            Screen(stage.drawing, self.screen, {**self.values, "value": value}), self.timeout_s, self.marker
        )
        if stage.autopilot:
            stage.autopilot.adjust(self, stage.onset_ns)
        for press in presses(stage, {*self.responses, *self.confirm}, {}):
            if press["response"] in self.confirm:
                stage.deadline_ns = None
                return Rating(value, touched, rt_s(stage, press))
            value, touched = self.move(value, press["response"]), True
            stage.redraw({**self.values, "value": value})
        return Rating(value, touched, None)


@dataclass(slots=True)
class Ask:
    """Put a question to the operator while the participant's screen stays as it is. Gives the answer.

    With no `answers` any text will do. `unattended` is the answer in simulation and on autopilot.
    `topic` and `details` let the operator's window show more than the text.
    """

    text: str
    _: KW_ONLY
    answers: Collection[str] = ()
    unattended: str
    topic: str = ""
    details: Mapping[str, Any] = field(default_factory=dict)

    def perform(self, stage: Stage) -> str:
        stage.settle()
        stage.deadline_ns = None
        # The question's time is its name, so that a late answer to an earlier one cannot pass for this one's.
        asked_ns = stage.display.now_ns()
        question = {
            "text": self.text,
            "answers": list(self.answers),
            "topic": self.topic,
            "details": self.details,
        }
        stage.link.send({"type": "question", "t_ns": asked_ns, **question})
        if stage.autopilot:
            stage.autopilot.queue(
                {"type": "answer", "t_ns": asked_ns, "to": asked_ns, "answer": self.unattended}
            )
        return next(
            str(event["answer"])
            for event in stage.arrivals()
            if event["type"] == "answer"
            and event["to"] == asked_ns
            and (not self.answers or event["answer"] in self.answers)
        )


def rt_s(stage: Stage, press: Record) -> float:
    return round(int(press["t_ns"] - stage.onset_ns) / 1e9, 6)


def response_record(stage: Stage, press: Record) -> Record:
    about = {"response": press["response"], "rt_s": rt_s(stage, press)}
    return {"type": "response", "t_ns": press["t_ns"], **about}


def presses(stage: Stage, responses: Collection[str], markers: Mapping[str, str]) -> Iterator[Record]:
    """The presses that count as responses to this screen. One made before its onset never does."""
    for event in stage.arrivals():
        if event["type"] == "press" and event["response"] in responses and event["t_ns"] >= stage.onset_ns:
            marker = stage.marker(markers.get(event["response"]), event["t_ns"])
            stage.link.send(*marker, response_record(stage, event))
            yield event
