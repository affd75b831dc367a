"""The settings of a reversal step. The defaults are the human task."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trialrig.config.durations import Duration, Uniform
from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Probability, Schema, Seconds, fault_at

Count = Annotated[int, Field(ge=1, le=10_000)]


class Texts(Schema):
    reward: str = "CORRECT"
    non_reward: str = "WRONG"
    omission: str = "Too slow"


class Settings(Step):
    trials: Count = 80
    trials_per_block: Count | None = None
    options: Literal["patterns", "locations"] = "patterns"
    p_reward_better: Probability = 0.8
    p_reward_worse: Probability = 0.2
    misleading: Literal["exact", "drawn"] = "exact"
    reverse_after_trials: list[Count] = [40]
    reverse_after_streak: Count | None = None
    response_window_s: PositiveSeconds | None = None
    fixed_pace: bool = False
    feedback: Literal["words", "reward_only"] = "words"
    tones: bool = True
    interval_s: Duration = Uniform(min_s=0.5, max_s=1.5)
    before_feedback_s: Duration = 0.0
    reward_s: PositiveSeconds = 1.0
    non_reward_s: PositiveSeconds = 1.0
    omission_s: Seconds = 1.0
    texts: Texts = Texts()

    def phase_lengths(self) -> list[int]:
        return [end - start for start, end in pairwise([0, *self.reverse_after_trials, self.trials])]

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        if self.p_reward_better <= self.p_reward_worse:
            raise fault_at("p_reward_better", f"should be above p_reward_worse ({self.p_reward_worse:g}).")
        if min(self.phase_lengths()) < 1:
            raise fault_at(
                "reverse_after_trials",
                f"{self.reverse_after_trials} should rise and stay below trials ({self.trials}).",
            )
        if self.reverse_after_streak and self.reverse_after_trials:
            raise fault_at(
                "reverse_after_streak", "also set reverse_after_trials: [], as one rule must decide."
            )
        if self.fixed_pace and self.response_window_s is None:
            raise fault_at("fixed_pace", "needs a response_window_s.")
        if self.fixed_pace and not self.reward_s == self.non_reward_s == self.omission_s:
            raise fault_at("fixed_pace", "needs reward_s, non_reward_s and omission_s to be equal.")
        if self.misleading == "exact":
            for length in self.phase_lengths():
                for p in (self.p_reward_better, self.p_reward_worse):
                    if not math.isclose(p * length, round(p * length)):
                        raise fault_at(
                            "trials",
                            f"a phase of {length} trials cannot be rewarded on exactly {p:.0%} of them. Change "
                            "trials or reverse_after_trials, or set misleading: drawn.",
                        )
        return self
