"""One model's hierarchical fit, and the ranking of several."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from trialrig.analysis.cache import Arrays
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import Fit
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy import summaries
from trialrig.analysis.hierarchy.bridge import LARGEST_SOUND_ERROR, Evidence, bridge
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.sampling import ACCEPTANCE, Chains, joined, pilot, sample
from trialrig.analysis.jobs import Job, Jobs
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.separate_fits import model_digest
from trialrig.config.errors import InputError

LARGEST_PARETO_K = 0.7
_MOST_RUNS, _CAREFUL_ACCEPTANCE = 3, 0.95


@dataclass(frozen=True)
class GroupFit:
    model: Model
    # The draws, as ArviZ's DataTree.
    data: Any
    summary: pd.DataFrame
    convergence: summaries.Convergence
    contrasts: pd.DataFrame
    # Posterior means [series, parameter] on the unbounded scale.
    u: Array
    pointwise: summaries.Pointwise
    evidence: Evidence


def fit_groups(
    fits: Sequence[Fit], dataset: Dataset, design: Design, draws: int, seed: int, jobs: Jobs
) -> list[GroupFit | InputError]:
    """`fits` are the separate fits of the same series. The error says that the sampler could not start."""
    bare = replace(dataset, trials=dataset.trials[[]])
    work = [Job(None, (fit, bare, design, draws, seed, model_digest(fit.model))) for fit in fits]
    found = jobs.run(f"Sampling {fits[0].model.family}", _sample, work, uses_all_cores=True) if fits else []
    return [
        each if isinstance(each, InputError) else _unpack(each, fit.model, dataset, design)
        for fit, each in zip(fits, found, strict=True)
    ]


def _sample(fit: Fit, dataset: Dataset, design: Design, draws: int, seed: int, _content: str) -> Arrays:
    likelihood, acceptance = Likelihood(fit.model, dataset), ACCEPTANCE
    posterior, starts = pilot(likelihood, design, fit, seed)
    runs: list[Chains] = []
    for run_seed in itertools.count(seed + 1):
        runs.append(sample(posterior, starts, draws, run_seed, acceptance))
        chains = joined(runs)
        parts = posterior.parts(chains.x.reshape(-1, posterior.size))
        drawn = summaries.variables(chains, parts)
        data = summaries.inference_data(drawn, chains.sample_stats, fit.model, design, dataset.series)
        summary = summaries.summarise(data)
        worst = summaries.Convergence.of(summary, chains.sample_stats["diverging"])
        # Smaller steps cost twice the time, and only cure divergences. The draws so far may be biased.
        diverges = worst.divergences > summaries.MOST_DIVERGENT / 2 * worst.draws
        if worst.doubts and diverges and acceptance < _CAREFUL_ACCEPTANCE:
            acceptance, runs = _CAREFUL_ACCEPTANCE, []
        elif not worst.doubts or len(runs) == _MOST_RUNS:
            break
    evidence = bridge(posterior.folded_density(), chains.x, posterior.owners(), np.random.default_rng(seed))
    columns = {name: np.array(column.tolist()) for name, column in summary.items()}
    tables = {"draws": drawn, "sample_stats": chains.sample_stats, "summary": columns}
    return {
        f"{table}.{name}": values for table, named in tables.items() for name, values in named.items()
    } | {
        "u": parts.u.mean(axis=0),
        "pointwise": np.array(summaries.pointwise(likelihood, parts.u)),
        "evidence": np.array(evidence),
    }


def _unpack(arrays: Arrays, model: Model, dataset: Dataset, design: Design) -> GroupFit:
    drawn, sample_stats, columns = (
        {name.removeprefix(table): values for name, values in arrays.items() if name.startswith(table)}
        for table in ("draws.", "sample_stats.", "summary.")
    )
    data = summaries.inference_data(drawn, sample_stats, model, design, dataset.series)
    summary = pd.DataFrame(columns)
    worst = summaries.Convergence.of(summary, sample_stats["diverging"])
    contrasts = summaries.contrasts(data, design, list(model.free), converged=not worst.doubts)
    pointwise, evidence = summaries.Pointwise(*arrays["pointwise"]), Evidence(*arrays["evidence"].tolist())
    return GroupFit(model, data, summary, worst, contrasts, arrays["u"], pointwise, evidence)


def rank(fits: Sequence[GroupFit]) -> pd.DataFrame:
    """A row for each of these models of the same data, the best by PSIS-LOO first."""
    ordered = sorted(fits, key=lambda fit: -fit.pointwise.loo.sum())
    rows = []
    for fit in ordered:
        (loo, waic, pareto_k), worst = fit.pointwise, fit.convergence
        gaps = loo - ordered[0].pointwise.loo
        rows.append(
            {"model": fit.model.name, "explains": fit.model.explains, "converged": not worst.doubts}
            | {"max_r_hat": worst.r_hat, "min_ess": worst.ess, "divergences": worst.divergences}
            | {"elpd_loo": loo.sum(), "loo_gap": gaps.sum(), "loo_gap_se": gaps.std() * len(gaps) ** 0.5}
            | {"high_pareto_k": int((pareto_k > LARGEST_PARETO_K).sum()), "waic": -2 * waic.sum()}
            | {"bridge_log_evidence": fit.evidence.log, "bridge_error": fit.evidence.error}
        )
    table = pd.DataFrame(rows)
    sound = table["converged"].all() and (table["bridge_error"] < LARGEST_SOUND_ERROR).all()
    return table.assign(
        probability=special.softmax(table["bridge_log_evidence"].to_numpy()) if sound else np.nan
    )
