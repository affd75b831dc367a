"""The social, avoidance and spaceship tasks. Their participants' data are not here, so models stand in."""

from pathlib import Path

import numpy as np
from playing import simulated_logs

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.measures import avoidance, spaceship
from trialrig.analysis.models.catalogue import families, find_models

TITLE = "Social evaluation, avoidance and spaceship"
_PEOPLE = 20
Rows = list[tuple[str, str, str, bool]]


def _simulated(task: str) -> Dataset:
    return Dataset.of(simulated_logs(task, _PEOPLE), families()[task])


def _winner(task: str, data: Dataset, published: str) -> Rows:
    fits = sorted(fit_models(find_models([task]), data, "map"), key=lambda fit: -np.sum(fit.log_evidence))
    best, own = fits[0], next(fit for fit in fits if fit.model.name == f"{task}.{published}")
    what = f"{task}: best of {len(fits)} models by evidence, on {_PEOPLE} people simulated by it"
    ours = best.model.name.partition(".")[2]
    if best is own:
        return [(what, published, ours, True)]
    ours += f", by {np.mean(best.log_evidence - own.log_evidence):.1f} a person"
    kinds = own.model.group, best.model.group
    return [
        (what, published, ours, False),
        (f"{task}: the class of that winner", *kinds, kinds[0] == kinds[1]),
    ]


def _implied_parameters(
    name: str, loglik: float, bic: float, people: int, trials: int
) -> tuple[str, str, str, bool]:
    (model,) = find_models([name])
    ours = -2 * loglik + people * len(model.free) * np.log(trials)
    return (
        f"{name}: BIC from the published log likelihood and our parameter count",
        f"{bic:.2f}",
        f"{ours:.2f}",
        bool(abs(ours - bic) < 0.05),
    )


def rows(shared_data: Path) -> Rows:
    towns, belts = _simulated("avoidance"), _simulated("spaceship")
    avoided = avoidance.measures(towns.trials)
    early, middle, late = (
        avoided.filter(regex=f"^avoid_.*_{timing}$").to_numpy().mean()
        for timing in ("early", "middle", "late")
    )
    danger, safety = spaceship.measures(belts.trials)[["move_after_danger", "move_after_safety"]].mean()
    return [
        _implied_parameters("social.rw-asymmetric-start-bias", -9333.66, 21821.82, 100, 192),
        _implied_parameters("social.belief-split-mean-trait-initial", -9230.05, 22666.11, 100, 192),
        _implied_parameters("avoidance.beta-sticky-loss", -247845.36, 517825.94, 446, 1200),
        *_winner("social", _simulated("social"), "belief-split-mean-trait-initial"),
        *_winner("avoidance", towns, "beta-sticky-loss"),
        *_winner("spaceship", belts, "beta-sticky"),
        (
            "avoidance: share of steps at home with early, middle and late viruses, simulated",
            "falls in that order",
            f"{early:.2f}, {middle:.2f}, {late:.2f}",
            bool(early > middle > late),
        ),
        (
            "spaceship: move after danger and after safety, simulated",
            "larger after danger",
            f"{danger:.2f}, {safety:.2f}",
            bool(danger > safety),
        ),
        (
            "Fits, symptom slopes and parameter correlations of the real participants",
            "see the papers",
            "not tried: no data",
            False,
        ),
    ]
