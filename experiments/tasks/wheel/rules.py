"""One spin of a wheel, the shocks at a block's end, and the last ratings."""

from functools import partial
from typing import Any

import numpy as np

from trialrig.experiments.engine.actions import Adjust, Choose, Show
from trialrig.experiments.shocks.actions import CountDue, Deliver, Earn, Owed
from trialrig.experiments.shocks.settings import SHOCK_MARKERS
from trialrig.experiments.task import SIDES, Log, Payment, State, Task, Trial
from trialrig.experiments.tasks.wheel.columns import COLUMNS
from trialrig.experiments.tasks.wheel.schedule import WheelRow, make_schedule
from trialrig.experiments.tasks.wheel.settings import (
    BINS,
    CERTAINTIES,
    OVERALL_STEP_PERCENT,
    PRESETS,
    Settings,
)

# A rating is a bin from 0 and a bar's height from 1. These are what each button adds to them.
Bar = tuple[int, int]
_MOVE_BIN = {"left": (-1, 0), "right": (1, 0)}
_MOVE_BOTH = {**_MOVE_BIN, "up": (0, 1), "down": (0, -1)}
_MOVE_HEIGHT = {"left": (0, -1), "right": (0, 1)}


class WheelState(State):
    owed: Owed = Owed()
    # By wheel, the bin of the last rating that the participant touched.
    last_bins: dict[str, int] = {}
    ratings: int = 0
    rating_error: float = 0.0


