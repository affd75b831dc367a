"""Plays a plan from where its journal left off, run by run, and follows the operator's decisions."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from trialrig.experiments.engine.actions import CARRY_ON, Ask, Choose
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.scanning import ScannerRun
from trialrig.experiments.engine.stage import Aborted, Diverted, Stage
from trialrig.experiments.engine.trials import play_trial
from trialrig.experiments.payment import payments_due
from trialrig.experiments.plan import Plan, Segment
from trialrig.experiments.progress import Barred, Progress

TEST_MARKER = 255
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
        self._greeting = "resuming" if progress.runs else None
        self._in_run = False
        # The last run in which a trial began: the one that `redo` means, also in the break after it.
        self._last_played: Segment | None = None
        stage.payments = lambda: payments_due(plan, progress)

    def play(self, barred: Barred | None = None) -> bool:
        """Return whether the session reached its end, rather than being aborted."""
        stage = self._stage
        if stage.autopilot:
            for step, player in stage.autopilot.players.items():
                for trial in self._progress.trials(step):
                    player.observe(trial["log"])
        try:
            if barred:
                self._skip_or_stop(barred)
            self._ask_opening_questions()
            self._play(self._plan.segments)
        except Aborted as abort:
            if abort.by_operator:
                with contextlib.suppress(Aborted):
                    self._play_what_is_owed()
            owed = list(dict.fromkeys(segment.step for segment in self._owed()))
            reason = f"{abort}, and the participant is still owed: {', '.join(owed)}" if owed else str(abort)
            stage.record("session_end", status="aborted", reason=reason)
            return False
        logging_steps = (name for name, step in self._plan.steps.items() if step.task.columns)
        stage.record("session_end", trials=self._progress.count_trials(logging_steps), status="finished")
        with contextlib.suppress(Aborted):
            stage.show(self._message("finished"), _FAREWELL_S)
            stage.settle()
        return True

    def _message(self, text: str) -> Screen:
        return Screen(self._drawings.get(None), "message", {"text": text})

    def _ask(self, question: Ask) -> str:
        self._stage.show(self._message("please_wait"), None)
        return question.perform(self._stage)

    def _note(self, kind: str, step: str, row: int) -> None:
        record = {"type": kind, "t_ns": self._stage.display.now_ns(), "step": step, "row": row}
        self._progress.add(record)
        self._stage.link.send(record)

    def _has_trials_left(self, segment: Segment) -> bool:
        limit_s = self._plan.steps[segment.step].task.settings.max_duration_s
        in_time = limit_s is None or self._progress.elapsed_s(segment.step) < limit_s
        return in_time and self._progress.next_row(segment.step) < segment.stop

    def _skip_or_stop(self, barred: Barred) -> None:
        text = (
            f"{barred.reason} Stop, to resume on another day? Or skip the rest of {', '.join(barred.steps)} for "
            "good, and go on with the other steps?"
        )
        if self._ask(Ask(text, answers=("stop", "skip"), unattended="skip", topic="daily_total")) == "stop":
            raise Aborted("the operator chose to go on another day", by_operator=True)
        for step in barred.steps:
            self._note("skip", step, len(self._plan.steps[step].rows))

    def _ask_opening_questions(self) -> None:
        """Steps that ask the same are asked about once, with the `names` in their details."""
        questions: dict[str, tuple[Ask, dict[str, None]]] = {}
        for name, step in self._plan.steps.items():
            if not self._progress.begun(name) and (question := step.task.opening_question()):
                names = questions.setdefault(question.text, (question, {}))[1]
                names |= dict.fromkeys(question.details.get("names", ()))
        for question, names in questions.values():
            text = f"{question.text} {', '.join(names)}".rstrip()
            if self._ask(replace(question, text=text, details={"names": list(names)})) == "stop":
                raise Aborted("the operator chose not to start", by_operator=False)

    def _owed(self) -> list[Segment]:
        """What an abort must not cut off, such as the debrief after a deception."""
        return [
            segment
            for segment in filter(self._has_trials_left, self._plan.segments)
            if (cause := self._plan.steps[segment.step].task.settings.owed_after)
            and self._progress.begun(cause)
        ]

    def _play_what_is_owed(self) -> None:
        if owed := self._owed():
            self._cut_run("abort")
            steps = ", ".join(dict.fromkeys(segment.step for segment in owed))
            text = f"The participant is owed: {steps}. Go through that now, or later, after resuming the session?"
            if self._ask(Ask(text, answers=("now", "later"), unattended="now", topic="owed")) == "now":
                self._greeting = None
                self._play(owed)

    def _play(self, segments: Sequence[Segment]) -> None:
        while segment := next(filter(self._has_trials_left, segments), None):
            try:
                self._stage.divertible = True
                self._play_run(segment)
            except Diverted as diversion:
                self._cut_run(str(diversion))
                self._divert(segment, str(diversion))
        self._stage.divertible = False

    def _play_run(self, segment: Segment) -> None:
        stage, progress, plan = self._stage, self._progress, self._plan
        step = plan.steps[segment.step]
        stage.drawing, stage.marker_codes = self._drawings.get(None), step.marker_codes
        greeting, self._greeting = self._greeting or ("block_break" if segment.after_break else None), None
        if greeting and not segment.scanned:
            Choose("prompt", {"text": greeting}, options=CARRY_ON).perform(stage)
        self._pause_if_wanted()
        if plan.protocol.amplifier and any(step.marker_codes.values()) and not step.task.settings.practice:
            self._confirm_amplifier(plan.protocol.amplifier)
        start = {
            "type": "run_start",
            "t_ns": stage.display.now_ns(),
            "run": progress.runs + 1,
            "step": segment.step,
        }
        start |= {"row": progress.next_row(segment.step), "block": segment.block, "scanned": segment.scanned}
        progress.add(start)
        stage.link.send(start)
        self._in_run = True
        scan = None
        if segment.scanned:
            assert plan.protocol.scanner and plan.rig.scanner
            scan = ScannerRun(stage, plan.protocol.scanner, plan.rig.scanner)
            scan.await_time_zero()
        stage.drawing = self._drawings.get(segment.step)
        state = step.task.State.model_validate(progress.state(segment.step))
        while self._has_trials_left(segment):
            self._pause_if_wanted()
            if scan:
                scan.await_volume()
            self._last_played = segment
            play_trial(stage, progress, segment.step, step, state)
        if scan:
            scan.close()
        stage.show(Screen(stage.drawing, "blank", {}), None)
        self._in_run = False
        stage.link.send({"type": "run_end", "t_ns": stage.onset_ns})

    def _cut_run(self, cause: str) -> None:
        stage = self._stage
        stage.divertible = stage.scanning = stage.pause_wanted = False
        stage.deadline_ns = None
        if stage.autopilot:
            stage.autopilot.forget_presses()
        if self._in_run:
            self._in_run = False
            stage.show(Screen(self._drawings.get(None), "blank", {}), None)
            stage.link.send({"type": "run_end", "t_ns": stage.onset_ns, "cut_by": cause})

    def _divert(self, segment: Segment, cause: str) -> None:
        if cause == "scanner_stopped":
            text = (
                "The scanner has stopped. Restart this run from its first trial and discard this attempt, or "
                "continue with the next trial in a new scan? Answer once the scanner is ready to start."
            )
            question = Ask(
                text, answers=("restart", "continue"), unattended="continue", topic="scanner_stopped"
            )
            if self._ask(question) == "restart":
                self._note("rewind", segment.step, segment.start)
        elif cause == "redo":
            again = self._last_played or segment
            self._note("rewind", again.step, again.start)
        elif cause == "skip":
            following = self._plan.segments[self._plan.segments.index(segment) :]
            *_, last = itertools.takewhile(lambda other: other.step == segment.step, following)
            self._note("skip", segment.step, last.stop)

    def _confirm_amplifier(self, kind: str) -> None:
        stage = self._stage
        text = (
            f"Is the {kind.upper()} software saving to disk, and did it show the test marker {TEST_MARKER}?"
        )
        stage.show(self._message("please_wait"), None)
        answer = None
        while answer != "yes":
            stage.record("marker", name="test", code=TEST_MARKER)
            answer = Ask(text, answers=("yes", "again"), unattended="yes", topic="amplifier").perform(stage)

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
