"""Key presses and releases with the time at which they happened, on the session's clock."""

import sys
import time
from collections.abc import Collection, Iterator

from psychopy.hardware.keyboard import keyNames
from psychtoolbox import GetSecs, hid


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
        for queue in self._queues:
            queue.queue_start()

    def poll(self) -> Iterator[tuple[str, bool, int]]:
        """Yield (key, is down, time in ns). A held key's repeats are left out."""
        for queue in self._queues:
            while queue.flush():
                event, _ = queue.queue_get_event()
                name, down = self._names.get(int(event["Keycode"])), bool(event["Pressed"])
                if name is None or (down and name in self._held):
                    continue
                (self._held.add if down else self._held.discard)(name)
                # Psychtoolbox's clock is wall time on Linux and can step, so only its short spans are used.
                yield name, down, time.perf_counter_ns() - round((GetSecs() - event["Time"]) * 1e9)

    def close(self) -> None:
        for queue in self._queues:
            queue.queue_stop()
