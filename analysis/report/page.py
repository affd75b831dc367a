"""Gathers findings, warnings, tables and figures for the report of a fit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from trialrig.analysis.models.catalogue import families
from trialrig.analysis.readers.studies import StudyData
from trialrig.analysis.report import figures
from trialrig.analysis.report.findings import findings, fit_warnings, timing_warnings
from trialrig.analysis.report.rendering import Rows, by_data, of_model, render, rows
from trialrig.analysis.results import FamilyResults, measures_of
from trialrig.experiments.timing import onset_errors_ms

_WORST_RUNS = 15


def write_report(
    file: Path,
    title: str,
    results: Sequence[FamilyResults],
    study: StudyData | None,
    timing: pd.DataFrame | None,
) -> None:
    warnings = [
        *(study.warnings if study else ()),
        *(text for each in results for text in fit_warnings(each)),
    ]
    timed = study is not None and timing is not None and len(timing) > 0
    render(
        file,
        "report.html",
        title=title,
        study=study,
        alarms=[text for family in results for text in family.alarms],
        findings=[text for family in results for text in findings(family)],
        warnings=warnings + (timing_warnings(timing) if timed else []),
        families=[_family(family) for family in results],
        timing=_timing(study, timing) if study and timed else None,
    )


def _summary(table: pd.DataFrame, name: str, value: str, notes: Mapping[str, str]) -> Rows:
    if table.empty:
        return []
    splits = [key for key in ("group", "condition") if key in table and table[key].nunique() > 1]
    table = table.assign(
        name=pd.Categorical(table[name], table[name].unique()), value=table[value].astype(float)
    )
    groups = table.groupby(["name", *splits], observed=True)
    summary = groups["value"].agg(n="count", mean="mean", sd="std", median="median")
    summary = summary.join(groups[[key for key in ("recovery_r", "recovery") if key in table]].first())
    summary = summary.reset_index().astype({"name": str})
    shown = summary["name"].mask(summary["name"].duplicated(), "")
    return rows(summary.assign(name=shown, note=shown.map(lambda name: notes.get(name, ""))))


def _family(results: FamilyResults) -> dict[str, Any]:
    best, module, estimates = results.best_model, measures_of(results.family), results.table("estimates")
    curves = module.curves(results.trials, results.trajectories[best]["prediction"]) if module else {}
    within = families()[results.family].restart_on
    measures: Rows = []
    if module and results.measures is not None:
        keys = [column for column in results.measures if column not in module.DESCRIPTIONS]
        long = results.measures.melt(keys, var_name="measure")
        if "group" in estimates:
            long["group"] = long["participant"].map(estimates.groupby("participant")["group"].first())
        measures = _summary(long, "measure", "value", module.DESCRIPTIONS)
    own, contrasts = of_model(estimates, best), of_model(results.table("contrasts"), best)
    correlations, selection = results.table("correlations"), results.table("selection")
    if len(selection):
        contests = selection.groupby(["sample", "among"], sort=False)
        selection = pd.concat(part.nlargest(3, "frequency") for _, part in contests)
    others = estimates[estimates["model"] != best].groupby("model", sort=False) if len(estimates) else ()
    return {
        "results": results,
        "participants": results.trials["participant"].nunique(),
        "curves": [
            figures.learning_curves(results.trials, label, seen, expected, within)
            for label, (seen, expected) in curves.items()
        ],
        "measures": measures,
        "hierarchical": [rows(table) for table in by_data(results.table("hierarchical"))],
        "group_estimates": rows(of_model(results.table("group_estimates"), best)),
        "contrasts": rows(contrasts),
        "contrasts_figure": figures.contrasts(contrasts) if len(contrasts) else None,
        "comparisons": [
            {"rows": rows(table), "figure": figures.comparison(table) if len(table) > 1 else None}
            for table in by_data(results.table("comparison"))
        ],
        "selection": rows(selection),
        "estimates": _summary(own, "parameter", "estimate", {}),
        "estimates_figure": figures.estimates(own) if len(own) else None,
        "other_estimates": {model: _summary(table, "parameter", "estimate", {}) for model, table in others},
        "correlations": rows(correlations),
        "significant": sorted(
            (row for row in rows(correlations) if row["q"] < 0.05), key=lambda row: row["q"]
        ),
    }


def _timing(study: StudyData, timing: pd.DataFrame) -> dict[str, Any]:
    runs = (run for session in study.sessions for run in session.runs if run.columns)
    errors_ms = [error for run in runs for error in onset_errors_ms(run)]
    frame_ms = 1000 / timing["refresh_hz"].astype(float).fillna(60).median()
    worst = timing.sort_values(["late_onsets", "dropped_frames", "worst_onset_error_ms"], ascending=False)
    return {
        "runs": len(timing),
        "totals": timing[["onsets", "late_onsets", "dropped_frames", "missed_responses"]].sum(),
        "figure": figures.onset_errors(errors_ms, frame_ms) if errors_ms else None,
        "worst": worst.head(_WORST_RUNS).to_dict("records"),
    }
