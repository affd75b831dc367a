"""Turns a scanner run's events into the conditions and modulators of a GLM."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trialrig.analysis.fmri.volumes import Imaging, imaging_of
from trialrig.analysis.models.priors import Array
from trialrig.analysis.regressors import EVENT_COLUMNS, Quantities, event_columns, quantity_name
from trialrig.config.analysis.fmri import Event, Glm
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.runs import RecordedSession, Run
from trialrig.experiments.study.files import MISSING

MOST_REGRESSORS = 400
_TIMES = ("onset", "duration", "response_time")


class Condition(NamedTuple):
    name: str
    event: str
    onsets_s: Array
    durations_s: Array
    # Each centred on its mean over these events. One that does not vary is left out.
    modulators: Mapping[str, Array]

    def regressors(self) -> dict[str, Array]:
        """The height of each event, in the condition's own regressor and then in its modulators'."""
        modulated = {f"{self.name}_x_{name}": values for name, values in self.modulators.items()}
        return {self.name: np.ones(len(self.onsets_s)), **modulated}


@dataclass(frozen=True)
class Scan:
    run: Run
    tr_s: float
    volumes: int
    # Only those that have events.
    conditions: Sequence[Condition]


class Regressor(NamedTuple):
    event: str
    modulator: str | None


def scanner_runs(sessions: Iterable[RecordedSession]) -> dict[str, list[Run]]:
    """By task, without practice."""
    runs = defaultdict(list)
    for run in (run for session in sessions for run in session.runs):
        if run.start["scanned"] and run.columns and not run.settings["practice"]:
            runs[run.task].append(run)
    return dict(runs)


def events_of(glm: Glm) -> dict[str, Event]:
    return {name: event for name, event in glm.events.items() if event}


def needs_model(glm: Glm, runs: Sequence[Run]) -> bool:
    return bool(_columns_read(glm) - _logged(runs))


def scans_of(glm: Glm, runs: Sequence[Run], quantities_for: Callable[[Glm], Quantities]) -> list[Scan]:
    """`runs` are of one task. `quantities_for` is called only if the GLM reads more than was logged."""
    quantities = quantities_for(glm) if needs_model(glm, runs) else {}
    logged = _logged(runs)
    known = sorted(
        logged | {quantity_name(str(name), logged) for name in next(iter(quantities.values()), ())}
    )
    for name in sorted(_columns_read(glm) - set(known)):
        raise InputError(f"It names an {unknown('column or model quantity', name, known)}")
    for event in events_of(glm).values():
        if "value" in map(_source, event.modulators):
            raise InputError(
                "The modulator 'value' would be the marker's code. A model's own is 'model_value'."
            )
        for column, wanted in event.where.items():
            levels = runs[0].columns.get(column, {}).get("levels")
            for value in set(map(_text, wanted)) - {*map(_text, levels), MISSING} if levels else ():
                raise InputError(f"It names an {unknown(f'value of {column}', value, levels or ())}")
    scans = [_scan(glm, run, quantities) for run in runs]
    if (count := len(regressors_of(glm, scans))) > MOST_REGRESSORS:
        raise InputError(
            f"It has {count} regressors, and the limit is {MOST_REGRESSORS}. `by` makes a condition of each "
            "value, so a continuous column belongs under `modulators`."
        )
    return scans


def regressors_of(glm: Glm, scans: Iterable[Scan]) -> dict[str, Regressor]:
    """Those that any of the scans has, in the order of the GLM's events."""
    found = {}
    for condition in (condition for scan in scans for condition in scan.conditions):
        for name, modulator in zip(condition.regressors(), [None, *condition.modulators], strict=True):
            found[name] = (
                (list(glm.events).index(condition.event), condition.name),
                condition.event,
                modulator,
            )
    return {name: Regressor(*about[1:]) for name, about in sorted(found.items(), key=lambda item: item[1][0])}


def _logged(runs: Sequence[Run]) -> set[str]:
    return {*EVENT_COLUMNS, *(name for run in runs for name in run.columns)}


def _columns_read(glm: Glm) -> set[str]:
    events = events_of(glm).values()
    return {name for event in events for name in (*event.where, *event.by, *map(_source, event.modulators))}


