"""Distributions of one trial's response. Each owns its density and its sampling."""

from typing import NamedTuple, Protocol

import numpy as np

from trialrig.analysis.models.maths import Number, lgamma, log, log1p, sigmoid, softplus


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


class BetaResponse(NamedTuple):
    """A response strictly between 0 and 1, given its mean. Its variance falls as `precision` rises."""

    centre: Number
    precision: Number

    def log_density(self, response: Number) -> Number:
        a, b = self.centre * self.precision, (1 - self.centre) * self.precision
        constant = lgamma(self.precision) - lgamma(a) - lgamma(b)
        return constant + (a - 1) * log(response) + (b - 1) * log1p(-response)

    def mean(self) -> Number:
        return self.centre

    def sample(self, rng: np.random.Generator) -> Number:
        a, b = self.centre * self.precision, (1 - self.centre) * self.precision
        # A draw can round to 0 or 1, where there is no density.
        return np.clip(rng.beta(np.maximum(a, 1e-12), np.maximum(b, 1e-12)), 1e-12, 1 - 1e-12)
