"""The guard: the only code that writes to a stimulator. It refuses what it may not do, and never adjusts it.

A pulse needs all of these, in this order:

    open      the port, once
    arm       the screening passed, the panel read back, the operator's code
    set_level a current within the limits, retyped by the operator
    permit    the operator's go-ahead, for one test shock or for so many at the working level
    fire      a fresh request with a new name, not too soon and not too many, counted on disk first

`stop` may be called from any thread and takes effect at once. All else is called from one thread.
"""

import math
import re
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from trialrig.config.shocks import Shocks, Stimulator, on_grid
from trialrig.hardware.shock.drivers import Driver
from trialrig.hardware.shock.history import History
from trialrig.hardware.shock.ledger import Ledger, shocks_in_day
from trialrig.hardware.shock.panel import panel_checks

# Currents are sums of decimal steps, so they are compared to the nearest nanoamp.
_ROUNDING_MA = 1e-6


class Refused(Exception):
    """Nothing was sent. The argument says why."""


class Guard:
    def __init__(
        self,
        stimulator: Stimulator,
        shocks: Shocks,
        ledger: Ledger,
        driver: Driver,
        now_ns: Callable[[], int] = time.perf_counter_ns,
    ) -> None:
        self.stimulator = stimulator
        self.limits = stimulator.limits.tightened_by(shocks.limits)
        self.ledger = ledger
        self.now_ns = now_ns
        self._rules = shocks.titration
        self._driver = driver
        # Held while a command is written, so that none begins after `stop` has returned.
        self._latch = threading.Lock()
        self.armed = False
        self.level_ma: float | None = None
        self.permitted = 0
        # Owed shocks live in memory only, so that a crash cancels them.
        self.owed_halves = 0
        # Why this guard can never be armed again.
        self.ended: str | None = None
        # Another process may have fired a moment ago, so the interval also runs from now.
        self._stopped_ns = self._fired_ns = now_ns()

    def history(self) -> History:
        return History(self.ledger.entries, self.ledger.binding, self._rules, self.ledger.clock_s())

    def used(self) -> int:
        return shocks_in_day(self.ledger.entries, self.ledger.clock_s())

    def rest_left_s(self) -> float:
        return max(0.0, self.limits.min_interval_s - (self.now_ns() - self._fired_ns) / 1e9)

    @property
    def is_open(self) -> bool:
        return self._driver.is_open

    def stop(self, for_good: str | None = None) -> None:
        """Latch. It needs neither the disk nor the port."""
        with self._latch:
            self.armed, self.level_ma, self.permitted = False, None, 0
            self._stopped_ns = self.now_ns()
            self.ended = self.ended or for_good

    def disarm(self, reason: str, for_good: bool = False) -> None:
        """Stop, cancel what is owed, and say so in the ledger."""
        self.stop(reason if for_good else None)
        halves, self.owed_halves = self.owed_halves, 0
        cancelled = f" Owed shocks cancelled: {halves / 2:g}." if halves else ""
        self.ledger.write("disarmed", f"Disarmed: {reason}.{cancelled}", cancelled=halves / 2)

    def open(self) -> None:
        if self.ended or self.is_open:
            self.refuse(self.ended or "the port is open already")
        try:
            self._driver.open()
        except Exception as failure:
            self.disarm(f"the stimulator's port could not be opened ({failure})", for_good=True)
            raise Refused(self.ended) from None
        self.ledger.write("opened", f"Opened {self.stimulator.port}.")

    def close(self) -> None:
        self.stop("the port was closed")
        self._driver.close()

    def arm(self, code: str, screening: Sequence[bool], panel: Mapping[str, str], asked_ns: int) -> None:
        """`asked_ns` is when the operator was asked: an answer to a question from before a stop is void."""
        if not self.is_open:
            self.refuse("the port is not open")
        if len(screening) != len(self.stimulator.checklist) or not all(screening):
            self.refuse("the screening checklist was not passed")
        for check in panel_checks(self.stimulator, self.limits):
            if not check.accepts(panel.get(check.name, "")):
                self.refuse(f"{check.name} should be {check.expected}, not '{panel.get(check.name, '')}'")
        if excess := self.stimulator.pulse.excess(self.limits):
            self.refuse(excess)
        if not re.fullmatch(r"[0-9A-Za-z]{2,12}", code):
            self.refuse("an operator's code has 2 to 12 letters or digits")
        with self._latch:
            armed = self.armed = not self.ended and asked_ns >= self._stopped_ns
        if not armed:
            self.refuse(self.ended or "there was a stop after the operator was asked")
        text = f"Armed by {code}, with the screening passed."
        about = {"limits": self.limits.model_dump(), "checklist": self.stimulator.checklist}
        self.ledger.write("armed", text, operator=code, panel=dict(panel), **about)

    def objection_to(self, current_ma: float) -> str | None:
        """Why this current may not be given next, if it may not."""
        history, limits = self.history(), self.limits
        if not (math.isfinite(current_ma) and current_ma > 0):
            return f"{current_ma:g} mA is not a current above zero"
        if current_ma > limits.max_current_ma:
            return f"{current_ma:g} mA is above max_current_ma ({limits.max_current_ma:g})"
        if not on_grid(current_ma, self.stimulator.resolution_ma):
            return f"{current_ma:g} mA is no multiple of resolution_ma ({self.stimulator.resolution_ma:g})"
        if history.stop_level_ma is not None and current_ma > history.stop_level_ma - _ROUNDING_MA:
            return f"{current_ma:g} mA is not below the participant's stop level ({history.stop_level_ma:g})"
        if history.loose_electrode_sign:
            return f"the electrode must be checked, since {history.loose_electrode_sign}"
        rise_ma = current_ma - (history.last.current_ma if history.last else 0.0)
        if rise_ma > limits.max_step_ma + _ROUNDING_MA:
            return f"a rise of {rise_ma:g} mA is above max_step_ma ({limits.max_step_ma:g})"
        if rise_ma > _ROUNDING_MA and history.last and history.last.rating is None:
            return "the current cannot rise until the last shock is rated"
        return None

    def forget_level(self) -> None:
        """Once the operator has been asked to turn the dial, nothing is known of where it stands."""
        self.level_ma, self.permitted = None, 0

    def set_level(self, current_ma: float, retyped_ma: float) -> None:
        self.forget_level()
        if objection := self.objection_to(current_ma):
            self.refuse(objection)
        if retyped_ma != current_ma:
            typed = "no number" if math.isnan(retyped_ma) else f"{retyped_ma:g} mA"
            self.refuse(f"the operator typed {typed}, but {current_ma:g} mA was called for")
        self.level_ma = current_ma
        self.ledger.write("level_set", f"The operator confirmed {current_ma:g} mA.", current_ma=current_ma)

    def permit_test(self) -> None:
        """One shock of a titration, at the level that the operator has just confirmed."""
        self.permitted = 1

    def permit(self, shocks: int) -> None:
        """The operator's go-ahead for at most so many shocks at the working level."""
        self.permitted = 0
        if self.level_ma is None or self.level_ma != self.history().working_ma:
            self.refuse("the level is not this participant's working level")
        self.ledger.write("go_ahead", f"The operator gave the go-ahead. Shocks: {shocks}.", shocks=shocks)
        self.permitted = shocks

    def permit_owed(self, shocks: int) -> None:
        """Only shocks that were earned since the last disarming are still owed."""
        if not 0 < 2 * shocks <= self.owed_halves:
            self.refuse(f"{shocks} shocks were asked for, but {self.owed_halves // 2} are owed")
        self.permit(shocks)
        self.owed_halves -= 2 * shocks

    def fire(self, request: str, issued_ns: int, on_pulse: Callable[[int], None]) -> None:
        """Deliver one shock or raise `Refused`. `on_pulse` is told the time of its first command."""
        try:
            self._fire(request, issued_ns, on_pulse)
        finally:
            # Not sooner: while any shock is permitted, any button can stop it, up to a train's last pulse.
            with self._latch:
                self.permitted = max(0, self.permitted - 1)

    def _fire(self, request: str, issued_ns: int, on_pulse: Callable[[int], None]) -> None:
        self.ledger.write("requested", f"Shock {request} was requested.", request=request)
        current_ma = self.level_ma
        if not self.armed or current_ma is None:
            self.refuse("the guard is not armed at a confirmed level", request=request)
        if not self.permitted:
            self.refuse("the operator has not given the go-ahead", request=request)
        if objection := self._objection_to_request(request, issued_ns) or self.objection_to(current_ma):
            self.refuse(objection, request=request)
        source = "operator" if self.stimulator.dial_set else "measured"
        shock: dict[str, Any] = {"request": request, "current_ma": current_ma, "current_source": source}
        # From here on the shock counts as given, whatever happens, and is never tried again.
        self.ledger.write("firing", f"Counted as shock {self.used() + 1} within 24 hours.", **shock)
        commands, times_ns = self._driver.commands(current_ma), list[int]()
        try:
            self._write_train(commands, issued_ns, times_ns, on_pulse)
            measured_ma = self._driver.measure(current_ma) if times_ns else None
        except Exception as failure:
            self.stop("the stimulator failed")
            shock["t_ns"] = times_ns[0] if times_ns else self.now_ns()
            self.ledger.write("failed", f"The shock may have been delivered: {failure}.", **shock)
            self.disarm("the stimulator failed", for_good=True)
            return
        finally:
            self._fired_ns = self.now_ns()
        if not times_ns:
            self.refuse("it was stopped or late while it was being counted", request=request)
        how = f"measured: {measured_ma} mA" if measured_ma else "as reported by the operator"
        cut = "" if len(times_ns) == len(commands) else f" The train was cut after pulse {len(times_ns)}."
        text = f"Delivered {current_ma:g} mA, {how}.{cut}"
        self.ledger.write("delivered", text, **shock, measured_ma=measured_ma, t_ns=times_ns[0])

    def _objection_to_request(self, request: str, issued_ns: int) -> str | None:
        if request in self.history().requests:
            return "this request may have been delivered already"
        if self._is_late(issued_ns):
            return f"the request is older than max_delay_s ({self.stimulator.max_delay_s:g})"
        if self.rest_left_s() > 0:
            return f"it is sooner than min_interval_s ({self.limits.min_interval_s:g}) after the last shock"
        if self.used() >= self.limits.max_shocks_per_day:
            return f"max_shocks_per_day ({self.limits.max_shocks_per_day}) is reached"
        return None

    def _is_late(self, since_ns: int, wait_s: float = 0.0) -> bool:
        return not 0 <= self.now_ns() - since_ns <= (wait_s + self.stimulator.max_delay_s) * 1e9

    def _write_train(
        self, commands: list[bytes], issued_ns: int, times_ns: list[int], on_pulse: Callable[[int], None]
    ) -> None:
        """The only place where a stimulator is written to. Adds the time of each command to `times_ns`."""
        since_ns, wait_s = issued_ns, 0.0
        for command in commands:
            time.sleep(wait_s)
            with self._latch:
                if not self.armed or self._is_late(since_ns, wait_s):
                    break
                times_ns.append(self.now_ns())
                self._driver.write(command)
            if len(times_ns) == 1:
                on_pulse(times_ns[0])
            since_ns, wait_s = times_ns[-1], (self.stimulator.pulse.period_ms or 0) / 1000

    def rate(self, rating: int) -> None:
        """Rate the last shock delivered, or correct its rating."""
        last = self.history().last_delivered
        if last is None or rating not in range(11):
            self.refuse("a rating is a whole number from 0 to 10, given after a shock")
        was = "" if last.rating is None else f", in correction of {last.rating}"
        text = f"{last.current_ma:g} mA was rated {rating}{was}."
        self.ledger.write("rated", text, request=last.request, current_ma=last.current_ma, rating=rating)

    def accept_working_level(self) -> None:
        """Only a current that the participant has just felt and rated can become the working level."""
        last = self.history().last
        if last is None or not last.rating or last.rating > self._rules.highest_accepted:
            self.refuse("the last shock's rating does not allow it as the working level")
        if objection := self.objection_to(last.current_ma):
            self.refuse(objection)
        text = f"The working level is {last.current_ma:g} mA, rated {last.rating}."
        self.ledger.write("working_level", text, current_ma=last.current_ma, rating=last.rating)

    def refuse(self, reason: str, **fields: Any) -> NoReturn:
        self.ledger.write("refused", f"Refused: {reason}.", **fields)
        raise Refused(reason)
