"""The game's screens. A frame only moves pictures about: even the score is put together from digits."""

from collections.abc import Sequence
from typing import Any

from trialrig.experiments.engine.frames import to_steps
from trialrig.experiments.tasks.spaceship import art, belts
from trialrig.experiments.tasks.spaceship.art import PX
from trialrig.experiments.tasks.spaceship.flight import BOTTOM_PX, POINTS, STEPS_PER_POINTS, TOP_PX
from trialrig.experiments.tasks.spaceship.schedule import Belt
from trialrig.experiments.tasks.spaceship.settings import Settings
from trialrig.stimulus.counter import Counter
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import MUTED, Box, Picture, Place, Text

_EDGE = belts.WIDTH_PX / 2 * PX
_SHIP_X = belts.SHIP_X_PX * PX - _EDGE
_ROCK_REACH = 1.25 * belts.ROCK_RADIUS_PX * PX
_BAR_LEFT, _BAR_WIDTH, _PANEL_Y = 0.04, 0.26, 0.425
_LOW_HEALTH = 0.3
_STRIPS = 8
# Radius, colour and speed: nearer stars are bigger, brighter and faster.
_DEPTHS = ((0.0014, "#59648a", 0.07), (0.0024, "#c3cdea", 0.26), (0.0018, "#8490b8", 0.15))


class SpaceshipDrawing(Drawing):
    def __init__(self, settings: Settings, rows: Sequence[Belt]) -> None:
        texts, self.background = settings.texts, settings.sky
        self._ship, self._blast = art.ship(), art.blast()
        self._stars = [art.stars(strip, *_DEPTHS[strip % 3][:2]) for strip in range(_STRIPS)]
        self._rocks = [art.rock(row) for row in range(belts.ROWS)]
        # On a wide screen, these hide the part of a rock that is beyond the field.
        width = 2 * _ROCK_REACH
        self._blinds = [
            Place(Picture(Box(width, 1.1, side * (_EDGE + width / 2), fill=settings.sky))) for side in (-1, 1)
        ]
        self._edges = [Place(Picture(Box(0.003, 1.0, side * _EDGE, fill="#2a3358"))) for side in (-1, 1)]
        self._panel = Picture(
            Text(
                texts.health,
                _BAR_LEFT + _BAR_WIDTH / 2,
                0.465,
                0.022,
                MUTED,
                True,
                _BAR_WIDTH,
                0.035,
                "start",
            ),
            Box(
                _BAR_WIDTH + 0.012,
                0.034,
                _BAR_LEFT + _BAR_WIDTH / 2,
                _PANEL_Y,
                "#161d38",
                MUTED,
                0.002,
                0.006,
            ),
            Text(texts.score, 0.55, 0.465, 0.022, MUTED, True, 0.2, 0.035),
        )
        self._bars = [
            Picture(Box(_BAR_WIDTH, 0.022, _BAR_WIDTH / 2, fill=fill)) for fill in ("#ff6b5e", "#4fd69c")
        ]
        best = POINTS * len(rows) * to_steps(settings.belt_period_s) // STEPS_PER_POINTS
        self._score = Counter(best, right=0.6, y=_PANEL_Y, size=0.038)
        self._digits = self._score.digits
        self._game_over = Picture(
            Text(texts.game_over, y=0.08, size=0.1, colour="#ff6b5e", bold=True, max_height=0.16),
            Text(texts.new_ship, y=-0.1, max_height=0.2),
        )

    def approach(
        self,
        height: float,
        thrust: int,
        health: float,
        score: int,
        blast: float,
        flown: float,
        belt_x: None = None,
    ) -> list[Place]:
        y = (belts.HEIGHT_PX / 2 - BOTTOM_PX + height * (BOTTOM_PX - TOP_PX)) * PX
        places = self._sky(flown)
        if health > 0:
            places.append(Place(self._ship, _SHIP_X, y, turn_deg=-7 * thrust))
        if blast > 0:
            places.append(Place(self._blast, _SHIP_X, y, 60 * blast, blast, blast))
        return places + self._gauges(health, score)

    def belt(
        self, top_start: int | None, bottom_end: int | None, pattern: int, belt_x: float, **ship: Any
    ) -> list[Place]:
        lags_px, rocks = belts.lags_px(pattern), []
        for row in belts.rock_rows(top_start, bottom_end):
            x = (belt_x + lags_px[row]) * PX - _EDGE
            if abs(x) < _EDGE + _ROCK_REACH:
                y = 0.5 - belts.row_y_px(row) * PX
                rocks.append(Place(self._rocks[row], x, y, turn_deg=belt_x * (row % 5 - 2) / 12))
        return [*rocks, *self._blinds, *self.approach(**ship)]

    def game_over(self, score: int) -> list[Place]:
        return [*self._sky(0.0), Place(self._game_over), *self._gauges(0.0, score)]

    def _sky(self, flown_s: float) -> list[Place]:
        return [
            Place(
                picture, -(flown_s * _DEPTHS[strip % 3][2] % art.STAR_PERIOD), (strip + 0.5) / _STRIPS - 0.52
            )
            for strip, picture in enumerate(self._stars)
        ]

    def _gauges(self, health: float, score: int) -> list[Place]:
        bar = Place(self._bars[health > _LOW_HEALTH], _BAR_LEFT, _PANEL_Y, scale_x=health)
        return [*self._edges, Place(self._panel), bar, *self._score.places(score)]
