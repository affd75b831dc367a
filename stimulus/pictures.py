"""Pictures described as plain data, so that a task's drawing needs no window.

Lengths are fractions of the field's height. The origin is its centre, x runs to the participant's right
and y upwards, and x from -0.66 to 0.66 is always visible. Colours are `#rrggbb`.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

WHITE = "#f2f2f2"
MUTED = "#aab1ba"


@dataclass(frozen=True)
class Text:
    """Text in any script, centred on (x, y), wrapped to `width` and shrunk until it fits `max_height`."""

    text: str
    x: float = 0.0
    y: float = 0.0
    size: float = 0.038
    colour: str = WHITE
    bold: bool = False
    width: float = 1.26
    max_height: float = 0.72
    align: Literal["centre", "start"] = "centre"


@dataclass(frozen=True)
class Circle:
    radius: float
    x: float = 0.0
    y: float = 0.0
    fill: str | None = None
    line: str | None = None
    line_width: float = 0.005


@dataclass(frozen=True)
class Box:
    width: float
    height: float
    x: float = 0.0
    y: float = 0.0
    fill: str | None = None
    line: str | None = None
    line_width: float = 0.005
    rounding: float = 0.0


@dataclass(frozen=True)
class Polygon:
    points: tuple[tuple[float, float], ...]
    fill: str | None = None
    line: str | None = None
    line_width: float = 0.005
    closed: bool = True


@dataclass(frozen=True)
class Wedge:
    """A slice of a disc. Angles run clockwise from twelve o'clock."""

    radius: float
    start_deg: float
    span_deg: float
    x: float = 0.0
    y: float = 0.0
    fill: str | None = None
    line: str | None = None
    line_width: float = 0.005


Shape = Text | Circle | Box | Polygon | Wedge


class Picture:
    """Shapes, first at the back, that are painted once and then only moved about."""

    def __init__(self, *shapes: Shape) -> None:
        self.shapes = shapes
        self._hash = hash(shapes)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Picture) and self.shapes == other.shapes


class Place(NamedTuple):
    """A picture on the screen, turned clockwise about its origin. A click or touch on it gives `response`."""

    picture: Picture
    x: float = 0.0
    y: float = 0.0
    turn_deg: float = 0.0
    scale_x: float = 1.0
    scale_y: float = 1.0
    response: str | None = None


class Tone(NamedTuple):
    frequency_hz: float
    duration_s: float = 0.2