class WheelOfMisfortune(Task[Settings, WheelRow, WheelState]):
    Settings = Settings
    Row = WheelRow
    State = WheelState
    model = "wheel.bayes-shared-bias"
    columns = COLUMNS
    markers = {"choice": 20, "wheel": 21, "spin": 22, "left": 30, "right": 31, "safe": 40, "half_shock": 41}
    markers |= {"rating": 60, "tally": 70, **SHOCK_MARKERS}

    @property
    def _four_buttons(self) -> bool:
        return {"up", "down"} <= self.context.responses

    def schedule(self, rng: np.random.Generator) -> list[WheelRow]:
        return make_schedule(self.settings, rng)

    def payment(self, state: WheelState) -> Payment | None:
        if not state.ratings:
            return None
        accuracy = 1 - state.rating_error / state.ratings
        return Payment(round(self.settings.max_bonus * accuracy, 2), self.settings.currency)

    def trial(self, state: WheelState, row: WheelRow, log: Log) -> Trial:
        log["kind"] = row.kind
        if row.kind == "shocks":
            yield from self._end_block(state, log)
            return
        wheel = PRESETS[self.settings.wheels][row.wheel]
        log.update(wheel=row.wheel, risk=wheel.risk, width=wheel.width, true_risk=row.true_risk)
        yield from self._spin(state, row, log) if row.kind == "spin" else self._rate_overall(row, log)

    def _spin(self, state: WheelState, row: WheelRow, log: Log) -> Trial:
        settings = self.settings
        catch = row.catch and row.wheel in state.last_bins
        # A catch trial offers half the upper edge of the bin that was last rated.
        offered = (state.last_bins[row.wheel] + 1) / (2 * BINS) if catch else settings.decline_risk
        log.update(
            presentation=row.presentation, catch=int(catch), decline_risk=offered, gamble_side=row.gamble_side
        )
        layout: dict[str, Any] = {
            "colour": row.colour,
            "side": row.gamble_side,
            "percent": round(100 * offered, 1),
        }
        choice = yield Choose(
            "choice",
            layout,
            options={side: "gamble" if side == row.gamble_side else "decline" for side in ("left", "right")},
            timeout_s=settings.choice_s,
            until_timeout="chosen",
            marker="choice",
            press_markers=SIDES,
        )
        # A missed choice is played as a decline, so that silence is no escape.
        gambled = choice is not None and choice.value == "gamble"
        if choice:
            log.update(choice=choice.value, rt=choice.rt_s)
            if row.true_risk != offered:
                log["correct"] = int(gambled == (row.true_risk < offered))
        yield Show("gap", duration_s=row.gap_s)
        if row.rating_start is not None:
            yield from self._rate(state, row, log)
            yield Show("gap", duration_s=row.second_gap_s)

        layout = {**layout, "response": choice.response if choice else None, "angle_deg": row.angle_deg}
        at_rest = {**layout, "angle_deg": row.angle_deg + row.travel_deg}
        yield Show("wheel", at_rest, duration_s=settings.at_rest_s, marker="wheel")
        turning = {**layout, "travel_deg": row.travel_deg, "spin_s": row.spin_s}
        yield Show("spin", turning, duration_s=row.spin_s, marker="spin", animated=True)

        red, decline_shock = row.angle_deg < 0, row.decline_draw < offered
        half_shock = red if gambled else decline_shock
        log.update(
            angle=row.angle_deg, red=int(red), decline_shock=int(decline_shock), half_shock=int(half_shock)
        )
        if half_shock:
            yield Earn(settings, state.owed, halves=1)
        yield Show(
            "outcome",
            {**layout, "decline_shock": decline_shock},
            duration_s=settings.outcome_s,
            marker="half_shock" if half_shock else "safe",
            outcome=True,
        )
        yield Show("fixation", duration_s=settings.fixation_s)

    def _rate(self, state: WheelState, row: WheelRow, log: Log) -> Trial:
        def ask(screen: str, hint: str, moves: dict[str, Bar], start: Any, timeout_s: float) -> Adjust:
            return Adjust(
                screen,
                {"colour": row.colour, "question": screen, "hint": hint},
                start=start,
                move=partial(_moved, moves),
                responses=tuple(moves),
                timeout_s=timeout_s,
                marker="rating",
            )

        hint, moves = ("belief_hint", _MOVE_BOTH) if self._four_buttons else ("chance_hint", _MOVE_BIN)
        rating = yield ask(
            "belief", hint, moves, (row.rating_start, (CERTAINTIES + 1) // 2), self.settings.rating_s
        )
        touched = rating.touched
        if not self._four_buttons:
            rating = yield ask(
                "certainty", "certainty_hint", _MOVE_HEIGHT, rating.value, self.settings.certainty_s
            )
        touched, (index, height) = touched or rating.touched, rating.value
        log.update(rating=(index + 0.5) / BINS, certainty=height, rating_touched=int(touched))
        state.ratings += 1
        state.rating_error += abs(log["rating"] - row.true_risk)
        if touched:
            state.last_bins[row.wheel] = index

    def _end_block(self, state: WheelState, log: Log) -> Trial:
        settings = self.settings
        yield Show("fixation", duration_s=0.5)
        due = log["shocks_due"] = yield CountDue(settings, state.owed)
        note = "shocks_off" if not settings.shocks else "shocks_coming" if due else "no_shocks_due"
        shown_s = settings.shock_wait_s if note == "shocks_coming" else settings.tally_s
        yield Show("tally", {"count": due, "note": note}, duration_s=shown_s, marker="tally")
        delivery = yield Deliver(settings, state.owed)
        log.update(
            shocks_delivered=delivery.delivered,
            shock_current=delivery.current_ma,
            pain_rating=delivery.rating,
        )

    def _rate_overall(self, row: WheelRow, log: Log) -> Trial:
        def slide(percent: int, response: str) -> int:
            if not self._four_buttons:
                return (percent + OVERALL_STEP_PERCENT) % (100 + OVERALL_STEP_PERCENT)
            return min(max(percent + OVERALL_STEP_PERCENT * _MOVE_BIN[response][0], 0), 100)

        rating = yield Adjust(
            "overall",
            {
                "colour": row.colour,
                "hint": "overall_hint" if self._four_buttons else "overall_hint_two_buttons",
            },
            start=row.rating_start,
            move=slide,
            responses=("left", "right") if self._four_buttons else ("left",),
            confirm=("confirm", "up", "down") if self._four_buttons else ("confirm", "right"),
            marker="rating",
        )
        log.update(overall_rating=rating.value / 100, rating_touched=int(rating.touched))
        yield Show("fixation", duration_s=0.5)


def _moved(moves: dict[str, Bar], bar: Bar, response: str) -> Bar:
    index, height = bar[0] + moves[response][0], bar[1] + moves[response][1]
    return min(max(index, 0), BINS - 1), min(max(height, 1), CERTAINTIES)
