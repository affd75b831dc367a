"""Gives the operator a script to read out, and waits until they have. The participant never sees it."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from trialrig.config.protocol import Step
from trialrig.config.schema import Schema, fault_at
from trialrig.experiments.engine.actions import Ask, Show
from trialrig.experiments.task import Log, Row, State, Task, Trial

Words = Annotated[str, Field(min_length=1, max_length=10_000)]


class Texts(Schema):
    listen: str = "Please listen to the experimenter."


class Settings(Step):
    say: Words | None = None
    say_by_group: dict[str, Words] = {}
    # What the operator is to do, which is not read out.
    note: str = ""
    texts: Texts = Texts()

    @model_validator(mode="after")
    def _has_one_script(self) -> Self:
        if bool(self.say) == bool(self.say_by_group):
            raise fault_at("say", "give either this or say_by_group, and not both.")
        return self


class Script(Task[Settings, Row, State]):
    Settings = Settings
    responses = ()
    markers = {"script": 70}

    def _words(self) -> str | None:
        return self.settings.say or self.settings.say_by_group.get(self.context.group or "")

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        if self._words() is None:
            raise ValueError(
                f"say_by_group has nothing for the group {self.context.group}. Add its words, or name under "
                "`groups` those that have this step."
            )
        return [Row()]

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        yield Show("listen", duration_s=0.2, marker="script")
        text = f"{self.settings.note}\n\nRead this to the participant:\n\n{self._words()}".strip()
        yield Ask(text, answers=("done",), unattended="done", topic="script")
