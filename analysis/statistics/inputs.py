"""What the reports of groups and of symptoms are given, whether from a study or from a table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis.cache import Arrays
from trialrig.analysis.jobs import Job, Jobs
from trialrig.analysis.report.numbers import counted
from trialrig.analysis.statistics.grouping import column, groups_of, with_composites
from trialrig.config.analysis import Analysis
from trialrig.config.analysis.statistics import Split
from trialrig.config.errors import InputError

SMALLEST_GROUP = 3
MAX_CELLS = 200


@dataclass(frozen=True)
class Measure:
    name: str
    # People by cells, as `cells_of` gives them.
    cells: pd.DataFrame
    # The task or the model that it comes from.
    source: str = ""
    # What a reader of any finding about it should know.
    caveat: str = ""
    is_parameter: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.source})" if self.source else self.name

    @property
    def means(self) -> pd.Series:
        """Of those who have every cell, since the cells differ."""
        return self.cells.mean(axis=1, skipna=False).dropna()


def cells_of(rows: pd.DataFrame, factors: Sequence[str], value: str = "value") -> pd.DataFrame:
    """From rows with `participant`. Repeats are averaged, and a factor with one level is no factor."""
    rows = rows.dropna(subset=[value, *factors])
    factors = [factor for factor in factors if rows[factor].nunique() > 1]
    keys = [rows[name].astype(str) for name in ("participant", *factors)]
    means = rows[value].astype(float).groupby(keys, sort=False).mean()
    if not factors:
        return means.to_frame("value")
    levels = [key.unique() for key in keys]
    if (count := pd.Series(map(len, levels[1:]), dtype=float).prod()) > MAX_CELLS:
        raise InputError(f"{' by '.join(factors)} makes {count:,.0f} cells, and the limit is {MAX_CELLS}.")
    columns = pd.MultiIndex.from_product(levels[1:], names=factors) if factors[1:] else levels[1]
    return means.unstack(factors).reindex(index=levels[0], columns=columns).rename_axis(columns=factors)


def once_each(measures: Iterable[Measure]) -> dict[str, Measure]:
    """By label. A measure that is laid out in several ways counts once."""
    found: dict[str, Measure] = {}
    for measure in measures:
        found.setdefault(measure.label, measure)
    return found


@dataclass
class Sample:
    """The people, with what the analysis names among their columns. `warnings` says what is not there."""

    people: pd.DataFrame
    wishes: Analysis
    jobs: Jobs
    groups: pd.Series | None = None
    covariates: pd.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.people = with_composites(self.people, self.wishes.statistics.composites)
        self.covariates = self.columns(self.wishes.covariates, "covariate")
        if self.covariates is not None and (lacking := int(self.covariates.isna().any(axis=1).sum())):
            names = " or ".join(self.covariates)
            self.warnings.append(
                f"Left out of the tests for lack of {names}: {counted(lacking, 'participant')}."
            )
        try:
            self.groups = self._large_groups()
        except InputError as failure:
            named = self.wishes.groups
            name = named.score if isinstance(named, Split) else named
            self.warnings.append(f"The groups in '{name}' are not compared, as {failure}")

    def _large_groups(self) -> pd.Series | None:
        groups = groups_of(self.people, self.wishes.groups)
        if groups.empty and self.wishes.groups == "group":
            return None
        sizes = groups.value_counts(sort=False)
        small = sizes[sizes < SMALLEST_GROUP]
        if len(sizes) - len(small) < 2:
            found = (
                ", ".join(f"{name} has {size}" for name, size in sizes.items()) or "too many scores are equal"
            )
            raise InputError(f"that takes two groups of {SMALLEST_GROUP} people, and {found}.")
        self.warnings += [
            f"The group {name} has only {size}, and is not compared." for name, size in small.items()
        ]
        if not isinstance(self.wishes.groups, Split) and (lacking := len(self.people) - len(groups)):
            self.warnings.append(f"In no group, and so not compared: {counted(lacking, 'participant')}.")
        return groups[~groups.isin(small.index)]

    def columns(self, names: Sequence[str], role: str, numeric: bool = False) -> pd.DataFrame | None:
        found, missing = {}, {}
        for name in names:
            try:
                found[name] = column(self.people, name, numeric)
            except InputError as failure:
                missing[name] = failure
        for name, why in list(missing.items())[:1]:
            others = f" Nor is {', '.join(list(missing)[1:])}." if len(missing) > 1 else ""
            self.warnings.append(f"The {role} {name} is not used, as {why}{others}")
        return pd.DataFrame(found) if found else None

    def adjusting(self, *but: object) -> pd.DataFrame | None:
        """The covariates, without any that is itself under test."""
        return None if self.covariates is None else self.covariates.drop(columns=list(but), errors="ignore")

    def run(
        self, label: str, function: Callable[..., pd.DataFrame], arguments: Iterable[tuple[Any, ...]]
    ) -> list[pd.DataFrame | InputError]:
        """A table from each call, kept for the next analysis."""
        found = self.jobs.run(label, _as_arrays, [Job(None, (function, *each)) for each in arguments])
        return [each if isinstance(each, InputError) else pd.DataFrame(each) for each in found]


def _as_arrays(function: Callable[..., pd.DataFrame], *arguments: Any) -> Arrays:
    return {str(name): np.array(values.tolist()) for name, values in function(*arguments).items()}
