"""The rig check, as a list of passes and failures."""

import queue
import threading
import time
from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from trialrig.config.rig import Rig
from trialrig.experiments.checking.check import RigCheck, check_rig
from trialrig.experiments.checking.items import Item
from trialrig.experiments.engine.interfaces import Record
from trialrig.launcher.window.background import Worker
from trialrig.launcher.window.question_panel import QuestionPanel
from trialrig.launcher.window.tables import Table
from trialrig.launcher.window.widgets import Notice, button, card, column, label, row

_RESULTS = {"pass": "✓ pass", "warn": "! warning", "fail": "✗ FAIL", "skip": "– skipped"}
_TONES = dict(zip(_RESULTS.values(), ("good", "warn", "bad", "muted"), strict=True))


class CheckPanel(QWidget):
    """`passed` is None until a check of the real devices has run to its end."""

    check_wanted = pyqtSignal(bool)
    ended = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.running = False
        self.passed: bool | None = None
        self.worker, self._stop = Worker(self), threading.Event()
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self.items, self.result = Table(("Result", "Check", "Detail"), _TONES, wrap=True), Notice()
        self.items.while_empty = (
            "The check tries the ports, the markers, the display and the buttons. It gives no shock."
        )
        self.note = label(wrap=True)
        self.question = QuestionPanel(self._answer)
        self._real = button("Check the rig", partial(self.check_wanted.emit, False))
        self._emulated = button("Try it on emulators", partial(self.check_wanted.emit, True))
        self._cancel = button("Cancel", self.cancel)
        buttons = row(self._real, self._emulated, self._cancel, None)
        listing = card("Rig check", buttons, self.result, (self.items, 1), self.note)
        self.setLayout(column((listing, 3), (self.question, 2)))
        self.forget()

    def forget(self) -> None:
        self.passed = None
        self.items.show_rows([])
        self.result.hide()
        self.note.clear()
        self._set_running(False)

    def begin(self, rig: Rig, rehearse: bool, typing_locked: bool) -> None:
        self._typing_locked = typing_locked
        self.forget()
        self._set_running(True)
        self.note.setText("Checking…")
        self._stop, self._answers = threading.Event(), queue.SimpleQueue()
        check = partial(
            check_rig,
            rig,
            rehearse=rehearse,
            on_item=partial(self.worker.in_window, self._show_item),
            on_note=partial(self.worker.in_window, self.note.setText),
            ask=self._ask,
            stop=self._stop,
        )
        self.worker.run(check, partial(self._show_result, rehearse), partial(self._end, "bad"))

    def cancel(self) -> None:
        self._stop.set()
        self._answers.put(None)

    def _ask(self, text: str, answers: Sequence[str]) -> str | None:
        """On the check's thread."""
        if self._stop.is_set():
            return None
        question = {
            "t_ns": time.perf_counter_ns(),
            "text": text,
            "answers": answers,
            "topic": "",
            "details": {"entry": "number"},
        }
        self.worker.in_window(self.question.ask, question, self._typing_locked, None)
        return self._answers.get()

    def _answer(self, question: Record, answer: str) -> None:
        self.question.ask(None, True, None)
        self._answers.put(answer)

    def _show_item(self, item: Item) -> None:
        self.items.add_rows([(_RESULTS[item.status], item.name, item.detail)])
        self.items.scrollToBottom()

    def _show_result(self, rehearse: bool, check: RigCheck) -> None:
        failed = sum(item.status == "fail" for item in check.items)
        if self._stop.is_set():
            self._end("info", "The check was cancelled.")
            return
        self.passed = None if rehearse else check.passed
        if not check.passed:
            self._end(
                "bad", f"{failed} of {len(check.items)} checks failed. Mend what they name, and check again."
            )
        elif rehearse:
            self._end("warn", "Nothing failed on the emulators. That says nothing about the real devices.")
        else:
            self._end("good", "Nothing failed.")

    def _end(self, tone: str, text: str) -> None:
        self.question.ask(None, True, None)
        self.result.say(text, tone)
        self.note.clear()
        self._set_running(False)
        self.ended.emit()

    def _set_running(self, running: bool) -> None:
        self.running = running
        if running:
            self.setFocus()
        for widget in (self._real, self._emulated):
            widget.setEnabled(not running)
        self._cancel.setVisible(running)
