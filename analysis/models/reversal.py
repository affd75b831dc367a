"""The four reversal-learning models of Luo et al. (2023)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.models.distributions import Bernoulli, Distribution
from trialrig.analysis.models.maths import Number, where
from trialrig.analysis.models.model import Family, Learner, Model, Role, lifelike_rt_s
from trialrig.analysis.models.priors import Beta, Gamma, Normal, Prior
from trialrig.experiments.engine.interfaces import Answer


class Trial(NamedTuple):
    response: Number  # 1 if option 2 was chosen, 0 if option 1
    reward: Number
    side_of_2: Number  # +1 if option 2 stood on the right, -1 on the left


class DeltaRule(Learner):
    """Models 1-3: the chosen option's value moves towards its outcome."""

    class Parameters(NamedTuple):
        alpha_rew: Number
        alpha_pun: Number
        tau_reinf: Number
        tau_stick: Number
        tau_side: Number
        initial_value: Number

    class State(NamedTuple):
        value_1: Number
        value_2: Number
        last_option: Number  # +1 after option 2, -1 after option 1, 0 at first
        last_side: Number

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(p.initial_value, p.initial_value, 0.0, 0.0)

    def predict(self, p: Parameters, state: State, trial: Any) -> Bernoulli:
        stickiness = p.tau_stick * state.last_option + p.tau_side * state.last_side * trial.side_of_2
        return Bernoulli(p.tau_reinf * (state.value_2 - state.value_1) + stickiness)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        rate = trial.reward * p.alpha_rew + (1 - trial.reward) * p.alpha_pun
        option = 2 * trial.response - 1
        return self.State(
            value_1=state.value_1 + (1 - trial.response) * rate * (trial.reward - state.value_1),
            value_2=state.value_2 + trial.response * rate * (trial.reward - state.value_2),
            last_option=option,
            last_side=option * trial.side_of_2,
        )

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        return _prediction_error(state, trial)


class ExperienceWeighted(Learner):
    """Model 4: an option's value grows harder to move as it is chosen more."""

    class Parameters(NamedTuple):
        phi: Number
        rho: Number
        beta: Number
        initial_value: Number
        initial_experience: Number

    class State(NamedTuple):
        value_1: Number
        value_2: Number
        experience_1: Number
        experience_2: Number

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(p.initial_value, p.initial_value, p.initial_experience, p.initial_experience)

    def predict(self, p: Parameters, state: State, trial: Any) -> Bernoulli:
        return Bernoulli(p.beta * (state.value_2 - state.value_1))

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        second = trial.response > 0.5
        before = where(second, state.experience_2, state.experience_1)
        experience = p.rho * before + 1
        value = (p.phi * where(second, state.value_2, state.value_1) * before + trial.reward) / experience
        return self.State(
            value_1=where(second, state.value_1, value),
            value_2=where(second, value, state.value_2),
            experience_1=where(second, state.experience_1, experience),
            experience_2=where(second, experience, state.experience_2),
        )

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        return _prediction_error(state, trial)


def _prediction_error(state: Any, trial: Any) -> dict[str, Number]:
    chosen_value = where(trial.response > 0.5, state.value_2, state.value_1)
    return {"chosen_value": chosen_value, "prediction_error": trial.reward - chosen_value}


RATE, SENSITIVITY, STICKINESS = Beta(a=1.2, b=1.2), Gamma(shape=4.82, rate=0.88), Normal(mean=0, sd=1)
_DELTA_RULE, _EXPERIENCE_WEIGHTED = DeltaRule(), ExperienceWeighted()


class Reversal(Family):
    name = "reversal"
    roles = (
        Role("choice", "option"),
        Role("outcome", "success"),
        Role("left_option", "option", required=False),
    )
    options = {"stickiness": ("option", "side", "both")}

    def variants(self, settings: Mapping[str, Any]) -> list[Model]:
        acts_on = {"option": ["tau_stick"], "side": ["tau_side"], "both": ["tau_stick", "tau_side"]}
        sticky: dict[str, Prior] = dict.fromkeys(acts_on[settings["stickiness"]], STICKINESS)
        two_rates: dict[str, Prior] = {"alpha_rew": RATE, "alpha_pun": RATE, "tau_reinf": SENSITIVITY}
        fixed = {"tau_stick": 0.0, "tau_side": 0.0, "initial_value": 0.0}
        # Real people learn faster from losses and often switch. A near-perfect player tells no model from another.
        typical = {"alpha_rew": 0.35, "alpha_pun": 0.8, "alpha": 0.8, "tau_reinf": 4.2, "tau_stick": 0.5}
        return [
            Model("reversal.two-rates", _DELTA_RULE, two_rates, fixed, typical=typical),
            Model(
                "reversal.two-rates-sticky",
                _DELTA_RULE,
                two_rates | sticky,
                fixed,
                nests=("reversal.two-rates", "reversal.one-rate-sticky"),
                typical=typical,
            ),
            Model(
                "reversal.one-rate-sticky",
                _DELTA_RULE,
                {"alpha": RATE, "tau_reinf": SENSITIVITY, **sticky},
                fixed,
                tied={"alpha_rew": "alpha", "alpha_pun": "alpha"},
                typical=typical,
            ),
            Model(
                "reversal.ewa",
                _EXPERIENCE_WEIGHTED,
                {"phi": RATE, "rho": RATE, "beta": SENSITIVITY},
                {"initial_value": 0.0, "initial_experience": 1.0},
                typical={"phi": 0.4, "rho": 0.7, "beta": 4.2},
            ),
        ]

    def needs(self, model: Model) -> list[str]:
        return ["left_option"] if "tau_side" in model.free else []

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        choice, outcome = roles["choice"], roles["outcome"]
        return {
            "response": choice,
            "reward": outcome,
            "side_of_2": where(roles["left_option"] == 1, -1.0, 1.0),
            "learned": np.isfinite(choice + outcome),
        }

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer:
        return Answer(1 + int(distribution.sample(rng)), lifelike_rt_s(rng))


FAMILY = Reversal()
