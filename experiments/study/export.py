"""A copy of a study for sharing. It is built from what is known to be safe, never by stripping the original."""

import json
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from trialrig.config.errors import InputError, unknown
from trialrig.experiments.plan import SessionId, Way
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.events import write_runs
from trialrig.experiments.study.export_recordings import export_recordings
from trialrig.experiments.study.files import MISSING, read_json, write_json, write_whole
from trialrig.experiments.study.folder import Study, require_study
from trialrig.experiments.study.index import BIDS_VERSION, DESCRIPTION, index_entry, index_sessions
from trialrig.experiments.study.participants import checked_value, describe_columns
from trialrig.experiments.study.phenotype import file_questionnaires, questionnaires_of
from trialrig.experiments.study.tables import read_table, update_table

_DEMOGRAPHICS = ("group", "age", "sex", "handedness")
# What a lab writes in order to publish it.
_CREDITS = ("License", "Authors", "Acknowledgements", "HowToAcknowledge", "Funding", "EthicsApprovals")
_LINKS = ("ReferencesAndLinks", "DatasetDOI")
_FILE_TIME_S = datetime(2000, 1, 1, 12, tzinfo=UTC).timestamp()
_MAY_BE_A_DATE = re.compile(r"[0-9]{4}|[0-9](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE)
_README = """This study was recorded with Trialrig, and this copy of it was exported for sharing.

It has each run's events and trials, the questionnaires' scores and any EEG or MEG recordings. Dates, notes,
free text, journals and pilot sessions are left out.
"""


def export_study(
    root: str | Path,
    out: str | Path,
    keep: Sequence[str] = (),
    progress: Callable[[str], None] = lambda line: None,
) -> list[str]:
    """`keep` names further columns of participants.tsv to share. Returns what was left out, in sentences."""
    study, out = Study(root), Path(out).resolve()
    require_study(study)
    if out.is_relative_to(study.root):
        raise InputError(f"{out} lies inside the study. Give --out a folder elsewhere.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(
            f"{out} is not empty, and what is in it would be shared too. Give --out a new folder."
        )
    # Half a copy must not pass for a whole one.
    draft = out.with_name(f".{out.name}.unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        export = _Export(study, draft, out.name, keep)
        export.write(progress)
        for path in (*draft.rglob("*"), draft):
            os.utime(path, (_FILE_TIME_S, _FILE_TIME_S))
        if out.exists():
            out.rmdir()
        draft.rename(out)
    except OSError as failure:
        raise InputError(f"Cannot export to {out}: {failure.strerror} ({failure.filename}).") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return [*export.problems, *(f"Left out, {what}." for what in export.left_out())]


class _Export:
    def __init__(self, study: Study, out: Path, name: str, keep: Sequence[str]) -> None:
        self.problems: list[str] = []
        self._study, self._out, self._name, self._keep = study, out, name, keep
        self._people = read_table(study.root / "participants.tsv", "participant_id")
        self._columns = list(next(iter(self._people.values()), {}))
        for column in keep:
            if column not in self._columns:
                raise InputError(f"participants.tsv has an {unknown('column', column, self._columns)}")
        self._sessions: Counter[str] = Counter()
        self._files: Counter[str] = Counter()
        self._text: set[str] = set()

    def write(self, progress: Callable[[str], None]) -> None:
        chosen, out = self._choose(), self._out
        (out / "sourcedata").mkdir(parents=True)
        entries, occasions = [], []
        for number, (who, shared) in enumerate(chosen.items(), 1):
            progress(f"Exporting sessions: {number} of {len(chosen)}")
            if session := self._read(who, shared):
                write_runs(out, session)
                self.problems += export_recordings(self._study.root, who, out, session)
                entries.append(index_entry(session))
                occasions += questionnaires_of(session)
        if not entries:
            raise InputError(
                " ".join([f"{self._study.root} has no session to share, pilots aside.", *self.problems])
            )
        index_sessions(out, entries)
        file_questionnaires(out, occasions)
        shutil.rmtree(out / "sourcedata")
        self._describe(sorted({f"sub-{entry.who.participant}" for entry in entries}))
        for who, shared in chosen.items():
            self._count_other_files(who, shared)

    def left_out(self) -> Iterator[str]:
        columns = set(self._columns) - {"participant_id", "way", *_DEMOGRAPHICS, *self._keep}
        for what, names in (
            ("sessions", [f"{kind} ({count})" for kind, count in self._sessions.items()]),
            ("columns of participants.tsv that --keep does not name", columns),
            ("values that may be free text, under", self._text),
            (
                "files that Trialrig cannot vouch for",
                [f"{kind} ({count})" for kind, count in self._files.items()],
            ),
        ):
            if names:
                yield f"{what}: {', '.join(sorted(names))}"

    def _choose(self) -> dict[SessionId, SessionId]:
        """The sessions of the most real way, in the order recorded, each with the id that it is shared under."""
        by_way: dict[str, list[SessionId]] = defaultdict(list)
        headers = {}
        for who in self._study.sessions():
            try:
                if header := self._study.header(who):
                    headers[who] = header
            except InputError as failure:
                self.problems.append(f"{who} is left out. {failure}")
        for who, header in sorted(headers.items(), key=lambda pair: pair[1]["started"]):
            by_way["pilot" if self._study.is_pilot(who) else header["way"]].append(who)
        sessions = by_way.pop(next((way for way in get_args(Way) if way in by_way), ""), [])
        self._sessions.update({kind: len(others) for kind, others in by_way.items()})
        if not any(_MAY_BE_A_DATE.search(who.session) for who in sessions):
            return {who: who for who in sessions}
        self.problems.append(
            "Session labels may be dates, so each participant's sessions are numbered instead."
        )
        visits: Counter[str] = Counter()
        numbered = {}
        for who in sessions:
            visits[who.participant] += 1
            numbered[who] = who._replace(session=str(visits[who.participant]))
        return numbered

    def _read(self, who: SessionId, shared: SessionId) -> RecordedSession | None:
        try:
            session = self._study.read(who)
        except InputError as failure:
            self.problems.append(f"{who} is left out. {failure}")
            return None
        assert session is not None
        session.who = shared
        for header, *_ in session.parts:
            header["software"]["system"] = header["software"]["system"].partition("-")[0]
        for run in (run for run in session.runs if ".py#" in run.settings["task"]):
            # A lab's own task may log what somebody typed. Only text that it knew beforehand is shared.
            known = json.dumps(
                [run.header["schedules"][run.step], run.settings, run.columns, run.header["rig"]["responses"]]
            )
            for trial in run.of_type("trial"):
                for name, value in trial["log"].items():
                    if not isinstance(value, int | float | None) and json.dumps(value) not in known:
                        trial["log"][name] = None
                        self._text.add(name)
        return session

    def _describe(self, subjects: Sequence[str]) -> None:
        study, out = self._study.root, self._out
        rows = {subject: self._row(self._people.get(subject, {})) for subject in subjects}
        update_table(out / "participants.tsv", "participant_id", rows)
        describe_columns(out / "participants.json", sorted({name for row in rows.values() for name in row}))
        given = read_json(study / DESCRIPTION)
        about = {"Name": self._name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
        write_json(
            out / DESCRIPTION, about | {key: given[key] for key in (*_CREDITS, *_LINKS) if key in given}
        )
        write_whole(out / "README", _README.encode())
        for table in study.glob("phenotype/*.tsv"):
            shared = read_table(out / "phenotype" / table.name, "participant_id")
            if others := (read_table(table, "participant_id").keys() & set(subjects)) - shared.keys():
                self._files[f"rows of phenotype/{table.name}"] = len(others)

    def _row(self, given: dict[str, Any]) -> dict[str, Any]:
        row = {column: given.get(column) for column in self._keep}
        for column in _DEMOGRAPHICS:
            if column not in row and (value := given.get(column, "")) not in ("", MISSING):
                try:
                    row[column] = checked_value(column, value)
                except InputError:
                    self._text.add(column)
        return row

    def _count_other_files(self, who: SessionId, shared: SessionId) -> None:
        def names(root: Path, one: SessionId) -> set[str]:
            files = one.folder_in(root).rglob("[!.]*")
            # An EEG recording changes its format, and so its ending.
            return {file.name.removeprefix(f"{one}_").partition(".")[0] for file in files if file.is_file()}

        self._files.update(
            name.rpartition("_")[2] for name in names(self._study.root, who) - names(self._out, shared)
        )
