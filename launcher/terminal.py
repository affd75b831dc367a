"""The operator's console in a terminal: shows progress and takes typed commands."""

import signal
import sys
import threading

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.processes.operating import Outcome, RunningSession
from trialrig.launcher.commands.shared import say
from trialrig.launcher.sessions import follow

_COMMANDS = {"p": "pause", "c": "continue", "a": "abort"}


class Terminal:
    def __init__(self, running: RunningSession) -> None:
        self._running = running
        self._question: Record | None = None

    def attend(self) -> Outcome:
        plan = self._running.plan
        say(f"{plan.way.capitalize()} session {plan.who} of {plan.protocol.name}, seed {plan.seed}.")
        say(
            f"To pause: {plan.rig.pause_key}, or type p and Enter (c continues). "
            f"To abort: {plan.rig.abort_key} or Ctrl-C."
        )
        # A handler runs between two lines of the main thread, which may hold the pipe's lock.
        previous = signal.signal(
            signal.SIGINT, lambda *_: threading.Thread(target=self._running.command, args=["abort"]).start()
        )
        threading.Thread(target=self._read_commands, daemon=True).start()
        try:
            return follow(self._running, self._show)
        finally:
            signal.signal(signal.SIGINT, previous)

    def _read_commands(self) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of a buffered stdin.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
            for line in typed:
                self._obey(line.decode(errors="replace").strip())

    def _obey(self, text: str) -> None:
        question = self._question
        if (
            question
            and text
            and (text in question["answers"] or not (question["answers"] or text in _COMMANDS))
        ):
            self._question = None
            self._running.answer(question, text)
        elif text.lower() in _COMMANDS:
            self._running.command(_COMMANDS[text.lower()])

    def _show(self, record: Record) -> None:
        match record["type"]:
            case "display":
                width_px, height_px = record["size_px"]
                pacing = "" if record["vsync"] else ", paced by the clock because it has no vsync"
                say(f"Display: {width_px} x {height_px} at {record['refresh_hz']:.2f} Hz{pacing}.")
                if record["sound"] == "no speaker":
                    say("No speaker was found, so there are no tones.")
            case "run_start":
                say(f"Step {record['step']}, block {record['block']}")
            case "trial":
                step = self._running.plan.steps[record["step"]]
                if step.task.columns:
                    say(f"  trial {record['row'] + 1} of {len(step.rows)}")
            case "awaiting_scanner":
                say("Waiting for the scanner.")
            case "time_zero":
                say("The scanner has started.")
            case "command" if record["command"] in ("pause", "toggle_pause"):
                say("A pause begins or ends once the present trial is over.")
            case "paused" | "continued" as state:
                say(f"{state.capitalize()}.")
            case "question":
                self._question = record
                say(record["text"] + (f" [{' / '.join(record['answers'])}]" if record["answers"] else ""))
