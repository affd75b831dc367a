"""What the engine needs from the world, and the screen that it hands to a display."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

# A journal line or a message between processes: `type`, `t_ns` on the shared clock, and JSON values.
Record = dict[str, Any]


@dataclass(slots=True)
class Screen:
    """A method of a task's drawing, by name, and its arguments. A simulation has no drawing."""

    drawing: Any
    name: str
    values: Mapping[str, Any]
    animated: bool = False
    tone: str | None = None
    _places: Any = None

    def layout(self, elapsed_s: float) -> Any:
        if self.animated:
            return getattr(self.drawing, self.name)(**self.values, elapsed_s=elapsed_s)
        if self._places is None:
            self._places = getattr(self.drawing, self.name)(**self.values)
        return self._places


class Display(Protocol):
    period_ns: int

    def now_ns(self) -> int: ...

    def prepare(self, screen: Screen) -> None:
        """Get a screen ready while the one before is still showing."""

    def flip(self, screen: Screen, elapsed_s: float, is_onset: bool) -> int:
        """Show a screen at the next refresh, and return that moment."""

    def skip_idle(self, last_flip_ns: int, deadline_ns: int | None) -> int:
        """A virtual display may jump over frames in which nothing happens. Return the last flip."""

    def poll(self) -> list[Record]:
        """Input stamped here since the last call: `press`, `release`, `pulse` and `command`."""


class Link(Protocol):
    """The way to the recorder."""

    def send(self, *records: Record) -> None:
        """Journal records together, without waiting for the disk."""

    def poll(self) -> list[Record]:
        """Input from ports and the operator since the last call. The recorder has journaled it."""


class Answer(NamedTuple):
    value: Any
    rt_s: float


class Player(Protocol):
    """A model that plays one step."""

    def answer(self, action: Any, log: Mapping[str, Any], rng: np.random.Generator) -> Answer | None:
        """Respond, given what the trial has logged so far. None leaves the screen to the autopilot."""

    def observe(self, log: Mapping[str, Any]) -> None:
        """Learn from a finished trial."""
