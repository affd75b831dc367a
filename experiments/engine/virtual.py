"""The display and the recorder of a simulation: a virtual clock and a list."""

from collections.abc import Callable, Sequence

from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Record, Screen
from trialrig.hardware.clockwork import Timed


class VirtualDisplay:
    """Flips on a perfect grid, and jumps to the last frame before something happens."""

    def __init__(self, refresh_hz: float, next_events_ns: Callable[[], list[int | None]]) -> None:
        self.period_ns = round(1e9 / refresh_hz)
        self._next_events_ns = next_events_ns
        self._now_ns = 0

    def now_ns(self) -> int:
        return self._now_ns

    def prepare(self, screen: Screen) -> None:
        pass

    def flip(self, screen: Screen, elapsed_s: float, is_onset: bool) -> int:
        self._now_ns += self.period_ns
        return self._now_ns

    def skip_idle(self, last_flip_ns: int, deadline_ns: int | None) -> int:
        wakes_ns = [t_ns for t_ns in self._next_events_ns() if t_ns is not None]
        if deadline_ns is not None:
            wakes_ns.append(deadline_ns - self.period_ns * 3 // 2)
        if not wakes_ns:
            raise RuntimeError("The simulation waits for something that will never happen.")
        self._now_ns += max(0, (min(wakes_ns) - self._now_ns - 1) // self.period_ns) * self.period_ns
        return self._now_ns

    def poll(self) -> list[Record]:
        return []


class VirtualRecorder:
    """Keeps the records in memory, and runs the emulated scanner and its watch on the virtual clock."""

    def __init__(self, refresh_hz: float, autopilot: Autopilot, timed: Sequence[Timed]) -> None:
        self.records: list[Record] = []
        self.display = VirtualDisplay(
            refresh_hz, lambda: [autopilot.next_event_ns(), *(part.next_ns for part in timed)]
        )
        self._timed = timed

    def send(self, *records: Record) -> None:
        self.records += records
        for part in self._timed:
            for record in records:
                part.follow(record)

    def poll(self) -> list[Record]:
        arrived = []
        for part in self._timed:
            if records := part.due(self.display.now_ns()):
                self.send(*records)
                arrived += records
        return arrived
