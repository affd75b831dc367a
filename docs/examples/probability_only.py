"""Blain and Rutledge's (2020) `probability_only` model: one belief, that option 2 is the one that wins."""

from collections import namedtuple

from trialrig.analysis.models.distributions import Bernoulli
from trialrig.analysis.models.maths import where
from trialrig.analysis.models.model import Learner, Model
from trialrig.analysis.models.priors import Beta


class ProbabilityOnly(Learner):
    Parameters = namedtuple("Parameters", "alpha beta")
    State = namedtuple("State", "belief")
    Trial = namedtuple("Trial", "response reward")

    def start(self, p):
        return self.State(belief=0.5)

    def predict(self, p, state, trial):
        return Bernoulli(p.beta * (2 * state.belief - 1))

    def update(self, p, state, trial):
        second_won = where(trial.response > 0.5, trial.reward, 1 - trial.reward)
        return self.State(state.belief + p.alpha * (second_won - state.belief))


PRIORS = {"alpha": Beta(), "beta": Beta(high=50)}
MODELS = [Model("reversal.probability-only", ProbabilityOnly(), PRIORS, typical={"alpha": 0.3, "beta": 3})]
