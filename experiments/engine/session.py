"""Plays a plan from where its journal left off: run by run, trial by trial."""

from collections.abc import Mapping
from typing import Any

from trialrig.experiments.engine.actions import Choose
from trialrig.experiments.engine.interfaces import Record, Screen
from trialrig.experiments.engine.scanning import await_time_zero, close_run
from trialrig.experiments.engine.stage import Aborted, Stage
from trialrig.experiments.plan import Plan, Segment
from trialrig.experiments.progress import Progress
from trialrig.experiments.task import Log, State

_FAREWELL_S = 2.0


class Session:
    """`drawings` holds each step's drawing, and the session's own under None. A simulation has none."""

    def __init__(
        self, plan: Plan, progress: Progress, stage: Stage, drawings: Mapping[str | None, Any]
    ) -> None:
        self._plan = plan
        self._progress = progress
        self._stage = stage
        self._drawings = drawings

    def play(self) -> bool:
        """Return whether the session reached its end, rather than being aborted."""
        stage, progress = self._stage, self._progress
        if stage.autopilot:
            for step, player in stage.autopilot.players.items():
                for trial in progress.trials(step):
                    player.observe(trial["log"])
        try:
            greeting = "resuming" if progress.runs else None
            for segment in self._plan.segments:
                if self._has_trials_left(segment):
                    self._play_run(segment, greeting or ("block_break" if segment.after_break else None))
                    greeting = None
        except Aborted as abort:
            stage.record("session_end", status="aborted", reason=str(abort))
            return False
        stage.record("session_end", status="finished")
        try:
            stage.show(self._message("finished"), _FAREWELL_S)
            stage.settle()
        except Aborted:
            pass
        return True

    def _has_trials_left(self, segment: Segment) -> bool:
        limit_s = self._plan.steps[segment.step].task.settings.max_duration_s
        in_time = limit_s is None or self._progress.elapsed_s(segment.step) < limit_s
        return in_time and self._progress.next_row(segment.step) < segment.stop

    def _message(self, text: str) -> Screen:
        return Screen(self._drawings.get(None), "message", {"text": text})

    def _play_run(self, segment: Segment, greeting: str | None) -> None:
        stage, progress, plan = self._stage, self._progress, self._plan
        step = plan.steps[segment.step]
        stage.drawing, stage.marker_codes = self._drawings.get(None), step.marker_codes
        if greeting and not segment.scanned:
            Choose("prompt", {"text": greeting}, options={"right": None, "confirm": None}).perform(stage)
        self._pause_if_wanted()
        progress.runs += 1
        stage.record(
            "run_start", run=progress.runs, step=segment.step, block=segment.block, scanned=segment.scanned
        )
        if segment.scanned:
            assert plan.protocol.scanner and plan.rig.scanner
            await_time_zero(stage, plan.protocol.scanner, plan.rig.scanner)
        stage.drawing = self._drawings.get(segment.step)
        state = step.task.State.model_validate(progress.state(segment.step))
        while self._has_trials_left(segment):
            self._pause_if_wanted()
            self._play_trial(segment.step, state)
        if segment.scanned:
            assert plan.protocol.scanner
            close_run(stage, plan.protocol.scanner)
        stage.show(Screen(stage.drawing, "blank", {}), None)
        stage.link.send({"type": "run_end", "t_ns": stage.onset_ns})

    def _play_trial(self, name: str, state: State) -> None:
        stage, progress, step = self._stage, self._progress, self._plan.steps[name]
        index, log = progress.next_row(name), Log()
        start_ns = stage.display.now_ns()
        saved: list[Any] = []

        def commit() -> list[Record]:
            """The trial's record, unless it has been saved just as it is."""
            now = [dict(log), state.model_dump(mode="json")]
            if now == saved:
                return []
            saved[:] = now
            record = {"type": "trial", "t_ns": stage.display.now_ns(), "step": name, "row": index}
            record |= {"log": now[0], "state": now[1]}
            progress.add(record)
            return [record]

        stage.commit = commit
        stage.record("trial_start", step=name, row=index)
        if stage.autopilot:
            stage.autopilot.start_trial(name, index, log)
        trial, result = step.task.trial(state, step.rows[index], log), None
        while True:
            try:
                action = trial.send(result)
            except StopIteration:
                break
            result = action.perform(stage)
        stage.link.send(*commit())
        if stage.autopilot:
            stage.autopilot.end_trial()
        stage.settle()
        end_ns = stage.display.now_ns()
        end = {"type": "trial_end", "t_ns": end_ns, "step": name, "duration_s": (end_ns - start_ns) / 1e9}
        progress.add(end)
        stage.link.send(end)

    def _pause_if_wanted(self) -> None:
        """A pause waits for the trial to end, so that no trial is cut in two."""
        stage = self._stage
        if not stage.pause_wanted:
            return
        stage.show(self._message("paused"), None)
        stage.record("paused")
        while stage.pause_wanted:
            stage.frame()
        stage.record("continued")
