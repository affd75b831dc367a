"""A scanner for rehearsals and simulations, whose radiographer starts it when the task waits for it."""

from typing import Any

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Scanner

_START_DELAY_S = 1.0


class ScannerEmulator:
    def __init__(self, sequence: Scanning | None, scanner: Scanner | None) -> None:
        self._tr_ns = round(sequence.tr_s * 1e9) if sequence else 0
        silent_volumes = (
            sequence.dummy_volumes if sequence and scanner and not scanner.dummies_send_pulses else 0
        )
        self._lead_ns = round(_START_DELAY_S * 1e9) + silent_volumes * self._tr_ns
        self.next_pulse_ns: int | None = None

    def follow(self, record: dict[str, Any]) -> None:
        if record["type"] == "awaiting_scanner":
            self.next_pulse_ns = record["t_ns"] + self._lead_ns
        elif record["type"] in ("run_end", "session_end"):
            self.next_pulse_ns = None

    def pulses_until(self, now_ns: int) -> list[dict[str, Any]]:
        pulses = []
        while self.next_pulse_ns is not None and self.next_pulse_ns <= now_ns:
            pulses.append({"type": "pulse", "t_ns": self.next_pulse_ns})
            self.next_pulse_ns += self._tr_ns
        return pulses
