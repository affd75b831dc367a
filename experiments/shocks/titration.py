"""Which current to try next. These procedures only propose: the guard decides.

A procedure yields a current and is sent its rating, or None if that current was not given. It returns the
working level, which is always the last current given, or None if it found none.
"""

import itertools
import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

from trialrig.config.shocks import Titration

Procedure = Generator[float, int | None, float | None]
_DIGITS = 6


class Proposal(NamedTuple):
    current_ma: float | None
    is_result: bool


def ascend(rules: Titration) -> Procedure:
    points: list[tuple[float, int]] = []
    for steps in itertools.count():
        current_ma = round(rules.start_ma + steps * rules.step_ma, _DIGITS)
        if (rating := (yield current_ma)) is None:
            break
        points.append((current_ma, rating))
        if rating >= rules.stop_rating:
            break
    working_ma = working_level_ma(points, rules)
    if not working_ma or (rating := (yield working_ma)) is None:
        return None
    return (yield from _adjust(rules, working_ma, rating))


def working_level_ma(points: Sequence[tuple[float, int]], rules: Titration) -> float:
    """The lowest current with the working rating. Else it is interpolated, or is the highest that was tried."""
    for current_ma, rating in points:
        if rating == rules.working_rating:
            return current_ma
    for (low_ma, low), (high_ma, high) in itertools.pairwise([(0.0, 0), *points]):
        if high > rules.working_rating:
            exact_ma = low_ma + (high_ma - low_ma) * (rules.working_rating - low) / (high - low)
            steps = math.floor(round(exact_ma / rules.round_down_ma, _DIGITS))
            return round(steps * rules.round_down_ma, _DIGITS)
    return points[-1][0] if points else 0.0


def check(rules: Titration, working_ma: float) -> Procedure:
    """The check after a block. Its first rating is that of the shocks just delivered."""
    rating = yield working_ma
    assert rating is not None
    return (yield from _adjust(rules, working_ma, rating))


def _adjust(rules: Titration, current_ma: float, rating: int) -> Procedure:
    """Keep an accepted level. Otherwise step towards the working rating, until it is met or passed."""
    accepted = range(rules.lowest_accepted, rules.highest_accepted + 1)
    if rating in accepted:
        return current_ma
    began_low = rating < rules.working_rating
    for _ in range(rules.max_recalibration_shocks):
        next_ma = round(current_ma + math.copysign(rules.step_ma, rules.working_rating - rating), _DIGITS)
        if next_ma <= 0 or (next_rating := (yield next_ma)) is None:
            break
        current_ma, rating = next_ma, next_rating
        passed = began_low != (rating < rules.working_rating)
        if rating == rules.working_rating or (passed and rating in accepted):
            break
    return current_ma if 0 < rating <= rules.highest_accepted else None


def propose(procedure: Procedure, ratings: Sequence[int | None]) -> Proposal:
    """Replay a new procedure with the ratings so far, so that a corrected rating needs no undoing."""
    try:
        current_ma = next(procedure)
        for rating in ratings:
            current_ma = procedure.send(rating)
    except StopIteration as end:
        return Proposal(end.value, is_result=True)
    return Proposal(current_ma, is_result=False)
