"""Draws a protocol's durations."""

import functools
import math

import numpy as np

from trialrig.config.durations import Duration, Exponential, FromList, Uniform


def draw_durations_s(duration: Duration, count: int, rng: np.random.Generator) -> list[float]:
    """`count` durations, to the microsecond."""
    match duration:
        case Uniform():
            drawn = rng.uniform(duration.min_s, duration.max_s, count)
        case Exponential():
            span_s = duration.max_s - duration.min_s
            rate = _rate_for_mean((duration.mean_s - duration.min_s) / span_s)
            drawn = duration.min_s - span_s / rate * np.log1p(rng.random(count) * math.expm1(-rate))
        case FromList(shuffle=False):
            drawn = np.resize(duration.values_s, count)
        case FromList():
            # The first shuffle picks which values make up an incomplete last round.
            drawn = rng.permutation(np.resize(rng.permutation(duration.values_s), count))
        case _:
            drawn = np.full(count, duration)
    return [round(seconds, 6) for seconds in drawn.tolist()]


@functools.cache
def _rate_for_mean(mean: float) -> float:
    """The rate of an exponential cut off at 1 that has this mean."""
    from scipy.optimize import brentq

    def excess(rate: float) -> float:
        return 1 / rate + math.exp(-rate) / math.expm1(-rate) - mean

    # The mean lies between 1/2 - rate/12 and 1/rate.
    return float(brentq(excess, 6 * (0.5 - mean), 2 / mean)) if mean < 0.4999 else 12 * (0.5 - mean)
