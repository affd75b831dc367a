"""pyserial's handler for `emulated://` URLs: a port whose other end is an emulator on a bench."""

import errno
import time
from multiprocessing.connection import Client
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from serial import SerialBase, SerialException

from trialrig.hardware.pipes import GONE


class Serial(SerialBase):
    def open(self) -> None:
        query = dict(parse_qsl(urlsplit(str(self.port)).query))
        self._arrived = bytearray()
        try:
            self._bench = Client(query["address"], authkey=bytes.fromhex(query["key"]))
            self._bench.send(
                ("open", query["device"], {"baud": self.baudrate, "dtr": self.dtr, "rts": self.rts})
            )
            code = self._bench.recv()
        except GONE:
            code = errno.ENOENT
        if code:
            raise SerialException(code, "could not open the emulated port")
        self.is_open = True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            # As with a real port, it is free again once this returns.
            try:
                self._bench.send(None)
                while True:
                    self._bench.recv()
            except GONE:
                self._bench.close()

    @property
    def in_waiting(self) -> int:
        while self._fetch(0):
            pass
        return len(self._arrived)

    def read(self, size: int = 1) -> bytes:
        until_s = None if self.timeout is None else time.perf_counter() + self.timeout
        while len(self._arrived) < size:
            if not self._fetch(None if until_s is None else max(0, until_s - time.perf_counter())):
                break
        data = bytes(self._arrived[:size])
        del self._arrived[:size]
        return data

    def write(self, data: Any) -> int:
        self._tell(bytes(data))
        return len(data)

    def reset_input_buffer(self) -> None:
        self.read(self.in_waiting)

    def _fetch(self, timeout_s: float | None) -> bool:
        try:
            if ready := self._bench.poll(timeout_s):
                self._arrived += self._bench.recv()
        except GONE:
            raise SerialException("the device is disconnected") from None
        return ready

    def _tell(self, message: object) -> None:
        try:
            self._bench.send(message)
        except GONE:
            raise SerialException("the device is disconnected") from None

    def _reconfigure_port(self) -> None:
        self._tell({"baud": self.baudrate, "dtr": self.dtr, "rts": self.rts})

    _update_dtr_state = _update_rts_state = _reconfigure_port
