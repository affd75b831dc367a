"""Fits models to each series by maximum a posteriori or maximum likelihood, with the Laplace evidence."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trialrig.analysis.fitting.climbing import climb
from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.fitting.newton import Objective, Optimum, maximise, precision_at
from trialrig.analysis.models.model import FIRST_STARTS, Model
from trialrig.analysis.models.priors import Array

Method = Literal["map", "ml"]

# Climbs that end this close in log density are on one peak.
_SAME_PEAK = 0.01
# Less work than this many rows times starts is not worth a second thread.
_WORK_FOR_THREADS = 100_000
# On the unbounded scale: within 0.1 % of a bound, or a thousand times the prior's mode.
_BOUNDARY = 7.0
# A standard error this large, on that scale, means that the data say nothing.
_FLAT = 100.0


@dataclass(frozen=True)
class Fit:
    """A row for each series. Under ML, `log_joint` and `log_evidence` are still those of the posterior `mode`."""

    model: Model
    u: Array
    covariance: Array
    loglik: Array
    log_joint: Array
    log_evidence: Array
    status: list[str]
    mode: Array
    n_trials: Indices

    def take(self, series: Indices) -> Fit:
        numbers = {name: getattr(self, name)[series] for name in NUMBERS}
        return replace(self, status=[self.status[index] for index in series], **numbers)


NUMBERS = [field.name for field in fields(Fit) if field.name not in ("model", "status")]


def fit_models(
    models: Sequence[Model],
    dataset: Dataset,
    method: Method,
    report: Callable[[str], None] = lambda _: None,
    starts: int | None = None,
) -> list[Fit]:
    """Smaller models go first, so that those which contain them can start from their fits.

    `starts` replaces each model's own number of starts.
    """
    fits: dict[str, Fit] = {}
    by_name = {model.name: model for model in models}

    def fit(model: Model) -> Fit:
        if model.name not in fits:
            nested = [fit(by_name[name]) for name in model.nests if name in by_name]
            report(f"Fitting {model.name}")
            with np.errstate(all="ignore"):
                fits[model.name] = _fit(Likelihood(model, dataset), method, nested, starts or model.starts)
        return fits[model.name]

    return [fit(model) for model in models]


def _unbounded(model: Model, values: dict[str, Array], count: int) -> Array:
    u = np.empty((count, len(model.free)))
    for index, (name, prior) in enumerate(model.free.items()):
        u[:, index] = np.nan_to_num(prior.unbounded(values[name]), nan=prior.mode(), posinf=30, neginf=-30)
    return u


def _embed(inner: Model, u: Array, model: Model) -> Array:
    """A nested model's estimates as values of this model's free parameters."""
    values = inner.parameters(inner.natural(u))._asdict()
    source = {free: name for name, free in model.tied.items()}
    return _unbounded(model, {name: values[source.get(name, name)] for name in model.free}, len(u))


def _starts(model: Model, dataset: Dataset, count: int) -> list[Array]:
    if own := model.learner.starts(model, dataset):
        return [_unbounded(model, start, len(dataset)) for start in own]
    # Everyone has the same starts, so that no fit depends on who else is in the batch.
    rng = np.random.default_rng(0)
    drawn = np.array([[prior.mode(), *prior.sample(rng, count - 1)] for prior in model.free.values()])
    if count > 1 and model.free and model.typical:
        drawn[:, 1] = model.centre()
    shape = (len(dataset), len(model.free))
    return [np.broadcast_to(start, shape) for start in drawn.reshape(-1, count).T]


def _fit(likelihood: Likelihood, method: Method, nested: list[Fit], count: int) -> Fit:
    model, dataset, rows = likelihood.model, likelihood.dataset, likelihood.rows
    starts = _starts(model, dataset, count)
    for_map = np.stack([*(_embed(inner.model, inner.mode, model) for inner in nested), *starts], axis=1)
    for_ml = np.stack([*(_embed(inner.model, inner.u, model) for inner in nested), *starts], axis=1)
    order = np.argsort(rows.lengths, kind="stable")
    work = rows.bounds[-1] * min(count, model.first_starts)
    workers = min(len(order), os.process_cpu_count() or 1) if work > _WORK_FOR_THREADS else 1
    shares = [order[first::workers] for first in range(workers)]

    def fit_share(series: Indices) -> list[Array]:
        with np.errstate(all="ignore"):
            return _fit_series(
                likelihood, series, len(nested), for_map[series], for_ml[series] if method == "ml" else None
            )

    with ThreadPoolExecutor(workers) as pool:
        parts = list(pool.map(fit_share, shares))
    u, covariance, loglik, log_joint, evidence, mode, converged = (
        np.concatenate(part)[np.argsort(np.concatenate(shares))] for part in zip(*parts, strict=True)
    )
    counts = rows.scored_counts
    status = [
        _status(
            model, u[index], covariance[index], trials, loglik[index], evidence[index], bool(converged[index])
        )
        for index, trials in enumerate(counts.tolist())
    ]
    # With nothing to learn from, the learning rates would be their priors' and pass for estimates.
    untaught = (counts > 0) & (np.add.reduceat(dataset.fields["learned"], dataset.bounds[:-1]) == 0)
    untaught &= len(model.learner.start(model.parameters(model.natural(model.centre())))) > 0
    status = ["no outcomes" if none else said for said, none in zip(status, untaught, strict=True)]
    for values in (u, covariance, mode, log_joint, evidence, loglik):
        values[~np.isfinite(loglik) | (counts == 0) | untaught] = np.nan
    return Fit(model, u, covariance, loglik, log_joint, evidence, status, mode, counts)


def _fit_series(
    likelihood: Likelihood, series: Indices, nested: int, for_map: Array, for_ml: Array | None
) -> list[Array]:
    """The starts begin with the fits of the `nested` models, which are always climbed from."""
    model = likelihood.model
    best, covariance, log_determinant = _peak(likelihood, series, for_map, nested + model.first_starts, True)
    mode, log_joint = best.u, best.value
    evidence = log_joint + mode.shape[1] / 2 * math.log(2 * math.pi) - log_determinant / 2
    loglik = log_joint - sum(prior.log_density(mode[:, k])[0] for k, prior in enumerate(model.free.values()))
    if for_ml is not None:
        # Without a prior, any model can have peaks at the ends of its ranges.
        first = 1 + nested + max(model.first_starts, FIRST_STARTS)
        starts = np.concatenate([mode[:, None], for_ml], axis=1)
        best, covariance, _ = _peak(likelihood, series, starts, first, False)
        loglik = best.value
    return [best.u, covariance, loglik, log_joint, evidence, mode, best.converged.astype(float)]


def _peak(
    likelihood: Likelihood, series: Indices, starts: Array, first: int, with_prior: bool
) -> tuple[Optimum, Array, Array]:
    """From `starts[series, start, parameter]`: the best peak, its covariance and its precision's log determinant."""
    u, values = starts.copy(), np.full(starts.shape[:2], -np.inf)
    block = (likelihood.memory(), *likelihood.idle_blocks())

    def climb_from(chosen: NDArray[np.bool_]) -> None:
        points, heights = u[chosen], values[chosen]
        climb(likelihood.problem, *block, series[np.nonzero(chosen)[0]], points, heights, with_prior)
        u[chosen], values[chosen] = points, heights

    early = np.broadcast_to(np.arange(starts.shape[1]) < first, values.shape)
    climb_from(early)
    agreed = np.ptp(values[:, :first], axis=1) < _SAME_PEAK
    climb_from(~early & ~agreed[:, None])
    objective: Objective = lambda problems, points: likelihood.over(series[problems], with_prior)(points)  # noqa: E731
    best = maximise(objective, u[np.arange(len(u)), values.argmax(axis=1)])
    return best, *_invert(precision_at(objective, best))


