"""Gathers findings, warnings, tables and figures, and fills the page's template."""

import importlib.metadata
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from trialrig.analysis.fitting.estimation import STARTS
from trialrig.analysis.readers.studies import StudyData
from trialrig.analysis.report import figures
from trialrig.analysis.results import FamilyResults, measures_of
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.timing import onset_errors_ms

_WORST_RUNS = 15


def write_report(
    file: Path,
    title: str,
    results: Sequence[FamilyResults],
    study: StudyData | None,
    timing: pd.DataFrame | None,
) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["number"] = _number
    warnings = [
        *(study.warnings if study else ()),
        *(text for family in results for text in _fit_warnings(family)),
    ]
    timed = study is not None and timing is not None and len(timing) > 0
    page = templates.get_template("report.html").render(
        title=title,
        study=study,
        warnings=warnings + (_timing_warnings(timing) if timed else []),
        families=[_family(family) for family in results],
        timing=_timing(study, timing) if study and timed else None,
        starts=STARTS,
        version=importlib.metadata.version("trialrig"),
    )
    write_whole(file, page.encode())


def _number(value: Any, decimals: int = 0) -> str:
    if value is None or not math.isfinite(value):
        return "n/a"
    return (
        f"{value:.2e}" if abs(value) > 1e9 else f"{value + 0.0:,.{decimals}f}".replace("-", "\N{MINUS SIGN}")
    )


def _finding(results: FamilyResults) -> str:
    table = results.comparison
    if table.empty:
        return "No participant could be fitted by every model."
    if len(table) == 1:
        return f"Only {results.best_model} was fitted."
    second = table.iloc[1]
    gap, error = -second["evidence_gap"], second["evidence_gap_se"]
    lead = f"{results.best_model} has the highest log evidence, {gap:,.1f} above {second['model']}"
    if math.isnan(error):
        return f"{lead}."
    return f"{lead} (standard error {error:,.1f}): " + (
        "a clear lead." if gap > 2 * error else "too close to call."
    )


def _fit_warnings(results: FamilyResults) -> list[str]:
    doubted = results.fits[results.fits["status"] != "ok"]
    reasons = doubted["status"].str.partition(":")[0] if len(doubted) else doubted["status"]
    total = len(results.fits) // len(results.models)
    return [
        f"{model}: {count} of {total} fits are flagged '{reason}'. See fits.tsv."
        for (model, reason), count in doubted.groupby(["model", reasons]).size().items()
    ]


def _timing_warnings(timing: pd.DataFrame) -> list[str]:
    unsynced, late = int(timing["vsync"].eq(False).sum()), int(timing["late_onsets"].sum())
    return [
        *(
            [f"Runs on a display without vsync, whose onsets are only approximate: {unsynced}."]
            if unsynced
            else []
        ),
        *(
            [
                f"{late} of {timing['onsets'].sum()} onsets missed their frame. The events files have the actual times."
            ]
            if late
            else []
        ),
    ]


def _summary(table: pd.DataFrame, name: str, value: str) -> list[dict[str, Any]]:
    groups = table.groupby([name, *(["condition"] if "condition" in table else [])], sort=False)[value]
    summary = {"n": groups.count(), "mean": groups.mean(), "sd": groups.std(), "median": groups.median()}
    rows: list[dict[str, Any]] = (
        pd.DataFrame(summary).reset_index().rename(columns={name: "name"}).to_dict("records")
    )
    return rows


def _family(results: FamilyResults) -> dict[str, Any]:
    best, module = results.best_model, measures_of(results.family)
    curves = module.curves(results.trials, results.trajectories[best]["prediction"]) if module else {}
    estimates = (
        results.estimates[results.estimates["model"] == best] if len(results.estimates) else results.estimates
    )
    measures = []
    if module and results.measures is not None:
        keys = [column for column in results.measures if column not in module.DESCRIPTIONS]
        measures = _summary(results.measures.melt(keys, var_name="measure"), "measure", "value")
    return {
        "results": results,
        "finding": _finding(results),
        "participants": results.trials["participant"].nunique(),
        "curves": [figures.learning_curves(results.trials, label, *pair) for label, pair in curves.items()],
        "measures": measures,
        "descriptions": module.DESCRIPTIONS if module else {},
        "comparison": results.comparison.to_dict("records"),
        "comparison_figure": figures.comparison(results.comparison) if len(results.comparison) > 1 else None,
        "estimates": _summary(estimates, "parameter", "estimate") if len(estimates) else [],
        "estimates_figure": figures.estimates(estimates) if len(estimates) else None,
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
