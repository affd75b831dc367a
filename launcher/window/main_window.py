"""The window's frame: the pages, the banner that says what kind of session runs, and STOP."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QCloseEvent, QGuiApplication
from PyQt6.QtWidgets import QApplication, QStackedWidget, QWidget

from trialrig.config.rig import Rig
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import Plan, SessionId
from trialrig.experiments.processes.operating import Outcome, RunningSession
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.logbook import add_to_logbook
from trialrig.launcher.watching import Watch
from trialrig.launcher.window.console import Console
from trialrig.launcher.window.desk import Desk
from trialrig.launcher.window.frame import Banner, SideBar
from trialrig.launcher.window.key_guard import KeyGuard, locks_typing
from trialrig.launcher.window.participant_page import ParticipantPage
from trialrig.launcher.window.results_page import ResultsPage
from trialrig.launcher.window.rig_editor import RigEditor
from trialrig.launcher.window.runner import Request, Runner, beside_this_window
from trialrig.launcher.window.start_page import StartPage
from trialrig.launcher.window.study_page import StudyPage
from trialrig.launcher.window.theme import apply_theme, set_tone
from trialrig.launcher.window.widgets import Notice, column, panel, row

_READ_FIRST = "Read and acknowledge the message above before closing."


class MainWindow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Trialrig")
        self.desk = desk = Desk(self)
        self.runner, self.guard = Runner(self, desk.worker), KeyGuard(self)
        self.notice, self.flag = Notice(), Notice()
        self._flags: list[Record] = []
        self._closing = False

        self.study = StudyPage(desk, self.notice, lambda: self.go(self.participant))
        self.participant = ParticipantPage(desk, lambda: self.go(self.start))
        self.start = StartPage(desk, self.notice, self.participant)
        self.console = Console(self.notice)
        self.results = ResultsPage(desk, self.notice, self._resume, self._next_participant)
        self.rig_editor = RigEditor(desk, self.notice, self.guard, lambda: self.go(self.study))
        self._named = {"Study": self.study, "Participant": self.participant, "Check, start": self.start}
        self._named |= {"Session": self.console, "Results": self.results}
        self.pages = QStackedWidget()
        for page in (*self._named.values(), self.rig_editor):
            self.pages.addWidget(page)

        self.banner = Banner(self._stop_shocks)
        self.side = SideBar(
            self._named, self.go, self.start.rehearse, lambda: self.set_dark(not self.property("dark"))
        )
        self._body = panel(column(self.flag, self.notice, (self.pages, 1), gap_px=8), "page", (10, 8))
        self.setLayout(column(self.banner, (row(self.side, (self._body, 1), gap_px=0), 1), gap_px=0))
        size, screen = QSize(1300, 690), self.screen()
        self.resize(size.boundedTo(screen.availableSize()) if screen else size)
        self._connect()
        hints = QGuiApplication.styleHints()
        system_dark = hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
        self._show_theme(desk.remembered.value("dark", system_dark, bool))
        self.go(self.study)
        desk.restore()

    def _connect(self) -> None:
        desk, runner = self.desk, self.runner
        for failed in (desk.worker.failed, runner.refused):
            failed.connect(self.notice.report)
        for changed in (desk.study_opened, desk.protocol_read, desk.rig_read):
            changed.connect(self._show_state)
        self.study.actions_on.session_chosen.connect(self._select)
        self.study.rig_editor_wanted.connect(lambda: desk.with_rig(self._edit_rig))
        for page in (self.results, self.participant):
            self.study.actions_on.erasing.connect(page.clear)
        self.start.start_wanted.connect(self._start)
        self.start.check.check_wanted.connect(
            lambda rehearse: desk.with_rig(partial(self._check_rig, rehearse))
        )
        self.start.check.ended.connect(self._release)
        runner.began.connect(self._began)
        runner.arrived.connect(self._arrived)
        runner.noticed.connect(lambda text: self.notice.report(text, "warn"))
        runner.ended.connect(self._ended)
        runner.refused.connect(lambda _: self._release(self.start))
        self.guard.scanner_is_typing.connect(self._stop_scanner_typing)
        self.guard.typed_while_locked.connect(self.console.warn_of_typing)
        self.guard.stop = self.banner.stop.animateClick
        application = QApplication.instance()
        assert application is not None
        application.installEventFilter(self.guard)

    @property
    def busy(self) -> bool:
        return self.runner.busy or self.start.check.running

    def go(self, page: QWidget) -> None:
        # The focus rests on the page itself, where a stray key does nothing.
        self.setFocus()
        self.pages.setCurrentWidget(page)
        page.setFocus()
        if self.notice.property("tone") == "good":
            self.notice.hide()
        if page is self.participant and not self.participant.who().participant:
            self.participant.take_next_id()
        elif page is self.study:
            self.desk.refresh()
        self._show_state()

    def set_dark(self, dark: bool) -> None:
        self.desk.remembered.setValue("dark", dark)
        self._show_theme(dark)

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        assert a0 is not None
        if self.runner.busy:
            a0.ignore()
            text = "A session is running. Closing aborts it. Its finished trials are saved, and it can be resumed."
            self.notice.confirm(text, "Abort and close", self._abort_and_close)
        elif self._flags:
            a0.ignore()
            self.notice.report(_READ_FIRST, "info")
        else:
            self.start.check.cancel()
            self.rig_editor.hide()
            for command in (self.study.simulation, self.results.analysis, self.rig_editor.finder):
                command.cancel()
            for part in (self.start.check.worker, self.rig_editor.worker, self.desk):
                part.close()
            if application := QApplication.instance():
                application.removeEventFilter(self.guard)

    def _show_theme(self, dark: bool) -> None:
        apply_theme(self, dark)
        self.side.show_theme(dark)

    def _show_state(self) -> None:
        desk, running, request = self.desk, self.runner.running, self.runner.request
        ready = desk.protocol is not None and desk.rig is not None
        possible = {self.study: True, self.participant: ready, self.start: desk.rig is not None}
        possible |= {self.results: desk.study is not None}
        open_pages = [page for page, can in possible.items() if can and not self.busy]
        self.side.show_pages(open_pages, self.pages.currentWidget(), can_rehearse=ready and not self.busy)
        self.start.starters.setEnabled(not self.busy)
        self.start.check.setEnabled(not self.runner.busy)
        self.guard.shortcuts = self.side.shortcuts() | (self.console.shortcuts() if running else {})
        rig = running.plan.rig if running else desk.rig or Rig()
        self.guard.stop_key, self.guard.pulse_key = rig.stop_key, rig.scanner.pulse if rig.scanner else ""
        way = ""
        if request and self.runner.busy:
            way = "rehearsal" if request.rehearse else "pilot" if request.pilot else "live"
        chosen = [desk.study.root.name if desk.study else "", desk.protocol.name if desk.protocol else ""]
        self.banner.show_state(
            way, running.plan if running else None, list(filter(None, chosen)), self.guard.stop_key
        )
        for part in (self._body, self.side):
            set_tone(part, way)

    def _hold(self, rig_keys: Collection[str]) -> None:
        self.guard.rig_keys = rig_keys
        self._show_state()

    def _release(self, page: QWidget | None = None) -> None:
        self.guard.rig_keys = ()
        kind, unsent = self.console.end()
        if unsent and self.console.watch and self.desk.study:
            self.desk.worker.run(partial(_file_late, self.desk.study, self.console.watch.plan, kind, unsent))
        self.go(page or self.start)
        self.desk.refresh()
        if self._closing:
            self._closing = False
            self.close()

    def _stop_scanner_typing(self) -> None:
        if self.notice.isHidden():
            self.notice.report("The scanner is running. Its pulses are kept out of the fields.", "info")

    def _select(self, who: SessionId) -> None:
        if self.desk.protocol is None:
            self.notice.report("Choose the protocol first.", "info")
        else:
            self.participant.select(who)
            self.go(self.participant)

    def _next_participant(self) -> None:
        self.participant.clear()
        self.go(self.participant if self.desk.protocol else self.study)

    def _edit_rig(self, rig: Rig) -> None:
        if not self.busy:
            self.rig_editor.begin(rig)
            self.go(self.rig_editor)

    def _check_rig(self, rehearse: bool, rig: Rig) -> None:
        if not self.busy:
            screens, keys = len(QGuiApplication.screens()), rig.keyboard_keys(rehearse)
            self.start.check.begin(
                beside_this_window(rig, screens) if rehearse else rig, rehearse, locks_typing(keys)
            )
            self._hold(keys)

    def _start(self, request: Request) -> None:
        if not self.busy:
            self.notice.hide()
            # They would compete with the participant's display for the processor.
            self.results.stop_commands()
            self.setFocus()
            self.runner.start(request)
            self._show_state()

    def _resume(self) -> None:
        if request := self.runner.request:
            # The rig may have been mended since.
            self._start(replace(request, resume=True, rig=self.desk.rig_source))

    def _began(self, running: RunningSession, watch: Watch) -> None:
        keys = running.plan.rig.keyboard_keys(running.plan.way == "rehearsal")
        self._hold(keys)
        self._flags = list({flag["t_ns"]: flag for flag in [*self._flags, *running.earlier_flags]}.values())
        self._show_flag()
        self.go(self.console)
        self.console.begin(running, watch, keys)
        if self._closing:
            running.command("abort")

    def _arrived(self, records: list[Record]) -> None:
        flags = [record for record in records if record["type"] == "flag"]
        # This alarm comes as the console goes, and must stay in view.
        flags += [one | {"text": one["message"]} for one in records if one.get("kind") == "output_on"]
        if flags:
            self._flags += flags
            self._show_flag()
        self.console.take(records)

    def _show_flag(self) -> None:
        if self._flags:
            self.flag.say(self._flags[0]["text"], "bad", {"Acknowledge": self._acknowledge})

    def _acknowledge(self) -> None:
        flag = self._flags.pop(0)
        if self.notice.text.text() == _READ_FIRST:
            self.notice.hide()
        if running := self.runner.running:
            running.command("acknowledge", flag=flag["t_ns"])
        self._show_flag()

    def _ended(self, outcome: Outcome) -> None:
        assert self.runner.request and self.console.watch
        self._closing = self._closing and not outcome.undelivered
        self.notice.hide()
        self.results.show_ending(self.runner.request, self.console.watch, outcome)
        self._release(self.results)

    def _stop_shocks(self) -> None:
        if running := self.runner.running:
            running.command("stop_shocks")
        else:
            self.notice.report("No session is running in this window, so it commands no shocks.", "info")

    def _abort_and_close(self) -> None:
        self._closing = True
        if running := self.runner.running:
            running.command("abort")
        elif not self.runner.busy:
            self._closing = False
            self.close()


def _file_late(study: Study, plan: Plan, kind: str, text: str) -> None:
    """The journal closed while this was being typed."""
    from trialrig.launcher.titrating import shock_record

    add_to_logbook(study, plan.who, kind, text)
    if kind == "adverse_event":
        shock_record(study.root, *plan.who, rehearse=plan.way == "rehearsal", adverse_event=text)
