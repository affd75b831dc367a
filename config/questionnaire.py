"""A questionnaire's scoring key, the wording that a lab adds to it, and the template for that wording."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from trialrig.config.documents import read_document, shipped_names
from trialrig.config.schema import Schema, fault_at

MAX_ANSWERS = 80
# A scale is prorated while no more than this share of its items is unanswered.
MAX_MISSING = 0.1
# Begins the logged columns of a step's `ratings`: a questionnaire inside another task.
RATING_PREFIX = "rating_"

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Values = Annotated[list[int], Field(min_length=2, max_length=MAX_ANSWERS)]
# The other columns of a table of scores.
_RESERVED = {"participant_id", "session", "step", "source", "answered", "above_cut_off", "flagged", "check"}


class Wording(Schema):
    """`answers` serves every item that has none under `item_answers`."""

    instructions: Words
    answers: list[Words] = []
    items: dict[int, Words]
    item_answers: dict[int, Annotated[list[Words], Field(min_length=2, max_length=MAX_ANSWERS)]] = {}

    def answers_to(self, item: int) -> list[str]:
        return self.item_answers.get(item, self.answers)


class FlagRule(Schema):
    above: int
    meaning: str


class Key(Schema):
    name: Annotated[str, Field(pattern=r"^[A-Za-z][0-9A-Za-z_-]*$", max_length=40)]
    description: str
    source: str = ""
    rights: str = ""
    items: Annotated[int, Field(ge=1, le=500)]
    first_item: Annotated[int, Field(ge=1, le=10_000)] = 1
    # What each answer is worth, in the order shown and before any reversal.
    values: Values = [0, 1]
    item_values: dict[int, Values] = {}
    answers_differ_by_item: bool = False
    reversed: list[int] = []
    subscales: dict[Name, Annotated[list[int], Field(min_length=1)]] = {}
    total: bool = True
    score: Literal["sum", "mean"] = "sum"
    cut_off: float | None = None
    # Each scale is also given as its change from the mean of this many first occasions in the session.
    baseline_occasions: Annotated[int, Field(ge=0, le=100)] = 0
    flags: dict[int, FlagRule] = {}
    # Items that are not scored: the answer's text is kept, in a column of this name.
    facts: dict[int, Name] = {}
    wording: Wording | None = None

    @property
    def numbers(self) -> range:
        return range(self.first_item, self.first_item + self.items)

    @property
    def scales(self) -> dict[str, list[int]]:
        scored = [item for item in self.numbers if item not in self.facts]
        return ({"total": scored} if self.total and scored else {}) | self.subscales

    def column(self, item: int) -> str:
        return self.facts.get(item, f"item_{item}")

    def values_of(self, item: int) -> list[int]:
        return self.item_values.get(item, self.values)

    def keyed(self, item: int, value: float) -> float:
        values = self.values_of(item)
        return min(values) + max(values) - value if item in self.reversed else value

    def raises_flag(self, item: int, value: float | str | None) -> bool:
        return item in self.flags and value is not None and float(value) > self.flags[item].above

    def limits(self, scale: str) -> tuple[float, float]:
        items = self.scales[scale]
        lowest, highest = (sum(end(self.values_of(item)) for item in items) for end in (min, max))
        divisor = len(items) if self.score == "mean" else 1
        return lowest / divisor, highest / divisor

    def scores(self, answers: Mapping[str, object]) -> dict[str, float | None]:
        """Each scale's score, from the answers' values by column."""
        scores: dict[str, float | None] = {}
        for scale, items in self.scales.items():
            given = {item: answers.get(self.column(item)) for item in items}
            keyed = [self.keyed(item, value) for item, value in given.items() if isinstance(value, int)]
            if len(items) - len(keyed) > MAX_MISSING * len(items):
                scores[scale] = None
            else:
                scores[scale] = round(sum(keyed) * (len(items) if self.score == "sum" else 1) / len(keyed), 4)
        return scores

    @field_validator("name")
    @classmethod
    def _not_the_table_of_checks(cls, name: str) -> str:
        if name.lower() == "attention":
            raise ValueError("the table of attention checks has this name. Choose another.")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lists = {(name,): list(getattr(self, name)) for name in ("reversed", "item_values", "flags", "facts")}
        for path, items in [*lists.items(), *((("subscales", n), s) for n, s in self.subscales.items())]:
            for item in items:
                if item not in self.numbers:
                    raise fault_at(path, f"there is no item {item}: {self._extent()}.")
                if items.count(item) > 1:
                    raise fault_at(path, f"item {item} is listed twice.")
                if item in self.facts and path != ("facts",):
                    raise fault_at(path, f"item {item} is under `facts`, so it has no score.")
        if "values" not in self.model_fields_set and len(self.facts) < self.items:
            raise fault_at("items", "also give `values`: what each answer is worth, such as [1, 2, 3, 4].")
        columns = [*_RESERVED, "total", *map(self.column, self.numbers), *self.subscales]
        columns += [f"{scale}_change" for scale in self.scales if self.baseline_occasions]
        for name in (*self.subscales, *self.facts.values()):
            if columns.count(name) > 1:
                raise fault_at(
                    "subscales" if name in self.subscales else "facts", f"the name '{name}' is taken."
                )
        if self.cut_off is not None and "total" not in self.scales:
            raise fault_at("cut_off", "applies to the total, and this key has none.")
        if self.wording and (fault := self.fault_in(self.wording)):
            raise fault_at(("wording", *fault[0]), fault[1])
        return self

    def fault_in(self, wording: Wording) -> tuple[tuple[str, ...], str] | None:
        """Where a wording first fails to fit this key, and why."""
        for part in ("items", "item_answers"):
            for item in getattr(wording, part).keys() - set(self.numbers):
                return (part, str(item)), f"{self.name} has no item {item}: {self._extent()}."
        if not wording.instructions:
            return ("instructions",), "is still blank."
        for item in self.numbers:
            if not wording.items.get(item):
                return ("items", str(item)), "is missing or still blank."
            answers, wanted = wording.answers_to(item), len(self.values_of(item))
            path = ("item_answers", str(item)) if item in wording.item_answers else ("answers",)
            if item in self.facts:
                wanted = min(max(len(answers), 2), MAX_ANSWERS)
            if len(answers) != wanted:
                return path, f"item {item} of {self.name} needs {wanted} answers, not {len(answers)}."
            if not all(answers):
                return path, "an answer is still blank."
        return None

    def _extent(self) -> str:
        return f"its items are {self.numbers[0]} to {self.numbers[-1]}"


def load_key(instrument: str, folder: Path = Path()) -> Key:
    """A shipped key by name, or a lab's own file."""
    is_file = instrument not in shipped_names("questionnaire") and (folder / instrument).is_file()
    document = read_document(folder / instrument if is_file else instrument, "questionnaire")
    return document.validate(Key, document.values)


