"""The marginal likelihood by warp-III bridge sampling (Meng and Schilling, 2002), with its error."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy import sparse, special

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.models.priors import Array

# Beyond this error the two samples barely overlap, and the error itself is too small.
LARGEST_SOUND_ERROR = 0.5


class Evidence(NamedTuple):
    log: float
    error: float


def bridge(
    log_density: Callable[[Array], float], chains: Array, blocks: Indices, rng: np.random.Generator
) -> Evidence:
    """`chains` is [chain, draw, coordinate]. The proposal has covariance within each of the `blocks`."""
    # Draws that shaped the proposal would bias the estimate, so each chain is split.
    half, size = chains.shape[1] // 2, chains.shape[2]
    shaping, draws = chains[:, :half].reshape(-1, size), chains[:, half:].reshape(-1, size)
    mean, members = shaping.mean(axis=0), [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    try:
        roots = [np.linalg.cholesky(np.atleast_2d(np.cov(shaping[:, own].T))) for own in members]
    except np.linalg.LinAlgError:
        # There are fewer distinct draws than a block has coordinates.
        return Evidence(math.nan, math.inf)
    # Sparse, or memory would grow with the square of the number of people.
    order = np.argsort(np.concatenate(members))
    root, inverse = (
        sparse.block_diag([*map(sparse.coo_array, each)], "csr")[order][:, order]
        for each in (roots, [*map(np.linalg.inv, roots)])
    )

    def log_ratios(standard: Array) -> Array:
        """Of the posterior, standardised and made symmetric, to the standard normal."""
        sides = [[log_density(mean + sign * shift) for shift in standard @ root.T] for sign in (1, -1)]
        symmetric = np.logaddexp(*np.nan_to_num(sides, nan=-np.inf, neginf=-np.inf)) - math.log(2)
        normal = -0.5 * (standard**2).sum(axis=1) - size / 2 * math.log(2 * math.pi)
        return np.asarray(symmetric + np.log(root.diagonal()).sum() - normal)

    posterior = log_ratios((draws - mean) @ inverse.T)
    proposal = log_ratios(rng.normal(size=draws.shape))
    estimate = float(np.median(posterior))
    for _ in range(1000):
        of_proposal, of_posterior = special.expit(proposal - estimate), special.expit(estimate - posterior)
        if not of_proposal.any():
            return Evidence(math.nan, math.inf)
        change = math.log(of_proposal.mean() / of_posterior.mean())
        estimate += change
        if abs(change) < 1e-9:
            break
    # The relative error of Fruehwirth-Schnatter (2004), which is the error of the logarithm.
    effective = float(array_stats.ess(of_posterior.reshape(len(chains), -1), method="mean"))
    variance = of_proposal.var() / of_proposal.mean() ** 2 / len(proposal)
    return Evidence(estimate, math.sqrt(variance + of_posterior.var() / of_posterior.mean() ** 2 / effective))
