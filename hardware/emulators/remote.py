"""The way to a bench of emulators from any process of this computer."""

from dataclasses import dataclass, field
from multiprocessing.connection import Client
from typing import Any
from urllib.parse import urlencode

from trialrig.hardware.pipes import Record


@dataclass(frozen=True)
class Remote:
    """`address` is a Unix socket or a named pipe. `terminals` has each device's pseudo-terminal, if any."""

    address: str
    key: bytes = field(repr=False)
    terminals: dict[str, str] = field(default_factory=dict)

    def url(self, device: str) -> str:
        """For pyserial's `serial_for_url`."""
        return "emulated://?" + urlencode({"device": device, "address": self.address, "key": self.key.hex()})

    def call(self, device: str, method: str, *arguments: object) -> Any:
        """Call a method of one emulator, such as `press` or `unplug`, and give its result."""
        with Client(self.address, authkey=self.key) as bench:
            bench.send(("call", device, (method, arguments)))
            result = bench.recv()
        if isinstance(result, Exception):
            raise result
        return result

    def events(self, device: str, event: str | None = None) -> list[Record]:
        return list(self.call(device, "events", event))

    def received(self, device: str) -> bytes:
        """Every byte that the computer has sent to a device."""
        return b"".join(event["data"] for event in self.events(device, "received"))