def with_wording(key: Key, file: Path) -> Key:
    if not file.is_file():
        raise ValueError(f"there is no wording file {file}. `trialrig wording {key.name}` makes a template.")
    document = read_document(file.absolute(), "questionnaire")
    # A state scale's wording would fit its trait twin, and silently measure the wrong thing.
    values = {name: value for name, value in document.values.items() if name != "name"}
    if (meant_for := values.pop("instrument", key.name)) != key.name:
        raise document.error(
            ("instrument",), f"this wording is for {meant_for}, but the step asks {key.name}."
        )
    wording = document.validate(Wording, values)
    if fault := key.fault_in(wording):
        raise document.error(*fault)
    return key.model_copy(update={"wording": wording})


def wording_template(key: Key) -> str:
    """YAML with a blank for every text of a questionnaire."""

    def blanks(values: list[int], indent: str) -> list[str]:
        return [f'{indent}- ""  # worth {value}' for value in values]

    lines = [f"# {' '.join(text.split())}" for text in (key.description, key.source, key.rights) if text]
    lines += ['# Type between the quotes. Write \\" for a quote inside a text, and \\n for a new line.']
    lines += [f"instrument: {key.name}", 'instructions: ""']
    own = [item for item in key.numbers if key.answers_differ_by_item or item in key.item_values | key.facts]
    if len(own) < key.items:
        lines += ["answers:  # As printed, also for reversed items.", *blanks(key.values, "  ")]
    lines += ["items:", *(f'  {item}: ""' + "  # reversed" * (item in key.reversed) for item in key.numbers)]
    if own:
        lines.append("item_answers:")
        for item in own:
            lines += [
                f"  {item}:",
                *(['    - ""'] * 2 if item in key.facts else blanks(key.values_of(item), "    ")),
            ]
    return "\n".join(lines) + "\n"
