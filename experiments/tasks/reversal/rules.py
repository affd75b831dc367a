"""One reversal trial: fixation, a choice between two options, feedback."""

import numpy as np

from trialrig.experiments.engine.actions import Choose, Show
from trialrig.experiments.task import NO_YES, SIDES, Column, Log, State, Task, Trial
from trialrig.experiments.tasks.reversal.schedule import ReversalRow, make_schedule
from trialrig.experiments.tasks.reversal.settings import Settings

_OPTIONS = {"1": "first pattern, or left location", "2": "second pattern, or right location"}


class ReversalState(State):
    streak: int = 0
    streak_reversals: int = 0


class Reversal(Task[Settings, ReversalRow, ReversalState]):
    Settings = Settings
    Row = ReversalRow
    State = ReversalState
    model = "reversal.two-rates-sticky"
    markers = {"options": 20, "left": 30, "right": 31, "reward": 40, "non_reward": 41, "omission": 42}
    columns = {
        "left_option": Column("The option on the participant's left.", levels=_OPTIONS),
        "better_option": Column("The option more likely to be rewarded.", levels=_OPTIONS),
        "choice": Column("The option chosen; n/a for an omission.", levels=_OPTIONS),
        "side": Column("The side chosen, as the participant saw it.", levels=SIDES),
        "correct": Column("Whether the better option was chosen.", levels=NO_YES),
        "outcome": Column("The feedback shown.", levels={"0": "non-reward", "1": "reward"}),
        "rt": Column("Time from the onset of the options to the press.", units="s"),
    }

    def schedule(self, rng: np.random.Generator) -> list[ReversalRow]:
        return make_schedule(self.settings, rng)

    def trial(self, state: ReversalState, row: ReversalRow, log: Log) -> Trial:
        settings = self.settings
        better = 3 - row.better_option if state.streak_reversals % 2 else row.better_option
        log.update(left_option=row.left_option, better_option=better)
        yield Show("fixation", duration_s=row.interval_s)
        sides = {"left_option": row.left_option}
        choice = yield Choose(
            "options",
            sides,
            options={"left": row.left_option, "right": 3 - row.left_option},
            timeout_s=settings.response_window_s,
            until_timeout="chosen" if settings.fixed_pace else None,
            marker="options",
            press_markers=SIDES,
        )
        if choice is None:
            state.streak = 0
            if settings.fixed_pace:
                yield Show("fixation", duration_s=row.before_feedback_s)
            yield Show("omission", duration_s=settings.omission_s, marker="omission", outcome=True)
            return
        correct = choice.value == better
        rewarded = row.better_pays if correct else row.worse_pays
        log.update(choice=choice.value, side=choice.response, correct=int(correct), rt=choice.rt_s)
        state.streak = state.streak + 1 if correct else 0
        if state.streak == settings.reverse_after_streak:
            state.streak, state.streak_reversals = 0, state.streak_reversals + 1
        sides_and_choice = {**sides, "response": choice.response}
        yield Show("anticipation", sides_and_choice, duration_s=row.before_feedback_s)
        log.update(outcome=int(rewarded))
        feedback = "reward" if rewarded else "non_reward"
        yield Show(
            feedback,
            sides_and_choice,
            duration_s=settings.reward_s if rewarded else settings.non_reward_s,
            marker=feedback,
            tone=feedback if settings.tones and settings.feedback == "words" else None,
            outcome=True,
        )
