"""Reads a text table or an Excel sheet as people save it: any separator, title and empty rows, any letter case."""

import csv
import difflib
import functools
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from trialrig.config.errors import InputError, unknown
from trialrig.config.reading import reading
from trialrig.config.workbooks import read_sheets

MAX_BYTES = 1_000_000_000
MAX_TITLE_LINES = 50
_IF_NOT_UTF8 = "Save it as 'CSV UTF-8'. For E-Prime's own log, use `trialrig import --format eprime`."
_SEPARATORS = ("\t", ",", ";", "|", " ")
# What a spreadsheet's row of summaries starts with, and what a row of units holds.
SUMMARY = r"(?:(?:.+ )?totals?|sum|means?|average|median|stdev|std):?"
_UNIT = re.compile(r"[(\[]?(|-|m?s|m?sec|(milli)?seconds|%|°|deg(rees)?)[)\]]?", re.I)
# A mouse's path or a page of HTML in one cell passes the default limit.
csv.field_size_limit(MAX_BYTES)


@dataclass(frozen=True)
class Table:
    """Text cells under the roles that were found, indexed by their line in the file."""

    file: Path
    cells: pd.DataFrame
    headings: Mapping[str, str]
    # Lines that look like units or summaries. They are among the cells, as "mean" can be a word in a list.
    asides: Collection[int] = ()

    def error(self, line: int, role: str, problem: str) -> InputError:
        return InputError(f"{self.file}, line {line}, column {self.headings[role]}: {problem}")


@functools.lru_cache(maxsize=1024)
def _key(heading: str) -> str:
    return re.sub(r"[\s_\-]+", "", heading.strip("\"' ")).casefold()


def read_table(
    file: Path,
    names: Mapping[str, Collection[str]],
    required: Collection[str],
    hint: str = "",
    sheet: str | None = None,
    also: Callable[[str], object] | None = None,
    to_rewrite: bool = False,
) -> Table:
    """`names` gives each role its possible headings, the preferred first. `hint` advises on a missing {role}.

    Of a workbook, the named `sheet` is read, or the only one that has the columns. Other columns whose
    heading `also` accepts are kept as `?HEADING`. A text table `to_rewrite` may have no rows yet, but no
    cell that would be left behind.
    """
    with reading(file, MAX_BYTES, _IF_NOT_UTF8):
        if file.suffix.lower() == ".xls":
            raise InputError(f"{file} is in Excel's old format. Save it as .xlsx.")
        if file.suffix.lower() != ".xlsx":
            return _parse(file, file.read_text(encoding="utf-8-sig"), names, required, hint, also, to_rewrite)
        sheets = read_sheets(file, MAX_BYTES)
    if sheet is not None and sheet not in sheets:
        raise InputError(f"{file}: {unknown('sheet', sheet, sheets)}")
    tables, failures = {}, []
    for name in sheets if sheet is None else [sheet]:
        try:
            tables[name] = _parse(file, sheets[name], names, required, hint, also)
        except InputError as failure:
            failures.append(failure)
    if len(tables) > 1:
        raise InputError(
            f"{file} has a table on each of the sheets {', '.join(tables)}. Keep one, or choose it with "
            "`trialrig import --sheet NAME`."
        )
    if not tables:
        raise failures[0] if failures else InputError(f"{file} is empty.")
    return tables.popitem()[1]


