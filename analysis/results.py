"""Fits one family to a set of trials, and lays the results out as tidy tables."""

import importlib
import importlib.util
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Literal

import numpy as np
import pandas as pd

from trialrig.analysis.comparison import compare, rivals
from trialrig.analysis.correlations import correlate
from trialrig.analysis.fitting.dataset import KEYS, Dataset
from trialrig.analysis.fitting.estimation import Fit, Method
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.jobs import Jobs
from trialrig.analysis.models.catalogue import families
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.people import with_traits
from trialrig.analysis.recovery import grade
from trialrig.analysis.separate_fits import fit_everyone, recover_parameters
from trialrig.config.errors import InputError

AnyMethod = Literal["map", "ml", "hierarchical"]
_FEWEST_DRAWS = 10


@dataclass(frozen=True)
class Options:
    method: AnyMethod = "map"
    # Whether each estimate gets its recovery figure.
    recovery: bool = True
    # By participant: `group` and `score`, as far as they are known.
    people: pd.DataFrame = field(default_factory=pd.DataFrame)
    score_on: Sequence[str] = ()
    draws: int = 1000
    seed: int = 0
    jobs: Jobs = field(default_factory=Jobs)
    # Whether the separate fits will do where the participants make no hierarchy.
    or_separately: bool = False

    def __post_init__(self) -> None:
        if self.draws < _FEWEST_DRAWS:
            raise InputError(f"draws should be at least {_FEWEST_DRAWS}, not {self.draws}.")
        if self.seed < 0:
            raise InputError(f"The seed should be 0 or more, not {self.seed}.")

    @property
    def separately(self) -> Method:
        """How each series is fitted by itself. A hierarchical fit starts from the posterior modes."""
        return "ml" if self.method == "ml" else "map"


@dataclass
class FamilyResults:
    family: str
    method: AnyMethod
    models: Sequence[Model]
    trials: pd.DataFrame
    # By the name of its file. A table may be empty.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    # By model: a row for each of `trials`, and the draws as ArviZ's DataTree.
    trajectories: dict[str, pd.DataFrame] = field(default_factory=dict)
    posteriors: dict[str, Any] = field(default_factory=dict)
    measures: pd.DataFrame | None = None
    # What must be known before anything else is read, and lesser warnings.
    alarms: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def table(self, name: str) -> pd.DataFrame:
        return self.tables.get(name, pd.DataFrame())

    @property
    def best_model(self) -> str:
        ranked = (table for name in ("hierarchical", "comparison") if len(table := self.table(name)))
        return next((str(table["model"].iloc[0]) for table in ranked), self.models[0].name)


def measures_of(family: str) -> ModuleType | None:
    """The module with a task's `measures`, `curves` and `DESCRIPTIONS`, if it has one."""
    name = f"trialrig.analysis.measures.{family}"
    return importlib.import_module(name) if name.count(".") == 3 and importlib.util.find_spec(name) else None


def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([table for table in tables if len(table)] or [pd.DataFrame()], ignore_index=True)


def prepare(trials: pd.DataFrame, models: Sequence[Model]) -> tuple[Dataset, Sequence[Model]]:
    """`trials` has the keys and the family's roles. All `models` are of that family."""
    family = families()[models[0].family]
    for model in models:
        for role in set(family.needs(model)) - set(trials):
            raise InputError(
                f"{model.name} needs the column '{role}' with these settings. Add --column {role}=NAME."
            )
    trials, models = family.prepare(trials, models)
    return Dataset.of(trials, family), models


def fit_family(trials: pd.DataFrame, models: Sequence[Model], options: Options) -> FamilyResults:
    dataset, models = prepare(trials, models)
    for model in models if options.method == "hierarchical" else ():
        if "chi-square" in model.explains:
            raise InputError(f"A hierarchical fit needs a likelihood, and {model.name} is set to chi-square.")
    results = FamilyResults(models[0].family, options.method, models, dataset.trials)
    results.warnings += models[0].notices
    tables, series = results.tables, with_traits(dataset.series, options.people)
    fits = fit_everyone(models, dataset, options.separately, options.jobs)
    tables["fits"] = stack(scores(fit, dataset) for fit in fits)
    groups = series.groupby("participant")["group"].first() if "group" in series else None
    compared = [compare(tables["fits"], same_data, groups) for same_data in rivals(models)]
    tables["comparison"], tables["selection"] = map(stack, zip(*compared, strict=True))
    values = {fit.model.name: fit.u for fit in fits}
    estimates = {fit.model.name: estimates_of(fit, dataset) for fit in fits}
    if options.method == "hierarchical":
        from trialrig.analysis.hierarchy.results import add_hierarchy

        add_hierarchy(results, dataset, series, fits, options, values, estimates)
    if options.recovery:
        recovered = recover_parameters(fits, dataset, options.separately, options.jobs)
        for model, figures in zip(models, recovered, strict=True):
            if model.free:
                r = estimates[model.name]["parameter"].map(dict(zip(model.free, figures, strict=True)))
                estimates[model.name] = estimates[model.name].assign(recovery_r=r, recovery=r.map(grade))
    tables["estimates"] = stack(estimates.values())
    if groups is not None and len(tables["estimates"]):
        tables["estimates"].insert(1, "group", tables["estimates"]["participant"].map(groups))
    results.trajectories = _trajectories(models, dataset, values)
    if module := measures_of(results.family):
        results.measures = module.measures(dataset.trials)
        if len(best := estimates[results.best_model]):
            tables["correlations"] = correlate(best, results.measures, list(module.DESCRIPTIONS))
    return results


def _trajectories(models: Sequence[Model], dataset: Dataset, u: dict[str, Array]) -> dict[str, pd.DataFrame]:
    keys = dataset.trials[[key for key in (*KEYS, "session", "trial") if key in dataset.trials]]
    if "trial" not in keys:
        keys = keys.assign(trial=np.arange(len(keys)) - np.repeat(dataset.bounds[:-1], dataset.lengths) + 1)
    return {model.name: keys.join(replay(model, dataset, u[model.name])) for model in models}


def scores(fit: Fit, dataset: Dataset) -> pd.DataFrame:
    size, counts = len(fit.model.free), np.maximum(fit.n_trials, 1)
    chance = families()[fit.model.family].chance_loglik if fit.model.explains == "choices" else None
    return dataset.series.assign(
        model=fit.model.name,
        status=fit.status,
        n_trials=fit.n_trials,
        loglik=fit.loglik,
        log_joint=fit.log_joint,
        log_evidence=fit.log_evidence,
        aic=2 * size - 2 * fit.loglik,
        bic=size * np.log(counts) - 2 * fit.loglik,
        pseudo_r2=np.nan if chance is None else 1 - fit.loglik / (counts * chance),
        n_parameters=size,
    )


def estimates_of(fit: Fit, dataset: Dataset) -> pd.DataFrame:
    tables = []
    with np.errstate(all="ignore"):
        for index, (name, prior) in enumerate(fit.model.free.items()):
            u, sd = fit.u[:, index], np.sqrt(fit.covariance[:, index, index])
            value, slope = prior.natural(u)
            low, high = (prior.natural(u + sign * 1.959964 * sd)[0] for sign in (-1, 1))
            columns = {"estimate": value, "se": sd * slope, "low_95": low, "high_95": high}
            tables.append(dataset.series.assign(model=fit.model.name, parameter=name, **columns))
    return stack(tables)
