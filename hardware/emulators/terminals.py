"""A pseudo-terminal as an emulator's cable, which a live session opens as it would a real port. POSIX only."""

import contextlib
import os
import select
import sys
import threading
import time
from collections.abc import Callable

# Type checkers for Windows stop here.
assert sys.platform != "win32"

import termios  # noqa: E402
import tty  # noqa: E402

_BAUDS = {
    getattr(termios, name): int(name[1:]) for name in dir(termios) if name[0] == "B" and name[1:].isdigit()
}


class Terminal:
    def __init__(self, receive: Callable[[bytes, int | None, int], None]) -> None:
        # The computer's end stays open here, or ours would fail whenever no driver has it.
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.path = os.ttyname(self._theirs)
        self._receive = receive
        self._wake, self._waker = os.pipe()
        threading.Thread(target=self._read, daemon=True).start()

    def write(self, data: bytes) -> None:
        # Like a real device, it does not wait for a computer that is not reading.
        with contextlib.suppress(BlockingIOError):
            os.write(self._ours, data)

    def cut(self) -> None:
        os.close(self._waker)

    def _read(self) -> None:
        while self._wake not in select.select([self._ours, self._wake], [], [])[0]:
            t_ns = time.perf_counter_ns()
            self._receive(os.read(self._ours, 4096), _BAUDS.get(termios.tcgetattr(self._theirs)[5]), t_ns)
        for descriptor in (self._ours, self._theirs, self._wake):
            os.close(descriptor)
