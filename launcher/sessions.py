"""Starts live and rehearsed sessions. The terminal and the window both go through here."""

from collections.abc import Callable
from pathlib import Path

from trialrig.analysis.models.catalogue import SettingError, find_models
from trialrig.analysis.models.players import make_players
from trialrig.config.desktop import check_task_can_open
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig, load_rig
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import SessionId, Way
from trialrig.experiments.processes.operating import Outcome, RunningSession
from trialrig.experiments.protocols import LoadedProtocol, check_rig_suits, load_protocol
from trialrig.experiments.shocks.prerequisites import check_can_start
from trialrig.experiments.simulation import emulated_rig
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.spool import deliver_all
from trialrig.launcher.screens import check_console_stays_in_view


def open_protocol(source: str | Path) -> LoadedProtocol:
    """Load a protocol and check the models that it names, so that a slip shows before any data exist."""
    loaded = load_protocol(source)
    analysis = loaded.protocol.analysis
    wanted: dict[tuple[str, ...], list[str]] = {("analysis", "models"): analysis.models}
    wanted |= {("steps", name, "model"): [step.model] for name, step in loaded.steps.items() if step.model}
    for at, names in wanted.items():
        try:
            find_models(names, analysis.settings)
        except SettingError as failure:
            raise loaded.document.error(("analysis", "settings", *failure.path), failure.problem) from None
        except InputError as failure:
            raise loaded.document.error(at, str(failure)) from None
    return loaded


def open_rig(rig: str | Path | Rig | None, rehearse: bool) -> Rig:
    given = emulated_rig() if rehearse and rig is None else rig
    return given if isinstance(given, Rig) else load_rig(given)


def start_session(
    protocol: str | Path,
    study: str | Path,
    participant: str,
    session: str = "1",
    *,
    rig: str | Path | Rig | None = None,
    seed: int | None = None,
    group: str | None = None,
    rehearse: bool = False,
    autopilot: bool = False,
    resume: bool = False,
    pilot: bool = False,
    screens: int | None = None,
    notify: Callable[[str], None] = lambda notice: None,
) -> RunningSession:
    """Check all that can be checked, then start the recorder and the participant's window.

    `screens` is how many this computer has, if the operator's console is on one of them.
    """
    if autopilot and not rehearse:
        raise InputError("--autopilot needs --rehearse: a model never plays a live session.")
    who, loaded = SessionId.checked(participant, session), open_protocol(protocol)
    way: Way = "rehearsal" if rehearse else "live"
    room = open_rig(rig, rehearse)
    if not resume:
        check_rig_suits(loaded.protocol, room)
    for undelivered in deliver_all():
        notify(str(undelivered))
    booking = Booking(Study(study), who)
    try:
        if resume:
            booking.plan_resume(loaded, room if rig else None, way, seed)
            if pilot and not booking.study.is_pilot(who):
                raise InputError(
                    f"Session {who} did not begin as a pilot. Mark it with `trialrig pilot` first."
                )
        else:
            booking.plan_new(loaded, room, way, seed, group, pilot)
        check_console_stays_in_view(booking.plan, screens)
        check_can_start(booking.plan, booking.progress, booking.study.root)
        check_task_can_open()
        for notice in booking.notices:
            notify(notice)
        return RunningSession(booking, make_players if autopilot else None)
    except BaseException:
        booking.close()
        raise


def follow(running: RunningSession, on_record: Callable[[Record], None] = lambda record: None) -> Outcome:
    """Wait for a session to end and file it. An error in `on_record` aborts the session first."""
    try:
        for record in running.records():
            on_record(record)
    except BaseException:
        running.command("abort", reason="the operator's program failed")
        running.finish()
        raise
    return running.finish()
