"""Every action of the experimenter's window, twice, on a small and a large study. Needs a display.

    python benchmarks/window_actions.py

A cell gives the milliseconds until the action is done, and the longest for which the window did not answer.
Each study gets a new process and an empty cache, so the first time is cold. Before the second,
sessions have been added and erased, so there is something new to analyse.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

from command_support import trialrig
from PyQt6.QtCore import QEventLoop, Qt, QTimer
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QAbstractButton, QApplication, QFileDialog

SIZES = (10, 1000)
TICK_MS = 5
PATIENCE_S = 200
RUN_FOR_S = 3
RIG = "display: {window_px: [320, 240], accept_no_vsync: true}\nsound: none"
# Nobody responds, so trials are short, and a pause need not wait long for one to end.
PROTOCOL = """
steps:
  learning: {task: reversal, trials: 1000, reverse_after_trials: [], misleading: drawn, response_window_s: 0.1,
             interval_s: 0.05, omission_s: 0.05}
"""
OPEN_AND_TELL = """
import os
from trialrig.launcher.cli import main
from trialrig.launcher.window.main_window import MainWindow

MainWindow.paintEvent = lambda window, event: print(flush=True) or os._exit(0)
main()
"""


class Operator:
    """Clicks the window's own buttons. Only the system's file dialogues and browser are stood in for."""

    def __init__(self) -> None:
        from trialrig.launcher.window.main_window import MainWindow

        self.window, self.cells, self.heard = MainWindow(), {}, []
        self.window.runner.arrived.connect(lambda records: self.heard.extend(one["type"] for one in records))
        self.window.desk.study_read.connect(lambda: self.heard.append("study"))
        for failed in (self.window.desk.worker.failed, self.window.runner.refused):
            failed.connect(lambda why: print(why, file=sys.stderr))
        QDesktopServices.openUrl = lambda url: self.heard.append("browser")
        self.window.show()

    def wait(self, done, act=lambda: None) -> list[float]:
        """The event loop's ticks, up to the one after `done`, so that the painting counts too."""
        loop, timer, ticks_s, finished = QEventLoop(), QTimer(), [time.perf_counter()], []

        def tick() -> None:
            ticks_s.append(time.perf_counter())
            if finished or ticks_s[-1] - ticks_s[0] > PATIENCE_S:
                loop.quit()
            elif done():
                finished.append(True)

        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        timer.start(TICK_MS)
        act()
        loop.exec()
        timer.stop()
        if not finished:
            if running := self.window.runner.running:
                running.command("abort")
            raise TimeoutError(f"Stuck after '{list(self.cells)[-1]}'. {self.window.notice.text.text()}")
        return ticks_s

    def time(self, name: str, act, done=lambda: True) -> None:
        """`done` is a condition, or the name of a record or an event that must be heard."""
        idle = []
        self.window.desk.worker.run(lambda: None, idle.append)
        self.wait(lambda: idle)
        self.heard.clear()
        ticks_s = self.wait((lambda: done in self.heard) if isinstance(done, str) else done, act)
        freeze_s = max(later - earlier for earlier, later in pairwise(ticks_s))
        self.cells.setdefault(name, f"{(ticks_s[-1] - ticks_s[0]) * 1000:.0f} / {freeze_s * 1000:.0f}")

    def click(self, text: str, file: object = "", within=None):
        """Waits for the button, and gives the act of clicking it. `file` is picked in any dialogue."""

        def offered() -> list[QAbstractButton]:
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [b for b in buttons if text in b.text().split("  ") and b.isVisible() and b.isEnabled()]

        QFileDialog.getSaveFileName = QFileDialog.getOpenFileName = lambda *_: (str(file), "")
        QFileDialog.getExistingDirectory = lambda *_: str(file)
        self.wait(offered)
        return offered()[0].click

    def select(self, participant: str) -> None:
        listed = [one.who.participant for one in self.window.desk.standings]
        self.window.study.sessions.selectRow(listed.index(participant))


def prepare(operator: Operator, study: Path, folder: Path) -> None:
    window, timed, click = operator.window, operator.time, operator.click
    desk, page, editor = window.desk, window.study, window.rig_editor
    (folder / "room.yaml").write_text(RIG, encoding="utf-8")
    timed("New study", click("New…", folder / "new"), "study")
    timed("Open the study", click("Open…", study), "study")
    timed("Refresh", click("Refresh"), "study")
    timed("Select a row", lambda: operator.select("sim010"))
    for colours in ("Dark colours", "Light colours"):
        timed("Switch colours", click(colours))
    timed("Choose `wheel`", click("File…", "wheel", page.protocols.parent()), lambda: desk.protocol)
    timed("Wait for its runs", lambda: None, lambda: page.outline.model().rowCount())
    timed("Choose a rig", click("File…", folder / "room.yaml", page.rigs.parent()), lambda: desk.rig)
    timed("Edit the rig", click("Edit…"), editor.isVisible)
    operator.wait(lambda: not editor.finder.running)
    timed("Find devices again", click("Find devices again"), lambda: not editor.finder.running)
    timed("Listen", click("Listen"))
    timed("Save the rig", click("Save as…", folder / "room.yaml"), lambda: page.isVisible() and desk.rig)
    timed("Results page", click("Results"))
    timed("Analyse", click("Analyse"), "browser")
    timed("Analyse, with nothing new", click("Analyse"), "browser")
    timed("Open the report", click("Open the report"), "browser")
    timed(
        "Export", click("Export for sharing…", folder / "copy"), lambda: not window.results.analysis.running
    )
    timed("Study page", click("Study"), "study")


