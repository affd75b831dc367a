"""What the social models read of a trial."""

from typing import NamedTuple

from trialrig.analysis.models.maths import Number, where


class Trial(NamedTuple):
    response: Number  # 1 if the positive word was chosen
    positive_correct: Number
    about_self: Number


def by_referent(trial: Trial, for_self: Number, for_other: Number) -> Number:
    return where(trial.about_self > 0.5, for_self, for_other)
