"""What a frame of each shipped task costs in a real window. Name tasks to time only those.

A model plays the first protocol that has the task, through the engine. The clock is virtual, so waits are
skipped, but every new or moving screen is drawn. A frame's cost runs from one flip to the next with nothing
pacing them: the task's rules, the engine, drawing, rendering and the swap. On a display that waits for the
refresh that would be one period, so run it without: xvfb-run -s "-screen 0 1024x768x24" python benchmarks/frames.py
"""

import contextlib
import gc
import sys
import time
from dataclasses import replace

import numpy as np

from trialrig.analysis.models.players import make_players
from trialrig.config.documents import shipped_names
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.engine.virtual import VirtualDisplay, VirtualRecorder
from trialrig.experiments.plan import Plan, SessionId, make_plan
from trialrig.experiments.processes.presenting import make_drawings
from trialrig.experiments.progress import Progress
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.shocks.simulated import simulated_link
from trialrig.experiments.simulation import emulated_rig
from trialrig.experiments.tasks import task_names
from trialrig.stimulus.window import Window

FRAMES = 500
# Five belts, since the frames that hold one are the dearest.
FRAMES_BY_TASK = {"spaceship": 1800}


class Enough(Exception):
    pass


class TimedWindow:
    """Draws in the window, on the simulation's clock, while the step that is being timed is on."""

    def __init__(self, window: Window, clock: VirtualDisplay, drawing: object, frames: int) -> None:
        self.period_ns, self.now_ns, self.poll = clock.period_ns, clock.now_ns, clock.poll
        self.costs_ns: list[int] = []
        self.built_ahead = self.built_when_due = 0
        self._window, self._clock, self._drawing, self._frames = window, clock, drawing, frames
        self._last: Screen | None = None
        self._still = False
        self._since_ns = time.perf_counter_ns()

    def prepare(self, screen: Screen) -> None:
        before = len(self._window._sprites)
        if screen.drawing is self._drawing:
            self._window.prepare(screen)
        self.built_ahead += len(self._window._sprites) - before

    def flip(self, screen: Screen, elapsed_s: float, is_onset: bool) -> int:
        self._still, self._last = screen is self._last and not screen.animated, screen
        if screen.drawing is self._drawing:
            before = len(self._window._sprites)
            self._window.flip(screen, elapsed_s, is_onset)
            self.costs_ns.append(time.perf_counter_ns() - self._since_ns)
            self.built_when_due += len(self._window._sprites) - before
            if len(self.costs_ns) == self._frames:
                raise Enough
        self._since_ns = time.perf_counter_ns()
        return self._clock.flip(screen, elapsed_s, is_onset)

    def skip_idle(self, last_flip_ns: int, deadline_ns: int | None) -> int:
        return self._clock.skip_idle(last_flip_ns, deadline_ns) if self._still else last_flip_ns


def plans_by_task() -> dict[str, tuple[Plan, str]]:
    """For each task, its longest step in any shipped protocol, with what comes before it if it shocks."""
    found: dict[str, tuple[Plan, str]] = {}
    for name in sorted(shipped_names("protocol"), key=len):
        loaded = load_protocol(name)
        group = next(iter(loaded.protocol.groups), None)
        plan = make_plan(loaded, emulated_rig(), SessionId("01", "1"), "simulation", 1, group)
        for step_name, step in plan.steps.items():
            task = step.task.settings.task
            if len(step.rows) > (len(found[task][0].steps[found[task][1]].rows) if task in found else 0):
                found[task] = (plan, step_name)
    return found


def measure(plan: Plan, step: str, frames: int) -> tuple[TimedWindow, float, dict]:
    if not getattr(plan.steps[step].task.settings, "shocks", False):
        plan = replace(plan, segments=[segment for segment in plan.segments if segment.step == step])
    plan = replace(plan, segments=[segment._replace(scanned=False) for segment in plan.segments])
    started_s = time.perf_counter()
    drawings = make_drawings(plan)
    with contextlib.closing(Window(plan.rig, plan.protocol, [drawings[step]], needs_vsync=False)) as window:
        opening_s = time.perf_counter() - started_s
        # The window paces itself by the clock where there is no vsync, and that wait is no cost.
        window._refresh = window._refresh._replace(vsync=True)
        autopilot = Autopilot(plan.rig, plan.seed, make_players(plan))
        recorder = VirtualRecorder(60, autopilot, [])
        timed = TimedWindow(window, recorder.display, drawings[step], frames)
        link = simulated_link(plan, recorder, recorder.display, autopilot)
        gc.collect()
        gc.freeze()
        with contextlib.suppress(Enough):
            Session(plan, Progress(), Stage(timed, link, autopilot), drawings).play()
        return timed, opening_s, window.description


def main() -> None:
    print(
        "| task | protocol | frames | p50, ms | p99, ms | built between frames | built on a due frame | opening, s |"
    )
    print("|---|---|---|---|---|---|---|---|")
    plans, about = plans_by_task(), {}
    for task in sys.argv[1:] or task_names():
        if task not in plans:
            print(f"| {task} | in no shipped protocol | | | | | | |")
            continue
        plan, step = plans[task]
        timed, opening_s, about = measure(plan, step, FRAMES_BY_TASK.get(task, FRAMES))
        p50_ms, p99_ms = np.percentile(timed.costs_ns, [50, 99]) / 1e6
        print(
            f"| {task} | {plan.protocol.name} | {len(timed.costs_ns)} | {p50_ms:.2f} | {p99_ms:.2f} | "
            f"{timed.built_ahead} | {timed.built_when_due} | {opening_s:.1f} |",
            flush=True,
        )
    print(f"\nWindow {about['size_px'][0]}x{about['size_px'][1]}, renderer {about['renderer']}.")


if __name__ == "__main__":
    main()
