"""Samples a hierarchy with nutpie's NUTS, after a short pilot chain has tuned its coordinates."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import nutpie
from nutpie.compiled_pyfunc import from_pyfunc

from trialrig.analysis.fitting.estimation import Fit
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.posterior import Parts, Posterior, Rough
from trialrig.analysis.models.priors import Array
from trialrig.config.errors import InputError

CHAINS, WARM_UP, ACCEPTANCE = 4, 300, 0.8
_PILOT_WARM_UP, _PILOT_DRAWS = 150, 100


class Chains(NamedTuple):
    posterior: Posterior
    # [chain, draw, coordinate], folded
    x: Array
    sample_stats: dict[str, Array]


def pilot(likelihood: Likelihood, design: Design, fit: Fit, seed: int) -> tuple[Posterior, Array]:
    """The posterior in tuned coordinates, and draws to start chains from. `fit` has the separate fits."""
    scales = np.array([prior.scale() for prior in fit.model.free.values()])
    variances = np.nan_to_num(np.diagonal(fit.covariance, axis1=1, axis2=2), nan=np.inf)
    precision = np.maximum(1 / variances - scales**-2, 0)
    spreads = np.maximum(fit.mode.std(axis=0), 0.2 * scales)
    # Where a ridge is curved, the correlations at a peak are a poor guide to the rest of it.
    apart = Rough(precision[..., None] * np.eye(len(scales)), precision * fit.mode, spreads / 2)
    rough = Posterior(likelihood, design, apart)
    coefficients = np.linalg.lstsq(design.matrix, fit.mode)[0].astype(float)
    coefficients[len(design.cells) :] = 0
    offsets = (
        design.person_sums(fit.mode - design.matrix @ coefficients) / np.bincount(design.person)[:, None]
    )
    varying = np.concatenate([level.varying for level in rough.levels])
    guess = (coefficients, spreads[varying], fit.mode, offsets)
    start = rough.coordinates(Parts(*(values[None] for values in guess)))[0]

    def near_the_fits(rng: np.random.Generator) -> Array:
        return np.asarray(start + rng.uniform() ** 2 * rng.normal(size=len(start)))

    parts = rough.parts(_run(rough, near_the_fits, 1, _PILOT_WARM_UP, _PILOT_DRAWS, seed, ACCEPTANCE).x[0])
    own = parts.u - design.matrix @ parts.coefficients - parts.offsets[:, design.person]
    better = Rough(*_normal_through(likelihood, parts.u, scales), own.std(axis=(0, 1)))
    tuned = Posterior(likelihood, design, better)
    return tuned, tuned.coordinates(parts)


def _normal_through(likelihood: Likelihood, u: Array, scales: Array) -> tuple[Array, Array]:
    """Each series' precision and pull, by regressing its likelihood's gradients on its draws `u`."""
    slopes, centres = likelihood.over(np.arange(u.shape[1]))(u)[1], u.mean(axis=0)
    # [series, draw, parameter], in units of the priors' scales.
    x, y = ((u - centres) / scales).swapaxes(0, 1), ((slopes - slopes.mean(axis=0)) * scales).swapaxes(0, 1)
    line, variances = np.linalg.pinv(x) @ y, x.var(axis=1) + 1e-12
    curvatures, axes = np.linalg.eigh(-(line + line.mT) / 2)
    together = axes * np.maximum(curvatures, 0)[:, None] @ axes.mT
    apart = np.maximum(-(x * y).mean(axis=1) / variances, 0)[..., None] * np.eye(len(scales))
    # Along a curved ridge, as the wheel's models have, the line explains little and its correlations mislead.
    explained = np.vecdot((x @ line).var(axis=1), variances) / (np.vecdot(y.var(axis=1), variances) + 1e-12)
    precision = (apart + explained[:, None, None] ** 2 * (together - apart)) / np.outer(scales, scales)
    return precision, slopes.mean(axis=0) + np.matvec(precision, centres)


def sample(
    posterior: Posterior, starts: Array, draws: int, seed: int, acceptance: float = ACCEPTANCE
) -> Chains:
    def scattered(rng: np.random.Generator) -> Array:
        """Up to twice as far out as the pilot's draws, so that R-hat can see chains that fail to meet."""
        point = starts[rng.integers(len(starts))]
        return np.asarray(point + rng.uniform() * (point - starts.mean(axis=0)))

    return _run(posterior, scattered, CHAINS, WARM_UP, draws, seed, acceptance)


def joined(runs: Sequence[Chains]) -> Chains:
    """End to end. R-hat splits each chain, so it also sees runs that disagree."""
    stats = {name: np.hstack([run.sample_stats[name] for run in runs]) for name in runs[0].sample_stats}
    return Chains(runs[0].posterior, np.hstack([run.x for run in runs]), stats)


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
        raise InputError("found no start with a finite likelihood for everyone")
    # By thread, the last density worked out: nutpie makes a draw and then records it in the same thread.
    latest: dict[int, float] = {}

    def watched_density() -> Callable[[Array], tuple[float, Array]]:
        density = posterior.density()

        def evaluate(x: Array) -> tuple[float, Array]:
            found = density(x)
            latest[threading.get_ident()] = found[0]
            return found

        return evaluate

    model = from_pyfunc(
        posterior.size,
        watched_density,
        lambda *seeds_and_chain: lambda x: {"x": x.copy(), "end": np.array([latest[threading.get_ident()]])},
        [np.dtype(float)] * 2,
        [(posterior.size,), (1,)],
        ["x", "end"],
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
    wanted = ("diverging", "energy", "depth", "n_steps", "step_size", "logp")
    sample_stats = {name: trace.sample_stats[name].to_numpy() for name in wanted}
    # A path that reaches values with no likelihood, as where an HGF breaks down, stops at the posterior's own edge.
    # nutpie calls that a divergence, but nothing beyond it is left unexplored.
    sample_stats["at_edge"] = sample_stats["diverging"] & ~np.isfinite(
        trace.posterior["end"].to_numpy()[..., 0]
    )
    sample_stats["diverging"] = sample_stats["diverging"] & ~sample_stats["at_edge"]
    return Chains(posterior, posterior.fold(x), sample_stats)
