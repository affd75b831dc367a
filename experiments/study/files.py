"""Writes tables and JSON so that a reader sees the old file or the new one, never half of one."""

import csv
import functools
import io
import json
import os
import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from trialrig.config.errors import InputError

MISSING = "n/a"
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Verbatim(str):
    """A cell that was read from the user's own table, and goes back as it was."""


def write_whole(file: Path, content: bytes, sync: bool = False) -> None:
    if file.exists() and file.read_bytes() == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    # BIDS tools pass over hidden files, should a crash leave one.
    draft = file.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_json(file: Path, content: Mapping[str, Any]) -> None:
    write_whole(file, (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode())


def as_sidecar(columns: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """A journal's descriptions of columns, with the keys that BIDS gives them."""
    return {
        name: {key.capitalize(): value for key, value in column.items() if value}
        for name, column in columns.items()
    }


def write_tsv(file: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    write_whole(file, tsv_text(columns, rows).encode())


def tsv_text(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    kind = type(value)
    if kind is int:
        return value
    if kind is str:
        return _text_cell(value)
    if value is None or value != value or value == "":
        return MISSING
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, str) and kind is not Verbatim:
        return _text_cell(str(value))
    return int(value) if kind is bool else value


@functools.lru_cache(maxsize=4096)
def _text_cell(value: str) -> str:
    text = " ".join(value.split()) or MISSING
    # A spreadsheet would run this as a formula.
    is_formula = text.startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return "'" + text if is_formula else text


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_text(encoding="utf-8-sig")))
    except (ValueError, TypeError) as failure:
        raise InputError(f"{file} is not valid JSON ({failure}). Mend it.") from None
