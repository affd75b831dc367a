"""The 24 associative models of Hopkins (2021, table S4.1): the chosen word's value follows its feedback."""

from typing import Any, NamedTuple

from trialrig.analysis.models.distributions import Bernoulli
from trialrig.analysis.models.maths import Number, where
from trialrig.analysis.models.model import Learner, Model
from trialrig.analysis.models.priors import Beta, Prior
from trialrig.analysis.models.social.trial import Trial, by_referent


class Associative(Learner):
    """Equations 16 and 17."""

    class Parameters(NamedTuple):
        rate_self_pos: Number
        rate_self_neg: Number
        rate_other_pos: Number
        rate_other_neg: Number
        q0_self: Number
        q0_other: Number
        rho_self: Number
        rho_other: Number
        tau: Number

    class State(NamedTuple):
        # Counted from q0, which depends on who is judged.
        gain_positive: Number
        value_negative: Number

    Trial = Trial

    def start(self, p: Parameters) -> State:
        return self.State(0.0, 0.0)

    def predict(self, p: Parameters, state: State, trial: Any) -> Bernoulli:
        rho = by_referent(trial, p.rho_self, p.rho_other)
        return Bernoulli((_value_positive(p, state, trial) + rho - state.value_negative) / p.tau)

    def update(self, p: Parameters, state: State, trial: Any) -> State:
        change = self.change(p, state, trial)
        return self.State(
            gain_positive=state.gain_positive + trial.response * change,
            value_negative=state.value_negative + (1 - trial.response) * change,
        )

    def change(self, p: Parameters, state: State, trial: Any) -> Number:
        """Of the chosen word's value. The word that was correct picks the rate, whatever was chosen."""
        rate = where(
            trial.positive_correct > 0.5,
            by_referent(trial, p.rate_self_pos, p.rate_other_pos),
            by_referent(trial, p.rate_self_neg, p.rate_other_neg),
        )
        return rate * _prediction_error(p, state, trial)

    def quantities(self, p: Any, state: Any, trial: Any) -> dict[str, Number]:
        return {
            "value_positive": _value_positive(p, state, trial),
            "prediction_error": _prediction_error(p, state, trial),
            "value_change": self.change(p, state, trial),
        }


class Released(Associative):
    """As in the author's Stan file: tau multiplies, and rho joins the chosen value after a positive word."""

    def predict(self, p: Any, state: Any, trial: Any) -> Bernoulli:
        return Bernoulli(p.tau * (_value_positive(p, state, trial) - state.value_negative))

    def change(self, p: Any, state: Any, trial: Any) -> Number:
        return super().change(p, state, trial) + trial.positive_correct * by_referent(
            trial, p.rho_self, p.rho_other
        )


def _value_positive(p: Any, state: Any, trial: Trial) -> Number:
    return by_referent(trial, p.q0_self, p.q0_other) + state.gain_positive


def _prediction_error(p: Any, state: Any, trial: Trial) -> Number:
    reward = (2 * trial.response - 1) * (2 * trial.positive_correct - 1)
    return reward - where(trial.response > 0.5, _value_positive(p, state, trial), state.value_negative)


_CELLS = ("rate_self_pos", "rate_self_neg", "rate_other_pos", "rate_other_neg")
# In the paper's order. Name: the free rate behind each of the four cells, and the rows that it contains.
_RATES = {
    "valence": (("rate_pos", "rate_neg", "rate_pos", "rate_neg"), ()),
    "four-rates": (_CELLS, ("valence", "asymmetric")),
    "asymmetric": (("rate_self_pos", "rate_self_neg", "rate_other", "rate_other"), ("self-positive",)),
    "self-positive": (("rate_self_pos", "rate_rest", "rate_rest", "rate_rest"), ()),
}
_BIASES = {
    "": ((), ()),
    "-start": (("q0",), ("",)),
    "-self-start": (("q0_self",), ("",)),
    "-bias": (("rho",), ("",)),
    "-self-bias": (("rho_self",), ("",)),
    "-start-bias": (("q0", "rho"), ("-start", "-bias")),
}
# By the family's `variant`: the learner, the prior of tau, and its typical value.
_FORMS = {
    "thesis": (Associative(), Beta(b=9, low=0.01, high=10), 0.45),
    "released": (Released(), Beta(b=2, high=10), 2.2),
}


def associative_models(form: str) -> list[Model]:
    learner, tau, typical_tau = _FORMS[form]
    models = []
    for rates_name, (rates, fewer_rates) in _RATES.items():
        for suffix, (biases, fewer_biases) in _BIASES.items():
            free: dict[str, Prior] = dict.fromkeys(rates, Beta()) | dict.fromkeys(
                biases, Beta(low=-1, high=1)
            )
            tied = {cell: rate for cell, rate in zip(_CELLS, rates, strict=True) if cell != rate}
            tied |= {f"{bias}_{who}": bias for bias in biases if "_" not in bias for who in ("self", "other")}
            nests = [f"{name}{suffix}" for name in fewer_rates] + [
                f"{rates_name}{less}" for less in fewer_biases
            ]
            models.append(
                Model(
                    f"social.rw-{rates_name}{suffix}",
                    learner,
                    free | {"tau": tau},
                    dict.fromkeys(("q0_self", "q0_other", "rho_self", "rho_other"), 0.0),
                    tied,
                    nests=[f"social.rw-{name}" for name in nests],
                    typical=dict.fromkeys(rates, 0.2) | dict.fromkeys(biases, 0.08) | {"tau": typical_tau},
                    group="associative",
                )
            )
    return models
