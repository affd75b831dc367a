"""A scanner for rehearsals and simulations, whose radiographer starts it when the task waits for it."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Scanner
from trialrig.hardware.pipes import Record
from trialrig.hardware.pulses import pulses_per_scan

_START_DELAY_NS = 1_000_000_000


class ScannerFault(NamedTuple):
    """What befalls one pulse of one scan, both counted from 1. `stop` ends the scan before that pulse."""

    fault: Literal["lose", "double", "stop"]
    pulse: int
    scan: int = 1


class ScannerEmulator:
    """A `scanner_fault` record adds a fault. With no `pulse` or `scan`, it means the next one."""

    def __init__(self, sequence: Scanning, scanner: Scanner, faults: Iterable[ScannerFault] = ()) -> None:
        self._spacing_ns = sequence.tr_s * 1e9 / scanner.pulses_per_volume
        silent_volumes = 0 if scanner.dummies_send_pulses else sequence.dummy_volumes
        self._lead_ns = _START_DELAY_NS + round(silent_volumes * sequence.tr_s * 1e9)
        self._pulses_per_scan = pulses_per_scan(sequence, scanner) or math.inf
        self._faults = set(faults)
        self._scan = self._pulse = self._first_ns = 0
        self.next_ns: int | None = None

    def follow(self, record: Record) -> None:
        match record["type"]:
            case "awaiting_scanner":
                self._scan, self._pulse = self._scan + 1, 1
                self.next_ns = self._first_ns = record["t_ns"] + self._lead_ns
            case "run_end" | "session_end":
                self.next_ns = None
            case "scanner_fault":
                scan, pulse = (self._scan + 1, 1) if self.next_ns is None else (self._scan, self._pulse)
                self._faults.add(
                    ScannerFault(record["fault"], record.get("pulse", pulse), record.get("scan", scan))
                )

    def due(self, now_ns: int) -> list[Record]:
        pulses: list[Record] = []
        while self.next_ns is not None and self.next_ns <= now_ns:
            if self._befalls("stop") or self._pulse > self._pulses_per_scan:
                self.next_ns = None
                break
            copies = 0 if self._befalls("lose") else 2 if self._befalls("double") else 1
            pulses += [{"type": "pulse", "t_ns": self.next_ns + copy} for copy in range(copies)]
            self.next_ns = self._first_ns + round(self._pulse * self._spacing_ns)
            self._pulse += 1
        return pulses

    def _befalls(self, fault: str) -> bool:
        return (fault, self._pulse, self._scan) in self._faults
