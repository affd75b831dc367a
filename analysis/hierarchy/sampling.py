"""Samples a hierarchy with nutpie's NUTS, after a short pilot chain has tuned its coordinates."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.estimation import Fit
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.posterior import Parts, Posterior
from trialrig.analysis.models.priors import Array

with warnings.catch_warnings():
    # ArviZ announces its next major version on import.
    warnings.simplefilter("ignore", FutureWarning)
    import arviz as arviz
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

CHAINS, WARM_UP = 4, 300
_PILOT_WARM_UP, _PILOT_DRAWS = 150, 100


class Chains(NamedTuple):
    posterior: Posterior
    # [chain, draw, coordinate], folded
    x: Array
    sample_stats: Any


class NoStartError(Exception):
    """No point was found at which everyone's likelihood is finite."""


def pilot(likelihood: Likelihood, design: Design, fit: Fit, seed: int) -> tuple[Posterior, Array]:
    """The posterior in tuned coordinates, and draws to start chains from. `fit` has the separate fits."""
    scales = np.array([prior.scale() for prior in fit.model.free.values()])
    counts = np.bincount(design.person)[:, None]
    variances = np.nan_to_num(np.diagonal(fit.covariance, axis1=1, axis2=2), nan=np.inf)
    precision = counts * design.person_means(np.maximum(1 / variances - scales**-2, 0))
    rough = Posterior(likelihood, design, precision, precision * design.person_means(fit.mode))
    coefficients = np.linalg.lstsq(design.matrix, fit.mode)[0].astype(float)
    coefficients[len(design.cells) :] = 0
    spreads = np.maximum(fit.mode.std(axis=0), 0.2 * scales)[rough.layout.varying]
    start = rough.coordinates(Parts(coefficients[None], spreads[None], fit.mode[None]))[0]

    def near_the_fits(rng: np.random.Generator) -> Array:
        return np.asarray(start + rng.uniform() ** 2 * rng.normal(size=len(start)))

    parts = rough.parts(_run(rough, near_the_fits, 1, _PILOT_WARM_UP, _PILOT_DRAWS, seed, 0.8).x[0])
    # The line through each person's likelihood gradients is the normal that fits where the posterior lies.
    slopes = counts * design.person_means(likelihood.over(np.arange(len(fit.mode)))(parts.u)[1])
    levels = design.person_means(parts.u)
    covariance = ((levels - levels.mean(axis=0)) * slopes).mean(axis=0)
    precision = np.maximum(-covariance / (levels.var(axis=0) + 1e-12), 0)
    tuned = Posterior(likelihood, design, precision, slopes.mean(axis=0) + precision * levels.mean(axis=0))
    return tuned, tuned.coordinates(parts)


def sample(posterior: Posterior, starts: Array, draws: int, seed: int, acceptance: float = 0.8) -> Chains:
    def scattered(rng: np.random.Generator) -> Array:
        """Up to twice as far out as the pilot's draws, so that R-hat can see chains that fail to meet."""
        point = starts[rng.integers(len(starts))]
        return np.asarray(point + rng.uniform() * (point - starts.mean(axis=0)))

    return _run(posterior, scattered, CHAINS, WARM_UP, draws, seed, acceptance)


def _run(
    posterior: Posterior,
    start: Callable[[np.random.Generator], Array],
    chains: int,
    warm_up: int,
    draws: int,
    seed: int,
    acceptance: float,
) -> Chains:
    def valid_start(seed: int) -> Array | None:
        rng, density = np.random.default_rng(seed), posterior.density()
        points = (start(rng) for _ in range(200))
        return next((x for x in points if np.isfinite(np.append(*density(x))).all()), None)

    fallback = valid_start(seed)
    if fallback is None:
        raise NoStartError
    model = from_pyfunc(
        posterior.size,
        posterior.density,
        lambda *seeds_and_chain: lambda x: {"x": x.copy()},
        [np.dtype(float)],
        [(posterior.size,)],
        ["x"],
        make_initial_point_fn=lambda seed: fallback if (x := valid_start(seed)) is None else x,
    )
    trace = nutpie.sample(
        model,
        draws=draws,
        tune=warm_up,
        chains=chains,
        seed=seed,
        progress_bar=False,
        save_warmup=False,
        target_accept=acceptance,
    )
    x = trace.posterior["x"].to_numpy()
    # nutpie answers Ctrl+C by returning the draws that it has.
    if x.shape[:2] != (chains, draws) or np.isnan(x).any():
        raise KeyboardInterrupt
    return Chains(posterior, posterior.fold(x), trace.sample_stats)
