"""One step in a town: walk and find a cake or a virus, or stay home and learn nothing."""

import numpy as np

from trialrig.experiments.engine.actions import Choose, Show
from trialrig.experiments.task import Column, Log, State, Task, Trial
from trialrig.experiments.tasks.avoidance.schedule import TownStep, make_schedule
from trialrig.experiments.tasks.avoidance.settings import Settings

_FIND = {"0": "virus", "1": "cake"}


class Purse(State):
    points: int = 0


class Avoidance(Task[Settings, TownStep, Purse]):
    Settings = Settings
    Row = TownStep
    State = Purse
    model = "avoidance.beta-sticky-loss"
    markers = {
        **{"new_town": 10, "options": 20, "walk": 30, "stay": 31},
        **{"cake": 40, "virus": 41, "home": 42, "omission": 43},
    }
    columns = {
        "town": Column("The town's place in the order, from 1."),
        "horizon": Column("How many steps the town lasts."),
        "quality": Column("What the town holds.", levels={"good": "75% cakes", "bad": "75% viruses"}),
        "timing": Column(
            "When its viruses come.", levels={"early": "early", "middle": "around the middle", "late": "late"}
        ),
        "town_step": Column("The step's number within the town, from 1."),
        "outside": Column("What a walk at this step finds, whether or not it was taken.", levels=_FIND),
        "choice": Column("What was chosen; n/a for an omission.", levels={"0": "stay home", "1": "walk"}),
        "outcome": Column("What the walk found; n/a if there was none.", levels=_FIND),
        "rt": Column("Time from the onset of the options to the press.", units="s"),
        "points": Column("The total after this step."),
    }

    def schedule(self, rng: np.random.Generator) -> list[TownStep]:
        return make_schedule(self.settings, rng)

    def trial(self, state: Purse, row: TownStep, log: Log) -> Trial:
        settings = self.settings
        log.update(town=row.town, horizon=row.horizon, quality=row.quality, timing=row.timing)
        log.update(town_step=row.number, outside=int(row.cake))
        scene = {"town": row.town, "steps_left": row.horizon - row.number + 1, "points": state.points}
        if row.number == 1:
            yield Show("new_town", scene, duration_s=settings.new_town_s, marker="new_town")
        yield Show("street", scene, duration_s=row.interval_s)
        stay_side = "left" if settings.walk_side == "right" else "right"
        choice = yield Choose(
            "options",
            scene,
            options={stay_side: 0, settings.walk_side: 1},
            timeout_s=settings.response_window_s,
            marker="options",
            press_markers={stay_side: "stay", settings.walk_side: "walk"},
        )
        feedback = "omission"
        if choice is not None:
            yield Show("chosen", {**scene, "response": choice.response}, duration_s=row.before_feedback_s)
            log.update(choice=choice.value, rt=choice.rt_s)
            feedback = "home"
            if choice.value:
                feedback = "cake" if row.cake else "virus"
                state.points += settings.cake_points if row.cake else -settings.virus_points
                log.update(outcome=int(row.cake))
        log.update(points=state.points)
        yield Show(
            feedback,
            {**scene, "points": state.points},
            duration_s=settings.feedback_s,
            marker=feedback,
            outcome=True,
        )
