"""Names a piece of work by its content, alike in every process and on every computer."""

import functools
import hashlib
import importlib.metadata
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trialrig import analysis, config, experiments

_LIBRARIES = """
    numpy scipy pandas numba casadi nutpie arviz-stats statsmodels pingouin scikit-learn nilearn matplotlib mne
    mne-bids neurokit2
"""


def digest(*values: object) -> str:
    """A path counts by the content of its file, and a function or class by its name."""
    found = hashlib.sha256()
    for piece in _pieces(values):
        found.update(b"%d:" % len(piece))
        found.update(piece)
    return found.hexdigest()[:32]


@functools.cache
def software_digest() -> str:
    """Changes with any of the code that results depend on."""
    folders = (Path(package.__path__[0]) for package in (analysis, config, experiments))
    sources = [
        # Git may have changed the line ends on another system.
        file.read_bytes().replace(b"\r\n", b"\n")
        for folder in folders
        for file in sorted(folder.rglob("*"), key=Path.as_posix)
        if file.suffix in (".py", ".html", ".yaml")
    ]
    versions = [
        [found.version for found in importlib.metadata.distributions(name=name)][:1]
        for name in _LIBRARIES.split()
    ]
    return digest(sources, versions)


def _pieces(value: Any) -> Iterator[bytes]:
    yield type(value).__name__.encode() if not isinstance(value, Path) else b"file"
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, str | int | float | np.generic | range | slice):
        yield repr(value).encode()
    elif isinstance(value, Path):
        with value.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype.str}{value.shape}".encode()
        yield value.tobytes()
    elif isinstance(value, pd.DataFrame):
        yield from _pieces([value.index, value.columns, *(column.to_numpy() for _, column in value.items())])
    elif isinstance(value, pd.Series):
        yield from _pieces([value.name, value.index, value.to_numpy()])
    elif isinstance(value, pd.Index):
        yield from _pieces([list(value.names), value.to_numpy()])
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif isinstance(value, Set):
        yield from _pieces(sorted(map(digest, value)))
    elif isinstance(value, list | tuple | np.ndarray):
        yield b"%d" % len(value)
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, functools.partial):
        yield from _pieces([value.func, value.args, value.keywords])
    elif hasattr(value, "__qualname__"):
        yield f"{value.__module__}.{value.__qualname__}{getattr(value, '_fields', '')}".encode()
    elif hasattr(value, "__dict__"):
        yield from _pieces(vars(value))
    else:
        yield repr(value).encode()
