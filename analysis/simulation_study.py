"""Parameter recovery, model confusion and posterior predictive checks, from people who play a protocol."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from trialrig.analysis.comparison import rivals
from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.estimation import Fit, Method, fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.recovery import ENOUGH_PEOPLE, grade, rank_correlations
from trialrig.analysis.results import estimates_of, measures_of, prepare, stack
from trialrig.config.errors import InputError

# Given a model and values [person, parameter] on the unbounded scale: their trials, people numbered from 0.
Play = Callable[[Model, Array], pd.DataFrame]

_PROPOSALS, _POOLING_STEPS = 500, 20


def study_family(
    models: Sequence[Model],
    play: Play,
    count: int,
    method: Method,
    real: pd.DataFrame | None,
    rng: np.random.Generator,
    report: Callable[[str], None],
) -> dict[str, pd.DataFrame]:
    """Each model plays `count` people, and it and its rivals are fitted to them. `real` has real trials."""
    observed, fits = None, {}
    if real is not None:
        observed, suited = prepare(real, models)
        if [list(model.free) for model in suited] != [list(model.free) for model in models]:
            raise InputError("These data call for other parameters than the protocol's task does.")
        fits = {fit.model.name: fit for fit in fit_models(suited, observed, "map", report)}
    parts: dict[str, list[pd.DataFrame]] = {
        "recovery": [],
        "recovered": [],
        "confusion": [],
        "predictive": [],
    }
    for contest in rivals(models):
        for place, model in enumerate(contest):
            report(f"Simulating and refitting {model.name}")
            if observed is None:
                true = model.centre() + model.scatter(rng, count)
            else:
                sources, true = _posterior_draws(fits[model.name], observed, count, rng)
            dataset, suited = prepare(play(model, true), contest)
            refits = fit_models(suited, dataset, method)
            true = true[dataset.series["participant"].astype(int)]
            if model.free:
                parts["recovered"].append(recovered := _recovered(refits[place], dataset, true))
                parts["recovery"].append(_recovery(recovered, rank_correlations(true, refits[place].u)))
            parts["confusion"].append(_confusion(model, refits))
            if observed is not None:
                parts["predictive"].append(_predictive(model, observed, dataset, sources))
    return {name: stack(tables) for name, tables in parts.items()}


def _posterior_draws(
    fit: Fit, dataset: Dataset, count: int, rng: np.random.Generator
) -> tuple[Indices, Array]:
    """For each of `count` real series, a draw from its posterior, by resampling its Laplace approximation."""
    usable = np.flatnonzero(np.isfinite(fit.log_evidence))
    if not len(usable):
        raise InputError(f"{fit.model.name} could be fitted to none of the real participants.")
    z = rng.normal(size=(_PROPOSALS, len(usable), len(fit.model.free)))
    # The mode is always a valid proposal.
    z[0] = 0
    points = fit.mode[usable] + np.einsum("nij,pnj->pni", np.linalg.cholesky(fit.covariance[usable]), z)
    pooled = len(usable) >= ENOUGH_PEOPLE
    densities = Likelihood(fit.model, dataset).over(usable, with_prior=not pooled)(points)[0]
    weights = ratios = np.where(np.isfinite(densities), densities, -np.inf) + 0.5 * (z**2).sum(axis=2)
    # A wide prior pulls everyone the same way, and would make even the true model fail its checks. So it
    # gives way to the sample's own normal distribution, found by expectation maximisation.
    for _ in range(_POOLING_STEPS if pooled else 0):
        shares = special.softmax(weights, axis=0)[..., None] / len(usable)
        squares = (points - (shares * points).sum(axis=(0, 1))) ** 2
        weights = ratios - 0.5 * (squares / ((shares * squares).sum(axis=(0, 1)) + 1e-6)).sum(axis=2)
    people = np.resize(rng.permutation(len(usable)), count)
    picks = np.argmax(weights[:, people] + rng.gumbel(size=(_PROPOSALS, count)), axis=0)
    return usable[people], points[picks, people]


def _recovered(fit: Fit, dataset: Dataset, true: Array) -> pd.DataFrame:
    return estimates_of(fit, dataset).assign(true=np.concatenate(list(fit.model.natural(true).values())))


def _recovery(recovered: pd.DataFrame, correlations: Array) -> pd.DataFrame:
    errors = recovered.assign(
        error=recovered["estimate"] - recovered["true"],
        covered=recovered["true"].between(recovered["low_95"], recovered["high_95"]),
    )
    table = errors.groupby(["model", "parameter"], sort=False).agg(
        n=("error", "count"), bias=("error", "median"), coverage_95=("covered", "mean")
    )
    return table.assign(recovery_r=correlations, recovery=list(map(grade, correlations))).reset_index()


def _confusion(generating: Model, fits: Sequence[Fit]) -> pd.DataFrame:
    evidence = pd.DataFrame({fit.model.name: fit.log_evidence for fit in fits}).dropna()
    if len(fits) < 2 or evidence.empty:
        return pd.DataFrame()
    shares = evidence.idxmax(axis=1).value_counts(normalize=True).reindex(evidence.columns, fill_value=0.0)
    table = pd.DataFrame({"generating": generating.name, "chosen": shares.index, "share": shares.to_numpy()})
    return table.assign(wins_summed=table["chosen"] == evidence.sum().idxmax(), explains=generating.explains)


def _predictive(model: Model, observed: Dataset, simulated: Dataset, sources: Indices) -> pd.DataFrame:
    """The task's measures of each real participant beside those of their simulated counterparts."""
    if not (module := measures_of(model.family)):
        return pd.DataFrame()
    real, made = module.measures(observed.trials), module.measures(simulated.trials)
    names = [name for name in module.DESCRIPTIONS if name in real and name in made]
    keys, counterparts = list(observed.series), observed.series.iloc[sources[made["participant"].astype(int)]]
    made = made[names].assign(**{key: counterparts[key].to_numpy() for key in keys})
    one, other = (table.groupby(keys)[names].mean().astype(float) for table in (real, made))
    one, other = (side.groupby("participant").mean() for side in one.align(other, join="inner"))
    both = (one - other).notna()
    with np.errstate(all="ignore"):
        spearman = one[both].rank().corrwith(other[both].rank())
    columns = {"n": both.sum(), "observed": one[both].mean(), "simulated": other[both].mean()}
    table = pd.DataFrame(columns | {"difference_se": (one - other).sem(), "spearman": spearman})
    table = table.rename_axis("measure").reset_index()
    return table.assign(model=model.name)[["model", *table]]
