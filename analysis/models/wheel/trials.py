"""What both kinds of wheel model read and predict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trialrig.analysis.models.distributions import Bernoulli
from trialrig.analysis.models.maths import Number, where


class Trial(NamedTuple):
    response: Number  # 1 for a gamble, 0 for a decline
    high: Number
    narrow: Number
    angle: Number  # where the wheel stopped, in degrees; below 0 is red
    decline_risk: Number


class Decision(NamedTuple):
    """The log odds of a gamble, and the risk that a simulated participant would report for the wheel."""

    logit: Number
    believed_risk: Number

    def log_density(self, response: Number) -> Number:
        return Bernoulli(self.logit).log_density(response)

    def mean(self) -> Number:
        return Bernoulli(self.logit).mean()

    def sample(self, rng: np.random.Generator) -> Number:
        return Bernoulli(self.logit).sample(rng)


# A state holds each of its quantities four times: low wide, low narrow, high wide, high narrow.
def of_wheel(trial: Trial, values: Sequence[Number]) -> Number:
    low, high = where(trial.narrow, values[1], values[0]), where(trial.narrow, values[3], values[2])
    return where(trial.high, high, low)


def with_wheel(trial: Trial, values: Sequence[Number], new: Number) -> list[Number]:
    wheel = 2 * trial.high + trial.narrow
    return [where(wheel == index, new, value) for index, value in enumerate(values)]
