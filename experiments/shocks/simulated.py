"""The guard in a simulation: the same rules, on the virtual clock, with a ledger that is never saved."""

from pathlib import Path

from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Display, Link, Record
from trialrig.experiments.plan import Plan
from trialrig.experiments.shocks.desk import Desk
from trialrig.experiments.shocks.ledgers import binding_of
from trialrig.experiments.shocks.prerequisites import shocking_steps
from trialrig.hardware.shock.drivers import Driver
from trialrig.hardware.shock.emulators import DirectPort, emulator_for
from trialrig.hardware.shock.guard import Guard
from trialrig.hardware.shock.ledger import Ledger


class GuardedLink:
    def __init__(
        self, plan: Plan, link: Link, display: Display, autopilot: Autopilot, ledger: Ledger | None = None
    ) -> None:
        stimulator = plan.rig.stimulator
        assert stimulator is not None
        self.load = emulator_for(stimulator, display.now_ns)
        self._link = link
        self._autopilot = autopilot
        ledger = ledger or Ledger(binding_of(plan, Path()), lambda: display.now_ns() / 1e9)
        driver = Driver(stimulator.model_copy(update={"settle_s": 0.0}), lambda baud: DirectPort(self.load))
        guard = Guard(stimulator, plan.protocol.shocks, ledger, driver, display.now_ns)
        self._desk = Desk(plan, guard, self._publish, lambda records: link.send(*records))

    def send(self, *records: Record) -> None:
        self._link.send(*records)
        self._follow(list(records))

    def poll(self) -> list[Record]:
        records = self._link.poll()
        self._follow(records)
        return records

    def _follow(self, records: list[Record]) -> None:
        for record in records:
            if work := self._desk.notice(record):
                work()

    def _publish(self, records: list[Record]) -> None:
        # The autopilot's queue wakes the virtual clock, and what it holds is journaled as it arrives.
        for record in records:
            if "called_ns" in record or record["type"] == "command":
                self._autopilot.queue(record)
            else:
                self._link.send(record)


def simulated_link(plan: Plan, link: Link, display: Display, autopilot: Autopilot) -> Link:
    return GuardedLink(plan, link, display, autopilot) if shocking_steps(plan.protocol) else link
