"""Trials from one table or a folder of them."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from trialrig.analysis.fitting.dataset import KEYS
from trialrig.analysis.models.model import Family, Role
from trialrig.analysis.readers.codings import decode, parse
from trialrig.config.delimited import Table, read_table
from trialrig.config.errors import InputError, unknown

SUFFIXES = (".csv", ".tsv", ".txt")
_ALIASES = {"participant": ("participant_id",)}
_COUNTERS = ("session", "block", "trial")


def natural_key(text: str) -> list[str | int]:
    """Sorts run-2 before run-10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,30})", text))]


def read_logs(
    path: Path, family: Family, columns: Mapping[str, str], skip: Path | None = None
) -> pd.DataFrame:
    """`columns` gives the heading of each role that is not named for itself. `skip` is a folder of results."""
    roles = [*KEYS, *_COUNTERS, *(role.name for role in family.roles)]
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
    if path.is_dir():
        found = (
            file
            for file in path.rglob("*")
            if file.suffix.lower() in SUFFIXES and not file.name.startswith(".")
        )
        found = (file for file in found if skip not in file.resolve().parents)
        files = sorted(found, key=lambda file: natural_key(str(file)))
        if not files:
            raise InputError(f"{path} holds no {', '.join(SUFFIXES)} file.")
    elif path.exists():
        files = [path]
    else:
        raise InputError(f"There is no file or folder {path}.")
    tables = [
        read_table(file, names, required, " Name the right one with --column {role}=NAME.") for file in files
    ]
    for role in {role for table in tables for role in table.cells} - {*_COUNTERS, "participant"}:
        for table in tables:
            if role not in table.cells:
                raise InputError(f"{table.file} has no column for '{role}', which the other files have.")
    # One coding must hold for all files, or option 1 could differ between a person's sessions.
    trials = pd.concat([_keyed(table, alone=len(tables) == 1) for table in tables], keys=range(len(tables)))
    for wanted in family.roles:
        if wanted.name in tables[0].cells:
            trials[wanted.name] = decode(tables, wanted)
    return trials.reset_index(drop=True)


def _keyed(table: Table, alone: bool) -> pd.DataFrame:
    """A table's keys and counters, in the order played."""
    cells = table.cells
    trials = pd.DataFrame({key: _labels(table, key) for key in KEYS if key in cells}, index=cells.index)
    if "participant" not in trials:
        trials.insert(0, "participant", _participant_from_name(table, alone))
    counters = [name for name in _COUNTERS if name in cells]
    numeric = [
        name for name in counters if all(isinstance(parse(text), float) for text in cells[name].unique())
    ]
    if "trial" not in numeric:
        return trials
    order = trials.copy()
    for name in counters:
        # Named blocks keep the order in which they first appear.
        order[name] = (
            decode([table], Role(name, "number")).to_numpy()
            if name in numeric
            else cells[name].factorize()[0]
        )
    keys = list(trials)
    if not order.duplicated([*keys, "trial"]).any():
        counters = ["trial"]
    elif (repeated := order.duplicated()).any():
        raise table.error(
            int(repeated.idxmax()),
            "trial",
            "this trial number has come before for the same participant. Name the column that tells the two apart "
            "with --column participant=NAME, condition=NAME, session=NAME or block=NAME, or remove the repeat.",
        )
    order["series"] = order.groupby(keys, sort=False).ngroup()
    return trials.loc[order.sort_values(["series", *counters], kind="stable").index]


def _labels(table: Table, key: str) -> pd.Series:
    """Ids and conditions as text. Leading zeros stay; the `.0` that a program added to a number goes."""
    texts = table.cells[key]
    labels: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for text in texts.value_counts().index:
        label = re.sub(r"^([0-9]+)[.,]0+$", r"\1", unicodedata.normalize("NFKC", text))
        labels[text] = spellings.setdefault(label.casefold(), label)
        if label in ("", "n/a", "NA"):
            raise table.error(int((texts == text).idxmax()), key, f"the {key} is missing.")
        # Conditions are words, but ids such as aB3 and Ab3 can be two people.
        if key == "participant" and labels[text] != label:
            problem = f"'{text}' and '{labels[text]}' differ only in letter case. Spell them alike, or apart."
            raise table.error(int((texts == text).idxmax()), key, problem)
    return texts.map(labels)


def _participant_from_name(table: Table, alone: bool) -> str:
    if match := re.search(r"sub-([0-9A-Za-z]+)", table.file.name):
        return match[1]
    if alone:
        raise InputError(
            f"{table.file} has no column 'participant'. Name the right one with --column participant=NAME, or, "
            "if it holds one person, start the file's name with sub-ID."
        )
    return table.file.stem
