"""Strike seeded faults against sessions of every protocol, and exit with 1 on any miss. Needs Linux and Xvfb.

python -m validation.faults [--size 0.1] [--seed 2] [--only wheel] [--keep DIR]
"""

import argparse
import contextlib
import multiprocessing
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from support.display import virtual_display
from validation.faults.checks import Tally
from validation.faults.jobs import plan_jobs, run_job
from validation.faults.real import KILLS

_COLUMNS = {
    "sessions": "sessions",
    "trials": "trials filed",
    "pulses": "scanner pulses",
    "shocks": "shocks",
    "caught": "outcomes caught before the disk",
}


def _print_table(headings: list[str], rows: list[list[object]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def report(tallies: dict[tuple[str, str], Tally]) -> None:
    def row(label: str, chosen: list[Tally]) -> list[object]:
        faults = sum((tally.faults for tally in chosen), Counter())
        counts = (sum(tally.counts[key] for tally in chosen) for key in _COLUMNS)
        misses = sum(len(tally.misses) for tally in chosen)
        return [label, faults.total(), sum(faults[kill] for kill in KILLS), *counts, misses]

    names = sorted({name for name, _ in tallies})
    rows = [row(name, [tally for key, tally in tallies.items() if key[0] == name]) for name in names]
    headings = ["protocol", "interruptions", "real kills", *_COLUMNS.values(), "misses"]
    _print_table(headings, [*rows, row("all", list(tallies.values()))])
    faults: Counter[tuple[str, str]] = Counter()
    for (_, kind), tally in tallies.items():
        others = {key: count for key, count in tally.counts.items() if key not in _COLUMNS}
        faults.update({(kind, fault): count for fault, count in {**tally.faults, **others}.items()})
    _print_table(["session", "fault", "times"], [[*key, count] for key, count in sorted(faults.items())])
    for tally in tallies.values():
        for line in [*tally.notes, *(f"MISS: {miss}" for miss in tally.misses)]:
            print(line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=float, default=1.0, help="below 1, memory is not watched")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", nargs="+", default=[], help="a protocol, live, virtual or memory, or one of each"
    )
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count(), help="sessions at a time")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the studies")
    options = parser.parse_args()
    if not (jobs := plan_jobs(options.size, options.only)):
        parser.error(f"--only {' '.join(options.only)} leaves nothing to run")
    with contextlib.ExitStack() as stack:
        root = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        os.environ |= {"DISPLAY": stack.enter_context(virtual_display(640, 480)).name, "LP_NUM_THREADS": "1"}
        # A job's data folder is in the environment, which its server of operators keeps, so each has a process.
        with ProcessPoolExecutor(
            options.jobs, multiprocessing.get_context("spawn"), max_tasks_per_child=1
        ) as pool:
            running = {key: pool.submit(run_job, job, *key, root, options.seed) for key, job in jobs.items()}
            tallies = {key: future.result() for key, future in running.items()}
    report(tallies)
    return int(any(tally.misses for tally in tallies.values()))


if __name__ == "__main__":
    sys.exit(main())
