"""Two patterns or two windows, a frame around the one chosen, and feedback."""

import math
from collections.abc import Sequence

from trialrig.experiments.tasks.reversal.schedule import ReversalRow
from trialrig.experiments.tasks.reversal.settings import Settings
from trialrig.stimulus.drawing import CROSS, Drawing
from trialrig.stimulus.pictures import WHITE, Box, Circle, Picture, Place, Polygon, Text, Tone

_X = {"left": -0.32, "right": 0.32}
_CARD = Box(0.34, 0.34, fill="#1d2025", rounding=0.025)
# Blue and orange stay apart in all common kinds of colour blindness, and the shapes differ too.
_BLUE, _ORANGE, _PINK, _GREEN = "#56b4e9", "#e69f00", "#cc79a7", "#2bb98c"


def _regular(corners: int, radius: float, colour: str, y: float = 0.0) -> Polygon:
    angles = [2 * math.pi * corner / corners for corner in range(corners)]
    points = tuple((radius * math.sin(angle), y + radius * math.cos(angle)) for angle in angles)
    return Polygon(points, line=colour, line_width=0.017)


def _options(settings: Settings) -> list[Picture]:
    if settings.options == "locations":
        return [Picture(_CARD, Box(0.22, 0.22, fill="#c9ced6", rounding=0.015))] * 2
    if settings.practice:
        dots = [Circle(0.028, x, y, fill=_PINK) for x in (-0.085, 0, 0.085) for y in (-0.085, 0, 0.085)]
        return [Picture(_CARD, *dots), Picture(_CARD, *(_regular(3, r, _GREEN, -0.03) for r in (0.06, 0.14)))]
    rings = [Circle(radius, line=_BLUE, line_width=0.017) for radius in (0.035, 0.075, 0.115)]
    return [Picture(_CARD, *rings), Picture(_CARD, *(_regular(4, r, _ORANGE) for r in (0.04, 0.088, 0.136)))]


class ReversalDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[ReversalRow]) -> None:
        self._options = _options(settings)
        self._frame = Picture(Box(0.37, 0.37, line=WHITE, line_width=0.008, rounding=0.035))
        self._words = settings.feedback == "words"
        self._feedback = {
            name: Picture(
                Text(getattr(settings.texts, name), size=0.07, colour=colour, bold=True, max_height=0.2)
            )
            for name, colour in (("reward", "#5fd38d"), ("non_reward", "#ff7b72"), ("omission", WHITE))
        }
        self._token = Picture(Circle(0.075, fill="#f5c542"), Circle(0.055, line="#b98a10", line_width=0.007))
        if settings.tones and self._words:
            self.tones = {"reward": Tone(880), "non_reward": Tone(220)}

    def _cards(self, left_option: int, response: str | None = None) -> list[Place]:
        cards = [
            Place(self._options[left_option - 1], _X["left"], response="left"),
            Place(self._options[2 - left_option], _X["right"], response="right"),
        ]
        return [*cards, Place(self._frame, _X[response])] if response else cards

    def options(self, left_option: int, response: str | None = None) -> list[Place]:
        return [*self._cards(left_option, response), Place(CROSS)]

    chosen = anticipation = options

    def reward(self, left_option: int, response: str) -> list[Place]:
        sign = Place(self._feedback["reward"], y=0.3) if self._words else Place(self._token)
        return [*self._cards(left_option, response), sign]

    def non_reward(self, left_option: int, response: str) -> list[Place]:
        if not self._words:
            return []
        return [*self._cards(left_option, response), Place(self._feedback["non_reward"], y=0.3)]

    def omission(self) -> list[Place]:
        return [Place(self._feedback["omission"])] if self._words else []
