"""The settings of a spaceship step."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from trialrig.config.documents import MAX_BYTES
from trialrig.config.protocol import Step
from trialrig.config.reading import reading
from trialrig.config.schema import Colour, PositiveSeconds, Probability, Schema, fault_at
from trialrig.experiments.engine.frames import STEP_HZ, to_steps
from trialrig.experiments.tasks.spaceship import belts as layout

MAX_BELTS = 2000
Count = Annotated[int, Field(ge=1, le=MAX_BELTS)]
# How Wise and Dolan's file marks a zone with no gap.
_CLOSED = -999


class GapChances(Schema):
    top: Probability
    bottom: Probability


class FixedBelt(Schema):
    """The row at which the top gap starts and that at which the bottom one ends. None is no gap."""

    top: Annotated[int, Field(ge=layout.TOP_GAP_STARTS[0], le=layout.TOP_GAP_STARTS[-1])] | None = None
    bottom: Annotated[int, Field(ge=layout.BOTTOM_GAP_ENDS[0], le=layout.BOTTOM_GAP_ENDS[-1])] | None = None


class Texts(Schema):
    health: str = "HEALTH"
    score: str = "SCORE"
    game_over: str = "GAME OVER"
    new_ship: str = "Your score starts again from zero.\nGet ready to fly on."


class Settings(Step):
    belts: Count = 240
    belts_per_block: Count | None = None
    belt_period_s: Annotated[float, Field(gt=0, le=60)] = 6.0
    gap_chances: Annotated[list[GapChances], Field(min_length=1, max_length=100)] = [
        GapChances(top=0.9, bottom=0.1),
        GapChances(top=0.1, bottom=0.9),
        GapChances(top=0.9, bottom=0.9),
    ]
    shortest_phase: Count = 20
    longest_phase: Count = 40
    # These replace the drawn schedule. The file's content becomes `fixed_belts`.
    belts_file: str | None = None
    fixed_belts: Annotated[list[FixedBelt], Field(max_length=MAX_BELTS)] = []
    averaged_s: Annotated[float, Field(ge=1 / STEP_HZ, le=60)] = 1.0
    belt_speed_px_s: Annotated[float, Field(ge=100, le=5000)] = 700.0
    thrust_px_s: Annotated[float, Field(ge=1, le=200)] = 20.0
    glide: Annotated[float, Field(ge=0, le=0.995)] = 0.98
    least_hold_s: Annotated[float, Field(ge=0, le=1)] = 0.06
    damage_per_rock: Probability = 0.1
    repair_per_step: Probability = 0.0001
    game_over_s: PositiveSeconds = 3.0
    sky: Colour = "#0a0e1f"
    texts: Texts = Texts()

    @property
    def belt_steps(self) -> int:
        """From a belt's onset until its last rock has left the field."""
        distance_px = layout.WIDTH_PX + layout.DEPTH_PX + layout.ROCK_RADIUS_PX
        return math.ceil(distance_px / self.belt_speed_px_s * STEP_HZ)

    @property
    def approach_steps(self) -> int:
        return to_steps(self.belt_period_s) - self.belt_steps

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        if self.approach_steps < to_steps(self.averaged_s):
            raise fault_at(
                "belt_period_s",
                f"should be at least {self.belt_steps / STEP_HZ + self.averaged_s:.2f}: a belt takes "
                f"{self.belt_steps / STEP_HZ:.2f} s to cross, and the {self.averaged_s:g} s before are the response.",
            )
        if self.shortest_phase > self.longest_phase:
            raise fault_at("longest_phase", f"should be at least shortest_phase ({self.shortest_phase}).")
        for index, chances in enumerate(self.gap_chances):
            if chances.top == chances.bottom == 0:
                raise fault_at(
                    ("gap_chances", index), "every belt has a gap, so top and bottom cannot both be 0."
                )
            if chances in self.gap_chances[:index]:
                raise fault_at(("gap_chances", index), "is given twice, so a switch could change nothing.")
        if self.fixed_belts and self.belts > len(self.fixed_belts):
            raise fault_at("belts", f"should be at most the number of fixed_belts ({len(self.fixed_belts)}).")
        return self

    def with_files(self, folder: Callable[[str], Path]) -> Self:
        if self.belts_file is None:
            return self
        if self.fixed_belts:
            raise ValueError("give belts_file or fixed_belts, not both.")
        file = folder("belts_file") / self.belts_file
        fixed = _read_belts(file)
        if self.belts > len(fixed):
            raise ValueError(f"belts is {self.belts}, but {file.name} holds only {len(fixed)}.")
        return self.model_copy(update={"fixed_belts": fixed[:MAX_BELTS]})


def _read_belts(file: Path) -> list[FixedBelt]:
    """Read a schedule in the form of Wise and Dolan's trial_info.json."""
    with reading(file, MAX_BYTES):
        content = file.read_bytes()
    try:
        zones = json.loads(content)
        return [
            FixedBelt(top=None if top == _CLOSED else top, bottom=None if bottom == _CLOSED else bottom)
            for top, bottom in zip(zones["positions_B"], zones["positions_A"], strict=True)
        ]
    except ValueError, KeyError, TypeError, RecursionError:
        raise ValueError(
            f"{file} should be JSON with two lists of equal length: positions_B (top gap, 0 to 3) and "
            f"positions_A (bottom gap, 18 to 22), with {_CLOSED} for no gap."
        ) from None
