import random
import struct
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.devices import CABLES, needs_terminals, room, wait_for, with_ports
from trialrig.config.devices import Cedrus
from trialrig.config.errors import InputError
from trialrig.hardware import inputs, ports
from trialrig.hardware.decoders import Edge, Unknown, XidDecoder
from trialrig.hardware.emulators import boxes
from trialrig.hardware.emulators.bench import bench_in_process
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.emulators.emulator import Emulator
from trialrig.hardware.monitor import running_devices
from trialrig.hardware.switchboard import stamped

# Each kind's left button, right button and pulse.
BUTTONS = {
    "forp-characters": ("blue", "yellow", "trigger"),
    "forp-stream": ("blue", "yellow", "trigger"),
    "forp-changes": ("blue", "yellow", "trigger"),
    "lumina": ("1", "2", "trigger"),
    "cedrus": ("1", "8", "7"),
    "syncbox": ("left_index", "right_index", "trigger"),
    "pst": ("1", "2", "5"),
    "byte-map": ("a", "b", "scan"),
}


def rig_with(kind, **keys):
    left, right, pulse = (f"box.{button}" for button in BUTTONS[kind])
    if kind == "byte-map":
        keys |= {"baud": 9600, "buttons": {"a": "0xC8", "b": "0x00", "scan": "5"}}
    return {
        "inputs": {"box": {"kind": kind, **keys}},
        "responses": {"left": left, "right": right},
        "scanner": {"pulse": pulse, "dummies_send_pulses": False},
    }


def named(records):
    return [record.get("response", "pulse") for record in records]


@pytest.mark.parametrize(
    ("kind", "baud", "wire"),
    [
        ("forp-characters", 19_200, b"152"),
        ("forp-changes", 57_600, bytes([0x01, 0x11, 0x01, 0x00, 0x02])),
        ("syncbox", 57_600, b"bsc"),
        ("lumina", 115_200, b"k\x30kkkk" + b"k\xb0\0\0\0\0" + b"k\x20\0\0\0\0" + b"k\x50\1\2\3\4"),
        ("cedrus", 115_200, b"k\x30\0\0\0\0" + b"k\xf0\0\0\0\0" + b"k\x10\0\0\0\0"),
        ("byte-map", 9600, bytes([200, 53, 0])),
    ],
)
def test_published_bytes_give_a_press_a_pulse_and_a_press(kind, baud, wire):
    with room(rig_with(kind)) as it:
        it.bench.call("box", "send", wire)
        assert named(it.of_type("press", "pulse", count=3)) == ["left", "pulse", "right"]
        assert it.bench.events("box", "opened")[0]["baud"] == baud


@pytest.mark.parametrize("cable", CABLES)
@pytest.mark.parametrize("kind", BUTTONS)
def test_a_burst_on_one_port_is_neither_lost_doubled_nor_reordered(kind, cable):
    order = random.Random(1).choices(range(3), k=300)
    with room(rig_with(kind), cable) as it:
        it.bench.call("box", "tap_at", [(0, BUTTONS[kind][which]) for which in order])
        it.of_type("press", "pulse", "release", count=len(order) + sum(which < 2 for which in order))
    heard = it.of_type("press", "pulse")
    assert named(heard) == [("left", "right", "pulse")[which] for which in order]
    assert [record["t_ns"] for record in heard] == sorted(record["t_ns"] for record in heard)
    assert named(it.of_type("release")) == named(it.of_type("press"))


