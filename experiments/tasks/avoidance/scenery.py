"""The layers of a town, from the back: sky, landscape, landmark and houses. The origin is its centre."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from trialrig.stimulus.pictures import Box, Circle, Picture, Polygon, Shape, Wedge

WIDTH, HEIGHT = 1.0, 0.5
_LEFT, _TOP, _STREET_Y = -WIDTH / 2, HEIGHT / 2, -0.2
# All are daylight, since a dark sky could pass for a sign of danger. From the top to the horizon.
_SKIES = (
    ("#4aa3e8", "#cdeafb"),
    ("#f08a5d", "#ffe3a3"),
    ("#9a86d8", "#f6d5ee"),
    ("#35b8b0", "#e2f8e4"),
    ("#f28fb1", "#fff0e0"),
    ("#eec643", "#fff8d9"),
)
_BANDS = 20
_WALLS = (
    ("#c8553d", "#a8432f", "#de7a5a"),
    ("#f7f4ec", "#e4e0d4", "#ffffff"),
    ("#7f93ad", "#5f7390", "#a3b3c7"),
    ("#f5c451", "#ef8fa8", "#7cc7b0"),
    ("#a9774b", "#8c5f3a", "#c49465"),
    ("#9c7fc4", "#c7b1e3", "#7a62a8"),
)
_ROOFS = ("#4a3a3a", "#2f6fc0", "#37445a", "#8a3b32", "#3f6b45", "#f0b84a")
_DARK, _PALE, _RED, _STONE = "#3b3340", "#fbf7ee", "#d9483b", "#b9b2a6"


def _shape(fill: str, *points: tuple[float, float]) -> Polygon:
    return Polygon(points, fill)


def _line(colour: str, width: float, *points: tuple[float, float]) -> Polygon:
    return Polygon(points, line=colour, line_width=width, closed=False)


def _standing(width: float, height: float, x: float, fill: str, y: float = _STREET_Y) -> Box:
    return Box(width, height, x, y + height / 2, fill)


def _peak(width: float, height: float, x: float, y: float, fill: str) -> Polygon:
    return _shape(fill, (x - width / 2, y), (x, y + height), (x + width / 2, y))


def sky(index: int) -> Picture:
    top, horizon = (np.array(list(bytes.fromhex(colour[1:]))) for colour in _SKIES[index])
    shapes: list[Shape] = []
    for band in range(_BANDS):
        colour = "#" + bytes((horizon + (top - horizon) * band / (_BANDS - 1)).astype(np.uint8)).hex()
        bottom = -_TOP if band == 0 else -0.1 + 0.35 * band / _BANDS
        shapes.append(_standing(WIDTH, _TOP - bottom, 0, colour, bottom))
    sun_x = (-0.36, 0.3, -0.15, 0.4, 0.08, -0.28)[index]
    shapes.append(Circle(0.036, sun_x, 0.18, "#fffbe0"))
    for x, y in ((sun_x - math.copysign(0.3, sun_x), 0.19), (sun_x - math.copysign(0.5, sun_x), 0.14)):
        shapes += [
            Box(0.13, 0.028, x, y, "#ffffff", rounding=0.014),
            Circle(0.024, x - 0.015, y + 0.013, "#ffffff"),
        ]
        shapes.append(Circle(0.017, x + 0.02, y + 0.012, "#ffffff"))
    return Picture(*shapes)


def _ridge(level: float, swell: float, waves: float, phase: float, fill: str) -> Polygon:
    crest = (
        (_LEFT + step / 60, level + swell * math.sin(phase + waves * math.tau * step / 60))
        for step in range(61)
    )
    return _shape(fill, (_LEFT, -_TOP), *crest, (-_LEFT, -_TOP))


def _hills() -> Iterator[Shape]:
    yield from (_ridge(0.02, 0.04, 1.3, 0.5, "#8fce7a"), _ridge(-0.04, 0.035, 1.1, 3, "#5fae5a"))


def _mountains() -> Iterator[Shape]:
    for x, width, height in ((-0.1, 0.46, 0.25), (-0.32, 0.36, 0.2), (0.14, 0.4, 0.19), (0.34, 0.32, 0.22)):
        yield _peak(width, height, x, -0.1, "#75819c" if height > 0.21 else "#8e9ab3")
        yield _peak(width * 0.3, height * 0.3, x, -0.1 + height * 0.7, "#ffffff")
    yield _ridge(-0.08, 0.012, 2, 0, "#e9f0f7")


def _sea() -> Iterator[Shape]:
    yield _ridge(0.02, 0, 0, 0, "#2678bd")
    for wave in range(12):
        x, y = -0.45 + 0.08 * wave, -0.005 - 0.02 * (wave * 2 % 3)
        yield _line("#a9d8f5", 0.003, (x - 0.014, y), (x + 0.014, y))
    for x in (-0.4, 0.41):
        yield _peak(0.04, 0.06, x, 0.018, _PALE)
        yield _shape(_RED, (x - 0.03, 0.014), (x + 0.03, 0.014), (x + 0.02, 0), (x - 0.02, 0))
    yield _ridge(-0.11, 0.012, 1.5, 1, "#f0dca8")


def _desert() -> Iterator[Shape]:
    yield from (_ridge(0.0, 0.025, 1.6, 2, "#e6b269"), _ridge(-0.05, 0.025, 1.2, 5, "#d3934a"))
    for x in (-0.42, -0.22, 0.24, 0.43):
        yield _line("#3f8a55", 0.014, (x, -0.04), (x, 0.055))
        yield _line(
            "#3f8a55", 0.009, (x - 0.022, 0.035), (x - 0.022, 0.005), (x + 0.022, 0.005), (x + 0.022, 0.025)
        )


def _forest() -> Iterator[Shape]:
    for base, count, fill in ((-0.02, 15, "#3d8467"), (-0.07, 12, "#23604a")):
        for tree in range(count):
            x, lift = -0.455 + 0.91 * tree / (count - 1), 0.018 * (tree % 3)
            yield _peak(0.09, 0.08 + lift, x, base, fill)
            yield _peak(0.06, 0.06, x, base + 0.045 + lift, fill)
        yield _ridge(base + 0.002, 0, 0, 0, fill)


def landscape(index: int) -> Picture:
    return Picture(*(_hills, _mountains, _sea, _desert, _forest)[index]())


def _spokes(count: int, radius: float, y: float, turn: float = 0.0) -> list[tuple[float, float]]:
    angles = (turn + math.tau * spoke / count for spoke in range(count))
    return [(radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


def _lighthouse() -> Iterator[Shape]:
    for band in range(5):
        low, wide = _STREET_Y + 0.058 * band, 0.055 - 0.005 * band
        corners = (-wide, low), (wide, low), (wide - 0.005, low + 0.059), (0.005 - wide, low + 0.059)
        yield _shape(_PALE if band % 2 else _RED, *corners)
    yield from (_standing(0.044, 0.045, 0, "#ffe66b", 0.09), _standing(0.084, 0.012, 0, _DARK, 0.088))
    yield _peak(0.07, 0.04, 0, 0.134, _DARK)


def _windmill() -> Iterator[Shape]:
    yield _shape("#e9d8b8", (-0.07, _STREET_Y), (0.07, _STREET_Y), (0.036, 0.05), (-0.036, 0.05))
    yield from (Wedge(0.042, 270, 180, 0, 0.048, "#8a3b32"), _standing(0.032, 0.055, 0, _DARK))
    for inner, outer in zip(_spokes(4, 0.05, 0.05, 0.6), _spokes(4, 0.135, 0.05, 0.6), strict=True):
        yield from (_line("#6b4a32", 0.032, inner, outer), _line(_PALE, 0.024, inner, outer))
        yield _line("#6b4a32", 0.006, (0, 0.05), outer)
    yield Circle(0.011, 0, 0.05, _DARK)


def _clock_tower() -> Iterator[Shape]:
    yield from (_standing(0.085, 0.25, 0, "#c9a06a"), _standing(0.105, 0.09, 0, "#b1844c", 0.03))
    yield from (_peak(0.12, 0.095, 0, 0.119, "#3f7f78"), Circle(0.035, 0, 0.075, _PALE, _DARK, 0.003))
    yield _line(_DARK, 0.004, (0, 0.1), (0, 0.075), (0.017, 0.066))
    yield from (Box(0.018, 0.045, 0, y, _DARK, rounding=0.009) for y in (-0.02, -0.1))


def _big_wheel() -> Iterator[Shape]:
    cabins = _spokes(10, 0.125, 0.025)
    yield Circle(0.125, 0, 0.025, line=_DARK, line_width=0.006)
    yield from (_line(_DARK, 0.003, (0, 0.025), cabin) for cabin in cabins)
    yield _line(_DARK, 0.009, (-0.065, _STREET_Y), (0, 0.025), (0.065, _STREET_Y))
    for number, (x, y) in enumerate(cabins):
        yield Box(0.034, 0.028, x, y - 0.008, _RED if number % 2 else _PALE, _DARK, 0.002, 0.009)


def _castle() -> Iterator[Shape]:
    yield _standing(0.15, 0.2, 0, "#9d968b")
    yield from (_standing(0.016, 0.02, x, "#9d968b", -0.002) for x in (-0.028, 0, 0.028))
    for x in (-0.072, 0.072):
        yield from (_standing(0.055, 0.27, x, _STONE), _peak(0.075, 0.075, x, 0.069, "#3b5fa8"))
        yield from (
            Box(0.013, 0.032, x, 0.02, _DARK, rounding=0.006),
            _line(_DARK, 0.003, (x, 0.14), (x, 0.185)),
        )
        yield _shape(_RED, (x, 0.185), (x + 0.035, 0.174), (x, 0.163))
    yield from (_standing(0.05, 0.06, 0, _DARK), Circle(0.025, 0, -0.14, _DARK))


def _dome() -> Iterator[Shape]:
    yield from (Wedge(0.085, 270, 180, 0, 0.015, "#e0a82e"), _line("#b07d16", 0.007, (0, 0.1), (0, 0.14)))
    yield from (_standing(0.18, 0.2, 0, "#8e877d"), _standing(0.21, 0.024, 0, _PALE, -0.006))
    yield from (_standing(0.018, 0.2, x, _PALE) for x in (-0.084, -0.042, 0, 0.042, 0.084))
    yield _standing(0.22, 0.02, 0, _STONE)


def landmark(index: int) -> Picture:
    builders: tuple[Callable[[], Iterator[Shape]], ...] = (
        _lighthouse,
        _windmill,
        _clock_tower,
        _big_wheel,
        _castle,
        _dome,
    )
    return Picture(*builders[index]())


def houses(style: int) -> Picture:
    """A street with a space in the middle for the landmark. Each style has its own colours and roofs."""
    rng, roof = np.random.default_rng(style), _ROOFS[style]
    shapes: list[Shape] = []
    for number, x in enumerate((-0.415, -0.3, -0.185, 0.185, 0.3, 0.415)):
        floors = (2, 1, 3, 2, 1, 1)[style] + int(rng.integers(2)) * (style != 4)
        height = 0.025 + 0.04 * floors
        eaves = _STREET_Y + height
        wall = _WALLS[style][number % 3]
        tops: list[list[Shape]] = [
            [_standing(0.014, 0.04, x + 0.03, _DARK, eaves), _peak(0.116, 0.045, x, eaves, roof)],
            [Wedge(0.04, 270, 180, x, eaves, roof)],
            [_standing(0.108, 0.009, x, roof, eaves)],
            [
                _standing(0.1 - 0.028 * step, 0.015, x, roof, eaves + 0.014 * step - 0.001)
                for step in (1, 2, 3, 0)
            ],
            [_peak(0.125, 0.085, x, eaves - 0.004, roof)],
            [
                _shape(
                    roof,
                    (x - 0.058, eaves),
                    (x - 0.036, eaves + 0.035),
                    (x + 0.036, eaves + 0.035),
                    (x + 0.058, eaves),
                )
            ],
        ]
        shapes += [Box(0.1, height, x, eaves - height / 2, wall, _DARK, 0.0015), *tops[style]]
        shapes.append(_standing(0.022, 0.038, x - 0.023, _DARK))
        for floor in range(floors):
            for shift in (-0.023, 0.023)[floor == 0 :]:
                shapes.append(
                    Box(0.022, 0.022, x + shift, _STREET_Y + 0.03 + 0.04 * floor, "#fff3b8", _DARK, 0.002)
                )
    shapes += [
        _standing(WIDTH, 0.05, 0, "#565b66", -_TOP),
        _standing(WIDTH, 0.008, 0, _STONE, _STREET_Y - 0.008),
    ]
    shapes += [Box(0.05, 0.004, -0.45 + 0.1 * dash, -0.229, _PALE) for dash in range(10)]
    return Picture(*shapes)
