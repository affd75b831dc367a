"""Equal-variance signal detection: the choices without their times."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.maths import Number, log, normal_cdf, where
from trialrig.analysis.models.model import Learner, Model
from trialrig.analysis.models.words.diffusion import Memoryless, NoState


class Probit(NamedTuple):
    """A positive response with the chance Phi(z), else a negative one. A time-out, 0, says nothing."""

    z: Number

    def log_density(self, response: Number) -> Number:
        chance = normal_cdf(where(response > 0, self.z, -self.z))
        # The floor is the precision of `normal_cdf`.
        return where(response == 0, np.nan, log(chance + 1e-15))

    def mean(self) -> Number:
        return normal_cdf(self.z)

    def sample(self, rng: np.random.Generator) -> Number:
        return np.sign(self.z + rng.normal(size=np.shape(self.z)))


class SignalDetection(Memoryless):
    """Stimulus 0 (threat) is the signal, and the negative response (threatening) reports it."""

    class Parameters(NamedTuple):
        d_prime: Number
        c: Number

    def predict(self, p: Parameters, state: NoState, trial: Any) -> Probit:
        return Probit(p.c + (trial.stimulus - 0.5) * p.d_prime)

    def for_kernel(self, model: Model, dataset: Dataset) -> tuple[Learner, Dataset]:
        answered = dataset.fields["scored"] * (dataset.fields["response"] != 0)
        return self, replace(dataset, fields={**dataset.fields, "scored": answered})
