"""Emulated button boxes. They take a button's code from the rig, and their framing from published facts."""

import functools
import struct
import time

from trialrig.config import devices
from trialrig.hardware.emulators.emulator import Emulator

_STREAM_BYTES = 4
_STREAM_EVERY_S = _STREAM_BYTES / 800


class Box(Emulator):
    def __init__(self, settings: devices.InputBox) -> None:
        super().__init__(settings.baud)
        self._codes = {name: code for code, name in settings.button_by_code().items()}
        self._held: set[str] = set()

    def press(self, button: str) -> None:
        """A button that is down is let go first."""
        self.release(button)
        self._held.add(button)
        self.note("pressed", button=button)
        self.changed(button, True)

    def release(self, button: str) -> None:
        if button in self._held:
            self._held.remove(button)
            self.changed(button, False)

    def tap(self, button: str) -> None:
        """As short as the box can tell, like a scanner's pulse."""
        self.press(button)
        self.release(button)

    def tap_at(self, taps: list[tuple[int, str]]) -> None:
        """Tap each button at its time on the shared clock."""
        for due_ns, button in taps:
            self.schedule(due_ns, functools.partial(self.tap, button))

    def changed(self, button: str, down: bool) -> None:
        if down:
            self.send(bytes([self._codes[button]]))


class SyncBox(Box):
    """Under computer control it echoes commands, and passes pulses on only between start and stop."""

    def __init__(self, settings: devices.SyncBox) -> None:
        super().__init__(settings)
        self._passes_pulses = settings.sequence is None
        self._fields: bytearray | None = None

    def receive(self, data: bytes) -> None:
        for byte in data:
            if self._fields is not None:
                self._fields.append(byte)
                if len(self._fields) == 48:
                    self.note("sequence", fields=[int(self._fields[at : at + 4]) for at in range(0, 48, 4)])
                    self.send(bytes(self._fields))
                    self._fields = None
            elif byte in b"CRSAD":
                self.send(bytes([byte]))
                self._fields = bytearray() if byte == ord("R") else None
                self._passes_pulses = byte == ord("S")

    def changed(self, button: str, down: bool) -> None:
        if self._passes_pulses or self._codes[button] != ord("s"):
            super().changed(button, down)


class StateBox(Box):
    """Sends a bit for each button: at each change, and all the time while it streams."""

    def __init__(self, settings: devices.InputBox) -> None:
        super().__init__(settings)
        self._streaming = isinstance(settings, devices.ForpStream)
        self._ticking = False

    def opened(self) -> None:
        if self._streaming and not self._ticking:
            self._tick()

    def changed(self, button: str, down: bool) -> None:
        self.send(self._state())

    def _state(self) -> bytes:
        return bytes([sum(1 << self._codes[button] for button in self._held)])

    def _tick(self) -> None:
        self._ticking = self._streaming and self.cable is not None
        if self._ticking:
            self.send(self._state() * _STREAM_BYTES)
            self.after(_STREAM_EVERY_S, self._tick)


class Pst(StateBox):
    def receive(self, data: bytes) -> None:
        self._streaming = bool(data[-1] & 0x80)
        self.opened()

    def changed(self, button: str, down: bool) -> None:
        if self._streaming:
            super().changed(button, down)


class Xid(Box):
    """A Cedrus device, with its output lines. A button on a lettered port is sent as a StimTracker 2 does."""

    _LENGTHS = {b"_c1": 3, b"_d2": 3, b"_d4": 3, b"c10": 3, b"mp": 6, b"mh": 4, b"ah": 4}

    def __init__(
        self, settings: devices.Cedrus, product: str = "2", firmware: str = "2", mode: str = "0"
    ) -> None:
        super().__init__(settings)
        self._replies = {b"_c1": f"_xid{mode}", b"_d2": product, b"_d4": firmware}
        self._sets_lines = b"ah" if firmware == "1" and product in "02" else b"mh"
        self._command = b""
        self._pulse_ms = 0

    def receive(self, data: bytes) -> None:
        for byte in data:
            self._command += bytes([byte])
            known = [name for name in self._LENGTHS if name.startswith(self._command[: len(name)])]
            if not known:
                self._command = b""
            elif len(self._command) == self._LENGTHS[known[0]]:
                self._obey(known[0], int.from_bytes(self._command[2:], "little"))
                self._command = b""

    def changed(self, button: str, down: bool) -> None:
        if self._replies[b"_c1"] != "_xid0":
            return
        port, key = self._codes[button].split("/")
        timer_ms = time.perf_counter_ns() // 10**6 % 2**32
        if port.isdigit():
            self.send(struct.pack("<cBI", b"k", int(port) | down << 4 | int(key) % 8 << 5, timer_ms))
        else:
            self.send(struct.pack("<ccBcIx", b"o", port.encode(), int(key), b"1" if down else b"0", timer_ms))

    def _obey(self, name: bytes, number: int) -> None:
        if name in self._replies:
            self.send(self._replies[name].encode())
        elif name == b"c10":
            self._replies[b"_c1"] = "_xid0"
        elif name == b"mp":
            self._pulse_ms = number
        elif name == self._sets_lines:
            self.note("lines", value=number)
            if number and self._pulse_ms:
                self.after(self._pulse_ms / 1000, lambda: self.note("lines", value=0))
