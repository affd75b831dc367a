"""The page that is up while a session runs."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.processes.operating import RunningSession
from trialrig.experiments.processes.presenting import make_drawings
from trialrig.launcher.narration import log_line
from trialrig.launcher.watching import Watch
from trialrig.launcher.window.key_guard import locks_typing
from trialrig.launcher.window.keyboard_line import KeyboardLine
from trialrig.launcher.window.mirror import Mirror
from trialrig.launcher.window.question_panel import QuestionPanel
from trialrig.launcher.window.readings import Readings, since_last_press
from trialrig.launcher.window.tables import Log
from trialrig.launcher.window.titration_plot import TitrationPlot
from trialrig.launcher.window.typing_pad import TypingPad
from trialrig.launcher.window.widgets import Notice, button, card, column, holder, label, row, scrolling
from trialrig.launcher.wording import TYPING_NOTE

_QUICK_NOTES = ("Moved", "Sleepy", "Talked", "Scanner problem")
_KEYED = {"f6": "Redo block", "f7": "Skip step", "f8": "Note"}


class Console(QWidget):
    def __init__(self, notice: Notice) -> None:
        super().__init__()
        self._notice = notice
        self._running: RunningSession | None = None
        self.watch: Watch | None = None
        self.readings, self.mirror, self.plot = Readings(), Mirror(), TitrationPlot()
        self.asleep, self.alarm, self._typing = Notice(), Notice(), Notice()
        self.keyboard = KeyboardLine()
        self.question = QuestionPanel(self._answer)
        self.log = Log()
        self.responses, self._last_press = label(), label("", "hint")
        self._levels = label("", "hint")
        self._plot_card = card("Rating against current", (self.plot, 1), self._levels)

        self.note_pad = TypingPad("Add", self._note)
        self._note_kind = "note"
        self._note_heading = label("", "hint")
        self._quick_notes = holder(
            row(*(button(text, partial(self._note, text)) for text in _QUICK_NOTES), None)
        )
        heading = row(self._quick_notes, None, button("Close", self._close_note))
        self._note_card = card("Note", heading, self.note_pad, self._note_heading)

        self.pause = button("Pause", self._toggle_pause)
        self._shock_buttons = holder(
            row(
                button("Adverse event", partial(self._open_note, "adverse_event")),
                button("Electrode re-attached", self._ask_reattached),
            )
        )
        self._keyed = {key: button("", act) for key, act in self.shortcuts().items()}
        controls = row(
            self.pause,
            *self._keyed.values(),
            self._shock_buttons,
            None,
            button("Abort", self._ask_abort, "danger"),
        )
        left = column((self.question, 5), self._note_card, (card("Log", (self.log, 1)), 2), gap_px=8)
        screen = card("Participant's screen", (self.mirror, 1), self.responses, self._last_press)
        right = column((screen, 3), (self._plot_card, 2), gap_px=8)
        scrolled = scrolling(holder(left))
        scrolled.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        middle = row((scrolled, 3), (right, 2), gap_px=8)
        notices = (self.alarm, self.asleep, self._typing)
        self.setLayout(column(self.readings, *notices, (middle, 1), self.keyboard, controls, gap_px=8))

    def shortcuts(self) -> dict[str, Callable[[], object]]:
        return {"f6": self._ask_redo, "f7": self._ask_skip, "f8": partial(self._open_note, "note")}

    def begin(self, running: RunningSession, watch: Watch, rig_keys: Collection[str]) -> None:
        self._running, self.watch = running, watch
        self._typing_locked = locks_typing(rig_keys)
        self.keyboard.begin(running.plan, rig_keys)
        for key, one in self._keyed.items():
            # A key that the rig uses is not offered.
            one.setText(_KEYED[key] + f"  {key.upper()}" * (key not in rig_keys))
        self.mirror.begin(make_drawings(running.plan), running.plan.protocol.background)
        self.log.show_rows([])
        for widget in (self._note_card, self.alarm, self._typing):
            widget.hide()
        self.take([])

    def end(self) -> tuple[str, str]:
        """Give the kind and the text of a note that was still being written. The text may be empty."""
        unsent = self._typed().strip()
        self._running = None
        self._note_card.hide()
        self.question.ask(None, False, None)
        return self._note_kind, unsent

    def warn_of_typing(self) -> None:
        if self._running and self.keyboard.heard_by_task and self._typing.isHidden():
            self._running.send("note", text=TYPING_NOTE, typing=True)
            self._typing.report(f"{TYPING_NOTE} Use the mouse, and redo the block if need be.", "warn")

    def take(self, records: Sequence[Record]) -> None:
        """Show what has happened since the last call."""
        watch = self.watch
        assert watch is not None
        for record in records:
            watch.add(record)
            if record.get("asks_abort"):
                stopped = "Shocks are stopped. " if watch.shocks else ""
                self._ask_abort(f"{watch.plan.rig.abort_key.capitalize()} was pressed. {stopped}")
            if line := log_line(record, watch.plan.rig):
                self.log.add(line)
                if record["type"] == "alarm":
                    self.alarm.report(line)
        self.readings.show_watch(watch)
        self.keyboard.show_count(watch.unfocused_keys)
        self.mirror.follow(watch.step, watch.onset)
        self._show_responses(watch)
        self._show_shocks(watch.shocks)
        key = watch.plan.rig.pause_key.upper()
        self.pause.setText(f"{'Continue' if watch.pause_wanted else 'Pause'}  {key}")
        # A note that is being written keeps its place, and the question comes up after it.
        noting = not self._note_card.isHidden()
        question = None if noting else next(reversed(watch.questions.values()), None)
        self.question.ask(question, self._typing_locked, watch.shocks["level_ma"] if watch.shocks else None)
        if noting:
            self._note_heading.setText(
                "A question is waiting behind this note." if watch.questions else "Write no names."
            )

    def _show_responses(self, watch: Watch) -> None:
        self._last_press.setText(since_last_press(watch))
        shown = (
            "MISS" if one["type"] == "miss" else f"{one['response']} {one['rt_s']:.2f} s"
            for one in reversed(watch.responses)
        )
        self.responses.setText("  ·  ".join(shown))
        text = f"{watch.misses_in_a_row} responses missed in a row. Check that the participant is awake."
        if not watch.may_be_asleep:
            self.asleep.hide()
        elif self.asleep.isHidden() or self.asleep.text.text() != text:
            self.asleep.say(text, "warn")

    def _show_shocks(self, state: Record | None) -> None:
        for widget in (self._plot_card, self._shock_buttons):
            widget.setVisible(state is not None)
        if state:
            self.plot.show_state(state)
            levels = {"Working level": state["working_ma"], "Stop level": state["stop_level_ma"]}
            levels["Limit"] = state["max_current_ma"]
            self._levels.setText("  ·  ".join(f"{name} {ma:g} mA" for name, ma in levels.items() if ma))

    def _command(self, command: str) -> None:
        if self._running:
            self._running.command(command)

    def _answer(self, question: Record, text: str) -> None:
        if self._running and self.watch:
            self._running.answer(question, text)
            self.watch.questions.pop(question["t_ns"], None)
            self.take([])

    def _toggle_pause(self) -> None:
        self._command("continue" if self.watch and self.watch.pause_wanted else "pause")

    def _ask_redo(self) -> None:
        block = "the block just played" if self._between_runs() else "this block"
        text = f"Start {block} again? The earlier attempt is kept, and marked as discarded."
        self._confirm_for_this_run(text, "Redo", "redo")

    def _ask_skip(self) -> None:
        step = "the step that comes next" if self._between_runs() else "this step"
        self._confirm_for_this_run(f"Skip the rest of {step}? It cannot be played later.", "Skip", "skip")

    def _between_runs(self) -> bool:
        return self.watch is not None and not self.watch.in_run

    def _confirm_for_this_run(self, text: str, yes: str, command: str) -> None:
        if (watch := self.watch) is None:
            return
        meant = (watch.run, watch.in_run)

        def act() -> None:
            if meant == (watch.run, watch.in_run):
                self._command(command)
            else:
                self._notice.report("The session moved on meanwhile, so nothing was changed.", "info")

        self._notice.confirm(text, yes, act)

    def _ask_abort(self, why: str = "") -> None:
        text = f"{why}Abort the session? Finished trials are saved, and it can be resumed."
        self._notice.confirm(text, "Abort the session", partial(self._command, "abort"))

    def _ask_reattached(self) -> None:
        if running := self._running:
            text = "Was the electrode re-attached or moved? That voids the titration."
            self._notice.confirm(text, "Void the titration", partial(running.send, "electrode_reattached"))

    def _typed(self) -> str:
        return "" if self._note_card.isHidden() else self.note_pad.field.text()

    def _open_note(self, kind: str) -> None:
        if kind == "adverse_event":
            self._command("stop_shocks")
        typed = self._typed()
        if typed and self._note_kind == "adverse_event":
            return
        self._note_kind = kind
        self._quick_notes.setVisible(kind == "note")
        self._note_card.show()
        self.take([])
        self.note_pad.begin(self._typing_locked)
        self.note_pad.field.setText(typed)
        self.note_pad.field.setPlaceholderText(
            "What happened?" if kind == "note" else "Describe the adverse event"
        )

    def _note(self, text: str) -> None:
        if self._running:
            self._running.send(self._note_kind, text=text)
        self._close_note()

    def _close_note(self) -> None:
        self.setFocus()
        self._note_card.hide()
        self.take([])
