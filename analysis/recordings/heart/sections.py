"""Heart-rate variability in the report: by block against rest, and between groups."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis.batch import Batch
from trialrig.analysis.jobs import Job
from trialrig.analysis.recordings.aligned import AlignedRecording, read_events, without_discarded
from trialrig.analysis.recordings.heart.beats import beats_of
from trialrig.analysis.recordings.heart.quality import Trace, quality_figure
from trialrig.analysis.recordings.heart.variability import Intervals, block_spans, intervals, measure
from trialrig.analysis.report.numbers import counted, some_of
from trialrig.analysis.report.references import cited_in
from trialrig.analysis.report.sections import Plot, Section, Table
from trialrig.analysis.statistics.study import compare_groups
from trialrig.config.analysis.heart import Heart
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession

TITLE = "Heart-rate variability"
_TRACES_PER_PLOT = 8
_TRIAL = ["step", "run", "trial"]
_COLUMNS = {
    "participant": "The participant.",
    "session": "The session.",
    "task": "The task.",
    "step": "The protocol's step.",
    "block": "The block within the step.",
    "baseline": "Whether this is the rest that the others are held against.",
    "duration_s": "How much of the block was recorded, without pauses and ratings, in seconds.",
    "intervals": "Intervals between beats that were used.",
    "dropped": "Intervals that were dropped as implausible, or as those of a missed, false or ectopic beat.",
    "mean_ibi_ms": "The mean interval between beats, in ms.",
    "sd_ibi_ms": "The intervals' standard deviation, in ms.",
    "cv": "The intervals' coefficient of variation: SD over mean.",
    "hf_power": "The intervals' mean spectral density over 0.15-0.40 Hz, in ms²/Hz. It needs 120 unbroken seconds.",
    "hrv": "The coefficient of variation minus the baseline's.",
    "hf_hrv_db": "High-frequency power relative to the baseline's, in dB.",
    "fault": "Why the block has no figures.",
}
_SHOWN = {"participant": "Participant", "session": "Session", "step": "Step", "block": "Block"}
_SHOWN |= {"intervals": "Intervals", "dropped": "Dropped", "mean_ibi_ms": "Mean (ms)", "cv": "CV"}
_SHOWN |= {"hrv": "CV − rest", "hf_hrv_db": "HF (dB)"}
_METHODS = (
    "R peaks were found with NeuroKit2 (Makowski et al., 2021) after a 0.5 Hz high-pass and a 50 Hz line filter. "
    "Intervals outside 0.3-2 s were dropped, as were those over 1.7 times the local median, and those under 0.55 "
    "times it together with their neighbours. Following Hein (2021), heart-rate variability was the intervals' "
    "coefficient of variation in a block minus that at rest. High-frequency variability was the mean Welch power "
    "over 0.15-0.40 Hz (cubic spline at 1 Hz; 120 s Hann windows overlapping by half), in dB relative to rest."
)
_ECTOPIC = "Intervals under 0.85 times the local median were dropped as ectopic, each with the one after it."
_NEUROKIT = (
    "Makowski, D., Pham, T., Lau, Z. J., Brammer, J. C., Lespinasse, F., Pham, H., Schölzel, C., & Chen, S. H. A. "
    "(2021). NeuroKit2: A Python toolbox for neurophysiological signal processing. Behavior Research Methods, 53, "
    "1689-1696."
)

# By task, step and block: its stretches of intervals, each with its duration.
_Blocks = dict[tuple[str, str, int], list[tuple[Intervals, float]]]


def sections(batch: Batch, recordings: Sequence[AlignedRecording]) -> list[Section]:
    sessions = {session.who: session for session in batch.study.sessions}
    wishes = {who: heart for who, session in sessions.items() if (heart := _wishes(batch, session))}
    if not (recordings := [recording for recording in recordings if recording.who in wishes]):
        return []
    jobs = [Job(each.who.participant, (each.files, wishes[each.who].channels)) for each in recordings]
    section, traces = Section(TITLE), []
    blocks: dict[SessionId, _Blocks] = defaultdict(lambda: defaultdict(list))
    failures: dict[str, list[SessionId]] = defaultdict(list)
    found = list(batch.jobs.run("Heartbeats", beats_of, jobs, 0.5))
    shares = shared_out(recordings, [isinstance(beats, InputError) for beats in found], sessions)
    for recording, beats, events in zip(recordings, found, shares, strict=True):
        who = recording.who
        if not (spans := list(block_spans(events))):
            continue
        if isinstance(beats, InputError):
            failures[str(beats)].append(who)
            continue
        series = intervals(beats["peaks_s"], beats["likeness"], wishes[who].ectopic_beats == "drop")
        traces.append(Trace(recording.file.stem, beats["shape"], bool(beats["inverted"]), series, []))
        for task, step, block, start_s, end_s in spans:
            blocks[who][task, step, block].append((series.within(start_s, end_s), end_s - start_s))
            traces[-1].spans.append((step if task == "rest" else f"{step} {block}", start_s, end_s))
    for cause, failed in failures.items():
        section.warnings.append(f"No heart-rate variability from the recording of {some_of(failed)}. {cause}")
    rows = [
        row
        for who in sorted(blocks)
        for row in _rows(sessions[who], blocks[who], wishes[who], section.warnings)
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    if rows:
        _present(section, table, traces)
        section.methods += [_ECTOPIC] * any(heart.ectopic_beats == "drop" for heart in wishes.values())
    return [section, *_group_tests(batch, table)]


def shared_out(
    recordings: Sequence[AlignedRecording],
    failed: Sequence[bool],
    sessions: Mapping[SessionId, RecordedSession],
) -> list[pd.DataFrame]:
    """Each recording's events. A trial counts in one only: a usable one, that holds most of it, an ECG's own."""
    tables = [
        without_discarded(read_events(each.events_file), sessions[each.who]).dropna(subset="trial")
        for each in recordings
    ]
    owners: dict[tuple[SessionId, Any], tuple[int, float]] = {}
    for at in sorted(range(len(tables)), key=lambda at: (failed[at], recordings[at].of_the_brain)):
        for trial, held_s in tables[at].groupby(_TRIAL)["duration"].sum().items():
            _, most_s = owners.setdefault(key := (recordings[at].who, trial), (at, held_s))
            # Less than a second is the clocks' disagreement.
            if not failed[at] and held_s > most_s + 1:
                owners[key] = (at, held_s)
    return [
        table.loc[[owners[each.who, trial][0] == at for trial in pd.MultiIndex.from_frame(table[_TRIAL])]]
        for at, (each, table) in enumerate(zip(recordings, tables, strict=True))
    ]


def _wishes(batch: Batch, session: RecordedSession) -> Heart | None:
    return next((batch.wishes[run.task].heart for run in session.runs if run.task in batch.wishes), Heart())


def _rows(
    session: RecordedSession, blocks: _Blocks, heart: Heart, warnings: list[str]
) -> list[dict[str, Any]]:
    baseline = heart.baseline or next((run.step for run in session.runs if run.task == "rest"), None)
    order = [(run.task, run.step, run.start["block"]) for run in session.runs]
    rows: list[dict[str, Any]] = []
    for task, step, block in sorted(blocks, key=order.index):
        pieces, durations_s = zip(*blocks[task, step, block], strict=True)
        where = {**session.who._asdict(), "task": task, "step": step, "block": block}
        rows.append(where | {"baseline": (step, block) == (baseline, 1)} | measure(pieces, sum(durations_s)))
    if faults := [f"{row['step']} {row['block']} ({row['fault']})" for row in rows if "fault" in row]:
        warnings.append(f"{session.who} has no heart-rate variability in {', '.join(faults)}.")
    rest = next((row for row in rows if row["baseline"] and "cv" in row), None)
    if baseline and not rest:
        warnings.append(
            f"{session.who} has no usable ECG of '{baseline}', so its blocks are not held against rest."
        )
    for row in rows:
        if rest and "cv" in row and row is not rest:
            row |= {
                "hrv": row["cv"] - rest["cv"],
                "hf_hrv_db": 10 * np.log10(row["hf_power"] / rest["hf_power"]),
            }
    return rows


def _present(section: Section, table: pd.DataFrame, traces: Sequence[Trace]) -> None:
    people = counted(table.loc[table["cv"].notna(), "participant"].nunique(), "participant")
    dropped = table["dropped"].sum() / max(table["dropped"].sum() + table["intervals"].sum(), 1)
    section.parts.append(f"The ECG of {people} gave figures. Of all intervals, {dropped:.1%} were dropped.")
    section.parts.append(
        Table("heart/blocks", table, _COLUMNS, "Each block, and its change from rest.", _SHOWN)
    )
    caption = (
        "Left: the median beat, in a band that holds 90% of the beats. It should be narrow, with one sharp peak. "
        "Right: the intervals between beats. Crosses were dropped, and the shaded stretches were analysed."
    )
    for number, first in enumerate(range(0, len(traces), _TRACES_PER_PLOT), 1):
        figure = quality_figure(traces[first : first + _TRACES_PER_PLOT])
        section.parts.append(Plot(f"ecg-quality-{number}", figure, caption))
    section.methods, section.references = [_METHODS], [_NEUROKIT, *cited_in([_METHODS])]
    section.libraries = ["neurokit2"]


def _group_tests(batch: Batch, table: pd.DataFrame) -> Iterator[Section]:
    """Over a task's blocks. A participant's sessions are averaged."""
    for task, rows in table[table["hrv"].notna() & (table["task"] != "rest")].groupby("task"):
        rows = rows[rows["participant"].isin(batch.included(task))]
        if task in batch.wishes and len(rows):
            block = rows["block"].astype(str)
            block = rows["step"] + " " + block if rows["step"].nunique() > 1 else block
            scores = rows.assign(block=block).groupby(["participant", "block"])[["hrv", "hf_hrv_db"]].mean()
            scores = scores.dropna(axis="columns", how="all").reset_index()
            within = ["block"] if block.nunique() > 1 else []
            scores = scores if within else scores.drop(columns="block")
            yield compare_groups(
                batch, task, f"{TITLE} between groups ({task})", f"heart/{task}", scores, within=within
            )
