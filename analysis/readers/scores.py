"""Reads tables that hold scores and facts about people. A bad value is named and left out."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal

import pandas as pd

from trialrig.analysis.readers.codings import label_key, parse, unclear_thousands
from trialrig.config.delimited import SUMMARY, Table, read_table
from trialrig.config.errors import InputError

ID_HEADINGS = ("participant_id", "participant", "subject", "subject_id", "subjID", "subid", "id")
_NAMED_LINES = 10
_NO_ID = f"|n/a|{SUMMARY}"
_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-", "--", ".", "?"}


def read_scores(
    file: Path,
    names: Mapping[str, Collection[str]],
    required: Collection[str],
    also: Callable[[str], object],
    hint: str = "",
) -> Table:
    """As `read_table`, but no two of the other columns may share a heading."""
    seen: Counter[str] = Counter()

    def wanted(heading: str) -> object:
        if accepted := heading and also(heading):
            seen[heading.casefold()] += 1
        return accepted

    table = read_table(file, names, required, hint, also=wanted)
    for heading in (heading for heading, count in seen.items() if count > 1):
        raise InputError(f"{file}: two columns are named '{heading}'.")
    return table


def leave_out(table: Table, role: str, lines: pd.Index, problem: str, left_out: list[str]) -> None:
    for line in lines[:_NAMED_LINES]:
        left_out.append(str(table.error(line, role, f"'{table.cells[role][line][:60]}' {problem}")))
    if len(lines) > _NAMED_LINES:
        left_out.append(
            f"{len(lines) - _NAMED_LINES} more such values of {table.headings[role]} are left out."
        )


def typed(
    table: Table, role: str, left_out: list[str], kind: Literal["number", "text", "either"]
) -> pd.Series:
    """A column by line. `either` gives numbers if most are. Letter case and a full stop make no new label."""
    texts = table.cells[role]
    values = {text: parse(text) for text in texts.unique()}
    numbers = {text: value for text, value in values.items() if isinstance(value, float)}
    is_word = texts.isin([text for text, value in values.items() if isinstance(value, str)])
    is_text = is_word.any() and is_word.sum() >= texts.isin(list(numbers)).sum()
    if kind == "number" and is_text:
        line = is_word.idxmax()
        raise table.error(line, role, f"'{texts[line][:60]}' is not a number such as -1234.5 or -1234,5.")
    if kind == "text" or is_text:
        spellings: dict[str, str] = {}
        labels = {
            text: spellings.setdefault(label_key(text), text)
            for text in values
            if text.casefold() not in _NO_LABEL
        }
        return texts.map(labels)
    leave_out(table, role, texts.index[is_word], "is not a number, and is left out.", left_out)
    if unclear := unclear_thousands(numbers):
        problem = "may have a thousands separator, and is left out. Save the column without."
        leave_out(table, role, texts.index[texts.isin(unclear)], problem, left_out)
    return texts.map({text: value for text, value in numbers.items() if text not in unclear}).astype(float)


def ids_of(table: Table, left_out: list[str]) -> pd.Series:
    """By line, without `sub-`. A table with no such column has a person on each line."""
    if "participant" not in table.cells:
        return "line " + table.cells.index.to_series().astype(str)
    ids = table.cells["participant"].str.replace(r"(?i)^sub-", "", regex=True)
    is_no_id = ids.str.fullmatch(_NO_ID, case=False)
    leave_out(table, "participant", ids.index[is_no_id], "is no id, and the row is left out.", left_out)
    return ids[~is_no_id]


def by_person(table: Table, values: pd.DataFrame, left_out: list[str]) -> pd.DataFrame:
    """From values by line. Where a person's rows disagree, that value is left out."""
    ids = ids_of(table, left_out)
    grouped = values.loc[ids.index].groupby(ids.to_numpy(), sort=False)
    if ids.is_unique:
        return values.loc[ids.index].set_axis(ids.to_numpy())
    torn = grouped.nunique() > 1
    people = torn.index[torn.any(axis=1)]
    for who in people[:_NAMED_LINES]:
        lines, names = (
            ", ".join(map(str, ids.index[ids == who][:6])),
            ", ".join(torn.columns[torn.loc[who]][:6]),
        )
        left_out.append(f"{table.file}, lines {lines}: {who} has more than one {names}, which is left out.")
    if len(people) > _NAMED_LINES:
        left_out.append(f"The rows of {len(people) - _NAMED_LINES} more people disagree likewise.")
    return grouped.first().mask(torn)