@needs_terminals
def test_nothing_is_lost_while_python_is_busy_and_markers_go_out():
    values = rig_with("lumina") | {"markers": [{"kind": "triggerbox", "pulse_ms": 1, "gap_ms": 1}]}
    order, records, done = random.Random(2).choices(range(3), k=500), [], threading.Event()

    def hog():
        while not done.is_set():
            sum(range(1000))

    with (
        bench_in_process(emulators_for(with_ports(values)), terminals=True) as bench,
        running_devices(with_ports(values, bench.terminals), None, records.append) as board,
    ):
        threading.Thread(target=hog).start()
        try:
            start_ns = time.perf_counter_ns()
            taps = [(start_ns + at * 10**6, BUTTONS["lumina"][which]) for at, which in enumerate(order)]
            bench.call("box", "tap_at", taps)
            for code in range(1, 21):
                board.log([stamped("marker", code=code)])
            heard = lambda: [record for record in records if record["type"] in ("press", "pulse")]  # noqa: E731
            wait_for(lambda: len(heard()) >= len(order))
        finally:
            done.set()
        pressed = bench.events("box", "pressed")
    assert named(heard()) == [("left", "right", "pulse")[which] for which in order]
    assert all(stamp["t_ns"] > press["t_ns"] for stamp, press in zip(heard(), pressed, strict=True))
    assert [record["code"] for record in records if record["type"] == "marker_sent"] == list(range(1, 21))


@pytest.mark.parametrize("kind", ["forp-stream", "forp-changes", "pst", "lumina"])
def test_a_held_button_is_one_press_and_masks_no_pulse(kind):
    left, _, pulse = BUTTONS[kind]
    with room(rig_with(kind)) as it:
        for move, button in (("press", left), ("tap", pulse), ("tap", pulse), ("release", left)):
            it.bench.call("box", move, button)
        heard = it.of_type("press", "pulse", "release", count=4)
    assert [record["type"] for record in heard] == ["press", "pulse", "pulse", "release"]


@pytest.mark.parametrize("kind", ["forp-characters", "forp-changes", "lumina"])
def test_garbage_split_packets_and_latency_change_no_press(kind):
    left, right, _ = BUTTONS[kind]
    with room(rig_with(kind)) as it:
        it.bench.call("box", "split", 0.002)
        it.bench.call("box", "delay", 0.03)
        it.bench.call("box", "tap", left)
        it.bench.call("box", "garbage", b"\xffk\xee")
        it.bench.call("box", "tap", right)
        presses, pressed = it.of_type("press", count=2), it.bench.events("box", "pressed")
    assert named(presses) == ["left", "right"]
    assert presses[0]["t_ns"] - pressed[0]["t_ns"] >= 30e6
    assert [code for noise in it.of_type("unknown_input") for code in noise["codes"]] == [
        "0xFF",
        "0x6B",
        "0xEE",
    ]
    assert [alarm["kind"] for alarm in it.of_type("alarm")] == ["unknown_input"]


def test_a_babbling_box_is_cut_off_and_the_session_aborted():
    with room(rig_with("forp-characters")) as it:
        it.bench.call("box", "garbage", b"1" * 50_000)
        assert "babbling" in it.of_type("command", count=1)[0]["reason"]
    assert len(it.of_type("press", "release")) == 2000


@given(st.lists(st.tuples(st.integers(1, 8), st.booleans(), st.integers(0, 2**32 - 1))), st.randoms())
def test_xid_packets_survive_any_cut_and_keep_their_first_bytes_time(events, rng):
    wire = b"".join(struct.pack("<cBI", b"k", key % 8 << 5 | down << 4, ms) for key, down, ms in events)
    decoder, found, arrivals = XidDecoder({f"0/{key}": str(key) for key in range(1, 9)}), [], []
    while (at := len(arrivals)) < len(wire):
        piece = wire[at : at + rng.randint(1, 9)]
        found += decoder.feed(piece, at)
        arrivals += [at] * len(piece)
    assert found == [Edge(arrivals[6 * n], str(key), down) for n, (key, down, _) in enumerate(events)]


def test_half_a_packet_is_dropped_after_silence_and_other_ports_are_no_buttons():
    decoder = XidDecoder({"0/1": "one", "A/0": "light"})
    assert list(decoder.feed(b"k\x30", 0)) == []
    assert [type(found) for found in decoder.feed(b"", 10**9)] == [Unknown, Unknown]
    assert list(decoder.feed(b"k\x32\0\0\0\0" + b"oA\x001\1\2\3\4\0", 5)) == [
        Unknown(5, "2/1"),
        Edge(5, "light", True),
    ]


