"""The participant's PsychoPy window, with its keyboard and pointer."""

import math
import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

# Keeps PsychoPy from adding packages of its own to the import path.
os.environ["PSYCHOPYNOPACKAGES"] = "1"

import pyglet
from psychopy import logging, visual

from trialrig.config.errors import InputError
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.field import Field
from trialrig.stimulus.keys import Keys
from trialrig.stimulus.pictures import Picture, Place
from trialrig.stimulus.pointer import Pointer
from trialrig.stimulus.refresh import measure_refresh
from trialrig.stimulus.sound import Speaker
from trialrig.stimulus.sprites import Sprite, draw_photodiode, draw_sprites
from trialrig.stimulus.unplugging import Unplugging

Event = dict[str, Any]


class Window:
    """The engine's display in a live or rehearsed session."""

    def __init__(
        self,
        rig: Rig,
        protocol: Protocol,
        drawings: Sequence[Drawing],
        needs_vsync: bool,
        press_emulated: Callable[[str, bool], None] | None = None,
    ) -> None:
        """`press_emulated(button, down)` is given in a rehearsal, where keys stand in for serial boxes."""
        logging.console.setLevel(logging.ERROR)
        if press_emulated and rig.display.monitor > len(_monitors()):
            # A room's rig can be rehearsed at a desk, whose screen has a rate of its own.
            desk = rig.display.model_copy(update={"monitor": 1, "refresh_hz": None})
            rig = rig.model_copy(update={"display": desk})
        self._rig = rig
        self.psychopy = _open(rig, protocol.background)
        self._has_focus = True
        self.psychopy.winHandle.push_handlers(
            on_activate=lambda: setattr(self, "_has_focus", True),
            on_deactivate=lambda: setattr(self, "_has_focus", False),
        )
        self._background = self._cleared_to = protocol.background
        self._size_px = (int(self.psychopy.frameBufferSize[0]), int(self.psychopy.frameBufferSize[1]))
        self._field = Field.on(rig.display, self._size_px, protocol.field_height_deg)
        self._sprites: dict[Picture, Sprite] = {}
        self._places: Sequence[Place] = ()
        self._clicks: list[Event] = []
        self._frames_since_onset = math.inf
        for drawing in drawings:
            self._build(drawing.pictures())
        self._speaker = Speaker((tone for drawing in drawings for tone in drawing.tones.values()), rig.sound)
        self._responses = rig.response_by_button()
        self._commands = rig.command_by_key()
        self._press_emulated = press_emulated
        self._pulse_key = rig.scanner.pulse if rig.scanner else None
        self._keys = Keys(rig, rehearsal=press_emulated is not None)
        self._unplugging = Unplugging(rig, rehearsal=press_emulated is not None)
        self._open_to_typing = rig.keys_open_to_typing(rehearsal=press_emulated is not None)
        self._stand_ins = rig.stand_in_keys()
        self._pointer = Pointer(rig.pointer)
        self.psychopy.winHandle.push_handlers(on_mouse_press=self._on_click)
        self._refresh = measure_refresh(self._swap, time.sleep, rig.display, needs_vsync)
        self.period_ns = round(1e9 / self._refresh.rate_hz)
        self.description = {
            "monitor": rig.display.monitor,
            "size_px": self._size_px,
            "covers_only_monitor": len(_monitors()) == 1 and rig.display.window_px is None,
            "field_height_px": self._field.unit_px,
            "refresh_hz": self._refresh.rate_hz,
            "vsync": self._refresh.vsync,
            "renderer": pyglet.gl.gl_info.get_renderer(),
            "keyboard": "psychtoolbox",
            "sound": self._speaker.status,
        }

    now_ns = staticmethod(time.perf_counter_ns)

    def prepare(self, screen: Any) -> None:
        """Build what a coming screen needs and its drawing did not declare."""
        self._build(place.picture for place in screen.layout(0.0))

    def flip(self, screen: Any, elapsed_s: float, is_onset: bool) -> int:
        """Draw a screen, wait for the refresh that shows it, and return that moment."""
        background = screen.drawing.background or self._background
        if background != self._cleared_to:
            self._cleared_to = self.psychopy.color = background
            self.psychopy.clearBuffer()
        self._places = screen.layout(elapsed_s)
        self._build(place.picture for place in self._places)
        draw_sprites(self._size_px, ((self._sprites[place.picture], place) for place in self._places))
        self._frames_since_onset = 0 if is_onset else self._frames_since_onset + 1
        if photodiode := self._rig.display.photodiode:
            draw_photodiode(self._size_px, photodiode, white=self._frames_since_onset < photodiode.frames)
        if not self._refresh.vsync:
            pyglet.gl.glFinish()
            time.sleep((-self.now_ns() % self.period_ns) / 1e9)
        flip_ns = self._swap()
        if is_onset and screen.tone:
            self._speaker.play(screen.drawing.tones[screen.tone])
        return flip_ns

    def skip_idle(self, last_flip_ns: int, deadline_ns: int | None) -> int:
        return last_flip_ns

    def poll(self) -> list[Event]:
        """Keys, clicks, touches and unplugged keyboards since the last call."""
        if strokes := self._keys.poll():
            # The focus may have moved since the flip, and just before a key.
            self.psychopy.winHandle.dispatch_events()
        events, self._clicks = self._clicks, []
        self._pointer.end_frame()
        for key, down, t_ns, keyboard in strokes:
            stroke: Event = {"t_ns": t_ns, "keyboard": keyboard}
            if key in self._open_to_typing and not self._has_focus:
                # It may be the operator's. It counts, or a click on their window would lose responses.
                stroke["unfocused"] = True
            if key in self._responses:
                kind = "press" if down else "release"
                events.append({"type": kind, **stroke, "button": key, "response": self._responses[key]})
            elif self._press_emulated and key in self._stand_ins:
                self._press_emulated(self._stand_ins[key], down)
            elif down and key == self._pulse_key:
                events.append({"type": "pulse", **stroke})
            elif down and key == self._rig.abort_key and not self._has_focus:
                # It may have been meant for another window, or for an emergency. This is right for both.
                events.append({"type": "command", "t_ns": t_ns, "command": "stop_shocks", "asks_abort": True})
            elif down:
                events.append({"type": "command", "t_ns": t_ns, "command": self._commands[key]})
        return [*events, *self._unplugging.poll(self.now_ns())]

    def report_keys_at_once(self, send: Callable[[Event], None]) -> None:
        """Where a press may need a marker, `send` a `key_down` for it without waiting for the next frame."""

        def on_down(key: str, t_ns: int) -> None:
            if key in self._responses:
                send({"type": "key_down", "t_ns": t_ns, "button": key, "response": self._responses[key]})

        if self._rig.markers and self._rig.keyboard_keys().intersection(self._responses):
            self._keys.watch(on_down)

    def close(self) -> None:
        self._unplugging.close()
        self._speaker.close()
        self.psychopy.close()
        # These come last, as Psychtoolbox can hang in stopping a queue, and does after an unplugging.
        self._keys.close()
        self._pointer.close()

    def _build(self, pictures: Iterable[Picture]) -> None:
        for picture in pictures:
            if picture not in self._sprites:
                sprite = self._sprites[picture] = Sprite(picture, self._field)
                # The first draw uploads the texture, which must not happen on a frame that is due.
                draw_sprites(self._size_px, [(sprite, Place(picture))])
                self.psychopy.clearBuffer()

    def _swap(self) -> int:
        stamps: list[int] = []
        self.psychopy.callOnFlip(lambda: stamps.append(self.now_ns()))
        self.psychopy.flip()
        return stamps[0]

    def _on_click(self, x: int, y: int, button: int, modifiers: int) -> None:
        if not self._rig.pointer:
            return
        t_ns, handle = self._pointer.pressed_ns(), self.psychopy.winHandle
        width_px, height_px = self._size_px
        x_px, y_px = (x / handle.width - 0.5) * width_px, (y / handle.height - 0.5) * height_px
        for place in reversed(self._places):
            if place.response and self._sprites[place.picture].contains(place, x_px, y_px):
                click = {"type": "press", "t_ns": t_ns, "button": "pointer", "response": place.response}
                self._clicks.append(click)
                return


def _monitors() -> list[Any]:
    return list(pyglet.canvas.get_display().get_screens())


def _open(rig: Rig, background: str) -> Any:
    display = rig.display
    monitors = _monitors()
    # PsychoPy would fall back to the first monitor, which is the operator's.
    if display.monitor > len(monitors):
        raise InputError(
            f"The rig asks for monitor {display.monitor}, but this computer has {len(monitors)}. "
            "Connect it and extend the desktop onto it, or change display.monitor."
        )
    monitor = monitors[display.monitor - 1]
    window = visual.Window(
        size=display.window_px or (monitor.width, monitor.height),
        fullscr=display.window_px is None,
        screen=display.monitor - 1,
        color=background,
        units="pix",
        title="Trialrig",
        winType="pyglet",
        allowGUI=False,
        checkTiming=False,
        gammaErrorPolicy="ignore",
        autoLog=False,
    )
    window.mouseVisible = rig.pointer
    return window
