"""All that disarms the guard and cancels owed shocks."""

from typing import NamedTuple

from trialrig.experiments.engine.interfaces import Record


class Stop(NamedTuple):
    reason: str
    # This process never arms again.
    final: bool = False


STOP_BUTTON = Stop("the participant pressed the stop button")
OPERATORS_STOP = Stop("the operator stopped the shocks")
SESSION_END = Stop("the session ended", final=True)
_PAUSE = Stop("the session was paused")

# By a record's type, and its command, kind, response or process.
_STOPS = {
    ("command", "stop_shocks"): OPERATORS_STOP,
    ("press", "stop"): STOP_BUTTON,
    ("command", "pause"): _PAUSE,
    ("command", "toggle_pause"): _PAUSE,
    ("paused", None): _PAUSE,
    ("command", "redo"): Stop("the block is to be done again"),
    ("command", "skip"): Stop("the step was skipped"),
    ("alarm", "scanner_stopped"): Stop("the scanner stopped unexpectedly"),
    ("alarm", "device_lost"): Stop("a device was lost"),
    ("adverse_event", None): Stop("an adverse event was reported"),
    ("electrode_reattached", None): Stop("the electrode was re-attached"),
    ("command", "abort"): Stop("the session was aborted", final=True),
    ("session_end", None): SESSION_END,
    ("process_lost", "operator"): Stop("the operator's process went away", final=True),
    ("process_lost", "presentation"): Stop("the presentation's process went away", final=True),
}


def stop_for(record: Record) -> Stop | None:
    detail = record.get("command") or record.get("kind") or record.get("response") or record.get("process")
    return _STOPS.get((record["type"], detail if isinstance(detail, str) else None))
