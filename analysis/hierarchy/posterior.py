"""The joint density of a hierarchy, with every constant and Jacobian, in coordinates that are easy to sample.

The coordinates are the coefficients, the spreads, and for each spread a `z` for each of its units: the people,
or the series if it is a spread between a person's conditions. Given a rough normal likelihood for all of a
unit's parameters, its `z` are their standardised conditional posterior. That is the non-centred form where the
data say little and the centred form where they say much, and it untangles parameters that trade off. A poor
approximation only slows the sampler: the density is exact whatever it is.

A spread may pass through zero, where its logarithm would have a long tail that is slow to explore. The density
is the same with a spread and its `z` negated, and `fold` turns such draws back.
"""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.fitting.lanes import load
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.density import Layout, Level, add_offsets, density_and_gradient
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.models.priors import Array, Normal


class Parts(NamedTuple):
    """Draws on the unbounded scale: [draw, column, parameter], [draw, spread], [draw, series, parameter]."""

    coefficients: Array
    spreads: Array
    u: Array
    # [draw, person, parameter]: what a person's series have in common.
    offsets: Array


class Rough(NamedTuple):
    """By series: the rough log likelihood is `pull @ u - u @ precision @ u / 2`."""

    precision: Array
    pull: Array
    # [parameter]: about how much a person's series differ from their cells' means.
    within: Array


class Posterior:
    def __init__(self, likelihood: Likelihood, design: Design, rough: Rough) -> None:
        self.likelihood, self.design = likelihood, design
        model, cells = likelihood.model, len(design.cells)
        names, priors = list(model.free), list(model.free.values())
        terms = [(cell, k, prior) for cell in range(cells) for k, prior in enumerate(priors)]
        terms += [
            (cells, k, Normal(mean=0, sd=priors[k].scale()))
            for k, name in enumerate(names)
            if design.score is not None and name in (design.score_on or names)
        ]
        between = model.spread_scales("spread")
        within = model.spread_scales("condition_spread") if design.repeated else {}
        self.spread_names = [f"spread_{name}" for name in between]
        self.spread_names += [f"condition_spread_{name}" for name in within]
        self.layout = Layout(
            np.argsort(likelihood.rows.lengths, kind="stable"),
            design.matrix,
            np.array([term[0] for term in terms], np.int64),
            np.array([term[1] for term in terms], np.int64),
            np.array([term[2].density() for term in terms], float),
            np.array([*between.values(), *within.values()], float),
            model.spread_prior == "half-cauchy",
        )
        # A series bears the less on its person, the more it can differ from that person's others.
        variances = (rough.within * np.isin(names, list(within))) ** 2
        damping = np.linalg.inv(np.eye(len(names)) + rough.precision * variances)
        self.levels = (
            _level(
                design.person,
                [*map(names.index, between)],
                damping @ rough.precision,
                np.matvec(damping, rough.pull),
            ),
            _level(np.arange(len(design.person)), [*map(names.index, within)], rough.precision, rough.pull),
        )
        self._units = [len(design.participants)] * len(between) + [len(design.person)] * len(within)
        self._spreads = slice(len(terms), len(terms) + len(self._units))
        self.group_size = self._spreads.stop
        self.size = self.group_size + sum(self._units)
        self._data, self._lengths = likelihood.idle_blocks(math.ceil(len(design.person) / likelihood.slots))
        for place, series in enumerate(self.layout.order):
            block, slot = divmod(place, likelihood.slots)
            load(likelihood.problem, self._data[block], self._lengths[block], slot, series)

    def density(self) -> Callable[[Array], tuple[float, Array]]:
        """The log density and its gradient. Each thread needs one of its own."""
        groups = (self.likelihood.problem, self.likelihood.memory(), self.layout, *self.levels)
        fixed = list(itertools.chain(*groups))
        return lambda x: density_and_gradient(x, self._data, self._lengths, *fixed)

    def owners(self) -> Indices:
        """For each coordinate, the person that it belongs to, or -1 for the group's."""
        people, count = np.arange(len(self.design.participants)), len(self.levels[0].varying)
        within = [self.design.person] * (len(self._units) - count)
        return np.concatenate([np.full(self.group_size, -1), *[people] * count, *within])

    def fold(self, x: Array) -> Array:
        """The same draws [..., size] with positive spreads."""
        signs = np.sign(x[..., self._spreads])
        unchanged = np.ones_like(x[..., : self._spreads.start])
        flips: Array = np.concatenate([unchanged, signs, np.repeat(signs, self._units, axis=-1)], axis=-1)
        return x * flips

    def folded_density(self) -> Callable[[Array], float]:
        """The log density that integrates to the evidence."""
        density = self.density()
        return lambda x: density(x)[0] if (x[self._spreads] > 0).all() else -math.inf

    def parts(self, x: Array) -> Parts:
        """From folded coordinates [draw, size]."""
        layout, size = self.layout, len(self.likelihood.model.free)
        coefficients = np.zeros((len(x), layout.matrix.shape[1], size))
        coefficients[:, layout.columns, layout.parameters] = x[:, : self._spreads.start]
        spreads, u = x[:, self._spreads], (layout.matrix @ coefficients).mT.copy()
        people, conditions = self.levels
        count, inner_z = len(people.varying), self.group_size + sum(self._units[: len(people.varying)])
        offsets = np.zeros((len(x), len(self.design.participants), size))
        for draw, point in enumerate(np.ascontiguousarray(x)):
            between, within = np.split(point[self._spreads], [count])
            found = add_offsets(people, between, point[self.group_size : inner_z], u[draw])
            offsets[draw][:, people.varying] = between * found.standard.T
            add_offsets(conditions, within, point[inner_z:], u[draw])
        return Parts(coefficients, spreads, u.mT, offsets)

    def coordinates(self, parts: Parts) -> Array:
        """The inverse of `parts`."""
        layout, (coefficients, spreads, u, offsets), (people, conditions) = self.layout, parts, self.levels
        of_cells = layout.matrix @ coefficients
        of_people = of_cells + offsets[:, people.unit]
        between, within = np.split(spreads, [len(people.varying)], axis=1)
        z = [
            [_z(level, *draw) for draw in zip(*drawn, strict=True)]
            for level, *drawn in (
                (people, between, of_cells, offsets),
                (conditions, within, of_people, u - of_people),
            )
        ]
        return np.column_stack([coefficients[:, layout.columns, layout.parameters], spreads, *z])


def _level(unit: Indices, varying: list[int], precision: Array, pull: Array) -> Level:
    sums = np.zeros((unit.max() + 1, len(varying), len(varying)))
    np.add.at(sums, unit, precision[:, varying][..., varying])
    units_last = (
        np.moveaxis(values, 0, -1).copy() for values in (pull[:, varying], precision[:, varying], sums)
    )
    return Level(unit.astype(np.int64), np.array(varying, np.int64), *units_last)


def _z(level: Level, spreads: Array, centres: Array, offsets: Array) -> Array:
    """The coordinates of one draw's `offsets[unit, parameter]` from `centres[series, parameter]`."""
    count, _, units = level.unit_precision.shape
    found = add_offsets(level, spreads.copy(), np.zeros(count * units), centres.T.copy())
    found.root[np.diag_indices(count)] **= -1
    return np.ravel(np.einsum("abi,ia->bi", found.root, offsets[:, level.varying] / spreads) - found.centre)
