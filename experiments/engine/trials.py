"""Plays one trial, and saves it."""

from typing import Any

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.plan import PlannedStep
from trialrig.experiments.progress import Progress
from trialrig.experiments.task import Log, State


def play_trial(stage: Stage, progress: Progress, name: str, step: PlannedStep, state: State) -> None:
    """Play the next row of the step called `name`, to the end of its last screen."""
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
    try:
        while True:
            try:
                action = trial.send(result)
            except StopIteration:
                break
            result = action.perform(stage)
        stage.link.send(*commit())
    finally:
        if stage.autopilot:
            stage.autopilot.end_trial(seen=bool(saved))
    stage.settle()
    end_ns = stage.display.now_ns()
    end = {"type": "trial_end", "t_ns": end_ns, "step": name, "duration_s": (end_ns - start_ns) / 1e9}
    progress.add(end)
    stage.link.send(end)
