"""Any order of arming, ratings, requests, stops, faults, kills and resumes, judged at the load.

What is allowed is worked out here from what was put in, never from the guard's own state.
"""

import contextlib
import copy
import functools
import itertools
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from support.shocks import DS5, Killed, Lab, Room, stimulator
from trialrig.hardware.shock.guard import Refused

CAP_MA, STEP_MA, INTERVAL_S, TOTAL = 1.5, 0.5, 1.0, 16
SETTINGS = stimulator({"max_shocks_per_day": TOTAL}, **DS5)
SHOCKS = {"limits": {"max_current_ma": CAP_MA}, "titration": {"start_ma": 0.5, "step_ma": 0.5}}
STOPS = [
    *(
        {"kind": "command", "command": name}
        for name in ("stop_shocks", "pause", "toggle_pause", "redo", "skip")
    ),
    {"kind": "command", "command": "abort"},
    {"kind": "paused"},
    {"kind": "alarm"},
    {"kind": "process_lost", "process": "operator"},
    {"kind": "press", "response": "stop"},
    {"kind": "adverse_event", "text": "Dizzy."},
    {"kind": "electrode_reattached"},
]
FAULTS = st.sampled_from([None, *itertools.product(["before", "after"], [Killed, OSError])])
# A rise in mA, a name that may be used again, the seconds since the last, and a rating.
REQUESTS = st.lists(
    st.tuples(
        st.sampled_from([0.0, 0.5, 0.55, -0.5, 0.25, 7.0]),
        st.sampled_from([None, None, None, "a", "b"]),
        st.sampled_from([1.0, 1.0, 1.0, 0.5]),
        st.sampled_from([5, 5, 5, None]),
    ),
    min_size=3,
    max_size=8,
)


class Judged(RuleBasedStateMachine):
    """`seen` counts what happened over all examples, to show that they went deep enough."""

    def __init__(self, seen):
        super().__init__()
        self.seen, self.folder = seen, Path(tempfile.mkdtemp())
        self.armed, self.fault, self.request, self.requests = False, None, None, set()

    def watch(self, lab):
        self.lab = lab
        lab.before_write = functools.partial(self.strike, "before")
        lab.after_write = self.judge

    def strike(self, moment):
        if self.fault and self.fault[0] == moment:
            failure, self.fault, self.armed = self.fault[1], None, False
            self.seen.append(failure.__name__)
            raise failure

    def judge(self):
        *earlier, pulse = self.lab.load.pulses
        self.seen.append("pulse")
        faults = {
            "while disarmed": not self.armed,
            "above the limit": pulse.current_ma > CAP_MA,
            "too steep": pulse.current_ma > (earlier[-1].current_ma if earlier else 0) + STEP_MA + 1e-9,
            "too soon": earlier and pulse.t_ns - earlier[-1].t_ns < INTERVAL_S * 1e9,
            "beyond the total": sum(pulse.t_ns - other.t_ns < 86_400e9 for other in earlier) >= TOTAL,
            "twice for one request": self.request is not None and self.request in self.requests,
            **self.more_faults(pulse),
        }
        self.requests.add(self.request)
        # Not an Exception, which the guard would take for a fault of the port.
        for name in filter(faults.get, faults):
            pytest.fail(f"A pulse {name}: {pulse}")
        self.strike("after")

    @contextlib.contextmanager
    def surviving(self):
        try:
            yield
        except Refused as refusal:
            self.seen.append(str(refusal))
        except Killed:
            self.kill_and_resume()

    @rule(fault=FAULTS)
    def plant_fault(self, fault):
        self.fault = fault

    @rule(seconds=st.sampled_from([0.3, 5, 5 * 3600, 25 * 3600]))
    def wait(self, seconds):
        self.lab.wait(seconds)

    @rule()
    def kill_and_resume(self):
        self.armed = False
        self.lab.restart()

    def teardown(self):
        self.lab.guard.ledger.close()
        shutil.rmtree(self.folder)


class AnyCalls(Judged):
    """A caller that asks the guard for anything at all."""

    def __init__(self, seen):
        super().__init__(seen)
        self.watch(Lab(self.folder, SETTINGS, SHOCKS))

    def more_faults(self, pulse):
        return {}

    @initialize(earlier=st.sampled_from([1, 3, TOTAL - 2]), requests=REQUESTS, fault=FAULTS)
    def begin(self, earlier, requests, fault):
        self.request_shocks(
            [(0.5 if earlier == 3 else 0.0, name, 1.0, 5) for name in ["a", *[None] * (earlier - 1)]],
            rearm=True,
        )
        self.fault = fault
        self.request_shocks(requests, rearm=False)

    @rule()
    def arm(self):
        with self.surviving():
            self.lab.arm()
            self.armed = True

    @rule(logged=st.booleans())
    def stop(self, logged):
        self.armed = False
        self.lab.guard.disarm("test") if logged else self.lab.guard.stop()

    @rule(rating=st.integers(-1, 11))
    def rate(self, rating):
        with self.surviving():
            self.lab.guard.rate(rating)

    @rule(requests=REQUESTS, rearm=st.booleans())
    def request_shocks(self, requests, rearm):
        if rearm:
            self.arm()
        for rise_ma, name, after_s, rating in requests:
            self.request = name
            with self.surviving():
                current_ma = max(0.5, round((self.lab.currents or [0])[-1] + rise_ma, 2))
                self.lab.shock(current_ma, rating, request=name, after_s=after_s)


