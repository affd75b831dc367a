"""Shares simulated sessions out among processes."""

import contextlib
import itertools
import math
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from trialrig.analysis.models.own import with_own_models
from trialrig.experiments.protocols import load_protocol

# No more sessions than this are held in memory by one process.
_AT_ONCE = 32


class Workers(NamedTuple):
    """The default is this process alone."""

    processes: int = 1
    map: Callable[..., Iterator[Any]] = map

    def in_batches[T, R](self, work: Callable[[Sequence[T]], R], sessions: Sequence[T]) -> Iterator[R]:
        """Each process gets as many batches as the next."""
        rounds = math.ceil(len(sessions) / (self.processes * _AT_ONCE))
        size = math.ceil(len(sessions) / (self.processes * rounds)) if sessions else 1
        return self.map(work, itertools.batched(sessions, size, strict=False))


@contextlib.contextmanager
def workers(processes: int, protocol: str | Path, model: str | None) -> Iterator[Workers]:
    if processes <= 1:
        yield Workers()
        return
    # Windows allows a pool at most 61 processes.
    processes = min(processes, 61)
    pool = ProcessPoolExecutor(
        processes, multiprocessing.get_context("spawn"), _load_own_code, (protocol, model)
    )
    try:
        yield Workers(processes, pool.map)
    finally:
        pool.shutdown(cancel_futures=True)


def _load_own_code(protocol: str | Path, model: str | None) -> None:
    """The classes of a lab's own task and model must exist before their objects arrive."""
    with_own_models([model] if model else [])
    load_protocol(protocol)
