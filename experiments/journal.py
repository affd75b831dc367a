"""The journal: append-only JSON Lines, one file for each time that a session was started or resumed."""

import contextlib
import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import pydantic_core

from trialrig.config.errors import InputError
from trialrig.config.reading import reading
from trialrig.experiments.engine.interfaces import Record

FORMAT = 1
MAX_BYTES = 1_000_000_000
RESERVE_BYTES = 4_000_000
_ENDING_BYTES = 16_000
_STAMP = {"t_ns"}
# The fields from which a session's progress and its tables are worked out.
_NEEDED = {
    kind: {*_STAMP, *fields.split()}
    for kind, fields in {
        "run_start": "run step row block scanned",
        "trial_start": "step row",
        "trial": "step row log state",
        "trial_end": "step duration_s",
        "rewind": "step row",
        "skip": "step row",
        "onset": "screen planned_ns",
        "press": "response",
        "response": "response rt_s",
        "marker": "name code",
        "session_end": "status",
    }.items()
}


def encode(records: Iterable[Record]) -> bytes:
    return b"".join(pydantic_core.to_json(record, inf_nan_mode="null") + b"\n" for record in records)


def read_journal(file: Path) -> list[Record]:
    """All whole records of one part, header first. A last line torn by a crash is passed over."""
    with reading(file, MAX_BYTES):
        # A power cut can leave zeros where the last blocks should be.
        lines = file.read_bytes().rstrip(b"\0\r\n").split(b"\n")
    records: list[Record] = []
    for number, line in enumerate(lines, start=1):
        record = _parse(line)
        if record and number == 1:
            _check_header(file, record)
        if record and (number == 1 or record.keys() >= _NEEDED.get(record["type"], _STAMP)):
            records.append(record)
        elif number < len(lines):
            raise _damaged(file, number)
    return records


def read_header(file: Path) -> Record | None:
    """The first line alone, or None if a crash tore it."""
    with reading(file, MAX_BYTES), file.open("rb") as lines:
        header = _parse(lines.readline().rstrip(b"\0"))
        if header:
            _check_header(file, header)
        elif lines.read().strip(b"\0\r\n"):
            raise _damaged(file, 1)
    return header


def read_ending(file: Path) -> Record | None:
    """The `session_end` record, if it is among the last lines."""
    with reading(file, MAX_BYTES), file.open("rb") as stream:
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _ENDING_BYTES))
        records = filter(None, map(_parse, reversed(stream.read().split(b"\n"))))
    return next((record for record in records if record["type"] == "session_end"), None)


def _parse(line: bytes) -> Record | None:
    try:
        record = pydantic_core.from_json(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) and isinstance(record.get("type"), str) else None


def _damaged(file: Path, line: int) -> InputError:
    return InputError(f"{file}, line {line}: this journal is damaged. Restore it from a backup.")


def _check_header(file: Path, header: Record) -> None:
    if header["type"] != "header":
        raise InputError(f"{file}, line 1: this is not a Trialrig journal.")
    if header.get("format") != FORMAT:
        raise InputError(f"{file} has journal format {header.get('format')}. Update Trialrig to read it.")


class JournalWriter:
    """Appends at once, which survives a kill, and syncs in the background, which survives a power cut.

    A reserve file holds disk space. When the disk fills, it is given up so that what is left can be
    written, and `failure` tells the recorder to stop the session.
    """

    def __init__(self, file: Path, header: Record) -> None:
        self.failure: str | None = None
        self._reserve = file.with_suffix(".reserve")
        # Random bytes, since some file systems store zeros in no space.
        self._reserve.write_bytes(os.urandom(RESERVE_BYTES))
        self._file = file.open("xb", buffering=0)
        self._unwritten = b""
        self._written = threading.Event()
        self._closing = False
        self._syncer = threading.Thread(target=self._keep_synced, daemon=True)
        self._syncer.start()
        self.append([header])

    def append(self, records: Sequence[Record]) -> None:
        self._unwritten += encode(records)
        try:
            self._write()
        except OSError as failure:
            self._fail(failure)
            with contextlib.suppress(OSError):
                self._write()
        self._written.set()

    def close(self) -> bytes:
        """Return whatever the disk would not take, for the caller to put somewhere else."""
        self._closing = True
        self._written.set()
        self._syncer.join()
        self._file.close()
        self._reserve.unlink(missing_ok=True)
        return self._unwritten

    def _write(self) -> None:
        while self._unwritten:
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]

    def _fail(self, failure: OSError) -> None:
        self.failure = self.failure or f"the journal could not be written ({failure.strerror})"
        with contextlib.suppress(OSError):
            self._reserve.unlink()

    def _keep_synced(self) -> None:
        last = False
        while not last:
            self._written.wait()
            self._written.clear()
            last = self._closing
            try:
                os.fsync(self._file.fileno())
            except OSError as failure:
                self._fail(failure)
