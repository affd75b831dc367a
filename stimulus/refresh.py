"""Measures a display's refresh rate, and whether its flips really wait for the refresh."""

import statistics
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from trialrig.config.errors import InputError
from trialrig.config.rig import Display

TOLERANCE = 0.02
UNSYNCED_HZ = 60.0
_FLIPS = 40


class Refresh(NamedTuple):
    rate_hz: float
    vsync: bool


def measure_refresh(
    flip: Callable[[], int], sleep: Callable[[float], None], display: Display, needs_vsync: bool
) -> Refresh:
    """Time `flip`, which returns its moment in ns, and hold the result against the rig."""

    def intervals_s(delay_s: float) -> list[float]:
        flips_ns = []
        for _ in range(_FLIPS):
            sleep(delay_s)
            flips_ns.append(flip())
        return [(later - earlier) / 1e9 for earlier, later in pairwise(flips_ns[5:])]

    prompt = intervals_s(0)
    typical_s = statistics.median(prompt)
    # A display that waits for the refresh hides a short delay before each flip. A fast one does not.
    delayed = intervals_s(0.4 * typical_s)
    regular = [interval for interval in prompt + delayed if abs(interval / typical_s - 1) < 0.15]
    if typical_s < 0.0015 or len(regular) < 0.75 * len(prompt + delayed):
        if needs_vsync and not display.accept_no_vsync:
            raise InputError(
                "This display does not wait for the vertical refresh, so onsets cannot be trusted beside a "
                "scanner, markers or shocks. Turn vsync on in the graphics driver, or set "
                "display.accept_no_vsync: true in the rig."
            )
        return Refresh(display.refresh_hz or UNSYNCED_HZ, vsync=False)
    rate_hz = 1 / statistics.fmean(regular)
    if display.refresh_hz and abs(rate_hz / display.refresh_hz - 1) > TOLERANCE:
        raise InputError(
            f"Monitor {display.monitor} runs at {rate_hz:.2f} Hz, but the rig says {display.refresh_hz:g} Hz. "
            "Change the system's display settings, or display.refresh_hz in the rig."
        )
    return Refresh(rate_hz, vsync=True)
