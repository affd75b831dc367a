"""The small parts from which the pages are made. All text is shown as plain text."""

from collections.abc import Callable, Iterable, Mapping

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QPainter, QPaintEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from trialrig.launcher.window.theme import set_tone

# None is empty space, and a number after a part is its share of the room.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


class _OneLine(QLabel):
    """Shortens a long text rather than pushing the window off the screen."""

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        mode = Qt.TextElideMode.ElideLeft if self.property("path") else Qt.TextElideMode.ElideRight
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(self.foregroundRole()))
            shown = self.fontMetrics().elidedText(self.text(), mode, self.width() + 1)
            painter.drawText(self.rect(), self.alignment(), shown)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text) if wrap else _OneLine(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    made.setWordWrap(wrap)
    if not wrap:
        made.setMinimumWidth(1)
    return made


def button(text: str, act: Callable[[], object], role: str = "") -> QPushButton:
    made = QPushButton(text.replace("&", "&&"))
    made.setProperty("role", role)
    made.clicked.connect(lambda: act())
    return made


def choice(options: Iterable[str] = ()) -> QComboBox:
    made = QComboBox()
    made.addItems(options)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(8)
    return made


def _filled(layout: QBoxLayout, parts: Iterable[Part], gap_px: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap_px)
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        else:
            layout.addWidget(item, share)
    return layout


def row(*parts: Part, gap_px: int = 10) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, gap_px)


def column(*parts: Part, gap_px: int = 10) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, gap_px)


def form(fields: Mapping[str, QWidget | QLayout]) -> QGridLayout:
    made = QGridLayout()
    made.setContentsMargins(0, 0, 0, 0)
    made.setSpacing(8)
    made.setColumnMinimumWidth(0, 92)
    made.setColumnStretch(1, 1)
    for line, (name, field) in enumerate(fields.items()):
        made.addWidget(caption := label(name), line, 0)
        caption.setMinimumWidth(0)
        made.addLayout(row(field), line, 1)
        if isinstance(field, QWidget):
            field.setAccessibleName(name)
    return made


def holder(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """Takes up a shortage of room, which would otherwise make the window grow off the screen."""
    made = QScrollArea()
    made.setWidgetResizable(True)
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
    made.setWidget(content)
    for part in (content, made.viewport() or content):
        part.setProperty("role", part.property("role") or "scrolled")
        part.setAutoFillBackground(False)
    return made


def panel(layout: QLayout, role: str = "card", margins_px: tuple[int, int] = (14, 10)) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    layout.setContentsMargins(*margins_px, *margins_px)
    made.setLayout(layout)
    return made


def card(heading: str, *parts: Part) -> QFrame:
    return panel(column(label(heading.upper(), "heading"), *parts, gap_px=8))


def empty(layout: QLayout) -> None:
    # An empty layout is falsy, hence the comparisons with None.
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()
        elif (inner := item.layout()) is not None:
            empty(inner)


class Notice(QFrame):
    """A message with its buttons. It stands in for dialogues, which would hide STOP and invite Escape."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.text = label(wrap=True)
        self._buttons = row()
        layout = row((self.text, 1), self._buttons)
        layout.setContentsMargins(14, 7, 8, 7)
        self.setLayout(layout)
        self.hide()

    def say(self, text: str, tone: str, actions: Mapping[str, Callable[[], object]] | None = None) -> None:
        self.text.setText(text)
        empty(self._buttons)
        for name, act in (actions or {}).items():
            self._buttons.addWidget(button(name, self._closing(act)))
        set_tone(self, tone)
        self.show()

    def report(self, text: str, tone: str = "bad") -> None:
        self.say(text, tone, {"Dismiss": self.hide})

    def confirm(self, text: str, yes: str, act: Callable[[], object]) -> None:
        self.say(text, "warn", {"Cancel": self.hide, yes: act})
        if (first := self._buttons.itemAt(0)) and (cancel := first.widget()):
            cancel.show()
            cancel.setFocus()

    def _closing(self, act: Callable[[], object]) -> Callable[[], None]:
        def close_and_act() -> None:
            # Otherwise the focus would move on to a neighbour, for a second Enter to press.
            (self.window() or self).setFocus()
            self.hide()
            act()

        return close_and_act
