"""Ranks models by their scores summed over everyone."""

import pandas as pd

from trialrig.analysis.fitting.dataset import KEYS


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, best first. Only series for which every model has a score are counted."""
    keys = [key for key in KEYS if key in fits]
    scored = fits.assign(scored=fits["log_evidence"].notna()).groupby(keys)["scored"].transform("all")
    common = fits[scored]
    table = common.groupby("model", sort=False).agg(
        n_series=("loglik", "size"),
        n_parameters=("n_parameters", "first"),
        **{score: (score, "sum") for score in ("loglik", "aic", "bic", "log_evidence")},
    )
    if common.empty:
        return table.reset_index()
    evidence = common.pivot(index=keys, columns="model", values="log_evidence")
    # A person's conditions are not independent, so the spread is taken over people.
    gaps = evidence.sub(evidence[table["log_evidence"].idxmax()], axis=0).groupby("participant").sum()
    table["evidence_gap"] = gaps.sum()
    table["evidence_gap_se"] = gaps.std() * len(gaps) ** 0.5
    table["best_for"] = evidence.idxmax(axis=1).value_counts().reindex(table.index, fill_value=0)
    return table.sort_values("log_evidence", ascending=False).reset_index()
