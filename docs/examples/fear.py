"""Differential fear conditioning: one colour often ends in a shock, and the other never does."""

from trialrig.config.schema import Colour, PositiveSeconds, Probability
from trialrig.experiments.engine.actions import Adjust, Show
from trialrig.experiments.shocks.actions import Prepare, ShockNow
from trialrig.experiments.shocks.drawing import ShockDrawing
from trialrig.experiments.shocks.settings import SHOCK_MARKERS, TimedShockStep
from trialrig.experiments.task import Column, Row, Task
from trialrig.stimulus.pictures import WHITE, Box, Circle, Picture, Place, Text


class Settings(TimedShockStep):
    pairs: int = 8
    reinforced: Probability = 0.75
    colours: tuple[Colour, Colour] = ("#3d8bd9", "#e0a030")
    rating_s: PositiveSeconds = 4
    cue_s: PositiveSeconds = 4
    interval_s: tuple[PositiveSeconds, PositiveSeconds] = (8, 12)
    question: str = "How likely is a shock?\nLeft: unlikely. Right: likely."


def move(percent, response):
    return min(100, max(0, percent + (10 if response == "right" else -10)))


class Fear(Task):
    Settings = Settings
    markers = {"cs_plus": 10, "cs_minus": 11, **SHOCK_MARKERS}
    columns = {
        "cue": Column("The conditioned stimulus.", levels={"cs_plus": "threat", "cs_minus": "safety"}),
        "paired": Column("Whether a shock was scheduled. The `shock` events say what was given."),
        "expectancy": Column("Rated chance of a shock; n/a if the scale was not moved.", units="%"),
    }

    def shocks(self):
        return round(self.settings.pairs * self.settings.reinforced)

    def schedule(self, rng):
        trials = [("cs_plus", number < self.shocks()) for number in range(self.settings.pairs)]
        trials += [("cs_minus", False)] * self.settings.pairs
        rng.shuffle(trials)
        return [
            Row(cue=cue, paired=paired, wait_s=rng.uniform(*self.settings.interval_s))
            for cue, paired in trials
        ]

    def trial(self, state, row, log):
        settings, rank = self.settings, self.context.rank
        look = {"colour": (rank + (row.cue == "cs_minus")) % 2}
        log.update(cue=row.cue, paired=int(row.paired))
        yield Show("fixation", duration_s=row.wait_s / 2)
        yield Prepare(settings, shocks=self.shocks())
        rating = yield Adjust(
            "rating", look, start=50, move=move, timeout_s=settings.rating_s, marker=row.cue
        )
        log["expectancy"] = rating.value if rating.touched else None
        yield Show("cue", look, duration_s=settings.cue_s, outcome=True)
        if row.paired:
            yield ShockNow(settings)
        yield Show("fixation", duration_s=row.wait_s / 2)


class FearDrawing(ShockDrawing):
    def __init__(self, settings, rows):
        super().__init__(settings, rows)
        self.squares = [Picture(Box(0.3, 0.3, y=0.15, fill=colour)) for colour in settings.colours]
        self.scale = Picture(Text(settings.question, y=-0.15), Box(0.8, 0.006, y=-0.3, fill=WHITE))
        self.cursor = Picture(Circle(0.018, y=-0.3, fill=WHITE))

    def cue(self, colour):
        return [Place(self.squares[colour])]

    def rating(self, colour, value):
        return [*self.cue(colour), Place(self.scale), Place(self.cursor, x=0.8 * (value - 50) / 100)]
