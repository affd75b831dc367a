"""The field and its asteroid belts, in the original game's pixels: 800 by 600, with y downwards."""

import functools

import numpy as np

WIDTH_PX, HEIGHT_PX = 800, 600
SHIP_X_PX = 200
ROWS, GAP_ROWS = 25, 4
TOP_GAP_STARTS, BOTTOM_GAP_ENDS = range(4), range(18, 23)
# Rocks trail the front of their belt by up to this much.
DEPTH_PX = 200
ROCK_RADIUS_PX = 15
# A belt's pattern is the seed of its ragged shape.
PATTERNS = 1000


def row_y_px(row: float) -> float:
    return 10 + 25 * row


@functools.cache
def lags_px(pattern: int) -> list[int]:
    """How far each row's rock trails the front of the belt."""
    lags: list[int] = np.random.default_rng(pattern).integers(ROCK_RADIUS_PX, DEPTH_PX, ROWS).tolist()
    return lags


def gaps(top_start: int | None, bottom_end: int | None) -> list[range]:
    """The rows of each gap."""
    firsts = [top_start, None if bottom_end is None else bottom_end - GAP_ROWS + 1]
    return [range(first, first + GAP_ROWS) for first in firsts if first is not None]


def rock_rows(top_start: int | None, bottom_end: int | None) -> list[int]:
    open_rows = {row for gap in gaps(top_start, bottom_end) for row in gap}
    return [row for row in range(ROWS) if row not in open_rows]
