"""One social trial: guess which of two words is the persona's opinion. Each persona ends with a rating."""

import numpy as np

from trialrig.experiments.engine.actions import CARRY_ON, Adjust, Choose, Show
from trialrig.experiments.task import NO_YES, SIDES, Column, Log, State, Task, Trial
from trialrig.experiments.tasks.social.schedule import Guess, make_schedule
from trialrig.experiments.tasks.social.settings import Settings

_RATING_STEP = 5
# A box with two buttons has none to confirm with.
_UNCONFIRMED_RATING_S = 10.0
_PAUSE_S = 0.5
_WORD = {"0": "the negative word", "1": "the positive word"}


def _move(value: int, response: str) -> int:
    return min(max(value + (_RATING_STEP if response == "right" else -_RATING_STEP), 0), 100)


class Social(Task[Settings, Guess, State]):
    Settings = Settings
    Row = Guess
    model = "social.belief-split-mean-trait-initial"
    markers = {
        **{"introduction": 10, "words_self": 20, "words_other": 21, "left": 30, "right": 31},
        **{"correct": 40, "incorrect": 41, "omission": 42, "rating": 50},
    }
    columns = {
        "persona": Column("The persona's place in the order, from 1."),
        "persona_name": Column("The name of the drawn character."),
        "about_self": Column("Who is judged.", levels={"0": "the other person", "1": "the participant"}),
        "rule": Column(
            "The persona's opinion.",
            levels={"like": "mostly positive", "neutral": "evenly mixed", "dislike": "mostly negative"},
        ),
        "persona_trial": Column("The guess's number with this persona, from 1; n/a for the rating."),
        "positive_word": Column("The positive word on offer."),
        "negative_word": Column("The negative word on offer."),
        "positive_left": Column("Whether the positive word was on the left.", levels=NO_YES),
        "positive_correct": Column("The word that was the persona's opinion.", levels=_WORD),
        "choice": Column("The word chosen; n/a for an omission and for the rating.", levels=_WORD),
        "outcome": Column("The feedback shown.", levels={"0": "incorrect", "1": "correct"}),
        "rt": Column("Time from the onset of the words to the press.", units="s"),
        "rating": Column("The persona's liking, from 0 (complete dislike) to 100 (complete like)."),
        "rating_given": Column(
            "Whether the marker was moved or confirmed. If not, it lay at 50.", levels=NO_YES
        ),
    }

    def schedule(self, rng: np.random.Generator) -> list[Guess]:
        return make_schedule(self.settings, self.context.rank, rng)

    def trial(self, state: State, row: Guess, log: Log) -> Trial:
        log.update(persona=row.block, persona_name=self.settings.texts.personas[row.face])
        log.update(about_self=int(row.referent == "self"), rule=row.rule)
        if row.number == 1:
            yield from self._introduce(row)
        yield from self._rate(row, log) if row.pair is None else self._guess(row, row.pair, log)

    def _introduce(self, row: Guess) -> Trial:
        duration_s = self.settings.introduction_s
        who = {"persona": row.block, "waits": duration_s is None}
        if duration_s is None:
            yield Choose("introduction", who, options=CARRY_ON, marker="introduction")
        else:
            yield Show("introduction", who, duration_s=duration_s, marker="introduction")
        yield Show("between", {"persona": row.block}, duration_s=_PAUSE_S)

    def _guess(self, row: Guess, pair: int, log: Log) -> Trial:
        settings, who = self.settings, {"persona": row.block}
        positive_word, negative_word = settings.word_pairs[pair]
        log.update(persona_trial=row.number, positive_word=positive_word, negative_word=negative_word)
        log.update(positive_left=int(row.positive_left), positive_correct=int(row.positive_correct))
        words = {**who, "pair": pair, "positive_left": row.positive_left}
        choice = yield Choose(
            "words",
            words,
            options={"left": int(row.positive_left), "right": int(not row.positive_left)},
            timeout_s=settings.response_window_s,
            marker=f"words_{row.referent}",
            press_markers=SIDES,
        )
        if choice is None:
            yield Show("omission", who, duration_s=settings.feedback_s, marker="omission", outcome=True)
        else:
            chosen = {**words, "response": choice.response}
            yield Show("chosen", chosen, duration_s=row.before_feedback_s)
            correct = choice.value == row.positive_correct
            log.update(choice=choice.value, outcome=int(correct), rt=choice.rt_s)
            feedback = "correct" if correct else "incorrect"
            yield Show(feedback, chosen, duration_s=settings.feedback_s, marker=feedback, outcome=True)
        yield Show("between", who, duration_s=row.interval_s)

    def _rate(self, row: Guess, log: Log) -> Trial:
        confirms = "confirm" in self.context.responses
        rating = yield Adjust(
            "rating",
            {"persona": row.block, "confirms": confirms},
            start=50,
            move=_move,
            confirm=("confirm",),
            timeout_s=self.settings.rating_s or (None if confirms else _UNCONFIRMED_RATING_S),
            marker="rating",
        )
        log.update(rating=rating.value, rating_given=int(rating.touched or rating.rt_s is not None))
        yield Show("blank", duration_s=_PAUSE_S, outcome=True)
