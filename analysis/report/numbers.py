"""Numbers and lists as a reader expects them."""

import math
import numbers
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

_P_VALUE = re.compile(r"[pq]|[pq]_.+|.+_[pq]")
_MINUS, _NONE = "\N{MINUS SIGN}", "\N{EN DASH}"


def number(value: Any, decimals: int | None = None) -> str:
    """To about three significant digits, unless the decimals are given."""
    if pd.isna(value):
        return _NONE
    size = abs(value)
    if math.isinf(size):
        text = str(float(value)).replace("inf", "\N{INFINITY}")
    elif size >= 1e7 or (decimals is None and 1e-12 < size < 1e-3):
        text = f"{value:.1e}"
    else:
        decimals = (
            (0 if size == 0 else 3 if size < 1 else 2 if size < 10 else 1) if decimals is None else decimals
        )
        text = f"{round(value, decimals) + 0.0:,.{decimals}f}"
    return text.replace("-", _MINUS)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object], most: int = 100) -> str:
    """As a sentence lists them: a, b and c."""
    texts = list(map(str, names))
    if len(texts) > most + 1:
        texts[most:] = [f"{len(texts) - most:,} more"]
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def some_of(names: Iterable[object]) -> str:
    """The first few of the different names."""
    return listed(dict.fromkeys(names), most=5)


def column_texts(name: str, values: pd.Series) -> tuple[list[str], bool]:
    """A column's cells, and whether they are numbers."""
    known = values.dropna().tolist()
    if not all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in known):
        return [_word(value) for value in values], False
    if _P_VALUE.fullmatch(name):
        return ["< 0.001" if pd.notna(p) and p < 0.001 else number(p, 3) for p in values], True
    whole = "ess" in name.split("_") or all(math.isinf(value) or value % 1 == 0 for value in known)
    decimals = 3 if name.endswith("r_hat") else 0 if whole else None
    return [number(value, decimals) for value in values], True


def _word(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return _NONE if pd.isna(value) else str(value)
