"""The joint density of a hierarchy, with every constant and Jacobian, in coordinates that are easy to sample.

The coordinates are the coefficients, the spreads, and a `z` for each person and parameter.
Given a rough normal likelihood for that person's parameter, `z` is its standardised conditional posterior.
That is the non-centred form where the data say little and the centred form where they say much. A poor
approximation only slows the sampler: the density is exact whatever it is.

A spread may pass through zero, where its logarithm would have a long tail that is slow to explore. The density
is the same with a spread and its `z` negated, and `fold` turns such draws back.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.fitting.lanes import LANES, Memory, Problem, compiled, load, log_prior, score
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.models.priors import Array, Normal


class Layout(NamedTuple):
    # By series, shortest first.
    matrix: Array
    person: Indices
    person_matrix: Array
    # For each coefficient: its column of the matrix, its parameter and its prior's `Density`.
    columns: Indices
    parameters: Indices
    densities: Array
    # The parameters that differ between people, and the scales of their spreads' half-normal priors.
    varying: Indices
    scales: Array
    # [person, varying]: the rough log likelihood of a person's level u is `pull * u - precision * u * u / 2`.
    precision: Array
    pull: Array


class Parts(NamedTuple):
    """Draws on the unbounded scale: [draw, column, parameter], [draw, varying], [draw, series, parameter]."""

    coefficients: Array
    spreads: Array
    u: Array


class Posterior:
    def __init__(self, likelihood: Likelihood, design: Design, precision: Array, pull: Array) -> None:
        """`precision` and `pull` are [person, free parameter]."""
        self.likelihood, self.design = likelihood, design
        model, cells = likelihood.model, len(design.cells)
        priors = list(model.free.values())
        terms = [(cell, k, prior) for cell in range(cells) for k, prior in enumerate(priors)]
        terms += [
            (cells, k, Normal(mean=0, sd=priors[k].scale()))
            for k, name in enumerate(model.free)
            if design.score is not None and name in (design.score_on or model.free)
        ]
        varying = np.array([k for k, name in enumerate(model.free) if name not in model.shared], np.int64)
        self._order = np.argsort(likelihood.rows.lengths, kind="stable")
        self.layout = Layout(
            design.matrix[self._order],
            design.person[self._order].astype(np.int64),
            design.person_means(design.matrix),
            np.array([term[0] for term in terms], np.int64),
            np.array([term[1] for term in terms], np.int64),
            np.array([term[2].density() for term in terms], float),
            varying,
            np.array([priors[k].scale() for k in varying], float),
            np.ascontiguousarray(precision[:, varying]),
            np.ascontiguousarray(pull[:, varying]),
        )
        self.group_size = len(terms) + len(varying)
        self.size = self.group_size + self.layout.pull.size
        self._data, self._lengths = likelihood.idle_blocks(math.ceil(len(self._order) / likelihood.slots))
        for place, series in enumerate(self._order):
            block, slot = divmod(place, likelihood.slots)
            load(likelihood.problem, self._data[block], self._lengths[block], slot, series)

    def density(self) -> Callable[[Array], tuple[float, Array]]:
        """The log density and its gradient. Each thread needs one of its own."""
        problem, memory = self.likelihood.problem, self.likelihood.memory()
        # Numba finds the types of plain arrays far faster than those of named tuples.
        fixed = (self._data, self._lengths, *problem, *memory, *self.layout)
        return lambda x: _unpack_and_score(x, *fixed)

    def fold(self, x: Array) -> Array:
        """The same draws [..., size] with positive spreads."""
        count = len(self.layout.columns)
        signs = np.sign(x[..., count : self.group_size])
        return np.concatenate(
            [x[..., :count], x[..., count:] * np.tile(signs, 1 + len(self.layout.pull))], -1
        )

    def folded_density(self) -> Callable[[Array], float]:
        """The log density that integrates to the evidence."""
        density, spreads = self.density(), slice(len(self.layout.columns), self.group_size)
        return lambda x: density(x)[0] if (x[spreads] > 0).all() else -math.inf

    def parts(self, x: Array) -> Parts:
        """From folded coordinates [draw, size]."""
        layout, count = self.layout, len(self.layout.columns)
        coefficients = np.zeros((len(x), layout.matrix.shape[1], len(self.likelihood.model.free)))
        coefficients[:, layout.columns, layout.parameters] = x[:, :count]
        spreads = x[:, count : self.group_size]
        shift, scale = self._conditional(coefficients, spreads)
        offsets = shift + scale * x[:, self.group_size :].reshape(shift.shape)
        u = self.design.matrix @ coefficients
        u[..., layout.varying] += offsets[:, self.design.person]
        return Parts(coefficients, spreads, u)

    def coordinates(self, parts: Parts) -> Array:
        """The inverse of `parts`. Where a person's series disagree on the offset, it takes their mean."""
        layout, (coefficients, spreads, u) = self.layout, parts
        offsets = self.design.person_means(u - self.design.matrix @ coefficients)[..., layout.varying]
        shift, scale = self._conditional(coefficients, spreads)
        z = ((offsets - shift) / scale).reshape(len(u), -1)
        return np.column_stack([coefficients[:, layout.columns, layout.parameters], spreads, z])

    def _conditional(self, coefficients: Array, spreads: Array) -> tuple[Array, Array]:
        layout = self.layout
        variance = 1 / (layout.precision + spreads[:, None] ** -2)
        centres = (layout.person_matrix @ coefficients)[..., layout.varying]
        return variance * (layout.pull - layout.precision * centres), np.sqrt(variance)


