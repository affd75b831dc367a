"""A normal-gamma belief about where each wheel stops, which leaks back towards its baseline."""

from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.models.maths import Number, sqrt, student_t_cdf, where
from trialrig.analysis.models.model import Learner
from trialrig.analysis.models.wheel.divergence import StudentT, bernoulli_kl, student_t_kl
from trialrig.analysis.models.wheel.trials import Decision, Trial, of_wheel, with_wheel


class Belief(NamedTuple):
    """`xi` is the mean, worth `k` spins. `psi2` is the sum of squares, worth `n` spins."""

    n: Number
    k: Number
    xi: Number
    psi2: Number

    def predictive(self) -> StudentT:
        return StudentT(self.xi, sqrt(self.psi2 * (self.k + 1) / (self.k * self.n)), self.n)

    def p_shock(self) -> Number:
        centre, scale, df = self.predictive()
        return student_t_cdf(-centre / scale, df)


class NormalGamma(Learner):
    class Parameters(NamedTuple):
        xi0_wide: Number
        xi0_narrow: Number
        psi0_wide: Number
        psi0_narrow: Number
        k0_wide: Number
        k0_narrow: Number
        n0_wide: Number
        n0_narrow: Number
        memory: Number
        tau: Number
        gamble_bias: Number
        initial_bias: Number
        has_initial_bias: Number

    # Each is a wheel's distance from its baseline. `n` and `k` grow alike, by the spins remembered.
    class State(NamedTuple):
        spins_low_wide: Number
        spins_low_narrow: Number
        spins_high_wide: Number
        spins_high_narrow: Number
        xi_gain_low_wide: Number
        xi_gain_low_narrow: Number
        xi_gain_high_wide: Number
        xi_gain_high_narrow: Number
        psi2_gain_low_wide: Number
        psi2_gain_low_narrow: Number
        psi2_gain_high_wide: Number
        psi2_gain_high_narrow: Number

    Trial = Trial

    def __init__(self, as_printed: bool) -> None:
        """The printed equation squares the distance from the updated mean, which is not conjugate."""
        self._as_printed = as_printed

    def start(self, p: Parameters) -> State:
        return self.State(*[0.0] * 12)

    def predict(self, p: Parameters, state: State, trial: Any) -> Decision:
        p_shock = _belief(p, state, trial).p_shock()
        first = p.has_initial_bias * (of_wheel(trial, state[:4]) == 0)
        advantage = where(first, p.initial_bias, trial.decline_risk - p_shock + p.gamble_bias)
        return Decision(advantage / p.tau, p_shock)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        spins, xi_gain, psi2_gain = (p.memory * gain for gain in _gains(state, trial))
        baseline = _baseline(p, trial)
        error = trial.angle - (baseline.xi + xi_gain)
        rate = 1 / (baseline.k + spins + 1)
        squared = error * (1 - rate) if self._as_printed else error
        return self.State(
            *with_wheel(trial, state[:4], spins + 1),
            *with_wheel(trial, state[4:8], xi_gain + rate * error),
            *with_wheel(trial, state[8:], psi2_gain + (1 - rate) * squared * squared),
        )

    def quantities(self, p: Parameters, state: State, trial: Any) -> dict[str, Number]:
        before, after = _belief(p, state, trial), _belief(p, self.update(p, state, trial), trial)
        p_shock, p_shock_after = before.p_shock(), after.p_shock()
        return {
            **before._asdict(),
            "scale": before.predictive().scale,
            "p_shock": p_shock,
            "p_shock_after": p_shock_after,
            "expected_value": 1 - p_shock,
            "prediction_error": np.less(trial.angle, 0) - p_shock,
            "angle_error": trial.angle - before.xi,
            "kl": student_t_kl(after.predictive(), before.predictive()),
            "kl_bernoulli": bernoulli_kl(p_shock_after, p_shock),
        }


def _gains(state: NormalGamma.State, trial: Trial) -> list[Number]:
    return [of_wheel(trial, state[first : first + 4]) for first in (0, 4, 8)]


def _baseline(p: NormalGamma.Parameters, trial: Trial) -> Belief:
    psi0 = where(trial.narrow, p.psi0_narrow, p.psi0_wide)
    return Belief(
        where(trial.narrow, p.n0_narrow, p.n0_wide),
        where(trial.narrow, p.k0_narrow, p.k0_wide),
        where(trial.narrow, p.xi0_narrow, p.xi0_wide),
        psi0 * psi0,
    )


def _belief(p: NormalGamma.Parameters, state: NormalGamma.State, trial: Trial) -> Belief:
    (spins, xi_gain, psi2_gain), baseline = _gains(state, trial), _baseline(p, trial)
    return Belief(baseline.n + spins, baseline.k + spins, baseline.xi + xi_gain, baseline.psi2 + psi2_gain)
