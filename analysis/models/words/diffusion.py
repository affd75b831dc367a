"""The full diffusion model, with a drift for each kind of stimulus."""

import collections
import functools
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.maths import Number, sqrt, where
from trialrig.analysis.models.model import Learner, Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.models.words.quadrature import NodeByNode, chi_square_rows, likelihood_rows
from trialrig.analysis.models.words.wiener import DENSITY, DENSITY_AT_ONE_TIME, NO_DEADLINE_S, Wiener

# Each drift's name, and +1 if it is positive towards the upper boundary or -1 if towards the lower.
Drifts = tuple[tuple[str, int], ...]


class Trial(NamedTuple):
    response: Number  # the response time, negative for the lower boundary (threatening); 0 for a time-out
    stimulus: Number  # counts from 0 (threat)
    deadline: Number


class NoState(NamedTuple):
    pass


class Memoryless(Learner):
    """Trials are independent, and nothing is learned."""

    Trial = Trial

    def start(self, p: Any) -> NoState:
        return NoState()

    def update(self, p: Any, state: NoState, trial: Any) -> NoState:
        return state


class Diffusion(Memoryless):
    """The ranges of start and non-decision time are shares of the widest possible, so all values are valid."""

    def __init__(self, drifts: Drifts, by_chi_square: bool) -> None:
        self.drifts = drifts
        self.by_chi_square = by_chi_square
        self._node_by_node = _node_by_node(drifts)
        self.Parameters = self._node_by_node.Parameters  # type: ignore[misc]

    def predict(self, p: Any, state: NoState, trial: Any) -> Wiener:
        return _wiener(self.drifts, p, trial.stimulus, trial.deadline)

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        wiener = self.predict(p, state, trial)
        return {"drift": wiener.v, "sz": wiener.sz, "st": wiener.st}

    def for_kernel(self, model: Model, dataset: Dataset) -> tuple[Learner, Dataset]:
        if self.by_chi_square:
            return self._node_by_node, chi_square_rows(dataset)
        one_time = "st_share" not in model.free and model.fixed["st_share"] == 0
        return self._node_by_node, likelihood_rows(dataset, DENSITY_AT_ONE_TIME if one_time else DENSITY)

    def starts(self, model: Model, dataset: Dataset) -> list[dict[str, Array]]:
        """Moment estimates, once with little variation between trials and once with much."""
        starts = []
        for variation in ({"sv": 0.5, "sz_share": 0.15}, {"sv": 1.8, "sz_share": 0.6}):
            people = [self._moments(model, dataset, series) | variation for series in range(len(dataset))]
            starts.append(
                {name: _inside(model, name, [person[name] for person in people]) for name in model.free}
            )
        return starts

    def _moments(self, model: Model, dataset: Dataset, series: int) -> dict[str, float]:
        """With an unbiased start, the log odds are `v * a` and the mean decision time follows from both."""
        rows = slice(*dataset.bounds[series : series + 2])
        answered = (dataset.fields["scored"][rows] > 0) & (dataset.fields["response"][rows] != 0)
        response, stimulus = (dataset.fields[name][rows][answered] for name in ("response", "stimulus"))
        times = np.abs(response) if len(response) else np.array([0.5])
        ter, earliest = 0.85 * np.quantile(times, 0.1), 0.85 * times.min()
        ter = min(ter, earliest / (1 - model.fixed["st_share"] + 1e-9)) if "st_share" in model.fixed else ter
        ter = model.fixed.get("ter", min(ter, 0.95))
        kinds = stimulus.astype(int)
        ups, downs = (
            np.bincount(kinds[side], minlength=len(self.drifts)) for side in (response > 0, response < 0)
        )
        odds = np.log((ups + 0.5) / (downs + 0.5)) + 1e-6
        shortening = np.average(np.tanh(odds / 2) / (2 * odds), weights=ups + downs + 1e-9)
        a = float(np.sqrt(max(times.mean() - ter, 0.02) / shortening))
        drifts = {name: sign * each / a for (name, sign), each in zip(self.drifts, odds, strict=True)}
        shared = {"v": float(np.mean(list(drifts.values())))}
        return {"a": a, "ter": ter, "zr": 0.5, "st_share": max(1 - earliest / ter, 0.15), **drifts, **shared}


def _inside(model: Model, name: str, values: list[float]) -> Array:
    """Kept off the ends of the parameter's range."""
    prior = model.free[name]
    lowest, highest = prior.natural(prior.mode() + 4 * prior.scale() * np.array([-1.0, 1.0]))[0]
    return np.asarray(np.clip(values, lowest, highest))


def _wiener(drifts: Drifts, p: Any, stimulus: Number, deadline: Number = NO_DEADLINE_S) -> Wiener:
    v = sum(
        where(stimulus == index, sign * getattr(p, name), 0.0) for index, (name, sign) in enumerate(drifts)
    )
    # Twice the way to the nearer boundary, with the kink at the middle rounded off for the optimiser.
    room = 1 - sqrt((2 * p.zr - 1) * (2 * p.zr - 1) * (1 - 0.05**2) + 0.05**2)
    return Wiener(p.a, v, p.zr, p.ter, p.sv, p.sz_share * room, p.st_share * 2 * p.ter, deadline)


@functools.cache
def _node_by_node(drifts: Drifts) -> NodeByNode:
    names = ["a", "ter", "zr", *(name for name, _ in drifts), "sv", "sz_share", "st_share"]
    parameters = collections.namedtuple("Parameters", names)  # type: ignore[misc]
    return NodeByNode(parameters, functools.partial(_wiener, drifts))
