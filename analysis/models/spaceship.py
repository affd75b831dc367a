"""The seven models of Wise and Dolan (2020): where the ship waits, given what each zone has held."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.models.distributions import BetaResponse, Distribution
from trialrig.analysis.models.evidence import Evidence, above_zero, belief_quantities
from trialrig.analysis.models.maths import Number, power, sigmoid, sqrt, where
from trialrig.analysis.models.model import Family, Learner, Model, Role
from trialrig.analysis.models.priors import Beta, LogNormal, Prior
from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Answer

# A Beta has no density at the walls. This is the usual (y(n - 1) + 1/2) / n, with the task's n.
_MARGIN = 0.5 / 240
# These keep evidence that has leaked away, and a mean at a wall, from reaching 0.
_LEAST_EVIDENCE, _LEAST_SHARE = 1e-60, 1e-12


class Trial(NamedTuple):
    response: Number  # the height, from the bottom
    gap_top: Number
    gap_bottom: Number


def _weights(omega: Number, trial: Trial) -> tuple[Number, Number]:
    """How much the top and the bottom teach: the zone that the ship was not in counts for less."""
    at_top = trial.response > 0.5
    return where(at_top, 1.0, omega), where(at_top, omega, 1.0)


def _position(centre: Number, phi: Number) -> BetaResponse:
    return BetaResponse(_LEAST_SHARE + (1 - 2 * _LEAST_SHARE) * centre, phi)


class LeakyBeta(Learner):
    """Each zone gathers evidence of safety and of threat, and both leak away."""

    class Parameters(NamedTuple):
        tau_safe: Number
        tau_threat: Number
        leak: Number
        omega: Number
        temperature: Number
        stickiness: Number
        variance_weight: Number
        optimism: Number
        # 1 if the position is the plain difference between the zones, 0 if its sigmoid.
        linear: Number
        phi: Number

    class State(NamedTuple):
        safe_top: Number
        threat_top: Number
        safe_bottom: Number
        threat_bottom: Number
        last_side: Number  # +1 after the top, -1 after the bottom, 0 at first

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(1.0, 1.0, 1.0, 1.0, 0.0)

    def predict(self, p: Parameters, state: State, trial: Any) -> BetaResponse:
        top, bottom = _zones(state)

        def value(zone: Evidence, was_chosen: Number) -> Number:
            doubt = zone.variance() / (top.variance() + bottom.variance())
            # The optimist's bonus fills at most the room that is left below 1.
            room = zone.con / (zone.pro + zone.con)
            bonus = room * (1 - above_zero(1 - p.optimism * sqrt(zone.variance()) / room))
            safety = zone.mean() * (1 - p.variance_weight * doubt) + bonus
            return power(safety, where(was_chosen, p.stickiness, 1.0))

        difference = value(top, state.last_side > 0.5) - value(bottom, state.last_side < -0.5)
        return _position(
            where(p.linear > 0.5, (difference + 1) / 2, sigmoid(difference / p.temperature)), p.phi
        )

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        top, bottom = _weights(p.omega, trial)
        kept = 1 - p.leak
        return self.State(
            safe_top=kept * state.safe_top + p.tau_safe * trial.gap_top * top,
            threat_top=kept * state.threat_top + p.tau_threat * (1 - trial.gap_top) * top,
            safe_bottom=kept * state.safe_bottom + p.tau_safe * trial.gap_bottom * bottom,
            threat_bottom=kept * state.threat_bottom + p.tau_threat * (1 - trial.gap_bottom) * bottom,
            last_side=where(trial.response > 0.5, 1.0, -1.0),
        )

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        (top, bottom), (next_top, next_bottom) = _zones(state), _zones(self.update(p, state, trial))
        return belief_quantities(top, next_top, trial.gap_top, "_top") | belief_quantities(
            bottom, next_bottom, trial.gap_bottom, "_bottom"
        )


def _zones(state: LeakyBeta.State) -> tuple[Evidence, Evidence]:
    return (
        Evidence(state.safe_top + _LEAST_EVIDENCE, state.threat_top + _LEAST_EVIDENCE),
        Evidence(state.safe_bottom + _LEAST_EVIDENCE, state.threat_bottom + _LEAST_EVIDENCE),
    )


class DeltaRule(Learner):
    """Each zone's safety moves towards what it held."""

    class Parameters(NamedTuple):
        rate_safe: Number
        rate_threat: Number
        omega: Number
        temperature: Number
        phi: Number

    class State(NamedTuple):
        safety_top: Number
        safety_bottom: Number

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(0.5, 0.5)

    def predict(self, p: Parameters, state: State, trial: Any) -> BetaResponse:
        return _position(sigmoid((state.safety_top - state.safety_bottom) / p.temperature), p.phi)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        def moved(safety: Number, gap: Number, weight: Number) -> Number:
            return safety + where(gap > 0.5, p.rate_safe, p.rate_threat) * weight * (gap - safety)

        top, bottom = _weights(p.omega, trial)
        return self.State(
            moved(state.safety_top, trial.gap_top, top), moved(state.safety_bottom, trial.gap_bottom, bottom)
        )

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        return {
            "prediction_error_top": trial.gap_top - state.safety_top,
            "prediction_error_bottom": trial.gap_bottom - state.safety_bottom,
        }


