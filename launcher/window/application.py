"""Opens the experimenter's window."""

import signal
import sys

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from trialrig.launcher.window.background import in_plain_words
from trialrig.launcher.window.main_window import MainWindow


def open_window() -> None:
    """Return once it has been closed."""
    application = QApplication(["trialrig"])
    application.setStyle("Fusion")
    window = MainWindow()
    # PyQt would end the process at an uncaught error, and the session with it.
    sys.excepthook = lambda kind, failure, trace: window.notice.report(in_plain_words(failure))
    # Ctrl-C in the terminal asks, as closing does. Python handles a signal only while it runs, hence the timer.
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(window)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)
    window.show()
    application.exec()
