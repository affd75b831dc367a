"""The report's parts on scales, on regressions on symptoms, and on mixed models."""

from collections.abc import Mapping, Sequence

import pandas as pd

from trialrig.analysis.report.numbers import counted, number, some_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.statistics import plots
from trialrig.analysis.statistics.anova import GROUP
from trialrig.analysis.statistics.inputs import Measure, Sample, once_each
from trialrig.analysis.statistics.regression import bayesian_regression, mixed_model
from trialrig.analysis.statistics.scales import reliability
from trialrig.analysis.statistics.wording import (
    BENJAMINI,
    COLUMNS,
    CORRECTION,
    adjusted_for,
    corrected,
    interval,
    not_done,
    probability,
)
from trialrig.config.analysis.statistics import SYMPTOMS
from trialrig.config.errors import InputError

_LOW_ALPHA, _FEWEST_TO_DOUBT, _PLOTTED = 0.6, 20, 4
_COLUMNS = COLUMNS | {
    "scale": "The questionnaire or subscale.",
    "items": "Its number of items.",
    "alpha": "Cronbach's alpha, among those who answered every item.",
    "mean": "The mean sum of their answers, after reversal.",
    "sd": "The standard deviation of those sums.",
    "predictor": "The symptom score, or the groups.",
    "entered": "singly, or jointly with the other symptoms of its set.",
    "slope": "Standard deviations of the measure for one of the predictor: the posterior mean.",
    "term": "The coefficient: a slope, or a level minus its factor's last. It is averaged over the other factors.",
    "estimate": "In the measure's units. A score is in standard deviations.",
}
_INTERVAL = {"low_95": "95 % from", "high_95": "to"}


def add_reliability(section: Section, scales: Mapping[str, pd.DataFrame]) -> None:
    """`scales` holds each scale's keyed items."""
    rows, failures = [], []
    for name, items in scales.items():
        try:
            found = reliability(items)
        except InputError as failure:
            failures.append((name, failure))
            continue
        sums = items.dropna().sum(axis=1)
        rows.append((name, items.shape[1], *found[:4], sums.mean(), sums.std()))
        # An item has to be clearly against its scale, or small samples would always warn.
        against = found.item_rest.index[found.item_rest < -2 / found.n**0.5]
        if found.n >= _FEWEST_TO_DOUBT and len(against):
            section.warnings.append(
                f"In {name}, answers to {some_of(against)} go against the rest. Check the key."
            )
        elif found.n >= _FEWEST_TO_DOUBT and found.alpha < _LOW_ALPHA:
            section.warnings.append(
                f"The scale {name} is unreliable here: alpha is {number(found.alpha, 2)}."
            )
    if rows:
        table = pd.DataFrame(
            rows, columns=["scale", "items", "n", "alpha", "low_95", "high_95", "mean", "sd"]
        )
        shown = {"scale": "Scale", "items": "Items", "n": "n", "mean": "Mean", "sd": "SD", "alpha": "Alpha"}
        caption = "Sums of the keyed items, and their reliability."
        section.parts += [
            Heading("Scales"),
            Table("statistics/reliability", table, _COLUMNS, caption, shown | _INTERVAL),
        ]
        section.methods.append(
            "Reliability is Cronbach's alpha among those who answered every item of a scale."
        )
        section.libraries.append("pingouin")
    section.parts += not_done("No reliability", failures)


