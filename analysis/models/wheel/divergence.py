"""How far a spin moved a belief, in nats. These take numbers and arrays, and are never traced."""

from typing import NamedTuple

import numpy as np

from trialrig.analysis.models.maths import Number, lgamma

_STEP = 0.25
_NODES = np.sinh(np.arange(-14, 14 + _STEP, _STEP))


class StudentT(NamedTuple):
    centre: Number
    scale: Number
    df: Number

    def log_density(self, x: Number) -> Number:
        centre, scale, df = self
        constant = lgamma((df + 1) / 2) - lgamma(df / 2) - np.log(scale * np.sqrt(np.pi * df))
        return constant - (df + 1) / 2 * np.log1p(((x - centre) / scale) ** 2 / df)


def student_t_kl(after: StudentT, before: StudentT) -> Number:
    """KL(after || before), by the trapezium rule on nodes that thin out into the heavy tails.

    One density can be far narrower than the other, so each gets nodes of its own, and each stretch of the
    line is left to the set that is finer there.
    """
    total = 0.0
    for own, other in ((after, before), (before, after)):
        x = own.centre + np.multiply.outer(_NODES, own.scale)
        own_gap2, other_gap2 = (t.scale**2 + (x - t.centre) ** 2 for t in (own, other))
        weight = _STEP * np.sqrt(own_gap2) / (1 + np.square(np.square(own_gap2 / other_gap2)))
        log_after = after.log_density(x)
        total += (weight * np.exp(log_after) * (log_after - before.log_density(x))).sum(axis=0)
    return np.maximum(total, 0.0)


def bernoulli_kl(after: Number, before: Number) -> Number:
    # Beyond this the t distribution's CDF has no digits left.
    after, before = (np.clip(chance, 1e-9, 1 - 1e-9) for chance in (after, before))
    return after * np.log(after / before) + (1 - after) * np.log((1 - after) / (1 - before))
