"""One spaceship trial: the approach, whose end is the response, and then the belt."""

import functools
import statistics

import numpy as np

from trialrig.experiments.engine.actions import Show
from trialrig.experiments.engine.frames import Controls, Play, to_steps
from trialrig.experiments.task import Column, Log, Task, Trial
from trialrig.experiments.tasks.spaceship.flight import CLIMB, DIVE, Flight, Ship, to_height
from trialrig.experiments.tasks.spaceship.schedule import Belt, make_schedule
from trialrig.experiments.tasks.spaceship.settings import Settings

_GAP = {"0": "closed", "1": "open"}


class Spaceship(Task[Settings, Belt, Ship]):
    Settings = Settings
    Row = Belt
    State = Ship
    model = "spaceship.beta-sticky"
    markers = {
        "approach": 10,
        "gap_top": 21,
        "gap_bottom": 22,
        "gap_both": 23,
        "gap_none": 24,
        "game_over": 50,
    }
    columns = {
        "position": Column(
            "Mean height of the ship just before the belt, from 0 at the bottom to 1 at the top."
        ),
        "gap_top": Column("Whether the belt had a gap at the top.", levels=_GAP),
        "gap_bottom": Column("Whether the belt had a gap at the bottom.", levels=_GAP),
        "p_top": Column("This phase's chance of a top gap, before closed belts are drawn again."),
        "p_bottom": Column("This phase's chance of a bottom gap, before closed belts are drawn again."),
        "hits": Column("Rocks that hit the ship; n/a if the run ended while the belt was crossing."),
        "health": Column("Health after the belt, from 0 to 1. At 0 the game was over."),
        "score": Column("The score after the belt, before any game over."),
    }

    @functools.cached_property
    def _controls(self) -> Controls:
        return Controls(CLIMB | DIVE, self.settings.least_hold_s)

    def schedule(self, rng: np.random.Generator) -> list[Belt]:
        return make_schedule(self.settings, rng)

    def trial(self, state: Ship, row: Belt, log: Log) -> Trial:
        settings, flight = self.settings, Flight(self.settings, state)
        yield Play(
            "approach", game=flight, controls=self._controls, steps=settings.approach_steps, marker="approach"
        )
        position = to_height(statistics.fmean(flight.path_px[-to_steps(settings.averaged_s) :]))
        top, bottom = row.top_start is not None, row.bottom_end is not None
        log.update(position=round(position, 4), gap_top=int(top), gap_bottom=int(bottom))
        log.update(p_top=row.p_top, p_bottom=row.p_bottom)
        flight.save(state)
        flight.launch(row)
        yield Play(
            "belt",
            {"top_start": row.top_start, "bottom_end": row.bottom_end, "pattern": row.pattern},
            game=flight,
            controls=self._controls,
            steps=settings.belt_steps,
            marker=("gap_none", "gap_top", "gap_bottom", "gap_both")[top + 2 * bottom],
            outcome=True,
        )
        log.update(hits=flight.hits, health=round(flight.health, 4), score=flight.score)
        flight.save(state)
        if flight.health == 0:
            state.health, state.steps_alive, state.speed_px_s = 1.0, 0, 0.0
            yield Show(
                "game_over",
                {"score": flight.score},
                duration_s=settings.game_over_s,
                marker="game_over",
                outcome=True,
            )
