"""One log's text, in plain lists. A folder has thousands of short logs, and pandas is slow to start on each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from trialrig.config.delimited import Table
from trialrig.config.errors import InputError


@dataclass(frozen=True)
class Log:
    """By role, a text for each of `lines`."""

    file: Path
    lines: list[int]
    cells: dict[str, list[str]]
    headings: Mapping[str, str]

    @classmethod
    def of(cls, table: Table) -> Self:
        cells = dict(zip(table.cells, table.cells.to_numpy(object).T.tolist(), strict=True))
        return cls(table.file, table.cells.index.tolist(), cells, table.headings)

    def take(self, rows: Sequence[int]) -> Self:
        cells = {role: [texts[row] for row in rows] for role, texts in self.cells.items()}
        return replace(self, lines=[self.lines[row] for row in rows], cells=cells)

    def error(self, line: int, role: str, problem: str) -> InputError:
        return InputError(f"{self.file}, line {line}, column {self.headings[role]}: {problem}")

    def error_at_first(self, text: str, role: str, problem: str) -> InputError:
        return self.error(self.lines[self.cells[role].index(text)], role, problem)


def places(logs: Sequence[Log]) -> pd.MultiIndex:
    """Each row's log, by its position, and its line."""
    numbers = np.repeat(np.arange(len(logs)), [len(log.lines) for log in logs])
    return pd.MultiIndex.from_arrays([numbers, np.concatenate([log.lines for log in logs])])


def column(logs: Sequence[Log], role: str) -> pd.Series:
    """A role's texts, indexed by log and line."""
    return pd.Series([text for log in logs for text in log.cells[role]], places(logs), str)
