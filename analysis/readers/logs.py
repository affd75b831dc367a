"""Trials from one table or a folder of them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.models.model import Family, Role
from trialrig.analysis.readers.cells import Log, column, places
from trialrig.analysis.readers.codings import Value, decode, parse
from trialrig.analysis.readers.ordering import BIDS_ID, COUNTERS, in_order, keys_of
from trialrig.config.delimited import Table, read_table
from trialrig.config.errors import InputError, unknown

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
_ALIASES = {"participant": ("participant_id",)}
# Two runs of this many trials are not alike by chance.
_TELLING_TRIALS = 20
ABOUT_A_RESPONSE = re.compile(
    r"chose|choice|(resp|response|keys?|\brt|_rt|response_time|reaction time)$", re.I
)


def natural_key(text: str) -> list[str | int]:
    """Sorts run-2 before run-10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,30})", text))]


def read_logs(
    path: Path,
    family: Family,
    columns: Mapping[str, str],
    skip: Path | None = None,
    left_out: list[str] | None = None,
) -> pd.DataFrame:
    """`columns` gives the heading of each role that is not named for itself. `skip` is a folder of results.

    With `left_out`, unreadable files and stray values are named there, and the rest go on.
    """
    roles = [*KEYS, *COUNTERS, *(role.name for role in family.roles)]
    for role in columns.keys() - {*roles, "rt", "input"}:
        raise InputError(f"--column has an {unknown('role', role, roles)}")
    names = {role: [columns[role]] if role in columns else [role, *_ALIASES.get(role, ())] for role in roles}
    # A heading that was given to one role no longer stands for the role of its own name.
    names = {role: found for role, found in names.items() if role in columns or role not in columns.values()}
    required = [role.name for role in family.roles if role.required] + [
        role for role in columns if role in names
    ]
    for role in set(required) - names.keys():
        raise InputError(f"The column '{role}' was given to another role, so add --column {role}=NAME.")
    hint = " Name the right one with --column {role}=NAME."
    files = find_logs(path, skip)

    def read(file: Path) -> Log:
        return without_asides(read_table(file, names, required, hint, also=ABOUT_A_RESPONSE.search), left_out)

    logs = read_each(files, read, left_out)
    doubt = next(filter(None, (possible_miss(log, family.roles[0].name) for log in logs)), None)
    if doubt and left_out is not None:
        left_out.append(
            f"{doubt[0]} Such trials are fitted. If they were missed, say so with `trialrig import --missed "
            f'"{doubt[1]}="`.'
        )
    if len(files) == 1 and "participant" not in logs[0].cells and not BIDS_ID.search(files[0].name):
        raise InputError(
            f"{files[0]} has no column 'participant'. Name the right one with --column participant=NAME, or, "
            "if it holds one person, start the file's name with sub-ID."
        )
    return join_logs(logs, family.roles, left_out).reset_index(drop=True)


def without_asides(table: Table, left_out: list[str] | None) -> Log:
    """A row of totals would pass for a trial, or for a participant."""
    log, asides = Log.of(table), set(table.asides)
    if not (rows := [row for row, line in enumerate(log.lines) if line not in asides]):
        raise InputError(f"{log.file} has a header but no trials.")
    if left_out is not None:
        lines = sorted(asides.intersection(log.lines))
        left_out += [f"{log.file}, line {line}: a row of units or summaries is left out." for line in lines]
    return log.take(rows)


def possible_miss(log: Log, response: str) -> tuple[str, str] | None:
    """Where a response stands beside an empty cell of a column about responses, and that column's heading."""

    def empty_rows(name: str) -> set[int]:
        empty = {text for text in set(log.cells[name]) if parse(text) is None}
        return {row for row, text in enumerate(log.cells[name]) if text in empty}

    unanswered = empty_rows(response)
    for name in (name for name in log.cells if name == "rt" or name.startswith("?")):
        if 0 < len(rows := empty_rows(name) - unanswered) < (len(log.lines) - len(unanswered)) / 2:
            place, heading = f"{log.file}, line {log.lines[min(rows)]}", log.headings[name]
            return f"{place}: this trial has a {response}, but nothing under {heading}.", heading
    return None


