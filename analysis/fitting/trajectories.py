"""Replays each series at its fitted parameters, for the trial-wise quantities."""

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.maths import where_each
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array


def replay(model: Model, dataset: Dataset, u: Array) -> pd.DataFrame:
    """A row for each of the dataset's trials: the prediction, the state before it, and what follows."""
    learner, matrix, lengths = model.learner, dataset.matrix(model.learner), dataset.lengths
    # Longest first, so that those still going are always the first few.
    order = np.argsort(-lengths, kind="stable")
    columns: dict[str, Array] = {}
    with np.errstate(all="ignore"):
        everyone = model.parameters(model.natural(u[order]))
        state = learner.start(everyone)
        for t in range(lengths.max()):
            going = int(np.count_nonzero(lengths > t))
            rows = dataset.bounds[order[:going]] + t
            p, state = (
                type(group)(*(v[:going] if np.ndim(v) else v for v in group)) for group in (everyone, state)
            )
            restart, scored, learned, *fields = matrix[rows].T
            trial = learner.Trial(*fields)
            state = where_each(restart, learner.start(p), state)
            distribution = learner.predict(p, state, trial)
            values = {
                "prediction": distribution.mean(),
                "loglik": np.where(scored, distribution.log_density(trial.response), np.nan),
                **state._asdict(),
                **{
                    name: np.where(learned, v, np.nan)
                    for name, v in learner.quantities(p, state, trial).items()
                },
            }
            for name, value in values.items():
                if name not in columns:
                    columns[name] = np.empty(len(dataset.trials))
                columns[name][rows] = value
            state = where_each(learned, learner.update(p, state, trial), state)
    return pd.DataFrame(columns)
