"""Where each belt has its gaps."""

from collections.abc import Iterator

import numpy as np

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.spaceship.belts import BOTTOM_GAP_ENDS, PATTERNS, TOP_GAP_STARTS
from trialrig.experiments.tasks.spaceship.settings import GapChances, Settings


class Belt(Row):
    top_start: int | None
    bottom_end: int | None
    pattern: int
    # None in a fixed schedule.
    p_top: float | None = None
    p_bottom: float | None = None


def make_schedule(settings: Settings, rng: np.random.Generator) -> list[Belt]:
    chances, belts = _chances(settings, rng), []
    for index in range(settings.belts):
        block = 1 + index // (settings.belts_per_block or settings.belts)
        pattern = int(rng.integers(PATTERNS))
        if settings.fixed_belts:
            fixed = settings.fixed_belts[index]
            belts.append(Belt(block=block, top_start=fixed.top, bottom_end=fixed.bottom, pattern=pattern))
            continue
        p = next(chances)
        # The same as drawing both gaps, and drawing again until the belt has one.
        top = rng.random() < p.top / (p.top + p.bottom - p.top * p.bottom)
        bottom = not top or rng.random() < p.bottom
        belts.append(
            Belt(
                block=block,
                top_start=TOP_GAP_STARTS[rng.integers(len(TOP_GAP_STARTS))] if top else None,
                bottom_end=BOTTOM_GAP_ENDS[rng.integers(len(BOTTOM_GAP_ENDS))] if bottom else None,
                pattern=pattern,
                p_top=p.top,
                p_bottom=p.bottom,
            )
        )
    return belts


def _chances(settings: Settings, rng: np.random.Generator) -> Iterator[GapChances]:
    """Belt by belt. Each round of phases has every pair of chances once, and no phase is like the last."""
    count, last = len(settings.gap_chances), None
    while True:
        order = rng.permutation(count).tolist()
        if order[0] == last:
            order.reverse()
        last = order[-1]
        for index in order:
            length = int(rng.integers(settings.shortest_phase, settings.longest_phase + 1))
            yield from [settings.gap_chances[index]] * length
