"""The row of figures at the top of the console."""

import time

from PyQt6.QtWidgets import QWidget

from trialrig.launcher.watching import Watch
from trialrig.launcher.window.theme import set_tone
from trialrig.launcher.window.widgets import column, label, panel, row
from trialrig.launcher.wording import clock_time

_NOTHING = "–"


class Reading:
    def __init__(self, heading: str) -> None:
        self.figure, self.detail = label(_NOTHING, "figure"), label("", "hint")
        parts = column(label(heading.upper(), "heading"), self.figure, self.detail, gap_px=0)
        self.frame = panel(parts, margins_px=(12, 7))

    def show(self, figure: object, detail: str = "", tone: str = "") -> None:
        self.figure.setText(str(figure))
        self.detail.setText(detail)
        set_tone(self.frame, tone)


class Readings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.step, self.trial, self.time_left = Reading("Step"), Reading("Trial"), Reading("Time left")
        self.scanner, self.frames = Reading("Pulses"), Reading("Late frames")
        self.markers, self.shocks = Reading("Markers"), Reading("Shocks")
        shares = {self.step: 6, self.trial: 5, self.time_left: 5, self.scanner: 4, self.frames: 5}
        shares |= {self.markers: 4, self.shocks: 7}
        self.setLayout(row(*((reading.frame, share) for reading, share in shares.items()), gap_px=8))

    def show_watch(self, watch: Watch) -> None:
        plan, run = watch.plan, watch.run
        pausing = watch.pause_wanted and watch.state != "Paused"
        waiting = pausing or watch.state not in ("Running", "Between runs", "Starting", "Ending")
        self.step.show(
            watch.step or _NOTHING, "Pausing after this trial" if pausing else watch.state, "warn" * waiting
        )
        if run:
            rows = plan.steps[run["step"]].rows
            trial = _NOTHING if watch.row is None else f"{watch.row + 1} of {len(rows)}"
            self.trial.show(trial, f"block {run['block']} of {rows[-1].block}")
        else:
            self.trial.show(_NOTHING)
        if left_s := watch.seconds_left():
            # While a question is open, the run goes at the operator's pace.
            in_run = _NOTHING if watch.questions else clock_time(left_s[0])
            self.time_left.show(in_run, f"{clock_time(left_s[1])} in all")
        else:
            self.time_left.show(_NOTHING)
        self.scanner.frame.setVisible(any(segment.scanned for segment in plan.segments))
        self.scanner.show(watch.pulses, f"TR {tr_s:.3f} s" if (tr_s := watch.tr_s()) else "no TR yet")
        self.frames.show(watch.late_frames, "in this run", "warn" if watch.late_frames else "")
        self.markers.frame.setVisible(bool(plan.rig.markers))
        self.markers.show(len(watch.markers), f"last: {watch.marker['code']}" if watch.marker else "")
        self.shocks.frame.setVisible(watch.shocks is not None)
        if shocks := watch.shocks:
            used = f"{shocks['used']} of {shocks['allowed']} used, {shocks['owed']} owed"
            self.shocks.show(
                "ARMED" if shocks["armed"] else "Disarmed", used, "bad" if shocks["armed"] else ""
            )


def since_last_press(watch: Watch) -> str:
    if watch.last_press_ns is None:
        return "No press yet"
    return f"Last press {max(time.perf_counter_ns() - watch.last_press_ns, 0) / 1e9:.0f} s ago"
