"""Replays each series at given parameters, for trial-wise quantities and for simulated responses."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.maths import Number, where_each
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array


def replay(model: Model, dataset: Dataset, u: Array) -> pd.DataFrame:
    """A row for each of the dataset's trials: the prediction, the state before it, and what follows."""
    learner = model.learner

    def read(p: Any, state: Any, trial: Any, scored: Array, learned: Array) -> dict[str, Number]:
        distribution = learner.predict(p, state, trial)
        return {
            "prediction": distribution.mean(),
            "loglik": np.where(scored, distribution.log_density(trial.response), np.nan),
            **state._asdict(),
            **{name: np.where(learned, v, np.nan) for name, v in learner.quantities(p, state, trial).items()},
        }

    return pd.DataFrame(_walk(model, dataset, u, read))


def resample(model: Model, dataset: Dataset, u: Array, rng: np.random.Generator) -> Array:
    """A new response for each scored trial, drawn given all that was recorded before it."""

    def read(p: Any, state: Any, trial: Any, scored: Array, learned: Array) -> dict[str, Number]:
        distribution = model.learner.predict(p, state, trial)
        valid = (scored > 0) & np.isfinite(distribution.mean())
        return {"response": np.where(valid, distribution.sample(rng), np.nan)}

    return _walk(model, dataset, u, read)["response"]


def _walk(
    model: Model, dataset: Dataset, u: Array, read: Callable[..., dict[str, Number]]
) -> dict[str, Array]:
    learner, matrix, lengths = model.learner, dataset.matrix(model.learner), dataset.lengths
    # Longest first, so that those still going are always the first few.
    order = np.argsort(-lengths, kind="stable")
    columns: dict[str, Array] = {}
    with np.errstate(all="ignore"):
        p = model.parameters(model.natural(u[order]))
        state = fresh = learner.start(p)
        for t in range(lengths.max()):
            going = int(np.count_nonzero(lengths > t))
            if t and going < np.count_nonzero(lengths >= t):
                p, state, fresh = (
                    type(group)(*(v[:going] if np.ndim(v) else v for v in group))
                    for group in (p, state, fresh)
                )
            rows = dataset.bounds[order[:going]] + t
            restart, scored, learned, _, *fields = matrix[rows].T
            trial = learner.Trial(*fields)
            state = where_each(restart, fresh, state) if restart.any() else state
            for name, value in read(p, state, trial, scored, learned).items():
                if name not in columns:
                    columns[name] = np.empty(len(dataset.trials))
                columns[name][rows] = value
            after = learner.update(p, state, trial)
            state = after if learned.all() else where_each(learned, after, state)
    return columns
