"""The journal: append-only JSON Lines, one file for each time that a session was started or resumed."""

import contextlib
import json
import os
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import pydantic_core

from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Record

FORMAT = 1
MAX_BYTES = 1_000_000_000
RESERVE_BYTES = 4_000_000


def encode(records: Iterable[Record]) -> bytes:
    return b"".join(pydantic_core.to_json(record, inf_nan_mode="null") + b"\n" for record in records)


def read_journal(file: Path) -> list[Record]:
    """All whole records of one part, header first. A last line torn by a crash is passed over."""
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes for a journal.")
    # A power cut can leave zeros where the last blocks should be.
    lines = file.read_bytes().rstrip(b"\0\r\n").split(b"\n")
    records = []
    for number, line in enumerate(lines, start=1):
        try:
            record = pydantic_core.from_json(line)
        except ValueError:
            record = None
        if isinstance(record, dict) and "type" in record:
            records.append(record)
        elif number < len(lines):
            raise InputError(f"{file}, line {number}: this journal is damaged. Restore it from a backup.")
    if records:
        _check_header(file, records[0])
    return records


def read_header(file: Path) -> Record | None:
    """The first line alone, or None if a crash tore it."""
    with file.open("rb") as lines:
        try:
            header = json.loads(lines.readline(MAX_BYTES))
        except ValueError:
            return None
    _check_header(file, header)
    return dict(header)


def _check_header(file: Path, header: object) -> None:
    if not isinstance(header, dict) or header.get("type") != "header":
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
