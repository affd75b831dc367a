"""The eight leaky-beta and four associative models of the avoidance task (Hopkins 2021, chapter 5)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.models.distributions import Bernoulli, Distribution
from trialrig.analysis.models.evidence import Evidence, above_zero, belief_quantities
from trialrig.analysis.models.maths import Number, power, where
from trialrig.analysis.models.model import Family, Learner, Model, Role, lifelike_rt_s
from trialrig.analysis.models.priors import Beta, Prior
from trialrig.experiments.engine.interfaces import Answer


class Trial(NamedTuple):
    response: Number  # 1 for a walk
    cake: Number  # both are 0 at home
    virus: Number


class LeakyBeta(Learner):
    """Equations 46-50: leaking evidence of cakes and of viruses. Home is worth 0 and a cake 1."""

    class Parameters(NamedTuple):
        leak: Number
        tau_gain: Number
        tau_loss: Number
        temperature: Number
        apriori: Number
        s_forage: Number
        s_avoid: Number
        r_loss: Number

    class State(NamedTuple):
        cakes: Number
        viruses: Number
        last_choice: Number  # +1 after a walk, -1 after staying, 0 at first

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(1.0, 1.0, 0.0)

    def value(self, p: Parameters, state: State) -> Number:
        chance = Evidence(state.cakes, state.viruses).mean()
        gain = power(chance, where(state.last_choice > 0.5, p.s_forage, 1.0))
        loss = power(1 - chance, where(state.last_choice < -0.5, p.s_avoid, 1.0))
        return gain - p.r_loss * loss + p.apriori * (1 - state.last_choice * state.last_choice)

    def predict(self, p: Parameters, state: State, trial: Any) -> Bernoulli:
        return Bernoulli(self.value(p, state) / p.temperature)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        return self.State(
            cakes=1 + above_zero((1 - p.leak) * state.cakes + p.tau_gain * trial.cake - 1),
            viruses=1 + above_zero((1 - p.leak) * state.viruses + p.tau_loss * trial.virus - 1),
            last_choice=2 * trial.response - 1,
        )

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        after = self.update(p, state, trial)
        found = belief_quantities(
            Evidence(state.cakes, state.viruses), Evidence(after.cakes, after.viruses), trial.cake
        )
        return found | {
            "prediction_error": trial.response * found["prediction_error"],
            "value": self.value(p, state),
        }


class DeltaRule(Learner):
    """The value of a walk moves towards what it found."""

    class Parameters(NamedTuple):
        rate_gain: Number
        rate_loss: Number
        q0: Number
        temperature: Number
        s_forage: Number
        s_avoid: Number
        r_loss: Number

    class State(NamedTuple):
        value: Number
        last_choice: Number

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(p.q0, 0.0)

    def predict(self, p: Parameters, state: State, trial: Any) -> Bernoulli:
        habit = state.last_choice * where(state.last_choice > 0, p.s_forage, p.s_avoid)
        return Bernoulli((state.value + habit) / p.temperature)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        rate = trial.cake * p.rate_gain + trial.virus * p.rate_loss
        return self.State(state.value + rate * _prediction_error(p, state, trial), 2 * trial.response - 1)

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        return {"prediction_error": _prediction_error(p, state, trial)}


def _prediction_error(p: Any, state: Any, trial: Trial) -> Number:
    return trial.response * (trial.cake - p.r_loss * trial.virus - state.value)


_LEAKY_BETA, _DELTA_RULE = LeakyBeta(), DeltaRule()
# Flat priors over the wide ranges would pull estimates towards values that nobody has.
_TEMPERATURE, _UP_TO_TEN, _SIGNED = Beta(b=5, low=0.01, high=10), Beta(b=5, high=10), Beta(low=-1, high=1)
# Each rung adds to the one before: gains and losses apart, then sticky walking, then sticky staying.
_RUNGS = ("", "-valence", "-sticky", "-two-sticky")
_STICKY = ("s_forage", "s_avoid")
_TYPICAL = {"temperature": 0.3, "r_loss": 1.2, "s_forage": 0.45, "s_avoid": 0.6}


def _ladder(
    name: str, learner: Learner, speed: tuple[str, Prior], sticky: Prior, base: dict[str, Prior], **more: Any
) -> list[Model]:
    """Four models, each of which contains the one before. `name` has a {} for the rung."""
    both, prior = speed
    apart = (f"{both}_gain", f"{both}_loss")
    contained = more.pop("contains", None)
    models: list[Model] = []
    for rung, label in enumerate(_RUNGS):
        free = (
            dict.fromkeys(apart if rung else (both,), prior)
            | base
            | dict.fromkeys(_STICKY[: max(rung - 1, 0)], sticky)
        )
        nests = [model.name for model in models[-1:]] + ([contained[rung].name] if contained else [])
        tied = {} if rung else dict.fromkeys(apart, both)
        models.append(Model(f"avoidance.{name.format(label)}", learner, free, tied=tied, nests=nests, **more))
    return models


class Avoidance(Family):
    name = "avoidance"
    roles = (Role("choice", "success"), Role("outcome", "success"), Role("town", "number"))
    restart_on = ("town",)

    def variants(self, settings: Mapping[str, Any]) -> list[Model]:
        base: dict[str, Prior] = {"leak": Beta(), "temperature": _TEMPERATURE, "apriori": _SIGNED}
        beta: dict[str, Any] = {
            "learner": _LEAKY_BETA,
            "speed": ("tau", _UP_TO_TEN),
            "sticky": Beta(low=0.01),
            "fixed": {"s_forage": 1.0, "s_avoid": 1.0, "r_loss": 2.0},
            "typical": _TYPICAL | {"leak": 0.1, "apriori": 0.5, "tau": 1.5, "tau_gain": 1.5, "tau_loss": 1.8},
        }
        fixed_loss = _ladder("beta{}", base=base, **beta)
        return [
            *fixed_loss,
            *_ladder("beta{}-loss", base=base | {"r_loss": _UP_TO_TEN}, contains=fixed_loss, **beta),
            *_ladder(
                "rw{}",
                _DELTA_RULE,
                speed=("rate", Beta()),
                sticky=Beta(high=5),
                base={"q0": _SIGNED, "temperature": _TEMPERATURE, "r_loss": _UP_TO_TEN},
                fixed={"s_forage": 0.0, "s_avoid": 0.0},
                typical=_TYPICAL
                | {"rate": 0.3, "rate_gain": 0.3, "rate_loss": 0.35, "q0": 0.25, "s_avoid": 0.2},
            ),
        ]

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        choice, outcome = roles["choice"], roles["outcome"]
        cake, virus = where(choice == 1, outcome, 0.0), where(choice == 1, 1 - outcome, 0.0)
        return {"response": choice, "cake": cake, "virus": virus, "learned": np.isfinite(choice + cake)}

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer:
        return Answer(int(distribution.sample(rng)), lifelike_rt_s(rng))


FAMILY = Avoidance()
