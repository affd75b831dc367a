"""Tells a scanner's pulse key from a typed one by its rhythm, since outside a session an id may need that key."""

from typing import NamedTuple

from PyQt6 import sip
from PyQt6.QtWidgets import QLineEdit

_SHORTEST_TR_MS = 250
_SLACK_MS = 20
# Pulses go unseen while another window has the focus. After this many, the rhythm is learnt afresh.
_MOST_BEATS_MISSED = 3


class _Stroke(NamedTuple):
    time_ms: int
    field: QLineEdit | None
    text_before: str


class PulseTrap:
    def __init__(self) -> None:
        self._strokes: list[_Stroke] = []
        self._beat_ms = self._tr_ms = 0

    def other_key(self) -> None:
        self._strokes.clear()

    def is_pulse(self, time_ms: int, field: QLineEdit | None) -> bool:
        """`field` is where the key would land. The pulses that gave the rhythm away are taken out again."""
        if not self._on_the_beat(time_ms):
            self._strokes = [*self._strokes[-2:], _Stroke(time_ms, field, field.text() if field else "")]
            if len(self._strokes) < 3:
                return False
            first, second, third = (stroke.time_ms for stroke in self._strokes)
            if second - first < _SHORTEST_TR_MS or abs(third - 2 * second + first) > _SLACK_MS:
                return False
            self._tr_ms = (third - first) // 2
            self._take_back()
        self._beat_ms = time_ms
        return True

    def _on_the_beat(self, time_ms: int) -> bool:
        beats = range(1, _MOST_BEATS_MISSED + 2) if self._tr_ms else ()
        return any(abs(time_ms - self._beat_ms - beat * self._tr_ms) <= _SLACK_MS for beat in beats)

    def _take_back(self) -> None:
        # A field that the window has filled since then is no longer modified.
        typed_into = [
            (field, text)
            for _, field, text in self._strokes
            if field and not sip.isdeleted(field) and field.isModified()
        ]
        for field, text in reversed(typed_into):
            field.setText(text)
        self._strokes.clear()
