import math

import numpy as np
import pytest

from trialrig.config.errors import InputError
from trialrig.config.rig import Display
from trialrig.stimulus.field import Field
from trialrig.stimulus.pictures import Tone
from trialrig.stimulus.refresh import measure_refresh
from trialrig.stimulus.sound import tone_samples


class Monitor:
    """A flip takes 3 ms of work and, with vsync, then waits for the refresh. Every 20th is dropped."""

    def __init__(self, rate_hz):
        self.rate_hz, self.now_s, self.flips = rate_hz, 0.0, 0

    def sleep(self, seconds):
        self.now_s += seconds

    def flip(self):
        self.now_s += 0.003
        self.flips += 1
        if self.rate_hz:
            self.now_s = (math.ceil(self.now_s * self.rate_hz) + (self.flips % 20 == 0)) / self.rate_hz
        return round(self.now_s * 1e9)


def measure(rate_hz, needs_vsync=False, **display):
    monitor = Monitor(rate_hz)
    return measure_refresh(monitor.flip, monitor.sleep, Display(**display), needs_vsync)


@pytest.mark.parametrize("rate_hz", [30, 59.94, 120, 144])
def test_the_refresh_rate_is_measured(rate_hz):
    assert measure(rate_hz, needs_vsync=True) == (pytest.approx(rate_hz, rel=1e-5), True)


def test_a_rate_other_than_the_rigs_is_refused():
    assert measure(59.94, refresh_hz=60).vsync
    with pytest.raises(InputError, match=r"runs at 144\.00 Hz, but the rig says 60 Hz"):
        measure(144, refresh_hz=60)


def test_steady_flips_without_vsync_are_not_taken_for_a_fast_monitor():
    assert measure(None, refresh_hz=75) == (75, False)
    assert measure(None, needs_vsync=True, accept_no_vsync=True) == (60, False)
    with pytest.raises(InputError, match="accept_no_vsync"):
        measure(None, needs_vsync=True)


def test_a_field_in_degrees_follows_the_viewing_distance():
    # At 57.29 cm a degree spans a centimetre, which is 40 pixels here.
    display = Display(width_cm=48, distance_cm=57.29)
    assert Field.on(display, (1920, 1080), 5).unit_px == pytest.approx(200, rel=0.001)
    with pytest.raises(InputError, match=r"allows at most 26\.5"):
        Field.on(display, (1920, 1080), 30)


def test_a_tone_has_its_pitch_and_length_and_no_click():
    samples = tone_samples(Tone(880, 0.2), 48_000)
    assert len(samples) == 9600
    assert np.fft.rfftfreq(9600, 1 / 48_000)[np.abs(np.fft.rfft(samples)).argmax()] == 880
    assert samples[0] == samples[-1] == 0
