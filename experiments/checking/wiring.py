"""The checks of ports, marker outputs and scanner pulses."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator

import psutil

from trialrig.config.devices import WiredOutput
from trialrig.config.errors import InputError
from trialrig.config.rig import STIMULATOR, Rig, Scanner
from trialrig.experiments.checking.items import Item, Listener
from trialrig.hardware.ports import list_ports, locate, same_port
from trialrig.hardware.switchboard import Switchboard, stamped

WALK = (1, 2, 4, 8, 16, 32, 64, 128, 255)
_WALK_EVERY_S = 0.2
_ROUNDS = 10
_ANSWER_S = 2.0
_FIRST_PULSE_S = 60.0
_VOLUMES = 4


def check_ports(rig: Rig) -> Iterator[Item]:
    """Find each device without opening it."""
    listed = list_ports()
    yield Item("serial ports", "pass", "; ".join(map(str, listed)) or "This computer has none.")
    for name, settings in rig.serial_ports().items():
        try:
            place = locate(name, settings)
        except InputError as refusal:
            yield Item(f"port of {name}", "fail", str(refusal))
            continue
        never_opened = " The check never opens a stimulator." * (name == STIMULATOR)
        yield Item(f"port of {name}", "pass", f"Found on {place}.{never_opened}")
        for port in listed:
            if name in rig.inputs and port.is_ftdi and same_port(port.device, place):
                yield _latency_timer(name, port.latency_timer_ms)
    programs = (process.info["name"] for process in psutil.process_iter(["name"]))
    if rig.serial_ports() and "ModemManager" in programs:
        advice = "Stop it, or exempt the devices with the udev property ID_MM_DEVICE_IGNORE=1."
        risk = "It writes to new serial ports, which can send markers or fire a stimulator."
        yield Item("ModemManager", "warn", f"It is running. {risk} {advice}")


def _latency_timer(name: str, timer_ms: int | None) -> Item:
    item = f"latency timer of {name}"
    if timer_ms is None:
        advice = "See that it is 1 ms (on Windows: Device Manager, Port Settings, Advanced)."
        return Item(item, "warn", f"This FTDI chip's timer cannot be read, and is 16 ms by default. {advice}")
    if timer_ms > 1:
        advice = "Write 1 to its latency_timer under /sys/bus/usb-serial/devices."
        return Item(item, "warn", f"It is {timer_ms} ms, so input is stamped up to that much late. {advice}")
    return Item(item, "pass", f"It is {timer_ms} ms.")


def check_markers(rig: Rig, board: Switchboard, listener: Listener) -> Iterator[Item]:
    codes, answer = ", ".join(map(str, WALK)), "again"
    names = " and ".join(rig.outputs())
    listener.ask(
        f"The markers {codes} will go out on {names}. Start the software that shows them.", ["ready"]
    )
    while answer == "again":
        for code in WALK:
            _mark(board, code)
            for _ in rig.markers:
                listener.first(_ANSWER_S, "marker_sent", code=code)
            time.sleep(_WALK_EVERY_S)
        answer = listener.ask(f"Did it show {codes}, in that order?", ["yes", "no", "again"]) or ""
    if answer == "yes":
        yield Item("marker bits", "pass", f"The operator saw {codes} from {names}.")
    elif answer == "no":
        advice = "A missing code is a broken line. A shifted one means that the amplifier reads other bits."
        yield Item("marker bits", "fail", f"The operator did not see {codes}. {advice}")
    else:
        yield Item("marker bits", "skip", f"{codes} went out on {names}, but nobody was there to see them.")


def check_loopbacks(rig: Rig, board: Switchboard, listener: Listener) -> Iterator[Item]:
    for name, output in rig.outputs().items():
        if isinstance(output, WiredOutput) and output.loopback:
            rest_s = (output.pulse_ms + output.gap_ms) / 1000 + 0.05
            item = f"loop-back of {name}"
            yield measure_delay(item, lambda: _mark(board, 255), output.loopback, rest_s, listener)


def measure_delay(
    item: str, cause: Callable[[], int], button: str, rest_s: float, listener: Listener
) -> Item:
    """Time from `cause`, which gives its own moment, to the input that it is wired to."""
    delays_ms = []
    for done in range(_ROUNDS):
        time.sleep(rest_s)
        listener.forget()
        caused_ns = cause()
        arrival = listener.first(_ANSWER_S, "other_input", button=button, down=True)
        if arrival is None or arrival["t_ns"] < caused_ns:
            problem = "did not answer" if arrival is None else "came before its cause in"
            return Item(item, "fail", f"{button} {problem} test {done + 1} of {_ROUNDS}. Check the wiring.")
        delays_ms.append((arrival["t_ns"] - caused_ns) / 1e6)
    spread = f"from {min(delays_ms):.2f} to {max(delays_ms):.2f} ms in {_ROUNDS} tests"
    return Item(item, "pass", f"The delay is {statistics.median(delays_ms):.2f} ms at the median, {spread}.")


def check_pulses(scanner: Scanner, board: Switchboard, listener: Listener) -> Item:
    name = "scanner pulses"
    listener.forget()
    listener.note("Start the scan.")
    board.log([stamped("awaiting_scanner")])
    wanted = _VOLUMES * scanner.pulses_per_volume
    arrivals = iter(lambda: listener.first(_FIRST_PULSE_S, "pulse"), None)
    pulses_ns = [pulse["t_ns"] for pulse in itertools.islice(arrivals, wanted) if pulse]
    board.log([stamped("run_end")])
    if len(pulses_ns) < wanted:
        return Item(name, "fail", f"Only {len(pulses_ns)} of {wanted} pulses came on {scanner.pulse}.")
    volumes_ns = pulses_ns[:: scanner.pulses_per_volume]
    gaps_s = [(later - earlier) / 1e9 for earlier, later in itertools.pairwise(volumes_ns)]
    if max(gaps_s) > 1.5 * min(gaps_s):
        gaps = ", ".join(f"{gap_s:.3f}" for gap_s in gaps_s)
        return Item(name, "fail", f"Volumes came {gaps} s apart. Check the cable and pulses_per_volume.")
    return Item(name, "pass", f"The TR is {statistics.median(gaps_s):.3f} s. Compare it with the sequence's.")


def _mark(board: Switchboard, code: int) -> int:
    marker = stamped("marker", name="test", code=code)
    board.log([marker])
    return int(marker["t_ns"])
