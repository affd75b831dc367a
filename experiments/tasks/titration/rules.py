"""The titration as a protocol step. Its numbers are in the protocol's `shocks` section."""

from typing import Self

import numpy as np
from pydantic import model_validator

from trialrig.config.schema import fault_at
from trialrig.experiments.shocks.actions import Titrate
from trialrig.experiments.shocks.settings import SHOCK_MARKERS, ShockStep
from trialrig.experiments.task import Log, Row, State, Task, Trial


class Settings(ShockStep):
    shocks: bool = True

    @model_validator(mode="after")
    def _outside_the_scan(self) -> Self:
        if self.scanner:
            raise fault_at("scanner", "a titration is done before the scan, so it cannot be a scanner run.")
        return self


class Titration(Task[Settings, Row, State]):
    Settings = Settings
    markers = SHOCK_MARKERS
    responses = ()

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        return [Row()]

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        if self.settings.shocks:
            log["working_ma"] = yield Titrate()
