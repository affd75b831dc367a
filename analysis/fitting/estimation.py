"""Fits models to each series by maximum a posteriori or maximum likelihood, with the Laplace evidence."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.fitting.newton import Objective, Optimum, maximise, precision_at
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array

Method = Literal["map", "ml"]

# On real reversal data, 6 starts miss the best mode for 3 % of people; 20 find what 200 do.
STARTS = 20
# Bounds the memory of one batch, whatever the size of the study.
_LANE_TRIALS = 400_000
# On the unbounded scale: within 0.1 % of a bound, or a thousand times the prior's mode.
_BOUNDARY = 7.0


@dataclass(frozen=True)
class Fit:
    """A row for each series. Under ML, `log_joint` and `log_evidence` are still those of the posterior mode."""

    model: Model
    u: Array
    covariance: Array
    loglik: Array
    log_joint: Array
    log_evidence: Array
    status: list[str]


def fit_models(
    models: Sequence[Model], dataset: Dataset, method: Method, report: Callable[[str], None] = lambda _: None
) -> list[Fit]:
    """Smaller models go first, so that those which contain them can start from their fits."""
    fits: dict[str, Fit] = {}
    for model in sorted(models, key=lambda model: len(model.free)):
        report(f"Fitting {model.name}")
        nested = [_embed(fits[name], model) for name in model.nests if name in fits]
        fits[model.name] = _fit(Likelihood(model, dataset), method, nested)
    return [fits[model.name] for model in models]


def _embed(inner: Fit, model: Model) -> Array:
    """A nested model's estimates as values of this model's free parameters."""
    values = inner.model.parameters(inner.model.natural(inner.u))._asdict()
    source = {free: name for name, free in model.tied.items()}
    columns = []
    with np.errstate(all="ignore"):
        for name, prior in model.free.items():
            u = prior.unbounded(values[source.get(name, name)])
            columns.append(
                np.broadcast_to(np.nan_to_num(u, nan=prior.mode(), posinf=30, neginf=-30), len(inner.u))
            )
    return np.column_stack(columns)


def _fit(likelihood: Likelihood, method: Method, nested: list[Array]) -> Fit:
    model, dataset = likelihood.model, likelihood.dataset
    order = np.argsort(dataset.lengths, kind="stable")
    workers = os.cpu_count() or 1
    work = int(dataset.lengths.sum()) * STARTS
    count = min(len(order), max(math.ceil(work / _LANE_TRIALS), workers if work > _LANE_TRIALS / 10 else 1))

    def fit_chunk(series: Indices) -> list[Array]:
        with np.errstate(all="ignore"):
            return _fit_series(likelihood, series, method, [start[series] for start in nested])

    with ThreadPoolExecutor(workers) as pool:
        chunks = list(pool.map(fit_chunk, np.array_split(order, count)))
    u, covariance, loglik, log_joint, evidence, converged = (
        np.concatenate(parts)[np.argsort(order)] for parts in zip(*chunks, strict=True)
    )
    status = [
        _status(model, u[index], trials, loglik[index], evidence[index], bool(converged[index]))
        for index, trials in enumerate(dataset.scored_counts.tolist())
    ]
    unusable = ~np.isfinite(loglik) | (dataset.scored_counts == 0)
    for values in (u, covariance, loglik, log_joint, evidence):
        values[unusable] = np.nan
    return Fit(model, u, covariance, loglik, log_joint, evidence, status)


def _fit_series(likelihood: Likelihood, series: Indices, method: Method, nested: list[Array]) -> list[Array]:
    priors, everyone = list(likelihood.model.free.values()), np.arange(len(series))
    # Everyone has the same starts, so that no fit depends on who else is in the batch.
    rng = np.random.default_rng(0)
    drawn = np.array([[prior.mode(), *prior.sample(rng, STARTS - 1)] for prior in priors]).T
    starts = [np.broadcast_to(start, (len(series), len(priors))) for start in drawn]

    best = _best(likelihood, series, [*starts, *nested], with_prior=True)
    covariance, log_determinant = _invert(
        precision_at(_objective(likelihood, series, True), everyone, best.u)
    )
    log_joint = best.value
    evidence = log_joint + len(priors) / 2 * math.log(2 * math.pi) - log_determinant / 2
    if method == "ml":
        best = _best(likelihood, series, [best.u, *starts, *nested], with_prior=False)
        covariance, _ = _invert(precision_at(_objective(likelihood, series, False), everyone, best.u))
    loglik = likelihood.over(series)(best.u[None])[0][0]
    return [best.u, covariance, loglik, log_joint, evidence, best.converged.astype(float)]


def _best(likelihood: Likelihood, series: Indices, starts: list[Array], with_prior: bool) -> Optimum:
    objective = _objective(likelihood, np.repeat(series, len(starts)), with_prior)
    found = maximise(objective, np.concatenate(np.stack(starts, axis=1)))
    winners = np.arange(len(series)) * len(starts) + found.value.reshape(len(series), -1).argmax(axis=1)
    return Optimum(found.u[winners], found.value[winners], found.converged[winners])


def _objective(likelihood: Likelihood, series: Indices, with_prior: bool) -> Objective:
    def objective(problems: Indices, u: Array) -> tuple[Array, Array]:
        value, gradient = likelihood.over(series[problems])(u)
        if with_prior:
            for index, prior in enumerate(likelihood.model.free.values()):
                density, slope = prior.log_density(u[..., index])
                value = value + density
                gradient[..., index] += slope
        return value, gradient

    return objective


def _invert(precision: Array) -> tuple[Array, Array]:
    """Covariance and log determinant; NaN where the point is no peak."""
    curvatures, axes = np.linalg.eigh(np.nan_to_num(precision, nan=0, posinf=0, neginf=0))
    curvatures[(curvatures <= 0).any(axis=1)] = np.nan
    return np.einsum("nij,nj,nkj->nik", axes, 1 / curvatures, axes), np.log(curvatures).sum(axis=1)


def _status(model: Model, u: Array, trials: int, loglik: float, evidence: float, converged: bool) -> str:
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
    return "ok" if math.isfinite(evidence) else "the posterior has no peak"