def _source(modulator: str) -> str:
    return modulator[4:-1].strip() if re.fullmatch(r"abs\(.+\)", modulator) else modulator


def _scan(glm: Glm, run: Run, quantities: Quantities) -> Scan:
    imaging = imaging_of(run)
    columns = event_columns(run, {*_TIMES, "trial_type", *_columns_read(glm)}, quantities)
    columns |= {name: columns[name].astype(float) for name in _TIMES}
    columns["onset"] += imaging.zero_s
    conditions = [
        condition
        for name, event in events_of(glm).items()
        for condition in _conditions(name, event, columns, imaging)
    ]
    taken = set()
    for name in (name for condition in conditions for name in condition.regressors()):
        # Each is a file's name, and Windows and macOS ignore case.
        if name.casefold() in taken:
            raise InputError(f"Two of its regressors would have the name '{name}'.")
        taken.add(name.casefold())
    return Scan(run, run.header["protocol"]["scanner"]["tr_s"], imaging.volumes, conditions)


def _conditions(name: str, event: Event, columns: Mapping[str, Any], imaging: Imaging) -> Iterator[Condition]:
    onsets_s, shown_s, rts_s = (columns[key] for key in _TIMES)
    # A screen has no duration if the session broke off during it.
    shown_s = np.where(np.isnan(shown_s), imaging.end_s - onsets_s, shown_s)
    if isinstance(event.duration_s, str):
        durations_s = shown_s if event.duration_s == "shown" else np.where(np.isnan(rts_s), shown_s, rts_s)
    else:
        durations_s = np.full(len(onsets_s), event.duration_s)
    if event.at == "response":
        onsets_s = onsets_s + rts_s
    screens = event.screen or [name]
    kept = np.array([screen in screens for screen in columns["trial_type"]], bool)
    # The task goes on for a moment after a scanner stops, and those events were not imaged. If it began a
    # volume early, the response to its first events was.
    rows = np.flatnonzero(kept & (onsets_s >= min(imaging.zero_s, 0)) & (onsets_s < imaging.end_s)).tolist()
    for column, values in event.where.items():
        wanted = set(map(_text, values))
        rows = [row for row in rows if _text(columns[column][row]) in wanted]
    heights = {_name(modulator): _heights(modulator, columns) for modulator in event.modulators}
    whole = np.asarray(np.isfinite([onsets_s, *heights.values()]).all(axis=0))
    members, lacking = defaultdict(list), []
    for row in rows:
        levels = tuple((column, _text(columns[column][row])) for column in event.by)
        if whole[row] and all(level != MISSING for _, level in levels):
            members[levels].append(row)
        else:
            lacking.append(row)
    for levels, own in sorted(members.items()):
        words = [level if level[0].isalpha() else f"{column}_{level}" for column, level in levels]
        centred = {key: values[own] - values[own].mean() for key, values in heights.items()}
        varying = {key: values for key, values in centred.items() if np.ptp(values) > 0}
        yield Condition(_name("_".join([name, *words])), name, onsets_s[own], durations_s[own], varying)
    if lacking:
        # They were seen, so they must not fall into the baseline, and they have no value to be modulated by.
        yield Condition(_name(f"{name}_other"), name, onsets_s[lacking], durations_s[lacking], {})


def _heights(modulator: str, columns: Mapping[str, Any]) -> Array:
    source = _source(modulator)
    try:
        values: Array = columns[source].astype(float)
    except TypeError, ValueError:
        raise InputError(f"The modulator '{source}' is not a number. Split by it with `by`.") from None
    return values if source == modulator else np.abs(values)


def _text(value: Any) -> str:
    """A logged value or a protocol's, so that 1, 1.0, "1" and True are one."""
    if value is None or value != value or value == "":
        return MISSING
    with contextlib.suppress(TypeError, ValueError):
        return f"{float(value):.10g}"
    return str(value)


def _name(text: str) -> str:
    """Fit for a file's name and for nilearn's contrast expressions."""
    text = re.sub(r"(?<=\d)\.(?=\d)", "p", re.sub(r"(?<=_)-(?=\d)", "minus", text))
    return re.sub(r"\W+", "_", text).strip("_")[:80] or "event"
