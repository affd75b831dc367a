"""Has models play a protocol through the real engine, and finds out what can be recovered from it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.estimation import Method
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.own import with_own_models
from trialrig.analysis.models.priors import Array
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.pipeline import by_family, read_trials
from trialrig.analysis.progress import Progress, quiet
from trialrig.analysis.report.recovery_page import write_recovery
from trialrig.analysis.results import stack
from trialrig.analysis.simulation_study import study_family
from trialrig.config.errors import InputError
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.launcher.playing import people_with, trials_of
from trialrig.launcher.sessions import open_protocol

FEWEST_PARTICIPANTS, MOST_PARTICIPANTS = 5, 10_000


def recover(
    protocol: str | Path,
    models: Sequence[str],
    out: str | Path,
    participants: int = 50,
    method: Method = "map",
    data: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Path:
    """Return the report's path. With `data`, the simulated people are drawn from the fits to real ones."""
    if not FEWEST_PARTICIPANTS <= participants <= MOST_PARTICIPANTS:
        raise InputError(
            f"The number of participants should be {FEWEST_PARTICIPANTS} to {MOST_PARTICIPANTS:,}, not {participants}."
        )
    loaded, out, rng = open_protocol(protocol), Path(out).resolve(), np.random.default_rng(seed)
    chosen = by_family(find_models(with_own_models(models), loaded.protocol.analysis.settings))
    for family in chosen.keys() - {step.task for step in loaded.steps.values() if not step.practice}:
        raise InputError(
            f"The {family} models play none of the tasks of the protocol {loaded.protocol.name}."
        )
    real = read_trials(Path(data), list(chosen), columns or {}, out)[1] if data else {}
    outputs = Outputs(out)
    results = {
        family: study_family(
            own,
            lambda model, u: play(loaded, model, u, rng),
            participants,
            method,
            real.get(family),
            rng,
            progress,
        )
        for family, own in chosen.items()
    }
    for name in next(iter(results.values())):
        if len(table := stack(tables[name] for tables in results.values())):
            outputs.table(name, table)
    names = {family: [model.name for model in own] for family, own in chosen.items()}
    report = write_recovery(outputs, loaded.protocol.name, results, names, participants, method, bool(data))
    outputs.finish()
    return report


def play(loaded: LoadedProtocol, model: Model, u: Array, rng: np.random.Generator) -> pd.DataFrame:
    """The trials of people with the unbounded values `u`, who are numbered from 0. Nothing is saved."""
    return trials_of(loaded, model, people_with(u, rng))
