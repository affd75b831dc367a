"""Holds a scanner's pulses against its TR. It knows no clock, so it serves a simulation and a journal too."""

from collections import deque

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Scanner
from trialrig.hardware.pipes import Record

# One lost volume leaves a gap of two TRs, and must not end a run. Nor must a computer that stalls briefly.
_STOPPED_TRS = 2.5
_STOPPED_AT_LEAST_S = 3.0


def pulses_per_scan(sequence: Scanning, scanner: Scanner) -> int | None:
    """How many pulses a sequence of fixed length sends."""
    if sequence.volumes is None:
        return None
    return (
        sequence.volumes + sequence.dummy_volumes * scanner.dummies_send_pulses
    ) * scanner.pulses_per_volume


def volumes_kept(pulses: int, sequence: Scanning, scanner: Scanner) -> int:
    """How many volumes so many pulses of a scan have begun, from time zero on."""
    begun = -(-pulses // scanner.pulses_per_volume)
    return max(0, begun - sequence.dummy_volumes * scanner.dummies_send_pulses)


class Spacing:
    """Compares each pulse with the one a volume earlier, so slices need not be evenly spread."""

    def __init__(self, tr_s: float, pulses_per_volume: int) -> None:
        self._tr_ns = tr_s * 1e9
        self._per_volume = pulses_per_volume
        self._recent_ns: deque[int] = deque(maxlen=pulses_per_volume)

    def missing_before(self, t_ns: int) -> int:
        """How many pulses went missing since the last answer that was not 0. Negative for extra ones."""
        missing = 0
        if len(self._recent_ns) == self._per_volume:
            missing = round(((t_ns - self._recent_ns[0]) / self._tr_ns - 1) * self._per_volume)
        if missing:
            self._recent_ns.clear()
        self._recent_ns.append(t_ns)
        return missing


class PulseWatch:
    """Raises alarms from a run's first pulse until its closing fixation.

    It counts on until the scanner falls silent, and then gives the total in a `scan_ended` record.
    """

    def __init__(self, sequence: Scanning, scanner: Scanner) -> None:
        self._sequence, self._scanner = sequence, scanner
        self._silence_s = max(_STOPPED_TRS * sequence.tr_s, _STOPPED_AT_LEAST_S)
        self._spacing: Spacing | None = None
        self._watching = False
        self._from_ns = self._count = self._missing = 0
        self._stopped_ns: int | None = None
        self._waiting: list[Record] = []

    @property
    def next_ns(self) -> int | None:
        return self._waiting[0]["t_ns"] if self._waiting else self._stopped_ns

    def follow(self, record: Record) -> None:
        match record["type"]:
            case "awaiting_scanner":
                self._end_scan(record["t_ns"])
                self._spacing = Spacing(self._sequence.tr_s, self._scanner.pulses_per_volume)
                self._watching, self._from_ns = True, record["t_ns"]
            case "closing_fixation" | "run_end":
                self._watching = False
                if not self._count:
                    self._spacing = None
            case "session_end":
                self._spacing = self._stopped_ns = None
            case "pulse" if self._spacing and record["t_ns"] >= self._from_ns:
                t_ns = record["t_ns"]
                self._count += 1
                self._stopped_ns = t_ns + round(self._silence_s * 1e9)
                missing = self._spacing.missing_before(t_ns)
                self._missing += missing
                if self._watching and missing > 0:
                    lost = "A scanner pulse" if missing == 1 else f"{missing} scanner pulses"
                    self._raise("pulse_missing", t_ns, f"{lost} did not come before pulse {self._count}.")
                elif self._watching and missing < 0:
                    self._raise(
                        "pulse_doubled", t_ns, f"An extra scanner pulse came, by pulse {self._count}."
                    )

    def due(self, now_ns: int) -> list[Record]:
        if self._stopped_ns is not None and self._stopped_ns <= now_ns:
            message = (
                f"The scanner has stopped: no pulse for {self._silence_s:g} s after pulse {self._count}."
            )
            if self._watching:
                self._raise("scanner_stopped", self._stopped_ns, message)
            self._end_scan(self._stopped_ns)
        records, self._waiting = self._waiting, []
        return records

    def _end_scan(self, t_ns: int) -> None:
        if self._stopped_ns is not None:
            volumes = volumes_kept(self._count + self._missing, self._sequence, self._scanner)
            message = (
                f"The scan has ended. By its pulses, it ran to volume {volumes} from time zero. If the scanner "
                "saved one more, the first pulse was lost and time zero is one TR late."
            )
            self._waiting.append({"type": "scan_ended", "t_ns": t_ns, "volumes": volumes, "message": message})
        self._spacing = self._stopped_ns = None
        self._count = self._missing = 0

    def _raise(self, kind: str, t_ns: int, message: str) -> None:
        self._waiting.append({"type": "alarm", "t_ns": t_ns, "kind": kind, "message": message})
