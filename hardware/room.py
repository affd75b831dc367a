"""Opens all of a rig's inputs and outputs, and sets a watch on its scanner."""

import contextlib

from trialrig.config.protocol import Scanning
from trialrig.config.rig import KEYS, Rig
from trialrig.hardware.clockwork import Clockwork
from trialrig.hardware.inputs import SerialInput
from trialrig.hardware.markers import Markers
from trialrig.hardware.outputs import Lines, open_output
from trialrig.hardware.pipes import Record
from trialrig.hardware.ports import Ports
from trialrig.hardware.pulses import PulseWatch
from trialrig.hardware.scanner_emulator import ScannerEmulator
from trialrig.hardware.switchboard import Device


def open_room(rig: Rig, ports: Ports, sequence: Scanning | None = None) -> list[Device]:
    """The caller closes the devices, last first. If one is refused, none is left open.

    A stimulator is never opened here.
    """
    inputs: list[SerialInput] = []
    outputs: dict[str, Lines] = {}
    with contextlib.ExitStack() as on_refusal:
        for name in rig.inputs:
            inputs.append(SerialInput(name, rig, ports))
            on_refusal.callback(inputs[-1].close)
        for name, output in rig.outputs().items():
            outputs[name] = open_output(name, output, ports, {box.name: box.xid for box in inputs})
            on_refusal.callback(outputs[name].close)
        on_refusal.pop_all()
    # Inputs come first and close last, since an output may share a port with one.
    devices: list[Device] = [*inputs, Markers(outputs)] if outputs else [*inputs]
    if sequence and rig.scanner:
        devices.append(Clockwork(PulseWatch(sequence, rig.scanner)))
        if ports.emulators:
            devices.append(_emulated_scanner(rig, ports, sequence))
    return devices


def _emulated_scanner(rig: Rig, ports: Ports, sequence: Scanning) -> Device:
    emulators, scanner = ports.emulators, rig.scanner
    assert emulators and scanner
    box, _, button = scanner.pulse.partition(".")

    def through_box(pulses: list[Record]) -> None:
        for _ in pulses:
            emulators.call(box, "tap", button)

    return Clockwork(ScannerEmulator(sequence, scanner), None if scanner.pulse in KEYS else through_box)
