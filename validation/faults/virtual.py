"""Whole-length sessions on the virtual clock, cut at any record, and filed and resumed as live ones are."""

import contextlib
import itertools
import random
from pathlib import Path

from trialrig.analysis.models.players import make_players
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.engine.virtual import VirtualRecorder
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId
from trialrig.experiments.protocols import LoadedProtocol, load_protocol
from trialrig.experiments.shocks.ledgers import binding_of, ledger_path
from trialrig.experiments.shocks.prerequisites import check_can_start, shocking_steps
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.shocks.simulated import GuardedLink
from trialrig.experiments.simulation import REFRESH_HZ, emulated_rig, emulated_scanner, simulate_session
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.spool import deliver_all
from trialrig.hardware.shock.ledger import DiskLedger
from validation.faults.checks import Start, Tally, check_session
from validation.faults.protocols import Moment, draw_moments, write_protocol

FAULTS = ("cut between records", "cut within a line", "cut, with zeros after", "aborted", "device lost")
_FAULTS_A_SESSION = 15
# The times, and what follows from cancelled shocks or from a ship that was stopped in a belt.
_MAY_DIFFER = {"rt", "due", "shocks_due", "shocks_delivered", "shock_current", "pain_rating"}
_MAY_DIFFER |= {"position", "hits", "health", "score"}


class _Cut(BaseException):
    """Ends the session where it stands: no handler of the product's sees it."""


class _DoomedRecorder(VirtualRecorder):
    def __init__(self, booking: Booking, start: Start, moment: Moment | None, rng: random.Random) -> None:
        plan = booking.plan
        self.autopilot = Autopilot(plan.rig, plan.seed, make_players(plan))
        super().__init__(REFRESH_HZ, self.autopilot, emulated_scanner(plan))
        self.tail = b""
        self.load_pulses: list[object] = []
        self._start, self._moment, self._rng = start, moment, rng
        self._saved = {(name, trial["row"]) for name in plan.steps for trial in booking.progress.trials(name)}

    def send(self, *records: Record) -> None:
        start = self._start
        if start.struck and str(start.fault).startswith("cut"):
            raise _Cut
        for record in records:
            self._witness(record)
        if self._moment and any(self._moment.has_come(record, len(self._saved)) for record in records):
            self._moment, start.struck, start.shocks_before_fault = None, True, len(self.load_pulses)
            self._strike(records)
        super().send(*records)

    def _witness(self, record: Record) -> None:
        start = self._start
        match record:
            case {"type": "trial", "step": step, "row": row}:
                self._saved.add((step, row))
            case {"type": "marker", "code": code}:
                start.marker_codes.append(code)
            case {"type": "pulse", "t_ns": t_ns}:
                start.scanner_pulses_ns.append(t_ns)
            case {"type": "question", "topic": "shock_dial" | "shock_go", "details": details}:
                start.shocks_allowed += details.get("shocks", 1)

    def _strike(self, records: tuple[Record, ...]) -> None:
        fault = self._start.fault
        if fault in ("aborted", "device lost"):
            abort = {"type": "command", "t_ns": self.display.now_ns(), "command": "abort"}
            self.autopilot.queue(abort | ({"by": "operator"} if fault == "aborted" else {"reason": fault}))
            return
        if fault != "cut between records":
            lines = encode(records)
            self.tail = lines[: self._rng.randrange(len(lines))] + b"\0" * 300 * ("zeros" in str(fault))
        raise _Cut


def _play(booking: Booking, start: Start, moment: Moment | None, rng: random.Random) -> bool:
    """Give whether the session is finished."""
    plan, root = booking.plan, booking.study.root
    check_can_start(plan, booking.progress, root)
    start.part = booking.part
    recorder = _DoomedRecorder(booking, start, moment, rng)
    with contextlib.ExitStack() as stack:
        link: GuardedLink | VirtualRecorder = recorder
        if shocking_steps(plan.protocol):
            ledger = DiskLedger(ledger_path(root, plan.who.participant, plan.way), binding_of(plan, root))
            stack.callback(ledger.close)
            link = GuardedLink(plan, recorder, recorder.display, recorder.autopilot, ledger)
            recorder.load_pulses = link.load.pulses
        with contextlib.suppress(_Cut):
            Session(plan, booking.progress, Stage(recorder.display, link, recorder.autopilot), {}).play()
    start.shocks = len(recorder.load_pulses)
    booking.local_journal.write_bytes(encode([plan.header(booking.part), *recorder.records]) + recorder.tail)
    booking.close()
    ended = any(record.get("status") == "finished" for record in recorder.records)
    return ended or recorder.tail.rstrip(b"\0").endswith(b'"status":"finished"}')


def _logs(records: list[Record]) -> dict[tuple[str, int], Record]:
    return {(record["step"], record["row"]): record["log"] for record in records if record["type"] == "trial"}


def _session(
    loaded: LoadedProtocol, study: Study, who: SessionId, count: int, rng: random.Random, tally: Tally
) -> None:
    booking, groups = Booking(study, who), loaded.protocol.groups
    booking.plan_new(loaded, emulated_rig(), "rehearsal", rng.randrange(10**6), rng.choice(groups or [None]))
    unbroken = simulate_session(booking.plan, make_players(booking.plan))
    starts = []
    for moment in [*draw_moments(unbroken, count, rng), None]:
        starts.append(Start(rng.choice(FAULTS) if moment else None))
        if _play(booking, starts[-1], moment, rng) or not moment:
            break
        booking = Booking(study, who)
        booking.plan_resume(loaded, None, "rehearsal", None)
    tally.misses += map(str, deliver_all())
    write_record(study.root, who, "rehearsal")
    expected = _logs(unbroken)
    for row, log in _logs(check_session(study.root, who.participant, starts, unbroken, tally)).items():
        if other := [key for key in log.keys() - _MAY_DIFFER if log[key] != expected[row].get(key)]:
            tally.misses.append(
                f"{study.root.name}, {who}: {row} differs from an unbroken session in {other}"
            )
            break


def interrupt_virtually(name: str, folder: Path, count: int, rng: random.Random) -> Tally:
    tally, loaded, study = (
        Tally(),
        load_protocol(write_protocol(name, folder)),
        Study(folder / f"virtual {name}"),
    )
    for number in itertools.count(1):
        if (left := count - tally.faults.total()) <= 0:
            break
        _session(loaded, study, SessionId(f"{number:02}", "1"), min(left, _FAULTS_A_SESSION), rng, tally)
    return tally
