"""Whole sessions, with their real processes and window, on emulated devices."""

import contextlib
import json
import subprocess

import pytest
import serial

from support.devices import needs_terminals, with_ports
from support.studies import TRIALRIG, journal_records
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.processes.presenting import needs_vsync
from trialrig.experiments.protocols import load_protocol
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.launcher.sessions import follow, start_session

PROTOCOL = """
extends: reversal
steps:
  welcome: null
  practice: null
  ready: null
  learning:
    trials: 2
    trials_per_block: 2
    misleading: drawn
    reverse_after_trials: []
    before_feedback_s: 0
    reward_s: 0.1
    non_reward_s: 0.1
    interval_s: 0.1
    tones: false
"""
ROOM = {
    "display": {"window_px": [320, 240], "accept_no_vsync": True},
    "inputs": {"box": {"kind": "lumina"}},
    "responses": {"left": "box.1", "right": "box.2"},
    "markers": [{"kind": "triggerbox"}],
}


@needs_terminals
def test_a_box_unplugged_mid_run_is_journaled_and_the_session_resumes(display, tmp_path, write):
    protocol, study, codes = write("p.yaml", PROTOCOL), tmp_path / "study", []

    def play(resume):
        with bench_in_threads(emulators_for(with_ports(ROOM)), terminals=True) as bench:
            seen = []

            def act(record):
                seen.append(record["type"])
                if record["type"] == "onset" and record["screen"] in ("options", "prompt"):
                    if resume:
                        display.key("j")
                    else:
                        bench.call("box", *(["unplug"] if "trial" in seen else ["tap", "2"]))

            rig = with_ports(
                ROOM | {"responses": {"left": "box.1", "right": ["box.2", "j"]}}, bench.terminals
            )
            outcome = follow(start_session(protocol, study, "01", rig=rig, resume=resume), act)
            codes.extend(byte for byte in bench.received("triggerbox") if byte)
        return outcome

    lost = play(resume=False)
    assert lost.status == "aborted"
    assert "'box' was lost" in lost.reason
    assert [alarm["kind"] for alarm in journal_records(study, "alarm")] == ["device_lost"]
    assert play(resume=True).status == "finished"
    assert sorted({trial["row"] for trial in journal_records(study, "trial")}) == [0, 1]
    assert {press["button"] for press in journal_records(study, "press")} == {"box.2", "j"}
    # A key is reported as it goes down, and the engine then takes that same press.
    keys_ns = [press["t_ns"] for press in journal_records(study, "press") if press["button"] == "j"]
    assert [key["t_ns"] for key in journal_records(study, "key_down")] == keys_ns
    asked = dict.fromkeys((marker["t_ns"], marker["code"]) for marker in journal_records(study, "marker"))
    assert (
        codes
        == [code for _, code in asked]
        == [sent["code"] for sent in journal_records(study, "marker_sent")]
    )
    assert codes.count(31) == 2


def test_a_missing_port_is_refused_and_never_emulated(tmp_path, write, monkeypatch):
    monkeypatch.setenv("DISPLAY", "never-opened")
    rig = with_ports(ROOM, {"box": "/dev/ttyUSB97"})
    with pytest.raises(
        InputError, match=r"'box' is missing: there is no port /dev/ttyUSB97\. Serial ports on"
    ):
        follow(start_session(write("p.yaml", PROTOCOL), tmp_path / "study", "01", rig=rig))
    assert journal_records(tmp_path / "study") == []


@needs_terminals
def test_a_busy_port_is_refused_and_leaves_no_session(display, tmp_path, write):
    with bench_in_threads(emulators_for(with_ports(ROOM)), terminals=True) as bench:
        rig = with_ports(ROOM, bench.terminals)
        with (
            serial.Serial(bench.terminals["box"], exclusive=True),
            pytest.raises(InputError, match="'box' is busy"),
        ):
            follow(start_session(write("p.yaml", PROTOCOL), tmp_path / "study", "01", rig=rig))
    assert journal_records(tmp_path / "study") == []


def test_a_live_run_needs_vsync_only_with_markers():
    def needed(values):
        return needs_vsync(
            make_plan(load_protocol("reversal"), with_ports(values), SessionId("1", "1"), "live", 1)
        )

    assert (needed(ROOM), needed(ROOM | {"markers": []})) == (True, False)


def test_a_rehearsal_in_the_terminal_goes_through_the_drivers_and_survives_a_scanner_stop(
    display, tmp_path, write
):
    protocol = write("p.yaml", PROTOCOL + "    scanner: true\nscanner: {tr_s: 0.3, closing_fixation_s: 0}\n")
    room = ROOM | {"scanner": {"pulse": "box.trigger", "dummies_send_pulses": False}}
    room["display"] = ROOM["display"] | {"monitor": 2}
    rig = write("rig.yaml", json.dumps(with_ports(room).model_dump(mode="json", exclude_none=True)))
    command = [
        *TRIALRIG,
        "run",
        protocol,
        "--study",
        tmp_path / "s",
        "--participant",
        "01",
        "--rig",
        rig,
        "--rehearse",
    ]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    said = ""
    with subprocess.Popen(command, **pipes, encoding="utf-8", bufsize=1) as process:
        for line in process.stderr:
            said += line
            if line.startswith("The scanner has started") and "ALARM: The scanner has stopped" not in said:
                print("note moved their head\nscanner stop", file=process.stdin)
            elif "[restart / continue]" in line:
                print("maybe\nRestart", file=process.stdin)
            elif line.startswith("The scanner has started"):
                while process.poll() is None:
                    display.key("Left")
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        process.wait(0.3)
    assert process.returncode == 0, said
    assert "block 1 needs a look:\n  CHECK  The run was cut short: the scanner stopped." in said
    assert "There is no monitor 2, so this rehearsal uses monitor 1." in said
    assert "The scan has ended. By its pulses, it ran to volume" in said
    assert "Please answer restart or continue." in said
    assert "No response was missed in 2 trials." in said
    records = journal_records(tmp_path / "s")
    assert [record["text"] for record in records if record["type"] == "note"] == ["moved their head"]
    assert {record["button"] for record in records if record["type"] == "press"} == {"box.1"}
    assert [record["ports"]["box"] for record in records if record["type"] == "recorder"] == ["emulated"]


def test_the_autopilot_presses_the_emulated_box(display, tmp_path, write):
    running = start_session(
        write("p.yaml", PROTOCOL), tmp_path / "s", "01", rig=with_ports(ROOM), rehearse=True, autopilot=True
    )
    at_box = []

    def look(record):
        if record["type"] == "run_end":
            at_box.extend(f"box.{event['button']}" for event in running.emulators.events("box", "pressed"))

    assert follow(running, look).status == "finished"
    assert len(at_box) == 2
    assert [press["button"] for press in journal_records(tmp_path / "s", "press")] == at_box
