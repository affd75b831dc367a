"""Tones, made before the session and started on a flip."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trialrig.config.errors import InputError
from trialrig.stimulus.pictures import Tone

_VOLUME = 0.3
# A tone that starts or stops at once is heard as a click.
_RAMP_S = 0.005


def tone_samples(tone: Tone, rate_hz: float) -> NDArray[np.float32]:
    times_s = np.arange(round(tone.duration_s * rate_hz)) / rate_hz
    envelope = np.minimum(np.minimum(times_s, times_s[::-1]) / _RAMP_S, 1)
    return np.asarray(_VOLUME * envelope * np.sin(2 * np.pi * tone.frequency_hz * times_s), np.float32)


class Speaker:
    """Keeps one stream open, so that starting a tone costs the frame nothing.

    `status` says for the journal whether the participant can hear the tones.
    """

    def __init__(self, tones: Iterable[Tone], wish: str) -> None:
        wanted = set(tones)
        self.status = "unused" if not wanted else "off" if wish == "none" else "on"
        self._samples: dict[Tone, NDArray[np.float32]] = {}
        self._starting: list[NDArray[np.float32]] = []
        self._playing = np.zeros(0, np.float32)
        self._stream: Any = None
        if self.status != "on":
            return
        try:
            import sounddevice

            self._stream = sounddevice.OutputStream(channels=1, latency="low", callback=self._fill)
            self._stream.start()
        # The import raises OSError without PortAudio, so PortAudioError cannot be named here.
        except Exception as failure:
            if wish == "required":
                raise InputError(
                    f"The rig requires sound, but no speaker could be opened: {failure}."
                ) from None
            self.status = "no speaker"
            return
        self._samples = {tone: tone_samples(tone, self._stream.samplerate) for tone in wanted}

    def play(self, tone: Tone) -> None:
        if self._samples:
            self._starting.append(self._samples[tone])

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _fill(self, output: NDArray[np.float32], count: int, time: object, status: object) -> None:
        while self._starting:
            self._playing = self._starting.pop(0)
        now, self._playing = self._playing[:count], self._playing[count:]
        output[: len(now), 0], output[len(now) :, 0] = now, 0
