"""Plays a session on a virtual clock, through the same engine as a live one."""

from collections.abc import Mapping

from trialrig.config.rig import Rig, Scanner
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Player, Record
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.engine.virtual import VirtualRecorder
from trialrig.experiments.plan import Plan
from trialrig.experiments.progress import Progress
from trialrig.hardware.scanner_emulator import ScannerEmulator

REFRESH_HZ = 60.0


def emulated_rig() -> Rig:
    """The room of a simulation, or of a rehearsal that names no rig: it suits every protocol."""
    return Rig(name="emulated", scanner=Scanner(pulse="5", dummies_send_pulses=False))


def simulate_session(
    plan: Plan, players: Mapping[str, Player], progress: Progress | None = None
) -> list[Record]:
    """Return the journal's records, without its header."""
    autopilot = Autopilot(plan.rig, plan.seed, players)
    scanner = ScannerEmulator(plan.protocol.scanner, plan.rig.scanner)
    recorder = VirtualRecorder(plan.rig.display.refresh_hz or REFRESH_HZ, autopilot, scanner)
    Session(plan, progress or Progress(), Stage(recorder.display, recorder, autopilot), {}).play()
    return recorder.records
