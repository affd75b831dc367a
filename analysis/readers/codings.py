"""Understands how a column codes its values, and refuses where that would be a guess."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from trialrig.analysis.models.model import Role
from trialrig.config.delimited import Table

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", ".", "?", "[]"}
_SUCCESS = {"true", "yes", "win", "won", "gain", "reward", "rewarded", "correct", "positive"}
_FAILURE = {"false", "no", "lose", "loss", "lost", "nonreward", "noreward", "unrewarded", "punishment"}
_FAILURE |= {"incorrect", "wrong", "error", "negative"}

Value = float | str | None


def parse(text: str) -> Value:
    """A number, a word in lower case, or None for a missing value."""
    text = text.casefold().removeprefix("'")
    if text in _MISSING:
        return None
    number = text.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(number) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", number) else text


def decode(tables: Sequence[Table], role: Role) -> pd.Series:
    """Numbers as they are; options and successes as 0 or 1; NaN where missing. Indexed by table and line."""
    texts = pd.concat([table.cells[role.name] for table in tables], keys=range(len(tables)))
    values = {text: parse(text) for text in texts.unique()}
    if role.kind == "category":
        return texts.map({text: None if value is None else text for text, value in values.items()})
    present = {value for value in values.values() if value is not None}

    def refuse(value: Value, problem: str) -> Exception:
        text = next(text for text in values if values[text] == value)
        table, line = (texts == text).idxmax()
        return tables[int(table)].error(line, role.name, f"'{text}' {problem}")

    def rarest() -> Value:
        return texts.map(values).value_counts().index[-1]  # type: ignore[no-any-return]

    codes: dict[Value, float]
    if role.kind == "number":
        for stray in (value for value in values.values() if isinstance(value, str)):
            raise refuse(stray, "is not a number.")
        codes = {value: float(value) for value in present}
    elif role.kind == "option":
        own = [parse(label) for label in role.labels]
        if len(present) > 2:
            raise refuse(
                rarest(), "makes a third option, where there are two. Leave a missed trial's cell empty."
            )
        ordered = (
            own if present <= set(own) else sorted(present, key=lambda value: (isinstance(value, str), value))
        )
        codes = {value: float(index) for index, value in enumerate(ordered)}
    else:
        codes = {}
        for value in present:
            word = re.sub(r"[\s_-]", "", value) if isinstance(value, str) else None
            if word is not None and word not in _SUCCESS | _FAILURE:
                raise refuse(value, "is not a known outcome. Write 1 for a reward and 0 or -1 for none.")
            codes[value] = float(word in _SUCCESS if isinstance(value, str) else value > 0)
        numbers = sorted(value for value in present if isinstance(value, float))
        if len(numbers) > 2 or (len(numbers) == 2 and not numbers[0] <= 0 < numbers[1]):
            listed = ", ".join(f"{number:g}" for number in numbers[:8])
            raise refuse(
                rarest(),
                f"is one of the codes {listed}, so it is unclear which is a reward. "
                "Write 1 for a reward and 0 or -1 for none.",
            )
    return texts.map({text: codes.get(value, math.nan) for text, value in values.items()}).astype(float)
