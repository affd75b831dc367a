"""Small data sets for the fitting tests, and a model whose posterior is known in closed form."""

import math
from collections import namedtuple
from typing import NamedTuple

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.model import Family, Learner, Model, Role
from trialrig.analysis.models.priors import Normal


def reversal_trials(lengths, seed=0, sticky=0.0):
    """Noisy delta-rule learners, written without the product. `sticky` may be given for each person."""
    rng, rows = np.random.default_rng(seed), []
    for person, (length, stick) in enumerate(
        zip(lengths, np.broadcast_to(sticky, len(lengths)), strict=True)
    ):
        values, last, rate, beta = [0.0, 0.0], 0, rng.uniform(0.3, 0.7), rng.uniform(2, 4)
        for t in range(length):
            choice = int(rng.logistic() < beta * (values[1] - values[0]) + stick * last)
            outcome = int(rng.random() < (0.8 if choice == t // 20 % 2 else 0.2))
            values[choice] += rate * (outcome - values[choice])
            last = 2 * choice - 1
            rows.append((f"p{person}", float(choice), float(outcome), float(rng.integers(2))))
    return pd.DataFrame(rows, columns=["participant", "choice", "outcome", "left_option"])


class UnitNormal(NamedTuple):
    centre: object

    def log_density(self, response):
        return -0.5 * (response - self.centre) * (response - self.centre) - 0.5 * math.log(2 * math.pi)

    def mean(self):
        return self.centre

    def sample(self, rng):
        return self.centre + rng.normal(size=np.shape(self.centre))


class Line(Learner):
    Parameters = namedtuple("Parameters", "level slope")
    State = namedtuple("State", "")
    Trial = namedtuple("Trial", "response x")

    def start(self, p):
        return self.State()

    def predict(self, p, state, trial):
        return UnitNormal(p.level + p.slope * trial.x)

    def update(self, p, state, trial):
        return state


class Lines(Family):
    name = "lines"
    roles = (Role("y", "number"), Role("x", "number"))

    def encode(self, roles):
        return {"response": roles["y"], "x": roles["x"], "learned": 1.0}


LINE = Model("lines.line", Line(), {"level": Normal(mean=1, sd=2), "slope": Normal(mean=0, sd=0.5)})


def line_data(people, trials, seed=0):
    rng = np.random.default_rng(seed)
    person, x = np.repeat(np.arange(people), trials), rng.normal(0.5, 1, people * trials)
    y = rng.normal(0.5, 1, people)[person] + 0.3 * x + rng.normal(size=len(x))
    return Dataset.of(pd.DataFrame({"participant": person.astype(str), "x": x, "y": y}), Lines())
