"""Names a key that Qt reports as a rig names it.

The task knows a key by its code, whereas Qt gives its character. So the `y` of a button box is Qt's `z` on a
German computer, and its `5` is a bracket on a French one.
"""

import string
import sys

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeyEvent, QKeySequence

_NAMES = {"esc": "escape", "pgup": "pageup", "pgdown": "pagedown", "enter": "return", "backtab": "tab"}
_PUNCTUATION = {",": "comma", ".": "period", "/": "slash", ";": "semicolon", "-": "minus", "=": "equal"}
# Runs of keys whose codes follow each other, by the first code: X11's, and the other two's virtual keys.
_RUNS = {
    "linux": {10: "1234567890-=", 24: "qwertyuiop", 38: "asdfghjkl;", 52: "zxcvbnm,./"},
    "win32": {48: string.digits, 65: string.ascii_lowercase, 186: ";=,-./"},
    "darwin": {0: "asdfhgzxcv", 11: "bqweryt123465=97-80]ou[ip", 37: "lj'k;\\,/nm."},
}


def names_by_code(platform: str) -> dict[int, str]:
    return {
        code: _PUNCTUATION.get(key, key)
        for first, keys in _RUNS[platform].items()
        for code, key in enumerate(keys, start=first)
    }


_BY_CODE = names_by_code(sys.platform)


def key_name(event: QKeyEvent) -> str:
    if name := _BY_CODE.get(event.nativeScanCode() if sys.platform == "linux" else event.nativeVirtualKey()):
        return name
    name = QKeySequence(event.key()).toString().lower()
    if name.isdecimal() and event.modifiers() & Qt.KeyboardModifier.KeypadModifier:
        return f"num_{name}"
    return _NAMES.get(name, name)
