"""Runs something that is written for any clock on the real one."""

import threading
import time
from typing import Protocol

from trialrig.hardware.pipes import Record
from trialrig.hardware.switchboard import Deliver, Device, Switchboard


class Timed(Protocol):
    @property
    def next_ns(self) -> int | None:
        """When `due` will next have something to give."""

    def follow(self, record: Record) -> None: ...

    def due(self, now_ns: int) -> list[Record]: ...


class Clockwork(Device):
    """What falls due is published, unless `deliver` is given."""

    def __init__(self, timed: Timed, deliver: Deliver | None = None) -> None:
        self._timed = timed
        self._deliver = deliver
        self._changed = threading.Condition()
        self._closing = False
        self._thread: threading.Thread | None = None

    def start(self, board: Switchboard) -> None:
        self._thread = threading.Thread(target=self._run, args=[self._deliver or board.publish], daemon=True)
        self._thread.start()

    def see(self, record: Record) -> None:
        with self._changed:
            before_ns = self._timed.next_ns
            self._timed.follow(record)
            if self._timed.next_ns != before_ns:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        if self._thread:
            self._thread.join()

    def _run(self, deliver: Deliver) -> None:
        while True:
            with self._changed:
                if self._closing:
                    return
                now_ns = time.perf_counter_ns()
                if not (records := self._timed.due(now_ns)):
                    next_ns = self._timed.next_ns
                    self._changed.wait(None if next_ns is None else (next_ns - now_ns) / 1e9)
                    continue
            deliver(records)
