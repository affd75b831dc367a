"""The ship, its blast, rocks and stars."""

import math
from collections.abc import Iterable

import numpy as np

from trialrig.experiments.tasks.spaceship import belts
from trialrig.stimulus.pictures import Circle, Picture, Polygon

PX = 1 / belts.HEIGHT_PX
# A strip of stars repeats after this length, and is long enough to fill a wide screen as it slides.
STAR_PERIOD = 1.1
_GREYS = (("#9a8f86", "#6f655e"), ("#8b8f9c", "#626673"), ("#ab9c88", "#7d705f"))


def _outline(points_px: Iterable[tuple[float, float]], fill: str, line: str | None = None) -> Polygon:
    return Polygon(tuple((x * PX, y * PX) for x, y in points_px), fill, line, 0.002)


def _mirrored(half_px: list[tuple[float, float]], fill: str, line: str | None = None) -> Polygon:
    return _outline([*half_px, *((x, -y) for x, y in reversed(half_px))], fill, line)


def ship() -> Picture:
    return Picture(
        _mirrored([(-52, 0), (-36, 4.5), (-24, 5)], "#ff9f43"),
        _mirrored([(-41, 0), (-32, 2.5), (-24, 3)], "#fff1b8"),
        _mirrored([(4, 5), (-16, 15), (-27, 15), (-20, 5)], "#3d8fe0", "#1d4f85"),
        _mirrored([(30, 0), (22, 4), (10, 7), (-6, 8), (-22, 7), (-25, 5)], "#e8edf5", "#7f8ba0"),
        _mirrored([(20, 0), (15, 3), (6, 4), (2, 2.5)], "#35c9e8", "#17657a"),
        _mirrored([(-6, 1.2), (-22, 1.2)], "#3d8fe0"),
    )


def blast() -> Picture:
    def star(radius_px: float, turn: float, colour: str) -> Polygon:
        spikes = (
            (turn + corner * math.pi / 9, radius_px * (0.55 if corner % 2 else 1)) for corner in range(18)
        )
        return _outline(
            ((reach * math.cos(angle), reach * math.sin(angle)) for angle, reach in spikes), colour
        )

    return Picture(star(44, 0, "#ff5d3b"), star(31, 0.35, "#ffb13b"), star(17, 0, "#fff6d0"))


def rock(seed: int) -> Picture:
    rng = np.random.default_rng(seed)
    light, dark = _GREYS[rng.integers(len(_GREYS))]
    angles = (np.arange(10) + rng.uniform(-0.3, 0.3, 10)) * math.tau / 10
    reach_px = belts.ROCK_RADIUS_PX * rng.uniform(0.9, 1.15, 10)
    corners = zip((reach_px * np.cos(angles)).tolist(), (reach_px * np.sin(angles)).tolist(), strict=True)
    craters = (
        Circle(radius_px * PX, 7 * math.cos(angle) * PX, 7 * math.sin(angle) * PX, dark)
        for angle, radius_px in zip(angles[::4].tolist(), (3.8, 2.6, 2.0), strict=True)
    )
    return Picture(_outline(corners, light, dark), *craters)


def stars(seed: int, radius: float, colour: str) -> Picture:
    """A thin strip, since a software renderer pays for every pixel of a picture, even a clear one."""
    rng = np.random.default_rng(seed)
    spots = [((third + rng.random()) * STAR_PERIOD / 3, rng.uniform(-0.008, 0.008)) for third in range(3)]
    return Picture(
        *(Circle(radius, x + lap * STAR_PERIOD, y, colour) for lap in (-1, 0, 1) for x, y in spots)
    )
