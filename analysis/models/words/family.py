"""The variants of the words family, and how trials become their data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis.models.distributions import Distribution
from trialrig.analysis.models.maths import Number
from trialrig.analysis.models.model import Family, Model, Role, lifelike_rt_s
from trialrig.analysis.models.priors import Beta, Normal, Prior
from trialrig.analysis.models.words.coding import FASTEST_S, WORD_KINDS, code_trials, drift_names
from trialrig.analysis.models.words.detection import SignalDetection
from trialrig.analysis.models.words.diffusion import Diffusion, Drifts
from trialrig.analysis.models.words.wiener import NO_DEADLINE_S, Wiener
from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Answer

# Each is positive towards the correct answer. The upper boundary is "safe".
_WORD_DRIFTS: Drifts = (("v_threat", -1), ("v_neutral", 1))
_DRIFT = Normal(mean=0, sd=4)
_PROCESS: dict[str, Prior] = {
    "a": Beta(a=2, b=3, low=0.3, high=4),
    "ter": Beta(a=1.5, b=2, low=0.1, high=1),
    "zr": Beta(a=3, b=3, low=0.1, high=0.9),
}
_VARIATION: dict[str, Prior] = {
    "sv": Beta(a=1.5, b=3.5, high=4),
    "sz_share": Beta(a=1.5, b=3),
    "st_share": Beta(a=1.5, b=3),
}
_TYPICAL = {"a": 1.4, "ter": 0.5, "zr": 0.52, "sv": 1.0, "sz_share": 0.2, "st_share": 0.2}
_TYPICAL |= {"v_threat": 1.7, "v_neutral": 2.2, "v": 2.0, "d_prime": 2.4, "c": 0.3}
_DETECTION = SignalDetection()


class Words(Family):
    name = "words"
    roles = (
        Role("choice", "category", labels=("threat", "safe")),
        Role("rt", "number"),
        Role("stimulus", "category", required=False, labels=("threat", "neutral")),
        Role("deadline", "number", required=False),
    )
    options = {"criterion": ("likelihood", "chi-square")}

    def variants(self, settings: Mapping[str, Any]) -> list[Model]:
        diffusion = Diffusion(_WORD_DRIFTS, by_chi_square=settings["criterion"] == "chi-square")
        drifts = [name for name, _ in _WORD_DRIFTS]
        explains = "counts in bins of time, by chi-square" if diffusion.by_chi_square else "choices and times"
        detection: dict[str, Prior] = {"d_prime": Normal(mean=0, sd=4), "c": Normal(mean=0, sd=2)}
        return [
            Model("words.sdt", _DETECTION, detection, typical=_TYPICAL),
            Model(
                "words.ddm",
                diffusion,
                _PROCESS | dict.fromkeys(drifts, _DRIFT) | _VARIATION,
                nests=("words.ddm-one-drift",),
                typical=_TYPICAL,
                explains=explains,
            ),
            Model(
                "words.ddm-one-drift",
                diffusion,
                _PROCESS | {"v": _DRIFT} | _VARIATION,
                tied=dict.fromkeys(drifts, "v"),
                typical=_TYPICAL,
                explains=explains,
            ),
        ]

    def prepare(self, trials: pd.DataFrame, models: Sequence[Model]) -> tuple[pd.DataFrame, Sequence[Model]]:
        coded, kinds = code_trials(trials)
        if kinds == WORD_KINDS:
            return coded, models
        if len(kinds) != 2 and any(model.learner is _DETECTION for model in models):
            raise InputError(
                f"words.sdt needs two kinds of stimulus, and these trials have {len(kinds)}. Name their column "
                "with --column stimulus=NAME, or fit words.ddm alone."
            )
        return coded, [_with_drifts(model, drift_names(kinds)) for model in models]

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        choice, rt, stimulus, deadline = (roles[role.name] for role in self.roles)
        # Without a deadline there is no telling how long a missed trial had gone on, so it is dropped.
        timed_out = np.isnan(choice) & (deadline > 0)
        return {
            "response": np.where(timed_out, 0.0, (2 * choice - 1) * rt),
            "stimulus": stimulus,
            "deadline": np.where(deadline > 0, deadline, NO_DEADLINE_S),
            "scored": (timed_out | (rt >= FASTEST_S)) & np.isfinite(stimulus),
            "learned": np.isfinite(stimulus),
        }

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer | None:
        if action.screen != "word":
            return None
        response = float(distribution.sample(rng))
        rt_s = (abs(response) or NO_DEADLINE_S) if isinstance(distribution, Wiener) else lifelike_rt_s(rng)
        return Answer("safe" if response > 0 else "threat", rt_s)


def _with_drifts(model: Model, names: list[str]) -> Model:
    """For stimuli other than words: a drift for each, positive towards the upper boundary."""
    if not isinstance(model.learner, Diffusion):
        return model
    learner = Diffusion(tuple((name, 1) for name in names), model.learner.by_chi_square)
    if model.tied:
        return replace(model, learner=learner, tied=dict.fromkeys(names, "v"))
    priors = dict.fromkeys(names, _DRIFT) | {
        name: prior for name, prior in model.free.items() if not name.startswith("v_")
    }
    free = {name: priors[name] for name in learner.Parameters._fields if name in priors}
    return replace(model, learner=learner, free=free)
