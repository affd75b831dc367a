"""One model's hierarchical fit, and the ranking of several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from trialrig.analysis.fitting.estimation import Fit
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy import summaries
from trialrig.analysis.hierarchy.bridge import LARGEST_SOUND_ERROR, Evidence, bridge
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.sampling import NoStartError, pilot, sample
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array

LARGEST_PARETO_K = 0.7


@dataclass(frozen=True)
class GroupFit:
    model: Model
    # ArviZ's InferenceData.
    data: Any
    summary: pd.DataFrame
    # Empty if the chains have converged.
    doubts: list[str]
    contrasts: pd.DataFrame
    # Posterior means [series, parameter] on the unbounded scale.
    u: Array
    pointwise: summaries.Pointwise
    evidence: Evidence


def fit_group(
    likelihood: Likelihood, design: Design, fit: Fit, draws: int, seed: int, report: Callable[[str], None]
) -> GroupFit | None:
    """`fit` has the separate fits of the same series. None means that the sampler could not start."""
    report(f"Sampling {fit.model.name}")
    try:
        posterior, starts = pilot(likelihood, design, fit, seed)
        acceptance = 0.8
        for count in (draws, 3 * draws):
            chains = sample(posterior, starts, count, seed + 1, acceptance)
            parts = posterior.parts(chains.x.reshape(-1, posterior.size))
            data = summaries.inference_data(chains, parts)
            summary = summaries.summarise(data)
            if not (doubts := summaries.doubts(summary, data)):
                break
            report(f"With {count} draws a chain, {'; '.join(doubts)}")
            # Smaller steps cost twice the time, and only cure divergences.
            if chains.sample_stats["diverging"].mean() > summaries.MOST_DIVERGENT / 2:
                acceptance = 0.95
    except NoStartError:
        return None
    people = posterior.layout.pull.shape
    blocks = [posterior.group_size, *[people[1]] * (people[0] if people[1] else 0)]
    return GroupFit(
        fit.model,
        data,
        summary,
        doubts,
        summaries.contrasts(data, design, list(fit.model.free), converged=not doubts),
        parts.u.mean(axis=0),
        summaries.pointwise(likelihood, parts.u),
        bridge(posterior.folded_density(), chains.x, blocks, np.random.default_rng(seed)),
    )


def rank(fits: Sequence[GroupFit]) -> pd.DataFrame:
    """A row for each of these models of the same data, the best by PSIS-LOO first."""
    ordered = sorted(fits, key=lambda fit: -fit.pointwise.loo.sum())
    rows = []
    for fit in ordered:
        loo, waic, pareto_k = fit.pointwise
        gaps = loo - ordered[0].pointwise.loo
        rows.append(
            {"model": fit.model.name, "explains": fit.model.explains, "converged": not fit.doubts}
            | {"max_r_hat": fit.summary["r_hat"].max(), "min_ess": fit.summary["ess_bulk"].min()}
            | {"divergences": int(fit.data.sample_stats["diverging"].sum())}
            | {"elpd_loo": loo.sum(), "loo_gap": gaps.sum(), "loo_gap_se": gaps.std() * len(gaps) ** 0.5}
            | {"high_pareto_k": int((pareto_k > LARGEST_PARETO_K).sum()), "waic": -2 * waic.sum()}
            | {"bridge_log_evidence": fit.evidence.log, "bridge_error": fit.evidence.error}
        )
    table = pd.DataFrame(rows)
    sound = table["converged"].all() and (table["bridge_error"] < LARGEST_SOUND_ERROR).all()
    return table.assign(
        probability=special.softmax(table["bridge_log_evidence"].to_numpy()) if sound else np.nan
    )
