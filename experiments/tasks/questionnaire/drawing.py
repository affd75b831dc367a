"""The instructions, the items, and the request to fill in a paper form."""

from collections.abc import Sequence

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.questionnaire.rules import Settings
from trialrig.experiments.tasks.questionnaire.screens import ItemScreens
from trialrig.stimulus.drawing import Drawing, button
from trialrig.stimulus.pictures import Picture, Place, Text


class QuestionnaireDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Row]) -> None:
        if settings.paper:
            self._on_paper = Picture(Text(settings.texts.on_paper))
        elif settings.worded:
            self._instructions = Picture(Text(settings.words.instructions, y=0.04, size=0.035, width=1.1))
            self._begin = button(settings.texts.begin, 0.46)
            screens = ItemScreens(settings, with_checks=settings.attention_checks > 0)
            self._item_pictures, self.item = screens.pictures, screens.item

    def instructions(self) -> list[Place]:
        return [Place(self._instructions), Place(self._begin, y=-0.41, response="right")]

    def on_paper(self) -> list[Place]:
        return [Place(self._on_paper)]
