"""Quasi-Newton (BFGS) ascent from many starts. A slot that has finished takes the next start at once."""

import math

import numpy as np

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.fitting.lanes import LANES, Memory, Problem, compiled, load, score
from trialrig.analysis.models.priors import Array

# Newton steps finish the best of the climbs, so these only have to tell the peaks apart.
_GAIN_TOLERANCE = 1e-5
_MAX_EVALUATIONS = 400
_LONGEST_STEP = 3.0


@compiled
def climb(
    problem: Problem,
    memory: Memory,
    data: Array,
    lengths: Indices,
    series: Indices,
    u: Array,
    values: Array,
    with_prior: bool,
) -> None:
    """Move each row of `u` uphill, and raise its entry of `values`, which starts at -inf."""
    slots, size = LANES // (problem.cuts.shape[1] - 1), u.shape[1]
    tried, slopes = memory.u, memory.gradient
    rows, loaded, used = np.full(slots, -1), np.full(slots, -1), np.full(slots, 0)
    inverse, gradient, step = np.zeros((slots, size, size)), np.zeros((slots, size)), np.zeros((slots, size))
    change, turned = np.zeros(size), np.zeros(size)
    waiting = 0
    while True:
        busy = False
        for slot in range(slots):
            if rows[slot] < 0 and waiting < len(series):
                rows[slot], used[slot] = waiting, 0
                if loaded[slot] != series[waiting]:
                    loaded[slot] = series[waiting]
                    load(problem, data, lengths, slot, series[waiting])
                waiting += 1
                for i in range(size):
                    step[slot, i] = 0.0
                    for j in range(size):
                        inverse[slot, i, j] = 0.0
                    # BFGS soon corrects a guess that is too wide, such as a normal prior's variance.
                    square = problem.densities[i, 2]
                    inverse[slot, i, i] = -0.5 / square if square else 1.0
            if rows[slot] >= 0:
                busy = True
                for i in range(size):
                    tried[i, slot] = u[rows[slot], i] + step[slot, i]
        if not busy:
            return
        score(problem, memory, data, lengths, with_prior)
        for slot in range(slots):
            row = rows[slot]
            if row < 0:
                continue
            used[slot] += 1
            gain, promised, later, length = memory.value[slot] - values[row], 0.0, 0.0, 0.0
            for i in range(size):
                promised += gradient[slot, i] * step[slot, i]
                later += slopes[i, slot] * step[slot, i]
                length = max(length, abs(step[slot, i]))
            if not (gain >= 1e-4 * promised and math.isfinite(memory.value[slot] + later)):
                # Back off to the top of the parabola through what is known.
                share = 0.5 * promised / (promised - gain)
                for i in range(size):
                    step[slot, i] *= min(share, 0.5) if share > 0.1 else 0.1
                if promised < 1e-3 * _GAIN_TOLERANCE or used[slot] >= _MAX_EVALUATIONS:
                    rows[slot] = -1
                continue
            values[row] = memory.value[slot]
            for i in range(size):
                u[row, i] = tried[i, slot]
                change[i], gradient[slot, i] = gradient[slot, i] - slopes[i, slot], slopes[i, slot]
            bend, weight = promised - later, 0.0
            for i in range(size):
                turned[i] = 0.0
                for j in range(size):
                    turned[i] += inverse[slot, i, j] * change[j]
                weight += turned[i] * change[i]
            # Where the slope has not eased there is no curvature to learn, and the stride grows instead.
            curved = bend > 1e-3 * promised
            scale = 1.0 / bend if curved else 0.0
            outer = (1.0 + weight * scale) * scale if curved else 2.0 / max(promised, 1e-300)
            for i in range(size):
                for j in range(size):
                    cross = turned[i] * step[slot, j] + step[slot, i] * turned[j]
                    inverse[slot, i, j] += outer * step[slot, i] * step[slot, j] - scale * cross
            hoped, longest = 0.0, 0.0
            for i in range(size):
                step[slot, i] = 0.0
                for j in range(size):
                    step[slot, i] += inverse[slot, i, j] * gradient[slot, j]
                hoped += step[slot, i] * gradient[slot, i]
                longest = max(longest, abs(step[slot, i]))
            allowed = min(max(3.0 * length, 1.0), _LONGEST_STEP)
            for i in range(size if longest > allowed else 0):
                step[slot, i] *= allowed / longest
            if not (hoped > 0.0 and max(hoped, gain) > _GAIN_TOLERANCE) or used[slot] >= _MAX_EVALUATIONS:
                rows[slot] = -1
