"""The ratings so far against the current."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from trialrig.experiments.engine.interfaces import Record
from trialrig.launcher.window.theme import colours_of

_TOP_RATING = 10
_STEPS_MA = (0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 250)


class TitrationPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(70)
        self.state: Record = {"points": [], "working_ma": None}

    def show_state(self, state: Record) -> None:
        if state is not self.state:
            self.state = state
            self.update()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        colours, points, working_ma = colours_of(self), self.state["points"], self.state["working_ma"]
        highest_ma = max([1.0, working_ma or 0, *(current_ma for current_ma, _ in points)])
        step_ma = next(step for step in _STEPS_MA if highest_ma <= 5 * step or step == _STEPS_MA[-1])
        ticks = int(highest_ma / step_ma) + 1
        area = QRectF(self.rect()).adjusted(26, 8, -26, -22)

        def at(current_ma: float, rating: float) -> QPointF:
            across = current_ma / (ticks * step_ma)
            return QPointF(
                area.left() + across * area.width(), area.bottom() - rating / _TOP_RATING * area.height()
            )

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)

            def write(centre: QPointF, text: str) -> None:
                painter.setPen(QColor(colours.muted))
                box = QRectF(centre.x() - 40, centre.y() - 8, 80, 16)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

            for rating in range(0, _TOP_RATING + 1, 2):
                painter.setPen(QColor(colours.line))
                painter.drawLine(at(0, rating), at(ticks * step_ma, rating))
                write(at(0, rating) - QPointF(14, 0), str(rating))
            for tick in range(ticks + 1):
                write(at(tick * step_ma, 0) + QPointF(0, 13), f"{tick * step_ma:g}{' mA' * (tick == ticks)}")
            if working_ma:
                painter.setPen(QPen(QColor(colours.good), 1.5, Qt.PenStyle.DashLine))
                painter.drawLine(at(working_ma, 0), at(working_ma, _TOP_RATING))
            marks = [at(current_ma, rating) for current_ma, rating in points]
            painter.setPen(QPen(QColor(colours.accent), 1.5))
            painter.drawPolyline(QPolygonF(marks))
            painter.setBrush(QColor(colours.accent))
            for mark in marks:
                radius_px = 5 if mark is marks[-1] else 2.5
                painter.drawEllipse(mark, radius_px, radius_px)
