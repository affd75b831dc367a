"""Ordinary slips, corrections and edits between two runs, judged at the load."""

import contextlib
from dataclasses import replace

import pytest

from support.devices import wait_for
from support.engine import plan_from
from support.shocks import PROTOCOL, Killed, Lab, Room, stimulator
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.plan import SessionId
from trialrig.experiments.progress import Progress
from trialrig.experiments.shocks.ledgers import carry_over, study_key
from trialrig.experiments.shocks.prerequisites import with_todays_limits
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.folder import Study
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.monitor import running_devices
from trialrig.hardware.ports import Ports
from trialrig.hardware.shock.guard import Refused
from trialrig.hardware.switchboard import stamped


@pytest.fixture
def room(local_data):
    """Titrated to 1.35 mA, with its ledger where a live session's is."""
    room = Room(local_data / "shocks")
    room.titrate()
    room.load.pulses.clear()
    return room


def deliver(room, row=4, until=None):
    room.earn(2)
    room.call("deliver", row=row, shocks=1)
    room.until(until)


def test_h4_no_marker_code_gives_a_pulse():
    rig = Rig(
        stimulator=stimulator(), markers=[{"kind": "triggerbox", "port": "COM4", "pulse_ms": 1, "gap_ms": 1}]
    )
    with (
        bench_in_threads(emulators_for(rig), False) as bench,
        Ports(rig, bench).open("stimulator", 115_200) as port,
        running_devices(rig, bench, lambda records: None) as board,
    ):
        board.log([stamped("marker", name="test", code=code) for code in range(1, 256)])
        wait_for(lambda: set(bench.received("triggerbox")) == set(range(256)))
        assert (bench.events("stimulator", "pulse"), bench.received("stimulator")) == ([], b"")
        port.write(b"\x01")
        assert len(wait_for(lambda: bench.events("stimulator", "pulse"))) == 1, "the load does count"


def test_a_dial_that_was_turned_before_a_correction_is_set_again(room):
    deliver(room, until="shock_rating")
    room.answer("5")
    room.until("shock_dial")
    room.load.dial_ma = room.pending["details"]["target_ma"]
    room.answer("correct")
    room.until()
    deliver(room, row=9)
    assert room.currents == [1.35, 1.35]


def test_an_empty_line_is_asked_again(room):
    room.restart()
    deliver(room, until="shock_panel")
    for topic in ("shock_panel", "shock_arm", "shock_dial"):
        room.until(topic)
        room.answer("")
        assert (room.topic, room.currents) == (topic, [])


def test_any_button_cuts_the_last_train_short(tmp_path):
    room = Room(tmp_path, stimulator(pulse={"width_us": 500, "count": 4, "period_ms": 16}))
    take = room.desk._log

    def press_at_the_first_pulse(records):
        take(records)
        if records[0]["type"] == "marker":
            room.desk.notice({"type": "press", "response": "left"})

    room.desk._log = press_at_the_first_pulse
    room.call("titrate", "titration", 0)
    room.until(pulses=1)
    assert room.currents == [0.1]


def test_a_resume_does_not_forget_the_participant_s_stop(room):
    room.send("press", response="stop")
    room.send("command", command="abort")
    room.restart()
    deliver(room, until="shock_willing")
    assert room.currents == []
    assert "pressed the stop button" in room.pending["text"]
    room.answer("no")
    room.until()
    assert room.currents == []


@pytest.mark.parametrize(("began", "rig_now", "ethics_now"), [(3, 1, 3), (3, 3, 1), (1, 3, 3)])
def test_a_resume_obeys_the_tightest_limits_then_or_now(room, began, rig_now, ethics_now):
    def rig(cap_ma):
        return room.plan.rig.model_copy(update={"stimulator": stimulator({"max_current_ma": cap_ma})})

    protocol = plan_from(PROTOCOL + f"shocks: {{limits: {{max_current_ma: {ethics_now}}}}}").protocol
    plan = with_todays_limits(replace(room.plan, rig=rig(began)), Progress(), protocol, rig(rig_now))
    room.settings, room.feels = plan.rig.stimulator, lambda current_ma: round(current_ma * 8)
    room.restart()
    deliver(room)
    assert room.currents == [0.1, 0.35, 0.6, 0.85, 0.85, 0.85]


@pytest.mark.parametrize(
    ("text", "has_rig", "message"),
    [
        (PROTOCOL, False, "needs --rig"),
        (PROTOCOL.replace("shocks: true", "shocks: false"), True, "no longer gives shocks"),
        (PROTOCOL + "shocks: {limits: {max_width_us: 200}}", True, "above max_width_us"),
    ],
)
def test_a_resume_that_could_break_today_s_rules_is_refused(room, text, has_rig, message):
    with pytest.raises(InputError, match=message):
        with_todays_limits(
            room.plan, Progress(), plan_from(text).protocol, room.plan.rig if has_rig else None
        )


def test_a_corrected_id_takes_its_level_and_record_away_from_the_id_s_real_owner(local_data, tmp_path):
    study = Study(tmp_path / "study")
    study.prepare()
    lab, key = Lab(local_data / "shocks"), study_key(study.root, "live")
    lab.restart("01", key)
    lab.titrate()
    lab.guard.ledger.close()
    carry_over(study.root, SessionId("01", "1"), SessionId("10", "1"), "live")
    for participant, pulses in (("01", 2), ("10", 3)):
        lab.restart(participant, key)
        assert bool(write_record(study.root, SessionId(participant, "1"), "live")) == (participant == "10")
        with contextlib.suppress(Refused):
            lab.arm().set_level(1.0, 1.0)
            lab.guard.permit(1)
            lab.fire()
        assert len(lab.currents) == pulses


@pytest.mark.parametrize("ids", [["a1/2"], ["A1/1"], ["b2/1", "a1/1"]])
def test_a_correction_within_one_person_counts_each_shock_once(local_data, tmp_path, ids):
    lab, key, who = Lab(local_data / "shocks"), study_key(tmp_path, "live"), SessionId("a1", "1")
    lab.restart("a1", key)
    lab.titrate()
    lab.guard.ledger.close()
    for text in ids:
        carry_over(tmp_path, who, who := SessionId(*text.split("/")), "live")
    guard = lab.restart(who.participant, key, who.session)
    assert (guard.used(), guard.history().working_ma) == (len(lab.currents), 1.0)


def test_a_later_refusal_does_not_hide_a_shock_that_a_crash_left_unknown(local_data, tmp_path):
    study = Study(tmp_path / "study")
    study.prepare()
    lab = Lab(local_data / "shocks")

    def die():
        raise Killed

    lab.after_write = die
    for ending in (Killed, Refused):
        lab.restart(study=study_key(study.root, "live"))
        lab.arm()
        with pytest.raises(ending):
            lab.shock(0.5, request="once")
    page = write_record(study.root, SessionId("01", "1"), "live").read_text(encoding="utf-8")
    assert len(lab.currents) == 1 and "1 that may have been delivered" in page


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"\0" * len(whole),
        lambda whole: whole.replace(b"\n", b"\r"),
        lambda whole: whole.replace(b'"request"', b'"reqest"'),
    ],
)
def test_a_wiped_or_mangled_ledger_is_not_taken_for_an_empty_one(room, damage):
    file = room.folder / "sub-01.ledger"
    file.write_bytes(damaged := damage(file.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        room.restart()
    assert file.read_bytes() == damaged
