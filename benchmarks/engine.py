"""The engine's own work in each frame: deadlines, input, task rules and the hand-over to the recorder.

Drawing is left out (frames.py times it). The recorder is a real process behind a real pipe.
"""

import multiprocessing
import time

import numpy as np

from trialrig.analysis.models.players import make_players
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.engine.virtual import VirtualDisplay
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig


class Stopwatch(VirtualDisplay):
    """Shows every frame, and times all that happens between two flips."""

    def __init__(self) -> None:
        super().__init__(60, list)
        self.work_ns: list[int] = []
        self.after_onset: list[bool] = []
        self._since_ns, self._was_onset = time.perf_counter_ns(), False

    def skip_idle(self, last_flip_ns: int, deadline_ns: int | None) -> int:
        return last_flip_ns

    def flip(self, screen: object, elapsed_s: float, is_onset: bool) -> int:
        self.work_ns.append(time.perf_counter_ns() - self._since_ns)
        self.after_onset.append(is_onset or self._was_onset)
        # A real frame leaves the processor idle, which cools its caches.
        time.sleep(0.0005)
        self._since_ns, self._was_onset = time.perf_counter_ns(), is_onset
        return super().flip(screen, elapsed_s, is_onset)


class PipeLink:
    def __init__(self, pipe: object) -> None:
        self._pipe = pipe

    def send(self, *records: dict) -> None:
        self._pipe.send(list(records))

    def poll(self) -> list[dict]:
        return self._pipe.recv() if self._pipe.poll() else []


def drain(pipe: object) -> None:
    pipe.send([])
    while pipe.recv() is not None:
        pass


def main() -> None:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    recorder = context.Process(target=drain, args=(theirs,))
    recorder.start()
    ours.recv()
    plan = make_plan(load_protocol("reversal"), emulated_rig(), SessionId("1", "1"), "simulation", seed=1)
    display = Stopwatch()
    stage = Stage(display, PipeLink(ours), Autopilot(plan.rig, plan.seed, make_players(plan)))
    Session(plan, Progress(), stage, {}).play()
    ours.send(None)
    recorder.join()
    work_ms, at_onset = np.array(display.work_ns[1:]) / 1e6, np.array(display.after_onset[1:])
    print("| frames | count | median (ms) | p99 (ms) |\n|---|---|---|---|")
    for name, part in (("all", work_ms), ("before or after an onset", work_ms[at_onset])):
        print(f"| {name} | {len(part)} | {np.median(part):.3f} | {np.percentile(part, 99):.3f} |")


if __name__ == "__main__":
    main()
