"""Trials as a learner reads them: one series for each participant and condition."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trialrig.analysis.models.model import Family, Learner
from trialrig.analysis.models.priors import Array

Indices = NDArray[np.int64]
KEYS = ("participant", "condition")
# The columns of a kernel's data that come before the fields of the learner's `Trial`.
MASKS = ("restart", "scored", "learned")


@dataclass(frozen=True)
class Dataset:
    """Series `i` is `trials[bounds[i]:bounds[i + 1]]`, and `series` has its keys."""

    trials: pd.DataFrame
    series: pd.DataFrame
    bounds: Indices
    fields: Mapping[str, Array]

    @classmethod
    def of(cls, trials: pd.DataFrame, family: Family) -> Dataset:
        """`trials` has the keys and the family's roles, each series in the order played."""
        keys = [key for key in KEYS if key in trials]
        number = trials.groupby(keys, sort=False).ngroup().to_numpy()
        trials = trials.iloc[np.argsort(number, kind="stable")].reset_index(drop=True)
        bounds = np.concatenate([[0], np.cumsum(np.bincount(number))])
        absent = np.full(len(trials), np.nan)
        roles = {
            role.name: trials[role.name].to_numpy(float) if role.name in trials else absent
            for role in family.roles
        }
        fields = {
            name: np.broadcast_to(value, len(trials)).astype(float)
            for name, value in family.encode(roles).items()
        }
        fields["scored"] = np.isfinite(fields["response"]) * fields.get("scored", 1.0)
        fields.setdefault("restart", np.zeros(len(trials)))[bounds[:-1]] = 1
        for name in family.restart_on:
            # A missed trial's cell may be empty, and must not hide the change across it.
            fields["restart"][pd.Series(roles[name]).ffill().diff().abs().to_numpy() > 0] = 1
        if "restart" in trials:
            fields["restart"][trials["restart"].to_numpy(bool)] = 1
        return cls(trials, trials.loc[bounds[:-1], keys].reset_index(drop=True), bounds, fields)

    def __len__(self) -> int:
        return len(self.series)

    @property
    def lengths(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def scored_counts(self) -> Indices:
        return np.add.reduceat(self.fields["scored"], self.bounds[:-1]).astype(np.int64)

    def take(self, series: Indices) -> Dataset:
        """These series, which may repeat."""
        lengths = self.lengths[series]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        rows = np.repeat(self.bounds[series] - bounds[:-1], lengths) + np.arange(bounds[-1])
        trials, keys = self.trials.iloc[rows], self.series.iloc[series]
        fields = {name: values[rows] for name, values in self.fields.items()}
        return Dataset(trials.reset_index(drop=True), keys.reset_index(drop=True), bounds, fields)

    def matrix(self, learner: Learner) -> Array:
        """The masks, the response to score and the learner's fields. A last row does nothing."""
        columns = [np.append(self.fields[name], 0.0) for name in MASKS]
        # In a recovery, learning follows the recorded responses while simulated ones are scored.
        learned_from = {"response": "recorded_response"} if "recorded_response" in self.fields else {}
        for name in ("response", *(learned_from.get(name, name) for name in learner.Trial._fields)):
            # NaN would poison the gradient even where it is masked, so a valid value stands in.
            column = np.append(self.fields[name], np.nan)
            known = np.isfinite(column)
            columns.append(np.where(known, column, column[known.argmax()] if known.any() else 1.0))
        return np.column_stack(columns)
