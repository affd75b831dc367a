"""Emulated marker boxes. Each notes a `lines` event whenever its eight lines are set."""

from collections import deque

from trialrig.config import devices
from trialrig.hardware.emulators.emulator import Emulator


class Latch(Emulator):
    """A byte stays on the lines until the next one."""

    def receive(self, data: bytes) -> None:
        for byte in data:
            self.note("lines", value=byte)


class UsbParMarker(Latch):
    def understands(self, baud: int | None) -> bool:
        return baud in (4800, 9600, 115_200)

    def receive(self, data: bytes) -> None:
        if self.host_baud != devices.UsbParMarker.PING_BAUD:
            super().receive(data)
        elif b"P" in data:
            self.send(b"Pong,UsbParMarker\r\n")


class Pulser(Emulator):
    """Holds each byte for a fixed time, a zero too. Those that come meanwhile wait, 64 at most."""

    def __init__(self, baud: int, pulse_ms: float) -> None:
        super().__init__(baud)
        self._pulse_s = pulse_ms / 1000
        self._waiting: deque[int] = deque()

    def receive(self, data: bytes) -> None:
        for byte in data:
            if len(self._waiting) <= 64:
                self._waiting.append(byte)
                if len(self._waiting) == 1:
                    self._begin()

    def _begin(self) -> None:
        self.note("lines", value=self._waiting[0])
        self.after(self._pulse_s, self._end)

    def _end(self) -> None:
        self._waiting.popleft()
        self.note("lines", value=0)
        if self._waiting:
            self._begin()


class Bbtk(Emulator):
    """Two upper-case hex digits latch the lines. `RR` resets it."""

    _pair = b""

    def receive(self, data: bytes) -> None:
        self._pair += data
        while len(self._pair) >= 2:
            pair, self._pair = self._pair[:2], self._pair[2:]
            if pair == b"RR":
                self.note("lines", value=0)
            elif all(digit in b"0123456789ABCDEF" for digit in pair):
                self.note("lines", value=int(pair, 16))
