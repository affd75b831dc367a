"""Keeps a keyboard-type button box and the scanner from operating the window.

Their keys go to whichever window has the focus, and Qt cannot tell which keyboard sent one. So while
the rig is listened to, its keys never reach a widget. The participant's window reads them from the
system's own queue, which needs no focus.
"""

from collections import deque
from collections.abc import Callable, Collection

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QKeySequence, QWindow
from PyQt6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLineEdit

_NAMES = {"esc": "escape", "pgup": "pageup", "pgdown": "pagedown", "enter": "return", "backtab": "tab"}
_FUNCTION_KEYS = {f"f{number}" for number in range(1, 13)}
_MOVES = {"left", "right", "up", "down", "pageup", "pagedown"}
# With these alone, no word can be typed.
_NOT_TEXT = _FUNCTION_KEYS | _MOVES | {"escape", "tab", "return"}
_SHORTEST_TR_MS = 250
_RHYTHM_SLACK_MS = 20


def locks_typing(rig_keys: Collection[str]) -> bool:
    """Whether typing a note could press one of the rig's keys."""
    return not _NOT_TEXT.issuperset(rig_keys)


class KeyGuard(QObject):
    """Also gives the window its shortcuts, which are function keys only, and lets Enter press a button."""

    scanner_is_typing = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rig_keys: Collection[str] = ()
        self.shortcuts: dict[str, Callable[[], object]] = {}
        self.stop_key = self.pulse_key = ""
        self._pulse_key_times_ms: deque[int] = deque(maxlen=3)
        # While set, it hears every key that it returns True for, in place of the widgets.
        self.listener: Callable[[str, bool], bool] | None = None
        self.stop: Callable[[], object] = lambda: None

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        if not isinstance(a1, QKeyEvent):
            return False
        name = QKeySequence(a1.key()).toString().lower()
        name, focus = _NAMES.get(name, name), QApplication.focusWidget() or a0
        pressed = a1.type() == QEvent.Type.KeyPress and not a1.isAutoRepeat()
        on_number_pad = name.isdecimal() and a1.modifiers() & Qt.KeyboardModifier.KeypadModifier
        if self.listener and self.listener(f"num_{name}" if on_number_pad else name, pressed):
            return True
        act = None
        if name == self.stop_key:
            act = self.stop
        elif self._could_be_the_rigs(a1, name):
            return True
        elif name in self.shortcuts and not a1.modifiers() & Qt.KeyboardModifier.AltModifier:
            act = self.shortcuts[name]
        elif name == "return" and isinstance(focus, QAbstractButton):
            act = focus.click
        if act and pressed:
            act()
        # The scanner also runs between sessions. A character must not pick from a list or press a button.
        typing = isinstance(focus, QLineEdit | QAbstractSpinBox) or (
            isinstance(focus, QComboBox) and focus.isEditable()
        )
        if typing and pressed and isinstance(a0, QWindow):
            self._notice_scanner(name, a1.timestamp())
        return act is not None or (a1.text().isalnum() and not typing)

    def _notice_scanner(self, name: str, time_ms: int) -> None:
        """Outside a session the pulse key must stay usable, as in an id. Only its rhythm gives a scanner away."""
        if name != self.pulse_key:
            self._pulse_key_times_ms.clear()
            return
        self._pulse_key_times_ms.append(time_ms)
        if len(self._pulse_key_times_ms) == 3:
            first, second, third = self._pulse_key_times_ms
            if second - first > _SHORTEST_TR_MS and abs(third - 2 * second + first) <= _RHYTHM_SLACK_MS:
                self.scanner_is_typing.emit()

    def _could_be_the_rigs(self, event: QKeyEvent, name: str) -> bool:
        if name in _NOT_TEXT or name == "backspace":
            on_number_pad = name in _MOVES and event.modifiers() & Qt.KeyboardModifier.KeypadModifier
            return name in self.rig_keys or bool(on_number_pad and self._rig_uses_number_pad())
        if event.modifiers() & Qt.KeyboardModifier.KeypadModifier:
            return self._rig_uses_number_pad()
        # Every character, since the one that a box's key gives depends on the keyboard's layout.
        return locks_typing(self.rig_keys)

    def _rig_uses_number_pad(self) -> bool:
        return any(key.startswith("num_") for key in self.rig_keys)
