"""Applies a mapping to one file: finds its columns, keeps its trials, and recodes their values."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.importing.eprime import read_eprime
from trialrig.analysis.models.model import Role
from trialrig.analysis.people import TRAITS
from trialrig.analysis.readers.cells import Log
from trialrig.analysis.readers.codings import Value, parse
from trialrig.analysis.readers.logs import ABOUT_A_RESPONSE, possible_miss, without_asides
from trialrig.analysis.readers.ordering import COUNTERS, id_in_name
from trialrig.config.delimited import read_table
from trialrig.config.errors import InputError
from trialrig.config.mapping import LogMapping

# The roles that every family has.
LABELS = (*KEYS, *COUNTERS, *TRAITS)
_IDS = ("participant", "participant_id", "subjID", "subject_id", "subject", "subject_nr", "subj_idx")
_ALIASES = {"participant": (*_IDS, "Participant Private ID"), "rt": ("rt", "response_time", "Reaction Time")}


class Question(Exception):
    """The mapping must say more. Unlike a damaged file, this stops a whole folder."""


def read_rows(file: Path, mapping: LogMapping, roles: Sequence[Role], left_out: list[str]) -> Log:
    """A row for each trial, with a text cell for each role."""
    log = _read(file, mapping, roles, left_out)
    # Some programs write the id on one row only, and a pilot run has none.
    ids = [text.strip('"') for text in log.cells.pop("participant", ())]
    if given := set(ids) - _matching(ids, [""]):
        log.cells["participant"] = ids if len(given) > 1 else [*given] * len(ids)
    elif _matching([id_in_name(file)], mapping.codes.get("participant", ())):
        log.cells["participant"] = [id_in_name(file)] * len(log.lines)
        log = replace(log, headings={"participant": "participant", **log.headings})
    for heading, values in mapping.where.items():
        log = _where(log, heading, values, left_out)
    for role in (role.name for role in roles if role.name in log.cells):
        log.cells[role] = _unlisted(log, role, mapping.lists)
    marked = [role for role in mapping.codes if mapping.markers and _same_column(log, role, mapping.markers)]
    for role, codes in mapping.codes.items():
        if (texts := log.cells.get(role)) is None:
            if role == "participant":
                continue
            raise InputError(f"{file} has no column for '{role}', which has codes. Add --column {role}=NAME.")
        meanings = {_key(value): meaning or "" for value, meaning in codes.items()}
        recoded = {text: meanings.get(_key(text), "" if role in marked else text) for text in set(texts)}
        log.cells[role] = [recoded[text] for text in texts]
    if mapping.markers:
        log = _marker_trials(log, marked, mapping.markers)
    for role in (role.name for role in roles if role.required):
        if all(_key(text) is None for text in log.cells[role]):
            raise InputError(f"{file} has no value under {log.headings[role]} on any trial.")
    return _with_misses(log, mapping, roles)


def _read(file: Path, mapping: LogMapping, roles: Sequence[Role], left_out: list[str]) -> Log:
    named = {role: heading for role, heading in mapping.columns.items() if heading}
    names: dict[str, Collection[str]] = {
        role: _ALIASES.get(role, (role,))
        for role in (*LABELS, *(role.name for role in roles))
        if role not in (*mapping.columns, *named.values(), "score")
    }
    named |= {f"where {heading}": heading for heading in mapping.where}
    named |= {f"missed {heading}": heading for heading in mapping.missed or ()}
    names |= {role: [heading] for role, heading in named.items()}
    required = [*named, *(role.name for role in roles if role.required)]
    for role in (role for role in required if role not in names):
        raise InputError(f"The role '{role}' needs a column. Add --column {role}=NAME.")
    if mapping.markers:
        names["onset"] = ["onset"]
    if mapping.format == "eprime":
        return read_eprime(file, names, required, ABOUT_A_RESPONSE.search, left_out)
    hint = " Name each role's column with --column ROLE=NAME."
    return without_asides(
        read_table(file, names, required, hint, mapping.sheet, ABOUT_A_RESPONSE.search), left_out
    )


def _same_column(log: Log, role: str, other: str) -> bool:
    return log.headings.get(role) == log.headings.get(other)


def _key(text: str) -> Value:
    """The same for 1 and 1.0, for Left and left, and for `S 51` and `S_51`."""
    value = parse(text.strip())
    return re.sub(r"[\s_]+", "", value) if isinstance(value, str) else value


def _matching(texts: Sequence[str], values: Collection[str]) -> set[str]:
    keys = {_key(value) for value in values}
    return {text for text in set(texts) if (key := _key(text)) in keys or ("*" in keys and key is not None)}


def _rows(log: Log, role: str, values: Collection[str]) -> list[int]:
    wanted = _matching(log.cells[role], values)
    return [row for row, text in enumerate(log.cells[role]) if text in wanted]


def _where(log: Log, heading: str, values: Collection[str], left_out: list[str]) -> Log:
    role, wanted = f"where {heading}", " or ".join(values)
    seen = list(dict.fromkeys(log.cells[role]))
    if not (kept := _matching(seen, values)):
        listed = ", ".join(text[:40] or "(empty)" for text in seen[:12])
        raise InputError(f"{log.file} has no row where {heading} is {wanted}. It holds: {listed}.")
    # A trial whose label was typed with a stray full stop must not vanish unsaid.
    words = {_letters(value) for value in values if isinstance(parse(value), str)} - {""}
    for text in (text for text in seen if text not in kept and _letters(text) in words):
        problem = f"rows with '{text}' are left out, as it is not quite {wanted}."
        left_out.append(str(log.error_at_first(text, role, problem)))
    return log.take(_rows(log, role, values))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _unlisted(log: Log, role: str, take: str | None) -> list[str]:
    """PsychoPy writes a response as a list, such as ['left']."""

    def plain(text: str) -> str:
        items = [item.strip(" '\"") for item in text[1:-1].split(",")]
        if take is None and len(set(items)) > 1:
            problem = (
                f"a list of {len(items)} values. Say which one counts with --lists first or --lists last."
            )
            raise Question(log.error_at_first(text, role, problem))
        return items[-1 if take == "last" else 0]

    return [plain(text) if text.startswith("[") and text.endswith("]") else text for text in log.cells[role]]


def _marker_trials(log: Log, marked: list[str], opener: str) -> Log:
    """A trial runs from a marker of the role `opener` to the next. A condition holds until it changes."""
    events = [role for role in marked if role not in LABELS]
    trials: dict[int, dict[str, str]] = {}
    labels: dict[str | None, dict[str, str]] = defaultdict(
        lambda: {role: "" for role in marked if role in LABELS}
    )
    for rows in _recordings(log, marked):
        trial: dict[str, str] = {}
        for row in rows:
            now = {role: texts[row] for role, texts in log.cells.items()}
            lasting = labels[now.get("participant")]
            lasting |= {role: now[role] for role in lasting if now[role]}
            if not (given := {role: now[role] for role in events if now[role]}):
                continue
            moved_on = not trial or any(trial[role] != label for role, label in lasting.items())
            # A second outcome belongs to a trial whose opening marker is absent.
            if moved_on or opener in given or any(trial[role] for role in given):
                trial = trials[log.lines[row]] = now | lasting
            trial |= given
    if not trials:
        raise InputError(
            f"{log.file} has none of the mapping's markers in its column {log.headings[opener]}."
        )
    cells = {role: [trial[role] for trial in trials.values()] for role in log.cells}
    return replace(log, lines=list(trials), cells=cells)


def _recordings(log: Log, marked: list[str]) -> list[list[int]]:
    """The rows of each participant, session and block by their onsets, which may start afresh in each."""
    stated = [
        log.cells[role]
        for role in ("session", "block")
        if role in log.cells and role not in marked and not _matching(log.cells[role], [""])
    ]
    blank = [""] * len(log.lines)
    labels = list(zip(log.cells.get("participant", blank), *stated, strict=True))
    onsets, onset = [], math.inf
    for text in log.cells.get("onset", blank):
        onsets.append(onset := value if isinstance(value := parse(text), float) else onset)

    def stretches(rows: Iterable[int]) -> list[list[int]]:
        return [list(alike) for _, alike in groupby(rows, labels.__getitem__)]

    rows = sorted(range(len(labels)), key=lambda row: labels[row][0])
    if "condition" in log.cells or set(marked) & set(LABELS):
        # Block numbers may start afresh in each condition. The order that keeps blocks whole is the true one.
        by_onset = sorted(rows, key=lambda row: (labels[row][0], onsets[row]))
        recordings = min(stretches(rows), stretches(by_onset), key=len)
    else:
        recordings = sorted(stretches(sorted(rows, key=labels.__getitem__)), key=min)
    return [sorted(recording, key=onsets.__getitem__) for recording in recordings]


def _with_misses(log: Log, mapping: LogMapping, roles: Sequence[Role]) -> Log:
    """A missed trial loses its response and what follows from one, whatever the program left in those cells."""
    kinds = {role.name: role.kind for role in roles if role.name in log.cells}
    response = "choice" if "choice" in kinds else roles[0].name
    missed = _rows(log, response, [""])
    for heading, values in (mapping.missed or {}).items():
        missed += _rows(log, f"missed {heading}", values)
    if mapping.missed is None and not mapping.markers and (doubt := possible_miss(log, response)):
        # Windows' command prompt knows no single quotes.
        raise Question(
            f'{doubt[0]} If such trials were missed, add --missed "{doubt[1]}=". If not, add --missed none.'
        )
    # Where the choice is between two options, the outcome is that of the chosen one.
    for role in {response, "rt", *(["outcome"] if kinds[response] == "option" else [])} & kinds.keys():
        for row in missed:
            log.cells[role][row] = ""
    return replace(log, cells={role: texts for role, texts in log.cells.items() if role in (*LABELS, *kinds)})
