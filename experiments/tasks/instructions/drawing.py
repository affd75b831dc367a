"""A page of text above its two buttons."""

from collections.abc import Sequence

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.instructions.rules import Settings
from trialrig.stimulus.drawing import Drawing, button
from trialrig.stimulus.pictures import Picture, Place, Text


class InstructionsDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Row]) -> None:
        self._pages = [Picture(Text(page, y=0.04, size=0.035, max_height=0.78)) for page in settings.pages]
        self._next = Place(button(settings.texts.next, 0.46), 0.36, -0.41, response="right")
        self._back = Place(button(settings.texts.back, 0.46), -0.36, -0.41, response="left")

    def page(self, number: int) -> list[Place]:
        return [Place(self._pages[number]), self._next, *([self._back] if number else [])]
