"""Runs the slow parts of an analysis on this computer's cores or on a cluster, and only once."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import psutil

from trialrig.analysis.cache import Arrays, Cache
from trialrig.analysis.progress import Count, Progress, quiet
from trialrig.config.errors import InputError

Call = tuple[Callable[..., Any], tuple[Any, ...]]


class Job(NamedTuple):
    # None for work on several people's data.
    participant: str | None
    arguments: tuple[Any, ...]


class Workers(Protocol):
    def results(self, calls: Sequence[Call], at_once: int) -> Iterator[tuple[int, Any]]:
        """Each call's position and result, as they finish. `at_once` is what suits this computer."""


class Threads:
    """The slow work is compiled or in NumPy, and lets go of the interpreter."""

    def results(self, calls: Sequence[Call], at_once: int) -> Iterator[tuple[int, Any]]:
        if min(at_once, len(calls)) <= 1:
            yield from enumerate(function(*arguments) for function, arguments in calls)
            return
        pool = ThreadPoolExecutor(at_once)
        try:
            futures = {pool.submit(call[0], *call[1]): position for position, call in enumerate(calls)}
            for future in as_completed(futures):
                yield futures.pop(future), future.result()
        finally:
            pool.shutdown(cancel_futures=True)


@dataclass(frozen=True)
class Jobs:
    cache: Cache | None = None
    progress: Progress = quiet
    workers: Workers = field(default_factory=Threads)

    def run(
        self,
        label: str,
        function: Callable[..., Arrays],
        jobs: Sequence[Job],
        memory_gb: float = 0,
        uses_all_cores: bool = False,
    ) -> list[Arrays | InputError]:
        """Each job's arrays, or the InputError that it raised. `memory_gb` is what one job needs."""

        def call(positions: Sequence[int]) -> Call:
            return _alone, (function, jobs[positions[0]].arguments)

        at_once = 1 if uses_all_cores else os.process_cpu_count() or 1
        if memory_gb:
            at_once = min(at_once, int(psutil.virtual_memory().available / 1e9 / memory_gb))
        keyed = [Job(job.participant, (function, *job.arguments)) for job in jobs]
        return self.run_together(label, keyed, call, 1, at_once)

    def run_together(
        self, label: str, jobs: Sequence[Job], call: Callable[[Sequence[int]], Call], size: int, at_once: int
    ) -> list[Any]:
        """For jobs that go faster `size` at a time. Here a job's arguments only name its content.

        `call` takes the positions of some jobs, and gives a call that returns a list of their results.
        """
        found: list[Any] = [None] * len(jobs)
        entries = {}
        for position, job in enumerate(jobs) if self.cache else ():
            assert self.cache is not None
            try:
                entries[position] = self.cache.entry(job.participant, *job.arguments)
                found[position] = self.cache.read(entries[position])
            except OSError as failure:
                found[position] = InputError(f"Cannot read {failure.filename}: {failure.strerror}.")
        waiting = [position for position, result in enumerate(found) if result is None]
        batches = [waiting[first : first + size] for first in range(0, len(waiting), size)]
        done = 0
        if waiting:
            self.progress(Count(label, done, len(waiting)))
        for number, results in self.workers.results([call(batch) for batch in batches], at_once):
            for position, result in zip(batches[number], results, strict=True):
                found[position] = result
                if self.cache and not isinstance(result, InputError):
                    self.cache.write(entries[position], result)
            done += len(results)
            self.progress(Count(label, done, len(waiting)))
        return found


def _alone(function: Callable[..., Arrays], arguments: tuple[Any, ...]) -> list[Arrays | InputError]:
    try:
        return [function(*arguments)]
    except InputError as failure:
        return [InputError(str(failure))]
