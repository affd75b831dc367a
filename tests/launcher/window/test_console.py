"""Live sessions with the operator's and the participant's window on one X server, and real keys and clicks."""

from PyQt6.QtGui import QColor

from support.keyboards import BOX, press_on_box
from support.operator import cells
from support.studies import journal_records, read_tsv
from trialrig.launcher.window.key_guard import locks_typing

RIG = """
extends: fmri-keyboard
display: {window_px: [320, 240], accept_no_vsync: true}
responses: {confirm: space}
"""
SELF_PACED = """
steps:
  learning: {task: reversal, trials: 3, reverse_after_trials: [], misleading: drawn,
             interval_s: 0.05, reward_s: 0.05, non_reward_s: 0.05, before_feedback_s: 0.05}
"""
DROWSY = """
steps:
  briefing: {task: script, say: "Lie <b>still</b> & relax."}
  learning: {task: reversal, trials: 2000, reverse_after_trials: [], misleading: drawn, response_window_s: 0.1,
             interval_s: 0.05, omission_s: 0.05}
  pay: {task: payment, base_amount: 7.5, currency: EUR, owed_after: learning}
"""
PAPER = "steps: {mood: {task: questionnaire, instrument: bdi-ii, paper: true}}"
BLUE = "#56b4e9"


def options_shown(operator):
    return sum(onset["screen"] == "options" for onset in operator.seen("onset"))


