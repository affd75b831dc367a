"""Searches for jitter and seeds that make a protocol's fMRI contrasts more efficient."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError
from scipy import stats

from trialrig.analysis.models.priors import Array
from trialrig.analysis.progress import Progress
from trialrig.config.durations import Exponential, FromList, Uniform
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.seeds import stream
from trialrig.launcher.dry_scans import DryScanner, DrySession, scanned_steps
from trialrig.launcher.playing import Changes, changed
from trialrig.launcher.sharing import Workers

# A prime, so that seeds in turn are not tied to orders or sides that are counterbalanced in turn.
SEEDS_KEPT = 7
_PEOPLE, _PEOPLE_FOR_JITTER, _PEOPLE_FOR_FINALISTS = 21, 8, 2
# In a short session luck in the choices counts for more. It is also quicker, so more people judge it.
_LONG_SESSION_MIN, _MOST_REPEATS = 45, 3
# A lab chose its jitter for reasons of its own, so a trifling gain does not replace it.
_WORTH_NEW_JITTER = 1.02
# Each shape keeps a gap's shortest length and its mean, and so the length of the scan.
_SHAPES: dict[str, Callable[[float, float], dict[str, Any]]] = {
    "uniform": lambda low, mean: {"kind": "uniform", "min_s": low, "max_s": round(2 * mean - low, 3)},
    "exponential": lambda low, mean: (
        {"kind": "exponential", "min_s": low, "mean_s": mean, "max_s": round(4 * mean - 3 * low, 3)}
    ),
    "list": lambda low, mean: {"kind": "list", "values_s": [low, low, mean, round(3 * mean - 2 * low, 3)]},
}


class Gain(NamedTuple):
    """A ratio of efficiencies, with its 95 % interval."""

    ratio: float
    low: float
    high: float


@dataclass
class Search:
    current: list[DrySession]
    # By shape of jitter, and by seed: the efficiency against that of the protocol as it stands.
    shapes: dict[str, Gain]
    seeds: pd.DataFrame
    # Empty if nothing was tried or nothing fits. The people of `current` play it, and had no part in choosing it.
    changes: Changes
    suggested: list[DrySession]
    gain: Gain | None

    @property
    def helps(self) -> bool:
        """Fitting a scan of fixed length is a help too."""
        if self.gain is None or not all(session.fits for session in self.suggested):
            return False
        return self.gain.low > 1 or not all(session.fits for session in self.current)


def efficiencies(scanner: DryScanner, sessions: Sequence[DrySession]) -> pd.DataFrame:
    """A row for each session, and a column for each task, GLM and contrast."""
    return pd.DataFrame(
        {
            (*key, name): [
                each.designs[key].efficiency(weights) if key in each.designs else np.nan for each in sessions
            ]
            for key, contrasts in scanner.contrasts.items()
            for name, weights in contrasts.items()
        }
    )


def search(
    loaded: LoadedProtocol,
    scanner: DryScanner,
    candidates: int,
    keep_jitter: bool,
    seed: int,
    progress: Progress,
    workers: Workers,
) -> Search:
    play = functools.partial(scanner.play, workers=workers)
    # Where groups have different scans, each judgement takes people from each.
    steps, groups = scanned_steps(loaded), len(loaded.protocol.groups)
    each = groups if any(loaded.steps[name].groups for name in steps) else 1
    progress("Simulating the scans of the protocol as it stands")
    current = play([({}, person) for person in range(_PEOPLE * each)])
    minutes = np.mean([session.scan_minutes for session in current])
    each *= int(np.clip(_LONG_SESSION_MIN / minutes, 1, _MOST_REPEATS)) if candidates else 1
    current += play([({}, person) for person in range(len(current), _PEOPLE * each)])
    # A contrast that only some sessions have, such as one of misses, says nothing about a schedule.
    logs = np.log(efficiencies(scanner, current))
    usual = logs.mean()[logs.count() >= len(current) / max(groups, 1)]
    found = Search(current, {}, pd.DataFrame(), {}, [], None)
    if not candidates or usual.empty:
        return found

    def scores(sessions: Sequence[DrySession]) -> Array:
        """The mean log efficiency, against the usual: each contrast counts alike, whatever its units."""
        relative = np.log(efficiencies(scanner, sessions))[usual.index] - usual
        return np.asarray(relative.mean(axis=1))

    def judges(first: int, count: int) -> range:
        return range((_PEOPLE + first) * each, (_PEOPLE + first + count) * each)

    jitter: Changes = {}
    best, shapes = _WORTH_NEW_JITTER, {} if keep_jitter else _jitters(loaded)
    unchanged = play([({}, person) for person in judges(0, _PEOPLE_FOR_JITTER) if shapes])
    for shape, changes in shapes.items():
        progress(f"Trying {shape} jitter")
        sessions = play([(changes, person) for person in judges(0, _PEOPLE_FOR_JITTER)])
        gain = found.shapes[shape] = _gain(scores(sessions) - scores(unchanged))
        if gain.low > 1 and gain.ratio > best and any(session.fits for session in sessions):
            jitter, best = changes, gain.ratio

    def with_seeds(seeds: Sequence[int]) -> Changes:
        return {name: {**jitter.get(name, {}), "schedule_seeds": list(seeds)} for name in steps}

    def tried(seeds: Sequence[int], people: range) -> pd.DataFrame:
        """Every seed meets the same people, so that luck in their choices counts for little."""
        sessions = play([(with_seeds([one]), person) for one in seeds for person in people])
        fits = [session.fits for session in sessions]
        return pd.DataFrame({"seed": np.repeat(seeds, len(people)), "score": scores(sessions), "fits": fits})

    progress(f"Trying {candidates} seeds")
    first = tried(
        (1 + stream(seed, "candidates").choice(999_999, candidates, replace=False)).tolist(), judges(0, 1)
    )
    finalists = _ranked(first).query("fits").index[: 2 * SEEDS_KEPT].tolist()
    if not finalists:
        return found
    ranked = _ranked(pd.concat([first, tried(finalists, judges(1, _PEOPLE_FOR_FINALISTS))]))
    kept = ranked[ranked["fits"] & ranked.index.isin(finalists)].index[:SEEDS_KEPT].tolist()
    found.seeds = ranked.assign(relative_efficiency=np.exp(ranked["score"]), kept=ranked.index.isin(kept))
    found.seeds = found.seeds.drop(columns="score").reset_index()
    if kept:
        progress("Checking the best on other people")
        found.changes = with_seeds(kept)
        found.suggested = play([(found.changes, person) for person in range(len(current))])
        found.gain = _gain(scores(found.suggested) - scores(current))
    return found


def _ranked(tried: pd.DataFrame) -> pd.DataFrame:
    table = tried.groupby("seed").agg(
        score=("score", "mean"), sessions=("score", "size"), fits=("fits", "all")
    )
    return table.sort_values("score", ascending=False)


def _gain(differences: Array) -> Gain:
    """From each person's difference in log efficiency."""
    known = differences[np.isfinite(differences)]
    margin = stats.t.ppf(0.975, len(known) - 1) * stats.sem(known)
    return Gain(*(math.exp(known.mean() + side * margin) for side in (0, -1, 1)))


def _jitters(loaded: LoadedProtocol) -> dict[str, Changes]:
    """Each shape on all the jittered gaps. Fixed times, set orders and response windows are the task's own."""
    gaps: dict[str, dict[str, tuple[float, float]]] = {}
    for name in scanned_steps(loaded):
        for key, duration in loaded.steps[name]:
            if (span := _shortest_and_mean_s(duration)) and span[0] < span[1] and "response" not in key:
                gaps.setdefault(name, {})[key] = span
    variants: dict[str, Changes] = {}
    for shape, make in _SHAPES.items():
        changes = {name: {key: make(*span) for key, span in spans.items()} for name, spans in gaps.items()}
        # A task may refuse a shape.
        with contextlib.suppress(ValidationError):
            if changed(loaded, changes).protocol != loaded.protocol:
                variants[shape] = changes
    return variants


def _shortest_and_mean_s(duration: object) -> tuple[float, float] | None:
    match duration:
        case Uniform():
            return duration.min_s, round((duration.min_s + duration.max_s) / 2, 3)
        case Exponential():
            return duration.min_s, duration.mean_s
        case FromList(shuffle=True):
            return min(duration.values_s), round(float(np.mean(duration.values_s)), 3)
    return None
