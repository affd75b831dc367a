"""Keeps a keyboard-type button box and the scanner from operating the window.

Their keys go to whichever window has the focus, and Qt cannot tell which keyboard sent one. So while
the rig is listened to, its keys never reach a widget. The participant's window reads them from the
system's own queue, which needs no focus.
"""

from collections.abc import Callable, Collection

from PyQt6.QtCore import QEvent, QObject, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QWindow
from PyQt6.QtWidgets import QAbstractButton, QAbstractSpinBox, QApplication, QComboBox, QLineEdit

from trialrig.launcher.window.key_names import key_name
from trialrig.launcher.window.pulse_trap import PulseTrap

_FUNCTION_KEYS = {f"f{number}" for number in range(1, 13)}
_MOVES = {"left", "right", "up", "down", "pageup", "pagedown"}
# These are the same keys in every keyboard layout.
_NOT_TEXT = _FUNCTION_KEYS | _MOVES | {"escape", "tab", "return"}
_TYPING_GAP_MS = 2000


def locks_typing(rig_keys: Collection[str]) -> bool:
    """Whether typing a note could press one of the rig's keys. Editing it takes the arrows and Enter too."""
    return bool(set(rig_keys) - _FUNCTION_KEYS - {"escape"})


def uses_number_pad(rig_keys: Collection[str]) -> bool:
    return any(key.startswith("num_") for key in rig_keys)


class KeyGuard(QObject):
    """Also gives the window its shortcuts, which are function keys only, and lets Enter press a button."""

    scanner_is_typing = pyqtSignal()
    typed_while_locked = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rig_keys: Collection[str] = ()
        self.shortcuts: dict[str, Callable[[], object]] = {}
        self.stop_key = self.pulse_key = ""
        self._pulses = PulseTrap()
        self._stray_letter = ("", 0)
        # While set, it hears every key that it returns True for, in place of the widgets.
        self.listener: Callable[[str, bool], bool] | None = None
        self.stop: Callable[[], object] = lambda: None

    def eventFilter(self, a0: QObject | None, a1: QEvent | None) -> bool:
        if not isinstance(a1, QKeyEvent):
            return False
        name, focus = key_name(a1), QApplication.focusWidget() or a0
        pressed = a1.type() == QEvent.Type.KeyPress and not a1.isAutoRepeat()
        if self.listener and self.listener(name, pressed):
            return True
        field = _text_field(focus)
        # Each key comes here first for the window, and then again for each widget on its way.
        if pressed and isinstance(a0, QWindow):
            self._notice_typing(name, a1.timestamp())
            if name != self.pulse_key:
                self._pulses.other_key()
            elif self._pulses.is_pulse(a1.timestamp(), None if self.rig_keys else field):
                if field and not self.rig_keys:
                    self.scanner_is_typing.emit()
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
        return act is not None or (a1.text().isalnum() and field is None)

    def _notice_typing(self, name: str, time_ms: int) -> None:
        """Two letters that no box sends give a typist away. One alone could be a spare button of a box."""
        if len(name) == 1 and name.isalpha() and name not in self.rig_keys and locks_typing(self.rig_keys):
            earlier, earlier_ms = self._stray_letter
            self._stray_letter = (name, time_ms)
            if earlier not in ("", name) and time_ms - earlier_ms < _TYPING_GAP_MS:
                self.typed_while_locked.emit()

    def _could_be_the_rigs(self, event: QKeyEvent, name: str) -> bool:
        if name in _NOT_TEXT or name == "backspace":
            on_number_pad = name in _MOVES and event.modifiers() & Qt.KeyboardModifier.KeypadModifier
            return name in self.rig_keys or bool(on_number_pad and uses_number_pad(self.rig_keys))
        if event.modifiers() & Qt.KeyboardModifier.KeypadModifier:
            return uses_number_pad(self.rig_keys)
        # Every character, since the one that a box's key gives depends on the keyboard's layout.
        return locks_typing(self.rig_keys)


def _text_field(focus: QObject | None) -> QLineEdit | None:
    if isinstance(focus, QAbstractSpinBox | QComboBox):
        return focus.findChild(QLineEdit)
    return focus if isinstance(focus, QLineEdit) else None
