"""Which questionnaire to give. Other tasks put a `Form` in their settings for ratings inside blocks."""

from collections.abc import Callable
from pathlib import Path
from typing import Self

from trialrig.config.questionnaire import Key, Wording, load_key, with_wording
from trialrig.config.schema import Schema


class Texts(Schema):
    begin: str = "Right button: begin"
    confirm: str = "Right button: confirm"
    choose_with_two_buttons: str = "Left button: next answer"
    choose_with_four_buttons: str = "Up and down: choose an answer"
    skip: str = "Prefer not to say"
    # `{answer}` stands for the answer to pick.
    attention_check: str = "To show that you are reading, please choose “{answer}”."
    on_paper: str = "Please fill in the questionnaire on paper,\nand hand it to the experimenter."


class Form(Schema):
    instrument: str
    wording: str | None = None
    # Unless this is set, only items that ask for facts about the person can be skipped.
    allow_skipping: bool = False
    texts: Texts = Texts()
    # Filled in from `instrument` and `wording` when the protocol is read.
    key: Key | None = None

    def resolved(self, folder: Callable[[str], Path]) -> Self:
        """With the files' content in place of their paths."""
        key = self.key or load_key(self.instrument, folder("instrument"))
        if self.wording:
            key = with_wording(key, folder("wording") / self.wording)
        return self.model_copy(update={"instrument": key.name, "wording": None, "key": key})

    @property
    def scoring(self) -> Key:
        assert self.key, "the form has not been resolved"
        return self.key

    @property
    def worded(self) -> bool:
        return self.scoring.wording is not None

    @property
    def words(self) -> Wording:
        assert self.scoring.wording
        return self.scoring.wording

    def options(self, item: int) -> list[str]:
        """The answers that an item shows. One more than the wording has means that it can be skipped."""
        may_skip = self.allow_skipping or item in self.scoring.facts
        return self.words.answers_to(item) + [self.texts.skip] * may_skip

    def check_options(self) -> list[str]:
        """The answers that an attention check shows: the usual ones, or numerals if there are none."""
        return self.words.answers or ["1", "2", "3", "4"]
