"""The start and end of a scanner run."""

from trialrig.config.protocol import Scanning
from trialrig.config.rig import Scanner
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.stage import Stage, to_ns


def await_time_zero(stage: Stage, sequence: Scanning, scanner: Scanner) -> None:
    """Wait for the pulse of the first volume that is kept, and anchor the run's onsets at it."""
    stage.show(Screen(stage.drawing, "message", {"text": "waiting_for_scanner"}), None)
    stage.record("awaiting_scanner")
    to_skip = sequence.dummy_volumes if scanner.dummies_send_pulses else 0
    for event in stage.arrivals():
        if event["type"] == "pulse" and event["t_ns"] >= stage.onset_ns:
            if to_skip == 0:
                stage.link.send({"type": "time_zero", "t_ns": event["t_ns"]})
                stage.deadline_ns = event["t_ns"]
                return
            to_skip -= 1


def close_run(stage: Stage, sequence: Scanning) -> None:
    """Hold fixation while the haemodynamic response to the last trial is imaged."""
    if to_ns(sequence.closing_fixation_s):
        stage.show(Screen(stage.drawing, "fixation", {}), sequence.closing_fixation_s)
