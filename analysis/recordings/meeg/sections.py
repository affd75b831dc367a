"""The EEG and MEG sections of a study's report."""

import contextlib
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import mne
import pandas as pd

from trialrig.analysis.batch import Batch
from trialrig.analysis.cache import Arrays
from trialrig.analysis.jobs import Job
from trialrig.analysis.recordings.aligned import AlignedRecording
from trialrig.analysis.recordings.meeg import findings, methods, removal, sensors
from trialrig.analysis.recordings.meeg.comparisons import EVERYONE, Comparison, plan, run_tests
from trialrig.analysis.recordings.meeg.epochs import EXTREME_TRIALS
from trialrig.analysis.recordings.meeg.figures import Drawing
from trialrig.analysis.recordings.meeg.measures import Measure, measures
from trialrig.analysis.recordings.meeg.person import analyse_person
from trialrig.analysis.recordings.meeg.sources import gather
from trialrig.analysis.report.numbers import some_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.statistics.grouping import groups_of, with_composites
from trialrig.config.analysis import Analysis
from trialrig.config.analysis.meeg import Eeg, Meeg, Meg
from trialrig.config.errors import InputError, unknown

_CAPTIONS = {
    "spectrum": "Means with their standard errors, over the cluster's core sensors or else over all.",
    "evoked": "Top: means with their standard errors. Middle: every sensor, with a cluster's time shaded and the "
    "mean of its core sensors in black.",
    "induced": "The mean of the cluster's core sensors, or else of all. The cluster is outlined, and dotted lines "
    "bound the time tested.",
}
_PLOTTED = {
    "column": "The figure's column, counted from 1 along its rows.",
    "comparison": "The group, or the difference of groups.",
    "panel": "The panel within the column.",
    "series": "The line's or the sensor's name.",
    "time_s": "From the event.",
    "frequency_hz": "The frequency.",
    "value": "What is plotted, in the unit of its axis or colour bar.",
    "se": "The standard error across participants.",
    "marked": "Whether the sensor is in the cluster's core.",
}
_DESIGN = {
    "regressor": "A regressor of the single-trial GLM.",
    "r": "Its strongest correlation with another regressor, over the epochs kept.",
    "efficiency": "The inverse of its slope's variance, for noise of variance 1.",
}


@contextlib.contextmanager
def hushed() -> Iterator[None]:
    """MNE talks at every step. Both switches are global, so they are thrown here and not in the jobs."""
    with warnings.catch_warnings(), mne.use_log_level("error"):
        warnings.simplefilter("ignore")
        yield


def sections(batch: Batch, recordings: Sequence[AlignedRecording]) -> list[Section]:
    found = []
    for default in (Eeg(), Meg()):
        given = (getattr(wishes, default.kind) for wishes in batch.wishes.values())
        settings = next((each for each in given if each), default)
        heart = batch.wishes.get(settings.task, Analysis()).heart
        if heart and not settings.ecg:
            settings = settings.model_copy(update={"ecg": heart.channels})
        own = [each for each in recordings if each.kind == default.kind and each.of_the_brain]
        if own and settings.analyse:
            section = Section(default.kind.upper(), libraries=["mne"])
            try:
                with hushed():
                    _fill(section, batch, own, settings)
            except InputError as failure:
                section.warnings.append(str(failure))
            found += [section] * bool(section.parts or section.warnings)
    return found


