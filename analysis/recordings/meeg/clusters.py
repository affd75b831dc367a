"""MNE's cluster permutation test (Maris and Oostenveld 2007) on maps of channels by frequencies by times.

MNE takes one direction for a whole map, and a band may have its own. So it is asked for both tails of a statistic
that is already 0 wherever it may not join a cluster.
"""

from collections.abc import Sequence
from typing import Any

import mne
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

Array = NDArray[Any]
# A permutation that repeats the observed labels must count as a tie, despite rounding.
_TIE = 1 - 1e-9


def cluster_test(
    groups: Sequence[Array], neighbours: Array, directions: Array, forming_p: float, permutations: int
) -> dict[str, Array]:
    """Test one group's maps against zero, or the first group's against the second's.

    `neighbours` is channels by channels. For two groups, `directions` is 1, -1 or 0 (either) for each frequency.
    Returns the map of `t`, a map of `labels` that counts clusters from 0 (-1 elsewhere), and for each cluster its
    summed t (`mass`), its `p`, and the `peak_p` of its largest t against the largest of each permutation.
    """
    # MNE wants people by times by frequencies by channels, and gives its results the other way round.
    turned = [maps.swapaxes(1, 3).astype(np.float32, order="C") for maps in groups]
    statistic = _Statistic(turned, directions, forming_p)
    t = statistic.t(turned)
    clusters, p = [], np.zeros(0)
    if statistic.beyond_threshold(t).any():
        found = mne.stats.cluster_test(
            pd.DataFrame({"maps": pd.Series(turned), "group": range(len(turned))}),
            "maps ~ group",
            stat_fun=statistic,
            threshold=0,
            n_permutations=permutations + 1,
            adjacency=mne.stats.combine_adjacency(len(directions), sparse.coo_array(neighbours)),
            rng=0,
            verbose="error",
        )
        clusters, p = found.clusters, found.cluster_p_values
    t, labels = t.T, np.full(t.T.shape, -1)
    mass, peak = np.zeros((2, len(clusters)))
    for index, points in enumerate(clusters):
        labels[points], mass[index], peak[index] = index, t[points].sum(), np.abs(t[points]).max()
    peak_p = (np.array(statistic.peaks)[:, None] >= peak * _TIE).sum(axis=0) / len(statistic.peaks)
    return {"t": t, "labels": labels, "mass": mass, "p": p, "peak_p": peak_p}


class _Statistic:
    """Student's t where it may join a cluster, and 0 elsewhere."""

    def __init__(self, groups: Sequence[Array], directions: Array, forming_p: float) -> None:
        # No permutation changes these.
        self._squares = sum(np.square(maps, dtype=float).sum(axis=0) for maps in groups)
        self._freedom = sum(len(maps) - 1 for maps in groups)
        self._shape, directions = groups[0].shape[1:], directions[:, None]
        critical = stats.t.isf(np.where(directions == 0, forming_p / 2, forming_p), self._freedom)
        self._above = np.where(directions < 0, np.inf, critical)
        self._below = np.where(directions > 0, -np.inf, -critical)
        # The largest t of each call, which MNE does not keep.
        self.peaks: list[float] = []

    def t(self, groups: Sequence[Array]) -> Array:
        means = [maps.mean(axis=0, dtype=float).reshape(self._shape) for maps in groups]
        residual = self._squares - sum(len(maps) * mean**2 for maps, mean in zip(groups, means, strict=True))
        scale = sum(1 / len(maps) for maps in groups) / self._freedom
        error = np.sqrt(np.maximum(scale * residual, 1e-30))
        return np.asarray((means[0] - sum(means[1:])) / error)

    def beyond_threshold(self, t: Array) -> Array:
        return np.asarray(t * ((t > self._above) | (t < self._below))).ravel()

    def __call__(self, *groups: Array) -> Array:
        found = self.beyond_threshold(self.t(groups))
        self.peaks.append(np.abs(found).max())
        return found
