"""What a rig check finds, and how it hears from the devices and the operator."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from trialrig.hardware.monitor import describe
from trialrig.hardware.pipes import Record

# Gives one of the answers, any text if there are none, or None if nobody is there.
AskOperator = Callable[[str, Sequence[str]], str | None]

_STOP_CHECK_S = 0.1


class Item(NamedTuple):
    name: str
    status: Literal["pass", "warn", "fail", "skip"]
    detail: str


class Stopped(Exception):
    """The check cannot go on. The argument says why."""


class Listener:
    """Gathers the records of the devices and of the window. Any thread may call `take`."""

    def __init__(self, note: Callable[[str], None], ask: AskOperator | None, stop: threading.Event) -> None:
        self.note = note
        self.faults: list[Record] = []
        self._ask = ask
        self._stop = stop
        self._records: queue.SimpleQueue[Record] = queue.SimpleQueue()

    def take(self, record: Record) -> None:
        if line := describe(record):
            self.note(line)
        if record["type"] == "unknown_input" or record.get("kind") == "device_lost":
            self.faults.append(record)
        self._records.put(record)

    def ask(self, text: str, answers: Sequence[str] = ()) -> str | None:
        answer = self._ask(text, answers) if self._ask else None
        self.forget()
        return answer

    def forget(self) -> None:
        """Pass over what has come so far."""
        for _ in self.within(0):
            pass

    def within(self, seconds: float) -> Iterator[Record]:
        """What has come, and what comes in this time."""
        until_s = time.perf_counter() + seconds
        while not self._stop.is_set():
            left_s = until_s - time.perf_counter()
            try:
                record = self._records.get(timeout=min(max(left_s, 0), _STOP_CHECK_S))
            except queue.Empty:
                if left_s <= 0:
                    return
                continue
            if record["type"] == "command" and record["command"] == "abort":
                raise Stopped(record.get("reason", "the operator stopped it"))
            yield record
        raise Stopped("the operator stopped it")

    def first(self, seconds: float, *kinds: str, **fields: object) -> Record | None:
        """The next record of one of these types that has these fields."""
        matching = (
            record
            for record in self.within(seconds)
            if record["type"] in kinds and fields.items() <= record.items()
        )
        return next(matching, None)
