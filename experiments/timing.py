"""How well a run kept time."""

import statistics
from typing import NamedTuple

from trialrig.experiments.runs import Run


class RunTiming(NamedTuple):
    refresh_hz: float | None
    vsync: bool | None
    onsets: int
    late_onsets: int
    median_onset_error_ms: float | None
    worst_onset_error_ms: float | None
    dropped_frames: int
    missed_responses: int
    pulses: int
    measured_tr_s: float | None


def onset_errors_ms(run: Run) -> list[float]:
    """Actual minus planned, for the screens that had a deadline and could meet it."""
    # A screen that is locked to a pulse cannot appear until the pulse has arrived.
    no_deadline = {None, run.zero_ns, *(pulse["t_ns"] for pulse in run.of_type("pulse"))}
    planned = (onset for onset in run.of_type("onset") if onset["planned_ns"] not in no_deadline)
    return [(onset["t_ns"] - onset["planned_ns"]) / 1e6 for onset in planned]


def scan_pulses_ns(run: Run) -> list[int]:
    """The pulses of this run's own scan. Any that came before the task waited for it are strays."""
    waits_ns = [wait["t_ns"] for wait in run.of_type("awaiting_scanner")]
    return [pulse["t_ns"] for pulse in run.of_type("pulse") if waits_ns and pulse["t_ns"] >= waits_ns[0]]


def run_timing(run: Run) -> RunTiming:
    errors_ms = [abs(error) for error in onset_errors_ms(run)]
    refresh_hz = run.display.get("refresh_hz")
    pulses_ns = scan_pulses_ns(run)
    per_volume = (run.header["rig"]["scanner"] or {}).get("pulses_per_volume", 1)
    gaps_s = [
        (later - earlier) / 1e9 for earlier, later in zip(pulses_ns, pulses_ns[per_volume:], strict=False)
    ]
    return RunTiming(
        refresh_hz=refresh_hz,
        vsync=run.display.get("vsync"),
        onsets=len(errors_ms),
        # Half a frame is the best that can be done. The rest allows for jitter in the flip's stamp.
        late_onsets=sum(error > 750 / refresh_hz for error in errors_ms) if refresh_hz else 0,
        median_onset_error_ms=statistics.median(errors_ms) if errors_ms else None,
        worst_onset_error_ms=max(errors_ms, default=None),
        dropped_frames=sum(late["missed"] for late in run.of_type("late_frame")),
        missed_responses=len(run.of_type("miss")),
        pulses=len(pulses_ns),
        measured_tr_s=statistics.median(gaps_s) if gaps_s else None,
    )
