"""The recorder's loop: every record passes through it, to the journal and to the other two processes."""

import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import Any, Protocol

from trialrig.hardware.pipes import GONE, Outbox, Pipe, Record
from trialrig.hardware.scanner_emulator import ScannerEmulator


class Journal(Protocol):
    failure: str | None

    def append(self, records: Sequence[Record]) -> None: ...


class Recorder:
    def __init__(
        self, operator: Pipe, presentation: Pipe, journal: Journal, scanner: ScannerEmulator | None
    ) -> None:
        self._operator = operator
        self._presentation = presentation
        self._journal = journal
        self._scanner = scanner
        self._to_operator = Outbox.to(operator)
        self._to_presentation = Outbox.to(presentation)
        self._to_journal = Outbox(self._write)
        self._ended = False
        self._told_of_disk = False

    def run(self, first: list[Record]) -> None:
        """Start the session, and relay until the presentation is gone."""
        self._to_journal.put(first)
        self._to_presentation.put([{"type": "start", "t_ns": time.perf_counter_ns()}])
        pipes: list[Any] = [self._presentation, self._operator]
        while self._presentation in pipes:
            ready: list[Any] = wait(pipes, self._until_pulse_s())
            for pipe in ready:
                try:
                    records = pipe.recv()
                except GONE:
                    pipes.remove(pipe)
                    if pipe is self._operator:
                        self._abort("the operator's process went away")
                    continue
                (self.publish if pipe is self._operator else self._from_presentation)(records)
            if self._scanner and (pulses := self._scanner.pulses_until(time.perf_counter_ns())):
                self.publish(pulses)
        if not self._ended:
            end = {"status": "interrupted", "reason": "the presentation's process went away"}
            self._to_journal.put([{"type": "session_end", "t_ns": time.perf_counter_ns(), **end}])
        self._to_journal.close()
        self._to_operator.close()

    def publish(self, records: list[Record]) -> None:
        """Pass on input from a port or the operator. Any thread may call this."""
        self._to_presentation.put(records)
        self._to_journal.put(records)

    def _from_presentation(self, records: list[Record]) -> None:
        for record in records:
            self._ended = self._ended or record["type"] == "session_end"
            if self._scanner:
                self._scanner.follow(record)
        self._to_journal.put(records)

    def _write(self, records: list[Record]) -> None:
        self._journal.append(records)
        # The operator hears of a record only once it is in the journal.
        self._to_operator.put(records)
        if self._journal.failure and not self._told_of_disk:
            self._told_of_disk = True
            self._abort(self._journal.failure)

    def _abort(self, reason: str) -> None:
        self.publish(
            [{"type": "command", "t_ns": time.perf_counter_ns(), "command": "abort", "reason": reason}]
        )

    def _until_pulse_s(self) -> float | None:
        if self._scanner is None or self._scanner.next_pulse_ns is None:
            return None
        return max(0.0, (self._scanner.next_pulse_ns - time.perf_counter_ns()) / 1e9)
