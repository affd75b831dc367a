"""Cuts a picture into rectangles by how they must be drawn.

A software renderer pays for every pixel that it samples or blends, even a clear one.
"""

from typing import NamedTuple

import numpy as np

_TILE_PX = 4
# A tile's kind is its colour if it is plain, 0 if it is clear, or one of these.
_OPAQUE, _BLENDED = -1, -2


class Patches(NamedTuple):
    """Rows of left, top, right and bottom, in pixels. What is clear is in none."""

    plain: np.ndarray
    colours: np.ndarray
    opaque: np.ndarray
    blended: np.ndarray


def cut_into_patches(pixels: np.ndarray) -> Patches:
    """Each of `pixels` is the four bytes of a premultiplied RGBA colour, as one number."""
    height, width = pixels.shape
    padded = np.pad(pixels.view("<u4"), ((0, -height % _TILE_PX), (0, -width % _TILE_PX)), "edge")
    tiles = padded.reshape(len(padded) // _TILE_PX, _TILE_PX, -1, _TILE_PX)
    least, most = tiles.min(axis=1).min(axis=2).astype(np.int64), tiles.max(axis=1).max(axis=2)
    # Alpha is the highest byte.
    solid = least >= 0xFF000000
    kinds = np.select([most == 0, solid & (least == most), solid], [0, least, _OPAQUE], _BLENDED)
    found = np.array(_rectangles(kinds), np.int64).reshape(-1, 5)
    boxes, kind = np.minimum(found[:, :4] * _TILE_PX, [width, height] * 2), found[:, 4]
    return Patches(
        boxes[kind > 0], kind[kind > 0].astype("<u4"), boxes[kind == _OPAQUE], boxes[kind == _BLENDED]
    )


def _rectangles(kinds: np.ndarray) -> list[tuple[int, int, int, int, int]]:
    """Runs of one kind along each row, joined to the same run in the row above."""
    found = []
    tops: dict[tuple[int, int, int], int] = {}
    for top, row in enumerate([*kinds, np.zeros_like(kinds[0])]):
        lefts = [0, *(np.flatnonzero(np.diff(row)) + 1).tolist()]
        runs = zip(lefts, [*lefts[1:], len(row)], row[lefts].tolist(), strict=True)
        going_on = {run: tops.pop(run, top) for run in runs if run[2]}
        found += [(left, start, right, top, kind) for (left, right, kind), start in tops.items()]
        tops = going_on
    return found
