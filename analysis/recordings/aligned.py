"""A recording that is filed in the study, with its events on its own clock. Importing this needs no MNE."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession


@dataclass(frozen=True)
class AlignedRecording:
    """A session may have several, and one may hold several runs."""

    who: SessionId
    # eeg or meg
    kind: str
    # Without, it is an ECG's own file.
    of_the_brain: bool
    # Give this one to `reading.open_filed`.
    file: Path
    # Every file that opening it reads.
    files: tuple[Path, ...]
    events_file: Path


def read_events(file: Path) -> pd.DataFrame:
    """A filed recording's events: a row for each screen, press and marker, in order of onset.

    `onset` is in seconds and `sample` in samples from the recording's first sample. `marker` is the name of
    the marker that went with the event, if any. `task`, `step`, `block`, `run` and `practice` say where it
    belongs, and `trial` is that of the table of trials. The trial's own columns follow.
    """
    texts = dict.fromkeys(("trial_type", "marker", "task", "step"), str)
    return pd.read_csv(file, sep="\t", dtype=texts, na_values="n/a", keep_default_na=False, low_memory=False)


def without_discarded(events: pd.DataFrame, session: RecordedSession) -> pd.DataFrame:
    """A block is redone because something went wrong, such as movement during a rest."""
    discarded = [(run.step, run.number) for run in session.runs if run.discarded]
    return events[~pd.MultiIndex.from_frame(events[["step", "run"]]).isin(discarded)] if discarded else events