_PROBLEM_END = len(Problem._fields)
_MEMORY_END = _PROBLEM_END + len(Memory._fields)


@compiled
def _unpack_and_score(x: Array, data: Array, lengths: Indices, *rest: Any) -> tuple[float, Array]:
    problem, memory = Problem(*rest[:_PROBLEM_END]), Memory(*rest[_PROBLEM_END:_MEMORY_END])
    matrix, person, person_matrix, columns, parameters, densities, varying, scales, precision, pull = rest[
        _MEMORY_END:
    ]
    people, size, count = len(pull), len(memory.u), len(columns)
    first_z, slots = count + len(varying), LANES // (problem.cuts.shape[1] - 1)
    total, gradient = 0.0, np.zeros(len(x))
    work = np.zeros((4, size, people))
    centres, offsets, slopes, deviations = work[0], work[1], work[2], work[3]
    for h in range(count):
        value, gradient[h] = log_prior(densities, h, x[h])
        total += value
        for p in range(people):
            centres[parameters[h], p] += person_matrix[p, columns[h]] * x[h]
    for j, k in enumerate(varying):
        spread = x[count + j]
        inverse, ratio = 1.0 / (spread * spread), (spread / scales[j]) ** 2
        total += 0.5 * math.log(2.0 / math.pi) - math.log(scales[j]) - 0.5 * ratio
        total -= people * 0.5 * math.log(2.0 * math.pi)
        # With respect to the spread's logarithm, until the end.
        gradient[count + j] = -ratio - people
        for p in range(people):
            shrinkage = 1.0 / math.sqrt(1.0 + precision[p, j] * spread * spread)
            deviation = deviations[k, p] = spread * shrinkage
            shift = deviation * (pull[p, j] - precision[p, j] * centres[k, p])
            offsets[k, p] = deviation * (shift + x[first_z + p * len(varying) + j])
            total += math.log(shrinkage) - 0.5 * offsets[k, p] * offsets[k, p] * inverse
    u, by_slot = memory.u, memory.gradient
    for block in range(len(data)):
        first = block * slots
        filled = min(slots, len(person) - first)
        for k in range(size):
            for slot in range(filled):
                u[k, slot] = offsets[k, person[first + slot]]
        for h in range(count):
            for slot in range(filled):
                u[parameters[h], slot] += matrix[first + slot, columns[h]] * x[h]
        score(problem, memory, data[block], lengths[block], False)
        for slot in range(filled):
            total += memory.value[slot]
            for k in range(size):
                slopes[k, person[first + slot]] += by_slot[k, slot]
            for h in range(count):
                gradient[h] += matrix[first + slot, columns[h]] * by_slot[parameters[h], slot]
    # From here on, `centres` holds the gradient with respect to itself.
    centres[:] = 0.0
    for j, k in enumerate(varying):
        inverse = 1.0 / (x[count + j] * x[count + j])
        for p in range(people):
            z, offset, deviation = x[first_z + p * len(varying) + j], offsets[k, p], deviations[k, p]
            slope, share = slopes[k, p] - offset * inverse, deviation * deviation * inverse
            gradient[first_z + p * len(varying) + j] = slope * deviation
            gradient[count + j] += share * (1.0 + slope * (2.0 * offset - deviation * z))
            gradient[count + j] += offset * offset * inverse
            centres[k, p] = -slope * (1.0 - share)
        gradient[count + j] /= x[count + j]
    for h in range(count):
        for p in range(people):
            gradient[h] += person_matrix[p, columns[h]] * centres[parameters[h], p]
    return total, gradient
