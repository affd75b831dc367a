"""Priors. Each also sets its parameter's range, by a link from the unbounded scale on which we search.

Densities are on that scale, Jacobian and constants included, as the evidence needs. Every link and every
density has one form with a few coefficients, so that compiled code serves all priors alike.
"""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from trialrig.config.schema import Schema, fault_at

Array = NDArray[np.float64]
Positive = Annotated[float, Field(gt=0)]


class Link(NamedTuple):
    """From u to the parameter: `low + span * logistic(u)` unless `span` is 0, and then exp if `logged`."""

    low: float = 0.0
    span: float = 0.0
    logged: bool = False


class Density(NamedTuple):
    """The log density is the sum of these times 1, u, u * u, exp(u) and log(1 + exp(u))."""

    constant: float
    linear: float
    square: float = 0.0
    exponential: float = 0.0
    softplus: float = 0.0


class Prior(Schema):
    def link(self) -> Link:
        return Link()

    def density(self) -> Density:
        raise NotImplementedError

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        """Draws on the unbounded scale."""
        raise NotImplementedError

    def mode(self) -> float:
        """On the unbounded scale."""
        raise NotImplementedError

    def scale(self) -> float:
        """A step on the unbounded scale that changes the parameter markedly."""
        return 1.0

    def natural(self, u: Array) -> tuple[Array, Array]:
        """The parameter's value at `u`, and its slope."""
        link, value, slope = self.link(), u, np.ones_like(u)
        if link.span:
            share = 0.5 + 0.5 * np.tanh(0.5 * u)
            value, slope = link.low + link.span * share, link.span * share * (1 - share)
        return (np.exp(value), np.exp(value) * slope) if link.logged else (value, slope)

    def unbounded(self, value: Any) -> Array:
        link = self.link()
        u = np.log(value) if link.logged else np.asarray(value, dtype=float)
        return np.asarray(np.log(u - link.low) - np.log(link.low + link.span - u) if link.span else u)

    def log_density(self, u: Array) -> tuple[Array, Array]:
        """The log density at `u`, and its slope."""
        c = self.density()
        grown, soft = c.exponential * np.exp(u) if c.exponential else 0.0, np.logaddexp(0, u)
        value = c.constant + (c.linear + c.square * u) * u + grown + c.softplus * soft
        return value, c.linear + 2 * c.square * u + grown + c.softplus * np.exp(u - soft)


class _Gaussian(Prior):
    # Beyond these the density's coefficients have no digits left.
    mean: Annotated[float, Field(ge=-1e6, le=1e6)]
    sd: Annotated[float, Field(ge=1e-6, le=1e6)]

    def density(self) -> Density:
        constant = -0.5 * (self.mean / self.sd) ** 2 - math.log(self.sd * math.sqrt(2 * math.pi))
        return Density(constant, self.mean / self.sd**2, -0.5 / self.sd**2)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.normal(self.mean, self.sd, count)

    def mode(self) -> float:
        return self.mean


class _Bounded(Prior):
    low: float = 0.0
    high: float = 1.0

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise fault_at("high", f"should be above low ({self.low:g}).")
        return self

    def link(self) -> Link:
        return Link(self.low, self.high - self.low)


class Normal(_Gaussian):
    kind: Literal["normal"] = "normal"

    def scale(self) -> float:
        return self.sd


class LogNormal(_Gaussian):
    """`mean` and `sd` are those of the parameter's logarithm."""

    kind: Literal["log-normal"] = "log-normal"

    def link(self) -> Link:
        return Link(logged=True)


class LogitNormal(_Bounded, _Gaussian):
    """`mean` and `sd` are those of the log odds of the parameter's place between `low` and `high`."""

    kind: Literal["logit-normal"] = "logit-normal"


class Gamma(Prior):
    kind: Literal["gamma"] = "gamma"
    shape: Positive
    rate: Positive

    def link(self) -> Link:
        return Link(logged=True)

    def density(self) -> Density:
        constant = self.shape * math.log(self.rate) - math.lgamma(self.shape)
        return Density(constant, self.shape, exponential=-self.rate)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return np.log(rng.gamma(self.shape, 1 / self.rate, count))

    def mode(self) -> float:
        return math.log(self.shape / self.rate)


class Beta(_Bounded):
    """Stretched over `low` to `high`. With the default `a` and `b` it is uniform."""

    kind: Literal["beta"] = "beta"
    a: Positive = 1.0
    b: Positive = 1.0

    def density(self) -> Density:
        constant = math.lgamma(self.a + self.b) - math.lgamma(self.a) - math.lgamma(self.b)
        return Density(constant, self.a, softplus=-self.a - self.b)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return np.log(rng.gamma(self.a, size=count) / rng.gamma(self.b, size=count))

    def mode(self) -> float:
        return math.log(self.a / self.b)


class LogUniform(_Bounded):
    """Every factor of ten between `low` and `high` is equally likely."""

    kind: Literal["log-uniform"] = "log-uniform"
    low: Positive
    high: Positive

    def link(self) -> Link:
        return Link(math.log(self.low), math.log(self.high / self.low), logged=True)

    def density(self) -> Density:
        return Beta().density()

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return rng.logistic(size=count)

    def mode(self) -> float:
        return 0.0


PRIORS: dict[str, type[Prior]] = {
    prior.model_fields["kind"].default: prior
    for prior in (Normal, LogNormal, LogitNormal, Gamma, Beta, LogUniform)
}
