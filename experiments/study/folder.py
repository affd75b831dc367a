"""Finds, reads and files the journals of a study."""

import contextlib
import hashlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.journal import read_header, read_journal
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.study.index import DESCRIPTION, describe_dataset
from trialrig.experiments.study.tables import read_table, room_lock

_JOURNAL_NAME = re.compile(r"sub-([0-9A-Za-z]+)_ses-([0-9A-Za-z]+)_part-([0-9]+)_journal\.jsonl")
# So that a search for an erased 07 does not find a hash.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def journal_name(who: SessionId, part: int) -> str:
    return f"{who}_part-{part}_journal.jsonl"


def parse_journal_name(name: str) -> tuple[SessionId, int] | None:
    match = _JOURNAL_NAME.fullmatch(name)
    return (SessionId(match[1], match[2]), int(match[3])) if match else None


class Study:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).resolve()

    def exists(self) -> bool:
        return (self.root / DESCRIPTION).is_file()

    def prepare(self) -> None:
        """Create the study if need be, and prove that sessions can be filed in it."""
        try:
            (self.root / "sourcedata").mkdir(parents=True, exist_ok=True)
            describe_dataset(self.root)
            for folder in (self.root, self.root / "sourcedata"):
                with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                    probe.write(b"probe")
        except OSError as failure:
            raise InputError(f"Cannot write to the study folder {self.root}: {failure.strerror}.") from None
        read_table(self.root / "participants.tsv", "participant_id")

    def source_folder(self, who: SessionId) -> Path:
        return who.folder_in(self.root / "sourcedata")

    def sessions(self) -> list[SessionId]:
        files = self.root.glob("sourcedata/sub-*/ses-*/*_journal.jsonl")
        return sorted({parsed[0] for file in files if (parsed := parse_journal_name(file.name))})

    def journals(self, who: SessionId) -> dict[int, Path]:
        """A session's files by part, in order."""
        files = self.source_folder(who).glob("*_journal.jsonl")
        return dict(sorted((parsed[1], file) for file in files if (parsed := parse_journal_name(file.name))))

    def titrations(self, who: SessionId) -> list[Path]:
        """The journals of titrations that were run on their own."""
        return sorted(self.source_folder(who).glob("*_titration-*.jsonl"))

    def titrated(self) -> set[SessionId]:
        folders = {file.parent for file in self.root.glob("sourcedata/sub-*/ses-*/*_titration-*.jsonl")}
        return set(map(SessionId.of_folder, folders))

    def pilot_mark(self, who: SessionId) -> Path:
        """A file beside the journals, since a session can become a pilot after they have closed."""
        return self.source_folder(who) / f"{who}_pilot.txt"

    def is_pilot(self, who: SessionId) -> bool:
        return self.pilot_mark(who).exists()

    def set_pilot(self, who: SessionId, pilot: bool) -> None:
        if pilot:
            write_whole(
                self.pilot_mark(who), b"While this file is here, the session is a pilot.\n", sync=True
            )
        else:
            self.pilot_mark(who).unlink(missing_ok=True)

    def erasure_mark(self, participant: str, former: bool = False) -> Path:
        """Named by a hash, so that the id stands nowhere. `former` is for one that they were mistyped as."""
        name = _checksum(participant.lower().encode()).translate(_DIGITS_AS_LETTERS)
        return self.root / "sourcedata" / ".erased" / (name + ".former" * former)

    def is_erased(self, participant: str) -> bool:
        return self.erasure_mark(participant).exists()

    def refuse_erased(self, participant: str) -> None:
        if self.is_erased(participant):
            raise InputError(
                f"Participant {participant} was erased, and the id is never used again. Take another."
            )

    def headers(self) -> Iterator[Record]:
        return filter(None, map(self.header, self.sessions()))

    def header(self, who: SessionId) -> Record | None:
        """The session's first."""
        header = next(filter(None, map(read_header, self.journals(who).values())), None)
        return header and header | who._asdict()

    def read(self, who: SessionId) -> RecordedSession | None:
        parts = [records for file in self.journals(who).values() if (records := read_journal(file))]
        # The file's name decides whose session it is: a corrected id leaves the journal's bytes alone.
        for records in parts:
            records[0] |= who._asdict()
        return RecordedSession(parts) if parts else None

    def altered_journals(self, who: SessionId) -> list[Path]:
        """The files that no longer have the checksum with which they were filed."""
        return [
            file
            for file in self.journals(who).values()
            if _checksum_file(file).exists()
            and _checksum_file(file).read_bytes()[:64] != _checksum(file.read_bytes()).encode()
        ]

    def file_journal(self, who: SessionId, part: int, content: bytes, sync: bool = True) -> None:
        """Copy a journal in and read it back. An existing one may be completed, but never changed."""
        file = self.source_folder(who) / journal_name(who, part)
        present = file.read_bytes() if file.exists() else b""
        if not present.startswith(content):
            if not content.startswith(present):
                raise InputError(f"{file} already exists with other content, and is left as it is.")
            write_whole(file, content, sync)
        present = file.read_bytes()
        if not present.startswith(content):
            file.unlink()
            raise OSError(0, "the copy differs from the original")
        write_whole(_checksum_file(file), f"{_checksum(present)}  {file.name}\n".encode())


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum_file(journal: Path) -> Path:
    return journal.with_name(journal.name + ".sha256")


def require_study(study: Study) -> None:
    """Otherwise a share that has dropped out would be made afresh on the local disk."""
    if not study.exists():
        raise InputError(f"There is no study in {study.root}. If it is on a network share, connect that.")


def study_lock(study: Study, name: str) -> contextlib.AbstractContextManager[None]:
    require_study(study)
    return room_lock(study.root, name)
