"""A line of text with keys to click, for when the keyboard belongs to the participant and the scanner."""

import string
from collections.abc import Callable
from functools import partial
from typing import Literal

from PyQt6.QtWidgets import QLineEdit, QWidget

from trialrig.launcher.window.widgets import button, column, holder, label, row

_DIGITS = "1234567890."
_LETTERS = (string.ascii_uppercase[:14], string.ascii_uppercase[14:] + " ")


class TypingPad(QWidget):
    """`submit` is given the text, unless it is empty."""

    def __init__(self, action: str, submit: Callable[[str], object], role: str = "") -> None:
        super().__init__()
        self._submit = submit
        self.field = QLineEdit()
        self.field.setProperty("role", role)
        self.field.setMaxLength(500)
        self.field.returnPressed.connect(self.enter)
        self._hint = label("", "hint")
        self._digits = holder(
            row(*map(self._key, _DIGITS), button("⌫", self.field.backspace, "key"), gap_px=3)
        )
        self._letters = holder(column(*(row(*map(self._key, keys), gap_px=3) for keys in _LETTERS), gap_px=3))
        entry = row((self.field, 1), button(action, self.enter, "primary"))
        self.setLayout(column(entry, self._hint, self._digits, self._letters, gap_px=3))

    def begin(self, locked: bool, keys: Literal["all", "digits", "none"] = "all") -> None:
        self.field.clear()
        self._digits.setVisible(locked and keys != "none")
        self._letters.setVisible(locked and keys == "all")
        self._hint.setVisible(locked)
        self._hint.setText(f"Typing is locked. Click {'an answer' if keys == 'none' else 'the keys'} below.")
        self.show()
        self.field.setFocus()

    def _key(self, character: str) -> QWidget:
        return button(character.strip() or "Space", partial(self.field.insert, character), "key")

    def enter(self) -> None:
        if text := self.field.text().strip():
            self.field.clear()
            self._submit(text)
