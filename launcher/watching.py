"""What the operator needs to know about a running session, worked out from its records."""

import statistics
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import pairwise

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import Plan
from trialrig.experiments.progress import Progress
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.verdict import run_verdict

MISSES_TO_WARN = 3
_RESPONSES_KEPT = 8
_PULSES_FOR_TR = 21


class Watch:
    """`earlier` is the session as it stood before a resume."""

    def __init__(self, plan: Plan, earlier: RecordedSession | None = None) -> None:
        self.plan = plan
        self.progress = earlier.progress if earlier else Progress()
        self.expected_s: Mapping[str, Sequence[float]] = {}
        self.state = "Opening the display"
        self.run: Record | None = None
        self.row: int | None = None
        self.onset: Record | None = None
        self.shocks: Record | None = None
        self.marker: Record | None = None
        self.markers: set[tuple[int, int]] = set()
        self.last_press_ns: int | None = None
        self.responses: deque[Record] = deque(maxlen=_RESPONSES_KEPT)
        self.questions: dict[int, Record] = {}
        self.verdicts: list[Record] = [
            {"step": run.step, "block": run.start["block"], "findings": run_verdict(run)}
            for run in (earlier.runs if earlier else ())
            if run.columns
        ]
        self.in_run = self.pause_wanted = False
        self.pulses = self.late_frames = self.misses_in_a_row = 0
        # Presses and pulses of this run that may have been typed into another window.
        self.unfocused_keys = 0
        self._pulses_ns: deque[int] = deque(maxlen=_PULSES_FOR_TR)

    def add(self, record: Record) -> None:
        self.progress.add(record)
        self.questions = questions_after(self.questions, record)
        self.unfocused_keys += record["type"] in ("press", "pulse") and "unfocused" in record
        match record["type"]:
            case "display":
                self.state = "Starting"
            case "run_start":
                self.run, self.row, self.state = record, None, "Running"
                self.in_run = True
                if record["scanned"]:
                    self.state = "Do not scan yet"
                self.pulses = self.late_frames = self.misses_in_a_row = self.unfocused_keys = 0
                self._pulses_ns.clear()
            case "run_end":
                self.state, self.in_run = "Between runs", False
                self.pause_wanted = self.pause_wanted and "cut_by" not in record
            case "awaiting_scanner":
                self.state = "Waiting for the scanner"
            case "time_zero" | "continued":
                self.state = "Running" if self.in_run else "Between runs"
            case "paused":
                self.state = "Paused"
            case "session_end":
                self.state = "Ending"
            case "command" if record["command"] in ("pause", "continue", "toggle_pause"):
                toggled = record["command"] == "toggle_pause" and not self.pause_wanted
                self.pause_wanted = toggled or record["command"] == "pause"
            case "trial_start":
                self.row = record["row"]
            case "onset":
                self.onset = record
            case "frames" if self.onset:
                latest = {name: values[-1] for name, values in record["values"].items()}
                self.onset = self.onset | {"values": {**self.onset["values"], **latest}}
            case "pulse":
                self.pulses += 1
                self._pulses_ns.append(record["t_ns"])
            case "press":
                self.last_press_ns = record["t_ns"]
            case "response" | "miss" as kind:
                self.responses.append(record)
                self.misses_in_a_row = self.misses_in_a_row + 1 if kind == "miss" else 0
            case "late_frame":
                self.late_frames += record["missed"]
            case "marker_sent":
                # Each output reports its own copy.
                self.markers.add((record["wanted_ns"], record["code"]))
                self.marker = record
            case "shock_state":
                self.shocks = record
            case "verdict":
                self.verdicts.append(record)

    @property
    def step(self) -> str | None:
        return self.run["step"] if self.run else None

    @property
    def may_be_asleep(self) -> bool:
        return self.misses_in_a_row >= MISSES_TO_WARN

    def tr_s(self) -> float | None:
        gaps_s = [(later - earlier) / 1e9 for earlier, later in pairwise(self._pulses_ns)]
        per_volume = self.plan.rig.scanner.pulses_per_volume if self.plan.rig.scanner else 1
        return statistics.median(gaps_s) * per_volume if gaps_s else None

    def seconds_left(self) -> tuple[float, float] | None:
        """In the present run and in the session, at a model's pace. None until `expected_s` is given."""
        if not self.expected_s:
            return None
        scanner, left_s = self.plan.protocol.scanner, []
        for segment in self.plan.segments:
            first = max(segment.start, self.progress.next_row(segment.step))
            if trials_s := self.expected_s[segment.step][first : segment.stop]:
                left_s.append(
                    sum(trials_s) + (scanner.closing_fixation_s if scanner and segment.scanned else 0)
                )
            elif self._is_playing(segment.step, segment.start, segment.stop):
                left_s.append(0.0)
        return (left_s[0] if left_s else 0.0), sum(left_s)

    def _is_playing(self, step: str, start: int, stop: int) -> bool:
        run = self.run if self.in_run else None
        return run is not None and run["step"] == step and start <= run["row"] < stop


def questions_after(questions: dict[int, Record], record: Record) -> dict[int, Record]:
    """The questions that the operator has yet to answer, by when they were asked."""
    match record["type"]:
        case "question":
            return questions | {record["t_ns"]: record}
        case "answer" | "question_withdrawn":
            return {t_ns: one for t_ns, one in questions.items() if t_ns != record["to"]}
        case "onset" | "session_end":
            # A task's question ends with its screen. The shock guard's stand until answered or withdrawn.
            return {t_ns: one for t_ns, one in questions.items() if one["topic"].startswith("shock_")}
    return questions
