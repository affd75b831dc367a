"""A town with footprints for the steps left, the two options, and what a step brings."""

import functools
from collections.abc import Sequence
from typing import Any

from trialrig.experiments.tasks.avoidance import icons, scenery
from trialrig.experiments.tasks.avoidance.schedule import TownStep
from trialrig.experiments.tasks.avoidance.settings import Settings
from trialrig.stimulus.counter import Counter
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import MUTED, WHITE, Box, Picture, Place, Shape, Text

_X = {"left": -0.26, "right": 0.26}
_TOWN_Y, _STEPS_Y, _OPTIONS_Y, _POINTS_Y = 0.15, -0.175, -0.345, 0.448
_PANEL = "#1d2025"
_STRIDE = 0.05


class AvoidanceDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[TownStep]) -> None:
        texts, self._show_total = settings.texts, settings.show_total
        sky, landscape, landmark, houses = map(
            functools.cache, (scenery.sky, scenery.landscape, scenery.landmark, scenery.houses)
        )
        self._towns = {
            town: [
                Place(layer, y=_TOWN_Y)
                for layer in (
                    sky(look.sky),
                    landscape(look.landscape),
                    landmark(look.landmark),
                    houses(look.houses),
                )
            ]
            for town, look in {row.town: row.look for row in rows}.items()
        }
        self._trails = {count: Place(_trail(count)) for count in range(1, max(settings.horizons) + 1)}
        self._label = Place(Picture(Text(texts.points, 0.2, _POINTS_Y, 0.028, MUTED, True, 0.2, 0.05)))
        self._points = Counter(len(rows) * max(settings.cake_points, settings.virus_points), 0.5, _POINTS_Y)
        self._digits = self._points.digits
        shoes = [*icons.footprint(-0.185, -0.017, WHITE), *icons.footprint(-0.15, 0.017, WHITE)]
        cards = {True: _card(shoes, texts.walk), False: _card(icons.home(-0.17, 0, 0.07), texts.stay)}
        self._cards = [
            Place(cards[side == settings.walk_side], x, _OPTIONS_Y, response=side) for side, x in _X.items()
        ]
        self._frame = Picture(Box(0.48, 0.14, line=WHITE, line_width=0.007, rounding=0.025))
        self._news = {
            "cake": _news(icons.cake(0.04), f"+{settings.cake_points}", 0.055, "#5fd38d"),
            "virus": _news(icons.virus(0.04), f"\N{MINUS SIGN}{settings.virus_points}", 0.055, "#ff7b72"),
            "home": _news(icons.home(0, 0.04, 0.13), texts.stayed, 0.032, WHITE),
            "omission": Place(
                Picture(Text(texts.omission, y=_OPTIONS_Y, size=0.055, bold=True, max_height=0.15))
            ),
            "new_town": Place(
                Picture(Text(texts.new_town, y=_OPTIONS_Y, size=0.055, bold=True, max_height=0.15))
            ),
        }

    def street(self, town: int, steps_left: int, points: int) -> list[Place]:
        total = [self._label, *self._points.places(points)] if self._show_total else []
        return [*self._towns[town], self._trails[steps_left], *total]

    def options(self, **scene: Any) -> list[Place]:
        return [*self.street(**scene), *self._cards]

    def chosen(self, response: str, **scene: Any) -> list[Place]:
        return [*self.options(**scene), Place(self._frame, _X[response], _OPTIONS_Y)]

    def _with_news(self, news: str, **scene: Any) -> list[Place]:
        return [*self.street(**scene), self._news[news]]

    new_town = functools.partialmethod(_with_news, "new_town")
    cake = functools.partialmethod(_with_news, "cake")
    virus = functools.partialmethod(_with_news, "virus")
    home = functools.partialmethod(_with_news, "home")
    omission = functools.partialmethod(_with_news, "omission")


def _trail(count: int) -> Picture:
    """Footprints that go from the right end, so that those which are left never move."""
    spots = ((-0.475 + _STRIDE * step, _STEPS_Y + (0.016 if step % 2 else -0.016)) for step in range(count))
    return Picture(*(shape for x, y in spots for shape in icons.footprint(x, y, "#f0d9a8")))


def _card(icon: Sequence[Shape], label: str) -> Picture:
    return Picture(
        Box(0.48, 0.14, fill=_PANEL, rounding=0.025), *icon, Text(label, 0.055, width=0.32, max_height=0.12)
    )


def _news(icon: Sequence[Shape], text: str, size: float, colour: str) -> Place:
    caption = Text(text, y=-0.1, size=size, colour=colour, bold=True, width=0.3, max_height=0.08)
    return Place(Picture(Box(0.33, 0.32, 0, 0, _PANEL, WHITE, 0.004, 0.035), *icon, caption), y=_TOWN_Y)
