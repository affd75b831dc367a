"""What a model is: a learner written once, and a row that frees, fixes or ties its parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import numpy as np

from trialrig.analysis.models.distributions import Distribution
from trialrig.analysis.models.maths import Number
from trialrig.analysis.models.priors import Array, Prior
from trialrig.experiments.engine.interfaces import Answer

if TYPE_CHECKING:
    import pandas as pd

    from trialrig.analysis.fitting.dataset import Dataset

# Of simulated people about their model's typical values, on the unbounded scale.
SPREAD = 0.5
FIRST_STARTS = 8
# A hierarchy's standard deviations: between people, and between the conditions of one person.
SPREADS, SPREAD_PRIORS = ("spread", "condition_spread"), ("half-normal", "half-cauchy")


class Learner:
    """Likelihood, gradient, simulation and trajectories all come from `predict` and `update`.

    `Parameters`, `Trial` and the state are named tuples of numbers. `Trial` has a field `response`, which
    `predict` must not read. `update` runs when the outcome was shown, `predict` is scored when there was a
    response, and `start` runs wherever the data say that learning begins afresh.
    """

    Parameters: ClassVar[Any]
    Trial: ClassVar[Any]
    # If a series is always this many like stretches that each begin afresh, a kernel runs them side by side.
    stretches: ClassVar[int] = 1

    def start(self, p: Any) -> Any:
        raise NotImplementedError

    def predict(self, p: Any, state: Any, trial: Any) -> Distribution:
        raise NotImplementedError

    def update(self, p: Any, state: Any, trial: Any) -> Any:
        raise NotImplementedError

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        """Trial-wise regressors beyond the state itself, from the state before the trial."""
        return {}

    def is_a_labs_own(self) -> bool:
        return not type(self).__module__.startswith("trialrig.")

    def for_kernel(self, model: Model, dataset: Dataset) -> tuple[Learner, Dataset]:
        """The same likelihood in a form that compiles better: one scored row for each scored trial.

        If it reorders the rows, the field `place` says where each stood.
        """
        return self, dataset

    def starts(self, model: Model, dataset: Dataset) -> list[dict[str, Array]]:
        """Values of the free parameters, by series, to search from in place of draws from the priors."""
        return []


@dataclass(frozen=True, eq=False)
class Model:
    """`tied` gives a learner's parameter the value of a free one. `nests` names variants that it contains."""

    name: str
    learner: Learner
    free: Mapping[str, Prior]
    fixed: Mapping[str, float] = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)
    nests: Sequence[str] = ()
    # Where simulated people centre, for free parameters whose prior is too wide to be lifelike.
    typical: Mapping[str, float] = field(default_factory=dict)
    # How widely simulated people differ in a parameter, as a multiple of the usual spread.
    variation: Mapping[str, float] = field(default_factory=dict)
    # The search climbs from the first few starts, and from all of them unless those end on one peak. On real
    # reversal data, 20 starts find what 200 do.
    starts: int = 20
    first_starts: int = FIRST_STARTS
    # Free parameters that have one value for a whole group in a hierarchical fit.
    shared: Sequence[str] = ()
    # Scales of the priors of a hierarchy's spreads. A key is one of SPREADS, alone or with `_PARAMETER`.
    spreads: Mapping[str, float] = field(default_factory=dict)
    spread_prior: str = SPREAD_PRIORS[0]
    # The family's options that it was made with, for the report.
    options: Mapping[str, str] = field(default_factory=dict)
    # What the report must say of the options that were left to their defaults.
    notices: Sequence[str] = ()
    # The class of models that it is compared in as a whole. By default each learner is a class.
    group: str = ""
    # Only models of the same data can be compared.
    explains: str = "choices"

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    def parameters(self, values: Mapping[str, Number]) -> Any:
        """The learner's parameters, given values for the free ones."""
        known = {**self.fixed, **values}
        return self.learner.Parameters(
            *(known[self.tied.get(name, name)] for name in self.learner.Parameters._fields)
        )

    def centre(self) -> Array:
        """A typical person on the unbounded scale."""
        centre = np.array([prior.mode() for prior in self.free.values()])
        with np.errstate(all="ignore"):
            typical = [prior.unbounded(self.typical.get(name, np.nan)) for name, prior in self.free.items()]
        return np.where(np.isfinite(typical), typical, centre)

    def scatter(self, rng: np.random.Generator, count: int) -> Array:
        """How `count` simulated people differ from their centre, on the unbounded scale."""
        spreads = SPREAD * np.array([self.variation.get(name, 1.0) for name in self.free])
        return rng.normal(0, spreads, (count, len(spreads)))

    def spread_scales(self, kind: str) -> dict[str, float]:
        """The free parameters that have this kind of spread, and the scales of its priors."""
        scales = {
            name: self.spreads.get(f"{kind}_{name}", self.spreads.get(kind, 1.0) * prior.scale())
            for name, prior in self.free.items()
            if name not in self.shared
        }
        return {name: scale for name, scale in scales.items() if scale}

    def natural(self, u: Array) -> dict[str, Array]:
        """The free parameters' values, from their unbounded ones along the last axis."""
        return {
            name: prior.natural(u[..., index])[0] for index, (name, prior) in enumerate(self.free.items())
        }


class Role(NamedTuple):
    """A column that a family reads. `kind` says how people's codings of it are understood."""

    name: str
    kind: Literal["option", "success", "number", "category"]
    required: bool = True
    # For an option: the labels that a Trialrig log uses for 0 and 1.
    labels: tuple[str, str] = ("1", "2")


class Family:
    """The models of one task, and how that task's trials become their data."""

    name: ClassVar[str]
    roles: ClassVar[Sequence[Role]]
    # The family's own settings, each with its allowed values, the default first.
    options: ClassVar[Mapping[str, Sequence[str]]] = {}
    # By option, where its default departs from the paper: what to tell those who have not chosen.
    unless_chosen: ClassVar[Mapping[str, str]] = {}
    # Learning begins afresh wherever one of these roles differs from the trial before.
    restart_on: ClassVar[Sequence[str]] = ()
    # Of a guess on one trial, for the pseudo-r2. None where responses are not one of two.
    chance_loglik: ClassVar[float | None] = math.log(0.5)

    def variants(self, settings: Mapping[str, Any]) -> Sequence[Model]:
        """`settings` holds the family's `options`, as a protocol or the command line set them."""
        raise NotImplementedError

    def prepare(self, trials: pd.DataFrame, models: Sequence[Model]) -> tuple[pd.DataFrame, Sequence[Model]]:
        """Check and code a whole table before it is fitted, and suit the models to it."""
        return trials, models

    def needs(self, model: Model) -> Sequence[str]:
        """The roles that are not `required` of every table, but without which this model makes no sense."""
        return ()

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        """From roles (options and successes as 0 or 1, missing as NaN) to the fields of `Trial`.

        Add `learned`, true where the outcome was shown, and `restart` where learning begins afresh. A trial
        is scored where `response` is finite and, if you add it, `scored` is true.
        """
        raise NotImplementedError

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer | None:
        """What a simulated participant does on a screen, or None if the model has no say in it."""
        raise NotImplementedError


def lifelike_rt_s(rng: np.random.Generator) -> float:
    """A response time for models that predict none."""
    return float(0.25 + rng.lognormal(-0.9, 0.5))
