"""Runs a rig's devices outside a session, to see what they send."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Rig
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.emulators.remote import Remote
from trialrig.hardware.pipes import Outbox, Record
from trialrig.hardware.ports import Ports
from trialrig.hardware.room import open_room
from trialrig.hardware.switchboard import Switchboard, stamped

_EMULATED_SEQUENCE = Scanning(tr_s=0.5)


@contextlib.contextmanager
def emulators_if(rehearse: bool, rig: Rig) -> Iterator[Remote | None]:
    with bench_in_threads(emulators_for(rig)) if rehearse else contextlib.nullcontext() as emulators:
        yield emulators


@contextlib.contextmanager
def running_devices(
    rig: Rig, emulators: Remote | None, on_record: Callable[[Record], None]
) -> Iterator[Switchboard]:
    """Open the inputs and outputs. `on_record` is called on a thread that no time stamp waits for."""

    def deliver(records: list[Record]) -> None:
        for record in records:
            on_record(record)

    devices = open_room(rig, Ports(rig, emulators), _EMULATED_SEQUENCE if emulators else None)
    with contextlib.ExitStack() as closing:
        outbox = closing.enter_context(contextlib.closing(Outbox(deliver)))
        board = Switchboard(devices, outbox.put, lambda records: None)
        for device in devices:
            closing.callback(device.close)
        for device in devices:
            device.start(board)
        yield board


def watch_inputs(
    rig: Rig, on_record: Callable[[Record], None], stop: threading.Event, rehearse: bool = False
) -> None:
    """Pass on what the serial boxes send until `stop` is set. No marker output is opened."""
    rig = rig.model_copy(update={"markers": []})
    with emulators_if(rehearse, rig) as emulators, running_devices(rig, emulators, on_record) as board:
        board.log([stamped("awaiting_scanner")])
        # Windows cannot interrupt an endless wait with Ctrl-C.
        while not stop.wait(0.2):
            pass


def describe(record: Record) -> str | None:
    """A line for whoever is watching, if this record is worth one."""
    match record["type"]:
        case "press":
            return f"{record['button']} pressed: {record['response']}"
        case "pulse":
            return "scanner pulse"
        case "other_input" if record["down"]:
            return f"{record['button']} pressed: no response"
        case "unknown_input":
            return f"'{record['device']}' sent {' '.join(record['codes'])}, which is none of its buttons"
        case "alarm" if record["kind"] != "unknown_input":
            return str(record["message"])
    return None
