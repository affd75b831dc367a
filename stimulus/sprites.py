"""Painted pictures on the graphics card, drawn as plain textured quads in PsychoPy's window.

An ImageStim rebuilds its vertices in Python at every move, and shades each pixel through two textures.
That costs a game on a software renderer its frame.
"""

import ctypes
import math
from collections.abc import Iterable

import numpy as np
from pyglet import gl
from PyQt6.QtGui import QImage

from trialrig.config.rig import Photodiode
from trialrig.stimulus.field import Field
from trialrig.stimulus.painting import paint
from trialrig.stimulus.patches import Patches, cut_into_patches
from trialrig.stimulus.pictures import Picture, Place

_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
# Keeps a pixel whose centre lies between two texels, as in a window of odd size, from wavering between them.
_NUDGE_PX = 0.1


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
        for wrap in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, wrap, gl.GL_CLAMP_TO_EDGE)
        bits = pixels.constBits()
        assert bits is not None
        data = bits.asstring(pixels.sizeInBytes())
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, data
        )
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
        self._size_px = (width, height)
        self._upright = self._compile(cut_into_patches(np.frombuffer(data, np.uint32).reshape(height, width)))

    def _compile(self, patches: Patches) -> int:
        """A display list that draws the picture texel for pixel, from its top left corner."""
        calls: int = gl.glGenLists(1)
        gl.glPushClientAttrib(gl.GL_CLIENT_VERTEX_ARRAY_BIT)
        gl.glNewList(calls, gl.GL_COMPILE)
        gl.glDisable(gl.GL_BLEND)
        gl.glDisable(gl.GL_TEXTURE_2D)
        colours = np.repeat(patches.colours, 4)
        gl.glEnableClientState(gl.GL_COLOR_ARRAY)
        gl.glColorPointer(4, gl.GL_UNSIGNED_BYTE, 0, colours.ctypes.data)
        self._quads(patches.plain)
        gl.glDisableClientState(gl.GL_COLOR_ARRAY)
        gl.glEnable(gl.GL_TEXTURE_2D)
        self._bind(gl.GL_NEAREST)
        self._quads(patches.opaque)
        gl.glEnable(gl.GL_BLEND)
        self._quads(patches.blended)
        gl.glEndList()
        gl.glPopClientAttrib()
        return calls

    def _quads(self, rectangles: np.ndarray) -> None:
        if len(rectangles):
            corners = np.ascontiguousarray(rectangles[:, [0, 1, 2, 1, 2, 3, 0, 3]], np.float32).reshape(-1, 2)
            texels = (corners + _NUDGE_PX) / np.array(self._size_px, np.float32)
            gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
            gl.glEnableClientState(gl.GL_TEXTURE_COORD_ARRAY)
            gl.glVertexPointer(2, gl.GL_FLOAT, 0, corners.ctypes.data)
            gl.glTexCoordPointer(2, gl.GL_FLOAT, 0, texels.ctypes.data)
            gl.glDrawArrays(gl.GL_QUADS, 0, len(corners))

    def _bind(self, sampling: int) -> None:
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        for name in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, name, sampling)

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
        vertices = self.corners_px(place)
        if place.turn_deg == 0 and place.scale_x == place.scale_y == 1:
            gl.glPushMatrix()
            gl.glTranslatef(*vertices[0], 0)
            gl.glScalef(self._field.signs[0], -self._field.signs[1], 1)
            gl.glCallList(self._upright)
            gl.glPopMatrix()
            return
        self._bind(gl.GL_LINEAR)
        gl.glBegin(gl.GL_QUADS)
        for corner, vertex in zip(_CORNERS, vertices, strict=True):
            gl.glTexCoord2f(*corner)
            gl.glVertex2f(*vertex)
        gl.glEnd()


def draw_sprites(size_px: tuple[int, int], placed: Iterable[tuple[Sprite, Place]]) -> None:
    """Draw into a PsychoPy window of that size, first at the back."""
    gl.glPushAttrib(
        gl.GL_ENABLE_BIT | gl.GL_COLOR_BUFFER_BIT | gl.GL_TEXTURE_BIT | gl.GL_CURRENT_BIT | gl.GL_LIGHTING_BIT
    )
    gl.glPushMatrix()
    # PsychoPy's unit `pix` is two pixels of a Retina screen.
    gl.glScalef(2 / size_px[0], 2 / size_px[1], 1)
    # PsychoPy's shapes leave another texture unit selected.
    gl.glActiveTexture(gl.GL_TEXTURE0)
    gl.glEnable(gl.GL_TEXTURE_2D)
    # Order alone decides what is in front, and edges are smooth already.
    gl.glDisable(gl.GL_DEPTH_TEST)
    gl.glDisable(gl.GL_MULTISAMPLE)
    gl.glShadeModel(gl.GL_FLAT)
    gl.glTexEnvi(gl.GL_TEXTURE_ENV, gl.GL_TEXTURE_ENV_MODE, gl.GL_REPLACE)
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
    for sprite, place in placed:
        sprite.draw(place)
    gl.glPopMatrix()
    gl.glPopAttrib()


def draw_photodiode(size_px: tuple[int, int], patch: Photodiode, white: bool) -> None:
    left_px = size_px[0] - patch.size_px if patch.corner.endswith("right") else 0
    bottom_px = size_px[1] - patch.size_px if patch.corner.startswith("top") else 0
    gl.glPushAttrib(gl.GL_SCISSOR_BIT | gl.GL_COLOR_BUFFER_BIT)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glScissor(left_px, bottom_px, patch.size_px, patch.size_px)
    gl.glClearColor(white, white, white, 1)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)
    gl.glPopAttrib()
