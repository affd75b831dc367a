"""Has models play a protocol's scanner runs through the real engine, and measures the designs that result."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.fmri.conditions import Scan, regressors_of, scanner_runs, scans_of
from trialrig.analysis.fmri.defaults import glms_for, unseen_screens
from trialrig.analysis.fmri.efficiency import Design
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.models.players import ModelPlayer, make_players
from trialrig.analysis.readers.studies import StudyData, as_roles
from trialrig.analysis.regressors import Quantities, by_run
from trialrig.analysis.results import prepare
from trialrig.config.analysis.fmri import Glm
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.runs import RecordedSession, Run
from trialrig.experiments.seeds import stream
from trialrig.launcher.playing import Changes, changed, plan_of, play_steps, unhindered
from trialrig.launcher.sharing import Workers


class GlmKey(NamedTuple):
    task: str
    glm: str


@dataclass(frozen=True)
class DrySession:
    scan_minutes: float
    # Whether every run's trials end before a scan of fixed length does.
    fits: bool
    designs: dict[GlmKey, Design]


def scanned_steps(loaded: LoadedProtocol) -> list[str]:
    return [name for name, step in loaded.steps.items() if step.scanner and not step.practice]


class DryScanner:
    """The first sessions in which a task is scanned settle its GLMs and their contrasts."""

    def __init__(self, loaded: LoadedProtocol, model: str | None, seed: int) -> None:
        self._loaded, self._model, self._seed = unhindered(loaded), model, seed
        sequence = loaded.protocol.scanner
        self._fixed_length_s = sequence.volumes * sequence.tr_s if sequence and sequence.volumes else None
        self.glms: dict[GlmKey, Glm] = {}
        self.contrasts: dict[GlmKey, dict[str, Mapping[str, float]]] = {}
        self.examples: dict[GlmKey, Scan] = {}
        self.warnings: list[str] = []

    def play(self, sessions: Sequence[tuple[Changes, int]], workers: Workers) -> list[DrySession]:
        """Each session is a variant of the protocol, and the number of the person who plays it."""
        # What another process settled would be lost.
        batches = (workers if self.glms else Workers()).in_batches(self._play_together, sessions)
        return [session for batch in batches for session in batch]

    def _play_together(self, wanted: Sequence[tuple[Changes, int]]) -> list[DrySession]:
        """A model is replayed for all of them side by side."""
        sessions, steps = [], scanned_steps(self._loaded)
        players: dict[str, dict[str, ModelPlayer]] = defaultdict(dict)
        for label, (changes, person) in enumerate(wanted):
            seed = int(stream(self._seed, "design", person).integers(2**31))
            plan = plan_of(changed(self._loaded, changes), person, seed, str(label))
            own = {step: player for step, player in make_players(plan, self._model).items() if step in steps}
            for player in own.values():
                players[player.model.family][str(label)] = player
            sessions.append(play_steps(plan, steps, own))
        designs: list[dict[GlmKey, Design]] = [{} for _ in sessions]
        for task, runs in scanner_runs(sessions).items():
            quantities = functools.cache(functools.partial(self._quantities, task, sessions, players[task]))
            for key, scans in self._scans(runs, quantities):
                for who, own_scans in itertools.groupby(scans, lambda scan: scan.run.header["participant"]):
                    designs[int(who)][key] = Design(own_scans, self.glms[key].high_pass_s)
        return [
            DrySession(*_length(session, self._fixed_length_s), own)
            for session, own in zip(sessions, designs, strict=True)
        ]

    def _scans(
        self, runs: Sequence[Run], quantities: Callable[[str | None, str], Quantities]
    ) -> Iterator[tuple[GlmKey, list[Scan]]]:
        task = runs[0].task
        if all(key.task != task for key in self.glms):
            names = list(next(iter(quantities(None, "median").values()), ()))
            for name, glm in glms_for(runs, self._loaded.protocol.analysis, names).items():
                self.glms[GlmKey(task, name)] = glm
                self.warnings += unseen_screens(name, glm, runs)
        for key, glm in ((key, glm) for key, glm in self.glms.items() if key.task == task):
            try:
                scans = scans_of(glm, runs, lambda glm: quantities(glm.model, glm.parameters))
                if key not in self.contrasts:
                    self.contrasts[key], self.examples[key] = _contrasts(glm, scans), scans[0]
            except InputError as failure:
                raise InputError(f"The GLM '{key.glm}' of {task} cannot be built. {failure}") from None
            yield key, scans

    def _quantities(
        self,
        task: str,
        sessions: list[RecordedSession],
        players: Mapping[str, ModelPlayer],
        name: str | None,
        parameters: str,
    ) -> Quantities:
        """A typical person's parameters stand for the median, and a player's true ones for their own fit."""
        if not players:
            return {}
        playing = next(iter(players.values())).model
        model, *others = find_models([name], self._loaded.protocol.analysis.settings) if name else [playing]
        if others or model.family != task:
            raise InputError(f"It needs one model of {task}, such as {playing.name}, not '{name}'.")
        trials = as_roles(StudyData("simulation", sessions).trials(task), families()[task])
        dataset, (model,) = prepare(trials, [model])
        u = np.tile(model.centre(), (len(dataset), 1))
        for row, who in enumerate(dataset.series["participant"]):
            if parameters == "own" and players[who].model.name == model.name:
                u[row] = [prior.unbounded(players[who].values[free]) for free, prior in model.free.items()]
        return by_run(dataset.trials, replay(model, dataset, u))


def _contrasts(glm: Glm, scans: Sequence[Scan]) -> dict[str, Mapping[str, float]]:
    regressors = regressors_of(glm, scans)
    if not regressors:
        raise InputError("None of its events occurred in any scan.")
    stated: dict[str, Mapping[str, float]] = {name: each for name, each in glm.contrasts.items() if each}
    for name, weights in stated.items():
        for stray in sorted(weights.keys() - regressors.keys()):
            raise InputError(f"Its contrast '{name}' weighs an {unknown('regressor', stray, regressors)}")
    modulators = [name for name, regressor in regressors.items() if regressor.modulator]
    return stated or {name: {name: 1.0} for name in modulators or regressors}


def _length(session: RecordedSession, fixed_s: float | None) -> tuple[float, bool]:
    total_s, fits = 0.0, True
    for run in (run for run in session.runs if run.start["scanned"]):
        total_s += fixed_s or (run.records[-1]["t_ns"] - run.zero_ns) / 1e9
        fits &= fixed_s is None or (run.of_type("trial_end")[-1]["t_ns"] - run.zero_ns) / 1e9 <= fixed_s
    return total_s / 60, fits
