"""What is known of each participant besides the trials: a group, and a symptom score."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.models.model import Role
from trialrig.analysis.readers.codings import decode
from trialrig.config.delimited import read_table
from trialrig.config.errors import InputError

TRAITS = ("group", "score")


def study_tables(root: Path) -> list[Path]:
    return [*root.glob("participants.tsv"), *sorted(root.glob("phenotype/*.tsv"))]


def read_people(files: Sequence[Path], columns: Mapping[str, str], keyed: bool = False) -> pd.DataFrame:
    """By participant, the traits that `columns` names. A column named `group` needs no naming.

    Unless the files must be `keyed`, one without a column of participants is passed over.
    """
    names = {trait: [columns[trait]] for trait in TRAITS if trait in columns}
    names = {"group": ["group"]} | names
    names["participant"] = [columns.get("participant", "participant"), "participant", "participant_id"]
    found: dict[str, pd.Series] = {}
    for file in files:
        table = read_table(
            file, names, ["participant"] if keyed else [], "Name it with --column {role}=NAME."
        )
        for trait in (trait for trait in TRAITS if {trait, "participant"} <= set(table.cells)):
            cells = table.cells[trait]
            values = cells.mask(cells.isin(["", "n/a", "NA"]))
            if trait == "score":
                values = pd.Series(decode([table], Role(trait, "number")).to_numpy(), cells.index)
            by_person = values.groupby(table.cells["participant"].str.removeprefix("sub-"))
            if (varied := by_person.nunique() > 1).any():
                if trait not in columns:
                    continue
                raise InputError(
                    f"{file}: participant {varied.idxmax()} has more than one '{columns[trait]}'."
                )
            if trait == "score" and trait in found:
                raise InputError(
                    f"Several tables have a column '{columns[trait]}'. Choose one with --people."
                )
            if values.notna().any():
                found.setdefault(trait, by_person.first())
    for trait in columns.keys() & set(TRAITS) - found.keys():
        looked = ", ".join(file.name for file in files) or "a folder of logs"
        raise InputError(
            f"No values under '{columns[trait]}' were found in {looked}. Name the table of participants with "
            "--people FILE."
        )
    return pd.DataFrame(found)


def people_in_log(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    """The traits in a table of trials that has been read already. It need have none, unless they are named."""
    try:
        return read_people([path] if path.is_file() else [], columns)
    except InputError:
        if columns.keys() & set(TRAITS):
            raise
        return pd.DataFrame()


def with_traits(series: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    ids = series["participant"].astype(str).str.removeprefix("sub-")
    return series.assign(**{trait: ids.map(people[trait]) for trait in people})
