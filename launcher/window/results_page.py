"""After a session: how it went, what is to be paid, and the analysis of the study."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFileDialog, QProgressBar, QWidget

from trialrig.experiments.payment import payments_due
from trialrig.experiments.plan import Plan
from trialrig.experiments.processes.operating import Outcome
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.logbook import add_to_logbook
from trialrig.launcher.watching import Watch
from trialrig.launcher.window.background import Command
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.runner import Request
from trialrig.launcher.window.tables import Table
from trialrig.launcher.window.typing_pad import TypingPad
from trialrig.launcher.window.widgets import Notice, button, card, column, holder, label, row, scrolling

_OK, _CHECK = "✓ ok", "! check"


class ResultsPage(QWidget):
    def __init__(
        self, desk: Desk, notice: Notice, resume: Callable[[], object], next_participant: Callable[[], object]
    ) -> None:
        super().__init__()
        self._desk, self._notice, self._resume = desk, notice, resume
        self._last: tuple[Study, Plan] | None = None
        self.ending = Notice()
        self.verdict = Table(("Result", "Run", "Finding"), {_OK: "good", _CHECK: "warn"}, wrap=True)
        self.payment, self._payment_hint = label("", "title", wrap=True), label("", "hint", wrap=True)
        self.note = TypingPad("Add", self._add_note)
        self.note.begin(locked=False)
        self.note.field.setPlaceholderText("Write no names")
        self._record = button("Open the shock record", self._open_shock_record)
        self._payment_card = card("Payment due", self.payment, self._payment_hint)
        self._note_card = card("Note for the logbook", self.note, self._record)

        # An analysis or an export, one at a time.
        self.analysis, self._doing = Command(self), ""
        self.analysis.said.connect(self._show_progress)
        self.analysis.succeeded.connect(self._done)
        self.analysis.failed.connect(lambda why: self._idle(f"The {self._doing} failed. {why}"))
        self.progress, self.status = QProgressBar(), label("", "hint", wrap=True)
        self.progress.setTextVisible(False)
        self.analyse = button("", self._toggle_analysis, "primary")
        self._report = button("Open the report", lambda: _open(self._report_file()))
        self._export = button("Export for sharing…", self._choose_export)
        analysis = card(
            "Whole study", row(self.analyse, self._report), self.progress, self.status, self._export
        )

        right = scrolling(holder(column(self._payment_card, self._note_card, analysis, None)))
        right.setFixedWidth(340)
        right.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        middle = row((card("Verdict", (self.verdict, 1)), 1), right)
        self.setLayout(
            column(self.ending, (middle, 1), row(None, button("Next participant", next_participant)))
        )
        desk.study_opened.connect(self.clear)
        self.clear()

    def show_ending(self, request: Request, watch: Watch, outcome: Outcome) -> None:
        plan = watch.plan
        self._turn_to((request.study, plan))
        self.verdict.while_empty = "There was no run of a task to judge."
        which = f"The {'pilot' if request.pilot else plan.way} session {plan.who.session} of {plan.who.participant}"
        unfiled = " ".join(map(str, outcome.undelivered))
        if request.titrate:
            ended = "is over" if outcome.status == "finished" else f"was {outcome.status}: {outcome.reason}"
            working_ma = watch.shocks["working_ma"] if watch.shocks else None
            level = f"The working level is {working_ma:g} mA" if working_ma else "There is no working level"
            text = f"The titration of {plan.who.participant} {ended}. {level}. The session starts from F3."
            self.ending.say(text, "good" if working_ma else "warn")
        elif outcome.status == "finished":
            self.ending.say(
                f"{which} is finished. {unfiled or 'It is filed in the study.'}", "bad" if unfiled else "good"
            )
        else:
            text = f"{which} was {outcome.status}: {outcome.reason}. Its finished trials are saved. {unfiled}"
            self.ending.say(text, "warn" if outcome.status == "aborted" else "bad", {"Resume": self._resume})
        findings = [
            (_OK if finding.ok else _CHECK, run, finding.text)
            for run, verdict in zip(_run_names(watch), watch.verdicts, strict=True)
            for finding in verdict["findings"]
        ]
        self.verdict.show_rows(sorted(findings, key=lambda cells: cells[0] == _OK))
        due = payments_due(plan, watch.progress)
        self.payment.setText(" + ".join(map(str, due)) or "None")
        hint = "For the trials so far." if outcome.status != "finished" else "For the whole session."
        self._payment_hint.setText(hint if due else "No step of this protocol has paid anything.")
        self._record.setVisible(watch.shocks is not None)
        self._payment_card.setVisible(not request.titrate)
        self._note_card.show()

    def clear(self) -> None:
        self.verdict.while_empty = "How each run went appears here after a session."
        self._turn_to(None)
        self.analysis.cancel()
        self.verdict.show_rows([])
        self.ending.hide()
        for part in (self._payment_card, self._note_card):
            part.hide()
        self._idle("Fits the protocol's models to all sessions, and opens the report.")

    def _turn_to(self, session: tuple[Study, Plan] | None) -> None:
        """A note that was typed but not added is about the session before."""
        self.note.enter()
        self._last = session

    def _add_note(self, text: str) -> None:
        if self._last:
            study, plan = self._last
            told = "The note is in the study's sourcedata/logbook.tsv."
            noting = partial(add_to_logbook, study, plan.who, "note", text)
            self._desk.worker.run(
                noting, lambda _: self._notice.report(told, "good"), partial(self._keep_note, text)
            )

    def _keep_note(self, text: str, why: str) -> None:
        self.note.field.setText(text)
        self._notice.report(why)

    def _open_shock_record(self) -> None:
        if self._last:
            study, plan = self._last
            self._desk.worker.run(partial(write_record, study.root, plan.who, plan.way), _open)

    def _report_file(self) -> Path | None:
        return self._desk.study.root / "derivatives/trialrig/report.html" if self._desk.study else None

    def stop_commands(self) -> None:
        if self.analysis.running:
            self.analysis.cancel()
            self._idle(f"The {self._doing} was stopped.")

    def _toggle_analysis(self) -> None:
        if self.analysis.running:
            self.stop_commands()
        elif self._desk.study:
            self._begin("analysis", "analyse", str(self._desk.study.root))

    def _choose_export(self) -> None:
        if study := self._desk.study:
            offered = f"{study.root}-shared"
            if name := QFileDialog.getSaveFileName(self, "Name a new folder for the copy", offered)[0]:
                self._begin("export", "export", str(study.root), "--out", name)

    def _begin(self, doing: str, *command: str) -> None:
        self._doing = doing
        self.analysis.start(*command)
        self.analyse.setText("Stop")
        for one in (self._report, self._export):
            one.setEnabled(False)
        self.progress.show()
        self._show_progress("Starting")

    def _show_progress(self, message: str) -> None:
        self.status.setText(message[:200])
        count = re.search(r"\b([0-9]{1,9}) of ([0-9]{1,9})\b", message)
        self.progress.setRange(0, int(count[2]) if count else 0)
        self.progress.setValue(int(count[1]) if count else 0)

    def _done(self, printed: str) -> None:
        *left_out, written = printed.splitlines()
        if self._doing == "export":
            self._idle("The copy is written.")
            self._notice.report(" ".join([f"The copy for sharing is in {written}.", *left_out]), "info")
        else:
            self._idle("The report is written.")
            _open(Path(written))

    def _idle(self, status: str) -> None:
        self.status.setText(status)
        self.progress.hide()
        self.analyse.setText("Analyse")
        self._export.setEnabled(True)
        self._report.setEnabled(False)
        if file := self._report_file():
            # A share that hangs must not hold the window up.
            self._desk.worker.run(
                file.exists, lambda there: self._report.setEnabled(there and not self.analysis.running)
            )


def _run_names(watch: Watch) -> list[str]:
    """A block that was redone or resumed has several runs, which are told apart."""
    blocks = [f"{verdict['step']} {verdict['block']}" for verdict in watch.verdicts]
    return [
        f"{block}, run {blocks[: at + 1].count(block)}" if blocks.count(block) > 1 else block
        for at, block in enumerate(blocks)
    ]


def _open(file: Path | None) -> None:
    if file:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(file)))
