import contextlib
from types import SimpleNamespace

import pytest
import serial

from support.devices import needs_terminals
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.config.shocks import emulated_stimulator
from trialrig.experiments.checking import wiring
from trialrig.hardware import ports
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.emulator import Emulator
from trialrig.hardware.monitor import running_devices

pytestmark = needs_terminals


class Usb(SimpleNamespace):
    def __lt__(self, other):
        return self.device < other.device


@pytest.fixture
def computer(monkeypatch, tmp_path):
    """Two FTDI adapters, with the serial numbers AAA and BBB, as the system would list them."""
    with bench_in_threads({"AAA": Emulator(None), "BBB": Emulator(None)}, terminals=True) as bench:
        listed = [
            Usb(device=path, description="FT232R", serial_number=number, vid=0x0403)
            for number, path in bench.terminals.items()
        ]
        monkeypatch.setattr(ports, "comports", lambda: listed)
        monkeypatch.setattr(ports, "USB_SERIAL_SYSFS", tmp_path)
        yield bench


def rig_of(box, **more):
    return Rig.model_validate({"inputs": {"box": {"kind": "forp-characters", **box}}, **more})


def refusal(rig):
    with pytest.raises(InputError) as caught, running_devices(rig, None, print):
        pass
    return str(caught.value)


def test_a_device_is_found_by_its_serial_number(computer):
    assert ports.Ports(rig_of({"serial_number": "bbb"})).places == {"box": computer.terminals["BBB"]}


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({"serial_number": "CCC"}, "is missing: nothing that is plugged in has the serial number CCC"),
        ({"port": "/dev/ttyUSB97"}, "is missing: there is no port /dev/ttyUSB97"),
        ({"port": "COM3"}, "is missing: there is no port COM3"),
    ],
)
def test_a_missing_port_is_refused_with_those_that_exist(computer, place, cause):
    message = refusal(rig_of(place))
    assert f"'box' {cause}" in message
    assert all(
        f"{path} (FT232R, serial_number {number})" in message for number, path in computer.terminals.items()
    )


def test_a_busy_port_is_refused_and_those_opened_before_it_are_let_go(computer):
    rig = rig_of({"serial_number": "AAA"}, markers=[{"kind": "biosemi", "serial_number": "BBB"}])
    with serial.Serial(computer.terminals["BBB"], exclusive=True):
        assert "'biosemi' is busy" in refusal(rig)
    with running_devices(rig, None, print):
        assert "'box' is busy" in refusal(rig)


def test_a_file_that_is_no_port_is_refused_untouched(computer, write):
    file = write("notes.txt", "mine")
    assert "cannot be used as a serial port" in refusal(Rig(markers=[{"kind": "bbtk", "port": str(file)}]))
    assert file.read_text(encoding="utf-8") == "mine"


def test_swapped_ports_are_refused(computer):
    message = refusal(rig_of({"serial_number": "AAA", "port": computer.terminals["BBB"]}))
    assert f"serial number AAA is {computer.terminals['AAA']}" in message


def test_one_port_under_two_names_is_refused(computer, tmp_path):
    (tmp_path / "by-id").symlink_to(computer.terminals["AAA"])
    rig = rig_of({"serial_number": "AAA"}, markers=[{"kind": "bbtk", "port": str(tmp_path / "by-id")}])
    assert "belongs to 'box'" in refusal(rig)
    assert computer.received("AAA") == b""


def test_no_driver_gets_the_stimulators_port_even_when_no_shocks_are_planned(computer):
    stimulator = emulated_stimulator().model_copy(update={"port": "/dev/ttyUSB97", "usb_serial": "AAA"})
    rig = Rig(stimulator=stimulator, markers=[{"kind": "cedrus-output", "port": computer.terminals["AAA"]}])
    assert "belongs to 'stimulator'" in refusal(rig)
    assert computer.received("AAA") == b""


def test_a_rehearsal_touches_no_real_port(computer):
    rig = Rig(markers=[{"kind": "bbtk", "serial_number": "AAA"}])
    with bench_in_threads({"bbtk": Emulator(None)}) as emulators:
        with running_devices(rig, emulators, print):
            pass
        assert (emulators.received("bbtk"), computer.received("AAA")) == (b"RR00", b"")


@pytest.mark.parametrize(("timer", "status"), [("16\n", "warn"), ("1\n", "pass"), (None, "warn")])
def test_the_check_warns_of_a_slow_ftdi_timer_and_opens_nothing(computer, write, timer, status):
    if timer:
        write(f"{computer.terminals['AAA'].rpartition('/')[2]}/latency_timer", timer)
    with contextlib.ExitStack() as others:
        for path in computer.terminals.values():
            others.enter_context(serial.Serial(path, exclusive=True))
        items = {item.name: item.status for item in wiring.check_ports(rig_of({"serial_number": "AAA"}))}
    assert (items["port of box"], items["latency timer of box"]) == ("pass", status)
    assert computer.received("AAA") == computer.received("BBB") == b""
