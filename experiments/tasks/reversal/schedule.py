"""Sides, feedback and jitter of every reversal trial."""

import numpy as np

from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.task import Row
from trialrig.experiments.tasks.reversal.settings import Settings


class ReversalRow(Row):
    left_option: int
    # The better option before any reversal that a streak brings about.
    better_option: int
    better_pays: bool
    worse_pays: bool
    interval_s: float
    before_feedback_s: float


def make_schedule(settings: Settings, rng: np.random.Generator) -> list[ReversalRow]:
    lengths = settings.phase_lengths()

    def dealt(p: float, exactly: bool) -> list[bool]:
        if not exactly:
            return [bool(draw < p) for draw in rng.random(settings.trials)]
        return [bool(rank < round(p * length)) for length in lengths for rank in rng.permutation(length)]

    first_better = int(rng.integers(2))
    better = [1 + (first_better + phase) % 2 for phase, length in enumerate(lengths) for _ in range(length)]
    swapped = dealt(0.5 if settings.options == "patterns" else 0, exactly=True)
    better_pays = dealt(settings.p_reward_better, settings.misleading == "exact")
    worse_pays = dealt(settings.p_reward_worse, settings.misleading == "exact")
    intervals_s = draw_durations_s(settings.interval_s, settings.trials, rng)
    gaps_s = draw_durations_s(settings.before_feedback_s, settings.trials, rng)
    return [
        ReversalRow(
            block=1 + index // (settings.trials_per_block or settings.trials),
            left_option=2 if swapped[index] else 1,
            better_option=better[index],
            better_pays=better_pays[index],
            worse_pays=worse_pays[index],
            interval_s=intervals_s[index],
            before_feedback_s=gaps_s[index],
        )
        for index in range(settings.trials)
    ]
