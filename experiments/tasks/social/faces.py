"""Six portraits. All have the same neutral expression, so that no face gives an opinion away."""

import math
from collections.abc import Iterable

from trialrig.stimulus.pictures import Box, Circle, Picture, Polygon, Shape, Wedge

RADIUS = 0.17
_INK = "#2b2530"
# Backdrop, skin, hair and shirt.
_COLOURS = (
    ("#bcd9ea", "#f1c7a5", "#6b4226", "#2f6f9f"),
    ("#f3dfae", "#8d5a3b", "#1f1a1c", "#b5533c"),
    ("#c9e4cb", "#f6d5bd", "#c2622d", "#3f7d5a"),
    ("#ddd0ec", "#d9a273", "#2a2226", "#6b4f9e"),
    ("#f4cfc9", "#eec1a0", "#d9b45b", "#44546a"),
    ("#c5e3e0", "#b57b52", "#4a3328", "#c98a2b"),
)


def _arc(x: float, y: float, rx: float, ry: float, start_deg: int, end_deg: int) -> list[tuple[float, float]]:
    angles = map(math.radians, range(start_deg, end_deg + 1, 5))
    return [(x + rx * math.cos(angle), y + ry * math.sin(angle)) for angle in angles]


def _stroke(points: Iterable[tuple[float, float]], colour: str = _INK, width: float = 0.0045) -> Polygon:
    return Polygon(tuple(points), line=colour, line_width=width, closed=False)


def _hair(face: int, colour: str) -> tuple[list[Shape], list[Shape]]:
    """The parts behind the head and those in front of it."""

    def cap(*fringe: tuple[float, float]) -> Polygon:
        return Polygon((*_arc(0, 0.025, 0.078, 0.092, 0, 180), *fringe), colour)

    swept = cap((-0.066, 0.03), (-0.05, 0.072), (0.0, 0.062), (0.05, 0.066), (0.066, 0.03))
    parted = cap((-0.066, 0.025), (-0.04, 0.06), (0, 0.085), (0.04, 0.06), (0.066, 0.025))
    curls: list[Shape] = [Circle(0.027, x, y, colour) for x, y in _arc(0, 0.035, 0.068, 0.068, 5, 175)[::5]]
    styles: list[tuple[list[Shape], list[Shape]]] = [
        ([], [swept]),
        ([Circle(0.095, 0, 0.042, colour)], curls),
        ([Box(0.18, 0.2, 0, 0.012, colour, rounding=0.075)], [parted]),
        ([Circle(0.034, 0, 0.122, colour)], [parted]),
        (
            [],
            [
                cap(
                    (-0.066, 0.03),
                    (-0.045, 0.056),
                    (-0.03, 0.07),
                    (-0.015, 0.056),
                    (0.03, 0.078),
                    (0.066, 0.035),
                )
            ],
        ),
        (
            [Box(0.172, 0.15, 0, 0.025, colour, rounding=0.05)],
            [cap((-0.064, 0.025), (-0.06, 0.058), (0.06, 0.058), (0.064, 0.025))],
        ),
    ]
    return styles[face]


def portrait(face: int) -> Picture:
    backdrop, skin, hair, shirt = _COLOURS[face]
    behind, in_front = _hair(face, hair)
    shoulders = (*_arc(0, -0.135, 0.109, 0.048, 0, 180), *_arc(0, 0, RADIUS, RADIUS, 230, 310))
    shapes: list[Shape] = [
        Circle(RADIUS, fill=backdrop),
        *behind,
        Polygon(shoulders, shirt),
        Box(0.05, 0.05, 0, -0.068, skin),
        Wedge(0.025, 90, 180, 0, -0.092, skin),
        *(Circle(0.014, side * 0.07, 0.01, skin) for side in (-1, 1)),
        Polygon(tuple(_arc(0, 0.015, 0.07, 0.087, 0, 355)), skin),
        *in_front,
        _stroke([(0.001, 0.006), (-0.006, -0.014), (0.004, -0.016)], "#7a4e38", 0.003),
        _stroke([(-0.017, -0.039), (0.017, -0.039)], "#6e3430"),
    ]
    for side in (-1, 1):
        shapes += [
            Circle(0.0065, side * 0.027, 0.018, _INK),
            _stroke([(side * 0.017, 0.041), (side * 0.039, 0.04)]),
        ]
        if face in (3, 4):
            shapes += [Circle(0.019, side * 0.027, 0.017, line=_INK, line_width=0.003)]
            shapes += [_stroke([(0, 0.019), (side * 0.008, 0.019)], width=0.003)]
    return Picture(*shapes, Circle(RADIUS, line="#f2f2f2", line_width=0.005))
