"""The two analyses that users call: `fit` for any logs, and `analyse` for a study."""

import importlib.metadata
import itertools
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from trialrig.analysis.fitting.estimation import Method
from trialrig.analysis.models.catalogue import ModelSettings, families, find_models
from trialrig.analysis.models.model import Model
from trialrig.analysis.outputs import write_results, write_table
from trialrig.analysis.readers.logs import read_logs
from trialrig.analysis.readers.studies import StudyData, as_roles, read_study
from trialrig.analysis.report.page import write_report
from trialrig.analysis.results import FamilyResults, fit_family
from trialrig.config.errors import InputError
from trialrig.config.protocol import Analysis
from trialrig.experiments.study.files import write_json
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.index import BIDS_VERSION, DESCRIPTION
from trialrig.experiments.timing import run_timing

Progress = Callable[[str], None]


def _quiet(message: str) -> None:
    pass


def fit(
    path: str | Path,
    models: Sequence[str],
    out: str | Path,
    columns: Mapping[str, str] | None = None,
    method: Method = "map",
    settings: ModelSettings | None = None,
    progress: Progress = _quiet,
) -> Path:
    """Fit models to a study, a folder of logs or one table. Return the report's path."""
    path, out = Path(path), Path(out).resolve()
    by_family = _by_family(find_models(models, settings))
    study = read_study(Study(path)) if Study(path).sessions() else None
    trials = {}
    for name in by_family:
        if study is None:
            trials[name] = read_logs(path, families()[name], columns or {}, skip=out)
        elif name in study.tasks():
            trials[name] = as_roles(study.trials(name), families()[name])
        else:
            raise InputError(
                f"{path} has no trials for the {name} models. Its tasks: {', '.join(study.tasks()) or 'none'}."
            )
    _prepare(out)
    results = [fit_family(trials[name], chosen, method, progress) for name, chosen in by_family.items()]
    return _write(out, path.resolve().name, results, study, progress)


def analyse(study: str | Path, progress: Progress = _quiet) -> Path:
    """Do all that the study's protocols call for, into derivatives/trialrig. Return the report's path."""
    root = Study(study).root
    progress("Reading the journals")
    data = read_study(Study(root))
    out = root / "derivatives" / "trialrig"
    _prepare(out)
    results = []
    for task in data.tasks():
        played = (s for s in data.sessions if any(run.settings["task"] == task for run in s.runs))
        wishes = Analysis.model_validate(
            max(played, key=lambda s: s.header["started"]).header["protocol"]["analysis"]
        )
        if chosen := _by_family(find_models(wishes.models, wishes.settings)).get(task):
            results.append(
                fit_family(as_roles(data.trials(task), families()[task]), chosen, wishes.method, progress)
            )
    generated_by = [{"Name": "Trialrig", "Version": importlib.metadata.version("trialrig")}]
    description = {"Name": "Trialrig results", "BIDSVersion": BIDS_VERSION, "DatasetType": "derivative"}
    write_json(out / DESCRIPTION, {**description, "GeneratedBy": generated_by})
    return _write(out, root.name, results, data, progress)


def _by_family(models: Sequence[Model]) -> dict[str, list[Model]]:
    ordered = sorted(models, key=lambda model: model.family)
    return {name: list(group) for name, group in itertools.groupby(ordered, lambda model: model.family)}


def _prepare(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as failure:
        raise InputError(f"Cannot write results to {out}: {failure.strerror}.") from None


def _write(
    out: Path, title: str, results: Sequence[FamilyResults], study: StudyData | None, progress: Progress
) -> Path:
    progress("Writing the tables and the report")
    # Tables of an earlier analysis must not pass for this one's.
    for stale in [*out.glob("trajectories/*.*.tsv"), *out.glob("trajectories/*.*.json")]:
        if stale.name.partition(".")[0] in families():
            stale.unlink()
    write_results(out, results)
    timing = None
    if study:
        timing = pd.DataFrame(
            {**session.who._asdict(), "task": run.label, "run": run.number, "complete": run.complete}
            | run_timing(run)._asdict()
            for session in study.sessions
            for run in session.runs
            if run.columns
        )
        write_table(out / "timing.tsv", timing)
    write_report(out / "report.html", title, results, study, timing)
    return out / "report.html"
