"""The window's colours, in light and dark. A widget picks its look with the properties `role` and `tone`."""

from typing import NamedTuple

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication, QWidget


class Colours(NamedTuple):
    page: str
    card: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    good_wash: str
    warn: str
    warn_wash: str
    bad: str
    bad_wash: str
    info_wash: str


LIGHT = Colours(
    page="#f2f4f7",
    card="#ffffff",
    line="#cfd5de",
    text="#1a2029",
    muted="#586374",
    accent="#1d5bc4",
    on_accent="#ffffff",
    good="#14692f",
    good_wash="#dff3e4",
    warn="#7d4e00",
    warn_wash="#fff0c7",
    bad="#b01b1b",
    bad_wash="#fde3e1",
    info_wash="#e2ecfc",
)
DARK = Colours(
    page="#14171c",
    card="#1f242c",
    line="#3a424f",
    text="#e8ebf0",
    muted="#a0aab9",
    accent="#7db0ff",
    on_accent="#0d1624",
    good="#74d693",
    good_wash="#193524",
    warn="#f5c35b",
    warn_wash="#3d3114",
    bad="#ff9189",
    bad_wash="#45201f",
    info_wash="#1f3150",
)

_STYLE = """
QWidget { font-size: 14px; color: %(text)s; }
QWidget:disabled { color: %(faint)s; }
QLabel[role=title] { font-size: 21px; font-weight: 600; }
QLabel[role=heading] { font-size: 12px; font-weight: 600; color: %(muted)s; }
QLabel[role=hint] { font-size: 12px; color: %(muted)s; }
QLabel[role=question] { font-size: 17px; }
QLabel[role=figure] { font-size: 21px; font-weight: 600; }
QLabel[role=huge] { font-size: 46px; font-weight: 700; }
QLabel[tone=good] { color: %(good)s; }
QLabel[tone=warn] { color: %(warn)s; }
QLabel[tone=bad] { color: %(bad)s; }
QFrame[role=card] { background: %(card)s; border: 1px solid %(line)s; border-radius: 8px; }
QFrame[tone=ask] { border: 2px solid %(accent)s; }
QFrame[role=card][tone=info] { background: %(info_wash)s; border-color: %(accent)s; }
QFrame[role=card][tone=good] { background: %(good_wash)s; border-color: %(good)s; }
QFrame[role=card][tone=warn] { background: %(warn_wash)s; border-color: %(warn)s; }
QFrame[role=card][tone=bad] { background: %(bad_wash)s; border-color: %(bad)s; }
QFrame[role=side] { background: %(card)s; border-right: 1px solid %(line)s; }
QFrame[role=banner] { background: %(card)s; border-bottom: 1px solid %(line)s; }
QFrame[role=banner][tone=live] { background: #0f3f8f; }
QFrame[role=banner][tone=live] QLabel { color: #ffffff; }
QFrame[role=banner][tone=rehearsal] { background: #ffc526; }
QFrame[role=banner][tone=rehearsal] QLabel { color: #1a1400; }
QFrame[role=page] { border: solid transparent; border-width: 0 5px 5px 0; }
QFrame[role=page][tone=rehearsal] { border-color: #ffc526; }
QFrame[role=side][tone=rehearsal] { border-left: 5px solid #ffc526; border-bottom: 5px solid #ffc526; }
QPushButton { background: %(card)s; color: %(text)s; border: 1px solid %(line)s; border-radius: 6px;
    padding: 7px 14px; outline: none; }
QPushButton:hover, QPushButton:pressed { background: %(info_wash)s; }
QPushButton[role=primary] { background: %(accent)s; color: %(on_accent)s; border-color: %(accent)s;
    font-weight: 600; }
QPushButton[role=danger] { color: %(bad)s; }
QPushButton[role=key] { padding: 7px 4px; min-width: 22px; }
QPushButton[role=nav] { border-color: transparent; text-align: left; padding: 9px 10px; }
QPushButton[role=nav]:checked { background: %(info_wash)s; color: %(accent)s; font-weight: 600; }
QPushButton:disabled { background: transparent; color: %(faint)s; border-color: %(line)s; }
QPushButton[role=nav]:disabled { border-color: transparent; }
QPushButton[role=stop] { background: #c81e1e; color: #ffffff; border: 2px solid #ffffff; font-size: 17px;
    font-weight: 700; padding: 9px 22px; }
QPushButton[role=stop]:pressed { background: #8f1212; }
QPushButton:focus { border: 2px solid %(text)s; }
QLineEdit { background: %(card)s; border: 1px solid %(line)s; border-radius: 5px; padding: 5px 7px; }
QLineEdit:focus { border-color: %(accent)s; }
QLineEdit[role=figure] { font-size: 21px; }
QComboBox, QSpinBox { min-height: 28px; }
QCheckBox::indicator { width: 12px; height: 12px; border: 2px solid %(muted)s; border-radius: 4px; }
QCheckBox::indicator:checked { background: %(accent)s; border-color: %(accent)s; }
QCheckBox::indicator:focus { border-color: %(text)s; }
QScrollArea, QWidget[role=scrolled] { background: transparent; border: none; }
QTableWidget { background: %(card)s; border: 1px solid transparent; }
QTableWidget:focus { border-color: %(accent)s; }
QTableWidget::item { padding: 0 6px; border-bottom: 1px solid %(page)s; }
QTableWidget::item:selected { background: %(info_wash)s; color: %(text)s; }
QHeaderView::section { background: %(card)s; color: %(muted)s; font-size: 12px; border: none;
    border-bottom: 1px solid %(line)s; padding: 4px 8px; }
QProgressBar { background: %(line)s; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: %(accent)s; border-radius: 3px; }
"""


def colours_of(widget: QWidget) -> Colours:
    """For widgets that paint themselves."""
    return DARK if (widget.window() or widget).property("dark") else LIGHT


def apply_theme(window: QWidget, dark: bool) -> None:
    colours, role = DARK if dark else LIGHT, QPalette.ColorRole
    faint = "#6a7484" if dark else "#929baa"
    palette = QPalette(QColor(colours.card), QColor(colours.page))
    for roles, colour in (
        ((role.Base,), colours.card),
        ((role.WindowText, role.Text, role.ButtonText), colours.text),
        ((role.PlaceholderText,), colours.muted),
        ((role.Highlight, role.Accent), colours.accent),
        ((role.HighlightedText,), colours.on_accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(faint))
    QApplication.setPalette(palette)
    window.setProperty("dark", dark)
    window.setStyleSheet(_STYLE % (colours._asdict() | {"faint": faint}))


def set_tone(widget: QWidget, tone: str) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        # Qt reads a style's selectors only when a widget is polished. Only a banner's tone reaches its children.
        for part in (widget, *(widget.findChildren(QWidget) if widget.property("role") == "banner" else ())):
            if style := part.style():
                style.unpolish(part)
                style.polish(part)
