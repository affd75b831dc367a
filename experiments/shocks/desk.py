"""Connects the guard to a session's records: who may say what, and what follows from a stop."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import Plan
from trialrig.experiments.shocks.conversation import Conversation
from trialrig.experiments.shocks.dialogue import Cue, Declined, Dialogue
from trialrig.experiments.shocks.prerequisites import shocking_steps
from trialrig.experiments.shocks.shocking import Shocking
from trialrig.experiments.shocks.stops import OPERATORS_STOP, STOP_BUTTON, Stop, stop_for
from trialrig.hardware.shock.guard import Guard, Refused
from trialrig.hardware.shock.ledger import Binding, Entry
from trialrig.hardware.switchboard import Deliver

_HEEDED = {"trial_start", "shock_earned", "shock_call", "shock_reply", "shock_now"}

Work = Callable[[], None]


class Desk:
    """`publish` also reaches the presentation, and `log` does not."""

    def __init__(self, plan: Plan, guard: Guard, publish: Deliver, log: Deliver) -> None:
        # After `end`: whether there is nothing more to wait for, and whether the operator switched off.
        self.finished = self.output_is_off = False
        self._plan = plan
        self._guard = guard
        self._log = log
        self._has_stop_button = "stop" in plan.rig.response_by_button().values()
        self._shocking = Shocking(guard, plan.protocol.shocks, self._has_stop_button, self._on_pulse)
        self._talk = Conversation(guard.now_ns, publish, self.report)
        self._trial: Record = {}
        self._call: Record = {}
        self._state: Record = {}
        # The step and block in whose trials the operator has allowed shocks.
        self._allowed_block: tuple[str, int] | None = None
        self._closing = self._failed = self._operator_gone = False
        guard.ledger.on_entry = self._on_entry

    def notice(self, record: Record) -> Work | None:
        """Latch a stop at once, on any thread. Returns what is left to do, in order, on the guard's thread."""
        guard, stop = self._guard, stop_for(record)
        # Without a stop button, any button stops a shock that the participant is waiting for.
        if (
            record["type"] == "press"
            and not self._has_stop_button
            and self._talk.busy
            and guard.permitted > 0
        ):
            stop = STOP_BUTTON
        if stop:
            was_armed = guard.armed
            guard.stop(stop.reason if stop.final else None)
            return functools.partial(self._work, self._follow_stop, record, stop, was_armed)
        # The recorder marks what came through the operator's pipe. No other answer counts.
        if record["type"] in _HEEDED or (record["type"] == "answer" and record.get("by") == "operator"):
            return functools.partial(self._work, self._heed, record)
        return None

    def end(self) -> None:
        """The presentation is gone. Have the output switched off, if there is anyone to ask."""
        self._closing = True
        self._work(self._talk.begin, self._close())

    def _work(self, work: Callable[..., None], *arguments: Any) -> None:
        """Whatever goes wrong in here, a full disk or a bug, ends the shocks and the session."""
        try:
            work(*arguments)
            self.report()
        except Exception as failure:
            reason = f"the shock guard failed ({type(failure).__name__}: {failure})"
            self._guard.stop(reason)
            self.finished = self._closing
            self._talk.drop()
            if not self._failed:
                self._failed = True
                self._talk.send("command", command="abort", reason=reason)

    def _follow_stop(self, record: Record, stop: Stop, was_armed: bool) -> None:
        guard, talk, kind = self._guard, self._talk, record["type"]
        # This stops again, in case the guard was being armed just as the stop came.
        was_active = (
            was_armed or guard.armed or guard.owed_halves > 0 or stop in (OPERATORS_STOP, STOP_BUTTON)
        )
        guard.stop()
        aborted = record.get("command") == "abort" and record.get("by") == "operator"
        # An operator's program that gives a reason has failed. A second abort ends the wait for an answer.
        if record.get("process") == "operator" or (aborted and (self._closing or "reason" in record)):
            self._operator_gone, self.finished = True, self._closing
        if kind == "adverse_event":
            guard.ledger.write("adverse_event", f"Adverse event: {record['text']}")
            self._shocking.arming.screening.clear()
        elif kind == "electrode_reattached":
            self._shocking.void()
        if self._closing:
            return
        busy = talk.busy
        talk.drop()
        if was_active or busy:
            guard.disarm(stop.reason)
        if busy and not stop.final:
            talk.begin(self._finish(self._tell_of_stop()), after_cue=True)

    def _heed(self, record: Record) -> None:
        guard = self._guard
        match record["type"]:
            case "trial_start":
                self._trial = record
                if self._allowed_block != self._block():
                    self._allowed_block, guard.permitted = None, 0
            case "shock_earned" if self._may_shock():
                guard.owed_halves += record["halves"]
            case "shock_call":
                self._call, self._shocking.result = record, {}
                self._talk.called_ns = record["t_ns"]
                # Only a person answers in a live session, whatever the presentation says.
                self._talk.unattended = record["unattended"] and self._plan.way != "live"
                self._talk.begin(self._finish(self._serve(record)))
            case "shock_now":
                self._shock_now(record)
            case "answer" | "shock_reply":
                self._talk.hear(record)

    def _may_shock(self) -> bool:
        return self._trial.get("step") in shocking_steps(self._plan.protocol)

    def _block(self) -> tuple[str, int]:
        step = self._trial["step"]
        return step, self._plan.steps[step].rows[self._trial["row"]].block

    def _request(self) -> str:
        """The same row of the same schedule has the same name after any resume or redo."""
        return f"{self._plan.seed}/{self._trial['step']}/{self._trial['row']}"

    def _serve(self, call: Record) -> Dialogue[Record]:
        guard, shocking, name = self._guard, self._shocking, call["call"]
        if name == "count":
            return {"halves": min(call["halves"], guard.owed_halves)}
        if name == "prepare" and guard.armed and self._allowed_block:
            return {"ready": True}
        self._allowed_block, guard.permitted = None, 0
        try:
            if not self._may_shock():
                raise Declined("this step does not give shocks")
            if name == "deliver":
                yield from shocking.deliver(self._request(), call["shocks"])
                return self._delivery()
            if name == "titrate":
                yield from shocking.ensure_titrated()
            else:
                yield from shocking.prepare(call["shocks"])
                self._allowed_block = self._block()
            return {"ready": True, "working_ma": guard.history().working_ma}
        except (Declined, Refused) as refusal:
            guard.disarm(str(refusal))
            if name != "deliver":
                return {"failure": f"no shocks can be given, since {refusal}"}
            self._pause_if_broken()
            return self._delivery()

    def _shock_now(self, record: Record) -> None:
        with contextlib.suppress(Refused):
            if self._allowed_block is None or self._talk.busy:
                self._guard.refuse("the operator has not allowed shocks in this block's trials")
            self._guard.fire(self._request(), record["t_ns"], self._on_pulse)
            self._pause_if_broken()

    def _pause_if_broken(self) -> None:
        if self._guard.ended:
            self._talk.send("command", command="pause")

    def _tell_of_stop(self) -> Dialogue[Record]:
        yield Cue("stopped")
        return self._delivery() if self._call["call"] == "deliver" else {}

    def _delivery(self) -> Record:
        return {**self._shocking.result, "working_ma": self._guard.history().working_ma}

    def _finish(self, dialogue: Dialogue[Record]) -> Dialogue[None]:
        result = yield from dialogue
        self._talk.send("shock_done", called_ns=self._talk.called_ns, result=result)

    def _close(self) -> Dialogue[None]:
        if self._guard.is_open and not self._operator_gone:
            yield from self._shocking.arming.close()
            self.output_is_off = True
        self.finished = True

    def report(self) -> None:
        """Tell the operator of the guard's state, if it has changed."""
        guard, history = self._guard, self._guard.history()
        state = {
            "armed": guard.armed,
            "level_ma": guard.level_ma,
            "working_ma": history.working_ma,
            "stop_level_ma": history.stop_level_ma,
            "owed": guard.owed_halves // 2 + max(0, guard.permitted),
            "used": guard.used(),
            "allowed": guard.limits.max_shocks_per_day,
            "max_current_ma": guard.limits.max_current_ma,
            "points": history.points,
        }
        if state != self._state:
            self._state = state
            self._log([{"type": "shock_state", "t_ns": guard.now_ns(), **state}])

    def _on_entry(self, entry: Entry) -> None:
        fields = {key: value for key, value in entry.items() if key not in Binding._fields}
        self._log([{"type": "shock", "t_ns": self._guard.now_ns(), **fields}])

    def _on_pulse(self, t_ns: int) -> None:
        if code := self._plan.steps[self._trial["step"]].marker_codes.get("shock"):
            self._log([{"type": "marker", "t_ns": t_ns, "name": "shock", "code": code}])
