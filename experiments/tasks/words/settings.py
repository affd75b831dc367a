"""The settings of a words step. The defaults are the task of Hopkins (2021)."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trialrig.config.durations import Duration
from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Schema, fault_at
from trialrig.experiments.tasks.words.lists import MAX_WORDS, Word, read_words, shipped_list


class Texts(Schema):
    threat: str = "Threatening"
    safe: str = "Safe"
    sides: str = "Press the button on the side of your answer.\nBe as quick and as accurate as you can."
    begin: str = "Press either button to begin"


class Settings(Step):
    blocks: Annotated[int, Field(ge=1, le=100)] = 4
    trials_per_block: Annotated[int, Field(ge=2, le=MAX_WORDS)] = 60
    fixation_s: Duration = 0.5
    response_window_s: PositiveSeconds = 2.5
    threat_side: Literal["counterbalanced", "left", "right"] = "counterbalanced"
    word_list: str | None = None
    # Filled in from `word_list`, or from the shipped list, when the protocol is read.
    words: Annotated[list[Word], Field(max_length=MAX_WORDS)] = []
    texts: Texts = Texts()

    @model_validator(mode="after")
    def _halves(self) -> Self:
        if self.trials_per_block % 2:
            raise fault_at("trials_per_block", "should be even: half of a block's words are threatening.")
        return self

    def with_files(self, folder: Callable[[str], Path]) -> Self:
        file = folder("word_list") / self.word_list if self.word_list else shipped_list(self.practice)
        words = self.words if self.words and not self.word_list else read_words(file)
        needed = self.blocks * self.trials_per_block // 2
        for stimulus in ("threat", "neutral"):
            if (count := sum(word.stimulus == stimulus for word in words)) < needed:
                raise ValueError(
                    f"{self.blocks} x {self.trials_per_block} trials need {needed} {stimulus} words, and the "
                    f"list has {count}. No word is shown twice."
                )
        return self.model_copy(update={"word_list": None, "words": words})
