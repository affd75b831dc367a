"""The sentences at the top of the report."""

import math

import pandas as pd

from trialrig.analysis.report.excerpts import by_data, of_model
from trialrig.analysis.report.numbers import listed
from trialrig.analysis.results import FamilyResults

# Hopkins (2021) counts a difference in PSIS-LOO above five standard errors.
_CLEAR_EVIDENCE_SES, _CLEAR_LOO_SES = 2, 5
_MOST_NAMED = 3


def findings(results: FamilyResults) -> list[str]:
    if results.posteriors:
        ranked = [_hierarchical(table) for table in by_data(results.table("hierarchical")) if len(table) > 1]
        return ranked + _contrasts(results)
    if not (contests := by_data(results.table("comparison"))):
        return [f"No participant could be fitted by every {results.family} model."]
    return [
        _lead(table, "log evidence", "evidence_gap", _CLEAR_EVIDENCE_SES)
        for table in contests
        if len(table) > 1
    ]


def has_close_rival(results: FamilyResults) -> bool:
    """Whether another model of separate fits is about as good as the best."""
    table = next(iter(by_data(results.table("comparison"))), pd.DataFrame())
    if len(table) < 2:
        return False
    second = table.iloc[1]
    is_clear = -second["evidence_gap"] > _CLEAR_EVIDENCE_SES * second["evidence_gap_se"]
    return bool(table["confusable"].any() or not is_clear)


def _lead(table: pd.DataFrame, score: str, gap_column: str, clear_ses: float) -> str:
    best = table.iloc[0]
    second = table.iloc[1]
    gap, error = -second[gap_column], second[f"{gap_column}_se"]
    lead = f"{best['model']} has the highest {score}, {gap:,.1f} above {second['model']}"
    if "confusable" in table and len(alike := table["model"][table["confusable"]]):
        return (
            f"{lead}, but these data cannot tell it from {listed(alike, _MOST_NAMED)}: the fit is as good, and the "
            "lead comes from priors and parameter counts."
        )
    if math.isnan(error):
        return f"{lead}."
    verdict = "a clear lead" if gap > clear_ses * error else "too close to call"
    return f"{lead} (standard error {error:,.1f}): {verdict}."


def _hierarchical(table: pd.DataFrame) -> str:
    if not table["converged"].all():
        return f"No model of {table['explains'].iloc[0]} is named best, since not every fit has converged."
    lead = _lead(table, "PSIS-LOO", "loo_gap", _CLEAR_LOO_SES)
    if table["probability"].isna().any():
        return lead
    likeliest = table.loc[table["probability"].idxmax()]
    return (
        f"{lead} Bridge sampling gives {likeliest['model']} a probability of {likeliest['probability']:.2f}."
    )


def _contrasts(results: FamilyResults) -> list[str]:
    table = of_model(results.table("contrasts"), results.best_model)
    if table.empty or table["excludes_zero"].isna().any():
        return []
    return [
        f"{results.best_model}, {row.parameter}, {row.contrast}: {row.estimate:.3g} (95 % HDI "
        f"{row.hdi_low_95:.3g} to {row.hdi_high_95:.3g})."
        for row in table[table["excludes_zero"] == 95].itertuples()
    ] or [f"The 95 % interval of every contrast of {results.best_model} includes zero."]


def fit_warnings(results: FamilyResults) -> list[str]:
    warnings, fits = list(results.warnings), results.table("fits")
    estimates = of_model(results.table("estimates"), results.best_model)
    if "recovery" in estimates:
        poor = estimates[estimates["recovery"] == "poor"].drop_duplicates("parameter")
        if named := ", ".join(f"{row.parameter} (r = {row.recovery_r:.2f})" for row in poor.itertuples()):
            warnings.append(
                f"{results.best_model}: differences between people are poorly recovered from these trials for "
                f"{named}."
            )
    for reason, flagged in fits.groupby(fits["status"].str.split(":").str[0]):
        if reason != "ok":
            models = flagged["model"].unique()
            whose = (
                ", ".join(models) if len(models) <= _MOST_NAMED else f"{len(models)} {results.family} models"
            )
            total = len(fits) // len(results.models) * len(models)
            warnings.append(f"{whose}: {len(flagged)} of {total} fits are flagged '{reason}'. See fits.tsv.")
    return warnings
