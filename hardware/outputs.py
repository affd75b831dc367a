"""Marker outputs: how each kind of device is given a code."""

import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from serial import Serial

from trialrig.config import devices
from trialrig.config.errors import InputError
from trialrig.hardware.ports import Ports, WrongDevice, ask
from trialrig.hardware.xid import Xid

LSL_ON_THIS_COMPUTER = """
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
[ports]
IPv6 = disable
[log]
level = -2
"""


class Lines(NamedTuple):
    """An open output. One that `latches` must be given a zero to end each pulse."""

    put: Callable[[int], object]
    close: Callable[[], object]
    latches: bool = False
    pulse_s: float = 0.0
    gap_s: float = 0.0
    # Raises if the device is gone, and sends it nothing.
    probe: Callable[[], object] = lambda: None


def open_output(name: str, output: devices.Output, ports: Ports, pads: Mapping[str, Xid | None]) -> Lines:
    """Open an output with its lines low. `pads` are the inputs, one of which may be this same device."""
    if isinstance(output, devices.Lsl):
        return _open_lsl(output, output.this_computer_only or ports.emulators is not None)
    assert isinstance(output, devices.WiredOutput)
    if isinstance(output, devices.Parallel) and not ports.emulators:
        lines = _open_parallel(name, output.address)
    elif isinstance(output, devices.CedrusOutput) and output.input:
        pad = pads[output.input]
        assert pad is not None
        lines = _cedrus_lines(pad, output.pulse_ms)._replace(close=lambda: None)
    else:
        with ports.greeting(name, _opening_baud(output)) as port:
            lines = _serial_lines(output, port)._replace(probe=lambda: port.in_waiting)
    return lines._replace(pulse_s=output.pulse_ms / 1000, gap_s=output.gap_ms / 1000)


def _opening_baud(output: devices.WiredOutput) -> int:
    if isinstance(output, devices.UsbParMarker):
        return output.PING_BAUD
    # An emulated parallel port is a latch that takes any speed.
    return output.baud if isinstance(output, devices.SerialPort) else 115_200


def _serial_lines(output: devices.WiredOutput, port: Serial) -> Lines:
    def put_byte(code: int) -> None:
        port.write(bytes([code]))

    match output:
        case devices.CedrusOutput():
            return _cedrus_lines(Xid.greet(port), output.pulse_ms)
        case devices.BioSemi() | devices.MmbtS(switch="P"):
            return Lines(put_byte, port.close)
        case devices.Bbtk():
            port.write(b"RR00")
            return Lines(lambda code: port.write(b"%02X" % code), port.close, latches=True)
        case devices.UsbParMarker():
            if ask(port, lambda: port.write(b"P"), 12, b"Pong,") != b"UsbParMarker":
                raise WrongDevice("no UsbParMarker answers")
            port.baudrate = output.baud
    put_byte(0)
    return Lines(put_byte, port.close, latches=True)


def _cedrus_lines(device: Xid, pulse_ms: int) -> Lines:
    device.set_pulse(pulse_ms)
    device.set_lines(0)
    return Lines(device.set_lines, device.port.close)


def _open_parallel(name: str, address: str) -> Lines:
    from psychopy import parallel

    problem = f"The device '{name}' is missing: the parallel port {address} cannot be opened"
    if sys.platform == "darwin" or parallel.ParallelPort is None:
        raise InputError(f"{problem}. Windows needs the inpout driver, and macOS has no such port.")
    try:
        port = parallel.ParallelPort(address)
        port.setData(0)
    except (OSError, ValueError) as failure:
        raise InputError(f"{problem} ({failure}).") from None
    return Lines(port.setData, lambda: None, latches=True)


def _open_lsl(output: devices.Lsl, this_computer_only: bool) -> Lines:
    import pylsl

    if this_computer_only:
        pylsl.set_config_content(LSL_ON_THIS_COMPUTER)
    # With a fixed source id, a recorder picks the stream up again when a session is resumed.
    about = pylsl.StreamInfo(output.stream, "Markers", 1, 0, "string", f"trialrig-{output.stream}")
    # pylsl takes a stream down when its outlet is dropped.
    held = [pylsl.StreamOutlet(about)]
    return Lines(lambda code: held[0].push_sample([str(code)]), held.clear)
