"""Finished work, kept by content beside the results. It holds arrays only, so opening it runs no code."""

import contextlib
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trialrig.analysis.digests import digest, software_digest
from trialrig.experiments.study.files import write_whole

Arrays = dict[str, NDArray[Any]]


class Cache:
    """Each participant has a folder, so that one who withdraws can be erased. Pooled work is in `group`."""

    def __init__(self, results: Path) -> None:
        self._folder = results / ".cache"
        self._used: set[Path] = set()

    def entry(self, participant: str | None, *content: object) -> Path:
        if participant is None:
            owner = "group"
        else:
            owner = f"sub-{participant if re.fullmatch('[0-9A-Za-z]{1,64}', participant) else digest(participant)}"
        self._used.add(file := self._folder / owner / f"{digest(software_digest(), *content)}.npz")
        return file

    def read(self, entry: Path) -> Arrays | None:
        """None if it is absent or damaged: the work is then done again."""
        try:
            with entry.open("rb") as file, np.load(file, allow_pickle=False, max_header_size=10**6) as kept:
                return dict(kept)
        # One wrong byte can raise anything from TokenError to NotImplementedError.
        except Exception:
            return None

    def write(self, entry: Path, arrays: Arrays) -> None:
        np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
        write_whole(entry, content.getvalue())

    def prune(self) -> None:
        """Remove what this analysis had no use for."""
        for file in set(self._folder.glob("*/*.npz")) - self._used:
            file.unlink()
            with contextlib.suppress(OSError):
                file.parent.rmdir()