def run_a_session(operator: Operator, folder: Path, participant: str) -> None:
    window, timed, click = operator.window, operator.time, operator.click
    page, check, note = window.participant, window.start.check, window.results.note.field
    (folder / "short.yaml").write_text(PROTOCOL, encoding="utf-8")
    click("File…", folder / "short.yaml", window.study.protocols.parent())()
    operator.wait(lambda: window.study.outline.model().rowCount())
    timed("Participant page, with the next id", click("Next: participant"), page.participant.text)
    page.participant.clear()
    timed("Type an id", lambda: [page.participant.insert(key) for key in "sim010"], page.history.isVisible)
    timed("Next free id", click("Next free id"), page.history.isHidden)
    page.participant.setText(participant)
    timed("Start page", click("Next: check and start"))
    timed("Check the rig, to its first question", click("Check the rig"), lambda: check.question.question)
    timed("Cancel the check", click("Cancel", within=check), lambda: not check.running)
    click("Check the rig")()
    timed("Check it to the end, with no presses", click("Skip", within=check), lambda: not check.running)
    timed("Start, to the first screen", click("Start live session"), "onset")
    until_s = time.perf_counter() + RUN_FOR_S
    timed(f"Watch for {RUN_FOR_S} s", lambda: None, lambda: time.perf_counter() > until_s)
    timed("Pause", click("Pause"), "paused")
    timed("Open a note", click("Note"))
    timed("Add it", click("Moved"), "note")
    timed("Continue", click("Continue"), "continued")
    timed("Redo block, to the question", click("Redo block"))
    timed("Redo", click("Redo"), "run_start")
    click("Abort")()
    timed("Abort, to the results", click("Abort the session"), window.results.isVisible)
    timed("Resume, to the first screen", click("Resume"), "onset")
    click("Skip step")()
    timed("Skip the last step, to the results", click("Skip"), window.results.isVisible)
    note.setText("All went well.")
    timed("Note for the logbook", click("Add"), window.notice.isVisible)
    timed("Next participant", click("Next participant"), page.participant.text)
    click("Study")()


def titrate(operator: Operator, folder: Path) -> None:
    window, timed, click = operator.window, operator.time, operator.click
    panel = window.console.question
    (folder / "pain.yaml").write_text("steps: {titration: {task: titration}}", encoding="utf-8")
    click("File…", folder / "pain.yaml", window.study.protocols.parent())()
    window.desk.choose_rig("")
    operator.wait(lambda: window.desk.protocol and not window.study.simulation.running)
    timed("Rehearse a titration, to its first question", click("Rehearse"), lambda: panel.question)
    first = panel.question
    answer = click(first["answers"][0].capitalize(), within=panel)
    timed("Answer, to the next", answer, lambda: panel.question not in (None, first))
    timed("STOP, until it is journaled", click("STOP SHOCKS"), "command")
    timed("Adverse event", click("Adverse event"), "command")
    click("Close")()
    window.runner.running.recorder.kill()
    timed("A crash, to the results", lambda: None, window.results.isVisible)
    timed("Open the shock record", click("Open the shock record"), "browser")


def amend(operator: Operator, participant: str) -> None:
    """This leaves only the simulated people, for the next analysis to take."""
    window, timed, click = operator.window, operator.time, operator.click
    timed("Study page", click("Study"), "study")
    operator.select(participant)
    timed("Mark as pilot", click("Mark as pilot"), "study")
    click("Correct id…")()
    window.study.actions_on.right_participant.setText(right := f"{participant}x")
    timed("Correct an id", click("Correct"), "study")
    for gone in (window.runner.request.who.participant, right):
        operator.select(gone)
        timed("Erase, to the question", click("Erase…"), lambda: window.notice.property("tone") == "warn")
        timed("Erase", click(f"Erase {gone}"), "study")


def first_paint() -> str:
    began_s = time.perf_counter()
    subprocess.run([sys.executable, "-P", "-c", OPEN_AND_TELL], stdout=subprocess.DEVNULL, check=True)
    return f"{(time.perf_counter() - began_s) * 1000:.0f}"


def two_days(study: Path) -> list[dict[str, str]]:
    application = QApplication(["trialrig"])
    application.setStyle("Fusion")
    operator, days = Operator(), []
    for participant in ("A", "B"):
        operator.cells = {"`trialrig`, to the first paint": first_paint()}
        (folder := study.with_name(participant)).mkdir()
        prepare(operator, study, folder)
        run_a_session(operator, folder, participant)
        titrate(operator, folder)
        amend(operator, participant)
        days.append(operator.cells)
    operator.window.close()
    return days


if __name__ == "__main__":
    columns = []
    for people in SIZES:
        with tempfile.TemporaryDirectory() as home:
            os.environ |= {"TRIALRIG_CACHE": home, "TRIALRIG_DATA": home}
            study = Path(home, "study")
            trialrig("simulate", "reversal", "--study", study, "--participants", people, "--seed", 5)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                columns += pool.submit(two_days, study).result()
    print("| Action |", " | ".join(f"{people:,} people | again" for people in SIZES), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column[name] for column in columns), "|")
