"""A model's log likelihood and its gradient, for many series and points in one call."""

import functools
from collections.abc import Callable

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.kernels import kernel_for
from trialrig.analysis.fitting.lanes import LANES, Memory, Problem, score_points
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array

# A series that restarts this often is spread over several lanes, so that a few people fill a block.
_PIECES, _RESTARTS_TO_CUT = 8, 64


class Likelihood:
    def __init__(self, model: Model, dataset: Dataset) -> None:
        self.model = model
        self.dataset = dataset
        form, self.rows = model.learner.for_kernel(model, dataset)
        self._kernel = kernel_for(form)
        free, priors = list(model.free), model.free.values()
        sources = [model.tied.get(name, name) for name in form.Parameters._fields]
        self.problem = Problem(
            self._kernel.kernel.address,
            self.rows.matrix(form),
            _cuts(self.rows, form.stretches),
            np.array([free.index(name) if name in free else -1 for name in sources], np.int64),
            np.array([0.0 if name in free else model.fixed[name] for name in sources], float),
            np.array([prior.link() for prior in priors], float).reshape(-1, 3),
            np.array([prior.density() for prior in priors], float).reshape(-1, 5),
        )
        self.slots = LANES // (self.problem.cuts.shape[1] - 1)
        self._longest = int(np.diff(self.problem.cuts).max())

    def memory(self) -> Memory:
        size = len(self.model.free)
        scratch = _aligned(self._kernel.SCRATCH_SIZE // LANES, LANES)
        tape = _aligned(self._longest, self._kernel.TAPE_WIDTH)
        u, gradient, natural, slopes = _aligned(4, size, LANES)
        return Memory(scratch, tape, u, gradient, natural, slopes, np.zeros(LANES))

    def idle_blocks(self, *count: int) -> tuple[Array, Indices]:
        """Data and lengths for `load` to fill."""
        data = _aligned(*count, self._longest, self.problem.matrix.shape[1], LANES)
        data[...] = self.problem.matrix[-1, :, None]
        return data, np.zeros((*count, LANES), np.int64)

    def over(self, series: Indices, with_prior: bool = False) -> Callable[[Array], tuple[Array, Array]]:
        """From unbounded values [point, series, parameter] to log densities and their gradients.

        The series may repeat. It is fastest when they are sorted by length.
        """
        return functools.partial(self._score, series, with_prior, np.empty((0, 0)))

    def by_trial(self, series: int, u: Array) -> Array:
        """Log likelihoods [point, scored trial] of one series at `u[point, parameter]`."""
        first, last = self.rows.bounds[series : series + 2]
        logliks = np.empty((len(u), last - first))
        self._score(np.array([series]), False, logliks, u[:, None])
        scored = np.flatnonzero(self.rows.fields["scored"][first:last])
        if "place" in self.rows.fields:
            scored = scored[np.argsort(self.rows.fields["place"][first + scored])]
        return logliks[:, scored]

    def _score(self, series: Indices, with_prior: bool, by_trial: Array, u: Array) -> tuple[Array, Array]:
        count, _, size = u.shape
        results = np.empty((count * len(series), 1 + size))
        points = np.array(u.swapaxes(0, 1), float, order="C").reshape(len(results), size)
        repeated = np.repeat(series, count).astype(np.int64)
        score_points(
            self.problem, self.memory(), *self.idle_blocks(), repeated, points, with_prior, results, by_trial
        )
        results = results.reshape(len(series), count, 1 + size).swapaxes(0, 1)
        return results[..., 0], results[..., 1:]


def _cuts(rows: Dataset, stretches: int) -> Indices:
    restarts = np.append(np.flatnonzero(rows.fields["restart"]), rows.bounds[-1])
    pieces = _PIECES if len(restarts) > _RESTARTS_TO_CUT * len(rows) else stretches
    even = rows.bounds[:-1, None] + rows.lengths[:, None] * np.arange(pieces + 1) // pieces
    nearest = np.searchsorted((restarts[1:] + restarts[:-1]) / 2, even)
    return np.asarray(restarts[nearest], np.int64)


def _aligned(*shape: int) -> Array:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long to move."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 8)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size].reshape(shape)
