"""Correlates a model's estimates with a task's model-free measures."""

import pandas as pd
from scipy import stats

from trialrig.analysis.fitting.dataset import KEYS

FEWEST_PEOPLE = 5


def correlate(estimates: pd.DataFrame, measures: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Pearson's r over people, within each condition. `q` controls the false discovery rate of the table."""
    keys = [key for key in KEYS if key in estimates and key in measures]
    long = measures.melt(keys, [name for name in names if name in measures], "measure", "measured")
    long["measured"] = pd.to_numeric(long["measured"]).astype(float)
    pairs = estimates.merge(long, on=keys).dropna(subset=["estimate", "measured"])
    # A task may measure a person several times, and each person must count once.
    by = ["model", *(["condition"] if "condition" in keys else []), "parameter", "measure"]
    pairs = pairs.groupby([*by, "participant"], sort=False)[["estimate", "measured"]].mean()
    rows = [
        (*labels, len(part), *stats.pearsonr(part["estimate"], part["measured"]))
        for labels, part in pairs.groupby(by, sort=False)
        if len(part) >= FEWEST_PEOPLE and (part.std() > 1e-9).all()
    ]
    table = pd.DataFrame(rows, columns=[*by, "n", "r", "p"])
    return table.assign(q=stats.false_discovery_control(table["p"].to_numpy()) if rows else [])
