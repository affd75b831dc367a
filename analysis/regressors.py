"""Joins a model's trial-wise quantities to the events of the run in which each trial was played."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialrig.analysis.fitting.dataset import KEYS, Dataset
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import families
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.results import FamilyResults
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.runs import Run
from trialrig.experiments.study.events import event_rows

# A trial that was redone has its number twice, so the run is part of its identity.
_RUN = ["participant", "session", "step", "run"]
EVENT_COLUMNS = [
    "onset",
    "duration",
    "trial_type",
    "response_time",
    "response",
    "value",
    "trial",
    "trial_saved",
]

# By run: a row for each trial, indexed by its number.
Quantities = Mapping[Any, pd.DataFrame]


def model_quantities(
    results: FamilyResults, model: str | None = None, parameters: Literal["own", "median"] = "own"
) -> Quantities:
    """Of a fitted model, by default the best. Learning runs on through resumed and discarded runs."""
    fitted = {each.name: each for each in results.models}
    name = model or results.best_model
    if name not in fitted:
        raise InputError(
            f"Regressors need a model that is fitted, and that is an {unknown('model', name, fitted)}"
        )
    if parameters == "own":
        values = results.trajectories[name].drop(columns=[*KEYS, *_RUN, "trial"], errors="ignore")
        return by_run(results.trials, values)
    dataset = Dataset.of(results.trials, families()[results.family])
    u = _medians(fitted[name], dataset.series, results.table("estimates"))
    return by_run(dataset.trials, replay(fitted[name], dataset, u))


def by_run(trials: pd.DataFrame, values: pd.DataFrame) -> Quantities:
    """`values` has a row for each of a study's `trials`."""
    numbered = values.set_axis(pd.Index(trials["trial"]))
    return {key: numbered.iloc[rows] for key, rows in trials.groupby(_RUN).indices.items()}


def event_columns(run: Run, names: Iterable[str], quantities: Quantities) -> dict[str, NDArray[Any]]:
    """Of the run's events, on its own time zero: their own columns, their trial's log, or its quantities.

    What an event lacks is NaN. A quantity that has the name of an event's column is `model_NAME`.
    """
    events, logged = event_rows(run), {*EVENT_COLUMNS, *run.columns}
    key = (run.header["participant"], run.header["session"], run.step, run.number)
    values = quantities.get(key, pd.DataFrame())
    modelled = {quantity_name(str(name), logged): name for name in values}
    columns = {}
    for name in names:
        if name in modelled:
            by_trial = values[modelled[name]].to_dict()
            cells = [by_trial.get(event.get("trial")) for event in events]
        else:
            cells = [event.get(name) for event in events]
        columns[name] = np.fromiter((np.nan if cell is None else cell for cell in cells), object)
    return columns


def quantity_name(name: str, logged: Collection[str]) -> str:
    return f"model_{name}" if name in logged else name


def _medians(model: Model, series: pd.DataFrame, estimates: pd.DataFrame) -> Array:
    """For each series, the median of its condition. Groups share it, or regressors would differ by group."""
    u = np.empty((len(series), len(model.free)))
    for index, (name, prior) in enumerate(model.free.items()):
        own = estimates[(estimates["model"] == model.name) & (estimates["parameter"] == name)]
        median: Any = own["estimate"].median()
        if "condition" in series:
            median = series["condition"].map(own.groupby("condition")["estimate"].median()).to_numpy(float)
        with np.errstate(all="ignore"):
            # An estimate on its bound is infinite on this scale.
            u[:, index] = np.nan_to_num(prior.unbounded(median), nan=np.nan, posinf=30, neginf=-30)
    return u
