"""Writes results as TSV files, each with a JSON description of its columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.results import FamilyResults, measures_of
from trialrig.experiments.study.files import write_json, write_tsv

DESCRIPTIONS = {
    "participant": "The participant's id.",
    "condition": "The condition. Each is fitted by itself.",
    "session": "The session's label.",
    "trial": "The trial's number.",
    "model": "The model, as family.variant.",
    "status": "ok, or why this fit should be doubted.",
    "n_trials": "Trials with a response.",
    "n_parameters": "Free parameters.",
    "n_series": "Participants times conditions for which every model has a score.",
    "loglik": "Log likelihood at the estimate.",
    "log_joint": "Log likelihood plus log prior at the posterior mode, on the unbounded scale.",
    "log_evidence": "Laplace approximation to the log marginal likelihood.",
    "aic": "Akaike's information criterion; lower is better.",
    "bic": "Bayesian information criterion; lower is better.",
    "evidence_gap": "Summed log evidence minus the best model's.",
    "evidence_gap_se": "Standard error of that gap over participants.",
    "best_for": "Series for which this model has the highest evidence.",
    "parameter": "The parameter's name.",
    "estimate": "The estimate, in the parameter's own units.",
    "se": "Its standard error, from the curvature at the estimate.",
    "low_95": "Lower end of the 95 % interval, normal on the unbounded scale.",
    "high_95": "Upper end of that interval.",
    "prediction": "The model's expected response before the trial; for two options, the chance of the second.",
    "task": "The run's BIDS task label.",
    "run": "The run's number.",
    "complete": "Whether the run reached its end.",
    "refresh_hz": "Measured refresh rate, or the clock's pace without vsync.",
    "vsync": "Whether flips waited for the refresh.",
    "onsets": "Screens that had a deadline.",
    "late_onsets": "Those more than three quarters of a frame from it.",
    "median_onset_error_ms": "Median distance from the deadline.",
    "worst_onset_error_ms": "Largest distance from the deadline.",
    "dropped_frames": "Refreshes that passed without a flip.",
    "missed_responses": "Choices that timed out.",
    "pulses": "Scanner pulses during the run, those of dummy volumes included.",
    "measured_tr_s": "Median time between volumes.",
}
_MODEL_COLUMN = "The model's state before the trial, or a quantity that follows from the trial's outcome."


def write_table(file: Path, table: pd.DataFrame, descriptions: Mapping[str, str] = DESCRIPTIONS) -> None:
    write_tsv(file, list(table), zip(*(table[column].tolist() for column in table), strict=True))
    write_json(
        file.with_suffix(".json"),
        {name: {"Description": descriptions.get(name, _MODEL_COLUMN)} for name in table},
    )


def write_results(folder: Path, results: Sequence[FamilyResults]) -> None:
    for name in ("fits", "estimates", "comparison") if results else ():
        write_table(folder / f"{name}.tsv", pd.concat([getattr(family, name) for family in results]))
    for family in results:
        for model, table in family.trajectories.items():
            write_table(folder / "trajectories" / f"{model}.tsv", table)
        if (module := measures_of(family.family)) and family.measures is not None:
            write_table(
                folder / "measures" / f"{family.family}.tsv",
                family.measures,
                DESCRIPTIONS | module.DESCRIPTIONS,
            )