def _fill(section: Section, batch: Batch, recordings: Sequence[AlignedRecording], settings: Meeg) -> None:
    if settings.task not in batch.wishes:
        raise InputError(
            f"Not analysed, as `task` in the analysis section's {settings.kind} settings is an "
            f"{unknown('task', settings.task, batch.wishes)}"
        )
    sources = gather(batch, recordings, settings)
    section.warnings += sources.warnings
    jobs = [Job(who, (own, settings)) for who, own in sources.by_participant.items()]
    outcomes = batch.jobs.run(
        f"Cleaning and modelling the {section.title}", analyse_person, jobs, sources.memory_gb
    )
    results = {}
    for who, outcome in zip(sources.by_participant, outcomes, strict=True):
        if isinstance(outcome, InputError):
            section.warnings.append(f"The {section.title} of {who} is left out. {outcome}")
        else:
            results[who] = outcome
    if not results:
        return
    results = _with_usual_sensors(results, section)
    steps = removal.steps_of(results)
    summary = removal.summary_of(results, steps)
    info = sensors.rebuild(next(iter(results.values())), settings.kind)
    names, groups = info["ch_names"], _groups(batch, list(results), settings, section)
    measured = list(measures(results, settings))
    comparisons = [comparison for measure in measured for comparison in plan(measure, groups, settings)]
    tests = run_tests(comparisons, sensors.neighbours(info), settings, batch.jobs)

    section.findings = findings.sentences(comparisons, names, tests)
    section.warnings += removal.warnings_of(steps, summary)
    section.warnings += findings.scale_warnings(results, settings)
    section.warnings += findings.power_warnings(comparisons, tests, settings)
    section.parts += findings.cluster_tables(comparisons, names, settings.kind)
    section.parts += removal.tables(steps, summary, settings)
    section.parts += _design_table(results, settings)
    batch.progress(f"Drawing the {section.title}")
    for measure in measured:
        section.parts += _figure(
            measure, [each for each in comparisons if each.measure is measure], info, settings
        )
    section.methods = methods.preprocessing(steps, summary, len(names), settings)
    section.methods += methods.analyses(measured, sources.model, tests, settings)
    section.references = [methods.LITVAK] * any(each.kind == "induced" for each in measured) + [
        methods.MARIS
    ] * bool(tests)


def _with_usual_sensors(results: Mapping[str, Arrays], section: Section) -> dict[str, Arrays]:
    """Another cap would need another average reference, so its wearer cannot simply share the rest."""
    usual = Counter(tuple(result["channels"]) for result in results.values()).most_common(1)[0][0]
    kept = {who: result for who, result in results.items() if tuple(result["channels"]) == usual}
    for who in (who for who in results if who not in kept):
        odd = some_of(sorted(set(usual) ^ set(results[who]["channels"])))
        section.warnings.append(
            f"The {section.title} of {who} is left out, as its sensors differ from the others': {odd}."
        )
    return kept


def _groups(batch: Batch, people: Sequence[str], settings: Meeg, section: Section) -> dict[str, str]:
    """Those of the task's other statistics, in the order of the protocol's groups."""
    wishes = batch.wishes[settings.task]
    everyone = with_composites(
        batch.people.reindex(batch.included(settings.task)), wishes.statistics.composites
    )
    try:
        known = groups_of(everyone, wishes.groups).reindex(people).dropna()
    except InputError as failure:
        section.warnings.append(f"Groups are not compared, as {failure}")
        known = pd.Series()
    if known.empty:
        return dict.fromkeys(people, EVERYONE)
    if without := [who for who in people if who not in known]:
        section.warnings.append(f"In no group, and so in no group's test: {some_of(without)}.")
    if settings.expect and known.nunique() > 1 and settings.expect.group not in set(known):
        raise InputError(
            f"`expect` in the {settings.kind} settings names an {unknown('group', settings.expect.group, set(known))}"
        )
    order = [*batch.study.sessions[0].header["protocol"]["groups"], *sorted(set(known))]
    return dict(sorted(known.items(), key=lambda pair: order.index(pair[1])))


def _design_table(results: Mapping[str, Arrays], settings: Meeg) -> list[Table]:
    rows = [
        (who, *values)
        for who, result in results.items()
        if settings.single_trial and "single_trial_r" in result
        for values in zip(
            settings.single_trial.regressors,
            result["single_trial_r"],
            result["single_trial_efficiency"],
            strict=True,
        )
    ]
    shown = {"participant": "Participant", "regressor": "Regressor", "r": "r", "efficiency": "Efficiency"}
    caption = "How well the single-trial regressors can be told apart."
    table = pd.DataFrame(rows, columns=list(shown))
    return [
        Table(f"{settings.kind}/single_trial_design", table, _DESIGN, caption, shown, folded=True)
    ] * bool(rows)


def _figure(
    measure: Measure, comparisons: Sequence[Comparison], info: object, settings: Meeg
) -> list[str | Table | Plot]:
    drawing = Drawing(measure, comparisons, info, settings.unit)
    caption = f"{measure.label}. {_CAPTIONS[measure.kind]} White dots mark the core sensors."
    if measure.kind == "evoked" and not measure.pooled:
        caption += f" Highest and lowest are up to {EXTREME_TRIALS} trials each, by the regressor."
    columns = [name for name in _PLOTTED if name in drawing.plotted]
    return [
        Heading(measure.label),
        Plot(f"{settings.kind}_{measure.name}", drawing.figure, caption),
        Table(f"{settings.kind}/plotted_{measure.name}", drawing.plotted[columns], _PLOTTED, measure.label),
    ]
