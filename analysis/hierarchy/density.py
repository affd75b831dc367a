"""The compiled log density of a hierarchy and its gradient. `posterior.py` explains the coordinates.

Units lie along the last axis of every array, so that the loops over them become vector instructions.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.fitting.lanes import LANES, Memory, Problem, compiled, log_prior, score
from trialrig.analysis.fitting.routines import log
from trialrig.analysis.models.priors import Array


class Layout(NamedTuple):
    # The series, shortest first, as they lie in the kernel's blocks.
    order: Indices
    # By series.
    matrix: Array
    # For each coefficient: its column of the matrix, its parameter and its prior's `Density`.
    columns: Indices
    parameters: Indices
    densities: Array
    # For each spread, those between people first: its prior's scale.
    scales: Array
    heavy_tailed: bool


class Level(NamedTuple):
    """The offsets of people, or of a person's series. These are its units."""

    # By series: its unit. By spread: its parameter.
    unit: Indices
    varying: Indices
    # [spread, series] and [spread, parameter, series]: a rough likelihood's slope is `pull - precision @ u`.
    pull: Array
    precision: Array
    # [spread, spread, unit]: the sum over a unit's series.
    unit_precision: Array


class Offsets(NamedTuple):
    """With the spreads as the diagonal matrix S, `root @ root.T` is `I + S @ unit_precision @ S`."""

    # Lower triangular, with the reciprocals on its diagonal.
    root: Array
    # [spread, unit]: the rough slope before the offsets are added, and `root^-1 @ S @ force`.
    force: Array
    centre: Array
    # `root.T^-1 @ (centre + z)`: the offsets divided by their spreads.
    standard: Array


_PROBLEM_END = len(Problem._fields)
_MEMORY_END = _PROBLEM_END + len(Memory._fields)
_LAYOUT_END = _MEMORY_END + len(Layout._fields)
_PEOPLE_END = _LAYOUT_END + len(Level._fields)


@compiled
def density_and_gradient(x: Array, data: Array, lengths: Indices, *rest: Any) -> tuple[float, Array]:
    """`rest` is a `Problem`, `Memory`, `Layout` and two `Level`s: numba types plain arrays far faster."""
    problem, memory = Problem(*rest[:_PROBLEM_END]), Memory(*rest[_PROBLEM_END:_MEMORY_END])
    layout = Layout(*rest[_MEMORY_END:_LAYOUT_END])
    people, conditions = Level(*rest[_LAYOUT_END:_PEOPLE_END]), Level(*rest[_PEOPLE_END:])
    size, series, count = len(memory.u), len(layout.order), len(layout.columns)
    total, gradient = 0.0, np.zeros(len(x))
    u, slopes = np.zeros((size, series)), np.zeros((size, series))
    for h in range(count):
        value, gradient[h] = log_prior(layout.densities, h, x[h])
        total += value
        for s in range(series):
            u[layout.parameters[h], s] += layout.matrix[s, layout.columns[h]] * x[h]
    for j, scale in enumerate(layout.scales):
        value, gradient[count + j] = _spread_prior(x[count + j], scale, layout.heavy_tailed)
        total += value
    # Where the conditions' spreads begin, the people's z, and the conditions' z.
    inner, first_z = count + len(people.varying), count + len(layout.scales)
    inner_z = first_z + len(people.varying) * people.unit_precision.shape[2]
    of_people = add_offsets(people, x[count:inner], x[first_z:inner_z], u)
    of_conditions = add_offsets(conditions, x[inner:first_z], x[inner_z:], u)

    slots = LANES // (problem.cuts.shape[1] - 1)
    for block in range(len(data)):
        first = block * slots
        filled = min(slots, series - first)
        for k in range(size):
            for slot in range(filled):
                memory.u[k, slot] = u[k, layout.order[first + slot]]
        score(problem, memory, data[block], lengths[block], False)
        for slot in range(filled):
            total += memory.value[slot]
            for k in range(size):
                slopes[k, layout.order[first + slot]] = memory.gradient[k, slot]

    total += _reverse(
        conditions, x[inner:first_z], of_conditions, slopes, gradient[inner:first_z], gradient[inner_z:]
    )
    total += _reverse(
        people, x[count:inner], of_people, slopes, gradient[count:inner], gradient[first_z:inner_z]
    )
    for h in range(count):
        for s in range(series):
            gradient[h] += layout.matrix[s, layout.columns[h]] * slopes[layout.parameters[h], s]
    return total, gradient


