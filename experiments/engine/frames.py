"""Plays a game frame by frame: fixed steps of its rules, steered by held buttons, with every frame logged."""

from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

from trialrig.experiments.engine.actions import response_record
from trialrig.experiments.engine.interfaces import Record, Screen
from trialrig.experiments.engine.stage import Stage, to_ns
from trialrig.experiments.task import Column

STEP_HZ = 60
_FRAMES_PER_RECORD = 30


def to_steps(seconds: float) -> int:
    return round(seconds * STEP_HZ)


class Game(Protocol):
    """Rules that move on in steps of 1/STEP_HZ seconds, whatever the display's refresh rate."""

    @property
    def columns(self) -> Mapping[str, Column]:
        """Describes the values of `view`."""

    def step(self, held: Collection[str]) -> None: ...

    def view(self, ahead: float) -> dict[str, Any]:
        """What to draw and to log, for a moment `ahead` steps from now. That is less than one either way."""

    def pilot(self, aim: Any) -> Collection[str]:
        """What a simulated participant holds in the next step, given its model's answer or None."""


class Controls:
    """The buttons that are down. A task keeps one, so that a hold lasts from one `Play` into the next.

    A press holds for at least `least_hold_s`, so that a box which releases at once can steer too.
    """

    def __init__(self, responses: Collection[str], least_hold_s: float) -> None:
        self.responses = responses
        # The last flip whose input was heard.
        self.heard_until_ns: int | None = None
        self._least_steps = max(1, to_steps(least_hold_s))
        self._waiting: deque[Record] = deque()
        self._down: dict[str, str] = {}
        self._steps_owed: dict[str, int] = {}

    def let_go(self) -> None:
        self._waiting.clear()
        self._down.clear()
        self._steps_owed.clear()

    def hear(self, event: Record) -> None:
        self._waiting.append(event)

    def held_for_step(self, start_ns: int) -> set[str]:
        """The responses that hold during the next step, which starts at this moment."""
        while self._waiting and self._waiting[0]["t_ns"] <= start_ns:
            event = self._waiting.popleft()
            if event["type"] == "press":
                self._down[event["button"]] = event["response"]
                self._steps_owed[event["response"]] = self._least_steps
            else:
                self._down.pop(event["button"], None)
        held = {*self._down.values(), *self._steps_owed}
        self._steps_owed = {response: left - 1 for response, left in self._steps_owed.items() if left > 1}
        return held


@dataclass(slots=True)
class Play:
    """Let `game` run for so many steps. The screen is given `values` and the game's view of each frame.

    The frames go to the journal in `frames` records. A simulation has none, and takes all steps at once.
    """

    screen: str
    values: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    game: Game
    controls: Controls
    steps: int
    marker: str | None = None
    outcome: bool = False

    def perform(self, stage: Stage) -> None:
        game, controls = self.game, self.controls
        if controls.heard_until_ns != stage.last_flip_ns:
            # A break or a pause came between, and a release may have gone unheard.
            controls.let_go()
            if stage.drawing is not None:
                described = {name: column._asdict() for name, column in game.columns.items()}
                stage.record("frame_columns", columns=described)
        view = game.view(0.0)
        screen = Screen(stage.drawing, self.screen, {**self.values, **view})
        stage.show(screen, self.steps / STEP_HZ, self.marker, self.outcome)
        answer = stage.autopilot.ask_player(self) if stage.autopilot else None
        aim = answer.value if answer else None
        if stage.drawing is None:
            for _ in range(self.steps):
                game.step(game.pilot(aim))
            return
        frames = [(stage.onset_ns, view)]
        taken = 0
        try:
            while True:
                self._listen(stage)
                if stage.due():
                    break
                # Steps follow the plan's clock, so a late frame slows nothing down.
                reached = min((stage.next_flip_ns() - stage.planned_ns) / 1e9 * STEP_HZ, self.steps)
                taken = self._advance(stage, aim, taken, round(reached))
                view = game.view(reached - taken)
                stage.redraw({**self.values, **view})
                shown_before_ns = stage.last_flip_ns
                try:
                    stage.frame()
                finally:
                    if stage.last_flip_ns != shown_before_ns:
                        frames.append((stage.last_flip_ns, view))
                if len(frames) == _FRAMES_PER_RECORD:
                    _journal(stage, frames)
        finally:
            _journal(stage, frames)
        self._advance(stage, aim, taken, self.steps)

    def _advance(self, stage: Stage, aim: Any, taken: int, until: int) -> int:
        for step in range(taken, until):
            held = self.controls.held_for_step(stage.planned_ns + to_ns(step / STEP_HZ))
            self.game.step(self.game.pilot(aim) if stage.autopilot else held)
        return max(taken, until)

    def _listen(self, stage: Stage) -> None:
        for event in stage.inbox:
            if event["type"] in ("press", "release") and event["response"] in self.controls.responses:
                self.controls.hear(event)
                if event["type"] == "press":
                    stage.link.send(response_record(stage, event))
        stage.inbox.clear()
        self.controls.heard_until_ns = stage.last_flip_ns


def _journal(stage: Stage, frames: list[tuple[int, dict[str, Any]]]) -> None:
    """Send the frames gathered so far, by column."""
    if frames:
        flips_ns, views = zip(*frames, strict=True)
        frames.clear()
        values = {name: [view[name] for view in views] for name in views[0]}
        stage.link.send(
            {"type": "frames", "t_ns": flips_ns[-1], "flips_ns": list(flips_ns), "values": values}
        )