class AnyRecords(Judged):
    """An operator, a participant and a presentation that do anything at all, through the desk."""

    def __init__(self, seen, template, first_stop):
        super().__init__(seen)
        # It comes between two owed shocks, so that no kind of stop is left to chance.
        self.first_stop = first_stop
        room = copy.copy(template)
        room.records = []
        Lab.__init__(room, self.folder, SETTINGS, SHOCKS)
        self.watch(room)
        self.row, self.go_ahead, self.halves, self.replied, self.confirmed = None, None, 0, [], False

    def more_faults(self, pulse):
        if self.go_ahead is None:
            confirmed, self.confirmed = self.confirmed, False
            return {"that the operator did not confirm": not confirmed}
        self.seen.append("owed pulse")
        self.halves -= 2
        self.go_ahead += 1
        return {"that is not owed": self.halves < 0}

    def judge(self):
        self.request = None if self.go_ahead is None else (self.row, self.go_ahead)
        super().judge()

    @rule()
    def kill_and_resume(self):
        self.armed, self.halves, self.go_ahead = False, 0, None
        self.lab.restart()

    @initialize(fault=FAULTS)
    def begin(self, fault):
        self.titrate(100)
        self.deliver(4, 5, 0, None, 2)
        assert self.lab.topic == "hold"
        self.stop(self.first_stop)
        self.go_along(3)
        self.fault = fault

    @rule(steps=st.integers(0, 40))
    def titrate(self, steps):
        self.go_ahead = None
        self.lab.call("titrate", "titration", 0)
        self.go_along(steps)

    @rule(
        row=st.sampled_from([4, 9]),
        halves=st.sampled_from([4, 2, 7, 1, 0]),
        extra=st.sampled_from([0, 0, 1]),
        stop=st.none() | st.sampled_from(STOPS),
        steps=st.sampled_from([30, 8, 3, 2, 0]),
    )
    def deliver(self, row, halves, extra, stop, steps):
        self.row, self.go_ahead = row, None
        self.halves += halves
        self.lab.earn(halves)
        if stop:
            self.stop(stop)
        self.lab.call("deliver", row=row, shocks=halves // 2 + extra)
        self.go_along(steps)

    @precondition(lambda self: self.lab.pending)
    @rule(steps=st.integers(1, 30))
    def go_along(self, steps):
        for _ in range(steps):
            if self.lab.pending:
                self.note("yes")
                with self.surviving():
                    self.lab.step()

    def note(self, answer):
        asked, topic = self.lab.pending, self.lab.topic
        self.replied.append(asked)
        if topic == "shock_arm":
            self.armed = True
        elif topic == "shock_go" and answer == "yes":
            self.go_ahead = 0
        elif topic in ("shock_dial", "shock_rating"):
            self.go_ahead, self.confirmed = None, topic == "shock_dial"

    @precondition(lambda self: self.lab.pending and self.lab.pending["type"] == "question")
    @rule(
        text=st.sampled_from(
            ["no", "0", "10", "9", "3", "15", "nan", "correct", "enough", "reattached", "repeat"]
        )
    )
    def answer_anything(self, text):
        self.note(text)
        with self.surviving():
            self.lab.answer(text)

    @precondition(lambda self: self.replied)
    @rule(back=st.integers(1, 6))
    def repeat_an_old_reply(self, back):
        old = self.replied[-back:][0]
        if old is not self.lab.pending:
            self.lab.send("shock_reply", to=old["t_ns"], value=None)
            self.lab.send("answer", to=old["t_ns"], answer="yes", by="operator")

    @rule(stop=st.sampled_from(STOPS))
    def stop(self, stop):
        self.armed, self.halves, self.go_ahead = False, 0, None
        if stop["kind"] == "alarm":
            self.lab.send("alarm", kind="scanner_stopped")
        else:
            self.lab.send(stop["kind"], **{key: value for key, value in stop.items() if key != "kind"})


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


def test_no_order_of_calls_gets_past_the_guard():
    seen = []
    run_state_machine_as_test(
        lambda: AnyCalls(seen), settings=settings(max_examples=100, stateful_step_count=30)
    )
    assert seen.count("pulse") > 200
    for reason in (
        "not armed",
        "max_current",
        "max_step",
        "min_interval",
        "per_day",
        "already",
        "Killed",
        "OSError",
    ):
        assert any(reason in what for what in seen), reason


def test_no_order_of_records_gets_past_the_guard(tmp_path):
    seen, template = [], Room(tmp_path, SETTINGS, SHOCKS)
    template.guard.ledger.close()
    for stop in STOPS:
        run_state_machine_as_test(
            lambda stop=stop: AnyRecords(seen, template, stop),
            settings=settings(max_examples=10, stateful_step_count=30),
        )
    # Each example begins with one owed pulse.
    assert seen.count("pulse") > 200 and seen.count("owed pulse") > 10 * len(STOPS)
    assert {"Killed", "OSError"} <= set(seen)