def test_the_rigs_keys_reach_the_task_and_never_this_window(operator, write):
    window, screen = operator.window, operator.screen
    console = window.console
    operator.set_up(write("p.yaml", SELF_PACED), write("room.yaml", RIG))
    operator.start_next_participant()
    assert window.banner.title.text() == "LIVE"

    # This window has the focus, in a field, when the scanner pulses and the participant responds.
    operator.really_press("Note")
    window.activateWindow()
    operator.until(console.note_pad.field.hasFocus)
    screen.key("5")
    operator.until(lambda: options_shown(operator) == 1 and operator.seen("pulse"))
    mirrored = console.mirror.grab().toImage()
    row = [
        mirrored.pixelColor(x, mirrored.height() // 2 + y) for x in range(mirrored.width()) for y in (0, 5)
    ]
    assert QColor(BLUE) in row
    screen.key("b")
    operator.until(lambda: options_shown(operator) == 2)
    assert "Do not press 1, 2, 3, 4, 5, b, g, r, space, y: the task hears them" in operator.text()
    operator.reads("Keys taken from other windows: 2")
    # The number pad is the operator's: its 5 and 1 are no pulse and no response.
    screen.xdotool("key", "KP_5", "KP_1")
    operator.until(lambda: console.note_pad.field.text() == "51")
    operator.really_press("A", console.note_pad)
    operator.until(lambda: console.note_pad.field.text() == "51A")
    operator.really_press("Add", console.note_pad)
    operator.until(lambda: operator.seen("note"))

    # The space bar would press the button that has the focus.
    operator.really_press("Abort")
    operator.button("Abort the session").setFocus()
    screen.xdotool("key", "space", "t", "2")
    operator.until(lambda: options_shown(operator) == 3)
    screen.xdotool("key", "shift+Tab", "Return")
    operator.until(window.notice.isHidden)
    screen.key("F12")
    operator.until(lambda: operator.seen("command"))

    # Escape, meant for a message of this window, asks before it aborts. Typing leaves a trace.
    screen.key("Escape")
    operator.reads("Escape was pressed. Abort the session?")
    operator.press("Cancel")
    screen.xdotool("key", "o", "k")
    operator.reads("Somebody typed on this computer")
    operator.until(lambda: len(operator.seen("note")) == 2)
    screen.key("1")
    operator.reads("is finished")

    study = operator.study
    assert [one["response"] for one in journal_records(study, "response")] == ["left", "right", "left"]
    assert [one["button"] for one in journal_records(study, "press")] == ["b", "space", "2", "1"]
    assert [pulse["unfocused"] for pulse in journal_records(study, "pulse")] == [True]
    result, _, finding = next(row for row in cells(window.results.verdict) if "the focus" in row[2])
    assert result == "! check" and finding.startswith("5 keys counted as a press or a pulse")
    assert [note["text"][:14] for note in journal_records(study, "note")] == ["51A", "Somebody typed"]
    assert {one["command"] for one in journal_records(study, "command")} == {"stop_shocks"}


def test_with_the_boxs_keyboard_named_typing_never_counts_and_a_pilot_is_kept_apart(
    operator, write, tmp_path
):
    window, screen, study = operator.window, operator.screen, operator.study
    operator.set_up(write("p.yaml", SELF_PACED), write("room.yaml", RIG))
    operator.press("Edit…")
    operator.until(lambda: window.rig_editor.keyboard.findText(BOX) > 0)
    window.rig_editor.keyboard.setCurrentText(BOX)
    operator.pick_file("Save as…", tmp_path / "named.yaml")
    operator.until(lambda: window.desk.rig and window.desk.rig.box_keyboards == [BOX])
    operator.press("Next: participant")
    operator.press("Next: check and start")
    window.start.pilot.click()
    operator.press("Start live session")
    operator.until(lambda: operator.seen("onset"))
    operator.reads("The task hears only the box.")
    assert window.banner.title.text() == "LIVE PILOT"

    operator.really_press("Note")
    operator.until(lambda: window.activateWindow() or window.isActiveWindow())
    for trial, key in enumerate("212", start=1):
        operator.until(lambda trial=trial: options_shown(operator) == trial)
        screen.xdotool("key", "5", "1", "o", "k")
        press_on_box(screen, key)
    operator.reads("is finished")
    assert [one["response"] for one in journal_records(study, "response")] == ["right", "left", "right"]
    assert len(journal_records(study, "press")) == 3
    assert journal_records(study, "pulse") == journal_records(study, "note") == []

    operator.pick_file("Export for sharing…", tmp_path / "shared")
    operator.reads("has no session to share, pilots aside")
    operator.press("Next participant")
    operator.press("Next: check and start")
    assert not window.start.pilot.isChecked()
    operator.press("Study")
    sessions = window.study.sessions
    operator.until(lambda: [row[3] for row in cells(sessions)] == ["pilot"])
    operator.press_for_row(0, "Mark as real")
    operator.until(lambda: [row[3] for row in cells(sessions)] == ["live"])
    operator.press("Results")
    operator.press("Export for sharing…")
    operator.reads("The copy for sharing is in")
    assert (tmp_path / "shared/sub-01").is_dir()
    operator.press("Study")
    operator.press_for_row(0, "Erase…")
    operator.press("Erase 01")
    operator.reads("01 is erased.")
    operator.until(lambda: not cells(sessions))
    assert not list(study.rglob("sub-01*"))


def test_the_keys_that_edit_or_send_a_note_lock_typing_too():
    assert all(locks_typing({"escape", "f9", key}) for key in ("left", "return", "tab", "backspace", "5"))
    assert not locks_typing({"escape", "f9", "f12"})


def test_a_flag_outlasts_the_session_until_it_is_acknowledged(operator, write):
    window, panel = operator.window, operator.window.console.question
    operator.set_up(write("p.yaml", PAPER), write("room.yaml", RIG))
    operator.press("Rehearse")
    while window.runner.busy:
        operator.until(lambda: panel.question or not window.runner.busy)
        if panel.question and "item 9" in panel.text.text():
            operator.press("2", panel.pad)
            operator.press("Enter", panel.pad)
        elif panel.question:
            operator.press("Not taken")
    assert "item 9, was answered with 2" in operator.text()
    assert not window.close()
    operator.press("Acknowledge")
    assert window.close()


def test_script_misses_pause_redo_and_closing_mid_run(operator, write):
    window, study = operator.window, operator.study
    operator.set_up(write("p.yaml", DROWSY), write("room.yaml", RIG))
    operator.start_next_participant()
    operator.reads("Lie <b>still</b> & relax.")
    operator.press("Done")
    operator.reads("missed in a row. Check that the participant is awake")
    operator.until(lambda: window.console.readings.time_left.figure.text() != "–")

    operator.press("Pause")
    operator.until(lambda: window.console.readings.step.detail.text() == "Paused")
    operator.press("Note")
    operator.press("Sleepy")
    operator.press("Continue")
    operator.until(lambda: operator.seen("continued"))
    operator.press("Redo block")
    operator.press("Redo")
    operator.until(lambda: len(operator.seen("run_start")) == 3)
    assert "Note: Sleepy" in [line for _, line in cells(window.console.log)]

    assert not window.close()
    operator.press("Cancel")
    assert not window.close()
    assert window.runner.busy
    operator.press("Abort and close")
    operator.press("Later")
    operator.until(window.isHidden)
    assert [end["status"] for end in journal_records(study, "session_end")] == ["aborted"]
    assert len(journal_records(study, "trial")) == len(operator.seen("trial")) > 3
    assert [one["command"] for one in journal_records(study, "command")] == [
        "pause",
        "continue",
        "redo",
        "abort",
    ]

    # The next morning, all is remembered and the session is offered again.
    operator.leave()
    operator.arrive()
    window = operator.window
    operator.until(lambda: window.desk.protocol and window.desk.rig and window.study.sessions.rowCount())
    window.study.sessions.selectRow(0)
    operator.press("Resume…")
    operator.reads("Session 1 of 01 was aborted at learning")
    operator.press("Resume…")
    operator.press("Resume live session")
    operator.until(lambda: operator.seen("onset"))
    operator.screen.key("2")
    operator.until(lambda: operator.seen("trial"))
    operator.press("Skip step")
    operator.press("Skip")
    operator.press("Noted")
    operator.reads("is finished")
    assert window.results.payment.text() == "7.50 EUR"
    runs = {run for _, run, _ in cells(window.results.verdict)}
    assert runs >= {"learning 1, run 1", "learning 1, run 2", "learning 1, run 3"}
    operator.type(window.results.note.field, "Slept throughout")
    operator.press("Add")
    operator.reads("The note is in")
    assert read_tsv(study / "sourcedata/logbook.tsv")["text"].tolist() == ["Slept throughout"]
    operator.type(window.results.note.field, "Never added")
    operator.press("Study")
    operator.pick_file("New…", study.with_name("another"))
    operator.until(lambda: len(read_tsv(study / "sourcedata/logbook.tsv")) == 2)
    assert not window.results.note.field.text()
