"""In a rehearsal, presses go through the emulated box and its real driver, whoever makes them."""

import contextlib
from collections.abc import Mapping

from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Player, Record
from trialrig.experiments.plan import Plan
from trialrig.hardware.emulators.remote import Remote
from trialrig.hardware.pipes import GONE, Outbox


class Fingers:
    """Works the emulated boxes' buttons from a thread, so that no frame waits for them."""

    def __init__(self, emulators: Remote) -> None:
        self._emulators = emulators
        self._moves = Outbox(self._move)

    def hold(self, button: str, down: bool) -> None:
        self._moves.put([{"button": button, "move": "press" if down else "release"}])

    def tap(self, button: str) -> None:
        self._moves.put([{"button": button, "move": "tap"}])

    def _move(self, moves: list[Record]) -> None:
        for move in moves:
            box, _, button = move["button"].partition(".")
            # The recorder reports a box that is gone.
            with contextlib.suppress(*GONE):
                self._emulators.call(box, move["move"], button)


class FingersAutopilot(Autopilot):
    def __init__(self, plan: Plan, players: Mapping[str, Player], fingers: Fingers | None) -> None:
        super().__init__(plan.rig, plan.seed, players)
        self._fingers = fingers

    def poll(self, now_ns: int) -> list[Record]:
        direct = []
        for event in super().poll(now_ns):
            if self._fingers and event["type"] == "press" and "." in event["button"]:
                self._fingers.tap(event["button"])
            else:
                direct.append(event)
        return direct
