"""How long the experimenter's window takes from the start of Python to its first paint. Needs a display."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
OPEN_AND_TELL = """
from PyQt6.QtCore import QTimer
from trialrig.launcher.cli import main
from trialrig.launcher.window.main_window import MainWindow

def painted(window, event):
    print(flush=True)
    QTimer.singleShot(0, window.close)

MainWindow.paintEvent = painted
main()
"""


def seconds_to_first_paint(data: str) -> float:
    started = time.perf_counter()
    command, environment = [sys.executable, "-P", "-c", OPEN_AND_TELL], os.environ | {"TRIALRIG_DATA": data}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as window:
        if not window.stdout.readline():
            sys.exit("The window did not open.")
        elapsed_s = time.perf_counter() - started
        window.communicate()
    return elapsed_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        times_s = [seconds_to_first_paint(folder) for _ in range(REPEATS)]
    print("| What | Median (s) | Worst (s) |\n|---|---|---|")
    print(f"| `trialrig` to the first paint | {statistics.median(times_s):.2f} | {max(times_s):.2f} |")
