"""The two analyses that users call: `fit` for any logs, and `analyse` for a study."""

import contextlib
import gc
import importlib.metadata
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from trialrig.analysis.batch import Batch
from trialrig.analysis.cache import Cache
from trialrig.analysis.cluster import workers_for
from trialrig.analysis.freshness import UNCHANGED, Freshness
from trialrig.analysis.jobs import Jobs
from trialrig.analysis.models.catalogue import ModelSettings, families, find_models
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.own import with_own_models
from trialrig.analysis.outputs import Outputs
from trialrig.analysis.people import (
    TRAITS,
    people_in_log,
    read_people,
    study_people,
    study_tables,
    study_traits,
)
from trialrig.analysis.progress import Progress, quiet
from trialrig.analysis.quality import screen
from trialrig.analysis.readers.logs import read_logs
from trialrig.analysis.readers.studies import StudyData, as_roles, read_study
from trialrig.analysis.report.page import write_report
from trialrig.analysis.report.sections import Section, Table
from trialrig.analysis.results import AnyMethod, FamilyResults, Options, fit_family
from trialrig.config.analysis import Analysis
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.study.files import write_json
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.index import BIDS_VERSION, DESCRIPTION

# By title, the modules whose `sections(batch)` follow the fits. They load heavy libraries, so they load late.
PARTS: dict[str, str] = {
    "Statistics": "statistics.study",
    "fMRI regressors": "fmri.sections",
    "Recordings": "recordings.sections",
}


def fit(
    path: str | Path,
    models: Sequence[str],
    out: str | Path,
    columns: Mapping[str, str] | None = None,
    method: AnyMethod = "map",
    settings: ModelSettings | None = None,
    progress: Progress = quiet,
    *,
    people: str | Path | None = None,
    score_on: Sequence[str] = (),
    recovery: bool = True,
    draws: int = 1000,
    seed: int = 0,
    scheduler: str | None = None,
    slurm_jobs: int | None = None,
) -> Path:
    """Fit models to a study, a folder of logs or one table. Return the report's path.

    `columns` may name a `group` and a `score`. They are read from the table `people`, or else from the
    study's participants.tsv and phenotype tables, or from the one table of trials.
    """
    path, out, columns = Path(path), Path(out).resolve(), columns or {}
    chosen = find_models(with_own_models(models), settings)
    left_out: list[str] = []
    study, trials = read_trials(path, list(by_family(chosen)), columns, out, left_out)
    if people:
        traits = read_people([Path(people)], columns, keyed=True)
    elif study:
        traits = read_people(study_tables(path), columns)
    else:
        traits = people_in_log(path, columns)
    options = Options(method, recovery, traits, score_on, draws, seed)
    _check_score(options, chosen)
    outputs = Outputs(out)
    with _jobs(outputs, progress, scheduler, slurm_jobs) as jobs:
        options = replace(options, jobs=jobs)
        results = [fit_family(trials[name], own, options) for name, own in by_family(chosen).items()]
        for line in (left_out := list(dict.fromkeys(left_out))):
            progress(line)
        sections = [_left_out_section(left_out)] if left_out else []
        return _write(outputs, path.resolve().name, results, study, sections, progress)


def _left_out_section(left_out: list[str]) -> Section:
    rows, meaning = pd.DataFrame({"reason": left_out}), {"reason": "What could not be read, and where it is."}
    table = Table("left_out", rows, meaning, "What could not be read.", {"reason": "Left out"})
    return Section("Left out", warnings=left_out, parts=[table])


def analyse(
    study: str | Path,
    progress: Progress = quiet,
    *,
    protocol: str | Path | None = None,
    scheduler: str | None = None,
    slurm_jobs: int | None = None,
) -> Path:
    """Do all that the study's protocols call for, into derivatives/trialrig. Return the report's path.

    The `analysis` section of `protocol` replaces the recorded ones. `scheduler` is a Dask scheduler's address.
    """
    found = Study(study)
    if not found.sessions():
        read_study(found)
    freshness = Freshness(found, protocol)
    if freshness.is_current():
        progress(UNCHANGED)
        return freshness.report
    outputs = Outputs(freshness.results)
    with _jobs(outputs, progress, scheduler, slurm_jobs) as jobs:
        progress("Reading the journals")
        with _held(found) as data:
            report = _analyse(found.root, data, freshness.wishes, outputs, jobs)
        freshness.record()
    return report


@contextlib.contextmanager
def _held(study: Study) -> Iterator[StudyData]:
    """The study's millions of records hold no garbage, so the collector is kept from searching them."""
    gc.disable()
    try:
        data = read_study(study)
    finally:
        gc.enable()
    gc.freeze()
    try:
        yield data
    finally:
        gc.unfreeze()


