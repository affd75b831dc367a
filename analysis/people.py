"""What is known of each participant besides the trials: groups, demographics and symptom scores."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.models.model import Role
from trialrig.analysis.readers.cells import Log
from trialrig.analysis.readers.codings import decode
from trialrig.analysis.readers.scores import ID_HEADINGS, by_person, ids_of, read_scores, typed
from trialrig.analysis.report.numbers import listed
from trialrig.config.analysis import Analysis
from trialrig.config.delimited import read_table
from trialrig.config.errors import InputError
from trialrig.experiments.study.folder import Study

TRAITS = ("group", "score")


def study_tables(root: Path) -> list[Path]:
    return [*root.glob("participants.tsv"), *sorted(root.glob("phenotype/*.tsv"))]


def study_people(root: Path) -> tuple[pd.DataFrame, list[str]]:
    """By participant, all columns of participants.tsv and phenotype/, and what could not be read.

    A phenotype column is named after its table, as in `stai_trait_total`, but demographics keep their names.
    """
    columns: dict[str, pd.Series] = {}
    left_out: list[str] = []
    known = {who.participant for who in Study(root).sessions()}
    for file in study_tables(root):
        try:
            table = read_scores(file, {"participant": ID_HEADINGS}, ["participant"], lambda heading: True)
        except InputError as failure:
            left_out.append(f"{failure} The table is left out.")
            continue
        ids = _spelled_as(known, ids_of(table, []))
        table.cells.loc[ids.index, "participant"] = ids
        if file.stem == "participants":
            known |= set(ids)
        elif known and len(strangers := ids[~ids.isin(known)]):
            left_out.append(
                f"{file}, line {strangers.index[0]}: the study has no participant "
                f"{listed(strangers.str[:60].unique(), most=5)}, so those rows are not used."
            )
        roles = [role for role in table.cells if role != "participant"]
        names = {role: _prefix(file) + table.headings[role].lower() for role in roles}
        values = {
            name: typed(table, role, left_out, "text" if name == "group" else "either")
            for role, name in names.items()
        }
        for name, found in by_person(table, pd.DataFrame(values, table.cells.index), left_out).items():
            columns[name] = columns[name].combine_first(found) if name in columns else found
    people = pd.DataFrame(columns).infer_objects()
    return people, [sentence.replace(str(root), ".") for sentence in left_out]


def _prefix(file: Path) -> str:
    return "" if file.stem in ("participants", "demographics") else f"{file.stem.replace('-', '_')}_"


def _spelled_as(known: Iterable[str], ids: pd.Series) -> pd.Series:
    """A spreadsheet drops leading zeros, and people change letter case. An id that fits two is left alone."""
    spellings, given = defaultdict(list), set(ids)
    for who in known:
        spellings[who.casefold().lstrip("0")].append(who)
    fitting = {who: spellings[who.casefold().lstrip("0")] for who in given}
    return ids.map(
        {who: fits[0] if len(fits) == 1 and fits[0] not in given else who for who, fits in fitting.items()}
    )


def study_traits(root: Path, wishes: Analysis) -> pd.DataFrame:
    """The group and score that an analysis names for its fits."""
    columns = {"score": wishes.score} if wishes.score else {}
    if isinstance(wishes.groups, str) and wishes.groups != "group":
        # The statistics warn of a column that nobody has, and the rest goes on.
        with contextlib.suppress(InputError):
            return read_people(study_tables(root), columns | {"group": wishes.groups})
    return read_people(study_tables(root), columns)


def read_people(files: Sequence[Path], columns: Mapping[str, str], keyed: bool = False) -> pd.DataFrame:
    """By participant, the traits that `columns` names. A column named `group` needs no naming.

    Unless the files must be `keyed`, one that cannot be read or has no column of participants is passed over.
    """
    wanted = {"group": "group"} | {trait: columns[trait] for trait in TRAITS if trait in columns}
    found: dict[str, pd.Series] = {}
    unread = []
    for file in files:
        names = {trait: [name, name.removeprefix(_prefix(file))] for trait, name in wanted.items()}
        names["participant"] = [columns.get("participant", "participant"), *ID_HEADINGS]
        try:
            table = read_table(
                file, names, ["participant"] if keyed else [], " Name it with --column {role}=NAME."
            )
        except InputError as failure:
            if keyed:
                raise
            unread.append(f" {failure}")
            continue
        for trait in (trait for trait in TRAITS if {trait, "participant"} <= set(table.cells)):
            if trait == "score":
                values = pd.Series(
                    decode([Log.of(table)], Role(trait, "number")).to_numpy(), table.cells.index
                )
            else:
                values = typed(table, trait, [], "text")
            grouped = values.groupby(ids_of(table, []))
            if (varied := grouped.nunique() > 1).any():
                if trait not in columns:
                    continue
                raise InputError(
                    f"{file}: participant {varied.idxmax()} has more than one '{columns[trait]}'."
                )
            if trait == "score" and trait in found:
                raise InputError(
                    f"Several tables have a column '{columns[trait]}'. Put its table's name in front, as in "
                    f"{_prefix(file)}{columns[trait]}."
                )
            if values.notna().any():
                found.setdefault(trait, grouped.first())
    for trait in columns.keys() & set(TRAITS) - found.keys():
        looked = ", ".join(file.name for file in files) or "a folder of logs"
        raise InputError(
            f"No values under '{columns[trait]}' were found in {looked}."
            + ("".join(unread) or " Name the table of participants with --people FILE.")
        )
    return pd.DataFrame(found)


def people_in_log(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    """The traits in a table of trials. It need have none, unless they are named."""
    return read_people([path] if path.is_file() else [], columns)


def with_traits(series: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    ids = series["participant"].astype(str).str.removeprefix("sub-")
    traits = {str(trait): values.dropna() for trait, values in people.items()}
    return series.assign(
        **{trait: _spelled_as(values.index, ids).map(values) for trait, values in traits.items()}
    )
