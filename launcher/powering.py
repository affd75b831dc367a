"""Simulated power of a protocol for a group difference in a model's parameter."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis import power
from trialrig.analysis.fitting.estimation import Method, fit_models
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.model import SPREAD, Model
from trialrig.analysis.models.priors import Array
from trialrig.analysis.progress import Progress
from trialrig.analysis.report.sections import Section
from trialrig.analysis.results import prepare, stack
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.seeds import stream
from trialrig.launcher.planting import SYMPTOM, Effect
from trialrig.launcher.playing import Person, people_with, trials_of
from trialrig.launcher.power_report import power_section
from trialrig.launcher.sharing import Workers

DEFAULT_EFFECT = 0.5
_FEWEST_FITS = 10

# By model: each parameter to test, and the size of its effect.
Wanted = dict[Model, list[tuple[str, float]]]


def wanted_effects(models: Sequence[Model], effects: Sequence[str]) -> Wanted:
    """With none stated, a medium effect on each parameter of each model in turn."""
    if not effects:
        return {model: [(name, DEFAULT_EFFECT) for name in model.free] for model in models if model.free}
    wanted: Wanted = {}
    for effect in dict.fromkeys(map(Effect.parse, effects)):
        if effect.who == SYMPTOM or not 0 < abs(effect.size) <= power.LARGEST_EFFECT:
            raise InputError(
                f"Power is for a difference between two groups of more than 0 and up to {power.LARGEST_EFFECT:g} "
                f"standard deviations, such as {effect.parameter}=0.5."
            )
        family, _, name = effect.parameter.rpartition(".")
        having = [model for model in models if name in model.free and family in ("", model.family)]
        if not having:
            known = [f"{model.family}.{free}" for model in models for free in model.free]
            if not known:
                raise InputError("No model plays this protocol, so it has no parameter to differ in.")
            raise InputError(f"The effect is on an {unknown('parameter', effect.parameter, known)}")
        for model in having:
            wanted.setdefault(model, []).append((name, effect.size))
    return wanted


def power_sections(
    loaded: LoadedProtocol, wanted: Wanted, participants: int, seed: int, progress: Progress, workers: Workers
) -> Iterator[Section]:
    method: Method = "ml" if loaded.protocol.analysis.method == "ml" else "map"
    for model, effects in wanted.items():
        progress(f"Simulating and refitting {participants} people with {model.name}")
        rng = stream(seed, "power", model.name)
        z = power.standard_people(participants, len(model.free), rng)
        people = people_with(model.centre() + z * _spreads(model), rng)
        trials = stack(workers.in_batches(functools.partial(_trials, loaded, model.name), people))
        dataset, (suited,) = prepare(trials, [model])
        (fit,) = fit_models([suited], dataset, method)
        series = dataset.series.assign(**suited.natural(fit.u)).dropna()
        rows, curves = [], []
        for keys, fitted in _by_condition(series):
            for name, d in effects if len(fitted) >= _FEWEST_FITS else ():
                row, curve = _power_for(model, name, d, z, fitted, rng)
                about = {"model": model.name, "parameter": name, **keys, "d": d}
                rows.append(about | row)
                curves.append(pd.DataFrame(about | curve))
        section = power_section(model, rows, curves, participants, method)
        if failed := len(dataset) - len(series):
            section.warnings.append(f"{model.name} gave no estimate in {failed} of {len(dataset)} refits.")
        if loaded.protocol.analysis.method == "hierarchical":
            section.parts.append("The protocol fits hierarchically. These figures are for separate fits.")
        yield section


def _trials(loaded: LoadedProtocol, model: str, people: Sequence[Person]) -> pd.DataFrame:
    """The model goes to another process by name, as a lab's own may not pickle."""
    return trials_of(loaded, find_models([model], loaded.protocol.analysis.settings)[0], people)


def _spreads(model: Model) -> Array:
    return np.array([SPREAD * model.variation.get(name, 1.0) for name in model.free])


def _power_for(
    model: Model, name: str, d: float, z: Array, fitted: pd.DataFrame, rng: np.random.Generator
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The effect's row of the summary, and the columns of its curve."""
    index = list(model.free).index(name)
    true, estimates = z[fitted["participant"].astype(int), index], fitted[name].to_numpy(float)
    curve, known = power.power_curve(true, estimates, d, rng), power.power_if_known(d)
    ends = model.free[name].natural(model.centre()[index] + _spreads(model)[index] * np.array([-d, d]) / 2)[0]
    row = {"value_1": ends[0], "value_2": ends[1], "n_fitted": len(true)}
    row |= power.needed(true, estimates, d, curve, rng)._asdict() | {
        "people_if_known": power.people_needed(known)
    }
    return row, {"group_size": power.GROUP_SIZES, "power": curve, "power_if_known": known}


def _by_condition(series: pd.DataFrame) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    if "condition" not in series:
        return [({}, series)]
    return [({"condition": name}, rows) for name, rows in series.groupby("condition", sort=False)]
