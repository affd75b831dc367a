"""The titration as a protocol step. Its numbers are in the protocol's `shocks` section."""

from typing import Literal

import numpy as np

from trialrig.experiments.shocks.actions import Titrate
from trialrig.experiments.shocks.settings import SHOCK_MARKERS, ShockStep
from trialrig.experiments.task import Log, Row, State, Task, Trial


class Settings(ShockStep):
    shocks: Literal[True] = True
    scanner: Literal[False] = False


class Titration(Task[Settings, Row, State]):
    Settings = Settings
    markers = SHOCK_MARKERS
    responses = ()

    def schedule(self, rng: np.random.Generator) -> list[Row]:
        return [Row()]

    def trial(self, state: State, row: Row, log: Log) -> Trial:
        log["working_ma"] = yield Titrate()
