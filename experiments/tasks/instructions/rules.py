"""Pages that the participant turns forwards and back."""

from typing import Annotated

import numpy as np
from pydantic import Field

from trialrig.config.protocol import Step
from trialrig.config.schema import Names, Schema
from trialrig.experiments.engine.actions import Choose, Show
from trialrig.experiments.task import Log, Row, State, Task, Trial


class Texts(Schema):
    next: str = "Right button: continue"
    back: str = "Left button: back"


class Settings(Step):
    pages: Annotated[Names, Field(min_length=1, max_length=100)]
    texts: Texts = Texts()


class Instructions(Task[Settings, Row, State]):
    Settings = Settings

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        return [Row()]

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        page = 0
        while page < len(self.settings.pages):
            turns = {"right": 1, "confirm": 1} | ({"left": -1} if page else {})
            page += (yield Choose("page", {"number": page}, options=turns)).value
            # The blink shows that the page turned, and keeps a bouncing button from turning two.
            yield Show("blank", duration_s=0.15)
