"""Reads and changes a study's BIDS tables, keeping what its users have typed into them."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from trialrig.config.errors import InputError
from trialrig.experiments.study.files import Verbatim, write_tsv

_LOCK_WAIT_S = 30
# In another letter case, these would be written a second time.
_OUR_COLUMNS = {"age", "sex", "handedness", "group", "way", "session"}
_PREFIXES = {"participant_id": "sub-", "session_id": "ses-"}


@contextlib.contextmanager
def room_lock(root: Path, name: str) -> Iterator[None]:
    """Keeps other rooms waiting. The locks `index`, `phenotype` and `logbook` guard those tables."""
    try:
        with FileLock(root / "sourcedata" / f".{name}.lock", timeout=_LOCK_WAIT_S):
            yield
    except Timeout:
        raise InputError(f"Another computer is keeping {root} busy. Try again.") from None


def read_table(file: Path, key: str) -> dict[str, dict[str, Any]]:
    """The rows of a BIDS table by the value of their `key` column, also after a spreadsheet has saved it."""
    if not file.exists() or not file.stat().st_size:
        return {}
    # It brings pandas, for which the window should not wait.
    from trialrig.config import delimited

    table = delimited.read_table(file, {key: [key]}, [key], also=bool, to_rewrite=True)
    headings = [name.removeprefix("?") for name in table.cells]
    columns = [name.lower() if name.lower() in _OUR_COLUMNS - set(headings) else name for name in headings]
    rows: dict[str, dict[str, Any]] = {}
    for line, (name, *cells) in zip(table.cells.index, table.cells.to_numpy().tolist(), strict=True):
        if not name:
            raise table.error(line, key, "this is empty. Fill it in, or remove the row.")
        if prefix := _PREFIXES.get(key):
            name = prefix + (name[len(prefix) :] if name.lower().startswith(prefix) else name)
        if name in rows:
            raise table.error(line, key, f"there is more than one row for {name}. Keep one.")
        rows[name] = dict(zip(columns, map(Verbatim, (name, *cells)), strict=True))
    return rows


def remove_rows(file: Path, key: str, names: Collection[str]) -> None:
    """BIDS allows no table without rows, so the last takes the file with it."""
    rows = read_table(file, key)
    if not (kept := [row for name, row in rows.items() if name not in names]):
        file.unlink(missing_ok=True)
    elif len(kept) < len(rows):
        write_tsv(file, list(kept[0]), (list(row.values()) for row in kept))


def update_table(file: Path, key: str, changes: Mapping[str, Mapping[str, Any]]) -> None:
    rows = read_table(file, key)
    for name, values in changes.items():
        row = rows.setdefault(name, {key: name})
        row |= {column: value for column, value in values.items() if value is not None}
    columns = list(dict.fromkeys([key, *(column for row in rows.values() for column in row)]))
    write_tsv(file, columns, ([rows[name].get(column) for column in columns] for name in sorted(rows)))
