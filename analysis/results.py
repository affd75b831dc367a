"""Fits one family to a set of trials, and lays the results out as tidy tables."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pandas as pd

from trialrig.analysis.comparison import compare
from trialrig.analysis.fitting.dataset import KEYS, Dataset
from trialrig.analysis.fitting.estimation import Fit, Method, fit_models
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import families
from trialrig.analysis.models.model import Model
from trialrig.config.errors import InputError


@dataclass(frozen=True)
class FamilyResults:
    family: str
    method: str
    models: Sequence[Model]
    trials: pd.DataFrame
    fits: pd.DataFrame
    estimates: pd.DataFrame
    comparison: pd.DataFrame
    # By model, a row for each of `trials`.
    trajectories: dict[str, pd.DataFrame]
    measures: pd.DataFrame | None

    @property
    def best_model(self) -> str:
        return str(self.comparison["model"].iloc[0]) if len(self.comparison) else self.models[0].name


def measures_of(family: str) -> ModuleType | None:
    """The module with a task's `measures`, `curves` and `DESCRIPTIONS`, if it has one."""
    name = f"trialrig.analysis.measures.{family}"
    return importlib.import_module(name) if name.count(".") == 3 and importlib.util.find_spec(name) else None


def fit_family(
    trials: pd.DataFrame, models: Sequence[Model], method: Method, report: Callable[[str], None]
) -> FamilyResults:
    """`trials` has the keys and the family's roles. All `models` are of that family."""
    family = families()[models[0].family]
    for model in models:
        for role in set(family.needs(model)) - set(trials):
            raise InputError(
                f"{model.name} needs the column '{role}' with these settings. Add --column {role}=NAME."
            )
    trials, models = family.prepare(trials, models)
    dataset = Dataset.of(trials, family)
    fits = fit_models(models, dataset, method, report)
    scores = pd.concat([_scores(fit, dataset) for fit in fits], ignore_index=True)
    estimates = pd.concat(
        [table for fit in fits for table in _estimates(fit, dataset)] or [pd.DataFrame()], ignore_index=True
    )
    keys = dataset.trials[[key for key in (*KEYS, "session", "trial") if key in dataset.trials]]
    if "trial" not in keys:
        keys = keys.assign(trial=np.arange(len(keys)) - np.repeat(dataset.bounds[:-1], dataset.lengths) + 1)
    trajectories = {fit.model.name: keys.join(replay(fit.model, dataset, fit.u)) for fit in fits}
    module = measures_of(family.name)
    measures = module.measures(dataset.trials) if module else None
    return FamilyResults(
        family.name,
        method,
        models,
        dataset.trials,
        scores,
        estimates,
        compare(scores),
        trajectories,
        measures,
    )


def _scores(fit: Fit, dataset: Dataset) -> pd.DataFrame:
    size, counts = len(fit.model.free), fit.n_trials
    return dataset.series.assign(
        model=fit.model.name,
        status=fit.status,
        n_trials=counts,
        loglik=fit.loglik,
        log_joint=fit.log_joint,
        log_evidence=fit.log_evidence,
        aic=2 * size - 2 * fit.loglik,
        bic=size * np.log(np.maximum(counts, 1)) - 2 * fit.loglik,
        n_parameters=size,
    )


def _estimates(fit: Fit, dataset: Dataset) -> list[pd.DataFrame]:
    tables = []
    with np.errstate(all="ignore"):
        for index, (name, prior) in enumerate(fit.model.free.items()):
            u, sd = fit.u[:, index], np.sqrt(fit.covariance[:, index, index])
            value, slope = prior.natural(u)
            low, high = (prior.natural(u + sign * 1.959964 * sd)[0] for sign in (-1, 1))
            columns = {"estimate": value, "se": sd * slope, "low_95": low, "high_95": high}
            tables.append(dataset.series.assign(model=fit.model.name, parameter=name, **columns))
    return tables
