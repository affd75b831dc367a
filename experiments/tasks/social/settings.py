"""The settings of a social evaluation step."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from trialrig.config.durations import Duration
from trialrig.config.protocol import Step
from trialrig.config.schema import PositiveSeconds, Probability, Schema, fault_at
from trialrig.experiments.tasks.social.pairs import WORD_PAIRS

Referent = Literal["self", "other"]
Rule = Literal["like", "neutral", "dislike"]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class Chances(Schema):
    """How often the positive word is correct."""

    like: Probability = 0.8
    neutral: Probability = 0.5
    dislike: Probability = 0.2


class Texts(Schema):
    """`{persona}` and `{other}` stand for the names."""

    personas: Annotated[list[Word], Field(min_length=6, max_length=6)] = [
        *("Alex", "Sam", "Robin", "Jamie", "Charlie", "Morgan")
    ]
    other: Word = "George"
    meet_self: str = "This is {persona}.\nFind out what {persona} thinks of YOU."
    meet_other: str = "This is {persona}.\nFind out what {persona} thinks of {other}."
    begin: str = "Right button: begin"
    about_self: str = "I think you are…"
    about_other: str = "I think {other} is…"
    correct: str = "Correct"
    incorrect: str = "Incorrect"
    omission: str = "Too slow"
    rate_self: str = "How much does {persona} like you?"
    rate_other: str = "How much does {persona} like {other}?"
    lowest: str = "Complete dislike"
    highest: str = "Complete like"
    rate_and_confirm: str = "Move the marker with left and right, then confirm"
    rate_in_time: str = "Move the marker with left and right, and leave it there"


class Settings(Step):
    trials_per_persona: Annotated[int, Field(ge=1, le=500)] = 32
    referents: Annotated[list[Referent], Field(min_length=1)] = ["self", "other"]
    rules: Annotated[list[Rule], Field(min_length=1)] = ["like", "neutral", "dislike"]
    p_positive: Chances = Chances()
    word_pairs: Annotated[list[tuple[Word, Word]], Field(max_length=500)] = WORD_PAIRS
    # With None, these three wait for the participant.
    introduction_s: PositiveSeconds | None = None
    response_window_s: PositiveSeconds | None = None
    rating_s: PositiveSeconds | None = None
    before_feedback_s: Duration = 0.0
    feedback_s: PositiveSeconds = 1.0
    interval_s: Duration = 0.5
    texts: Texts = Texts()

    def positive_trials(self, rule: Rule) -> int:
        chance: float = getattr(self.p_positive, rule)
        return round(chance * self.trials_per_persona)

    @model_validator(mode="after")
    def _can_be_scheduled(self) -> Self:
        words = [word.casefold() for pair in self.word_pairs for word in pair]
        for key, given in (("referents", self.referents), ("rules", self.rules), ("word_pairs", words)):
            for entry, count in Counter(given).most_common(1):
                if count > 1:
                    raise fault_at(key, f"'{entry}' is given more than once.")
        if not self.p_positive.like > self.p_positive.neutral > self.p_positive.dislike:
            raise fault_at("p_positive", "should fall from like through neutral to dislike.")
        if len({self.positive_trials(rule) for rule in self.rules}) < len(self.rules):
            raise fault_at(
                "trials_per_persona",
                f"with {self.trials_per_persona}, two rules would make the positive word correct equally often. "
                "Give more trials or fewer rules.",
            )
        if len(self.word_pairs) < self.trials_per_persona:
            raise fault_at(
                "word_pairs",
                f"there are {len(self.word_pairs)}, but a persona never repeats a pair and has "
                f"{self.trials_per_persona} trials.",
            )
        return self
