"""The presentation process: opens the participant's window and plays the session in it."""

import contextlib
import gc
import signal
import threading
import time
from collections.abc import Callable, Mapping

from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Player, Record
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.plan import Plan
from trialrig.experiments.processes.fingers import Fingers, FingersAutopilot
from trialrig.experiments.progress import Barred, Progress
from trialrig.experiments.tasks import find_class
from trialrig.hardware.emulators.remote import Remote
from trialrig.hardware.pipes import GONE, Pipe
from trialrig.stimulus.drawing import Drawing, SessionDrawing

MakePlayers = Callable[[Plan], Mapping[str, Player]]


class _RecorderGone(BaseException):
    """Nothing more can be recorded, so nothing more may be shown."""


class RecorderLink:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._sending = threading.Lock()

    def send(self, *records: Record) -> None:
        try:
            if records:
                with self._sending:
                    self._pipe.send(list(records))
        except GONE:
            raise _RecorderGone from None

    def send_from_thread(self, record: Record) -> None:
        """It is for the frame loop to notice that the recorder is gone."""
        with contextlib.suppress(_RecorderGone):
            self.send(record)

    def await_word(self) -> None:
        try:
            self._pipe.recv()
        except GONE:
            raise _RecorderGone from None

    def poll(self) -> list[Record]:
        records = []
        try:
            while self._pipe.poll():
                records += self._pipe.recv()
        except GONE:
            raise _RecorderGone from None
        return records

    def close(self) -> None:
        with self._sending:
            self._pipe.close()


def make_drawings(plan: Plan) -> dict[str | None, Drawing]:
    drawings: dict[str | None, Drawing] = {None: SessionDrawing(plan.protocol.texts)}
    for name, step in plan.steps.items():
        drawings[name] = find_class(step.task.settings.task, "drawing", Drawing)(
            step.task.settings, step.rows
        )
    return drawings


def needs_vsync(plan: Plan) -> bool:
    """Whether onsets will be set against another machine's clock, or against a shock."""
    steps = plan.steps.values()
    marks = bool(plan.rig.markers) and any(any(step.marker_codes.values()) for step in steps)
    shocks = any(getattr(step.task.settings, "shocks", False) for step in steps)
    return plan.way == "live" and (marks or shocks or any(segment.scanned for segment in plan.segments))


def present(
    header: Record,
    progress: Progress,
    barred: Barred | None,
    make_players: MakePlayers | None,
    emulators: Remote | None,
    recorder: Pipe,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with contextlib.suppress(_RecorderGone):
        _present(Plan.from_header(header), progress, barred, make_players, emulators, recorder)


def _present(
    plan: Plan,
    progress: Progress,
    barred: Barred | None,
    make_players: MakePlayers | None,
    emulators: Remote | None,
    recorder: Pipe,
) -> None:
    from trialrig.stimulus.window import Window

    link = RecorderLink(recorder)
    drawings = make_drawings(plan)
    fingers = Fingers(emulators) if emulators else None
    # No window opens unless every device has.
    link.await_word()
    try:
        autopilot = FingersAutopilot(plan, make_players(plan), fingers) if make_players else None
        window = Window(
            plan.rig,
            plan.protocol,
            list(drawings.values()),
            needs_vsync(plan),
            fingers.hold if fingers else None,
        )
    except InputError as refusal:
        link.send({"type": "refusal", "message": str(refusal)})
        return
    # A full collection of PsychoPy's many objects would cost several frames.
    gc.collect()
    gc.freeze()
    # The pipe closes first, so that the session is filed and this process ended even if the window hangs.
    with contextlib.closing(window), contextlib.closing(link):
        link.send({"type": "display", "t_ns": time.perf_counter_ns(), **window.description})
        link.await_word()
        window.report_keys_at_once(link.send_from_thread)
        stage = Stage(window, link, autopilot)
        try:
            Session(plan, progress, stage, drawings).play(barred)
        except Exception as failure:
            stage.record("session_end", status="interrupted", reason=f"{type(failure).__name__}: {failure}")
            raise
