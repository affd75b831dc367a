"""A blue and an orange rosette, a green outline around the one chosen, and the outcome."""

import math
from collections.abc import Sequence

from trialrig.experiments.tasks.questionnaire.screens import ItemScreens
from trialrig.experiments.tasks.volatile.schedule import VolatileRow
from trialrig.experiments.tasks.volatile.settings import Settings
from trialrig.stimulus.drawing import CROSS, Drawing
from trialrig.stimulus.pictures import Box, Picture, Place, Polygon, Text

# Near the centre, so that both can be seen without the eye movements that spoil a recording.
_X = {"left": -0.2, "right": 0.2}
_GREEN, _RED = "#3dff6e", "#ff5c5c"


def _rosette(petals: int, *shades: str) -> Picture:
    angles = [2 * math.pi * step / 240 for step in range(240)]
    layers = []
    for depth, shade in enumerate(shades):
        radii = [0.1 * 0.7**depth * (1 + (-1) ** depth * 0.18 * math.cos(petals * angle)) for angle in angles]
        points = tuple(
            (r * math.sin(angle), r * math.cos(angle)) for r, angle in zip(radii, angles, strict=True)
        )
        layers.append(Polygon(points, fill=shade))
    return Picture(Box(0.28, 0.28, fill="#1d2025", rounding=0.02), *layers)


class VolatileDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[VolatileRow]) -> None:
        self._blue = _rosette(6, "#2f8fff", "#14529e", "#6db3ff", "#14529e")
        self._orange = _rosette(8, "#e07400", "#844200", "#ffa040", "#844200")
        self._outline = Picture(Box(0.3, 0.3, line=_GREEN, line_width=0.012, rounding=0.028))
        texts = settings.texts_by_group[rows[0].texts] if rows[0].texts else settings.texts
        self._outcomes = {
            name: Picture(
                Text(text, size=0.06, colour=_GREEN if name == "win" else _RED, bold=True, max_height=0.3)
            )
            for name, text in texts
        }
        if settings.rate_every:
            items = ItemScreens(settings.ratings)
            self._item_pictures, self.item = items.pictures, items.item

    def images(self, blue_side: str, response: str | None = None) -> list[Place]:
        images = [
            Place(self._blue if side == blue_side else self._orange, x, response=side)
            for side, x in _X.items()
        ]
        return [*images, Place(CROSS), *([Place(self._outline, _X[response])] if response else [])]

    chosen = images

    def win(self) -> list[Place]:
        return [Place(self._outcomes["win"])]

    def lose(self) -> list[Place]:
        return [Place(self._outcomes["lose"])]

    def miss(self) -> list[Place]:
        return [Place(self._outcomes["miss"])]
