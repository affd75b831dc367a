"""Paints pictures into pixels with Qt, which shapes every script and finds a font for each character."""

import functools
import importlib.util
import math
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPolygonF,
    QTextLayout,
    QTextOption,
)

from trialrig.config.errors import InputError
from trialrig.stimulus.pictures import Box, Circle, Picture, Polygon, Shape, Text, Wedge

_FONT = "DejaVu Sans"
_LINE_SPACING = 1.2


class Painted(NamedTuple):
    """A picture's pixels, and where their centre lies from its origin (y upwards)."""

    image: QImage
    centre_px: tuple[float, float]


@functools.cache
def _application() -> object:
    # Offscreen Qt finds the system's fonts on Linux only.
    arguments = ["trialrig", *(["-platform", "offscreen"] if sys.platform == "linux" else [])]
    application = QGuiApplication.instance() or QGuiApplication(arguments)
    # Matplotlib carries this font, so text has the same size and line breaks on every computer.
    matplotlib = importlib.util.find_spec("matplotlib")
    assert matplotlib is not None and matplotlib.origin is not None
    for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
        QFontDatabase.addApplicationFont(str(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name))
    return application


def paint(picture: Picture, unit_px: float) -> Painted:
    """Paint a picture for a field that is `unit_px` high."""
    _application()
    parts = [
        _Paragraphs(shape, unit_px) if isinstance(shape, Text) else _Figure(shape, unit_px)
        for shape in picture.shapes
    ]
    bounds = QRectF()
    for part in parts:
        bounds = bounds.united(part.bounds)
    # Even sizes keep an unmoved picture on whole pixels, and so sharp.
    left, top = math.floor(bounds.left()) - 2, math.floor(bounds.top()) - 2
    width, height = (2 * math.ceil(extent / 2) + 6 for extent in (bounds.width(), bounds.height()))
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(-left, -top)
        for part in parts:
            part.draw(painter)
    return Painted(image, (left + width / 2, -top - height / 2))


class _Figure:
    def __init__(self, shape: Circle | Box | Polygon | Wedge, unit_px: float) -> None:
        self._path = _outline(shape, unit_px)
        self._fill = shape.fill
        self._pen = QPen(QColor(shape.line), shape.line_width * unit_px) if shape.line else None
        margin = shape.line_width * unit_px / 2 if shape.line else 0
        self.bounds = self._path.boundingRect().adjusted(-margin, -margin, margin, margin)

    def draw(self, painter: QPainter) -> None:
        if self._fill:
            painter.fillPath(self._path, QColor(self._fill))
        if self._pen:
            self._pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            self._pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.strokePath(self._path, self._pen)


def _outline(shape: Shape, unit_px: float) -> QPainterPath:
    def point(x: float, y: float) -> QPointF:
        return QPointF(x * unit_px, -y * unit_px)

    def around(x: float, y: float, half_width: float, half_height: float) -> QRectF:
        return QRectF(point(x - half_width, y + half_height), point(x + half_width, y - half_height))

    path = QPainterPath()
    match shape:
        case Circle(radius, x, y):
            path.addEllipse(around(x, y, radius, radius))
        case Box(width, height, x, y, rounding=rounding):
            path.addRoundedRect(around(x, y, width / 2, height / 2), rounding * unit_px, rounding * unit_px)
        case Wedge(radius, start_deg, span_deg, x, y):
            path.moveTo(point(x, y))
            path.arcTo(around(x, y, radius, radius), 90 - start_deg, -span_deg)
            path.closeSubpath()
        case Polygon(points, closed=closed):
            path.addPolygon(QPolygonF([point(x, y) for x, y in points]))
            if closed:
                path.closeSubpath()
    return path


class _Paragraphs:
    def __init__(self, text: Text, unit_px: float) -> None:
        self._colour = QColor(text.colour)
        size_px = max(round(text.size * unit_px), 4)
        while (
            height_px := self._lay_out(text, size_px, unit_px)
        ) > text.max_height * unit_px and size_px > 4:
            size_px = math.floor(size_px * 0.95)
        self._corner = QPointF((text.x - text.width / 2) * unit_px, -text.y * unit_px - height_px / 2)
        self.bounds = QRectF()
        for layout in self._layouts:
            _refuse_missing_glyphs(layout)
            for index in range(layout.lineCount()):
                self.bounds = self.bounds.united(layout.lineAt(index).naturalTextRect())
        # Accents and italic scripts reach beyond their line.
        overhang = size_px / 4
        self.bounds = self.bounds.translated(self._corner).adjusted(-overhang, -overhang, overhang, overhang)

    def _lay_out(self, text: Text, size_px: int, unit_px: float) -> float:
        font = QFont(_FONT)
        font.setPixelSize(size_px)
        font.setBold(text.bold)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        centred = text.align == "centre"
        option = QTextOption(Qt.AlignmentFlag.AlignHCenter if centred else Qt.AlignmentFlag.AlignLeading)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._layouts = [QTextLayout(paragraph, font) for paragraph in text.text.splitlines()]
        top_px = bottom_px = 0.0
        for layout in self._layouts:
            option.setTextDirection(_direction(layout.text()))
            layout.setTextOption(option)
            layout.beginLayout()
            while (line := layout.createLine()).isValid():
                line.setLineWidth(text.width * unit_px)
                line.setPosition(QPointF(0, top_px))
                bottom_px = top_px + line.height()
                top_px += line.height() * _LINE_SPACING
            layout.endLayout()
        return bottom_px

    def draw(self, painter: QPainter) -> None:
        painter.setPen(self._colour)
        for layout in self._layouts:
            layout.draw(painter, self._corner)


def _direction(paragraph: str) -> Qt.LayoutDirection:
    """That of the first letter, as in Unicode's bidirectional algorithm."""
    first = next(
        (kind for kind in map(unicodedata.bidirectional, paragraph) if kind in ("L", "R", "AL")), "L"
    )
    return Qt.LayoutDirection.LeftToRight if first == "L" else Qt.LayoutDirection.RightToLeft


def _refuse_missing_glyphs(layout: QTextLayout) -> None:
    if any(0 in run.glyphIndexes() for run in layout.glyphRuns()):
        raise InputError(
            f"No font on this computer has all the characters of '{layout.text()[:60]}', so the participant "
            "would see empty boxes. Install a font for that script, such as Noto Sans."
        )
