"""Painted pictures on the graphics card, drawn as plain textured quads in PsychoPy's window.

An ImageStim rebuilds its vertices in Python at every move, and shades each pixel through two textures.
That costs a game on a software renderer its frame.
"""

import ctypes
import math
from collections.abc import Iterable
from typing import Any

from pyglet import gl
from PyQt6.QtGui import QImage

from trialrig.stimulus.field import Field
from trialrig.stimulus.painting import paint
from trialrig.stimulus.pictures import Picture, Place

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
_SAMPLING = {
    gl.GL_TEXTURE_MIN_FILTER: gl.GL_LINEAR,
    gl.GL_TEXTURE_MAG_FILTER: gl.GL_LINEAR,
    gl.GL_TEXTURE_WRAP_S: gl.GL_CLAMP_TO_EDGE,
    gl.GL_TEXTURE_WRAP_T: gl.GL_CLAMP_TO_EDGE,
}


class Sprite:
    def __init__(self, picture: Picture, field: Field) -> None:
        painted = paint(picture, field.unit_px)
        pixels = painted.image.convertToFormat(QImage.Format.Format_RGBA8888_Premultiplied)
        width, height = pixels.width(), pixels.height()
        left, bottom = painted.centre_px[0] - width / 2, painted.centre_px[1] - height / 2
        self._corners_px = [(left + u * width, bottom + (1 - v) * height) for u, v in _CORNERS]
        self._field = field
        self._texture = gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(self._texture))
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        for name, value in _SAMPLING.items():
            gl.glTexParameteri(gl.GL_TEXTURE_2D, name, value)
        bits = pixels.constBits()
        assert bits is not None
        data = bits.asstring(pixels.sizeInBytes())
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, data
        )
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def corners_px(self, place: Place) -> list[tuple[float, float]]:
        """In the window. The origin goes to a whole pixel, which keeps an unturned picture sharp."""
        field = self._field
        x_px, y_px = round(place.x * field.unit_px), round(place.y * field.unit_px)
        sine, cosine = math.sin(math.radians(place.turn_deg)), math.cos(math.radians(place.turn_deg))
        scaled = ((x * place.scale_x, y * place.scale_y) for x, y in self._corners_px)
        return [
            field.to_window(x_px + x * cosine + y * sine, y_px - x * sine + y * cosine) for x, y in scaled
        ]

    def contains(self, place: Place, x_px: float, y_px: float) -> bool:
        xs, ys = zip(*self.corners_px(place), strict=True)
        return bool(min(xs) <= x_px <= max(xs) and min(ys) <= y_px <= max(ys))

    def draw(self, place: Place) -> None:
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glBegin(gl.GL_QUADS)
        for corner, vertex in zip(_CORNERS, self.corners_px(place), strict=True):
            gl.glTexCoord2f(*corner)
            gl.glVertex2f(*vertex)
        gl.glEnd()


def draw_sprites(window: Any, placed: Iterable[tuple[Sprite, Place]]) -> None:
    """Draw into a PsychoPy window, first at the back."""
    gl.glPushAttrib(gl.GL_ENABLE_BIT | gl.GL_COLOR_BUFFER_BIT | gl.GL_TEXTURE_BIT)
    gl.glPushMatrix()
    window.setScale("pix")
    # PsychoPy's shapes leave another texture unit selected.
    gl.glActiveTexture(gl.GL_TEXTURE0)
    gl.glEnable(gl.GL_TEXTURE_2D)
    gl.glTexEnvi(gl.GL_TEXTURE_ENV, gl.GL_TEXTURE_ENV_MODE, gl.GL_REPLACE)
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
    for sprite, place in placed:
        sprite.draw(place)
    gl.glPopMatrix()
    gl.glPopAttrib()
