"""The base of a task's drawing, and the screens that all tasks share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trialrig.config.protocol import SessionTexts
from trialrig.stimulus.pictures import MUTED, WHITE, Box, Picture, Place, Text, Tone

CROSS = Picture(Box(0.05, 0.006, fill=WHITE), Box(0.006, 0.05, fill=WHITE))


def button(label: str, width: float = 0.74) -> Picture:
    """A hint for the foot of a page, which can also be clicked or touched."""
    return Picture(
        Box(width, 0.075, line=MUTED, line_width=0.002, rounding=0.02),
        Text(label, size=0.028, colour=MUTED, width=width - 0.04, max_height=0.07),
    )


class Drawing:
    """Each screen is a method that takes the screen's values and returns what is where.

    Every `Picture` kept on `self`, alone or in lists and dicts, is built before the session starts.
    """

    # The tone that starts with a screen, by the name that the rules give it.
    tones: Mapping[str, Tone] = {}
    # Replaces the protocol's background behind this task's screens.
    background: str | None = None

    def __init__(self, settings: Any, rows: Sequence[Any]) -> None:
        pass

    def pictures(self) -> Iterator[Picture]:
        yield CROSS
        yield from _pictures_in(vars(self))

    def fixation(self) -> list[Place]:
        return [Place(CROSS)]

    def blank(self) -> list[Place]:
        return []


def _pictures_in(holder: object) -> Iterator[Picture]:
    if isinstance(holder, Picture):
        yield holder
    elif isinstance(holder, dict | list | tuple):
        for item in holder.values() if isinstance(holder, dict) else holder:
            yield from _pictures_in(item)


class SessionDrawing(Drawing):
    """Breaks, pauses and waits."""

    def __init__(self, texts: SessionTexts) -> None:
        self._messages = {name: Picture(Text(text)) for name, text in texts if name != "carry_on"}
        self._carry_on = button(texts.carry_on)

    def message(self, text: str) -> list[Place]:
        return [Place(self._messages[text])]

    def prompt(self, text: str) -> list[Place]:
        return [*self.message(text), Place(self._carry_on, y=-0.41, response="right")]