def find_logs(path: Path, skip: Path | None = None, pattern: str = "*") -> list[Path]:
    if path.is_dir():
        found = (
            file
            for file in path.rglob(pattern)
            if file.suffix.lower() in SUFFIXES
            and file.is_file()
            # Excel, Jupyter and others keep copies in hidden files and folders.
            and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        )
        if skip and path.resolve() == skip:
            raise InputError(
                f"Results would be mixed with the logs in {path}. Give --out a folder of its own."
            )
        if skip and path.resolve() in skip.parents:
            found = (file for file in found if skip not in file.resolve().parents)
        files = sorted(found, key=lambda file: natural_key(str(file)))
        if not files:
            raise InputError(
                f"{path} holds no {', '.join(SUFFIXES)} file"
                + ("." if pattern == "*" else f" named {pattern}.")
            )
    elif path.exists():
        files = [path]
    else:
        raise InputError(f"There is no file or folder {path}.")
    return files


def read_each(files: Sequence[Path], read: Callable[[Path], Log], left_out: list[str] | None) -> list[Log]:
    """With `left_out`, a file that cannot be read is named there and the rest go on, if there are any."""
    if left_out is None or len(files) == 1:
        return [read(file) for file in files]
    logs, failures = [], []
    for file in files:
        try:
            log = read(file)
            in_order([log], keys_of([log]))
            logs.append(log)
        except InputError as failure:
            failures.append(failure)
    if not logs:
        raise failures[0]
    left_out += [f"{failure} The file is left out." for failure in failures]
    return logs


def join_logs(
    logs: Sequence[Log], roles: Sequence[Role], left_out: list[str] | None, coded: Collection[str] = ()
) -> pd.DataFrame:
    """Decoded trials in order, indexed by log and line. Options of the roles `coded` must be their labels."""
    found = {role for log in logs for role in log.cells if not role.startswith("?")}
    for role in found - {*COUNTERS, "participant"}:
        for log in logs:
            if role not in log.cells:
                raise InputError(f"{log.file} has no column for '{role}', which the other files have.")
    keys = keys_of(logs)
    trials = pd.DataFrame(keys, places(logs))
    roles = [role for role in roles if role.name in found]
    # One coding must hold for all files, or option 1 could differ between a person's sessions.
    for wanted in roles:
        own = [parse(label) for label in wanted.labels]
        options = own if wanted.name in coded else _shared_options(logs, wanted, roles, coded)
        trials[wanted.name] = decode(logs, wanted, left_out, options)
    if len(logs) > 1:
        _refuse_copies(logs, trials, list(keys))
    return trials.iloc[in_order(logs, keys)]


def _shared_options(
    logs: Sequence[Log], role: Role, roles: Sequence[Role], coded: Collection[str]
) -> Collection[Value]:
    """Columns about the same two options, such as the chosen and the paying one, must name them alike."""
    peers = [peer.name for peer in roles if peer.kind == role.kind == "option" and peer.labels == role.labels]
    if len(peers) < 2:
        return ()
    found = [set(column(logs, name).value_counts().index.map(parse).dropna().unique()[:2]) for name in peers]
    if len(together := set().union(*found)) <= 2:
        return together
    if any(isinstance(value, str) for value in together) or set(peers) & set(coded):
        return [parse(label) for label in role.labels]
    return ()


def _refuse_copies(logs: Sequence[Log], trials: pd.DataFrame, keys: list[str]) -> None:
    """A copy of a log beside its original would count that person's trials twice."""
    seen: dict[bytes, int] = {}
    hashes, numbers = (
        pd.util.hash_pandas_object(trials, index=False).to_numpy(),
        trials.index.get_level_values(0),
    )
    for rows in trials.groupby([numbers, *keys]).indices.values():
        own = numbers[rows[0]]
        if len(rows) >= _TELLING_TRIALS and (first := seen.setdefault(hashes[rows].tobytes(), own)) != own:
            raise InputError(
                f"{logs[first].file} and {logs[own].file} hold the same trials of participant "
                f"{trials['participant'].iloc[rows[0]]}. Remove one."
            )
