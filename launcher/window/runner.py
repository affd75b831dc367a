"""Starts a session and follows it on a thread, handing its records to the window twenty times a second."""

import queue
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QGuiApplication

from trialrig.config.rig import Rig, load_rig
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import SessionId
from trialrig.experiments.processes.operating import Outcome, RunningSession
from trialrig.experiments.simulation import emulated_rig
from trialrig.experiments.study.booking import computer_token
from trialrig.experiments.study.folder import Study, require_study
from trialrig.experiments.study.participants import enrol, next_rehearsal_id
from trialrig.experiments.study.spool import deliver_all
from trialrig.launcher.watching import Watch
from trialrig.launcher.window.background import Worker, in_plain_words

_REFRESH_MS = 50
_REHEARSAL_WINDOW_PX = (640, 480)


@dataclass(frozen=True)
class Request:
    """A rehearsal with no `who` gets an id of its own. An empty `rig` is the keyboard."""

    study: Study
    protocol: str
    rig: str
    who: SessionId | None = None
    demographics: Mapping[str, str] = field(default_factory=dict)
    group: str | None = None
    rehearse: bool = False
    autopilot: bool = False
    resume: bool = False
    titrate: bool = False
    pilot: bool = False


def beside_this_window(rig: Rig, screens: int) -> Rig:
    """For a rehearsal on one screen, where the full screen would hide the console."""
    if screens > 1 or rig.display.window_px:
        return rig
    display = rig.display.model_copy(update={"monitor": 1, "window_px": _REHEARSAL_WINDOW_PX})
    return rig.model_copy(update={"display": display})


def _start(request: Request, screens: int, notify: Callable[[str], None]) -> tuple[RunningSession, Watch]:
    # These bring in the models, which would double the time that the window takes to open.
    from trialrig.launcher.sessions import start_session
    from trialrig.launcher.titrating import start_titration

    require_study(study := request.study)
    who = SessionId.checked(*(request.who or (next_rehearsal_id(study), "1")))
    rig = load_rig(request.rig or None)
    if request.rehearse:
        rig = beside_this_window(rig if request.rig else emulated_rig(), screens)
    else:
        enrol(study, who.participant, request.demographics, computer_token())
    where = (request.protocol, study.root, who.participant, who.session)
    earlier = None
    if request.titrate:
        running = start_titration(*where, rig=rig, rehearse=request.rehearse, screens=screens)
    else:
        if request.resume:
            deliver_all()
            earlier = study.read(who)
        running = start_session(
            *where,
            rig=rig,
            group=request.group,
            rehearse=request.rehearse,
            autopilot=request.autopilot,
            resume=request.resume,
            pilot=request.pilot,
            screens=screens,
            notify=notify,
        )
    return running, Watch(running.plan, earlier)


class Runner(QObject):
    began = pyqtSignal(object, object)
    arrived = pyqtSignal(list)
    noticed = pyqtSignal(str)
    ended = pyqtSignal(object)
    refused = pyqtSignal(str)

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self.busy = False
        self.request: Request | None = None
        self.running: RunningSession | None = None
        self._worker = worker
        self._records: queue.SimpleQueue[Record] = queue.SimpleQueue()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._hand_over)

    def start(self, request: Request) -> None:
        self.busy, self.request = True, request
        starting = partial(_start, request, len(QGuiApplication.screens()), self.noticed.emit)
        self._worker.run(starting, self._begin, partial(self._end, self.refused.emit))

    def _begin(self, started: tuple[RunningSession, Watch]) -> None:
        from trialrig.launcher.outline import trial_durations_s

        running, watch = started
        assert self.request is not None
        self.running, self.request = running, replace(self.request, who=running.plan.who)
        # No daemon: whatever becomes of the window, the session is filed before the process ends.
        threading.Thread(target=self._follow, args=[running]).start()
        self._timer.start(_REFRESH_MS)
        self.began.emit(running, watch)
        # The session does not need this estimate, so a failure only leaves the time left blank.
        self._worker.run(
            partial(trial_durations_s, running.plan), partial(setattr, watch, "expected_s"), lambda why: None
        )

    def _follow(self, running: RunningSession) -> None:
        from trialrig.launcher.sessions import follow

        try:
            outcome: Outcome = follow(running, self._records.put)
        except Exception as failure:
            self._worker.in_window(self._end, self.refused.emit, in_plain_words(failure))
        else:
            self._worker.in_window(self._end, self.ended.emit, outcome)

    def _hand_over(self) -> None:
        self.arrived.emit([self._records.get() for _ in range(self._records.qsize())])

    def _end(self, tell: Callable[[object], None], result: object) -> None:
        if self.running:
            self._timer.stop()
            self._hand_over()
        self.busy, self.running = False, None
        tell(result)
