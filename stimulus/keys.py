"""Key presses and releases with the time at which they happened, on the session's clock."""

import sys
import threading
import time
from collections.abc import Callable, Collection

from psychopy.hardware.keyboard import keyNames
from psychtoolbox import GetSecs, hid

# A USB keyboard reports no more often than this.
_WATCH_EVERY_S = 0.001


class Keys:
    """Reads the Psychtoolbox queues under PsychoPy's `Keyboard`.

    `Keyboard.getKeys` drops a key that goes down and up between two polls, as a scanner's pulse can, and
    mutes keys while another window has the focus. The queues do neither. They see all typing on this
    computer, so only the keys in `wanted` ever leave this class.
    """

    def __init__(self, wanted: Collection[str]) -> None:
        self._names = {code: name for code, name in keyNames.items() if name in wanted}
        # Windows merges all keyboards into one queue.
        devices = [None] if sys.platform == "win32" else hid.get_keyboard_indices()[0]
        self._queues = [hid.Keyboard(device) for device in devices]
        self._held: set[str] = set()
        self._found: list[tuple[str, bool, int]] = []
        self._on_down: Callable[[str, int], None] = lambda key, t_ns: None
        self._reading = threading.Lock()
        self._closed = False
        for queue in self._queues:
            queue.queue_start()

    def poll(self) -> list[tuple[str, bool, int]]:
        """Each (key, is down, time in ns) since the last call. A held key's repeats are left out."""
        with self._reading:
            self._read()
            found, self._found = self._found, []
        return found

    def watch(self, on_down: Callable[[str, int], None]) -> None:
        """Also call `on_down(key, time in ns)` as each key goes down, from a thread between the polls."""

        def keep_reading() -> None:
            while True:
                with self._reading:
                    if self._closed:
                        return
                    self._read()
                time.sleep(_WATCH_EVERY_S)

        self._on_down = on_down
        threading.Thread(target=keep_reading, daemon=True).start()

    def close(self) -> None:
        with self._reading:
            self._closed = True
            for queue in self._queues:
                queue.queue_stop()

    def _read(self) -> None:
        for queue in self._queues:
            while queue.flush():
                event, _ = queue.queue_get_event()
                name, down = self._names.get(int(event["Keycode"])), bool(event["Pressed"])
                if name is None or (down and name in self._held):
                    continue
                (self._held.add if down else self._held.discard)(name)
                # Psychtoolbox's clock is wall time on Linux and can step, so only its short spans are used.
                t_ns = time.perf_counter_ns() - round((GetSecs() - event["Time"]) * 1e9)
                self._found.append((name, down, t_ns))
                if down:
                    self._on_down(name, t_ns)
