"""Word lists: the shipped ones, or a lab's own table."""

import re
from importlib import resources
from pathlib import Path
from typing import Literal

from trialrig.config.errors import unknown
from trialrig.config.schema import Schema

MAX_WORDS = 5000
MAX_LETTERS = 40

Stimulus = Literal["threat", "neutral"]
_HEADINGS = {
    "word": ("word", "words"),
    "stimulus": ("stimulus", "type", "word_type", "class", "valence", "condition"),
    "category": ("category", "subtype"),
}
_STIMULI: dict[str, Stimulus] = {"threat": "threat", "threatening": "threat", "neutral": "neutral"}
_STIMULI |= {"safe": "neutral", "nonthreat": "neutral", "nonthreatening": "neutral"}


class Word(Schema):
    text: str
    stimulus: Stimulus
    # Blocks get equal shares of each category, such as social and physical threats.
    category: str = ""


def stimulus_named(label: str) -> Stimulus | None:
    """The kind of word that a table's label stands for."""
    return _STIMULI.get(re.sub(r"[\s_-]", "", label.casefold()))


def shipped_list(practice: bool) -> Path:
    name = "practice-words.tsv" if practice else "threat-words.tsv"
    return Path(str(resources.files("trialrig.config") / "words" / name))


def read_words(file: Path) -> list[Word]:
    # pandas is slow to load, and the presentation process never reads a list.
    from trialrig.config.delimited import read_table

    table = read_table(file, _HEADINGS, required=("word", "stimulus"))
    if len(table.cells) > MAX_WORDS:
        raise ValueError(f"{file} has more than the limit of {MAX_WORDS:,} words.")
    words: list[Word] = []
    lines: dict[str, int] = {}
    for line, cells in table.cells.to_dict("index").items():
        text, stimulus = cells["word"], stimulus_named(cells["stimulus"])
        if not 0 < len(text) <= MAX_LETTERS:
            raise table.error(line, "word", f"a word should have 1 to {MAX_LETTERS} letters.")
        if stimulus is None:
            raise table.error(
                line, "stimulus", unknown("kind", cells["stimulus"][:40], ("threat", "neutral"))
            )
        if (first := lines.setdefault(text.casefold(), line)) != line:
            raise table.error(line, "word", f"'{text}' is already on line {first}.")
        words.append(Word(text=text, stimulus=stimulus, category=cells.get("category", "").casefold()))
    return words