def _analyse(root: Path, data: StudyData, override: Analysis | None, outputs: Outputs, jobs: Jobs) -> Path:
    wishes = {task: override or _recorded_wishes(data, task) for task in data.tasks()}
    screening = screen(data, wishes)
    results = {}
    for task, wish in wishes.items():
        wanted = find_models(wish.models, wish.settings)
        if chosen := by_family(wanted).get(task):
            traits = study_traits(root, wish)
            options = Options(
                wish.method, people=traits, score_on=wish.score_on, jobs=jobs, or_separately=True
            )
            _check_score(options, wanted)
            trials = _study_trials(data, task, wish.condition)
            trials = trials[~trials["participant"].isin(screening.excluded.get(task, set()))]
            if len(trials):
                results[task] = fit_family(trials, chosen, options)
    people, unread = study_people(root)
    screening.section.warnings += unread
    batch = Batch(root, data, wishes, results, screening.excluded, people, outputs, jobs, jobs.progress)
    sections = [
        screening.section,
        *(section for part in PARTS.items() for section in _sections(*part, batch)),
    ]
    generated_by = [{"Name": "Trialrig", "Version": importlib.metadata.version("trialrig")}]
    description = {"Name": "Trialrig results", "BIDSVersion": BIDS_VERSION, "DatasetType": "derivative"}
    write_json(outputs.folder / DESCRIPTION, {**description, "GeneratedBy": generated_by})
    return _write(outputs, root.name, list(results.values()), data, sections, jobs.progress)


def _recorded_wishes(data: StudyData, task: str) -> Analysis:
    played = (session for session in data.sessions if any(run.task == task for run in session.runs))
    latest = max(played, key=lambda session: session.header["started"])
    return Analysis.model_validate(latest.header["protocol"]["analysis"])


def _sections(title: str, module: str, batch: Batch) -> list[Section]:
    """A part that cannot be done says why, and the others go on."""
    try:
        return list(importlib.import_module(f"trialrig.analysis.{module}").sections(batch))
    except InputError as failure:
        return [Section(title, warnings=[f"Not done. {failure}"], parts=[str(failure)])]


@contextlib.contextmanager
def _jobs(
    outputs: Outputs, progress: Progress, scheduler: str | None, slurm_jobs: int | None
) -> Iterator[Jobs]:
    cache = Cache(outputs.folder)
    try:
        lock = FileLock(outputs.folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another analysis is writing to {outputs.folder}. Wait for it to finish.") from None
    with lock, workers_for(scheduler, slurm_jobs, outputs.folder) as workers:
        yield Jobs(cache, progress, workers)
        cache.prune()


def by_family(models: Sequence[Model]) -> dict[str, list[Model]]:
    ordered = sorted(models, key=lambda model: model.family)
    return {name: list(group) for name, group in itertools.groupby(ordered, lambda model: model.family)}


def read_trials(
    path: Path, names: Sequence[str], columns: Mapping[str, str], out: Path, left_out: list[str] | None = None
) -> tuple[StudyData | None, dict[str, pd.DataFrame]]:
    """The study, if `path` is one, and the trials of each of the families `names`."""
    if not Study(path).sessions():
        roles = {role: heading for role, heading in columns.items() if role not in TRAITS}
        return None, {name: read_logs(path, families()[name], roles, out, left_out) for name in names}
    study = read_study(Study(path))
    for name in set(names) - set(study.tasks()):
        tasks = ", ".join(study.tasks()) or "none"
        passed_over = [warning for warning in study.warnings if warning.startswith("Sessions left out")]
        raise InputError(
            " ".join([f"{path} has no trials for the {name} models. Its tasks: {tasks}.", *passed_over])
        )
    for role in columns.keys() - {"condition", *TRAITS}:
        raise InputError(f"A study's own columns need no naming, so --column {role} cannot be used with one.")
    return study, {name: _study_trials(study, name, columns.get("condition")) for name in names}


def _study_trials(study: StudyData, family: str, condition: str | None) -> pd.DataFrame:
    """`condition` names a column, such as `session`, whose values are fitted apart."""
    trials = as_roles(study.trials(family), families()[family])
    if condition in (None, "condition"):
        return trials
    if condition not in trials:
        raise InputError(f"The condition is an {unknown('column', str(condition), list(trials))}")
    labels = trials[condition].fillna("none").astype(str)
    return trials.assign(condition=trials["condition"] + " " + labels if "condition" in trials else labels)


def _check_score(options: Options, models: Sequence[Model]) -> None:
    if "score" in options.people and options.method != "hierarchical":
        raise InputError("A score enters the group prior, so it needs the method 'hierarchical'.")
    if options.score_on and "score" not in options.people:
        raise InputError(
            "Parameters are named for a score to act on, but no score is. Add --column score=NAME."
        )
    known = dict.fromkeys(name for model in models for name in model.free)
    for name in set(options.score_on) - known.keys():
        raise InputError(f"The score should act on an {unknown('parameter', name, known)}")


def _write(
    outputs: Outputs,
    title: str,
    results: Sequence[FamilyResults],
    study: StudyData | None,
    sections: Sequence[Section],
    progress: Progress,
) -> Path:
    progress("Writing the tables and the report")
    outputs.results(results)
    report = write_report(outputs, title, results, study, sections)
    outputs.finish()
    return report
