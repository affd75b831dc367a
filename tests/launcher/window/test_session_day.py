"""A whole day through the real window: check, titration, wheel, a crash, resume and analysis."""

import time

import pytest
from PyQt6.QtWidgets import QPushButton

from support.operator import cells
from support.studies import bids_errors, journal_records
from trialrig.config.rig import load_rig
from trialrig.experiments.shocks.ledgers import ledger_path
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.shock.ledger import read_entries, shocks_in_day

RIG = """
extends: fmri
display: {monitor: 1, window_px: [320, 240], accept_no_vsync: true}
markers: [{kind: triggerbox, port: COM8}]
stimulator:
  model: DS7A
  box: biosemi
  port: COM9
  settle_s: 0
  max_delay_s: 5
  pulse: {width_us: 200, count: 1}
  limits: {max_current_ma: 5, max_step_ma: 1, max_width_us: 200, max_pulses_per_shock: 1,
           min_interval_s: 0.05, max_shocks_per_day: 40}
  checklist: [No pacemaker or other implant.]
"""
WHEEL = """
extends: wheel
scanner: {tr_s: 1, dummy_volumes: 0, closing_fixation_s: 0.1}
shocks:
  warning_s: 0.1
  between_shocks_s: 0.1
  titration: {start_ma: 0.5, step_ma: 0.5}
steps:
  state_anxiety: null
  trait_anxiety: null
  uncertainty: null
  welcome: null
  payment: {base_amount: 4}
  wheel: {blocks: 1, presentations: 1, max_correlation: 1, rate_every: null, catch_every: null,
          overall_ratings: false, choice_s: 0.6, gap_s: 0.05, at_rest_s: 0.05, spin_s: 0.3, outcome_s: 0.2,
          fixation_s: 0.05, shock_wait_s: 0.1, tally_s: 0.1}
"""
RATING_BY_MA = {"0.5": "3", "1": "7", "1.5": "9"}
PANEL = {"width": "200", "multiplier": "1"}


def answer(operator, question):
    """As an operator would, from what the panel shows."""
    panel, topic = operator.window.console.question, question["topic"]
    level = panel.level.text().removesuffix(" mA")
    offered = [one for one in panel.answers.findChildren(QPushButton) if one.isVisible()]
    assert len(offered) == len(question["answers"]) + len(question["details"].get("also", ()))
    if topic == "shock_rating":
        operator.press(RATING_BY_MA[level], panel.answers)
    elif question["answers"]:
        operator.press(question["answers"][0].capitalize(), panel.answers)
    else:
        assert panel.pad.field.text() == ""
        on_panel = (value for name, value in PANEL.items() if name in question["text"])
        for key in {"shock_dial": level, "shock_arm": "OP1"}.get(topic) or next(on_panel):
            operator.press(key, panel.pad)
        operator.press("Enter", panel.pad)


def attend(operator, until=lambda: False):
    window = operator.window
    while True:
        operator.until(lambda: until() or window.console.question.question or not window.runner.busy)
        if until() or not window.runner.busy:
            return
        answer(operator, window.console.question.question)


def test_a_live_start_with_a_missing_device_is_refused_and_can_be_tried_again(operator, write):
    operator.set_up(write("wheel.yaml", WHEEL), write("room.yaml", RIG))
    operator.press("Next: participant")
    operator.press("Next: check and start")
    for starter in ("Titrate only", "Start live session"):
        operator.press(starter)
        operator.reads("YOUR-BOX")
        operator.press("Dismiss")
    assert journal_records(operator.study) == []


