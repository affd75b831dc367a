"""How far a session has come, worked out from its journal."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from trialrig.experiments.engine.interfaces import Record


class Barred(NamedTuple):
    """Steps that are left but cannot be played now, and a sentence that says why."""

    steps: list[str]
    reason: str


@dataclass
class _StepProgress:
    begun: bool = False
    next_row: int = 0
    # By row: the state and the time used, with which that row starts.
    states: dict[int, dict[str, Any]] = field(default_factory=lambda: {0: {}})
    elapsed_s: dict[int, float] = field(default_factory=lambda: {0: 0.0})
    trials: list[Record] = field(default_factory=list)


class Progress:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.runs = 0
        self.finished = False
        self._steps: dict[str, _StepProgress] = defaultdict(_StepProgress)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        match record["type"]:
            case "run_start":
                self.runs = record["run"]
                self._steps[record["step"]].begun = True
            case "trial":
                step, row = self._steps[record["step"]], record["row"]
                # A trial saved at its outcome may be saved again at its end.
                if step.trials and step.trials[-1]["row"] == row == step.next_row - 1:
                    step.trials.pop()
                step.trials.append(record)
                step.next_row = row + 1
                step.states[row + 1], step.elapsed_s[row + 1] = record["state"], step.elapsed_s.get(row, 0.0)
            case "trial_end":
                step = self._steps[record["step"]]
                step.elapsed_s[step.next_row] += record["duration_s"]
            case "rewind":
                self._steps[record["step"]].next_row = record["row"]
            case "skip":
                step, row = self._steps[record["step"]], record["row"]
                step.states[row], step.elapsed_s[row] = (
                    step.states[step.next_row],
                    step.elapsed_s[step.next_row],
                )
                step.next_row = row
            case "session_end":
                self.finished = self.finished or record["status"] == "finished"

    def trials(self, step: str) -> list[Record]:
        """Every trial that the participant saw, in order, those that were redone included."""
        return self._steps[step].trials

    def count_trials(self, steps: Iterable[str]) -> int:
        return sum(len(self.trials(step)) for step in steps)

    def begun(self, step: str) -> bool:
        return self._steps[step].begun

    def next_row(self, step: str) -> int:
        return self._steps[step].next_row

    def state(self, step: str) -> dict[str, Any]:
        return dict(self._steps[step].states[self.next_row(step)])

    def elapsed_s(self, step: str) -> float:
        """Time spent in a step's trials, without breaks, pauses and interruptions."""
        return self._steps[step].elapsed_s[self.next_row(step)]
