"""A fixation cross or a message for a set time, between two markers."""

import numpy as np

from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Schema
from trialrig.experiments.engine.actions import CARRY_ON, Choose, Show
from trialrig.experiments.task import Column, Log, Row, State, Task, Trial


class Texts(Schema):
    # A page that the participant reads first. With none, the rest starts by itself.
    before: str | None = None
    begin: str = "Right button: begin"
    # Shown in place of the cross.
    during: str | None = None


class Settings(Step):
    duration_s: PositiveSeconds = 300.0
    texts: Texts = Texts()


class Rest(Task[Settings, Row, State]):
    Settings = Settings
    responses = ("right",)
    markers = {"start": 1, "end": 11}
    columns = {"rest_length": Column("How long the rest was set to last.", units="s")}

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        return [Row()]

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        if self.settings.texts.before:
            yield Choose("before_rest", options=CARRY_ON)
        log["rest_length"] = self.settings.duration_s
        yield Show("rest", duration_s=self.settings.duration_s, marker="start")
        # Saved only here, so that a resume repeats a rest that was cut short.
        yield Show("blank", duration_s=0.2, marker="end", outcome=True)
