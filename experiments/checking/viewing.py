"""The checks of the participant's display and buttons."""

import contextlib
import multiprocessing
import random
import threading
from collections.abc import Iterator

from trialrig.config.desktop import check_task_can_open
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig, Scanner
from trialrig.experiments.checking.card import show_screens
from trialrig.experiments.checking.items import Item, Listener, Stopped
from trialrig.experiments.checking.wiring import check_pulses, measure_delay
from trialrig.hardware.emulators.remote import Remote
from trialrig.hardware.pipes import GONE, Record
from trialrig.hardware.spawning import start_deaf
from trialrig.hardware.switchboard import Switchboard, stamped

_WINDOW_S = 120.0
_FRAMES_S = 3.0
_PRESS_S = 30.0
_DROPPED_SHARE = 0.01
# A mirror changes each of these, and turns none into another.
_DIGITS = "3467"


class Viewer:
    """The participant's window, in a process of its own. Its records go to the listener."""

    def __init__(self, rig: Rig, emulators: Remote | None, listener: Listener) -> None:
        check_task_can_open()
        self._rig = rig
        self._listener = listener
        self._digits = "".join(random.sample(_DIGITS, 4))
        self._onset_ns = 0
        self._shown = threading.Event()
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=show_screens, args=(rig, self._digits, emulators, theirs), name="trialrig-check"
        )
        self._closing = self._hides_operator = False
        start_deaf(self._process)
        theirs.close()
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    def close(self) -> None:
        self._closing = True
        with contextlib.suppress(*GONE):
            self._pipe.send([stamped("command", command="abort")])
        self._process.join(5)
        self._process.kill()
        self._follower.join()
        self._pipe.close()

    def check_display(self) -> Iterator[Item]:
        display = self._listener.first(_WINDOW_S, "display", "refusal")
        if display is None or display["type"] == "refusal":
            raise InputError(display["message"] if display else "The window did not open.")
        self._hides_operator = display["covers_only_monitor"]
        if display["monitor"] != (wanted := self._rig.display.monitor):
            yield Item("monitor", "warn", f"There is no monitor {wanted}, which a live session would refuse.")
        yield self._refresh(display)
        late = [record for record in self._listener.within(_FRAMES_S) if record["type"] == "late_frame"]
        dropped, frames = sum(record["missed"] for record in late), round(_FRAMES_S * display["refresh_hz"])
        detail = f"{dropped} of {frames} were dropped." + " Close other programs." * bool(dropped)
        yield Item(
            "frames", "fail" if dropped > _DROPPED_SHARE * frames else "warn" if dropped else "pass", detail
        )

    def check_photodiode(self, button: str, rest_s: float) -> Item:
        return measure_delay("photodiode", lambda: self._show("fixation"), button, rest_s, self._listener)

    def check_card(self) -> Item:
        self._show("card")
        self._listener.forget()
        if self._hides_operator:
            self._listener.note("Have the participant note the four digits, then press a button.")
            self._listener.first(_PRESS_S, "press")
            self.close()
        question = "Enter the four digits as the participant reads them: top, right, bottom, left."
        read = "".join(filter(str.isalnum, self._listener.ask(question) or ""))
        if not read:
            return Item("test card", "skip", "Nobody read it.")
        if read == self._digits:
            return Item("test card", "pass", "All four edges were read, the right way round.")
        orders = {"mirror_horizontal": (0, 3, 2, 1), "mirror_vertical": (2, 1, 0, 3)}
        orders["mirror_horizontal and display.mirror_vertical"] = (2, 3, 0, 1)
        keys = {"".join(self._digits[at] for at in order): key for key, order in orders.items()}
        advice = (
            f"Change display.{keys[read]}." if read in keys else "Check the focus and display.visible_area."
        )
        return Item("test card", "fail", f"It shows {self._digits}, and {read[:20]} was read. {advice}")

    def check_buttons(self) -> Iterator[Item]:
        listener = self._listener
        keyboards: set[str] = set()
        for response in (response for response, buttons in self._rig.responses.items() if buttons):
            self._show("sign", response=response)
            listener.forget()
            listener.note(f"Have the participant press their '{response}' button.")
            name, press = f"button {response}", listener.first(_PRESS_S, "press")
            if press is None:
                yield Item(name, "fail", f"No button of the rig was pressed within {_PRESS_S:g} s.")
            elif press["response"] == response:
                keyboards.update(filter(None, [press.get("keyboard")]))
                yield Item(name, "pass", f"It is {press['button']}.")
            else:
                yield Item(
                    name, "fail", f"{press['button']} was pressed, which the rig calls '{press['response']}'."
                )
        # With neither a scanner nor a second screen, the keyboard is the participant's own.
        if keyboards and not self._rig.box_keyboards and (self._rig.scanner or self._rig.display.monitor > 1):
            advice = f"Put box_keyboards: {sorted(keyboards)} in the rig, and only the box will."
            yield Item("keyboard", "warn", f"Your own keyboard can press these buttons too. {advice}")

    def check_pulses(self, scanner: Scanner, board: Switchboard) -> Item:
        self._show("fixation")
        return check_pulses(scanner, board, self._listener)

    def _refresh(self, display: Record) -> Item:
        rig, size = self._rig, "{} x {}".format(*display["size_px"])
        if display["vsync"]:
            return Item("refresh", "pass", f"{size} at {display['refresh_hz']:.2f} Hz, with vsync.")
        refused = bool(rig.scanner or rig.markers or rig.stimulator) and not rig.display.accept_no_vsync
        effect = (
            "a live run with a scanner, markers or shocks is refused" if refused else "the clock paces it"
        )
        detail = f"{size} with no vsync, so {effect}. Turn vsync on in the graphics driver."
        return Item("refresh", "fail" if refused else "warn", detail)

    def _show(self, screen: str, **values: str) -> int:
        self._shown.clear()
        with contextlib.suppress(*GONE):
            self._pipe.send([stamped("show", screen=screen, values=values)])
        while not self._shown.wait(0.1):
            if not self._follower.is_alive():
                raise Stopped("the window was closed")
        return self._onset_ns

    def _follow(self) -> None:
        refused = False
        with contextlib.suppress(*GONE):
            while True:
                for record in self._pipe.recv():
                    refused = record["type"] == "refusal"
                    if record["type"] == "onset":
                        self._onset_ns = record["t_ns"]
                        self._shown.set()
                    self._listener.take(record)
        if not (self._closing or refused):
            self._listener.take(stamped("command", command="abort", reason="the window was closed"))
