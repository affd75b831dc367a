"""The rig file: one room's display and devices."""

import string
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trialrig.config.documents import read_document
from trialrig.config.errors import unknown
from trialrig.config.schema import Names, Schema, fault_at

Response = Literal["left", "right", "up", "down", "confirm"]
Corner = Literal["top_left", "top_right", "bottom_left", "bottom_right"]
Pixels = Annotated[int, Field(ge=100, le=16_384)]
Length = Annotated[float, Field(gt=0, le=10_000)]

# The keys to which PsychoPy gives the same name on Windows, macOS and Linux.
KEYS = (
    *string.ascii_lowercase,
    *string.digits,
    *(f"num_{digit}" for digit in string.digits),
    *(f"f{number}" for number in range(1, 13)),
    *("left", "right", "up", "down", "space", "return", "escape", "tab", "backspace", "pageup", "pagedown"),
    *("comma", "period", "slash", "semicolon", "minus", "equal", "lshift", "rshift", "lctrl", "rctrl"),
)


class VisibleArea(Schema):
    """The part of the screen that the participant can see, as fractions from their top left corner."""

    left: Annotated[float, Field(ge=0, lt=1)] = 0.0
    top: Annotated[float, Field(ge=0, lt=1)] = 0.0
    width: Annotated[float, Field(ge=0.1, le=1)] = 1.0
    height: Annotated[float, Field(ge=0.1, le=1)] = 1.0

    @model_validator(mode="after")
    def _on_screen(self) -> Self:
        for start, extent in (("left", "width"), ("top", "height")):
            if getattr(self, start) + getattr(self, extent) > 1 + 1e-9:
                raise fault_at(extent, f"{start} + {extent} should be at most 1, the edge of the screen.")
        return self


class Photodiode(Schema):
    """A patch in a corner of the physical screen: white for the first frames of each screen, else black."""

    corner: Corner = "bottom_right"
    size_px: Annotated[int, Field(ge=4, le=1000)] = 60
    frames: Annotated[int, Field(ge=1, le=60)] = 2


class Display(Schema):
    monitor: Annotated[int, Field(ge=1, le=16)] = 1
    window_px: tuple[Pixels, Pixels] | None = None
    refresh_hz: Annotated[float, Field(ge=20, le=1000)] | None = None
    accept_no_vsync: bool = False
    mirror_horizontal: bool = False
    mirror_vertical: bool = False
    visible_area: VisibleArea = VisibleArea()
    width_cm: Length | None = None
    distance_cm: Length | None = None
    photodiode: Photodiode | None = None


class Scanner(Schema):
    pulse: str
    dummies_send_pulses: bool
    pulses_per_volume: Annotated[int, Field(ge=1, le=200)] = 1


class Rig(Schema):
    name: str = "keyboard"
    description: str = ""
    display: Display = Display()
    responses: dict[Response, Names] = {
        "left": ["left"],
        "right": ["right"],
        "up": ["up"],
        "down": ["down"],
        "confirm": ["space"],
    }
    pointer: bool = True
    sound: Literal["optional", "required", "none"] = "optional"
    abort_key: str = "escape"
    pause_key: str = "f9"
    scanner: Scanner | None = None

    @model_validator(mode="after")
    def _one_use_per_button(self) -> Self:
        uses: list[tuple[tuple[str, ...], str]] = [(("abort_key",), self.abort_key)]
        uses.append((("pause_key",), self.pause_key))
        uses += [(("responses", name), key) for name, keys in self.responses.items() for key in keys]
        if self.scanner:
            uses.append((("scanner", "pulse"), self.scanner.pulse))
        taken: dict[str, tuple[str, ...]] = {}
        for path, button in uses:
            if button not in KEYS:
                raise fault_at(path, unknown("button", button, KEYS))
            if taken.setdefault(button, path) != path:
                raise fault_at(path, f"'{button}' is already used for {'.'.join(taken[button])}.")
        return self

    def response_by_button(self) -> dict[str, str]:
        return {button: response for response, buttons in self.responses.items() for button in buttons}


def load_rig(source: str | Path | None) -> Rig:
    """Read a rig file or a shipped rig. With none, the room has a screen, a keyboard and a mouse."""
    if source is None:
        return Rig()
    document = read_document(source, "rig")
    return document.validate(Rig, document.values)
