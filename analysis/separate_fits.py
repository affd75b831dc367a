"""Each participant's fits and each model's recovery, as jobs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trialrig.analysis.cache import Arrays
from trialrig.analysis.digests import digest
from trialrig.analysis.fitting.dataset import Dataset, Indices
from trialrig.analysis.fitting.estimation import NUMBERS, Fit, Method, fit_models
from trialrig.analysis.fitting.kernels import kernel_for
from trialrig.analysis.jobs import Call, Job, Jobs
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.recovery import recovery_on_own_trials
from trialrig.config.errors import InputError

# A few seconds' work: enough to fill the cores, and little to lose. It must not depend on the computer.
_TRIALS_TIMES_MODELS = 200_000
_MOST_TOGETHER = 256
_SERIES_FOR_RECOVERY = 60


def model_digest(model: Model) -> str:
    """A lab's own code is no part of the software's digest, so it counts by what it computes."""
    return digest(model, model.learner.is_a_labs_own() and kernel_for(model.learner).__name__)


def fit_everyone(models: Sequence[Model], dataset: Dataset, method: Method, jobs: Jobs) -> list[Fit]:
    series_of = dataset.series.groupby("participant", sort=False).indices
    owned, settings = list(series_of.values()), digest([*map(model_digest, models)], method)
    data = np.column_stack(list(dataset.fields.values()))
    keys = [
        Job(str(who), (settings, [data[dataset.bounds[i] : dataset.bounds[i + 1]] for i in series]))
        for who, series in series_of.items()
    ]

    def call(people: Sequence[int]) -> Call:
        series = np.concatenate([owned[person] for person in people])
        counts = [len(owned[person]) for person in people]
        return _fit_people, (models, _without_logs(dataset).take(series), method, counts)

    size = int(np.clip(_TRIALS_TIMES_MODELS * len(keys) / len(data) / len(models), 8, _MOST_TOGETHER))
    found = jobs.run_together(f"Fitting {models[0].family}", keys, call, size, at_once=1)
    order = np.argsort(np.concatenate(owned))
    numbers, status = (np.concatenate([each[name] for each in found])[order] for name in found[0])
    return [
        Fit(model, status=status[:, index].tolist(), **{n: numbers[str(index)][n].copy() for n in NUMBERS})
        for index, model in enumerate(models)
    ]


def _without_logs(dataset: Dataset) -> Dataset:
    """A fit reads the fields alone, so nothing else need be copied or sent."""
    return replace(dataset, trials=dataset.trials[[]], series=dataset.series[[]])


def _fit_people(models: Sequence[Model], dataset: Dataset, method: Method, counts: list[int]) -> list[Arrays]:
    """One record for each series holds all models' numbers, so that a person's file is quick to read."""
    fits = fit_models(models, dataset, method)
    columns = [{name: getattr(fit, name) for name in NUMBERS} for fit in fits]
    layout = [
        (str(index), [(name, values.dtype, values.shape[1:]) for name, values in own.items()])
        for index, own in enumerate(columns)
    ]
    numbers = np.empty(len(dataset), layout)
    for index, own in enumerate(columns):
        for name, values in own.items():
            numbers[str(index)][name] = values
    status, cuts = np.array([fit.status for fit in fits]).T, np.cumsum(counts)[:-1]
    return [
        {"numbers": mine, "status": said}
        for mine, said in zip(np.split(numbers, cuts), np.split(status, cuts), strict=True)
    ]


def recover_parameters(fits: Sequence[Fit], dataset: Dataset, method: Method, jobs: Jobs) -> list[Array]:
    """For each fit, its parameters' recovery figures."""
    # Chosen by a hash of their keys, so that one more participant seldom changes the sample.
    ranks = [digest(*map(str, keys)) for keys in dataset.series.itertuples(index=False)]
    series: Indices = np.sort(np.argsort(ranks)[:_SERIES_FOR_RECOVERY])
    sample = _without_logs(dataset).take(series)
    work = [Job(None, (fit.take(series), sample, method, model_digest(fit.model))) for fit in fits]
    found = jobs.run(f"Checking the recovery of {fits[0].model.family}", _recover, work, uses_all_cores=True)
    return [each["r"] for each in found if not isinstance(each, InputError)]


def _recover(fit: Fit, dataset: Dataset, method: Method, _content: str) -> Arrays:
    return {"r": recovery_on_own_trials(fit, dataset, method)}
