"""Distributions of one trial's response. Each owns its density and its sampling."""

from typing import NamedTuple, Protocol

import numpy as np

from trialrig.analysis.models.maths import Number, sigmoid, softplus


class Distribution(Protocol):
    def log_density(self, response: Number) -> Number: ...

    def mean(self) -> Number: ...

    def sample(self, rng: np.random.Generator) -> Number: ...


class Bernoulli(NamedTuple):
    """A response of 1 or 0, given the log odds of 1."""

    logit: Number

    def log_density(self, response: Number) -> Number:
        return -softplus((1 - 2 * response) * self.logit)

    def mean(self) -> Number:
        return sigmoid(self.logit)

    def sample(self, rng: np.random.Generator) -> Number:
        return 1.0 * (rng.random(np.shape(self.logit)) < self.mean())
