"""The rig check's screens, and the process that shows them. They have no words, so any participant can follow."""

import contextlib
import gc
import signal

from trialrig.config.errors import InputError
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.stage import Aborted, Stage
from trialrig.experiments.processes.fingers import Fingers
from trialrig.experiments.processes.presenting import RecorderLink
from trialrig.hardware.emulators.remote import Remote
from trialrig.hardware.pipes import Pipe
from trialrig.hardware.switchboard import stamped
from trialrig.stimulus.drawing import CROSS, Drawing
from trialrig.stimulus.pictures import MUTED, WHITE, Box, Circle, Picture, Place, Polygon, Text

# Clockwise from the top. A photodiode's patch could hide a corner.
_EDGES = ((0.0, 0.46), (0.63, 0.0), (0.0, -0.46), (-0.63, 0.0))
_ARROW = Picture(
    Polygon(
        ((0, 0.14), (0.11, 0.02), (0.04, 0.02), (0.04, -0.14), (-0.04, -0.14), (-0.04, 0.02), (-0.11, 0.02)),
        fill=WHITE,
    )
)
_SIGNS = {
    "left": Place(_ARROW, turn_deg=-90),
    "right": Place(_ARROW, turn_deg=90),
    "up": Place(_ARROW),
    "down": Place(_ARROW, turn_deg=180),
    "confirm": Place(
        Picture(Polygon(((-0.11, 0), (-0.03, -0.08), (0.12, 0.1)), line=WHITE, line_width=0.03, closed=False))
    ),
    "stop": Place(Picture(Box(0.2, 0.2, fill="#d9453d"))),
}


class CardDrawing(Drawing):
    def __init__(self, digits: str) -> None:
        # The digits are as small as the hints under a task's pages.
        edges = (Text(digit, x, y, size=0.028) for digit, (x, y) in zip(digits, _EDGES, strict=True))
        greys = (
            Box(0.08, 0.06, (step - 3.5) * 0.08, -0.33, fill="#" + f"{step * 255 // 7:02x}" * 3)
            for step in range(8)
        )
        self._card = Picture(Box(1.32, 0.99, line=MUTED), Circle(0.22, line=MUTED), *greys, *edges)
        self._signs = [place.picture for place in _SIGNS.values()]

    def card(self) -> list[Place]:
        return [Place(self._card), Place(CROSS)]

    def sign(self, response: str) -> list[Place]:
        return [_SIGNS[response]]


def show_screens(rig: Rig, digits: str, emulators: Remote | None, checker: Pipe) -> None:
    """Show each screen that a `show` record names, until an abort or until the checker is gone."""
    from trialrig.stimulus.window import Window

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    link, drawing = RecorderLink(checker), CardDrawing(digits)
    press_emulated = Fingers(emulators).hold if emulators else None
    try:
        window = Window(
            rig, Protocol(name="rig check", steps={"check": None}), [drawing], False, press_emulated
        )
    except InputError as refusal:
        link.send({"type": "refusal", "message": str(refusal)})
        return
    gc.freeze()
    with contextlib.closing(window), contextlib.suppress(Aborted):
        stage = Stage(window, link)
        stage.show(Screen(drawing, "card", {}), None)
        link.send(stamped("display", **window.description))
        for event in stage.arrivals():
            if event["type"] == "show":
                stage.show(Screen(drawing, event["screen"], event["values"]), None)