def _parse(
    file: Path,
    text: str,
    names: Mapping[str, Collection[str]],
    required: Collection[str],
    hint: str,
    also: Callable[[str], object] | None,
    to_rewrite: bool = False,
) -> Table:
    lines = text.split("\n", MAX_TITLE_LINES)
    try:
        skipped, separator, headings, positions = _find_header(
            file, lines[:MAX_TITLE_LINES], names, required, hint
        )
        positions |= other_columns(headings, positions, also)
        rows = csv.reader(
            io.StringIO("\n".join(lines[skipped + 1 :])), delimiter=separator, skipinitialspace=True
        )
        numbers, cells, starts, width, done = [], [], [], len(headings), 0
        asides, kept = [], []
        wanted = list(positions.values())
        repeated = [headings[position].strip() for position in wanted]
        lost = sorted(set(range(width)) - set(wanted)) if to_rewrite else []
        for row in rows:
            if rows.line_num > done + 1 and _holds_rows(row, separator, width):
                raise InputError(
                    f"{file}, line {skipped + 2 + done}: a quotation mark is not closed, so the rows after it "
                    "would be lost. Remove it or close it."
                )
            done = rows.line_num
            if len(row) != width:
                # Between spaces, nothing tells which cell is the absent one.
                if any(cell.strip() for cell in row[width:]) or (separator == " " and 1 < len(row) < width):
                    raise InputError(
                        f"{file}, line {skipped + 1 + rows.line_num}: {len(row)} cells under {width} headings."
                    )
                row += [""] * width
            for position in (position for position in lost if row[position].strip()):
                raise InputError(
                    f"{file}, line {skipped + 1}: column {position + 1} needs a heading of its own."
                )
            numbers.append(skipped + 1 + rows.line_num)
            starts.append(next(filter(None, row), "")[:100].strip())
            if done == 1 and starts[-1] and all(_UNIT.fullmatch(cell.strip()) for cell in row):
                asides.append(numbers[-1])
            # Empty rows go, and the header again where files were joined.
            if any(own := [row[position].strip() for position in wanted]) and own != repeated:
                kept.append(numbers[-1])
                cells.append(own)
    except csv.Error as failure:
        raise InputError(f"{file} is not a table that can be read: {failure}.") from None
    frame = pd.DataFrame(cells, pd.Index(kept, dtype=int), list(positions), dtype=str)
    found = dict(zip(positions, repeated, strict=True))
    if frame.empty and not to_rewrite:
        raise InputError(f"{file} has a header but no rows.")
    summaries = {
        text for text, count in Counter(starts).items() if count == 1 and re.fullmatch(SUMMARY, text, re.I)
    }
    asides += [number for number, text in zip(numbers, starts, strict=True) if text in summaries]
    return Table(file, frame, found, asides)


def find_columns(headings: list[str], names: Mapping[str, Collection[str]]) -> dict[str, int]:
    """The position of each role's most preferred heading."""
    keys = [_key(heading) for heading in headings]
    found = {role: [key for key in map(_key, allowed) if key in keys] for role, allowed in names.items()}
    return {role: keys.index(present[0]) for role, present in found.items() if present}


def other_columns(
    headings: list[str], taken: Mapping[str, int], wanted: Callable[[str], object] | None
) -> dict[str, int]:
    return {
        f"?{heading.strip()}": position
        for position, heading in enumerate(headings)
        if wanted and wanted(heading.strip()) and position not in taken.values()
    }


def no_column(file: Path, name: str, headings: list[str]) -> str:
    nearest = difflib.get_close_matches(name, headings[:1000], n=1) if len(headings) > 40 else []
    listed = ", ".join(heading.strip()[:40] for heading in [*nearest, *headings[:40]]) or "none"
    return (
        f"{file} has no column '{name}'. Its columns {'include' if len(headings) > 40 else 'are'}: {listed}."
    )


def _holds_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether a cell's further lines look like the table's own rows, rather than a note's."""
    further = (line for cell in row for line in cell.split("\n")[1:])
    return any(line.count(separator) >= max(width - 2, 1) for line in further)


def _find_header(
    file: Path, lines: list[str], names: Mapping[str, Collection[str]], required: Collection[str], hint: str
) -> tuple[int, str, list[str], dict[str, int]]:
    """The first line that names the most roles under some separator."""
    best: tuple[int, str, list[str], dict[str, int]] = (0, ",", [], {})
    sought = {_key(name) for allowed in names.values() for name in allowed}
    for number, line in enumerate(lines):
        joined = _key(line[:100_000])
        if best[3] and not any(key in joined for key in sought):
            continue
        for separator in _SEPARATORS:
            headings = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            positions = find_columns(headings, names)
            if len(positions) > len(best[3]) or (not best[3] and len(best[2]) < 2 <= len(headings)):
                best = (number, separator, headings, positions)
    number, _, headings, positions = best
    for role in required:
        if role not in positions:
            raise InputError(no_column(file, next(iter(names[role])), headings) + hint.format(role=role))
    keys = [_key(heading) for heading in headings]
    for position in positions.values():
        if keys.count(keys[position]) > 1:
            raise InputError(f"{file}, line {number + 1}: two columns are named '{headings[position]}'.")
    return best
