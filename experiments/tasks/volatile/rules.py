"""One volatile-learning trial: two images, the choice outlined, its outcome, fixation."""

import numpy as np

from trialrig.config.questionnaire import RATING_PREFIX
from trialrig.experiments.engine.actions import Ask, Choose, Show
from trialrig.experiments.task import SIDES, Column, Context, Log, Payment, State, Task, Trial
from trialrig.experiments.tasks.questionnaire.asking import fill_in, missing_wording
from trialrig.experiments.tasks.volatile.schedule import VolatileRow, make_schedule
from trialrig.experiments.tasks.volatile.settings import Settings as VolatileSettings

_COLOURS = {"0": "orange", "1": "blue"}
# A marker goes out with a screen, so one that stands alone gets a short screen of its own.
_MARKER_SCREEN_S = 0.2


class VolatileState(State):
    wins: int = 0


class Volatile(Task[VolatileSettings, VolatileRow, VolatileState]):
    Settings = VolatileSettings
    Row = VolatileRow
    State = VolatileState
    model = "volatile.hgf3"
    markers = {
        **{"first_block_start": 2, "later_block_start": 3, "practice_start": 5},
        **{"first_block_end": 12, "later_block_end": 13, "practice_end": 15},
        **{"blue_left": 20, "blue_right": 21, "left": 30, "right": 31, "win": 40, "lose": 41, "miss": 42},
        **{"fixation": 50, "ratings_start": 60, "ratings_end": 61},
    }
    columns = {
        "segment": Column("Counts the stretches of one probability from 1, across blocks."),
        "p_blue": Column("The probability that blue pays in this segment."),
        "blue_side": Column("Where the participant saw the blue image.", levels=SIDES),
        "blue_pays": Column("The image that was scheduled to pay, seen or not.", levels=_COLOURS),
        "choice": Column("The image chosen; n/a for a miss.", levels=_COLOURS),
        "side": Column("The side chosen.", levels=SIDES),
        "rt": Column("Time from the onset of the images to the press.", units="s"),
        "input": Column("The image that paid; n/a for a miss, which does not reveal it.", levels=_COLOURS),
        "outcome": Column("Whether the choice paid; n/a for a miss.", levels={"0": "lose", "1": "win"}),
        "points": Column("The running total after this trial."),
    }

    def __init__(self, settings: VolatileSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._rates = settings.rate_every is not None and settings.ratings.worded
        if self._rates:
            key = settings.ratings.scoring
            self.columns = {
                **self.columns,
                **{
                    f"{RATING_PREFIX}{name}": Column(f"{key.description}: {name}, in a row of ratings.")
                    for name in (*map(key.column, key.numbers), *key.scales)
                },
            }

    def schedule(self, rng: np.random.Generator) -> list[VolatileRow]:
        rows, every = [], self.settings.rate_every if self._rates else None
        for played, row in enumerate(make_schedule(self.settings, self.context.group, rng), 1):
            rows.append(row)
            if every and played % every == 0:
                rows.append(row.model_copy(update={"ratings": True}))
        return rows

    def opening_question(self) -> Ask | None:
        return missing_wording(self.settings.ratings) if self.settings.rate_every else None

    def _points(self, state: VolatileState) -> int:
        return self.settings.starting_points + state.wins * self.settings.points_per_win

    def payment(self, state: VolatileState) -> Payment | None:
        rate = self.settings.points_per_currency_unit
        return Payment(self._points(state) / rate, self.settings.currency) if rate else None

    def trial(self, state: VolatileState, row: VolatileRow, log: Log) -> Trial:
        if row.ratings:
            yield from self._rate(log)
            return
        settings = self.settings
        part = "practice" if settings.practice else "first_block" if row.block == 1 else "later_block"
        if row.position == 1:
            yield Show("fixation", duration_s=settings.lead_in_s, marker=f"{part}_start")
        yield from self._choose(state, row, log)
        yield Show("fixation", duration_s=row.fixation_s, marker="fixation")
        if row.position == settings.trials_per_block:
            yield Show("fixation", duration_s=_MARKER_SCREEN_S, marker=f"{part}_end")

    def _rate(self, log: Log) -> Trial:
        yield Show("blank", duration_s=_MARKER_SCREEN_S, marker="ratings_start")
        answers = yield from fill_in(self.settings.ratings, self.context.responses)
        log.update({f"{RATING_PREFIX}{name}": value for name, value in answers.items()})
        yield Show("fixation", duration_s=self.settings.lead_in_s, marker="ratings_end", outcome=True)

    def _choose(self, state: VolatileState, row: VolatileRow, log: Log) -> Trial:
        log.update(
            segment=row.segment, p_blue=row.p_blue, blue_side=row.blue_side, blue_pays=int(row.blue_pays)
        )
        choice = yield Choose(
            "images",
            {"blue_side": row.blue_side},
            options={side: int(side == row.blue_side) for side in SIDES},
            timeout_s=row.response_window_s,
            marker=f"blue_{row.blue_side}",
            press_markers=SIDES,
        )
        feedback = "miss"
        if choice:
            yield Show(
                "chosen", {"blue_side": row.blue_side, "response": choice.response}, duration_s=row.chosen_s
            )
            won = int(choice.value == row.blue_pays)
            state.wins += won
            log.update(
                choice=choice.value,
                side=choice.response,
                rt=choice.rt_s,
                input=int(row.blue_pays),
                outcome=won,
            )
            feedback = "win" if won else "lose"
        log["points"] = self._points(state)
        yield Show(feedback, duration_s=row.outcome_s, marker=feedback, outcome=True)
