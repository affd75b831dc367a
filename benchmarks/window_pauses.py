"""How long the experimenter's window goes without answering while a model rehearses. Needs a display."""

import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from trialrig.launcher.window.main_window import MainWindow
from trialrig.launcher.window.runner import Request

REHEARSE_S = 25
TICK_MS = 5


def pauses_ms(study: Path) -> list[float]:
    """From creating a study to the results page."""
    application, window = QApplication(["trialrig"]), MainWindow()
    desk, ticks_s, timer = window.desk, [], QTimer()
    desk.study_opened.connect(
        lambda: window.start.start_wanted.emit(
            Request(desk.study, "wheel", "", rehearse=True, autopilot=True)
        )
    )
    window.runner.began.connect(
        lambda running: QTimer.singleShot(REHEARSE_S * 1000, lambda: running.command("abort"))
    )
    window.runner.ended.connect(lambda: application.exit())
    window.runner.refused.connect(lambda why: print(why) or application.exit(1))
    timer.timeout.connect(lambda: ticks_s.append(time.perf_counter()))
    timer.start(TICK_MS)
    window.show()
    desk.open_study(study, create=True)
    refused = application.exec()
    window.close()
    if refused:
        raise SystemExit(refused)
    return [(later - earlier) * 1000 for earlier, later in pairwise(ticks_s)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRIALRIG_DATA"] = folder
        found_ms = pauses_ms(Path(folder, "study"))
    print("| What | Median (ms) | 99th percentile (ms) | Worst (ms) |\n|---|---|---|---|")
    figures = (statistics.median(found_ms), statistics.quantiles(found_ms, n=100)[-1], max(found_ms))
    print(f"| Between the window's {TICK_MS} ms ticks | " + " | ".join(f"{ms:.0f}" for ms in figures) + " |")
