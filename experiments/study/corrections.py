"""Moves a session, or a titration made for one, that was recorded under a mistyped id. Its journals keep every byte."""

import contextlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.journal import encode, read_journal
from trialrig.experiments.plan import SessionId
from trialrig.experiments.shocks.ledgers import carry_over, ledger_path
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.allocation import study_claims
from trialrig.experiments.study.booking import refuse_case_twin
from trialrig.experiments.study.files import MISSING, write_whole
from trialrig.experiments.study.folder import Study, study_lock
from trialrig.experiments.study.index import index_entry, index_sessions
from trialrig.experiments.study.logbook import log_correction
from trialrig.experiments.study.participants import read_demographics
from trialrig.experiments.study.tables import read_table, remove_rows, update_table
from trialrig.hardware.shock.ledger import read_entries

# These hold the id in their names alone. A recording also holds it in its header.
_OUR_ENDINGS = ("_events.tsv", "_events.json", "_beh.tsv", "_beh.json")


def correct_id(study: Study, wrong: SessionId, right: SessionId) -> None:
    """Rename the session's files, move its rows in the tables, and enter the step into the logbook."""
    if not _parts(study, wrong):
        raise InputError(f"There is no filed session or titration {wrong} in {study.root}.")
    with study_lock(study, "allocation"):
        _refuse_unless_movable(study, wrong, right)
        session, ways = study.read(wrong), {header["way"] for header, *_ in _parts(study, wrong)}
        for way in ways:
            carry_over(study.root, wrong, right, way)
        log_correction(study, wrong, right)
        for root in (study.root / "sourcedata", study.root):
            _move_files(root, wrong, right)
        with study_lock(study, "index"), study_lock(study, "phenotype"):
            if session:
                _move_session_rows(study, wrong, right)
            _move_participant_row(study, wrong, right)
        if session:
            index_sessions(study.root, [index_entry(session)._replace(who=right)])
        for way in ways:
            write_record(study.root, right, way)
        for root in (study.root / "sourcedata", study.root):
            with contextlib.suppress(OSError):
                wrong.folder_in(root).parent.rmdir()


def _parts(study: Study, who: SessionId) -> list[list[Record]]:
    return list(filter(None, map(read_journal, [*study.titrations(who), *study.journals(who).values()])))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _refuse_unless_movable(study: Study, wrong: SessionId, right: SessionId) -> None:
    for who in {wrong, right}.intersection(study_claims(study)):
        raise InputError(f"Session {who} is still running, or not yet copied here. Correct it afterwards.")
    # The moved titration would pass for the latest, and set the level of the shocks.
    if study.journals(right) or (study.titrations(right) and study.titrations(wrong)):
        raise InputError(f"The study already has {right}. Correct that one first, or give another session.")
    study.refuse_erased(right.participant)
    refuse_case_twin(study, right)
    _refuse_recent_shocks(study, wrong)
    for file in _files(wrong.folder_in(study.root)):
        if not file.name.endswith(_OUR_ENDINGS) and not file.name.startswith("."):
            raise InputError(
                f"Trialrig did not write {file}, and cannot change the id inside it. Move it out of the study, "
                "correct the id, and then file it under the new one."
            )
    for root in (study.root / "sourcedata", study.root):
        for file in _files(wrong.folder_in(root)):
            if (target := _renamed(file, root, wrong, right)).exists():
                raise InputError(f"{target} already exists, and would be overwritten. Move it away first.")


def _refuse_recent_shocks(study: Study, who: SessionId) -> None:
    """The day's total is kept on the computer that gave the shocks. Only that one can carry it over."""
    if ledger_path(study.root, who.participant, "live").exists():
        return
    for header, *records in reversed(_parts(study, who)):
        if header["way"] == "live" and any(record["type"] == "shock" for record in records):
            lasted_s = (records[-1]["t_ns"] - records[0]["t_ns"]) / 1e9
            free = datetime.fromisoformat(header["started"]) + timedelta(days=1, seconds=lasted_s, minutes=1)
            if datetime.now(UTC) < free:
                raise InputError(
                    f"The shocks of {who} count towards a daily limit on the computer that gave them. Correct "
                    f"the id there, or here after {free.astimezone():%Y-%m-%d %H:%M}."
                )


def _renamed(file: Path, root: Path, wrong: SessionId, right: SessionId) -> Path:
    moved = right.folder_in(root) / file.relative_to(wrong.folder_in(root))
    return moved.with_name(file.name.replace(str(wrong), str(right), 1))


def _move_files(root: Path, wrong: SessionId, right: SessionId) -> None:
    old = wrong.folder_in(root)
    for file in _files(old):
        target = _renamed(file, root, wrong, right)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
        if target.suffix == ".sha256":
            write_whole(target, target.read_bytes().replace(str(wrong).encode(), str(right).encode()))
        elif target.suffix == ".ledger":
            write_whole(target, encode(entry | {"session": right.session} for entry in read_entries(target)))
    for folder in sorted([old, *old.rglob("*")], reverse=True):
        with contextlib.suppress(FileNotFoundError):
            folder.rmdir()


def _move_session_rows(study: Study, wrong: SessionId, right: SessionId) -> None:
    old, new = f"sub-{wrong.participant}", f"sub-{right.participant}"
    was, now = f"ses-{wrong.session}", f"ses-{right.session}"
    row = _take_row(study.root / old / f"{old}_sessions.tsv", "session_id", was)
    update_table(study.root / new / f"{new}_sessions.tsv", "session_id", {now: row})
    for table in study.root.glob("phenotype/*.tsv"):
        rows = read_table(table, "participant_id")
        if rows.get(old, {}).get("session") == was:
            row = _take_row(table, "participant_id", old) | {"session": now}
            # A person's first occasion stays. This one is still in its session's folder.
            if new == old or new not in rows:
                update_table(table, "participant_id", {new: row})


def _move_participant_row(study: Study, wrong: SessionId, right: SessionId) -> None:
    """The row may be somebody else's: one who has a session too, or was enrolled beside the right id."""
    table, old, new = study.root / "participants.tsv", f"sub-{wrong.participant}", f"sub-{right.participant}"
    known = read_demographics(study)
    in_use = {who.participant for who in (*study.sessions(), *study.titrated())}
    if wrong.participant in in_use or wrong.participant not in known:
        return
    if not (known[wrong.participant] and known.get(right.participant)):
        update_table(table, "participant_id", {new: _take_row(table, "participant_id", old)})


def _take_row(table: Path, key: str, name: str) -> dict[str, str]:
    """Remove a row, and return its cells that are filled."""
    taken = read_table(table, key).get(name, {})
    remove_rows(table, key, [name])
    return {
        column: value for column, value in taken.items() if column != key and value not in (MISSING, "", None)
    }
