"""The models of social evaluation learning (Hopkins 2021, chapter 4)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trialrig.analysis.models.distributions import Distribution
from trialrig.analysis.models.maths import Number
from trialrig.analysis.models.model import Family, Model, Role, lifelike_rt_s
from trialrig.analysis.models.social.associative import associative_models
from trialrig.analysis.models.social.beliefs import belief_models
from trialrig.experiments.engine.interfaces import Answer


class Social(Family):
    name = "social"
    roles = (
        Role("choice", "success"),
        Role("outcome", "success"),
        Role("about_self", "success"),
        Role("persona", "number"),
    )
    options = {"variant": ("thesis", "released")}
    restart_on = ("persona", "about_self")

    def variants(self, settings: Mapping[str, Any]) -> list[Model]:
        return [*associative_models(settings["variant"]), *belief_models()]

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        choice, outcome, about_self = roles["choice"], roles["outcome"], roles["about_self"]
        return {
            "response": choice,
            "positive_correct": 1 - abs(choice - outcome),
            "about_self": about_self,
            "scored": np.isfinite(about_self),
            "learned": np.isfinite(choice + outcome + about_self),
        }

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer | None:
        if action.screen == "rating":
            return Answer(10 * round(10 * float(distribution.mean())), lifelike_rt_s(rng))
        return Answer(int(distribution.sample(rng)), lifelike_rt_s(rng)) if action.screen == "words" else None


FAMILY = Social()
