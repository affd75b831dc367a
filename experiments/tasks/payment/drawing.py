"""The sum due. It is not known beforehand, and no deadline waits on it."""

from collections.abc import Sequence

from trialrig.experiments.task import Row
from trialrig.experiments.tasks.payment.rules import Settings
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import Picture, Place, Text


class PaymentDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Row]) -> None:
        self._text = settings.texts.due

    def due(self, amount: str) -> list[Place]:
        return [Place(Picture(Text(self._text.replace("{amount}", amount), size=0.05)))]
