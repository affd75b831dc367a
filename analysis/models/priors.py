"""Priors. Each also sets its parameter's range, by a map from the unbounded scale on which we search.

Densities are on that scale, Jacobian and constants included, as the Laplace evidence needs.
"""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from trialrig.config.schema import Schema, fault_at

Array = NDArray[np.float64]
Positive = Annotated[float, Field(gt=0)]


def _logistic(u: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * u))


def _normal(u: Array, mean: float, sd: float) -> tuple[Array, Array]:
    z = (u - mean) / sd
    return -0.5 * z * z - math.log(sd * math.sqrt(2 * math.pi)), -z / sd


class Normal(Schema):
    kind: Literal["normal"] = "normal"
    mean: float
    sd: Positive

    def natural(self, u: Array) -> tuple[Array, Array]:
        """The parameter's value at `u`, and its slope."""
        return u, np.ones_like(u)

    def unbounded(self, value: Any) -> Array:
        return np.asarray(value, dtype=float)

    def log_density(self, u: Array) -> tuple[Array, Array]:
        """The log density at `u`, and its slope."""
        return _normal(u, self.mean, self.sd)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.normal(self.mean, self.sd, count)

    def mode(self) -> float:
        return self.mean


class Gamma(Schema):
    kind: Literal["gamma"] = "gamma"
    shape: Positive
    rate: Positive

    def natural(self, u: Array) -> tuple[Array, Array]:
        value = np.exp(u)
        return value, value

    def unbounded(self, value: Any) -> Array:
        return np.asarray(np.log(value), dtype=float)

    def log_density(self, u: Array) -> tuple[Array, Array]:
        scaled = self.rate * np.exp(u)
        constant = self.shape * math.log(self.rate) - math.lgamma(self.shape)
        return constant + self.shape * u - scaled, self.shape - scaled

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return np.log(rng.gamma(self.shape, 1 / self.rate, count))

    def mode(self) -> float:
        return math.log(self.shape / self.rate)


class Beta(Schema):
    """Stretched over `low` to `high`. With the default `a` and `b` it is uniform."""

    kind: Literal["beta"] = "beta"
    a: Positive = 1.0
    b: Positive = 1.0
    low: float = 0.0
    high: float = 1.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise fault_at("high", f"should be above low ({self.low:g}).")
        return self

    def natural(self, u: Array) -> tuple[Array, Array]:
        share, span = _logistic(u), self.high - self.low
        return self.low + span * share, span * share * (1 - share)

    def unbounded(self, value: Any) -> Array:
        value = np.asarray(value, dtype=float)
        return np.asarray(np.log(value - self.low) - np.log(self.high - value))

    def log_density(self, u: Array) -> tuple[Array, Array]:
        log_share, total = -np.logaddexp(0, -u), self.a + self.b
        constant = math.lgamma(total) - math.lgamma(self.a) - math.lgamma(self.b)
        return constant + total * log_share - self.b * u, self.a - total * np.exp(log_share)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return np.log(rng.gamma(self.a, size=count) / rng.gamma(self.b, size=count))

    def mode(self) -> float:
        return math.log(self.a / self.b)


Prior = Normal | Gamma | Beta
PRIORS: dict[str, type[Prior]] = {"normal": Normal, "gamma": Gamma, "beta": Beta}
