"""Writes the regressors of every scanner run of a study, and says what was written."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from trialrig.analysis.batch import Batch
from trialrig.analysis.fmri.conditions import (
    Scan,
    events_of,
    needs_model,
    regressors_of,
    scanner_runs,
    scans_of,
)
from trialrig.analysis.fmri.defaults import glms_for, unseen_screens
from trialrig.analysis.fmri.efficiency import HIGH_VIF, Design
from trialrig.analysis.fmri.figures import time_courses
from trialrig.analysis.fmri.formats import EVENT_DESCRIPTIONS, write_fsl, write_nilearn, write_spm
from trialrig.analysis.fmri.volumes import imaging_of
from trialrig.analysis.regressors import Quantities, model_quantities
from trialrig.analysis.report.numbers import counted, number, some_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.results import FamilyResults
from trialrig.config.analysis import Analysis
from trialrig.config.analysis.fmri import Glm
from trialrig.config.errors import InputError
from trialrig.experiments.runs import Run
from trialrig.experiments.study.files import write_json

_DESCRIPTIONS = {
    "session": "The session's label.",
    "task": "The task label of the run's BIDS name.",
    "run": "The run number of its BIDS name. Every attempt at a scan has one.",
    "status": "complete; cut_short; or discarded, if the operator had its trials played again.",
    "volumes": "Volumes from the first one kept to the run's last pulse.",
    "moved_s": "What was added to the raw events' onsets, as a dummy volume's pulse was lost or doubled.",
    "zero_in_doubt": "1 if the pulses do not fit the sequence, so that onsets may be off by a volume.",
    "regressors": "The run's regressors, in the order of SPM's columns. A run with none has no files.",
    "files": "What the names of the run's files start with.",
    "regressor": "A condition, or CONDITION_x_MODULATOR. NAME_other holds events that lack a value.",
    "events_per_run": "The mean number of events, over all runs.",
    "empty_runs": "Runs in which it has no events, or a modulator does not vary.",
    "vif": "Variance inflation by the other regressors: the median over sessions, without discarded runs.",
}


def sections(batch: Batch) -> list[Section]:
    section = Section("fMRI regressors")
    for task, runs in scanner_runs(batch.study.sessions).items():
        included, results = set(batch.included(task)), batch.results.get(task)
        if runs := [run for run in runs if run.header["participant"] in included]:
            batch.progress(f"Writing the fMRI regressors of {task}")
            quantities = list(results.trajectories[results.best_model]) if results else []
            for name, glm in glms_for(runs, batch.wishes.get(task, Analysis()), quantities).items():
                try:
                    _add_glm(section, batch, name, glm, runs)
                except InputError as failure:
                    section.warnings.append(f"The GLM '{name}' of {task} is not written. {failure}")
            section.warnings += _about_runs(runs)
    return [section] if section.parts or section.warnings else []


def _about_runs(runs: Sequence[Run]) -> list[str]:
    imaged = {_stem(run): imaging_of(run) for run in runs}
    named = {
        "These scans were discarded and played again. Each has regressors of its own, so leave them out of a "
        "first-level model or keep them by choice": [_stem(run) for run in runs if run.discarded],
        "A dummy volume's pulse was lost or doubled in these scans. The regressors are moved to the first volume "
        "kept, and so differ from the raw events": [
            f"{stem} ({each.zero_s:+.2f} s)" for stem, each in imaged.items() if each.zero_s
        ],
        "The pulses of these scans do not fit the sequence, so their onsets may be off by a volume. Compare the "
        "images' length with the table of runs": [stem for stem, each in imaged.items() if each.in_doubt],
    }
    return [f"{sentence}: {some_of(stems)}." for sentence, stems in named.items() if stems]


def _quantities(results: FamilyResults | None, glm: Glm) -> Quantities:
    if results is None:
        raise InputError("It names a column that the task does not log, and no model of the task is fitted.")
    return model_quantities(results, glm.model, glm.parameters)


def _add_glm(section: Section, batch: Batch, name: str, glm: Glm, runs: Sequence[Run]) -> None:
    task, results = runs[0].task, batch.results.get(runs[0].task)
    scans = scans_of(glm, runs, functools.partial(_quantities, results))
    section.warnings += unseen_screens(name, glm, runs)
    written, regressors = [scan for scan in scans if scan.conditions], regressors_of(glm, scans)
    if not written:
        raise InputError("None of its events occurred in any scan.")
    _write(batch, name, written, list(regressors))
    source = ""
    if results and needs_model(glm, runs):
        whose = "the sample's median" if glm.parameters == "median" else "each participant's own"
        source = f", with quantities from {glm.model or results.best_model} at {whose} parameters"
    modulated = [f"{key} by {', '.join(e.modulators)}" for key, e in events_of(glm).items() if e.modulators]
    summary = _summary(glm, written, list(regressors))
    section.findings.append(
        f"The GLM '{name}' of {task} has {counted(len(regressors), 'regressor')}{source}. Files for nilearn, FSL "
        f"and SPM are in fmri/{name}/, for {counted(len(written), 'run')}. "
        "Onsets count from the first volume after any dummies."
    )
    section.methods.append(
        f"The fMRI model '{name}' of {task} had the events {', '.join(events_of(glm))}{source}."
    )
    if modulated:
        section.methods.append(
            f"Its parametric modulators ({'; '.join(modulated)}) were mean-centred within each condition and "
            "run, and were not orthogonalised."
        )
    for row in summary[summary["vif"] > HIGH_VIF].to_dict("records"):
        if regressors[row["regressor"]].modulator:
            section.warnings.append(
                f"In the GLM '{name}', {row['regressor']} can hardly be told from the other regressors: its "
                f"median VIF is {number(row['vif'])}."
            )
    if flat := [_stem(scan.run) for scan in written if scan.run.complete and _lacks_modulator(glm, scan)]:
        section.warnings.append(
            f"In the GLM '{name}', a modulator is left out of {counted(len(flat), 'complete run')}, as it does "
            f"not vary or the model gave no values: {some_of(flat)}."
        )
    shown = {
        "regressor": "Regressor",
        "events_per_run": "Events a run",
        "empty_runs": "Empty runs",
        "vif": "VIF",
    }
    example = max(written, key=lambda scan: scan.run.complete and not scan.run.discarded)
    caption = f"The regressors of {_stem(example.run)}, convolved and scaled alike. Modulators are orange."
    section.parts += [
        Heading(f"{task}: {name}"),
        Table(f"fmri/{name}/{task}_regressors", summary, _DESCRIPTIONS, "What the runs hold.", shown),
        Plot(f"fmri_{task}_{name}", time_courses(example), caption),
        Table(
            f"fmri/{name}/{task}_runs",
            pd.DataFrame(_run_row(name, scan) for scan in scans),
            _DESCRIPTIONS,
            "",
        ),
    ]


def _lacks_modulator(glm: Glm, scan: Scan) -> bool:
    most: Counter[str] = Counter()
    for condition in scan.conditions:
        most[condition.event] = max(most[condition.event], len(condition.modulators))
    return any(count < len(events_of(glm)[event].modulators) for event, count in most.items())


def _stem(run: Run) -> str:
    return f"sub-{run.header['participant']}_ses-{run.header['session']}_task-{run.label}_run-{run.number}"


def _prefix(name: str, run: Run) -> str:
    return f"fmri/{name}/sub-{run.header['participant']}/{_stem(run)}_desc-{name}"


def _write(batch: Batch, name: str, scans: Sequence[Scan], regressors: Sequence[str]) -> None:
    file = batch.outputs.file
    write_json(file(f"fmri/{name}/desc-{name}_events.json"), EVENT_DESCRIPTIONS)
    for scan in scans:
        prefix = _prefix(name, scan.run)
        write_nilearn(file(f"{prefix}_events.tsv"), scan.conditions)
        write_spm(file(f"{prefix}_spm.mat"), scan.conditions)
        write_fsl({each: file(f"{prefix}_fsl/{each}.txt") for each in regressors}, scan.conditions)


def _run_row(name: str, scan: Scan) -> dict[str, Any]:
    run, imaging = scan.run, imaging_of(scan.run)
    return {
        "participant": run.header["participant"],
        "session": run.header["session"],
        "task": run.label,
        "run": run.number,
        "status": "discarded" if run.discarded else "complete" if run.complete else "cut_short",
        "volumes": scan.volumes,
        "moved_s": imaging.zero_s,
        "zero_in_doubt": int(imaging.in_doubt),
        "regressors": " ".join(each for condition in scan.conditions for each in condition.regressors()),
        "files": _prefix(name, run) if scan.conditions else None,
    }


def _summary(glm: Glm, scans: Sequence[Scan], regressors: Sequence[str]) -> pd.DataFrame:
    counts = pd.DataFrame(
        {name: len(condition.onsets_s) for condition in scan.conditions for name in condition.regressors()}
        for scan in scans
    )
    by_session = itertools.groupby(
        (scan for scan in scans if not scan.run.discarded),
        lambda scan: (scan.run.header["participant"], scan.run.header["session"]),
    )
    vifs = pd.DataFrame(Design(own, glm.high_pass_s).vifs() for _, own in by_session)
    columns = {
        "events_per_run": counts.fillna(0).mean(),
        "empty_runs": counts.isna().sum(),
        "vif": vifs.median(),
    }
    return pd.DataFrame(columns).reindex(regressors).rename_axis("regressor").reset_index()
