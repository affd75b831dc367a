"""A word at the centre, above the two answers on the sides of their buttons."""

from collections.abc import Sequence

from trialrig.experiments.tasks.words.schedule import WordRow
from trialrig.experiments.tasks.words.settings import Settings
from trialrig.stimulus.drawing import CROSS, Drawing
from trialrig.stimulus.pictures import MUTED, WHITE, Box, Picture, Place, Text


def _answer(label: str, colour: str) -> Picture:
    card = Box(0.4, 0.11, fill="#1d2025", rounding=0.02)
    return Picture(card, Text(label, size=0.036, colour=colour, width=0.37, max_height=0.1))


class WordsDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[WordRow]) -> None:
        texts = settings.texts
        self._words = {row.word: Picture(Text(row.word, size=0.075, max_height=0.2)) for row in rows}
        # Dim during the trials, so that they do not draw the eye from the word.
        self._cards = {
            colour: [_answer(texts.threat, colour), _answer(texts.safe, colour)] for colour in (WHITE, MUTED)
        }
        self._sides = Picture(Text(texts.sides, y=0.12), Text(texts.begin, y=-0.41, size=0.028, colour=MUTED))

    def _answers(self, threat_side: str, colour: str = MUTED) -> list[Place]:
        left, right = self._cards[colour][:: 1 if threat_side == "left" else -1]
        return [Place(left, -0.33, -0.25, response="left"), Place(right, 0.33, -0.25, response="right")]

    def sides(self, threat_side: str) -> list[Place]:
        return [Place(self._sides), *self._answers(threat_side, WHITE)]

    def cross(self, threat_side: str) -> list[Place]:
        return [Place(CROSS), *self._answers(threat_side)]

    def word(self, text: str, threat_side: str) -> list[Place]:
        return [Place(self._words[text]), *self._answers(threat_side)]
