import itertools
import sys
import time
import uuid
from types import SimpleNamespace

import pytest

from support.devices import CABLES, room, wait_for, with_ports
from trialrig.config.devices import Cedrus, Parallel
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.protocols import load_protocol
from trialrig.hardware.emulators import boxes
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.outputs import LSL_ON_THIS_COMPUTER, open_output
from trialrig.hardware.ports import Ports
from trialrig.hardware.switchboard import stamped

CODES = list(range(1, 256))
QUICK = {"pulse_ms": 1, "gap_ms": 1}
LATCHED = b"\0" + b"".join(bytes([code, 0]) for code in CODES)
HEX = "0123456789ABCDEF"
# Each output's keys, its speed, and all that it must be sent from opening to closing.
WIRES = {
    "triggerbox": (QUICK, 115_200, LATCHED),
    "triggerbox-plus": (QUICK, 2_000_000, LATCHED),
    "usbparmarker": (QUICK, 115_200, b"P" + LATCHED),
    "biosemi": (QUICK, 115_200, bytes(CODES)),
    "mmbt-p": ({"kind": "mmbt-s", "switch": "P", "gap_ms": 1}, 9600, bytes(CODES)),
    "mmbt-s": ({"switch": "S", **QUICK}, 9600, LATCHED),
    "bbtk": (QUICK, 115_200, ("RR00" + "".join(f"{HEX[c // 16]}{HEX[c % 16]}00" for c in CODES)).encode()),
    "cedrus-output": (QUICK, 115_200, b"_c1_d2_d4mp\1\0\0\0mh\0\0" + b"".join(b"mh%c\0" % c for c in CODES)),
}


def mark(it, code, **fields):
    it.board.log([stamped("marker", name="test", code=code, **fields)])


def levels(it, name):
    return [event["value"] for event in it.bench.events(name, "lines")]


@pytest.mark.parametrize("cable", CABLES)
def test_each_code_reaches_every_output_as_that_device_expects_it(cable):
    values = {"markers": [{"kind": name, "name": name, **keys} for name, (keys, _, _) in WIRES.items()]}
    emulators = emulators_for(with_ports(values))
    with room(values, cable, emulators) as it:
        for code in CODES:
            mark(it, code)
        sent = it.of_type("marker_sent", count=255 * len(WIRES))
        for name, (_, baud, wire) in WIRES.items():
            wait_for(lambda name=name, wire=wire: len(it.bench.received(name)) >= len(wire))
            wait_for(lambda name=name: 255 in levels(it, name))
            assert [level for level in levels(it, name) if level] == CODES, name
            assert emulators[name].host_baud == baud
            assert [record["code"] for record in sent if record["output"] == name] == CODES
    for name, (_, _, wire) in WIRES.items():
        assert b"".join(event["data"] for event in emulators[name].events("received")) == wire, name


@pytest.mark.parametrize("code", ["0", "256", "-1", "1.5", "A"])
def test_other_codes_are_refused_when_the_protocol_loads(code, write):
    file = write("p.yaml", f"extends: reversal\nsteps:\n  learning:\n    markers: {{reward: {code}}}\n")
    with pytest.raises(InputError, match=r"line 4: steps\.learning\.markers\.reward"):
        load_protocol(file)


def test_sending_does_not_wait_for_the_pulse_which_ends_with_no_further_call():
    with room({"markers": [{"kind": "triggerbox", "pulse_ms": 1000, "gap_ms": 1}]}) as it:
        mark(it, 7)
        returned_ns = time.perf_counter_ns()
        wait_for(lambda: levels(it, "triggerbox") == [0, 7, 0])
        (sent,), fell_ns = it.of_type("marker_sent"), it.bench.events("triggerbox", "lines")[2]["t_ns"]
    assert returned_ns < sent["t_ns"] + 1e9 <= fell_ns


def test_overlapping_markers_are_queued_with_their_pulse_and_gap_and_the_delay_is_logged():
    with room({"markers": [{"kind": "triggerbox"}]}) as it:
        for _ in range(12):
            mark(it, 5, t_ns=1)
        wait_for(lambda: levels(it, "triggerbox") == [0, *[5, 0] * 12])
        sent, lines = it.of_type("marker_sent", count=12), it.bench.events("triggerbox", "lines")
    assert {record["wanted_ns"] for record in sent} == {1}
    assert not sent[0]["queued"]
    assert all(later["t_ns"] - earlier["t_ns"] >= 20e6 for earlier, later in itertools.pairwise(sent))
    widths_ms = [(fall["t_ns"] - rise["t_ns"]) / 1e6 for rise, fall in zip(sent, lines[2::2], strict=True)]
    assert min(widths_ms) >= 10


def test_closing_ends_the_pulse_in_progress():
    values = {"markers": [{"kind": "triggerbox", "pulse_ms": 100}]}
    emulators = emulators_for(with_ports(values))
    with room(values, emulators=emulators) as it:
        mark(it, 9)
    assert [event["value"] for event in emulators["triggerbox"].events("lines")] == [0, 9, 0]


