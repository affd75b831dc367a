"""The order of the personas, and each one's words and opinions."""

import numpy as np

from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.task import Row
from trialrig.experiments.tasks.social.settings import Referent, Rule, Settings

# The battery goes through its six orders of tasks in turn. Swapping after each round crosses with them.
_ROUND = 6


class Guess(Row):
    """A persona is a block. Its last row has no `pair`, and is the rating."""

    face: int
    referent: Referent
    rule: Rule
    number: int | None = None
    pair: int | None = None
    positive_correct: bool = False
    positive_left: bool = False
    before_feedback_s: float = 0.0
    interval_s: float = 0.0


def make_schedule(settings: Settings, rank: int, rng: np.random.Generator) -> list[Guess]:
    count, rows = settings.trials_per_persona, []
    referents = settings.referents[::-1] if (rank + rank // _ROUND) % 2 else settings.referents
    personas = [
        (referent, settings.rules[index])
        for referent in referents
        for index in rng.permutation(len(settings.rules))
    ]
    faces = rng.permutation(len(settings.texts.personas)).tolist()
    deck: list[int] = []
    for block, (referent, rule) in enumerate(personas, start=1):
        if len(deck) < count:
            deck = rng.permutation(len(settings.word_pairs)).tolist()
        positive = rng.permutation(count) < settings.positive_trials(rule)
        # Sides are even within each kind of trial, so that no side tells the answer.
        left = np.zeros(count, bool)
        left[np.lexsort((rng.random(count), positive))[rng.integers(2) :: 2]] = True
        gaps_s = draw_durations_s(settings.before_feedback_s, count, rng)
        intervals_s = draw_durations_s(settings.interval_s, count, rng)
        persona = Guess(block=block, face=faces[block - 1], referent=referent, rule=rule)
        for index in range(count):
            trial = {
                "number": index + 1,
                "pair": deck.pop(),
                "positive_correct": bool(positive[index]),
                "positive_left": bool(left[index]),
                "before_feedback_s": gaps_s[index],
                "interval_s": intervals_s[index],
            }
            rows.append(persona.model_copy(update=trial))
        rows.append(persona)
    return rows
