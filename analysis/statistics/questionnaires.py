"""A study's questionnaires as keyed items, and as scores on each occasion."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from trialrig.analysis.readers.studies import StudyData
from trialrig.analysis.statistics.inputs import Measure, Sample
from trialrig.analysis.statistics.scales import keyed, side_by_side
from trialrig.config.questionnaire import Key
from trialrig.experiments.study.phenotype import questionnaires_of


def _forms(study: StudyData) -> Iterator[tuple[str, bool, dict[str, Any]]]:
    """Oldest first: each step with a questionnaire, whether it is given within a task, and its key."""
    for session in sorted(study.sessions, key=lambda session: session.header["started"]):
        for name, step in session.header["protocol"]["steps"].items():
            within = isinstance(step.get("ratings"), dict)
            if (within or step["task"] == "questionnaire") and (
                key := (step.get("ratings") or step).get("key")
            ):
                yield name, within, key


def keys_of(study: StudyData) -> dict[str, Key]:
    """By instrument, the key with which it was last given."""
    latest = {key["name"]: key for _, _, key in _forms(study)}
    return {name: Key.model_validate(key) for name, key in latest.items()}


def _may_repeat(study: StudyData) -> bool:
    """Scoring everyone's answers again is slow, and the protocols can show that there is no need."""
    places = {(key["name"], step, within) for step, within, key in _forms(study)}
    return any(within for _, _, within in places) or len({name for name, _, _ in places}) < len(places)


def scale_items(people: pd.DataFrame, keys: Mapping[str, Key]) -> dict[str, pd.DataFrame]:
    """By the scale's column among the people, its items after reversal. Totals from paper have none."""
    scales = {}
    for key in keys.values():
        prefix = key.name.replace("-", "_")
        for scale, numbers in key.scales.items():
            names = {number: f"{prefix}_{key.column(number)}" for number in numbers}
            items = people.reindex(columns=list(names.values())).apply(pd.to_numeric, errors="coerce")
            for number in set(numbers) & set(key.reversed):
                items = keyed(items, [names[number]], min(key.values_of(number)), max(key.values_of(number)))
            if len(items.dropna()):
                scales[f"{prefix}_{scale}"] = items
    return scales


def factored_items(sample: Sample, keys: Mapping[str, Key]) -> pd.DataFrame | None:
    tables: list[pd.DataFrame] = []
    absent = []
    for name in sample.wishes.statistics.item_factors:
        own = scale_items(sample.people, {name: keys[name]} if name in keys else {})
        tables += own.values()
        absent += [] if own else [name]
    if absent:
        sample.warnings.append(
            f"Nobody answered the items of {', '.join(absent)}, so these are not factored."
        )
    return side_by_side(tables)


def repeated_scores(study: StudyData, keys: Mapping[str, Key]) -> list[Measure]:
    """A measure for each scale and occasion of what is given more than once, from each person's first session."""
    found: dict[tuple[str, str, str, int], dict[str, float]] = defaultdict(dict)
    for session in study.sessions if _may_repeat(study) else ():
        given: Counter[tuple[str, str]] = Counter()
        for who, instrument, values, _, complete in questionnaires_of(session):
            if instrument in keys and complete:
                given[instrument, values["step"]] += 1
                for scale in keys[instrument].scales:
                    name = f"{scale}_change" if keys[instrument].baseline_occasions else scale
                    if values.get(name) is not None:
                        occasion = (instrument, name, values["step"], given[instrument, values["step"]])
                        found[occasion].setdefault(who.participant, values[name])
    occasions, in_step = Counter(key[:2] for key in found), Counter(key[:3] for key in found)
    return [
        Measure(
            f"{scale} at {step}" + f" {count}" * (in_step[instrument, scale, step] > 1),
            pd.Series(scores, dtype=float).to_frame("value"),
            instrument,
        )
        for (instrument, scale, step, count), scores in found.items()
        if occasions[instrument, scale] > 1
    ]
