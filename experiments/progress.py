"""How far a session has come, worked out from its journal."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from trialrig.experiments.engine.interfaces import Record


class Progress:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.runs = 0
        self.finished = False
        self._trials: dict[str, list[Record]] = defaultdict(list)
        self._elapsed_s: dict[str, float] = defaultdict(float)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        match record["type"]:
            case "run_start":
                self.runs = record["run"]
            case "trial":
                trials = self._trials[record["step"]]
                # A trial saved at its outcome may be saved again at its end.
                if trials and trials[-1]["row"] == record["row"]:
                    trials.pop()
                trials.append(record)
            case "trial_end":
                self._elapsed_s[record["step"]] += record["duration_s"]
            case "session_end":
                self.finished = self.finished or record["status"] == "finished"

    def trials(self, step: str) -> list[Record]:
        return self._trials[step]

    def next_row(self, step: str) -> int:
        trials = self._trials[step]
        return int(trials[-1]["row"]) + 1 if trials else 0

    def state(self, step: str) -> dict[str, Any]:
        trials = self._trials[step]
        return dict(trials[-1]["state"]) if trials else {}

    def elapsed_s(self, step: str) -> float:
        """Time spent in a step's trials, without breaks, pauses and interruptions."""
        return self._elapsed_s[step]
