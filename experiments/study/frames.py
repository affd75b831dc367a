"""The table of all frames of a run in which a game was played."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from trialrig.experiments.runs import Run
from trialrig.experiments.study.files import as_sidecar, write_json, write_tsv

_OWN_COLUMNS = {
    "time": {"Description": "Time of the flip, from the run's time zero.", "Units": "s"},
    "trial": {"Description": "The trial's number within its step, from 1."},
    "screen": {"Description": "The screen's name, as in the run's events."},
}


def write_frames(file: Path, run: Run) -> None:
    if not run.of_type("frames"):
        return
    described = as_sidecar(run.of_type("frame_columns")[0]["columns"])
    write_tsv(file, [*_OWN_COLUMNS, *described], _rows(run, list(described)))
    write_json(file.with_suffix(".json"), {"TaskName": run.label, **_OWN_COLUMNS, **described})


def _rows(run: Run, names: Sequence[str]) -> Iterator[list[Any]]:
    assert run.zero_ns is not None
    trial = screen = None
    for record in run.records:
        if record["type"] == "trial_start":
            trial = record["row"] + 1
        elif record["type"] == "onset":
            screen = record["screen"]
        elif record["type"] == "frames":
            for flip_ns, *values in zip(record["flips_ns"], *map(record["values"].get, names), strict=True):
                yield [round((flip_ns - run.zero_ns) / 1e9, 6), trial, screen, *values]