def add_regressions(
    section: Section, measures: Sequence[Measure], symptoms: Sequence[pd.DataFrame], sample: Sample
) -> None:
    """Each symptom is entered singly, and each set in `symptoms` jointly."""
    singly = [scores[[name]] for scores in symptoms for name in scores]
    entries = [*singly, *(scores for scores in symptoms if scores.shape[1] > 1)]
    tables, failures, by_label = [], [], once_each(measures)
    for label, measure in by_label.items():
        means = measure.means
        for scores in entries:
            entered = "jointly" if scores.shape[1] > 1 else "singly"
            try:
                table = bayesian_regression(means, scores, sample.adjusting(*scores))
            except InputError as failure:
                failures.append((label, entered, failure))
                continue
            tables.append(
                table.assign(source=measure.source, measure=measure.name, entered=entered, label=label)
            )
    reasons = not_done(
        "No regression", ((label, why) for label, entered, why in failures if entered == "singly")
    )
    if not tables:
        section.parts += reasons
        section.warnings += reasons
        return
    unfit = {label for label, entered, _ in failures if entered == "singly"}
    reasons += not_done(
        "No joint regression", ((label, why) for label, _, why in failures if label not in unfit)
    )
    tests = pd.concat(tables, ignore_index=True)
    tests = corrected(tests, tests["entered"])
    alone = tests[tests["entered"] == "singly"]
    ranked = alone.sort_values("p", kind="stable")
    # Symptoms overlap, so a measure is named once, with its closest.
    for label, hits in ranked[ranked["significant"]].groupby("label", sort=False):
        row, others = hits.iloc[0], hits["predictor"].iloc[1:]
        section.findings.append(
            f"{label} is {'higher' if row['slope'] > 0 else 'lower'} with higher {row['predictor']}: standardised "
            f"slope {interval(row['slope'], row['low_95'], row['high_95'])}, n = {row['n']:,}, corrected "
            f"{probability('q', row['q'])}."
            + f" It also goes with {some_of(others)}." * bool(len(others))
            + f" {by_label[str(label)].caveat}".rstrip()
        )
    if not alone["significant"].any():
        section.findings.append(
            f"No measure goes with {some_of(alone['predictor'])} after correction for {counted(len(alone), 'test')}."
        )
    closest = ranked["predictor"].unique()[:_PLOTTED]
    panes = {name: alone[alone["predictor"] == name].set_index("label") for name in closest}
    caption = (
        "Slopes on the closest symptoms, with 95 % credible intervals. Filled: significant after correction."
    )
    first = ["source", "measure", "predictor", "entered"]
    shown = {
        "label": "Measure",
        "predictor": "Symptom",
        "n": "n",
        "slope": "Slope",
        **_INTERVAL,
        "p": "p",
        "q": "q",
    }
    name = "statistics/regressions"
    section.parts += [
        Heading("Regressions"),
        Plot("statistics-regressions", plots.intervals(panes, "slope", "Standardised slope"), caption),
        Table(name, tests[[*first, *tests.columns.drop([*first, "label"])]], _COLUMNS, ""),
        Table(
            name, ranked, _COLUMNS, "Each symptom by itself, the closest links first.", shown, excerpt=True
        ),
    ]
    if len(jointly := tests[tests["entered"] == "jointly"].sort_values("p", kind="stable")):
        caption = "Symptoms entered together: what each explains that the others do not."
        section.parts.append(Table(name, jointly, _COLUMNS, caption, shown, excerpt=True, folded=True))
    section.parts += reasons
    section.methods.append(
        f"Each standardised measure was regressed on {', '.join(alone['predictor'].unique())}"
        f"{', singly and jointly' if len(jointly) else ''}{adjusted_for(sample.covariates)}. The prior was "
        f"1/variance, so the credible intervals are those of least squares. Slopes were corrected by {CORRECTION}."
    )
    section.references.append(BENJAMINI)
    section.libraries.append("statsmodels")


def add_mixed_models(
    section: Section, measures: Sequence[Measure], symptoms: Sequence[pd.DataFrame], sample: Sample
) -> None:
    names = sample.wishes.statistics.mixed_models
    named = sample.columns([name for name in names if name not in (GROUP, SYMPTOMS)], "mixed model's score")
    sets = [*(symptoms if SYMPTOMS in names else ()), *([] if named is None else [named])]
    predictors = list({name: values for scores in sets for name, values in scores.items()}.values())
    predictors += [sample.groups.rename(GROUP)] if GROUP in names and sample.groups is not None else []
    wanted = [(measure, one) for one in predictors for measure in measures if measure.cells.shape[1] > 1]
    arguments = [(measure.cells, one, sample.adjusting(one.name)) for measure, one in wanted]
    tables, failures = [], []
    for (measure, one), table in zip(wanted, sample.run("Mixed models", mixed_model, arguments), strict=True):
        if isinstance(table, InputError):
            failures.append((measure.label, table))
        else:
            about = {"source": measure.source, "measure": measure.name, "predictor": one.name}
            tables.append(pd.DataFrame({**about, **table, "label": measure.label}))
    if tables:
        tests = pd.concat(tables, ignore_index=True)
        # With the space, a score `age` is no part of a factor `agent`.
        of_predictor = pd.Series(
            map(str.startswith, tests["term"] + " ", tests["predictor"] + " ", strict=True)
        )
        tests = corrected(tests, of_predictor).sort_values("p", kind="stable")
        for label, hits in tests[tests["significant"] & of_predictor[tests.index]].groupby(
            "label", sort=False
        ):
            row = hits.iloc[0]
            section.findings.append(
                f"In the mixed model of {label}, the coefficient of {row['term']} is "
                f"{interval(row['estimate'], row['low_95'], row['high_95'], None)}, "
                f"corrected {probability('q', row['q'])}."
            )
        name, shown = (
            "statistics/mixed_models",
            {"label": "Measure", "term": "Term", "n": "n", "estimate": "Estimate"},
        )
        caption = (
            "Coefficients in the measure's units, for one standard deviation of a score. Each is the average "
            "over the levels of the factors that it does not name."
        )
        section.parts += [
            Heading("Mixed models"),
            Table(name, tests.sort_index().drop(columns="label"), _COLUMNS, ""),
            Table(name, tests, _COLUMNS, caption, shown | _INTERVAL | {"p": "p", "q": "q"}, excerpt=True),
        ]
        section.methods.append(
            f"Linear mixed models crossed {some_of(tests['predictor'])} with the cells of each measure"
            f"{adjusted_for(sample.covariates)}. They had a random intercept for each person, were fitted by REML, "
            f"and have jackknife errors over people. "
            f"The predictor's terms and the others were corrected apart, by {CORRECTION}."
        )
        section.references.append(BENJAMINI)
    section.parts += not_done("No mixed model", failures)