_LEAKY_BETA, _DELTA_RULE = LeakyBeta(), DeltaRule()
_PRIORS: dict[str, Prior] = {
    **dict.fromkeys(("tau_safe", "tau_threat", "rate", "rate_safe", "rate_threat"), Beta()),
    **dict.fromkeys(("leak", "omega"), Beta(low=0.01, high=0.9)),
    **dict.fromkeys(("temperature", "stickiness"), Beta(low=0.01)),
    **dict.fromkeys(("variance_weight", "optimism"), Beta(high=0.9)),
    "phi": LogNormal(mean=2, sd=1.5),
}
_OFF = {"temperature": 1.0, "stickiness": 1.0, "variance_weight": 0.0, "optimism": 0.0, "linear": 0.0}
_TYPICAL = {
    "tau_safe": 0.4,
    "tau_threat": 0.6,
    "leak": 0.35,
    "omega": 0.5,
    "temperature": 0.35,
    "stickiness": 0.5,
}


def _row(name: str, learner: Learner, free: Sequence[str], **more: Any) -> Model:
    priors = {parameter: _PRIORS[parameter] for parameter in (*free, "omega", "phi")}
    return Model(
        f"spaceship.{name}", learner, priors, typical=_TYPICAL | {"phi": 10}, shared=("phi",), **more
    )


class Spaceship(Family):
    name = "spaceship"
    roles = (Role("position", "number"), Role("gap_top", "success"), Role("gap_bottom", "success"))
    chance_loglik = None

    def variants(self, settings: Mapping[str, Any]) -> list[Model]:
        evidence = ("tau_safe", "tau_threat", "leak")
        extras = {"variance": "variance_weight", "optimistic": "optimism", "sticky": "stickiness"}
        return [
            _row("beta-linear", _LEAKY_BETA, evidence, fixed=_OFF | {"linear": 1.0}),
            _row("beta", _LEAKY_BETA, (*evidence, "temperature"), fixed=_OFF),
            *(
                _row(
                    f"beta-{name}",
                    _LEAKY_BETA,
                    (*evidence, "temperature", extra),
                    fixed=_OFF,
                    nests=["spaceship.beta"],
                )
                for name, extra in extras.items()
            ),
            _row(
                "rw", _DELTA_RULE, ("rate", "temperature"), tied={"rate_safe": "rate", "rate_threat": "rate"}
            ),
            _row(
                "rw-two-rates",
                _DELTA_RULE,
                ("rate_safe", "rate_threat", "temperature"),
                nests=["spaceship.rw"],
            ),
        ]

    def encode(self, roles: Mapping[str, Number]) -> dict[str, Number]:
        position, top, bottom = roles["position"], roles["gap_top"], roles["gap_bottom"]
        if np.any((position < 0) | (position > 1)):
            raise InputError(
                "The spaceship's position should run from 0 at the bottom to 1 at the top, but it runs from "
                f"{np.nanmin(position):g} to {np.nanmax(position):g}. Rescale that column."
            )
        return {
            "response": _MARGIN + (1 - 2 * _MARGIN) * position,
            "gap_top": top,
            "gap_bottom": bottom,
            "learned": np.isfinite(position + top + bottom),
        }

    def answer(self, action: Any, distribution: Distribution, rng: np.random.Generator) -> Answer | None:
        if action.screen != "approach":
            return None
        return Answer((float(distribution.sample(rng)) - _MARGIN) / (1 - 2 * _MARGIN), rt_s=0.0)


FAMILY = Spaceship()
