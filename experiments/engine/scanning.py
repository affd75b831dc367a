"""A scanner run: its time zero, trials locked to volumes, and its closing fixation."""

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Scanner
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.stage import Stage, to_ns

# A scanner that has been silent for this many TRs is taken to be at rest.
_QUIET_TRS = 1.5


class ScannerRun:
    def __init__(self, stage: Stage, sequence: Scanning, scanner: Scanner) -> None:
        self._stage = stage
        self._sequence = sequence
        self._per_volume = scanner.pulses_per_volume
        self._dummy_pulses = sequence.dummy_volumes * self._per_volume if scanner.dummies_send_pulses else 0

    def await_time_zero(self) -> None:
        """Wait for the pulse of the first volume that is kept, and anchor the run's onsets at it."""
        stage = self._stage
        stage.show(Screen(stage.drawing, "message", {"text": "waiting_for_scanner"}), None)
        self._await_silence()
        stage.pulses_ns.clear()
        stage.record("awaiting_scanner")
        stage.scanning = True
        stage.link.send({"type": "time_zero", "t_ns": self._await_pulse(self._dummy_pulses)})

    def await_volume(self) -> None:
        """With locked trials, hold fixation until the next volume starts."""
        stage = self._stage
        if self._sequence.lock_trials_to_pulses and stage.deadline_ns != stage.pulses_ns[self._dummy_pulses]:
            stage.show(Screen(stage.drawing, "fixation", {}), None)
            self._await_pulse(-(-len(stage.pulses_ns) // self._per_volume) * self._per_volume)

    def close(self) -> None:
        """Hold fixation while the haemodynamic response to the last trial is imaged."""
        stage = self._stage
        stage.scanning = False
        stage.record("closing_fixation")
        sequence = self._sequence
        if sequence.closing_fixation_s or sequence.volumes:
            stage.show(Screen(stage.drawing, "fixation", {}), sequence.closing_fixation_s)
        if sequence.volumes:
            # All of the scan's pulses then fall inside the run, and can be counted.
            scan_end_ns = stage.pulses_ns[self._dummy_pulses] + to_ns(
                (sequence.volumes + 0.5) * sequence.tr_s
            )
            stage.deadline_ns = max(stage.deadline_ns or 0, scan_end_ns)

    def _await_silence(self) -> None:
        """A scan that is already running, as after a crash, must not lend a later pulse as time zero."""
        stage, warned = self._stage, False
        while True:
            heard = len(stage.pulses_ns)
            quiet_from_ns = stage.pulses_ns[-1] if heard else stage.listening_since_ns
            stage.deadline_ns = quiet_from_ns + to_ns(_QUIET_TRS * self._sequence.tr_s)
            stage.settle()
            stage.deadline_ns = None
            if len(stage.pulses_ns) == heard:
                return
            if not warned:
                warned = True
                message = "The scanner is already running. The task waits for it to stop and to start again."
                stage.record("alarm", kind="scanner_running", message=message)

    def _await_pulse(self, index: int) -> int:
        stage = self._stage
        while len(stage.pulses_ns) <= index:
            stage.frame()
        stage.deadline_ns = stage.pulses_ns[index]
        return stage.deadline_ns
