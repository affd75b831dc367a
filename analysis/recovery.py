"""How well a task's trials identify each parameter: simulate from known values, refit and correlate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import Fit, Method, fit_models
from trialrig.analysis.fitting.trajectories import resample
from trialrig.analysis.models.priors import Array

POOR_BELOW, GOOD_FROM = 0.5, 0.75
_FEWEST_SERIES, _MOST_SERIES, _TRIALS = 30, 60, 24_000
_STARTS = 3
# Fewer people than this give no picture of how people vary.
ENOUGH_PEOPLE = 10


def grade(r: float) -> str | None:
    return None if np.isnan(r) else "poor" if r < POOR_BELOW else "fair" if r < GOOD_FROM else "good"


def rank_correlations(true: Array, fitted: Array) -> Array:
    """Spearman's r of each column, over the rows that were fitted. Estimates that never vary give 0."""
    usable = np.isfinite(fitted).all(axis=1)
    if usable.sum() < 3:
        return np.full(true.shape[1], np.nan)
    # Rounding keeps the optimiser's last digits from passing for information.
    one, other = (pd.DataFrame(values[usable].round(4)).rank() for values in (true, fitted))
    with np.errstate(all="ignore"):
        return np.asarray(one.corrwith(other).fillna(0.0))


def recovery_on_own_trials(fit: Fit, dataset: Dataset, method: Method) -> Array:
    """A correlation for each free parameter, with the participants' own estimates as the true values.

    A log does not say what another choice would have led to. So each response is drawn anew given the
    recorded history, and the refit scores the new responses while it learns from the recorded ones.
    """
    rng, fitted = np.random.default_rng(0), np.flatnonzero(np.isfinite(fit.log_joint))
    if not (len(fitted) and fit.model.free):
        return np.full(len(fit.model.free), np.nan)
    count = int(np.clip(_TRIALS / dataset.lengths.mean(), _FEWEST_SERIES, _MOST_SERIES))
    sources = np.resize(rng.permutation(fitted), count)
    true, copies = fit.mode[sources], dataset.take(sources)
    if len(fitted) < ENOUGH_PEOPLE:
        true = true + fit.model.scatter(rng, count)
    responses = resample(fit.model, copies, true, rng)
    scored = np.isfinite(responses) * copies.fields["scored"]
    fields = {**copies.fields, "recorded_response": copies.fields["response"], "response": responses}
    simulated = replace(copies, fields=fields | {"scored": scored})
    (refit,) = fit_models([fit.model], simulated, method, starts=_STARTS)
    # True values at which the model breaks down part of the way through are no test of recovery.
    whole = simulated.scored_counts == copies.scored_counts
    return rank_correlations(true[whole], refit.u[whole])
