"""How well a study's runs kept time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from trialrig.analysis.readers.studies import StudyData
from trialrig.analysis.report import figures
from trialrig.analysis.report.sections import Plot, Section, Table
from trialrig.experiments.timing import onset_errors_ms, run_timing

_WORST_RUNS, _BINS, _RANGE_FRAMES = 10, 72, 3
_SHOWN = {
    "participant": "Participant",
    "session": "Session",
    "task": "Task",
    "run": "Run",
    "complete": "Complete",
    "refresh_hz": "Refresh (Hz)",
    "worst_onset_error_ms": "Worst onset (ms)",
    "late_onsets": "Late onsets",
    "dropped_frames": "Dropped frames",
    "pulses": "Pulses",
    "measured_tr_s": "TR (s)",
}
_HISTOGRAM = {
    "from_ms": "The bin's lower edge, in actual minus planned onset.",
    "to_ms": "Its upper edge. The outer bins also hold all that lies beyond them.",
    "screens": "Screens whose onset fell in the bin.",
}


def timing_section(study: StudyData) -> Section:
    section, rows, errors_ms = Section("Timing quality"), [], []
    for session in study.sessions:
        for run in (run for run in session.runs if run.columns):
            keys = {**session.who._asdict(), "task": run.label, "run": run.number, "complete": run.complete}
            # The timing goes through the records many times, and a plain list is quickest for that.
            run = replace(run, records=list(run.records))
            rows.append(keys | run_timing(run)._asdict())
            # A virtual clock is never late, and a histogram of that would say nothing.
            errors_ms.append(np.array(onset_errors_ms(run) if study.way != "simulation" else []))
    if not rows:
        return section
    timing = pd.DataFrame(rows)
    onsets, late, dropped, missed = timing[
        ["onsets", "late_onsets", "dropped_frames", "missed_responses"]
    ].sum()
    if unsynced := timing["vsync"].eq(False).sum():
        section.warnings.append(
            f"Runs on a display without vsync, whose onsets are only approximate: {unsynced}."
        )
    if late:
        section.warnings.append(
            f"{late:,} of {onsets:,} onsets missed their frame. The events files have the actual times."
        )
    section.parts += [
        f"Runs: {len(timing):,}. Screens with a deadline: {onsets:,}, of which {late:,} missed their frame. Dropped "
        f"frames: {dropped:,}. Missed responses: {missed:,}.",
        Table("timing", timing, {}, ""),
    ]
    if study.way == "simulation":
        section.parts.append("The clock was virtual, so this says nothing about any display.")
        return section
    if onsets:
        section.parts += _histogram(
            np.concatenate(errors_ms), 1000 / timing["refresh_hz"].astype(float).fillna(60).median()
        )
    worst = timing.sort_values(["late_onsets", "dropped_frames", "worst_onset_error_ms"], ascending=False)
    scanned = timing["pulses"].any()
    shown = {
        name: heading
        for name, heading in _SHOWN.items()
        if scanned or name not in ("pulses", "measured_tr_s")
    }
    section.parts.append(Table("timing", worst.head(_WORST_RUNS), {}, "The worst runs.", shown, excerpt=True))
    return section


def _histogram(errors_ms: np.ndarray, frame_ms: float) -> tuple[Plot, Table]:
    edge_ms = _RANGE_FRAMES * frame_ms
    counts, edges = np.histogram(errors_ms.clip(-edge_ms, edge_ms), _BINS, (-edge_ms, edge_ms))
    bins = pd.DataFrame({"from_ms": edges[:-1], "to_ms": edges[1:], "screens": counts})
    caption = (
        "The dotted lines mark half a frame, the best that a display can do. Errors beyond three frames are "
        "counted at the edge."
    )
    plot = Plot("onset_errors", figures.onset_errors(bins, frame_ms), caption)
    return plot, Table("summaries/onset_errors", bins, _HISTOGRAM, "")
