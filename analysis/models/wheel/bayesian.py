"""A normal-gamma belief about where each wheel stops, which leaks back towards its baseline."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from trialrig.analysis.models.maths import Number, sqrt, student_t_cdf, where
from trialrig.analysis.models.model import Learner, Model
from trialrig.analysis.models.wheel.divergence import StudentT, bernoulli_kl, student_t_kl
from trialrig.analysis.models.wheel.trials import Decision, Trial, of_wheel, with_wheel

if TYPE_CHECKING:
    from trialrig.analysis.fitting.dataset import Dataset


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


class Gains(NamedTuple):
    """A wheel's distance from its baseline. `n` and `k` grow alike, by the spins remembered."""

    spins: Number
    xi: Number
    psi2: Number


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

    # The `Gains` of each wheel.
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
        self._wheel = OneWheel(as_printed)

    def start(self, p: Parameters) -> State:
        return self.State(*[0.0] * 12)

    def predict(self, p: Parameters, state: State, trial: Any) -> Decision:
        return self._wheel.predict(p, _gains(state, trial), trial)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        spins, xi, psi2 = self._wheel.update(p, _gains(state, trial), trial)
        return self.State(
            *with_wheel(trial, state[:4], spins),
            *with_wheel(trial, state[4:8], xi),
            *with_wheel(trial, state[8:], psi2),
        )

    def for_kernel(self, model: Model, dataset: Dataset) -> tuple[Learner, Dataset]:
        """The wheels teach nothing about each other, so each one's trials can run by themselves."""
        if type(self) is not NormalGamma:
            # A lab's subclass has rules of its own.
            return self, dataset
        fields = dataset.fields
        # A restart is kept even if it is idle, so that every series has a row.
        kept = np.flatnonzero(fields["restart"] + fields["scored"] + fields["learned"])
        stretch = (4 * np.cumsum(fields["restart"]) + np.nan_to_num(2 * fields["high"] + fields["narrow"]))[
            kept
        ]
        order = np.argsort(stretch, kind="stable")
        rows = {name: values[kept[order]] for name, values in fields.items()}
        rows |= {"place": kept[order].astype(float), "restart": np.sign(np.diff(stretch[order], prepend=-1))}
        return self._wheel, replace(dataset, bounds=np.searchsorted(kept, dataset.bounds), fields=rows)

    def quantities(self, p: Parameters, state: State, trial: Any) -> dict[str, Number]:
        gains = _gains(state, trial)
        before, after = _belief(p, gains, trial), _belief(p, self._wheel.update(p, gains, trial), trial)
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


class OneWheel(Learner):
    Parameters, Trial, stretches = NormalGamma.Parameters, Trial, 4

    def __init__(self, as_printed: bool) -> None:
        """The printed equation squares the distance from the updated mean, which is not conjugate."""
        self._as_printed = as_printed

    def start(self, p: Any) -> Gains:
        return Gains(0.0, 0.0, 0.0)

    def predict(self, p: Any, state: Gains, trial: Any) -> Decision:
        p_shock = _belief(p, state, trial).p_shock()
        first = p.has_initial_bias * (state.spins == 0)
        advantage = where(first, p.initial_bias, trial.decline_risk - p_shock + p.gamble_bias)
        return Decision(advantage / p.tau, p_shock)

    def update(self, p: Any, state: Gains, trial: Any) -> Gains:
        spins, xi, psi2 = (p.memory * gain for gain in state)
        baseline = _baseline(p, trial)
        error = trial.angle - (baseline.xi + xi)
        rate = 1 / (baseline.k + spins + 1)
        squared = error * (1 - rate) if self._as_printed else error
        return Gains(spins + 1, xi + rate * error, psi2 + (1 - rate) * squared * squared)


def _gains(state: NormalGamma.State, trial: Trial) -> Gains:
    return Gains(*(of_wheel(trial, state[first : first + 4]) for first in (0, 4, 8)))


def _baseline(p: NormalGamma.Parameters, trial: Trial) -> Belief:
    psi0 = where(trial.narrow, p.psi0_narrow, p.psi0_wide)
    return Belief(
        where(trial.narrow, p.n0_narrow, p.n0_wide),
        where(trial.narrow, p.k0_narrow, p.k0_wide),
        where(trial.narrow, p.xi0_narrow, p.xi0_wide),
        psi0 * psi0,
    )


def _belief(p: NormalGamma.Parameters, gains: Gains, trial: Trial) -> Belief:
    (spins, xi_gain, psi2_gain), baseline = gains, _baseline(p, trial)
    return Belief(baseline.n + spins, baseline.k + spins, baseline.xi + xi_gain, baseline.psi2 + psi2_gain)
