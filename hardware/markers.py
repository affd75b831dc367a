"""Sends each marker to every output at once, and ends its pulse on a thread that nothing else waits for."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Mapping

from trialrig.hardware.outputs import Lines
from trialrig.hardware.pipes import Record
from trialrig.hardware.ports import PORT_ERRORS
from trialrig.hardware.switchboard import Device, Switchboard

_PROBE_EVERY_S = 0.1


class _Channel:
    """One output. A marker that comes during another's pulse or gap waits its turn; none is merged."""

    def __init__(self, name: str, lines: Lines) -> None:
        self.name = name
        self.lines = lines
        self._jobs: queue.SimpleQueue[tuple[Record, int | None] | None] = queue.SimpleQueue()
        # Each count has one writer. The lines are free when they are equal.
        self._taken = self._done = 0
        self._lost = False
        self._worker = threading.Thread(target=self._work, daemon=True)

    def start(self, board: Switchboard) -> None:
        self._board = board
        self._worker.start()

    def send_if_free(self, marker: Record) -> int | None:
        return self._put(marker["code"]) if self._taken == self._done else None

    def see_through(self, marker: Record, sent_ns: int | None) -> None:
        self._taken += 1
        self._jobs.put((marker, sent_ns))

    def close(self) -> None:
        if self._worker.is_alive():
            self._jobs.put(None)
            self._worker.join()
        self.lines.close()

    def _put(self, code: int) -> int | None:
        return time.perf_counter_ns() if self._works(self.lines.put, code) else None

    def _works(self, action: Callable[..., object], *arguments: int) -> bool:
        if not self._lost:
            try:
                action(*arguments)
            except PORT_ERRORS as failure:
                self._lost = True
                self._board.lose(self.name, failure)
        return not self._lost

    def _next_job(self) -> tuple[Record, int | None] | None:
        """Between markers, look whether the device is still there."""
        while True:
            try:
                return self._jobs.get(timeout=_PROBE_EVERY_S)
            except queue.Empty:
                self._works(self.lines.probe)

    def _work(self) -> None:
        while job := self._next_job():
            marker, sent_ns = job
            queued = sent_ns is None
            if sent_ns := sent_ns or self._put(marker["code"]):
                sent = {"wanted_ns": marker["t_ns"], "code": marker["code"], "output": self.name}
                self._board.log([{"type": "marker_sent", "t_ns": sent_ns, **sent, "queued": queued}])
                time.sleep(max(0, self.lines.pulse_s - (time.perf_counter_ns() - sent_ns) / 1e9))
                if self.lines.latches:
                    self._put(0)
                time.sleep(self.lines.gap_s)
            self._done += 1


class Markers(Device):
    """Also marks a press as it arrives, which is up to a frame before the engine can."""

    def __init__(self, outputs: Mapping[str, Lines]) -> None:
        self._channels = [_Channel(name, lines) for name, lines in outputs.items()]
        self._armed: Record | None = None
        # The marker that was last sent here for a press. The engine will ask for it again.
        self._marked: tuple[int, str] | None = None

    def start(self, board: Switchboard) -> None:
        self._board = board
        for channel in self._channels:
            channel.start(board)

    def see(self, record: Record) -> None:
        match record["type"]:
            case "marker" if (record["t_ns"], record.get("name")) != self._marked:
                self._send(record)
            case "press_markers":
                self._armed = record
            case "onset" | "miss" | "response" if self._armed and record["t_ns"] > self._armed["t_ns"]:
                self._armed = None
            case "press" | "key_down" if self._armed and record["t_ns"] >= self._armed["t_ns"]:
                self._mark_press(record, self._armed["codes"])

    def close(self) -> None:
        with contextlib.ExitStack() as closing:
            for channel in self._channels:
                closing.callback(channel.close)

    def _mark_press(self, press: Record, codes: Mapping[str, tuple[str, int]]) -> None:
        if press["response"] in codes:
            self._armed = None
            # A press that the engine stamped has the engine's own marker close behind it.
            if press["type"] == "key_down" or "." in press["button"]:
                name, code = codes[press["response"]]
                marker = {"type": "marker", "t_ns": press["t_ns"], "name": name, "code": code}
                self._send(marker)
                self._marked = (press["t_ns"], name)
                self._board.log([marker])

    def _send(self, marker: Record) -> None:
        # All outputs are written before any thread is woken.
        sent_ns = [channel.send_if_free(marker) for channel in self._channels]
        for channel, at_ns in zip(self._channels, sent_ns, strict=True):
            channel.see_through(marker, at_ns)