def test_titrate_only_finds_a_level_and_asks_before_going_on_after_a_stop(operator, write):
    room = "display: {window_px: [320, 240], accept_no_vsync: true}\n" + RIG[RIG.index("stimulator:") :]
    room += "responses: {left: left, right: right, up: up, down: down, confirm: space, stop: x}\n"
    room += "scanner: {pulse: t, dummies_send_pulses: false}\n"
    console = operator.window.console
    with bench_in_threads(emulators_for(load_rig(write("room.yaml", room))), terminals=True) as bench:
        rig = write("room.yaml", room.replace("COM9", bench.terminals["stimulator"]))
        operator.set_up(write("wheel.yaml", WHEEL), rig)
        for press in ("Next: participant", "Next: check and start", "Titrate only"):
            operator.press(press)
        attend(operator, until=lambda: console.question.level.text() == "1 mA")
        assert console.readings.shocks.figure.text() == "ARMED", operator.text()
        # With no window manager, a click does not bring the focus by itself.
        operator.screen.click(600, 20)
        operator.until(lambda: operator.window.activateWindow() or operator.window.isActiveWindow())
        operator.screen.key("Escape")
        operator.reads("Escape was pressed. Shocks are stopped.")
        operator.reads("Disarmed")
        operator.press("Cancel")
        attend(operator, until=lambda: "Is the participant willing to go on" in console.question.text.text())
        assert "IS THE PARTICIPANT WILLING?" in operator.text()
        attend(operator)
        assert "The working level is 1 mA" in operator.text()
        assert len(bench.events("stimulator", "pulse")) == operator.seen("shock_state")[-1]["used"] >= 3
        shocks = len(bench.events("stimulator", "pulse"))

    # The id was mistyped. The level and the day's count go to the right one, which can then start.
    study, sessions = operator.study, operator.window.study.sessions
    recorded = next(study.glob("sourcedata/sub-01/*/*.jsonl")).read_bytes()
    operator.press("Study")
    operator.until(lambda: [row[6] for row in cells(sessions)] == ["titrated"])
    operator.press_for_row(0, "Correct id…")
    operator.type(operator.window.study.actions_on.right_participant, "07")
    operator.press("Correct")
    operator.until(lambda: [row[0] for row in cells(sessions)] == ["07"])
    assert not list(study.rglob("*sub-01*"))
    assert (study / "sourcedata/sub-07/ses-1/sub-07_ses-1_titration-1.jsonl").read_bytes() == recorded
    for participant, levels_ma in (("07", [1]), ("01", [])):
        entries = read_entries(ledger_path(study, participant, "live"))
        assert shocks_in_day(entries, time.time()) == shocks
        found = (one for one in entries if one["event"] == "working_level" and one["study"])
        assert [one["current_ma"] for one in found] == levels_ma
    operator.press_for_row(0, "Select")
    operator.press("Next: check and start")
    assert operator.button("Start live session") and "07, session 1" in operator.text()


@pytest.mark.timeout(900)
def test_a_rehearsed_day_with_shocks_survives_a_killed_presentation(operator, write):
    window, study = operator.window, operator.study
    console = window.console
    operator.set_up(write("wheel.yaml", WHEEL), write("room.yaml", RIG))

    operator.press("Check, start")
    operator.press("Try it on emulators")
    check = window.start.check
    operator.until(lambda: check.running)
    while check.running:
        operator.until(lambda: check.question.question or not check.running)
        if question := check.question.question:
            operator.press("Skip" if "skip" in question["answers"] else question["answers"][0].capitalize())
    assert ["✓ pass", "devices"] in [row[:2] for row in cells(check.items)]
    assert check.passed is None, "emulators say nothing about the room"

    operator.press("Rehearse")
    operator.reads("REHEARSAL")
    attend(operator, until=lambda: len(console.plot.state["points"]) == 2 and console.question.question)
    assert [list(point) for point in console.plot.state["points"]] == [[0.5, 3], [1, 7]]
    assert console.question.level.text() == "1.5 mA"
    assert console.readings.shocks.figure.text() == "ARMED"
    assert console.readings.shocks.detail.text().startswith("2 of 40 used")
    operator.really_press("STOP SHOCKS")
    operator.reads("Disarmed")

    attend(operator, until=lambda: any(trial["step"] == "wheel" for trial in operator.seen("trial")))
    assert "Working level 1 mA" in operator.text()
    window.runner.running.presentation.kill()
    attend(operator)
    operator.reads("was interrupted")
    operator.press("Resume")
    attend(operator)
    operator.reads("is finished. It is filed in the study.")
    assert window.results.payment.text() == "4.00 GBP"
    assert any("scanner pulse" in finding for _, _, finding in cells(window.results.verdict))

    wheel = [trial["row"] for trial in journal_records(study, "trial") if trial["step"] == "wheel"]
    assert list(dict.fromkeys(wheel))[:4] == [0, 1, 2, 3] and wheel == sorted(wheel)
    assert {header["way"] for header in journal_records(study, "header")} == {"rehearsal"}
    assert "stop_shocks" in [command["command"] for command in journal_records(study, "command")]

    operator.press("Analyse")
    assert window.results.progress.isVisible()
    operator.until(lambda: not window.results.analysis.running)
    assert operator.opened == [str(study / "derivatives/trialrig/report.html")], operator.text()
    operator.press("Study")
    operator.until(lambda: [row[6] for row in cells(window.study.sessions)] == ["finished"])
    assert bids_errors(study) == []


def test_an_adverse_event_that_is_half_typed_at_a_crash_reaches_the_shock_record(operator, write):
    window = operator.window
    operator.set_up(write("wheel.yaml", WHEEL))
    operator.press("Rehearse")
    attend(operator, until=lambda: window.console.readings.shocks.figure.text() == "ARMED")
    operator.press("Adverse event")
    window.console.note_pad.field.setText("Red skin")
    operator.press("Note")
    operator.press("Adverse event")
    window.runner.running.recorder.kill()
    operator.until(
        lambda: any("Red skin" in page.read_text("utf-8") for page in operator.study.rglob("*shocks.html"))
    )
