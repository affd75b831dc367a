"""Turns a box's bytes into button edges. No decoder knows a port or a clock."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

# A packet whose rest has not come after this long was noise.
_PACKET_TIMEOUT_NS = 500_000_000


class Edge(NamedTuple):
    t_ns: int
    button: str
    down: bool


class Unknown(NamedTuple):
    """Input that is no button of the rig, written as the rig file would name it."""

    t_ns: int
    code: str


class Decoder(Protocol):
    def feed(self, data: bytes, t_ns: int) -> Iterator[Edge | Unknown]:
        """Take the bytes that arrived at `t_ns`. No bytes means that the line has been silent until then."""


def _unknown_byte(byte: int, t_ns: int) -> Unknown:
    return Unknown(t_ns, f"0x{byte:02X}")


class ByteDecoder:
    """A byte for each press, and nothing for a release."""

    def __init__(self, buttons: Mapping[int, str], ignored: bytes = b"") -> None:
        self._buttons = buttons
        self._ignored = ignored

    def feed(self, data: bytes, t_ns: int) -> Iterator[Edge | Unknown]:
        for byte in data:
            if byte in self._buttons:
                yield Edge(t_ns, self._buttons[byte], True)
            elif byte not in self._ignored:
                yield _unknown_byte(byte, t_ns)


class StateDecoder:
    """Each byte has a bit for each button that is down. One with a bit outside `used_bits` is noise."""

    def __init__(self, buttons: Mapping[int, str], used_bits: int) -> None:
        self._buttons = buttons
        self._used_bits = used_bits | sum(1 << bit for bit in buttons)
        self._state = 0

    def feed(self, data: bytes, t_ns: int) -> Iterator[Edge | Unknown]:
        for byte in data:
            if byte & ~self._used_bits:
                yield _unknown_byte(byte, t_ns)
            elif changed := byte ^ self._state:
                self._state = byte
                for bit in range(8):
                    down = bool(byte >> bit & 1)
                    if changed >> bit & 1 and bit in self._buttons:
                        yield Edge(t_ns, self._buttons[bit], down)
                    elif changed >> bit & 1 and down:
                        yield Unknown(t_ns, f"bit {bit}")


class XidDecoder:
    """Cedrus packets, stamped by their first byte. The device's own timer drifts, so it is not used."""

    _LENGTHS = {ord("k"): 6, ord("o"): 9}

    def __init__(self, buttons: Mapping[str, str]) -> None:
        self._buttons = buttons
        self._bytes = bytearray()
        self._times_ns: list[int] = []

    def feed(self, data: bytes, t_ns: int) -> Iterator[Edge | Unknown]:
        stale = not data and bool(self._bytes) and t_ns - self._times_ns[-1] > _PACKET_TIMEOUT_NS
        self._bytes += data
        self._times_ns += [t_ns] * len(data)
        while self._bytes:
            length, first_ns = self._LENGTHS.get(self._bytes[0], 1), self._times_ns[0]
            packet = bytes(self._bytes[:length])
            plausible = _could_be_xid(packet)
            if plausible and len(packet) == length:
                code, down = _read_xid(packet)
                if code in self._buttons:
                    yield Edge(first_ns, self._buttons[code], down)
                elif down:
                    yield Unknown(first_ns, code)
            elif plausible and not stale:
                return
            else:
                length = 1
                yield _unknown_byte(packet[0], first_ns)
            del self._bytes[:length], self._times_ns[:length]


def _could_be_xid(start: bytes) -> bool:
    if start[:1] == b"k":
        return len(start) < 2 or not start[1] & 0x0C
    return start[:1] == b"o" and start[3:4] in (b"", b"0", b"1") and start[8:9] in (b"", b"\0")


def _read_xid(packet: bytes) -> tuple[str, bool]:
    if packet[:1] == b"k":
        return f"{packet[1] & 0x0F}/{packet[1] >> 5 or 8}", bool(packet[1] & 0x10)
    return f"{chr(packet[1])}/{packet[2]}", packet[3:4] == b"1"
