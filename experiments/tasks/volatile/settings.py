"""The settings of a volatile-learning step. The defaults are the EEG study's."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trialrig.config.durations import Duration, FromList, Uniform
from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Probability, Schema, fault_at
from trialrig.experiments.tasks.questionnaire.form import Form

Count = Annotated[int, Field(ge=1, le=2000)]
Points = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


class Texts(Schema):
    win: str = "Win\n5p"
    lose: str = "Lose\n0p"
    miss: str = "No response!\n0p"


class Settings(Step):
    blocks: Annotated[int, Field(ge=1, le=20)] = 2
    trials_per_block: Count = 200
    # That blue pays. Each block has a segment of each.
    probabilities: Annotated[list[Probability], Field(min_length=1, max_length=20)] = [
        0.9,
        0.7,
        0.5,
        0.3,
        0.1,
    ]
    min_segment_trials: Count = 34
    max_segment_trials: Count = 46
    wins: Literal["exact", "drawn"] = "exact"
    response_window_s: Duration = Uniform(min_s=2.0, max_s=2.4)
    chosen_s: Duration = Uniform(min_s=1.0, max_s=1.4)
    outcome_s: Duration = Uniform(min_s=1.0, max_s=1.4)
    fixation_s: Duration = Uniform(min_s=1.0, max_s=1.5)
    lead_in_s: PositiveSeconds = 2.0
    starting_points: Points = 0
    points_per_win: Points = 5
    # None if points are not paid for.
    points_per_currency_unit: Annotated[float, Field(gt=0)] | None = 100.0
    currency: str = "GBP"
    rate_every: Count | None = None
    ratings: Form = Form(instrument="had-s")
    texts: Texts = Texts()
    # In place of `texts`, for every group.
    texts_by_group: dict[str, Texts] = {}

    def with_files(self, folder: Callable[[str], Path]) -> Self:
        if self.rate_every is None:
            return self
        return self.model_copy(update={"ratings": self.ratings.resolved(lambda key: folder("ratings"))})

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        segments, shortest, longest = (
            len(self.probabilities),
            self.min_segment_trials,
            self.max_segment_trials,
        )
        if shortest > longest:
            raise fault_at("max_segment_trials", f"should be at least min_segment_trials ({shortest}).")
        if segments > 1 and not segments * shortest <= self.trials_per_block <= segments * longest:
            raise fault_at(
                "trials_per_block",
                f"{segments} segments of {shortest} to {longest} trials make {segments * shortest} to "
                f"{segments * longest}, not {self.trials_per_block}. Change it, min_segment_trials or "
                "max_segment_trials.",
            )
        if len(set(self.probabilities)) < segments:
            raise fault_at("probabilities", "should all differ, so that every new segment is a change.")
        for name in ("response_window_s", "outcome_s"):
            if _shortest_s(getattr(self, name)) <= 0:
                raise fault_at(name, "should always be above 0.")
        if self.points_per_currency_unit and min(self.starting_points, self.points_per_win) < 0:
            raise fault_at("points_per_currency_unit", "should be null when points are negative.")
        return self


def _shortest_s(duration: Duration) -> float:
    if isinstance(duration, FromList):
        return min(duration.values_s)
    return duration if isinstance(duration, float | int) else duration.min_s
