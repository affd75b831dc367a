"""A model's log likelihood and its gradient, for many series and points in one call."""

import numpy as np
from numba import njit

from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.emitter import LANES
from trialrig.analysis.fitting.kernels import kernel_for
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _interleave(matrix: Array, firsts: Indices, lengths: Indices, bounds: Indices) -> Array:
    """Put each block's trials side by side. A lane that has ended gets the matrix's idle last row."""
    width = matrix.shape[1]
    packed = np.empty((bounds[-1], width * LANES))
    for block in range(len(bounds) - 1):
        for t in range(bounds[block + 1] - bounds[block]):
            for lane in range(LANES):
                index = block * LANES + lane
                row = firsts[index] + t if t < lengths[index] else len(matrix) - 1
                for column in range(width):
                    packed[bounds[block] + t, column * LANES + lane] = matrix[row, column]
    return packed


class Likelihood:
    def __init__(self, model: Model, dataset: Dataset) -> None:
        self.model = model
        self.dataset = dataset
        self.kernel = kernel_for(model.learner)
        self.matrix = dataset.matrix(model.learner)
        names, free = model.learner.Parameters._fields, list(model.free)
        sources = [model.tied.get(name, name) for name in names]
        # The learner's parameters are `free values @ spread + constants`.
        self.spread = np.array([[source == name for source in sources] for name in free], float).reshape(
            -1, len(names)
        )
        self.constants = np.array([0.0 if source in free else model.fixed[source] for source in sources])

    def over(self, series: Indices) -> "Batch":
        """Lay out these series, which may repeat. It is fastest when they are sorted by length."""
        return Batch(self, series)


class Batch:
    def __init__(self, likelihood: Likelihood, series: Indices) -> None:
        self._likelihood = likelihood
        self._count = len(series)
        padded = np.pad(series, (0, -len(series) % LANES), mode="edge")
        lengths = likelihood.dataset.lengths[padded]
        self._bounds = np.concatenate([[0], np.cumsum(lengths.reshape(-1, LANES).max(axis=1))])
        self._data = _interleave(likelihood.matrix, likelihood.dataset.bounds[padded], lengths, self._bounds)

    def __call__(self, u: Array) -> tuple[Array, Array]:
        """From unbounded values [point, series, parameter] to log likelihoods and their gradients."""
        likelihood, blocks = self._likelihood, len(self._bounds) - 1
        values, slopes = np.empty_like(u), np.empty_like(u)
        for index, prior in enumerate(likelihood.model.free.values()):
            values[..., index], slopes[..., index] = prior.natural(u[..., index])
        points, size = len(u), len(likelihood.constants)
        full = np.empty((points, blocks * LANES, size))
        full[:, : self._count] = values @ likelihood.spread + likelihood.constants
        full[:, self._count :] = full[:, self._count - 1 : self._count]
        parameters = np.ascontiguousarray(full.reshape(points, blocks, LANES, size).transpose(1, 0, 3, 2))
        results = np.empty((blocks, points, (1 + size) * LANES))
        likelihood.kernel(parameters.reshape(blocks, points, -1), self._data, self._bounds, results)
        by_lane = results.reshape(blocks, points, 1 + size, LANES).transpose(1, 0, 3, 2)
        results = by_lane.reshape(points, blocks * LANES, 1 + size)[:, : self._count]
        return results[..., 0], results[..., 1:] @ likelihood.spread.T * slopes
