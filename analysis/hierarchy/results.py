"""Adds hierarchical fits to a family's results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trialrig.analysis.comparison import rivals
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import Fit
from trialrig.analysis.hierarchy.bridge import LARGEST_SOUND_ERROR
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.fits import LARGEST_PARETO_K, GroupFit, fit_groups, rank
from trialrig.analysis.models.priors import Array
from trialrig.analysis.results import FamilyResults, Options, stack
from trialrig.config.errors import InputError


def add_hierarchy(
    results: FamilyResults,
    dataset: Dataset,
    series: pd.DataFrame,
    fits: Sequence[Fit],
    options: Options,
    values: dict[str, Array],
    estimates: dict[str, pd.DataFrame],
) -> None:
    """`series` has the keys and traits. Posterior means replace each model's `values` and `estimates`."""
    # Every model must see the same people, or their scores could not be compared.
    reasons = {f"they have no {trait}": series[trait].isna().to_numpy() for trait in options.people}
    reasons["a model could not fit them"] = np.isnan([fit.log_joint for fit in fits]).any(axis=0)
    names = {why: series["participant"][left_out].astype(str).unique() for why, left_out in reasons.items()}
    left_out_notes = [
        f"Left out of the hierarchical fit because {why}: {', '.join(who)}."
        for why, who in names.items()
        if len(who)
    ]
    results.warnings += left_out_notes
    kept = np.flatnonzero(~np.any(list(reasons.values()), axis=0))
    try:
        design = Design.of(series.iloc[kept], options.score_on)
    except InputError as failure:
        if not options.or_separately:
            raise InputError(" ".join([*left_out_notes, str(failure), "Use --method map."])) from None
        results.method = "map"
        results.warnings.append(f"{failure} So the {results.family} models are fitted separately.")
        return
    included = dataset.take(kept)
    sampled: dict[str, GroupFit] = {}
    own = [fit.take(kept) for fit in fits if fit.model.free]
    for fit, found in zip(
        own, fit_groups(own, included, design, options.draws, options.seed, options.jobs), strict=True
    ):
        name = fit.model.name
        if isinstance(found, InputError):
            results.alarms.append(
                f"The hierarchical fit of {name} {found}. Its estimates are those of the separate fits."
            )
            continue
        sampled[name], results.posteriors[name] = found, found.data
        values[name] = np.full_like(values[name], np.nan)
        values[name][kept] = found.u
        estimates[name] = _people(found, included)
        _warn(results, found)
    tables = results.tables
    contests = ([sampled[m.name] for m in models if m.name in sampled] for models in rivals(results.models))
    tables["hierarchical"] = stack(rank(contest) for contest in contests if contest)
    tables["contrasts"] = stack(_of_model(found.contrasts, name) for name, found in sampled.items())
    tables["group_estimates"] = stack(
        _of_model(found.summary[~found.summary["variable"].isin(list(found.model.free))], name)
        for name, found in sampled.items()
    )


def _of_model(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table.assign(model=name)[["model", *table]]


def _people(found: GroupFit, dataset: Dataset) -> pd.DataFrame:
    rows = found.summary.drop(columns="of").set_index("variable")
    return stack(
        dataset.series.assign(model=found.model.name, parameter=name).join(
            rows.loc[[name]].reset_index(drop=True)
        )
        for name in found.model.free
    )


def _warn(results: FamilyResults, found: GroupFit) -> None:
    name, divergent = found.model.name, found.convergence.divergences
    if doubts := found.convergence.doubts:
        results.alarms.append(
            f"The hierarchical fit of {name} has not converged: {'; '.join(doubts)}. Do not rely on its "
            "estimates. None of its contrasts is given as a finding."
        )
        return
    if divergent:
        results.warnings.append(
            f"{name}: {divergent} draws diverged, which may bias the tails of its intervals."
        )
    if high := int((found.pointwise.pareto_k > LARGEST_PARETO_K).sum()):
        trials = len(found.pointwise.pareto_k)
        results.warnings.append(f"{name}: PSIS-LOO is unreliable on {high} of {trials} trials.")
    if not found.evidence.error < LARGEST_SOUND_ERROR:
        results.warnings.append(f"{name}: bridge sampling is too imprecise to use. Raise --draws.")
