"""Making and editing a rig in the window."""

import subprocess

import pytest
import yaml

from support.operator import cells
from trialrig.config.rig import load_rig
from trialrig.hardware.emulators.bench import bench_in_threads
from trialrig.hardware.emulators.catalogue import emulators_for

STIMULATOR = """
stimulator:
  model: DS7A
  box: biosemi
  port: COM9
  pulse: {width_us: 200, count: 1}
  limits: {max_current_ma: 5, max_step_ma: 1, max_width_us: 200, max_pulses_per_shock: 1,
           min_interval_s: 0.05, max_shocks_per_day: 40}
  checklist: [No pacemaker or other implant.]
"""


def choose(operator, file):
    desk = operator.window.desk
    desk.choose_rig(str(file))
    operator.until(lambda: desk.rig)


def test_a_rig_is_made_by_pressing_its_buttons(operator, write, tmp_path):
    window, editor = operator.window, operator.window.rig_editor
    emulated = load_rig(write("emulated.yaml", "inputs: {box: {kind: forp-characters, port: any}}"))
    with bench_in_threads(emulators_for(emulated), terminals=True) as bench:
        operator.until(lambda: window.desk.rig)
        operator.press("Edit…")
        operator.until(editor.heard.rowCount)
        editor.box.kind.setCurrentText("forp-characters")
        editor.box.port.setEditText(bench.terminals["box"])
        rows = editor.learners

        def tap_until_learnt(name, button):
            rows[name].click()
            operator.until(
                lambda: editor.buttons[name].text() == f"box.{button}" or bench.call("box", "tap", button)
            )

        tap_until_learnt("scanner pulse", "trigger")
        # The scanner goes on pulsing while the next button is learnt.
        rows["left"].click()
        lines = editor.heard.rowCount()
        bench.call("box", "tap", "trigger")
        operator.until(lambda: editor.heard.rowCount() > lines)
        assert editor.buttons["scanner pulse"].text() == "box.trigger"
        operator.until(window.isActiveWindow)
        operator.screen.key("b")
        operator.until(lambda: editor.buttons["left"].text() == "b")
        assert editor.lamps["left"].text() == "● 1"

        operator.pick_file("Save as…", tmp_path / "room.yaml")
        operator.reads("Choose whether dummy volumes send pulses")
        editor.dummies.setCurrentText("send pulses")
        operator.press("Save as…")
        operator.until(lambda: window.desk.rig and window.desk.rig.name == "room")
    saved = yaml.safe_load((tmp_path / "room.yaml").read_text(encoding="utf-8"))
    assert saved["inputs"] == {"box": {"kind": "forp-characters", "port": bench.terminals["box"]}}
    assert saved["scanner"] == {"pulse": "box.trigger", "dummies_send_pulses": True}
    assert saved["responses"]["left"] == ["b"]


@pytest.mark.parametrize("shipped", ["fmri", "eeg", "meg", "fmri-keyboard"])
def test_editing_a_rig_keeps_all_that_was_not_touched(operator, write, shipped):
    window, file = (
        operator.window,
        write("room.yaml", f"# ours\nextends: {shipped}\nname: Prisma{STIMULATOR}"),
    )
    before = load_rig(file)
    choose(operator, file)
    operator.press("Edit…")
    operator.until(window.rig_editor.heard.rowCount)
    window.rig_editor.monitor.setValue(3)
    operator.pick_file("Save as…", file)
    operator.reads("The rig is saved")
    assert load_rig(file) == before.model_copy(
        update={"display": before.display.model_copy(update={"monitor": 3})}
    )
    assert file.with_name("room.yaml.bak").read_text(encoding="utf-8").startswith("# ours")


def test_listening_never_writes_to_the_stimulators_port(operator, write, tmp_path):
    editor = operator.window.rig_editor
    with bench_in_threads(emulators_for(load_rig(write("room.yaml", STIMULATOR))), terminals=True) as bench:
        choose(operator, write("room.yaml", STIMULATOR.replace("COM9", bench.terminals["stimulator"])))
        (other_name := tmp_path / "by-id").symlink_to(bench.terminals["stimulator"])
        operator.press("Edit…")
        operator.until(editor.heard.rowCount)
        editor.box.kind.setCurrentText("cedrus")
        editor.box.port.setEditText(str(other_name))
        operator.press("Listen")
        operator.until(operator.window.notice.isVisible)
        assert bench.events("stimulator", "pulse") == []
    assert "belongs to 'stimulator'" in operator.text()


def test_the_editor_and_the_check_take_the_file_as_it_is_now(operator, write):
    window = operator.window
    choose(operator, file := write("room.yaml", "sound: none"))
    write("room.yaml", "sound: nothing")
    operator.press("Edit…")
    operator.reads("room.yaml, line 1: sound")
    assert not window.rig_editor.isVisible()

    write("room.yaml", STIMULATOR)
    operator.press("Edit…")
    operator.pick_file("Save as…", file)
    operator.reads("The rig is saved")
    assert load_rig(file).stimulator.limits.max_current_ma == 5

    write("room.yaml", "inputs: {box: {kind: pst, port: unplugged}}")
    operator.press("Check, start")
    operator.press("Check the rig")
    operator.until(lambda: any("no port unplugged" in row[2] for row in cells(window.start.check.items)))


@pytest.mark.parametrize("layout", ["de", "fr"])
def test_a_key_is_learnt_under_the_name_that_the_task_gives_it_in_any_layout(operator, layout):
    editor, screen = operator.window.rig_editor, operator.screen
    # The X server's codes of these keys on an American keyboard, as a button box sends them.
    codes = {"y": "29", "5": "14", "equal": "21"}
    operator.press("Edit…")
    operator.until(editor.heard.rowCount)
    try:
        screen.key("Shift_L")
        subprocess.run(["setxkbmap", "-display", screen.name, layout], check=True)
        for (name, code), response in zip(codes.items(), ("left", "right", "scanner pulse"), strict=True):
            editor.learners[response].click()
            screen.key(code)
            operator.until(lambda response=response: editor.lamps[response].text() == "● 1")
            assert editor.buttons[response].text() == name
    finally:
        subprocess.run(["setxkbmap", "-display", screen.name, "us"], check=True)
