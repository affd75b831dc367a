"""The operator's console in a terminal: shows progress and takes typed commands."""

import queue
import signal
import sys
import threading

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.processes.operating import Outcome, RunningSession
from trialrig.experiments.shocks.prerequisites import shocking_steps
from trialrig.launcher.commands.shared import say
from trialrig.launcher.narration import log_line
from trialrig.launcher.sessions import follow
from trialrig.launcher.watching import questions_after
from trialrig.launcher.wording import TYPING_NOTE

# What ends or repeats a run is typed in full, so that a slip of one key cannot do it.
_COMMANDS = {"p": "pause", "c": "continue", "redo": "redo", "skip": "skip", "abort": "abort"}
_WITH_TEXT = {"note": "note", "adverse": "adverse_event"}
_SCANNER_FAULTS = ("stop", "lose", "double")
_CHARACTERS = {"space": " ", "return": "\n", "comma": ",", "period": ".", "slash": "/", "semicolon": ";"}
_CHARACTERS |= {"minus": "-", "equal": "=", **{f"num_{digit}": str(digit) for digit in range(10)}}


class Terminal:
    def __init__(self, running: RunningSession) -> None:
        self._running = running
        self._questions: dict[int, Record] = {}
        self._answered_ns: int | None = None
        self._flags: list[Record] = []
        self._over = self._in_trial = self._input_ended = False
        plan = running.plan
        # Of what can be typed here, the task hears these as presses or pulses.
        heard = plan.rig.keys_open_to_typing(plan.way == "rehearsal")
        self._heard_keys = {
            key: _CHARACTERS.get(key, key) for key in sorted(heard) if len(key) == 1 or key in _CHARACTERS
        }
        self._typed_afterwards: queue.SimpleQueue[None] = queue.SimpleQueue()

    def attend(self) -> Outcome:
        plan = self._running.plan
        say(f"{plan.way.capitalize()} session {plan.who} of {plan.protocol.name}, seed {plan.seed}.")
        self._say_commands()
        for flag in self._running.earlier_flags:
            self._show(flag)
        # A handler runs between two lines of the main thread, which may hold the pipe's lock.
        previous = signal.signal(
            signal.SIGINT, lambda *_: threading.Thread(target=self._running.command, args=["abort"]).start()
        )
        threading.Thread(target=self._read_commands, daemon=True).start()
        try:
            outcome = follow(self._running, self._show)
        finally:
            signal.signal(signal.SIGINT, previous)
        self._over = True
        for flag in self._flags:
            say(f"FOR THE OPERATOR: {flag['text']}")
        if self._flags and sys.stdin.isatty():
            say("Press Enter once you have read this.")
            self._typed_afterwards.get()
        return outcome

    @property
    def _question(self) -> Record | None:
        """The latest that is open. An answer takes a moment to come back from the journal."""
        latest = next(reversed(self._questions.values()), None)
        return latest if latest and latest["t_ns"] != self._answered_ns else None

    def _say_commands(self) -> None:
        plan, rig = self._running.plan, self._running.plan.rig
        say(f"Keys: {rig.pause_key} pauses; Ctrl-C aborts, as does {rig.abort_key} in the task's window.")
        if self._heard_keys:
            say(
                "Keep off the keyboard while trials run: in any window, the task hears "
                f"{', '.join(self._heard_keys)}. Type only to answer a question, or in a pause."
            )
        say(
            f"{'In a pause type, then Enter:' if self._heard_keys else 'Or type, then Enter: p (pause),'} "
            "c (continue), redo (this block), skip (this step), note TEXT, abort."
        )
        if shocking_steps(plan.protocol):
            say(f"Shocks: {rig.stop_key} or s stops them. Also: adverse TEXT, reattached (the electrode).")
        if plan.way == "rehearsal" and plan.protocol.scanner:
            say("The emulated scanner obeys: scanner stop, scanner lose, scanner double.")

    def _read_commands(self) -> None:
        # Unbuffered, since Python cannot exit while a thread holds the lock of a buffered stdin.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
            for line in typed:
                if self._over:
                    break
                self._own_up(text := line.decode(errors="replace"))
                self._obey(text.strip())
        self._input_ended = True
        self._say_if_unanswerable()
        self._typed_afterwards.put(None)

    def _say_if_unanswerable(self) -> None:
        """It goes on waiting, since no answer about a stimulator may be assumed."""
        if self._input_ended and self._question and not self._over and not self._running.has_autopilot:
            say(
                "Nobody can answer, as the input has ended. Start the session from a terminal, or rehearse it "
                "with --autopilot."
            )

    def _own_up(self, typed: str) -> None:
        heard = [key for key, character in self._heard_keys.items() if character in typed.lower()]
        if heard and self._in_trial and not self._question and sys.stdin.isatty():
            self._running.send("note", text=TYPING_NOTE, typing=True)
            say(f"The task heard your {', '.join(heard)}. Redo the block if that may have counted.")

    def _obey(self, text: str) -> None:
        running, question = self._running, self._question
        word, _, rest = text.partition(" ")
        word, rest = word.lower(), rest.strip()
        answers = {answer.lower(): answer for answer in question["answers"]} if question else {}
        if text.lower() in ("s", "stop"):
            running.command("stop_shocks")
        if question and text.lower() in answers:
            self._answer(question, answers[text.lower()])
        elif text.lower() in _COMMANDS:
            running.command(_COMMANDS[word])
        elif word in _WITH_TEXT and rest:
            running.send(_WITH_TEXT[word], text=rest)
        elif text.lower() == "reattached":
            running.send("electrode_reattached")
        elif text.lower() == "seen":
            for flag in self._flags:
                running.command("acknowledge", flag=flag["t_ns"])
            self._flags = []
        elif word == "scanner" and rest in _SCANNER_FAULTS and running.emulators:
            running.send("scanner_fault", fault=rest)
        elif text.lower() in ("s", "stop"):
            pass
        elif question and not answers:
            self._answer(question, text)
        elif question:
            say(f"Please answer {' or '.join(question['answers'])}.")
        elif text:
            self._say_commands()

    def _answer(self, question: Record, answer: str) -> None:
        self._answered_ns = question["t_ns"]
        self._running.answer(question, answer)

    def _show(self, record: Record) -> None:
        if record["type"] in ("run_start", "trial_start", "paused", "run_end"):
            self._in_trial = record["type"].endswith("start")
        self._questions = questions_after(self._questions, record)
        match record["type"]:
            case "trial":
                step = self._running.plan.steps[record["step"]]
                if step.task.columns:
                    say(f"  trial {record['row'] + 1} of {len(step.rows)}")
            case "awaiting_scanner":
                say("Waiting for the scanner.")
            case "command" if record["command"] in ("pause", "toggle_pause"):
                say("A pause begins or ends once the present trial is over.")
            case "command" if record.get("asks_abort"):
                say(
                    "The abort key, pressed outside the task's window, only stops shocks. Type abort to abort."
                )
            case "alarm":
                say(f"ALARM: {record['message']}")
            case "flag":
                self._flags.append(record)
                say(f"FOR THE OPERATOR: {record['text']} (Type seen to acknowledge.)")
            case "verdict":
                outcome = "went well" if record["ok"] else "needs a look"
                say(f"Step {record['step']}, block {record['block']} {outcome}:")
                for finding in record["findings"]:
                    say(f"  {'ok   ' if finding.ok else 'CHECK'}  {finding.text}")
            case "question":
                answers, also = " / ".join(record["answers"]), " / ".join(record["details"].get("also", ()))
                say(record["text"] + (f" [{answers}]" if answers else f" (or type: {also})" if also else ""))
                self._say_if_unanswerable()
            case _ if line := log_line(record, self._running.plan.rig):
                say(line)
