"""Plays a session on a virtual clock, through the same engine as a live one."""

from collections.abc import Iterable, Mapping

from trialrig.config.devices import TriggerBox
from trialrig.config.rig import Rig, Scanner
from trialrig.config.shocks import emulated_stimulator
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Player, Record
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.engine.virtual import VirtualRecorder
from trialrig.experiments.plan import Plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.shocks.simulated import simulated_link
from trialrig.hardware.clockwork import Timed
from trialrig.hardware.pulses import PulseWatch
from trialrig.hardware.scanner_emulator import ScannerEmulator, ScannerFault

REFRESH_HZ = 60.0


def emulated_rig() -> Rig:
    """The room of a simulation, or of a rehearsal that names no rig: it suits every protocol."""
    return Rig(
        name="emulated",
        scanner=Scanner(pulse="5", dummies_send_pulses=False),
        markers=[TriggerBox(port="emulated-markers")],
        stimulator=emulated_stimulator(),
    )


def emulated_scanner(plan: Plan, faults: Iterable[ScannerFault] = ()) -> list[Timed]:
    """With the watch on its pulses. Empty if the session has no scanner."""
    if (sequence := plan.protocol.scanner) and (scanner := plan.rig.scanner):
        return [ScannerEmulator(sequence, scanner, faults), PulseWatch(sequence, scanner)]
    return []


def simulate_session(
    plan: Plan,
    players: Mapping[str, Player],
    progress: Progress | None = None,
    scanner_faults: Iterable[ScannerFault] = (),
) -> list[Record]:
    """Return the journal's records, without its header."""
    autopilot = Autopilot(plan.rig, plan.seed, players)
    timed = emulated_scanner(plan, scanner_faults)
    recorder = VirtualRecorder(plan.rig.display.refresh_hz or REFRESH_HZ, autopilot, timed)
    link = simulated_link(plan, recorder, recorder.display, autopilot)
    Session(plan, progress or Progress(), Stage(recorder.display, link, autopilot), {}).play()
    return recorder.records
