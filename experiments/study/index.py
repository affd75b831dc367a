"""The study's own files: its description, participants.tsv and each participant's sessions.tsv."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.files import Verbatim, write_json, write_tsv, write_whole

BIDS_VERSION = "1.11.1"
DESCRIPTION = "dataset_description.json"
_LOCK_WAIT_S = 30

_README = """This study was recorded with Trialrig.

sourcedata/ holds each session's journal with its SHA-256 checksum. The events files and tables under
sub-*/ are derived from the journals. Results of `trialrig analyse` are in derivatives/trialrig/.
"""
_WAY = {
    "Description": "How the session was run. Only live sessions are real data.",
    "Levels": {
        "live": "a participant",
        "rehearsal": "emulated devices",
        "simulation": "a model, with no window",
    },
}
_SIDECARS: dict[str, dict[str, Any]] = {
    "participants.json": {"group": {"Description": "The protocol's group."}, "way": _WAY},
    "sessions.json": {
        "protocol": {"Description": "The protocol's name."},
        "way": _WAY,
        "status": {"Description": "finished, aborted by the operator, or interrupted by a fault."},
    },
}


def describe_dataset(root: Path) -> None:
    """Add the files that BIDS requires, leaving alone any that exist."""
    if not (root / DESCRIPTION).exists():
        write_json(root / DESCRIPTION, {"Name": root.name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"})
    if not any(root.glob("README*")):
        write_whole(root / "README", _README.encode())


class IndexEntry(NamedTuple):
    who: SessionId
    participant_columns: dict[str, Any]
    session_columns: dict[str, Any]


def index_entry(session: RecordedSession) -> IndexEntry:
    header = session.header
    about = {"protocol": header["protocol"]["name"], "way": header["way"], "status": session.status}
    return IndexEntry(session.who, {"group": header["group"], "way": header["way"]}, about)


def index_sessions(root: Path, entries: Sequence[IndexEntry]) -> None:
    """Enter sessions into the tables, keeping the rows and columns that others have added."""
    participants = {}
    with FileLock(root / "sourcedata" / ".index.lock", timeout=_LOCK_WAIT_S):
        for who, participant_columns, session_columns in entries:
            subject = f"sub-{who.participant}"
            participants[subject] = participant_columns
            table = root / subject / f"{subject}_sessions.tsv"
            update_table(table, "session_id", {f"ses-{who.session}": session_columns})
        update_table(root / "participants.tsv", "participant_id", participants)
        for name, content in _SIDECARS.items():
            if not (root / name).exists():
                write_json(root / name, content)


def read_table(file: Path, key: str) -> dict[str, dict[str, Any]]:
    """The rows of a BIDS table by the value of their `key` column."""
    if not file.exists():
        return {}
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            rows = [row for row in csv.DictReader(stream, delimiter="\t", strict=True) if any(row.values())]
    except csv.Error:
        raise InputError(f"{file} has a quotation mark that is not closed. Remove it or close it.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text with tabs. Save it as such.") from None
    if any(key not in row or None in row for row in rows):
        raise InputError(
            f"{file} should have tabs between its columns, and a first line that starts with {key}."
        )
    by_key = {row[key].strip(): {name: Verbatim(cell or "") for name, cell in row.items()} for row in rows}
    if len(by_key) < len(rows):
        raise InputError(f"{file} has more than one row for the same {key}. Keep one.")
    return by_key


def update_table(file: Path, key: str, changes: Mapping[str, Mapping[str, Any]]) -> None:
    rows = read_table(file, key)
    for name, values in changes.items():
        row = rows.setdefault(name, {key: name})
        row |= {column: value for column, value in values.items() if value is not None}
    columns = list(dict.fromkeys([key, *(column for row in rows.values() for column in row)]))
    write_tsv(file, columns, ([rows[name].get(column) for column in columns] for name in sorted(rows)))
