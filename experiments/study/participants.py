"""A study's participants: their ids, which two rooms never share, and their demographics."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from trialrig.config.errors import InputError, unknown
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.files import MISSING, read_json, write_json, write_whole
from trialrig.experiments.study.folder import Study, require_study, study_lock
from trialrig.experiments.study.index import index_sessions
from trialrig.experiments.study.tables import read_table, update_table

Demographics = dict[str, str]

LEVELS = {"sex": ("female", "male", "other"), "handedness": ("right", "left", "ambidextrous")}
# BIDS caps ages, since a higher one could identify someone.
OLDEST_YEARS = 89

_NOT_DEMOGRAPHICS = ("participant_id", "group", "way")
_IDENTIFYING = re.compile(r"name|initials|birth|dob|mail|phone|address", re.IGNORECASE)
_DESCRIPTIONS = {
    "age": {"Description": f"Age at enrolment, capped at {OLDEST_YEARS}.", "Units": "year"},
    "sex": {"Description": "Sex, as the participant reported it."},
    "handedness": {"Description": "Handedness, as the participant reported it."},
}


def read_demographics(study: Study) -> dict[str, Demographics]:
    """What participants.tsv holds on each participant, without empty cells."""
    return {
        subject.removeprefix("sub-"): {
            column: value.strip()
            for column, value in row.items()
            if column not in _NOT_DEMOGRAPHICS and value and value.strip() not in ("", MISSING)
        }
        for subject, row in read_table(study.root / "participants.tsv", "participant_id").items()
    }


def used_ids(study: Study) -> set[str]:
    folders = (path for root in (study.root, study.root / "sourcedata") for path in root.glob("sub-*"))
    return {folder.name.removeprefix("sub-") for folder in folders} | read_demographics(study).keys()


def reserve_next_id(study: Study, computer: bytes) -> str:
    """The id after the study's highest, in the same style. No other computer is offered it."""
    with study_lock(study, "ids"):
        release_ids(study, computer)
        participant = _next_id(study)
        write_whole(_reservations(study) / participant, computer)
    return participant


def next_rehearsal_id(study: Study) -> str:
    """Rehearsals have ids of their own, so that one never takes a participant's session."""
    used = {name.lower() for name in used_ids(study)}
    names = (f"rehearsal{number:02}" for number in itertools.count(1))
    return next(name for name in names if name not in used and not study.is_erased(name))


def release_ids(study: Study, computer: bytes) -> None:
    """Give back what this computer reserved. An id that has been used stays taken."""
    for file in _reservations(study).glob("[!.]*"):
        with contextlib.suppress(FileNotFoundError):
            if file.read_bytes() == computer:
                file.unlink()


def enrol(study: Study, participant: str | None, demographics: Mapping[str, str], computer: bytes) -> str:
    """Enter a participant into participants.tsv, or add to their row. None takes the next free id."""
    values = {
        _checked_column(name): checked_value(name, value.strip())
        for name, value in demographics.items()
        if value.strip()
    }
    require_study(study)
    # This writes the sidecar that the columns are then added to.
    index_sessions(study.root, [])
    with study_lock(study, "ids"), study_lock(study, "index"):
        participant = _next_id(study) if participant is None else SessionId.checked(participant).participant
        study.refuse_erased(participant)
        used, reservation = used_ids(study), _reservations(study) / participant
        for twin in used - {participant}:
            if twin.lower() == participant.lower():
                raise InputError(
                    f"The study has {twin}, which differs from {participant} only in letter case."
                )
        if participant not in used and reservation.exists() and reservation.read_bytes() != computer:
            raise InputError(
                f"Another room has been given the id {participant}. Take the next free id instead. If that "
                f"room will not use it, delete {reservation}."
            )
        update_table(study.root / "participants.tsv", "participant_id", {f"sub-{participant}": values})
        describe_columns(study.root / "participants.json", values)
    return participant


def _reservations(study: Study) -> Path:
    return study.root / "sourcedata" / ".reserved"


def _next_id(study: Study) -> str:
    numbered = [
        (int(match[2]), match[1], len(match[2]))
        for name in used_ids(study) | {file.name for file in _reservations(study).glob("[!.]*")}
        if (match := re.fullmatch(r"(.*?)([0-9]+)", name)) and match[1] not in ("sim", "rehearsal")
    ]
    number, prefix, digits = max(numbered, default=(0, "", 2))
    names = (f"{prefix}{later:0{digits}}" for later in itertools.count(number + 1))
    return next(name for name in names if not study.is_erased(name))


def _checked_column(column: str) -> str:
    if column in _NOT_DEMOGRAPHICS or not re.fullmatch(r"[A-Za-z][0-9A-Za-z_]{0,39}", column):
        raise InputError(f"'{column}' cannot be a column of demographics. Use a word such as site or smoker.")
    if _IDENTIFYING.search(column):
        raise InputError(f"'{column}' could identify the participant, so Trialrig does not store it.")
    return column


def checked_value(column: str, value: str) -> str:
    if column == "age":
        if not re.fullmatch(r"[0-9]{1,3}([.,][0-9]+)?", value) or float(value.replace(",", ".")) > 120:
            raise InputError(f"The age should be a number of years up to 120, not '{value}'.")
        return f"{min(float(value.replace(',', '.')), OLDEST_YEARS):g}"
    if column in LEVELS:
        if value.lower() not in LEVELS[column]:
            raise InputError(f"That is an {unknown(column, value, LEVELS[column])}")
        return value.lower()
    if not re.fullmatch(r"-?[\w.]{1,32}", value):
        raise InputError(f"The {column} should be one short code or number, not '{value[:40]}'.")
    return value


def describe_columns(sidecar: Path, columns: Iterable[str]) -> None:
    described = read_json(sidecar) if sidecar.exists() else {}
    added = {name: _DESCRIPTIONS.get(name, {"Description": "Entered at enrolment."}) for name in columns}
    if added.keys() - described.keys():
        write_json(sidecar, added | described)
