"""Hopkins's (2021) wheel figures. The data are not public, so the group results rest on simulated people."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from playing import simulated_logs
from scipy import stats

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.measures.wheel import measures
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.wheel import FAMILY
from trialrig.analysis.readers.studies import as_roles
from trialrig.experiments.tasks.wheel.schedule import stopping_angles
from trialrig.experiments.tasks.wheel.settings import PRESETS

TITLE = "Wheel of Misfortune"
Row = tuple[str, str, str, bool]
_PEOPLE, _VALID_TRIALS = 39, 155.6
# Summed log likelihood, AIC and BIC of the best model of each kind.
_PRINTED = {
    "wheel.bayes-shared-bias": (-2717.64, 5981.28, 6813.19),
    "wheel.assoc-outcome-bias-boost": (-3115.64, 6621.29, 7215.51),
}
# F of risk, then of width.
_EFFECTS = {"gamble_rate": (6.77, 0.13), "accuracy": (33.56, 0.68), "overall_rating": (13.71, 0.40)}


def _risks() -> list[Row]:
    found = []
    for preset, wheels in PRESETS.items():
        shares = [float(np.mean(stopping_angles(wheel, 40) < 0)) for wheel in wheels.values()]
        ours = ", ".join(f"{share:.2f}" for share in shares)
        found.append(
            (
                f"Risks of the wheels, `{preset}`",
                "0.15, 0.15, 0.35, 0.35",
                ours,
                shares == [0.15, 0.15, 0.35, 0.35],
            )
        )
    return found


def _criteria() -> list[Row]:
    found = []
    for model, (loglik, *printed) in zip(find_models(_PRINTED), _PRINTED.values(), strict=True):
        ours = [-2 * loglik + _PEOPLE * len(model.free) * cost for cost in (2, math.log(_VALID_TRIALS))]
        what = f"{model.name}: AIC / BIC from the printed likelihood and our parameters"
        pair = "{:.0f} / {:.0f}".format
        found.append((what, pair(*printed), pair(*ours), bool(np.allclose(ours, printed, atol=1))))
    return found


def _effects(trials: pd.DataFrame) -> list[Row]:
    table, critical, found = measures(trials), stats.f.isf(0.05, 1, _PEOPLE - 1), []
    for measure, printed in _EFFECTS.items():
        cells = table[[f"{measure}_{wheel}" for wheel in PRESETS["matched"]]].to_numpy()
        for factor, contrast, theirs in zip(
            ("risk", "width"), ([1, 1, -1, -1], [1, -1, 1, -1]), printed, strict=True
        ):
            ours = stats.ttest_1samp(cells @ contrast, 0).statistic ** 2
            what = f"Simulated: effect of {factor} on {measure}, F (agrees if as significant or not)"
            found.append(
                (what, f"{theirs:.2f}", f"{ours:.2f}", bool((ours > critical) == (theirs > critical)))
            )
    return found


def rows(shared_data: Path) -> list[Row]:
    trials = as_roles(simulated_logs("wheel", _PEOPLE), FAMILY)
    bayesian, associative = (
        float((len(fit.model.free) * np.log(fit.n_trials) - 2 * fit.loglik).sum())
        for fit in fit_models(find_models(_PRINTED), Dataset.of(trials, FAMILY), "ml")
    )
    what = "Simulated from the Bayesian winner: its BIC / the best associative model's"
    winner = (what, "6813 / 7216", f"{bayesian:.0f} / {associative:.0f}", bayesian < associative)
    return [*_risks(), *_criteria(), winner, *_effects(trials)]
