"""Whose trial each row of some logs is, and in what order the trials were played."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.readers.cells import Log
from trialrig.analysis.readers.codings import label_key, parse, plain_label
from trialrig.config.errors import InputError

COUNTERS = ("session", "block", "trial")
BIDS_ID = re.compile(r"sub-([0-9A-Za-z]+)")


def id_in_name(file: Path) -> str:
    return match[1] if (match := BIDS_ID.search(file.name)) else file.stem


def keys_of(logs: Sequence[Log]) -> dict[str, list[str]]:
    """Each row's participant, and its condition if the logs have one."""
    _refuse_namesakes(logs)
    keys = [key for key in KEYS if key == "participant" or key in logs[0].cells]
    return {key: [label for log in logs for label in _labels(log, key)] for key in keys}


def in_order(logs: Sequence[Log], keys: dict[str, list[str]]) -> list[int]:
    """Each series by its counters, whatever order the rows were saved in. Files break ties, by their names."""
    names = [name for name in COUNTERS if all(name in log.cells for log in logs)]
    if "trial" in names and not any(isinstance(parse(log.cells["trial"][0]), float) for log in logs):
        names.remove("trial")
    counters = {name: _counter(logs, name) for name in names}
    trials = counters.pop("trial", None)
    series = _numbered(zip(*keys.values(), strict=True))
    files = [number for number, log in enumerate(logs) for _ in log.lines]
    ranks = list(zip(series, *counters.values(), files, *([trials] if trials else []), strict=True))
    if trials:
        if (row := _first_repeat(ranks)) is not None:
            raise logs[files[row]].error(
                [line for log in logs for line in log.lines][row],
                "trial",
                "this trial number has come before for the same participant. Name the column that tells the two "
                "apart with --column participant=NAME, condition=NAME, session=NAME or block=NAME, or remove it.",
            )
        if _first_repeat(running_on := list(zip(series, trials, strict=True))) is None:
            ranks = running_on
    return sorted(range(len(ranks)), key=ranks.__getitem__)


def _refuse_namesakes(logs: Sequence[Log]) -> None:
    """p01/log.csv and p02/log.csv are two people, but monday/p01.csv and friday/p01.csv are one."""
    seen: dict[str, Path] = {}
    for file in (log.file for log in logs if "participant" not in log.cells):
        if (
            not BIDS_ID.search(file.name)
            and (first := seen.setdefault(file.stem, file)).parent != file.parent
        ):
            raise InputError(
                f"{first} and {file} have one name and no id, so they may be one person or two. Start each "
                "file's name with sub-ID, or name the column of ids with --column participant=NAME."
            )


def _labels(log: Log, key: str) -> list[str]:
    """Each as its commonest spelling. Neither letter case nor a full stop at the end makes a new one."""
    if key not in log.cells:
        return [id_in_name(log.file)] * len(log.lines)
    spellings: dict[str, str] = {}
    labels = {}
    for text, _ in Counter(log.cells[key]).most_common():
        if (label := plain_label(text)) in ("", "n/a", "NA"):
            raise log.error_at_first(text, key, f"the {key} is missing.")
        usual = labels[text] = spellings.setdefault(label_key(label), label)
        # Conditions are words, but ids such as aB3 and Ab3 can be two people.
        if key == "participant" and usual != label:
            problem = f"'{text}' and '{usual}' differ only in letter case or a full stop. Spell them alike."
            raise log.error_at_first(text, key, problem)
    return [labels[text] for text in log.cells[key]]


def _counter(logs: Sequence[Log], name: str) -> Sequence[float]:
    """A session, block or trial column as numbers. Names count in the order in which they first appear."""
    texts = [text for log in logs for text in log.cells[name]]
    numbers = {text: value for text in set(texts) if isinstance(value := parse(text), float)}
    if (word := next((text for text in texts if text not in numbers), None)) is None:
        return [numbers[text] for text in texts]
    if name == "trial" and numbers:
        log = next(log for log in logs if word in log.cells[name])
        raise log.error_at_first(word, name, f"'{word}' is no trial number, as the others are.")
    return _numbered(texts)


def _numbered(values: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _first_repeat(values: Iterable[Hashable]) -> int | None:
    return next((row for row, number in enumerate(_numbered(values)) if number != row), None)