def test_a_button_with_no_use_is_logged_but_is_no_press():
    with room(rig_with("forp-characters")) as it:
        it.bench.call("box", "tap", "red")
        assert it.of_type("other_input", count=1)[0]["button"] == "box.red"
    assert not it.of_type("press")


def test_a_cedrus_in_another_mode_is_switched_to_xid():
    pad = boxes.Xid(Cedrus(port="box"), mode="3")
    with room(rig_with("cedrus"), emulators={"box": pad}) as it:
        it.bench.call("box", "tap", "1")
        assert named(it.of_type("press", count=1)) == ["left"]
        assert it.bench.received("box") == b"_c1c10_c1_d2_d4"


@pytest.mark.parametrize(
    ("kind", "sent"), [("pst", b"\xa0\x40"), ("syncbox", b""), ("forp-stream", b""), ("byte-map", b"")]
)
def test_a_box_is_sent_only_what_it_needs(kind, sent):
    emulator = emulators_for(with_ports(rig_with(kind)))["box"]
    with room(rig_with(kind), emulators={"box": emulator}):
        pass
    assert b"".join(event["data"] for event in emulator.events("received")) == sent


def test_a_syncbox_under_computer_control_follows_the_scanner_during_a_run():
    values = rig_with("syncbox", sequence={"slices": 36, "volumes": 200})
    box = emulators_for(with_ports(values))["box"]
    sent = lambda: b"".join(event["data"] for event in box.events("received"))  # noqa: E731
    with room(values, emulators={"box": box}) as it:
        it.bench.call("box", "tap", "trigger")
        it.board.log([stamped("awaiting_scanner")])
        wait_for(lambda: sent().endswith(b"S"))
        it.bench.call("box", "tap", "trigger")
        it.of_type("pulse", count=1)
        it.board.log([stamped("run_end")])
    fields = b"0000 0200 0036 0100 3000 0001 0001 0000 0000 0000 0000 0001".replace(b" ", b"")
    assert sent() == b"CR" + fields + b"SAD"
    assert box.events("pressed")[1]["t_ns"] < it.of_type("pulse")[0]["t_ns"]
    assert not it.of_type("unknown_input")


@pytest.mark.parametrize("cable", CABLES)
def test_unplugging_raises_an_alarm_and_aborts(cable):
    with room(rig_with("lumina"), cable) as it:
        it.bench.call("box", "unplug")
        (abort,), (alarm,) = it.of_type("command", count=1), it.of_type("alarm")
    assert (alarm["kind"], alarm["device"], abort["command"]) == ("device_lost", "box", "abort")
    assert "'box' was lost" in abort["reason"]


def test_a_streaming_box_that_falls_silent_is_lost(monkeypatch):
    with room(rig_with("pst")) as it:
        it.bench.call("box", "mute")
        monkeypatch.setattr(inputs, "STREAM_SILENCE_S", 0.1)
        assert "sent nothing" in it.of_type("alarm", count=1)[0]["message"]


@pytest.mark.parametrize(
    ("values", "emulator"),
    [
        (rig_with("lumina"), Emulator(None)),
        (rig_with("lumina"), boxes.Xid(Cedrus(port="box", baud=19_200))),
        (rig_with("pst"), Emulator(None)),
        (rig_with("forp-stream", baud=9600), emulators_for(with_ports(rig_with("forp-stream")))["box"]),
        (rig_with("syncbox", sequence={"slices": 1}), Emulator(None)),
        ({"markers": [{"kind": "usbparmarker", "name": "box"}]}, Emulator(None)),
    ],
)
def test_the_wrong_device_or_speed_is_refused_and_its_port_closed(values, emulator, monkeypatch):
    monkeypatch.setattr(ports, "REPLY_TIMEOUT_S", 0.1)
    refused = pytest.raises(InputError, match=r"'box' has the wrong port or settings.*Serial ports on this")
    with refused, room(values, emulators={"box": emulator}):
        pass
    assert emulator.events("closed")
