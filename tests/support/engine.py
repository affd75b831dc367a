"""Plans from YAML text, and a display with an imperfect clock for the engine to run against."""

import heapq
import itertools
import tempfile
from pathlib import Path

import numpy as np

from trialrig.analysis.models.players import make_players
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import emulated_rig


def plan_from(text, rig=None, seed=1, **place):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "test.yaml"
        file.write_text(text, encoding="utf-8")
        return make_plan(
            load_protocol(file), rig or emulated_rig(), SessionId("01", "1"), "simulation", seed, **place
        )


class Bench:
    """A monitor and a recorder, frame by frame. `react(bench, record)` plays the world outside."""

    def __init__(self, rate_hz=60.0, believed_hz=None, drop_share=0.0, react=None):
        self.true_period_ns = 1e9 / rate_hz
        self.period_ns = round(1e9 / (believed_hz or rate_hz))
        self.records, self.flips, self.dropped_at_ns = [], [], []
        self._frame, self._work_ns, self._queue, self._ticket = 0, 0, [], itertools.count()
        self._drop_share, self._rng, self._react = drop_share, np.random.default_rng(5), react

    def play(self, plan, autopilot=True, progress=None):
        pilot = Autopilot(plan.rig, plan.seed, make_players(plan)) if autopilot else None
        Session(plan, progress or Progress(), Stage(self, _Link(self), pilot), {}).play()
        return RecordedSession([[plan.header(1), *self.records]])

    def at(self, t_ns, kind, /, **fields):
        heapq.heappush(self._queue, (t_ns, next(self._ticket), {"type": kind, "t_ns": round(t_ns), **fields}))

    def press(self, t_ns, response):
        self.at(t_ns, "press", button=response, response=response)

    def cancel(self, kind):
        self._queue = sorted(entry for entry in self._queue if entry[2]["type"] != kind)

    def of_type(self, kind):
        return [record for record in self.records if record["type"] == kind]

    def now_ns(self):
        return round(self._frame * self.true_period_ns) + self._work_ns

    def prepare(self, screen):
        pass

    def flip(self, screen, elapsed_s, is_onset):
        dropped = self._rng.random() < self._drop_share
        self._frame += 1 + dropped * int(self._rng.integers(1, 4))
        assert self._frame < 500_000, "the session hangs"
        t_ns = round(self._frame * self.true_period_ns)
        self._work_ns = int(self._rng.uniform(0.01, 0.3) * self.true_period_ns)
        self.dropped_at_ns += [t_ns] * dropped
        if is_onset:
            self.flips.append((screen.name, t_ns))
        return t_ns

    def skip_idle(self, last_flip_ns, deadline_ns):
        return last_flip_ns

    def poll(self):
        events = []
        while self._queue and self._queue[0][0] <= self.now_ns():
            events.append(heapq.heappop(self._queue)[2])
        return events


class _Link:
    def __init__(self, bench):
        self._bench = bench

    def send(self, *records):
        for record in records:
            self._bench.records.append(record)
            if self._bench._react:
                self._bench._react(self._bench, record)

    def poll(self):
        return []
