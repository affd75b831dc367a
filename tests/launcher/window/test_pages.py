"""The pages before a session."""

import os
import subprocess
import sys
import threading

import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QColor, QKeyEvent
from PyQt6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLineEdit

from support.operator import cells
from support.studies import TRIALRIG, read_tsv, trialrig
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.overview import Standing
from trialrig.launcher.simulating import simulate
from trialrig.launcher.window.theme import DARK, LIGHT

GROUPS = "extends: reversal\ngroups: [drug, placebo]\nstratify_by: sex\n"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_command_says_so():
    done = trialrig(env={name: value for name, value in os.environ.items() if "DISPLAY" not in name})
    assert done.returncode == 2
    assert done.stderr.startswith("Error: There is no display") and "Traceback" not in done.stderr


@pytest.mark.parametrize("display", [(1366, 768)], indirect=True)
def test_the_bare_command_opens_a_window_that_fits_and_ctrl_c_closes_it(display):
    with subprocess.Popen(TRIALRIG, stderr=subprocess.PIPE, text=True) as process:
        try:
            display.xdotool("search", "--sync", "--onlyvisible", "--name", "Trialrig")
            while (0xC8, 0x1E, 0x1E) not in {colour for _, colour in display.grab().getcolors(1 << 24)}:
                assert process.poll() is None
            _, _, right, bottom = display.grab().getbbox()
            assert right < 1366 and bottom < 768 - 40
            process.send_signal(2)
            assert process.wait() == 0, process.stderr.read()
        finally:
            process.kill()


def test_a_repeat_is_warned_of_and_a_mistyped_id_corrected(operator, write):
    window, study = operator.window, operator.study
    simulate("reversal", study, 2, seed=1)
    operator.set_up(write("p.yaml", GROUPS))
    operator.until(lambda: window.study.outline.rowCount())
    assert cells(window.study.outline)[-1][:4] == ["learning", "1", "reversal", "80"]

    window.study.sessions.selectRow(1)
    operator.press("Correct id…")
    operator.type(window.study.actions_on.right_participant, "P07")
    operator.press("Correct")
    operator.until(lambda: [row[0] for row in cells(window.study.sessions)] == ["P07", "sim001"])

    operator.press("Next: participant")
    page = window.participant
    operator.until(lambda: page.participant.text() == "P08")
    operator.type(page.participant, "P07")
    operator.reads("P07 already has session 1 (finished)")
    operator.press("Yes, session 2")
    operator.reads("P07 has been here before")

    operator.press("Next free id")
    operator.until(lambda: page.who() == ("P08", "1"))
    operator.type(page.fields["age"], "31")
    operator.press("Next: check and start")
    operator.press("Start live session")
    operator.reads("balances its groups by sex, which participant P08 lacks")
    assert read_tsv(study / "participants.tsv").set_index("participant_id")["age"]["sub-P08"] == 31

    # What was refused can be put right, and tried again.
    operator.press("Participant")
    assert page.who() == ("P08", "1") and page.demographics()["age"] == "31"

    # Nothing of theirs is left in the form for the next person.
    operator.until(lambda: "P08" in window.desk.demographics)
    page.group.setCurrentIndex(1)
    operator.type(page.participant, "Q1")
    assert page.demographics()["age"] == "" and page.chosen_group() is None


def test_nothing_is_chosen_or_started_while_another_study_opens(operator, write, tmp_path):
    page, desk = operator.window.study, operator.window.desk
    operator.set_up(protocol := write("p.yaml", GROUPS))
    slow_share = threading.Event()
    desk.worker.run(slow_share.wait)
    desk.open_study(tmp_path / "no such study")
    was_open = page.protocols.isEnabled() or desk.protocol
    slow_share.set()
    assert not was_open
    operator.press("Dismiss")
    assert operator.button("Next: participant") and desk.protocol_source == str(protocol)


def test_the_table_never_lists_one_study_while_its_buttons_act_on_another(operator, tmp_path):
    desk = operator.window.desk
    simulate("reversal", operator.study, 1, seed=1)
    desk.open_study(operator.study)
    operator.until(operator.window.study.sessions.rowCount)
    slow_share = threading.Event()
    desk.open_study(tmp_path / "other", create=True)
    desk.worker.run(slow_share.wait)
    operator.until(lambda: desk.study.root.name == "other")
    listed = cells(operator.window.study.sessions)
    slow_share.set()
    assert listed == []


def test_a_returning_participant_is_shown_in_their_group_and_no_other_can_be_chosen(operator, write):
    window, page = operator.window, operator.window.participant
    operator.set_up(write("p.yaml", GROUPS))
    operator.press("Next: participant")
    operator.until(page.participant.text)
    idle = []
    window.desk.worker.run(lambda: None, idle.append)
    operator.until(lambda: idle)
    window.desk.standings = [
        Standing(SessionId(*who), "finished", protocol=protocol, way=way, group=group)
        for *who, protocol, way, group in (
            ("A", "1", "p", "live", "placebo"),
            ("A", "2", "p", "pilot", "drug"),
            ("B", "1", "an earlier protocol", "live", "drug"),
            ("C", "1", "p", "rehearsal", "drug"),
            ("D", "1", "p", "pilot", "drug"),
        )
    ]
    for participant, group in (("A", "placebo"), ("B", "drug"), ("C", None), ("D", None)):
        page.select(SessionId(participant, "3"))
        assert (page.chosen_group(), page.group.isEnabled()) == (group, group is None)
    page.group.setCurrentText("drug")
    page.select(SessionId("A", "3"))
    assert page.chosen_group() == "placebo" and "They stay in the group placebo." in operator.text()


