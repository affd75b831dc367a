"""The ledger: one file for each participant, which every command on this computer adds to."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from trialrig.config.errors import InputError

# `event`, `time_s` on the wall clock, a sentence in `text`, the binding's fields, and the event's own.
Entry = dict[str, Any]
DAY_S = 86_400
# More than this after the last line break is no single torn entry.
_LONGEST_TORN_BYTES = 1024
_ALSO_NEEDED = {"firing": {"request", "current_ma"}, "delivered": {"request"}, "rated": {"request", "rating"}}


class Binding(NamedTuple):
    """What a titration is good for, besides the participant. `setup` names stimulator and pulse shape."""

    study: str
    session: str
    setup: str


def ledger_file(folder: Path, participant: str) -> Path:
    return folder / f"sub-{participant.lower()}.ledger"


def read_entries(file: Path) -> list[Entry]:
    """A last line torn by a crash is passed over: its pulse was never commanded. Other damage is refused."""
    try:
        *lines, tail = file.read_bytes().split(b"\n")
    except FileNotFoundError:
        return []
    except OSError as failure:
        raise InputError(f"Cannot read the shock ledger {file}: {failure.strerror}.") from None
    if len(tail) > _LONGEST_TORN_BYTES or tail.count(b'{"event"') > 1:
        lines, tail = [*lines, tail], b""
    entries = []
    for number, line in enumerate(lines, start=1):
        if entry := _parse(line):
            entries.append(entry)
        elif line.strip():
            raise InputError(
                f"{file}, line {number}: the shock ledger is damaged, so this participant's shocks cannot be "
                "counted. Restore it from a backup."
            )
    return [*entries, entry] if (entry := _parse(tail)) else entries


def _parse(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    if not (isinstance(entry, dict) and isinstance(entry.get("time_s"), int | float)):
        return None
    needed = {"event", "text", *Binding._fields, *_ALSO_NEEDED.get(str(entry.get("event")), ())}
    return entry if entry.keys() >= needed else None


def shocks_in_day(entries: list[Entry], now_s: float) -> int:
    """In any study or session. Entries from the future count too, so setting the clock back gains nothing."""
    return sum(entry["event"] == "firing" and entry["time_s"] > now_s - DAY_S for entry in entries)


class Ledger:
    """Keeps entries in memory only, as a simulation does. `on_entry` hears of each once it is kept."""

    def __init__(self, binding: Binding, clock_s: Callable[[], float] = time.time) -> None:
        self.binding = binding
        self.clock_s = clock_s
        self.entries: list[Entry] = []
        self.on_entry: Callable[[Entry], None] = lambda entry: None

    def write(self, event: str, text: str, **fields: Any) -> None:
        entry = {"event": event, "time_s": self.clock_s(), "text": text, **self.binding._asdict(), **fields}
        self.keep(entry)
        self.on_entry(entry)

    def keep(self, entry: Entry) -> None:
        self.entries.append(entry)

    def close(self) -> None:
        pass


class DiskLedger(Ledger):
    """Holds the participant's file for one guard at a time. `write` returns once the disk has the entry."""

    def __init__(self, file: Path, binding: Binding, clock_s: Callable[[], float] = time.time) -> None:
        super().__init__(binding, clock_s)
        self._lock = FileLock(file.with_suffix(".lock"), blocking=False, thread_local=False)
        try:
            file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock.acquire()
            self.entries = read_entries(file)
            self._file = file.open("a+b", buffering=0)
            self._mend_tail()
        except Timeout:
            raise InputError("Another session on this computer can give this participant shocks.") from None
        except OSError as failure:
            self._lock.release()
            raise InputError(f"Cannot write the shock ledger {file}: {failure.strerror}.") from None
        except InputError:
            self._lock.release()
            raise

    def keep(self, entry: Entry) -> None:
        line, size = json.dumps(entry).encode() + b"\n", self._file.seek(0, os.SEEK_END)
        if self._file.write(line) != len(line):
            self._file.truncate(size)
            raise OSError(0, "the disk is full")
        os.fsync(self._file.fileno())
        super().keep(entry)

    def replace(self, entries: list[Entry]) -> None:
        """For a corrected id. A crash leaves either the old file or the new one."""
        file = Path(self._file.name)
        with (draft := file.with_suffix(".draft")).open("wb") as output:
            output.writelines(json.dumps(entry).encode() + b"\n" for entry in entries)
            output.flush()
            os.fsync(output.fileno())
        self._file.close()
        draft.replace(file)
        self._file, self.entries = file.open("a+b", buffering=0), entries

    def close(self) -> None:
        self._file.close()
        self._lock.release()

    def _mend_tail(self) -> None:
        self._file.seek(0)
        content = self._file.read()
        tail = content.rpartition(b"\n")[2]
        if _parse(tail):
            self._file.write(b"\n")
        else:
            self._file.truncate(len(content) - len(tail))
