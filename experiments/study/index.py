"""The study's own files: its description, participants.tsv and each participant's sessions.tsv."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.files import write_json, write_whole
from trialrig.experiments.study.tables import room_lock, update_table

BIDS_VERSION = "1.11.1"
DESCRIPTION = "dataset_description.json"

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
        "pilot": {
            "Description": "1 for a pilot, which takes no place in the counterbalancing or the analysis."
        },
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


def index_entry(session: RecordedSession, pilot: bool = False) -> IndexEntry:
    header = session.header
    about = {"protocol": header["protocol"]["name"], "way": header["way"], "status": session.status}
    about["pilot"] = 1 if pilot else None
    return IndexEntry(session.who, {"group": header["group"], "way": header["way"]}, about)


def index_sessions(root: Path, entries: Sequence[IndexEntry]) -> None:
    """Enter sessions into the tables, keeping the rows and columns that others have added."""
    participants = {}
    with room_lock(root, "index"):
        for who, participant_columns, session_columns in entries:
            subject = f"sub-{who.participant}"
            participants[subject] = participant_columns
            table = root / subject / f"{subject}_sessions.tsv"
            update_table(table, "session_id", {f"ses-{who.session}": session_columns})
        update_table(root / "participants.tsv", "participant_id", participants)
        for name, content in _SIDECARS.items():
            if not (root / name).exists():
                write_json(root / name, content)
