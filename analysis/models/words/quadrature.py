"""The diffusion model as a kernel sees it: a row of data for each quadrature node.

A kernel's compile time grows with its length, so the sum over nodes is kept in the state, as if it were
being learned, and is scored on its last row. A sum is one trial, or one bin of the chi-square.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.models.maths import Number, log, maximum, where
from trialrig.analysis.models.model import Learner
from trialrig.analysis.models.priors import Array
from trialrig.analysis.models.words.wiener import (
    FLOOR,
    NO_DEADLINE_S,
    PAST_ANY_TIME,
    PAST_DEADLINE,
    Nodes,
    Wiener,
)

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MIN_TRIALS_FOR_QUANTILES = 12


class NodeRow(NamedTuple):
    response: Number  # a bin's observed count
    trials: Number  # the trials that could have fallen into a bin; 0 under the likelihood
    stimulus: Number
    upper: Number
    time: Number
    piece: Number
    position: Number
    weight: Number


class _Sum(NamedTuple):
    mass: Number


class _Score(NamedTuple):
    """The log of a trial's density, or minus half of a bin's term of the chi-square."""

    mass: Number
    trials: Number

    def log_density(self, response: Number) -> Number:
        expected = maximum(self.trials * self.mass, 1e-9)
        misfit = (response - expected) * (response - expected) / expected
        return where(self.trials > 0, -0.5 * misfit, log(maximum(self.mass, 0.0) + FLOOR))


class NodeByNode(Learner):
    Trial = NodeRow

    def __init__(self, parameters: Any, wiener: Callable[[Any, Number], Wiener]) -> None:
        self.Parameters = parameters  # type: ignore[misc]
        self._wiener = wiener

    def start(self, p: Any) -> _Sum:
        return _Sum(0.0)

    def predict(self, p: Any, state: _Sum, trial: NodeRow) -> Any:
        return _Score(self.update(p, state, trial).mass, trial.trials)

    def update(self, p: Any, state: _Sum, trial: NodeRow) -> _Sum:
        node = self._wiener(p, trial.stimulus).node(trial.upper, trial.time, trial.piece, trial.position)
        return _Sum(state.mass + trial.weight * node)


class _Terms(NamedTuple):
    """Integrals that share their nodes. Those with the same `total` are added up, each with its `sign`."""

    total: Indices
    upper: Array
    time: Array
    sign: Array
    nodes: Nodes


def likelihood_rows(dataset: Dataset, density: Nodes) -> Dataset:
    scored = np.flatnonzero(dataset.fields["scored"])
    response, stimulus, deadline = (
        dataset.fields[name][scored] for name in ("response", "stimulus", "deadline")
    )
    answered, late = np.flatnonzero(response), np.flatnonzero(response == 0)
    ones = np.ones(len(late))
    terms = [
        _Terms(
            answered,
            (response[answered] > 0).astype(float),
            np.abs(response[answered]),
            np.ones(len(answered)),
            density,
        ),
        *(_Terms(late, upper * ones, deadline[late], ones, PAST_DEADLINE) for upper in (0.0, 1.0)),
    ]
    series = np.searchsorted(dataset.bounds, scored, side="right") - 1
    zeros = np.zeros(len(scored))
    return _rows(dataset, series, {"response": zeros, "trials": zeros, "stimulus": stimulus}, terms)


def chi_square_rows(dataset: Dataset) -> Dataset:
    totals: list[tuple[float, ...]] = []
    terms: list[tuple[float, ...]] = []
    for series in range(len(dataset)):
        rows = np.arange(*dataset.bounds[series : series + 2])
        rows = rows[dataset.fields["scored"][rows] > 0]
        cells = np.column_stack([dataset.fields[name][rows] for name in ("stimulus", "deadline")])
        for cell in np.unique(cells, axis=0):
            responses = dataset.fields["response"][rows][(cells == cell).all(axis=1)]
            for observed, edges in _bins(responses, cell[1]):
                terms += [(len(totals), *edge) for edge in edges if edge[1] < NO_DEADLINE_S]
                totals.append((series, observed, len(responses), cell[0]))
    owner, observed_counts, trials, stimulus = np.array(totals, dtype=float).reshape(-1, 4).T
    total, upper, time, sign = np.array(terms, dtype=float).reshape(-1, 4).T
    fields = {"response": observed_counts, "trials": trials, "stimulus": stimulus}
    return _rows(
        dataset, owner.astype(int), fields, [_Terms(total.astype(int), upper, time, sign, PAST_ANY_TIME)]
    )


def _bins(responses: Array, deadline: float) -> Iterator[tuple[int, list[tuple[float, float, float]]]]:
    """Each bin's count, and its chance as signed chances of a response after a time: (upper, time, sign)."""
    for upper, times in ((0.0, -responses[responses < 0]), (1.0, responses[responses > 0])):
        cuts = np.quantile(times, QUANTILES) if len(times) >= MIN_TRIALS_FOR_QUANTILES else np.empty(0)
        # Tied times would give a bin of no width.
        cuts = np.unique(cuts[cuts < min(deadline, times.max(initial=0))])
        counts = np.bincount(np.searchsorted(cuts, times), minlength=len(cuts) + 1)
        for count, start, end in zip(counts, [0.0, *cuts], [*cuts, deadline], strict=True):
            yield int(count), [(upper, start, 1.0), (upper, end, -1.0)]
    if deadline < NO_DEADLINE_S:
        yield int((responses == 0).sum()), [(0.0, deadline, 1.0), (1.0, deadline, 1.0)]


def _rows(dataset: Dataset, series: Indices, totals: dict[str, Array], terms: list[_Terms]) -> Dataset:
    """`series` and `totals` have a value for each sum, in the order of the series."""
    parts = []
    for total, upper, time, sign, nodes in terms:
        columns = [np.repeat(values, len(nodes.weight)) for values in (total, upper, time)]
        columns += [np.tile(values, len(total)) for values in (nodes.piece, nodes.position)]
        parts.append([*columns, np.outer(sign, nodes.weight).ravel()])
    total, *columns = (np.concatenate(part) for part in zip(*parts, strict=True))
    order = np.argsort(total, kind="stable")
    total = total[order]
    fields: dict[str, Array] = {
        name: column[order].astype(float) for name, column in zip(NodeRow._fields[3:], columns, strict=True)
    }
    fields |= {name: values[total] for name, values in totals.items()}
    fields["restart"] = (np.diff(total, prepend=-1) > 0).astype(float)
    fields["scored"] = (np.diff(total, append=len(series)) > 0).astype(float)
    fields["learned"] = np.ones(len(total))
    # Every series needs a row, so one with nothing to score gets an idle one.
    lengths = np.bincount(series[total], minlength=len(dataset))
    idle = np.cumsum(lengths)[lengths == 0]
    fields = {name: np.insert(values, idle, float(name == "restart")) for name, values in fields.items()}
    return replace(dataset, bounds=np.concatenate([[0], np.cumsum(np.maximum(lengths, 1))]), fields=fields)