def _invert(precision: Array) -> tuple[Array, Array]:
    """Covariance and log determinant; NaN where the point is no peak."""
    curvatures, axes = np.linalg.eigh(np.nan_to_num(precision, nan=0, posinf=0, neginf=0))
    curvatures[(curvatures <= 0).any(axis=1)] = np.nan
    return np.einsum("nij,nj,nkj->nik", axes, 1 / curvatures, axes), np.log(curvatures).sum(axis=1)


def _status(
    model: Model, u: Array, covariance: Array, trials: int, loglik: float, evidence: float, converged: bool
) -> str:
    if trials == 0:
        return "no responses"
    if not math.isfinite(loglik):
        return "no parameters give a finite likelihood"
    if trials <= len(model.free):
        return "too few trials"
    at_bound = [
        name
        for (name, prior), value in zip(model.free.items(), u.tolist(), strict=True)
        if abs(value - prior.mode()) > _BOUNDARY * prior.scale()
    ]
    if at_bound:
        return f"at a boundary: {', '.join(at_bound)}"
    if not converged:
        return "did not converge"
    if not math.isfinite(evidence):
        return "the posterior has no peak"
    scales = np.array([prior.scale() for prior in model.free.values()])
    return "ok" if (np.diag(covariance) < (_FLAT * scales) ** 2).all() else "the likelihood is flat"
