"""What the participant sees, painted again from the journal's onsets with the task's own drawing."""

import functools
import inspect
import time
from collections.abc import Mapping, Sequence

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from trialrig.experiments.engine.interfaces import Record
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.field import ASPECT
from trialrig.stimulus.painting import paint
from trialrig.stimulus.pictures import Place

# Pictures are painted once at this size and then scaled, so resizing the window costs nothing.
_UNIT_PX = 540


class Mirror(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(200, 50)
        self._painted = functools.lru_cache(maxsize=256)(paint)
        self.begin({}, "#30343a")

    def begin(self, drawings: Mapping[str | None, Drawing], background: str) -> None:
        self._drawings, self._background = drawings, background
        self._step: str | None = None
        self._onset: Record | None = None
        self._moving = False
        self.update()

    def follow(self, step: str | None, onset: Record | None) -> None:
        if self._moving or onset is not self._onset:
            self._step, self._onset = step, onset
            self.update()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        places, background = self._screen()
        height_px = min(self.height(), self.width() / ASPECT)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(background or self._background))
            painter.drawRoundedRect(QRectF(self.rect()), 6, 6)
            painter.setClipRect(self.rect())
            painter.translate(self.width() / 2, self.height() / 2)
            painter.scale(height_px / _UNIT_PX, height_px / _UNIT_PX)
            for place in places:
                image, (x_px, y_px) = self._painted(place.picture, _UNIT_PX)
                painter.save()
                painter.translate(place.x * _UNIT_PX, -place.y * _UNIT_PX)
                painter.rotate(place.turn_deg)
                painter.scale(place.scale_x, place.scale_y)
                width_px, tall_px = image.width(), image.height()
                painter.drawImage(QRectF(x_px - width_px / 2, -y_px - tall_px / 2, width_px, tall_px), image)
                painter.restore()

    def _screen(self) -> tuple[Sequence[Place], str | None]:
        self._moving = False
        if self._onset is None:
            return (), None
        name, values = self._onset["screen"], self._onset["values"]
        for drawing in (self._drawings.get(self._step), self._drawings.get(None)):
            if drawing and (screen := getattr(drawing, name, None)):
                signature = inspect.signature(screen)
                moving = "elapsed_s" in signature.parameters
                clock = {"elapsed_s": (time.perf_counter_ns() - self._onset["t_ns"]) / 1e9} if moving else {}
                try:
                    bound = signature.bind(**values | clock)
                except TypeError:
                    # The task's screen only shares its name with one of the session's.
                    continue
                self._moving = moving
                return screen(*bound.args, **bound.kwargs), drawing.background
        return (), None
