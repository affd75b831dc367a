"""Titration apart from a session, and the shock record. The terminal and the window both go through here."""

import contextlib
from pathlib import Path

from trialrig.analysis.models.players import make_players
from trialrig.config.desktop import check_task_can_open
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.plan import SessionId, Way
from trialrig.experiments.processes.operating import RunningSession
from trialrig.experiments.protocols import check_rig_suits
from trialrig.experiments.shocks.booking import TitrationBooking, titration_of
from trialrig.experiments.shocks.ledgers import ledger_path, study_key
from trialrig.experiments.shocks.prerequisites import check_can_start
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.folder import Study
from trialrig.hardware.shock.ledger import Binding, DiskLedger
from trialrig.launcher.screens import check_console_stays_in_view
from trialrig.launcher.sessions import open_protocol, open_rig


def start_titration(
    protocol: str | Path,
    study: str | Path,
    participant: str,
    session: str = "1",
    *,
    rig: str | Path | Rig | None = None,
    rehearse: bool = False,
    autopilot: bool = False,
    screens: int | None = None,
) -> RunningSession:
    """Start a titration that a later session of this participant picks up."""
    if autopilot and not rehearse:
        raise InputError("--autopilot needs --rehearse: only a person answers in a live titration.")
    who, loaded = SessionId.checked(participant, session), titration_of(open_protocol(protocol))
    room = open_rig(rig, rehearse)
    check_rig_suits(loaded.protocol, room)
    booking = TitrationBooking(Study(study), who)
    try:
        if (earlier := booking.study.read(who)) and earlier.progress.finished:
            raise InputError(
                f"Session {who} is finished, so it needs no titration. Check the id, or give another --session."
            )
        booking.plan_titration(loaded, room, "rehearsal" if rehearse else "live")
        check_console_stays_in_view(booking.plan, screens)
        check_can_start(booking.plan, booking.progress, booking.study.root)
        check_task_can_open()
        return RunningSession(booking, make_players if autopilot else None)
    except BaseException:
        booking.close()
        raise


def shock_record(
    study: str | Path,
    participant: str,
    session: str = "1",
    *,
    rehearse: bool = False,
    adverse_event: str = "",
) -> Path:
    """Write a session's printable record afresh, adding an adverse event that was reported afterwards."""
    who, root = SessionId.checked(participant, session), Study(study).root
    way: Way = "rehearsal" if rehearse else "live"
    page = write_record(root, who, way)
    if page is None:
        hint = "" if rehearse else " For a rehearsal's, add --rehearse."
        raise InputError(f"There are no {way} shocks on record for {who} in {root}.{hint}")
    if adverse_event.strip():
        binding = Binding(study_key(root, way), who.session, "")
        with contextlib.closing(DiskLedger(ledger_path(root, who.participant, way), binding)) as ledger:
            ledger.write("adverse_event", f"Adverse event, reported afterwards: {adverse_event.strip()}")
        write_record(root, who, way)
    return page
