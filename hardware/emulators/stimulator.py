"""Puts an emulated stimulator on the bench. Each pulse that reaches its load is noted as `pulse`."""

from trialrig.config.shocks import Stimulator
from trialrig.hardware.emulators.emulator import Emulator
from trialrig.hardware.shock.drivers import BAUD
from trialrig.hardware.shock.emulators import emulator_for


class BenchStimulator(Emulator):
    def __init__(self, settings: Stimulator) -> None:
        super().__init__(BAUD[settings.box])
        self._stimulator = emulator_for(settings)

    def receive(self, data: bytes) -> None:
        before = len(self._stimulator.pulses)
        reply = self._stimulator.feed(data)
        for pulse in self._stimulator.pulses[before:]:
            self.note("pulse", current_ma=pulse.current_ma)
        if reply:
            self.send(reply)