def test_a_bad_file_is_a_sentence_and_blocks_the_start(operator, write):
    operator.pick_file("New…", operator.study)
    bad = write("p.yaml", "extends: reversal\nstepz: 1\n")
    operator.pick_file("File…", bad, operator.window.study.protocols.parent())
    operator.reads("p.yaml, line 2: stepz: unknown key 'stepz'. Did you mean 'steps'?")
    assert not operator.window.side.rehearse.isEnabled()


def test_every_page_fits_and_is_reached_and_worked_by_keyboard(operator, write):
    window, qtbot = operator.window, operator.qtbot
    operator.set_up(write("p.yaml", GROUPS))
    for key, page in (
        ("F2", window.participant),
        ("F3", window.start),
        ("F5", window.results),
        ("F1", window.study),
    ):
        operator.screen.key(key)
        operator.until(page.isVisible)
        reached = set()
        for _ in range(60):
            qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
            reached.add(QApplication.focusWidget())
        controls = [
            one for kind in (QAbstractButton, QComboBox, QLineEdit) for one in page.findChildren(kind)
        ]
        assert {one for one in controls if one.isVisible() and one.isEnabled()} <= reached
        assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 690

    # A box that is pressed between sessions must not pick the rig `fmri` with an f.
    window.study.rigs.setFocus()
    operator.screen.xdotool("key", "f", "shift+Tab", "shift+Tab", "shift+Tab")
    operator.until(lambda: not window.study.rigs.hasFocus())
    assert window.desk.rig_source == ""
    operator.button("Next: participant").setFocus()
    operator.screen.key("Return")
    operator.until(window.participant.isVisible)


def test_a_scanner_that_types_into_a_field_between_sessions_leaves_nothing_there(operator, write):
    window = operator.window
    operator.set_up(write("p.yaml", GROUPS), write("room.yaml", "extends: fmri-keyboard"))
    operator.press("Next: participant")
    age = window.participant.fields["age"]
    age.setFocus()

    def strike(*keys_at_ms):
        """The times are given, since a busy machine cannot keep a rhythm."""
        for key, time_ms in keys_at_ms:
            event = QKeyEvent(QEvent.Type.KeyPress, ord(key), Qt.KeyboardModifier.NoModifier, key)
            event.timestamp = lambda time_ms=time_ms: time_ms
            QApplication.sendEvent(window.windowHandle(), event)

    strike(("5", 100), ("5", 200), ("5", 300))
    assert age.text() == "555" and window.notice.isHidden()
    operator.type(age, "3")
    strike(("4", 900), ("5", 2000), ("5", 4003), ("5", 5998))
    assert age.text() == "34" and "The scanner is running" in operator.text()
    age.clear()
    strike(("4", 7900), ("5", 8001), ("5", 8300), ("5", 12_000))
    assert age.text() == "45"


def test_a_session_that_needs_the_console_is_refused_where_it_would_cover_it(operator, write):
    operator.set_up(write("p.yaml", "steps: {briefing: {task: script, say: Lie still.}}"))
    for press in ("Next: participant", "Next: check and start", "Start live session"):
        operator.press(press)
    operator.reads("which the task would cover on the only screen")
    assert not operator.records


def test_switching_the_theme_repaints_every_text(operator, write):
    window = operator.window
    operator.set_up(write("p.yaml", GROUPS))
    operator.press("Check, start")
    for switch, colours in (("Dark colours", DARK), ("Light colours", LIGHT)):
        operator.press(switch)
        QApplication.processEvents()
        for part, ground in ((window.banner, colours.card), (window.start.starters, colours.page)):
            image = window.grab(part.rect().translated(part.mapTo(window, part.rect().topLeft()))).toImage()
            seen = {
                image.pixelColor(x, y).name() for x in range(0, 200) for y in range(min(image.height(), 400))
            }
            assert {colours.text, ground} <= seen


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_has_the_contrast_that_wcag_aa_asks_for(colours):
    def luminance(colour):
        linear = [
            v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in QColor(colour).getRgbF()[:3]
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    grounds = (
        colours.page,
        colours.card,
        colours.good_wash,
        colours.warn_wash,
        colours.bad_wash,
        colours.info_wash,
    )
    pairs = [(ink, ground) for ink in (colours.text, colours.muted) for ground in grounds]
    pairs += [(ink, colours.card) for ink in (colours.accent, colours.good, colours.warn, colours.bad)]
    for pair in [*pairs, (colours.on_accent, colours.accent)]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
