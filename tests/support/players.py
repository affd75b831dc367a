"""Simulated sessions in which a plain function takes the participant's part."""

import pandas as pd

from trialrig.analysis.models.players import make_players
from trialrig.experiments.engine.interfaces import Answer
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import simulate_session

MISS = object()


class Scripted:
    """`decide(action, log)` gives a value to answer with, `MISS`, or None to leave it to the autopilot."""

    def __init__(self, decide):
        self._decide = decide

    def answer(self, action, log, rng):
        value = self._decide(action, log)
        return (
            Answer(next(iter(action.options.values())), 1e6)
            if value is MISS
            else value
            if value is None
            else Answer(value, 0.3)
        )

    def observe(self, log):
        pass


def simulated(plan, **deciders):
    """Each step named is played by its function, and any other by its model."""
    players = make_players(plan) | {step: Scripted(decide) for step, decide in deciders.items()}
    return RecordedSession([[plan.header(1), *simulate_session(plan, players)]])


def logs(session, step):
    return pd.DataFrame([trial["log"] for trial in session.progress.trials(step)])


def records(session, kind):
    return [record for record in session.parts[0] if record["type"] == kind]
