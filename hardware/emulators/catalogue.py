"""The emulator that stands in for each device of a rig."""

from trialrig.config import devices
from trialrig.config.rig import STIMULATOR, Rig
from trialrig.hardware.emulators import boxes, outputs
from trialrig.hardware.emulators.emulator import Emulator
from trialrig.hardware.emulators.stimulator import BenchStimulator


def emulators_for(rig: Rig) -> dict[str, Emulator]:
    emulators: dict[str, Emulator] = {name: _box(box) for name, box in rig.inputs.items()}
    for name, output in rig.outputs().items():
        if emulator := _output(output):
            emulators[name] = emulator
    if rig.stimulator:
        emulators[STIMULATOR] = BenchStimulator(rig.stimulator)
    return emulators


def _box(box: devices.InputBox) -> Emulator:
    match box:
        case devices.SyncBox():
            return boxes.SyncBox(box)
        case devices.Pst():
            return boxes.Pst(box)
        case devices.ForpChanges():
            return boxes.StateBox(box)
        case devices.Cedrus():
            return boxes.Xid(box, product="0" if isinstance(box, devices.Lumina) else "2")
    return boxes.Box(box)


def _output(output: devices.Output) -> Emulator | None:
    match output:
        case devices.UsbParMarker():
            return outputs.UsbParMarker(output.baud)
        case devices.TriggerBoxPlus() | devices.MmbtS(switch="S"):
            return outputs.Latch(output.baud)
        case devices.TriggerBox() | devices.Parallel():
            return outputs.Latch(None)
        case devices.BioSemi() | devices.MmbtS():
            return outputs.Pulser(output.baud, output.pulse_ms)
        case devices.Bbtk():
            return outputs.Bbtk(output.baud)
        case devices.CedrusOutput(input=None):
            return boxes.Xid(devices.Cedrus(port="emulated", baud=output.baud), product="4")
    return None
