"""The base of every emulated device: its cable, the faults of that cable, and a log of what it saw."""

import functools
import time
from collections.abc import Callable
from typing import Protocol

from trialrig.hardware.pipes import Record


class Cable(Protocol):
    def write(self, data: bytes) -> None: ...
    def cut(self) -> None: ...


class Emulator:
    """Subclasses override `opened`, `receive` and `closed`, and use `send`, `after` and `note`.

    The bench calls one method at a time. `Remote.call` reaches any public one.
    """

    # Set by the bench: runs an action at a time on the shared clock.
    schedule: Callable[[int, Callable[[], None]], None]

    def __init__(self, baud: int | None) -> None:
        """`baud` is the speed that the device understands, or None if any will do."""
        self.baud = baud
        self.host_baud = baud
        self.cable: Cable | None = None
        self.plugged_in = True
        self._events: list[Record] = []
        self._latency_s = self._split_s = 0.0
        self._muted = False
        self._busy_until_ns = 0

    def opened(self) -> None:
        """The computer has opened the port. A pseudo-terminal counts as open from the start."""

    def receive(self, data: bytes) -> None:
        """Bytes from the computer, in pieces of any size."""

    def closed(self) -> None:
        """The computer has closed the port, or its process has died."""

    def understands(self, baud: int | None) -> bool:
        return self.baud in (None, baud)

    def send(self, data: bytes) -> None:
        if self._muted:
            return
        if not self.understands(self.host_baud):
            data = b"\xfe" * len(data)
        now_ns = time.perf_counter_ns()
        if not (self._latency_s or self._split_s or self._busy_until_ns):
            self._write(data)
            return
        due_ns = now_ns + round(self._latency_s * 1e9)
        for piece in [bytes([byte]) for byte in data] if self._split_s else [data]:
            due_ns = self._busy_until_ns = max(due_ns, self._busy_until_ns + 1 + round(self._split_s * 1e9))
            self.schedule(due_ns, functools.partial(self._write, piece))

    def after(self, delay_s: float, action: Callable[[], None]) -> None:
        self.schedule(time.perf_counter_ns() + round(delay_s * 1e9), action)

    def note(self, event: str, **fields: object) -> None:
        self._events.append({"event": event, "t_ns": time.perf_counter_ns(), **fields})

    def events(self, event: str | None = None) -> list[Record]:
        """What was noted. The bench notes `opened`, `received` (with `data`) and `closed`."""
        return [noted for noted in self._events if event in (None, noted["event"])]

    def unplug(self) -> None:
        self.plugged_in = False
        if self.cable:
            self.cable.cut()
            self.cable = None

    def plug_in(self) -> None:
        """The port can be opened again. A pseudo-terminal cannot come back."""
        self.plugged_in = True

    def garbage(self, data: bytes) -> None:
        self.send(data)

    def delay(self, latency_s: float) -> None:
        self._latency_s = latency_s

    def split(self, gap_s: float) -> None:
        """Send each byte on its own, this far apart."""
        self._split_s = gap_s

    def mute(self, muted: bool = True) -> None:
        """Lose all that the device sends."""
        self._muted = muted

    def _write(self, data: bytes) -> None:
        if self.cable:
            self.cable.write(data)
