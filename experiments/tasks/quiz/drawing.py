"""A question above its two answers, and the explanation after a wrong one."""

from collections.abc import Sequence

from trialrig.experiments.tasks.quiz.rules import QuizRow, Settings
from trialrig.stimulus.drawing import Drawing, button
from trialrig.stimulus.pictures import MUTED, Box, Picture, Place, Text

_X = {"left": -0.31, "right": 0.31}


def _card(answer: str) -> Picture:
    return Picture(
        Box(0.56, 0.22, fill="#1d2025", rounding=0.02), Text(answer, size=0.035, width=0.5, max_height=0.19)
    )


class QuizDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[QuizRow]) -> None:
        questions, texts = settings.questions, settings.texts
        self._asked = [Picture(Text(one.ask, y=0.2, max_height=0.36)) for one in questions]
        self._answers = [{True: _card(one.correct), False: _card(one.wrong)} for one in questions]
        self._explanations = [Picture(Text(one.explanation, y=0.04)) for one in questions]
        self._hint = Picture(Text(texts.hint, y=-0.41, size=0.028, colour=MUTED, max_height=0.07))
        self._correct = Picture(Text(texts.correct))
        self._try_again = button(texts.try_again)

    def question(self, number: int, correct_side: str) -> list[Place]:
        answers = [
            Place(self._answers[number][side == correct_side], x, -0.14, response=side)
            for side, x in _X.items()
        ]
        return [Place(self._asked[number]), *answers, Place(self._hint)]

    def explanation(self, number: int) -> list[Place]:
        return [Place(self._explanations[number]), Place(self._try_again, y=-0.41, response="right")]

    def correct(self) -> list[Place]:
        return [Place(self._correct)]