@compiled
def add_offsets(level: Level, spreads: Array, z: Array, u: Array) -> Offsets:
    """Add to `u[parameter, series]` the offsets at these coordinates, which run through the units by spread."""
    count, _, units = level.unit_precision.shape
    root, by_series = np.zeros((count, count, units)), level.pull.copy()
    force, centre, standard = np.zeros((count, units)), np.zeros((count, units)), np.zeros((count, units))
    for a in range(count):
        for k in range(len(u)):
            _add(by_series[a], -1.0, level.precision[a, k], u[k])
        for s, i in enumerate(level.unit):
            force[a, i] += by_series[a, s]
        for i in range(units):
            centre[a, i] = spreads[a] * force[a, i]
        # Cholesky's method.
        for b in range(a + 1):
            entry, both = root[a, b], spreads[a] * spreads[b]
            for i in range(units):
                entry[i] = both * level.unit_precision[a, b, i]
            for c in range(b):
                _add(entry, -1.0, root[a, c], root[b, c])
            if b < a:
                _times(entry, root[b, b])
        for i in range(units):
            root[a, a, i] = 1.0 / math.sqrt(1.0 + root[a, a, i])
    _solve(root, centre, False)
    for a in range(count):
        for i in range(units):
            standard[a, i] = centre[a, i] + z[a * units + i]
    _solve(root, standard, True)
    for a, k in enumerate(level.varying):
        for s, i in enumerate(level.unit):
            u[k, s] += spreads[a] * standard[a, i]
    return Offsets(root, force, centre, standard)


@compiled
def _reverse(
    level: Level, spreads: Array, offsets: Offsets, slopes: Array, by_spread: Array, by_z: Array
) -> float:
    """The offsets' log prior and Jacobian. Carries `slopes` back through `add_offsets`, adding those two's."""
    root, force, centre, standard = offsets
    count, units = force.shape
    back, by_root, total = np.zeros((count, units)), np.zeros((count, count, units)), 0.0
    terms, gained = np.zeros(units), np.zeros((count, units))
    for a, k in enumerate(level.varying):
        for s, i in enumerate(level.unit):
            back[a, i] += slopes[k, s]
        for i in range(units):
            gained[a, i] = back[a, i] * standard[a, i]
            back[a, i] = spreads[a] * back[a, i] - standard[a, i]
        for i in range(units):
            terms[i] += log(root[a, a, i]) - 0.5 * (standard[a, i] ** 2 + math.log(2.0 * math.pi))
    _solve(root, back, False)
    for a in range(count):
        for i in range(units):
            by_z[a * units + i] = back[a, i]
        for b in range(a + 1):
            _add(by_root[a, b], -1.0, standard[a], by_z[b * units : (b + 1) * units])
    _solve(root, back, True)
    by_force = np.zeros(len(level.unit))
    for a in range(count):
        for i in range(units):
            gained[a, i] += back[a, i] * force[a, i]
            by_root[a, a, i] -= root[a, a, i]
        for b in range(a + 1):
            _add(by_root[a, b], -1.0, back[a], centre[b])
        for s, i in enumerate(level.unit):
            by_force[s] = spreads[a] * back[a, i]
        for k in range(len(slopes)):
            _add(slopes[k], -1.0, level.precision[a, k], by_force)
    # Cholesky's method, backwards. Each entry becomes the slope by the matrix that was factorised.
    for a in range(count - 1, -1, -1):
        for b in range(a, -1, -1):
            entry = by_root[a, b]
            _times(entry, root[b, b])
            if b < a:
                _add(by_root[b, b], -1.0, entry, root[a, b])
                _add(gained[b], spreads[a], entry, level.unit_precision[a, b])
            _add(gained[a], spreads[b], entry, level.unit_precision[a, b])
            for c in range(b):
                _add(by_root[a, c], -1.0, entry, root[b, c])
                if b < a:
                    _add(by_root[b, c], -1.0, entry, root[a, c])
    for i in range(units):
        total += terms[i]
        for a in range(count):
            by_spread[a] += gained[a, i]
    return total


@compiled
def _solve(root: Array, values: Array, transposed: bool) -> None:
    """Multiply each unit's `values` by the inverse of its root, or of that root's transpose."""
    count = len(values)
    for step in range(count):
        a = count - 1 - step if transposed else step
        for c in range(a + 1, count) if transposed else range(a):
            _add(values[a], -1.0, root[c, a] if transposed else root[a, c], values[c])
        _times(values[a], root[a, a])


@compiled
def _add(target: Array, weight: float, one: Array, other: Array) -> None:
    for i in range(len(target)):
        target[i] += weight * one[i] * other[i]


@compiled
def _times(target: Array, factor: Array) -> None:
    for i in range(len(target)):
        target[i] *= factor[i]


@compiled
def _spread_prior(spread: float, scale: float, heavy_tailed: bool) -> tuple[float, float]:
    """The log density of a half-Cauchy or half-normal, and its slope."""
    ratio = spread / scale
    if heavy_tailed:
        return -math.log(0.5 * math.pi * scale * (1.0 + ratio**2)), -2.0 * ratio / scale / (1.0 + ratio**2)
    return 0.5 * math.log(2.0 / math.pi) - math.log(scale) - 0.5 * ratio**2, -ratio / scale
