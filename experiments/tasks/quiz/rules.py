"""Questions with two answers. A wrong one is explained, and the question comes again."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from trialrig.config.protocol import Step
from trialrig.config.schema import Schema
from trialrig.experiments.engine.actions import CARRY_ON, Choose, Show
from trialrig.experiments.task import Column, Log, Row, State, Task, Trial


class Question(Schema):
    ask: str
    correct: str
    wrong: str
    explanation: str


class Texts(Schema):
    hint: str = "Answer with the left or the right button"
    correct: str = "That is right."
    try_again: str = "Right button: try again"


class Settings(Step):
    questions: Annotated[list[Question], Field(min_length=1, max_length=50)]
    texts: Texts = Texts()


class QuizRow(Row):
    number: int
    correct_side: Literal["left", "right"]


class Quiz(Task[Settings, QuizRow, State]):
    Settings = Settings
    Row = QuizRow
    columns = {"attempts": Column("The answers given to this question, up to and with the correct one.")}

    def schedule(self, rng: np.random.Generator) -> list[QuizRow]:
        return [
            QuizRow(number=number, correct_side="left" if rng.integers(2) else "right")
            for number in range(len(self.settings.questions))
        ]

    def trial(self, state: State, row: QuizRow, log: Log) -> Trial:
        options = {row.correct_side: True, "right" if row.correct_side == "left" else "left": False}
        log["attempts"] = 1
        while not (
            yield Choose(
                "question", {"number": row.number, "correct_side": row.correct_side}, options=options
            )
        ).value:
            log["attempts"] += 1
            # The blinks keep a bouncing button from answering two screens.
            yield Show("blank", duration_s=0.15)
            yield Choose("explanation", {"number": row.number}, options=CARRY_ON)
            yield Show("blank", duration_s=0.15)
        yield Show("correct", duration_s=0.8, outcome=True)