@pytest.mark.parametrize("cable", CABLES)
def test_an_unplugged_output_is_reported_with_no_marker_due_and_the_others_go_on(cable):
    with room({"markers": [{"kind": "biosemi"}, {"kind": "triggerbox"}]}, cable) as it:
        it.bench.call("biosemi", "unplug")
        it.of_type("alarm", count=1)
        mark(it, 3)
        wait_for(lambda: 3 in levels(it, "triggerbox"))
    assert [(alarm["kind"], alarm["device"]) for alarm in it.of_type("alarm")] == [("device_lost", "biosemi")]
    assert [record["output"] for record in it.of_type("marker_sent")] == ["triggerbox"]


def test_an_old_pad_is_both_input_and_output_on_one_port():
    values = {
        "inputs": {"pad": {"kind": "cedrus"}},
        "responses": {"left": "pad.1"},
        "markers": [{"kind": "cedrus-output", "input": "pad"}],
    }
    with room(values, emulators={"pad": boxes.Xid(Cedrus(port="pad"), firmware="1")}) as it:
        mark(it, 130)
        it.bench.call("pad", "tap", "1")
        it.of_type("press", count=1)
        wait_for(lambda: levels(it, "pad") == [0, 130, 0])
        assert it.bench.received("pad").endswith(b"ah\x82\0")


PRESS_RIG = {
    "inputs": {"box": {"kind": "forp-characters"}},
    "responses": {"left": ["box.blue", "f"], "right": "box.yellow", "up": "box.red"},
    "markers": [{"kind": "triggerbox", **QUICK}],
}


def arm(it):
    t_ns = time.perf_counter_ns()
    codes = {"left": ["left", 30], "right": ["right", 31]}
    it.board.log([{"type": "press_markers", "t_ns": t_ns, "codes": codes}, {"type": "onset", "t_ns": t_ns}])


def tap(it, button):
    before = len(it.of_type("press"))
    it.bench.call("box", "tap", button)
    return it.of_type("press", count=before + 1)[-1]


def test_the_first_matching_serial_press_is_marked_at_once_and_only_once():
    with room(PRESS_RIG) as it:
        tap(it, "blue")
        arm(it)
        tap(it, "red")
        press = tap(it, "yellow")
        it.of_type("marker_sent", count=1)
        tap(it, "blue")
        it.board.log([{"type": "marker", "t_ns": press["t_ns"], "name": "right", "code": 31}])
    assert [(sent["code"], sent["wanted_ns"]) for sent in it.of_type("marker_sent")] == [(31, press["t_ns"])]


def test_a_key_is_marked_as_it_goes_down_and_not_again_when_the_engine_takes_it():
    with room(PRESS_RIG) as it:
        arm(it)
        key = stamped("key_down", button="f", response="left")
        it.board.log([key])
        it.of_type("marker_sent", count=1)
        it.board.log(
            [key | {"type": "press"}, {"type": "marker", "t_ns": key["t_ns"], "name": "left", "code": 30}]
        )
    assert [(sent["code"], sent["wanted_ns"]) for sent in it.of_type("marker_sent")] == [(30, key["t_ns"])]


@pytest.mark.parametrize(
    "ending", [{"type": "onset"}, {"type": "miss"}, {"type": "press", "button": "f", "response": "left"}]
)
def test_a_press_after_the_choice_has_ended_is_not_marked(ending):
    with room(PRESS_RIG) as it:
        arm(it)
        it.board.log([{"t_ns": time.perf_counter_ns() + 1, **ending}])
        it.of_type(ending["type"], count=1)
        tap(it, "blue")
    assert not it.of_type("marker", "marker_sent")


def test_each_code_reaches_a_real_lsl_inlet():
    import pylsl

    pylsl.set_config_content(LSL_ON_THIS_COMPUTER)
    name = uuid.uuid4().hex
    with room({"markers": [{"kind": "lsl", "stream": name, "this_computer_only": True}]}) as it:
        (stream,) = pylsl.resolve_byprop("name", name, timeout=60)
        inlet = pylsl.StreamInlet(stream, recover=False)
        inlet.open_stream(60)
        for code in CODES:
            mark(it, code)
        assert [inlet.pull_sample(60)[0] for _ in CODES] == [[str(code)] for code in CODES]
        inlet.close_stream()
    assert (stream.type(), stream.channel_count(), stream.nominal_srate()) == ("Markers", 1, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="it stands in for Linux's driver")
def test_each_code_reaches_the_parallel_ports_driver_through_psychopy(monkeypatch):
    written = []
    driver = SimpleNamespace(Parallel=lambda address: SimpleNamespace(setData=written.append))
    monkeypatch.setitem(sys.modules, "parallel", driver)
    with room({"markers": [{"kind": "parallel", "address": "/dev/parport0", **QUICK}]}, "pty") as it:
        for code in CODES:
            mark(it, code)
    assert bytes(written) == LATCHED


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a parallel port is missing")
def test_a_missing_parallel_port_is_refused():
    with pytest.raises(InputError, match="parallel port /dev/parport97 cannot be opened"):
        open_output("parallel", Parallel(address="/dev/parport97"), Ports(Rig()), {})
