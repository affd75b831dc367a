"""What the participant sees while the operator speaks."""

from collections.abc import Sequence

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.script.rules import Settings
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import Picture, Place, Text


class ScriptDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Row]) -> None:
        self._listen = Picture(Text(settings.texts.listen))

    def listen(self) -> list[Place]:
        return [Place(self._listen)]
