"""Who is compared with whom: the groups, the conditions and a symptom score."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trialrig.analysis.fitting.dataset import Indices
from trialrig.analysis.models.priors import Array
from trialrig.config.errors import InputError

FEWEST_PEOPLE, MOST_CELLS = 3, 24


@dataclass(frozen=True)
class Design:
    """A series has its cell's mean, its person's score times a slope, its person's offset, and maybe its own."""

    participants: list[str]
    # A row for each cell, with its group and its condition as far as there are any.
    cells: pd.DataFrame
    # By series.
    person: Indices
    cell: Indices
    # By series, in standard deviations over people.
    score: Array | None
    # The parameters that the score acts on; none means all.
    score_on: Sequence[str] = ()

    @classmethod
    def of(cls, series: pd.DataFrame, score_on: Sequence[str] = ()) -> Design:
        """`series` has `participant`, and may have `group`, `condition` and `score`."""
        person, participants = series["participant"].factorize()
        if len(participants) < FEWEST_PEOPLE:
            raise InputError(
                f"A hierarchical fit needs at least {FEWEST_PEOPLE} participants, and has {len(participants)}."
            )
        factors = series[[name for name in ("group", "condition") if name in series]].astype(str)
        factors = factors.loc[:, factors.nunique() > 1]
        if factors.shape[1] == 2 and (factors.nunique() == len(factors.drop_duplicates())).all():
            # Each group had a condition of its own, so no two cells would differ in one factor alone.
            factors = factors[["group"]]
        cells = factors.drop_duplicates().sort_values(list(factors)) if factors.shape[1] else factors[:1]
        if len(cells) > MOST_CELLS:
            raise InputError(f"There are {len(cells)} groups and conditions, and the limit is {MOST_CELLS}.")
        numbers = {tuple(row): number for number, row in enumerate(cells.to_numpy())}
        cell = np.array([numbers[tuple(row)] for row in factors.to_numpy()])
        score = None
        if "score" in series:
            by_person = series.groupby("participant")["score"].first()
            if not by_person.std() > 0:
                raise InputError("Every participant has the same score, so it can explain nothing.")
            score = ((series["score"] - by_person.mean()) / by_person.std()).to_numpy(float)
        return cls(list(participants), cells.reset_index(drop=True), person, cell, score, score_on)

    @property
    def labels(self) -> list[str]:
        return [", ".join(row) or "everyone" for row in self.cells.to_numpy()]

    @property
    def matrix(self) -> Array:
        """A row for each series: a column for each cell, then the score if there is one."""
        cells = np.eye(len(self.cells))[self.cell]
        return cells if self.score is None else np.column_stack([cells, self.score])

    @property
    def repeated(self) -> bool:
        """Whether anyone has more than one series."""
        return len(self.person) > len(self.participants)

    def person_sums(self, values: Array) -> Array:
        """From [series, column] to [person, column]."""
        return np.asarray(pd.DataFrame(values).groupby(self.person).sum())

    def pairs(self) -> list[tuple[int, int]]:
        """The cells that differ in their group or in their condition, but not in both."""
        rows = self.cells.to_numpy()
        return [
            (b, a) for a, b in itertools.combinations(range(len(rows)), 2) if (rows[a] != rows[b]).sum() == 1
        ]
