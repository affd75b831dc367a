"""The guard in the recorder's process. It works on its own thread, so that it never holds up a time stamp."""

import contextlib
import queue
import threading
from collections.abc import Callable
from pathlib import Path

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import Plan
from trialrig.experiments.shocks.desk import Desk, Work
from trialrig.experiments.shocks.ledgers import binding_of, ledger_path
from trialrig.hardware.shock.drivers import Driver, Port
from trialrig.hardware.shock.guard import Guard
from trialrig.hardware.shock.ledger import DiskLedger
from trialrig.hardware.switchboard import Device, Switchboard


class Station(Device):
    """The port stays closed until the operator says that the output is off, and open until they say so again."""

    def __init__(
        self, plan: Plan, study: Path, open_port: Callable[[int], Port], on_output_off: Callable[[], None]
    ) -> None:
        stimulator = plan.rig.stimulator
        assert stimulator is not None
        ledger = DiskLedger(ledger_path(study, plan.who.participant, plan.way), binding_of(plan, study))
        self._plan = plan
        self._on_output_off = on_output_off
        self._guard = Guard(stimulator, plan.protocol.shocks, ledger, Driver(stimulator, open_port))
        self._desk: Desk | None = None
        self._work: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._keep_working, name="shock-guard", daemon=True)

    def start(self, board: Switchboard) -> None:
        self._desk = Desk(self._plan, self._guard, board.publish, board.log)
        self._work.put(self._desk.report)
        self._thread.start()

    def see(self, record: Record) -> None:
        if self._desk and (work := self._desk.notice(record)):
            self._work.put(work)

    def close(self) -> None:
        self._guard.stop("the session ended")
        if self._desk:
            self._work.put(self._desk.end)
            self._thread.join()
        # A port whose device is gone may fail to close.
        with contextlib.closing(self._guard.ledger), contextlib.suppress(OSError):
            self._guard.close()
        if self._desk and self._desk.output_is_off:
            self._on_output_off()

    def _keep_working(self) -> None:
        while self._desk and not self._desk.finished:
            self._work.get()()
