"""The operator's side of a session: starts the other two processes, follows them and files the result."""

import contextlib
import functools
import multiprocessing
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trialrig.config.errors import InputError, SessionError
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.flags import open_flags
from trialrig.experiments.processes.presenting import MakePlayers, present
from trialrig.experiments.processes.recording import RecorderFiles, record
from trialrig.experiments.shocks.prerequisites import barred_steps, shocking_steps
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.spool import Undelivered
from trialrig.experiments.verdict import Verdicts
from trialrig.hardware.emulators.bench import bench_in_process
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.pipes import GONE
from trialrig.hardware.ports import Ports
from trialrig.hardware.spawning import start_deaf
from trialrig.hardware.switchboard import stamped

_EXIT_WAIT_S = 5.0
_SWITCH_OFF = "The stimulator's output may still be on. Switch it OFF now, before you touch a cable."
_LEFT_ON = "The stimulator's output may have been on since this session stopped. Make sure that it is OFF."


@dataclass(frozen=True)
class Outcome:
    """`status` is finished, aborted or interrupted. `undelivered` is what has not reached its study."""

    status: str
    reason: str | None
    journal: Path
    undelivered: list[Undelivered]


def _may_be_on_after(may_be_on: bool, record: Record) -> bool:
    """A stimulator's output may be on from the opening of its port until the operator says that it is off."""
    event = record["event"] if record["type"] == "shock" else None
    return event == "opened" or (may_be_on and event != "output_off")


class RunningSession:
    """Iterate over `records()` to follow the session, then call `finish()`. Any thread may `send`.

    In a rehearsal, `emulators` reaches the emulated devices until `finish()`.
    """

    def __init__(self, booking: Booking, make_players: MakePlayers | None = None) -> None:
        self.plan = booking.plan
        self.has_autopilot = make_players is not None
        self._booking = booking
        earlier = booking.study.read(booking.who) if booking.part > 1 else None
        before = [record for part in earlier.parts for record in part] if earlier else []
        # What the operator has yet to acknowledge from before a resume.
        self.earlier_flags = open_flags(before)
        self._output_was_left_on = functools.reduce(_may_be_on_after, before, False)
        self._end: Record = {"status": "interrupted", "reason": "the recorder's process went away"}
        self._closed: Record = {"unwritten": b""}
        self._refusal: Exception | None = None
        self._output_may_be_on = False
        barred = barred_steps(self.plan, booking.progress, booking.study.root)
        self._sending = threading.Lock()
        self._bench = contextlib.ExitStack()
        self.emulators = None
        if self.plan.way == "rehearsal":
            self.emulators = self._bench.enter_context(bench_in_process(emulators_for(self.plan.rig)))
        else:
            # This opens nothing, and refuses a missing port without the wait for two processes.
            Ports(self.plan.rig, stimulator_needed=bool(shocking_steps(self.plan.protocol)))
        context = multiprocessing.get_context("spawn")
        self._pipe, to_operator = context.Pipe()
        to_presentation, to_recorder = context.Pipe()
        header = self.plan.header(booking.part)
        self._verdicts = Verdicts(header)
        files = RecorderFiles(booking.local_journal, booking.recorder_lock, booking.study.root)
        self.recorder = context.Process(
            target=record,
            args=(header, files, self.emulators, to_operator, to_presentation),
            name="trialrig-recorder",
        )
        self.presentation = context.Process(
            target=present,
            args=(header, booking.progress, barred, make_players, self.emulators, to_recorder),
            name="trialrig-presentation",
        )
        self._spawned_ns = time.perf_counter_ns()
        start_deaf(self.recorder, self.presentation)
        # A process learns that another has died only if no third one holds the pipe open.
        for end in (to_operator, to_presentation, to_recorder):
            end.close()

    def send(self, kind: str, **fields: Any) -> None:
        """Journal an operator's action and pass it to the presentation."""
        with self._sending, contextlib.suppress(*GONE):
            self._pipe.send([{"type": kind, "t_ns": time.perf_counter_ns(), **fields}])

    def command(self, command: str, **fields: Any) -> None:
        """`pause`, `continue`, `redo`, `skip`, `abort`, `stop_shocks` or `acknowledge`."""
        self.send("command", command=command, **fields)

    def answer(self, question: Record, answer: str) -> None:
        self.send("answer", to=question["t_ns"], answer=answer)

    def records(self) -> Iterator[Record]:
        """Each record once it is in the journal, until the session is over.

        A `verdict` record follows each run that had trials. It is not in the journal, and nor is the alarm
        `output_on`, which comes last if nobody has confirmed that a stimulator's output is off, and first
        in the resume that follows.
        """
        if self._output_was_left_on:
            self._output_was_left_on = False
            yield stamped("alarm", kind="output_on", message=_LEFT_ON)
        while True:
            try:
                batch = self._pipe.recv()
            except InterruptedError:
                # On Windows, Ctrl-C ends the wait even though its handler raises nothing.
                continue
            except GONE:
                if self._output_may_be_on:
                    self._output_may_be_on = False
                    yield stamped("alarm", kind="output_on", message=_SWITCH_OFF)
                return
            for item in batch:
                self._output_may_be_on = _may_be_on_after(self._output_may_be_on, item)
                if item["type"] in ("hello", "display"):
                    self._check_clock(item["t_ns"])
                if item["type"] == "refusal":
                    self._refusal = InputError(item["message"])
                elif item["type"] == "closed":
                    self._closed = item
                elif item["type"] != "hello":
                    if item["type"] == "session_end":
                        self._end = item
                    yield item
                    yield from self._verdicts.after(item)

    def finish(self) -> Outcome:
        """Wait for the end, and copy the journal into the study."""
        for _ in self.records():
            pass
        for process in (self.recorder, self.presentation):
            process.join(0 if self._refusal else _EXIT_WAIT_S)
            process.kill()
            process.join()
        self._pipe.close()
        self._bench.close()
        began = self._booking.local_journal.exists()
        undelivered = self._booking.close(self._closed["unwritten"])
        if began and shocking_steps(self.plan.protocol):
            # A study that cannot be reached is told of through `undelivered`.
            with contextlib.suppress(OSError):
                write_record(self._booking.study.root, self.plan.who, self.plan.way)
        if self._refusal:
            raise self._refusal
        if not began:
            raise SessionError("The session's processes ended before it began. Nothing was recorded.")
        return Outcome(self._end["status"], self._end.get("reason"), self._booking.study_journal, undelivered)

    def _check_clock(self, child_ns: int) -> None:
        if not self._spawned_ns <= child_ns <= time.perf_counter_ns():
            self._refusal = SessionError("The processes of this computer do not share a clock.")
            self.command("abort", reason="the processes do not share a clock")
