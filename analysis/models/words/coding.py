"""Codes a table of speeded choices: which answer is the upper boundary, which stimuli there are, and units."""

import re

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.readers.codings import parse
from trialrig.config.errors import InputError
from trialrig.experiments.tasks.words.lists import stimulus_named

# Faster responses are anticipations. People with more than this share of them are excluded (Hopkins, 2021).
FASTEST_S, MAX_FAST_SHARE = 0.2, 0.5
MAX_STIMULI = 12
WORD_KINDS = ["threat", "neutral"]
# No speeded choice takes this many seconds, or this few milliseconds.
_SECONDS_OR_MS = 50


def code_trials(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With `choice` and `stimulus` as numbers from 0 and times in seconds, and the stimuli's names."""
    stimulus, kinds = _coded(trials["stimulus"] if "stimulus" in trials else pd.Series("all", trials.index))
    choice, answers = _coded(trials["choice"])
    if len(answers) > 2:
        raise InputError(
            f"The column 'choice' holds {', '.join(answers[:8])}, where there are two answers. Leave a missed "
            "trial's cell empty."
        )
    if kinds == WORD_KINDS and answers not in (WORD_KINDS, []):
        raise InputError(
            f"It is unclear which of the choices {', '.join(answers)} means threatening. Write threat and safe."
        )
    if not kinds:
        raise InputError(
            "The column 'stimulus' is empty. Fill it in, or leave it out for one kind of stimulus."
        )
    if len(kinds) > MAX_STIMULI:
        raise InputError(
            f"The column 'stimulus' has {len(kinds)} different values, and at most {MAX_STIMULI} can have a drift "
            "each. It should hold the kind of stimulus: name that column with --column stimulus=NAME."
        )
    coded = trials.assign(
        choice=choice, stimulus=stimulus, rt=trials["rt"].astype(float).where(choice.notna())
    )
    if (coded["rt"] < 0).any():
        raise InputError(
            "The column 'rt' has negative times. Give the time from the stimulus, without a sign."
        )
    people = [coded[key] for key in KEYS if key in coded]
    for column in {"rt", "deadline"} & set(coded):
        in_ms = coded[column].groupby(people).median().dropna() > _SECONDS_OR_MS
        if in_ms.any() and not in_ms.all():
            raise InputError(
                f"The column '{column}' is in milliseconds for {in_ms.idxmax()}, but not for everyone."
            )
        coded[column] = coded[column] / (1000 if in_ms.any() else 1)
    fast = (coded["rt"] < FASTEST_S).astype(float).where(coded["rt"].notna())
    coded["fast_share"] = fast.groupby(people).transform("mean")
    # A trial with no stimulus is never scored.
    coded["stimulus"] = coded["stimulus"].mask(coded["fast_share"] > MAX_FAST_SHARE)
    return coded.assign(kind=stimulus.map(dict(enumerate(kinds)))), kinds


def _coded(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Threat comes before neutral or safe. Other labels are sorted, numbers by their value."""
    values = {text: parse(str(text)) for text in column.dropna().unique()}
    present = {value for value in values.values() if value is not None}
    named = {value: stimulus_named(str(value)) for value in present}
    if present and all(named.values()):
        names, codes = WORD_KINDS, {value: WORD_KINDS.index(str(kind)) for value, kind in named.items()}
    else:
        ordered = sorted(present, key=lambda value: (isinstance(value, str), value))
        names = [value if isinstance(value, str) else f"{value:g}" for value in ordered]
        codes = {value: index for index, value in enumerate(ordered)}
    by_text = {text: np.nan if value is None else codes[value] for text, value in values.items()}
    return column.map(by_text).astype(float), names


def drift_names(kinds: list[str]) -> list[str]:
    names = [
        "v_" + re.sub(r"[^0-9a-z]", "_", kind.replace("-", "minus_", kind.startswith("-"))) for kind in kinds
    ]
    return names if len(set(names)) == len(names) else [f"v_{number + 1}" for number in range(len(kinds))]
