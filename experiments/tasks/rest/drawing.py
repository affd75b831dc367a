"""The page before a rest, and its cross or message."""

from collections.abc import Sequence

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.rest.rules import Settings
from trialrig.stimulus.drawing import CROSS, Drawing, button
from trialrig.stimulus.pictures import Picture, Place, Text


class RestDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Row]) -> None:
        texts = settings.texts
        self._rest = Picture(Text(texts.during)) if texts.during else CROSS
        if texts.before:
            self._before = [
                Place(Picture(Text(texts.before, y=0.04))),
                Place(button(texts.begin), y=-0.41, response="right"),
            ]

    def before_rest(self) -> list[Place]:
        return self._before

    def rest(self) -> list[Place]:
        return [Place(self._rest)]
