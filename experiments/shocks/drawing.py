"""The screens of shocks and pain ratings, for any task's drawing to inherit."""

from collections.abc import Sequence
from typing import Any

from trialrig.experiments.shocks.settings import ShockStep
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import Circle, Picture, Place, Polygon, Text

_AMBER = "#ffc247"
_BOLT = ((0.03, 0.11), (-0.06, -0.015), (-0.005, -0.015), (-0.03, -0.11), (0.06, 0.025), (0.005, 0.025))
_SPACING = 0.104


def _hint(text: str) -> Picture:
    return Picture(Text(text, y=-0.36, size=0.028, max_height=0.14))


class ShockDrawing(Drawing):
    def __init__(self, settings: ShockStep, rows: Sequence[Any]) -> None:
        texts = settings.shock_texts
        self._shock_messages = {name: Picture(Text(getattr(texts, name))) for name in ("wait", "stopped")}
        self._shock_warning = Picture(
            Polygon(_BOLT, fill=_AMBER), Text(texts.warning, y=-0.19, max_height=0.14)
        )
        self._shock_hints = {
            name: _hint(getattr(texts, name))
            for name in ("any_button_stops", "stop_button_stops", "say_rating", "press_rating")
        }
        self._pain_scale = Picture(
            Text(texts.question, y=0.2, max_height=0.2),
            *(Text(str(rating), x=(rating - 5) * _SPACING, width=0.1) for rating in range(11)),
            *(
                Text(label, x=end * _SPACING, y=-0.12, size=0.026, width=0.26, max_height=0.12)
                for label, end in ((texts.lowest, -5), (texts.highest, 5))
            ),
        )
        self._pain_cursor = Picture(Circle(0.045, line=_AMBER))

    def shock_message(self, text: str) -> list[Place]:
        return [Place(self._shock_messages[text])]

    def shock_warning(self, stop: str) -> list[Place]:
        return [Place(self._shock_warning, y=0.06), Place(self._shock_hints[stop])]

    def pain_scale(self, value: int | None) -> list[Place]:
        if value is None:
            return [Place(self._pain_scale), Place(self._shock_hints["say_rating"])]
        cursor = Place(self._pain_cursor, x=(value - 5) * _SPACING)
        return [Place(self._pain_scale), cursor, Place(self._shock_hints["press_rating"])]
