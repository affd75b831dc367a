"""The ship's physics, a sixtieth of a second at a time."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from trialrig.experiments.engine.frames import STEP_HZ, to_steps
from trialrig.experiments.task import Column, State
from trialrig.experiments.tasks.spaceship import belts
from trialrig.experiments.tasks.spaceship.schedule import Belt
from trialrig.experiments.tasks.spaceship.settings import Settings

# A box with two buttons has only left and right.
CLIMB, DIVE = frozenset({"up", "left"}), frozenset({"down", "right"})
TOP_PX, BOTTOM_PX = 15, belts.HEIGHT_PX - 15
# A rock hits the ship if their centres pass closer than this.
REACH_PX = 22
DEAD_AT = 0.01
POINTS, STEPS_PER_POINTS = 10, to_steps(0.1)
_BLAST_STEPS = to_steps(0.3)
# A simulated pilot sees a belt after this long, and goes for a gap that is this near.
_REACTION_STEPS, _NEAR_PX = to_steps(0.3), 110


def to_height(y_px: float) -> float:
    return (BOTTOM_PX - y_px) / (BOTTOM_PX - TOP_PX)


class Ship(State):
    y_px: float = belts.HEIGHT_PX / 2
    speed_px_s: float = 0.0
    thrust: int = 0
    health: float = 1.0
    # Steps since the last game over, and in all.
    steps_alive: int = 0
    steps: int = 0


class Flight:
    """One belt and the approach to it. It works on plain numbers, and `save` writes them back."""

    columns = {
        "height": Column("The ship's position, from 0 at the bottom to 1 at the top."),
        "thrust": Column("The steering in force.", levels={"-1": "down", "0": "none", "1": "up"}),
        "health": Column("The ship's health, from 0 to 1."),
        "score": Column("The score shown."),
        "belt_x": Column(
            "The belt's front, on a field 800 wide with the ship at 200; n/a between belts.", "px"
        ),
        "blast": Column("The size of the blast drawn: 1 at a hit, falling to 0."),
        "flown": Column("Game time since the first trial of the step.", "s"),
    }

    def __init__(self, settings: Settings, ship: Ship) -> None:
        self._settings = settings
        self.y_px, self.speed_px_s, self.health = ship.y_px, ship.speed_px_s, ship.health
        self.steps_alive, self.steps = ship.steps_alive, ship.steps
        self.hits = 0
        self.path_px: list[float] = []
        self._thrust = ship.thrust
        self._hit_at = -math.inf
        self._belt_at: int | None = None
        self._rocks_px: dict[int, list[float]] = {}
        self._gaps_px: list[float] = []
        self._thrust_px_s, self._glide, self._repair = (
            settings.thrust_px_s,
            settings.glide,
            settings.repair_per_step,
        )
        self._drift_s = settings.glide / (1 - settings.glide) / STEP_HZ

    @property
    def score(self) -> int:
        return POINTS * (self.steps_alive // STEPS_PER_POINTS)

    def save(self, ship: Ship) -> None:
        ship.y_px, ship.speed_px_s, ship.health = self.y_px, self.speed_px_s, self.health
        ship.steps_alive, ship.steps, ship.thrust = self.steps_alive, self.steps, self._thrust

    def launch(self, belt: Belt) -> None:
        """Send a belt in from the right edge."""
        self._belt_at = self.steps
        self._rocks_px = defaultdict(list)
        for row in belts.rock_rows(belt.top_start, belt.bottom_end):
            distance_px = belts.WIDTH_PX + belts.lags_px(belt.pattern)[row] - belts.SHIP_X_PX
            passes_at = self.steps + to_steps(distance_px / self._settings.belt_speed_px_s)
            self._rocks_px[passes_at].append(belts.row_y_px(row))
        self._gaps_px = [
            belts.row_y_px(sum(gap) / len(gap)) for gap in belts.gaps(belt.top_start, belt.bottom_end)
        ]

    def step(self, held: Collection[str]) -> None:
        thrust = self._thrust = (not CLIMB.isdisjoint(held)) - (not DIVE.isdisjoint(held))
        speed = self.speed_px_s - thrust * self._thrust_px_s if thrust else self.speed_px_s * self._glide
        y_px = self.y_px + speed / STEP_HZ
        if not TOP_PX <= y_px <= BOTTOM_PX:
            y_px, speed = min(max(y_px, TOP_PX), BOTTOM_PX), 0.0
        self.y_px, self.speed_px_s = y_px, speed
        self.path_px.append(y_px)
        self.steps += 1
        if self.health > 0:
            self.steps_alive += 1
            if self.health < 1:
                self.health = min(self.health + self._repair, 1.0)
        if self.steps in self._rocks_px:
            self._collide(self._rocks_px[self.steps])

    def _collide(self, rocks_px: list[float]) -> None:
        if hits := sum(abs(rock_px - self.y_px) < REACH_PX for rock_px in rocks_px):
            self.hits += hits
            self._hit_at = self.steps
            left = self.health - hits * self._settings.damage_per_rock
            self.health = left if left > DEAD_AT else 0.0

    def view(self, ahead: float) -> dict[str, Any]:
        y_px = min(max(self.y_px + self.speed_px_s * ahead / STEP_HZ, TOP_PX), BOTTOM_PX)
        now, belt_x = self.steps + ahead, None
        if self._belt_at is not None:
            belt_x = round(
                belts.WIDTH_PX - (now - self._belt_at) / STEP_HZ * self._settings.belt_speed_px_s, 1
            )
        return {
            "height": round(to_height(y_px), 4),
            "thrust": self._thrust,
            "health": round(self.health, 4),
            "score": self.score,
            "belt_x": belt_x,
            "blast": round(max(0.0, 1 - (self.steps - self._hit_at) / _BLAST_STEPS), 2),
            "flown": round(now / STEP_HZ, 4),
        }

    def pilot(self, aim: float | None) -> Collection[str]:
        """Steer so as to glide to a halt at the height `aim`, or in a gap once one is in sight and near."""
        resting_px = self.y_px + self.speed_px_s * self._drift_s
        if aim is not None:
            target_px = BOTTOM_PX - aim * (BOTTOM_PX - TOP_PX)
        elif self._belt_at is not None and self.steps - self._belt_at >= _REACTION_STEPS:
            for target_px in self._gaps_px:
                if abs(target_px - self.y_px) < _NEAR_PX:
                    # There is no time to glide: fly at the gap, and brake a quarter of a second ahead.
                    resting_px = self.y_px + self.speed_px_s / 4
                    break
            else:
                return ()
        else:
            return ()
        # One step of thrust moves the resting point this far, so a smaller error cannot be mended.
        if abs(target_px - resting_px) < 0.6 * self._thrust_px_s * (self._drift_s + 1 / STEP_HZ):
            return ()
        return CLIMB if target_px < resting_px else DIVE
