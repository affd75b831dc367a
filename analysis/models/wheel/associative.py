"""Each wheel's value moves towards +1 when it stops on its own colour, and towards -1 on red."""

from typing import Any, NamedTuple

from trialrig.analysis.models.maths import Number, where
from trialrig.analysis.models.model import Learner
from trialrig.analysis.models.wheel.trials import Decision, Trial, of_wheel, with_wheel


class Associative(Learner):
    class Parameters(NamedTuple):
        rate_shock_wide: Number
        rate_shock_narrow: Number
        rate_relief_wide: Number
        rate_relief_narrow: Number
        tau: Number
        q0: Number
        gamble_bias: Number
        certainty_boost: Number

    class State(NamedTuple):
        value_low_wide: Number
        value_low_narrow: Number
        value_high_wide: Number
        value_high_narrow: Number

    Trial = Trial

    def __init__(self, boosts_correct: bool) -> None:
        """On narrow wheels the boost goes to the gamble, or else to the option that is usually better."""
        self._boosts_correct = boosts_correct

    def start(self, p: Parameters) -> State:
        return self.State(p.q0, p.q0, p.q0, p.q0)

    def predict(self, p: Parameters, state: State, trial: Any) -> Decision:
        value = of_wheel(trial, state)
        boost = p.certainty_boost * trial.narrow * (1 - 2 * trial.high if self._boosts_correct else 1)
        declining = 1 - 2 * trial.decline_risk
        return Decision((value + p.gamble_bias + boost - declining) / p.tau, (1 - value) / 2)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        rate = where(
            trial.angle < 0,
            where(trial.narrow, p.rate_shock_narrow, p.rate_shock_wide),
            where(trial.narrow, p.rate_relief_narrow, p.rate_relief_wide),
        )
        value = of_wheel(trial, state)
        return self.State(*with_wheel(trial, state, value + rate * (_outcome(trial) - value)))

    def quantities(self, p: Parameters, state: State, trial: Any) -> dict[str, Number]:
        value = of_wheel(trial, state)
        return {"value": value, "p_shock": (1 - value) / 2, "prediction_error": _outcome(trial) - value}


def _outcome(trial: Trial) -> Number:
    return where(trial.angle < 0, -1.0, 1.0)
