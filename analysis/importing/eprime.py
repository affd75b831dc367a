"""E-Prime's text log: a header, then frames of `name: value` lines, each written after those inside it."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from trialrig.analysis.readers.cells import Log
from trialrig.config.delimited import MAX_BYTES, find_columns, no_column, other_columns
from trialrig.config.errors import InputError
from trialrig.config.reading import reading


def read_eprime(
    file: Path,
    names: Mapping[str, Collection[str]],
    required: Collection[str],
    also: Callable[[str], object],
    left_out: list[str],
) -> Log:
    """A row for each innermost frame, with the attributes of the frames around it and of the header."""
    with reading(file, MAX_BYTES):
        try:
            lines = file.read_text(encoding="utf-16").split("\n")
        except UnicodeError:
            lines = [""]
    if lines[0].strip() != "*** Header Start ***":
        raise InputError(f"{file} is not an E-Prime text log, which is UTF-16 and starts with its header.")
    rows = _frames(file, lines, left_out)
    headings = list(dict.fromkeys(name for row in rows.values() for name in row))
    positions = find_columns(headings, names)
    for role in (role for role in required if role not in positions):
        raise InputError(no_column(file, next(iter(names[role])), headings))
    positions |= other_columns(headings, positions, also)
    found = {role: headings[position] for role, position in positions.items()}
    cells = {role: [row.get(name, "") for row in rows.values()] for role, name in found.items()}
    return Log(file, list(rows), cells, found)


def _frames(file: Path, lines: list[str], left_out: list[str]) -> dict[int, dict[str, str]]:
    """By the line on which it starts."""
    header: dict[str, str] = {}
    frame, level, start = header, 0, 0
    rows: dict[int, dict[str, str]] = {}
    # The innermost frames that still wait for an outer one, by the level of the last that they were given.
    waiting: dict[int, list[int]] = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        name, colon, value = line.partition(":")
        if line == "*** LogFrame Start ***":
            frame, start = {}, number
        elif line == "*** LogFrame End ***":
            inner = [row for deeper in list(waiting) if deeper > level for row in waiting.pop(deeper)]
            for row in inner:
                rows[row] = frame | rows[row]
            if not inner:
                rows[start] = frame
            waiting.setdefault(level, []).extend(inner or [start])
            start = 0
        elif name == "Level" and not start and value.strip().isdecimal():
            level = int(value[:9])
        elif colon:
            frame[name] = value.strip()
    if start:
        left_out.append(f"{file}, line {start}: the log ends inside this frame, which is left out.")
    return {line: header | row for line, row in rows.items()}
