"""Segments, winners, sides and jitter of every volatile-learning trial."""

from typing import Any, Literal

import numpy as np

from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.task import Row
from trialrig.experiments.tasks.volatile.settings import Settings

_JITTERED = ("response_window_s", "chosen_s", "outcome_s", "fixation_s")


class VolatileRow(Row):
    # Counts from 1 within the block.
    position: int
    segment: int
    p_blue: float
    blue_pays: bool
    blue_side: Literal["left", "right"]
    # The key of the step's `texts_by_group`, or None for its `texts`.
    texts: str | None
    response_window_s: float
    chosen_s: float
    outcome_s: float
    fixation_s: float
    # Ratings are a row of their own, after the trial that they copy, so that a resume asks them again.
    ratings: bool = False


def segment_lengths(settings: Settings, rng: np.random.Generator) -> list[int]:
    """Uniformly one of the ways in which lengths within the limits add up to a block."""
    count, shortest = len(settings.probabilities), settings.min_segment_trials
    if count == 1:
        return [settings.trials_per_block]
    spare = settings.trials_per_block - count * shortest
    extras = np.arange(min(settings.max_segment_trials - shortest, spare) + 1)
    # `ways[n][s]` counts the ways for n segments to share s spare trials.
    ways = [np.eye(1, spare + 1)[0]]
    for _ in range(count - 1):
        ways.append(np.convolve(ways[-1], np.ones(len(extras)))[: spare + 1])
    lengths = []
    for later in reversed(ways):
        possible = extras[extras <= spare]
        extra = int(rng.choice(possible, p=later[spare - possible] / later[spare - possible].sum()))
        lengths.append(shortest + extra)
        spare -= extra
    return lengths


def _probabilities(settings: Settings, previous: float | None, rng: np.random.Generator) -> list[float]:
    while True:
        order: list[float] = rng.permutation(settings.probabilities).tolist()
        if order[0] != previous or len(order) == 1:
            return order


def make_schedule(settings: Settings, group: str | None, rng: np.random.Generator) -> list[VolatileRow]:
    if settings.texts_by_group and group not in settings.texts_by_group:
        raise ValueError(f"texts_by_group has nothing for the group {group}.")
    # Practice favours a random colour, so that it does not bias everyone the same way.
    swapped = settings.practice and bool(rng.integers(2))
    count, rows, segment, previous = settings.trials_per_block, [], 0, None
    for block in range(1, settings.blocks + 1):
        blue_on_left = (rng.permutation(count) + rng.integers(2)) % 2
        jitter: dict[str, Any] = {
            name: draw_durations_s(getattr(settings, name), count, rng) for name in _JITTERED
        }
        position = 0
        for p, length in zip(
            _probabilities(settings, previous, rng), segment_lengths(settings, rng), strict=True
        ):
            segment, previous = segment + 1, p
            wins = (
                rng.permutation(length) < round(p * length)
                if settings.wins == "exact"
                else rng.random(length) < p
            )
            for blue_pays in (wins != swapped).tolist():
                rows.append(
                    VolatileRow(
                        block=block,
                        position=position + 1,
                        segment=segment,
                        p_blue=round(1 - p, 9) if swapped else p,
                        blue_pays=blue_pays,
                        blue_side="left" if blue_on_left[position] else "right",
                        texts=group if settings.texts_by_group else None,
                        **{name: drawn[position] for name, drawn in jitter.items()},
                    )
                )
                position += 1
    return rows
