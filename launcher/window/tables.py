"""Tables of text."""

import html
import time
from collections.abc import Iterable, Mapping, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
)

from trialrig.launcher.window.theme import colours_of


class Table(QTableWidget):
    """Rows of text. `tones` colours a cell by its text. The last column takes the room that is left."""

    def __init__(
        self,
        headings: Sequence[str],
        tones: Mapping[str, str] | None = None,
        wrap: bool = False,
        while_empty: str = "",
    ):
        super().__init__(0, len(headings))
        self.while_empty = while_empty
        self._tones = tones or {}
        self._dark: bool | None = None
        self.setHorizontalHeaderLabels(headings)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(wrap)
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None and down is not None
        across.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        across.setStretchLastSection(True)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        across.setHighlightSections(False)
        across.setVisible(any(headings))
        down.hide()
        down.setMinimumSectionSize(26)
        down.setDefaultSectionSize(26)
        if wrap:
            across.setSectionResizeMode(len(headings) - 1, QHeaderView.ResizeMode.Stretch)
            across.sectionResized.connect(self.resizeRowsToContents)

    def show_rows(self, rows: Iterable[Sequence[str]]) -> None:
        self.setRowCount(0)
        self.add_rows(rows)

    def add_rows(self, rows: Iterable[Sequence[str]]) -> None:
        for cells in rows:
            self.insertRow(index := self.rowCount())
            for position, text in enumerate(cells):
                self.setItem(index, position, item := QTableWidgetItem(text))
                if not self.wordWrap():
                    # A narrow window cuts it short. Qt would read a tip as HTML.
                    item.setToolTip(f"<nobr>{html.escape(text)}</nobr>" if text else "")
            if self.wordWrap():
                # The header's own mode would measure every row of a long log again.
                self.resizeRowToContents(index)
        if not self.wordWrap() and self.rowCount() and (across := self.horizontalHeader()) is not None:
            # Measured once here. The header's own mode would measure again at each change of colour.
            across.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
            for position in range(self.columnCount()):
                self.resizeColumnToContents(position)
        self._dark = None

    def paintEvent(self, e: QPaintEvent | None) -> None:
        if self._dark != (dark := bool((self.window() or self).property("dark"))):
            self._dark = dark
            for text, tone in self._tones.items():
                for item in self.findItems(text, Qt.MatchFlag.MatchExactly):
                    item.setForeground(QColor(getattr(colours_of(self), tone)))
        super().paintEvent(e)
        if not self.rowCount() and (area := self.viewport()):
            with QPainter(area) as painter:
                painter.setPen(QColor(colours_of(self).muted))
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(area.rect().adjusted(20, 0, -20, 0), flags, self.while_empty)


class Log(Table):
    """Lines with their time. The newest stays in view."""

    def __init__(self) -> None:
        super().__init__(("", ""), wrap=True)
        self.setMinimumHeight(30)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        bar, across = self.verticalScrollBar(), self.horizontalHeader()
        assert bar is not None and across is not None
        # All times are equally wide, so those in view are enough to measure.
        across.setResizeContentsPrecision(0)
        bar.rangeChanged.connect(lambda _, highest: bar.setValue(highest))

    def add(self, text: str) -> None:
        self.add_rows([(time.strftime("%H:%M:%S"), text)])
