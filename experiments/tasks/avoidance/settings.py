"""The settings of an avoidance step."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trialrig.config.durations import Duration
from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Schema, fault_at

Timing = Literal["early", "middle", "late"]
# How many skies, landscapes and landmarks there are. Each town has its own combination.
SKIES, LANDSCAPES, LANDMARKS = 6, 5, 6
MAX_TOWNS = SKIES * LANDSCAPES * LANDMARKS
Points = Annotated[int, Field(ge=1, le=1000)]


class Texts(Schema):
    new_town: str = "A new town"
    walk: str = "Go for a walk"
    stay: str = "Stay home"
    stayed: str = "You stay home"
    omission: str = "Too slow"
    points: str = "POINTS"


class Settings(Step):
    horizons: Annotated[list[Annotated[int, Field(ge=4, le=20)]], Field(min_length=1)] = [4, 8, 12, 16]
    timings: Annotated[list[Timing], Field(min_length=1)] = ["early", "middle", "late"]
    towns_per_cell: Annotated[int, Field(ge=1)] = 5
    blocks: Annotated[int, Field(ge=1)] = 4
    cake_points: Points = 10
    virus_points: Points = 20
    show_total: bool = False
    walk_side: Literal["left", "right"] = "right"
    new_town_s: PositiveSeconds = 1.0
    response_window_s: PositiveSeconds | None = None
    before_feedback_s: Duration = 0.0
    feedback_s: PositiveSeconds = 0.5
    interval_s: Duration = 0.0
    texts: Texts = Texts()

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        for key, given in (("horizons", self.horizons), ("timings", self.timings)):
            if len(set(given)) < len(given):
                raise fault_at(key, "should name each value once.")
        for index, horizon in enumerate(self.horizons):
            if horizon % 4:
                raise fault_at(
                    ("horizons", index),
                    f"should be a multiple of 4: a quarter of {horizon} steps is not whole.",
                )
        good_towns = len(self.horizons) * len(self.timings) * self.towns_per_cell
        if 2 * good_towns > MAX_TOWNS:
            raise fault_at(
                "towns_per_cell", f"makes {2 * good_towns} towns, but only {MAX_TOWNS} can be told apart."
            )
        if good_towns % self.blocks:
            raise fault_at(
                "blocks",
                f"{good_towns} good and {good_towns} bad towns cannot be shared equally among {self.blocks} blocks.",
            )
        return self
