"""The report's section on differences between groups and between the cells of a design."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from trialrig.analysis.report.numbers import counted, number, some_of
from trialrig.analysis.report.sections import Plot, Section, Table
from trialrig.analysis.statistics import plots
from trialrig.analysis.statistics.anova import ANOVA, BY, GROUP, SEPARATE, factors_of
from trialrig.analysis.statistics.comparisons import (
    BETWEEN,
    PAIRS,
    PERMUTATION,
    SIGN_FLIP,
    SYNCHRONISED,
    UNCOUNTED,
    WITHIN,
    compare,
)
from trialrig.analysis.statistics.inputs import Measure, Sample, once_each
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
from trialrig.config.analysis.statistics import Split
from trialrig.config.errors import InputError

_PLOTTED, _TASK_FINDINGS = 9, 3
_COLUMNS = COLUMNS | {
    "effect": "The factor, interaction or pair of groups that was tested.",
    "family": "The tests among which this one is corrected.",
    "test": "The test that gave p.",
    "f": "The ANOVA's F, with type III sums of squares.",
    "df1": "Its degrees of freedom for the effect, as corrected for p.",
    "df2": "Its degrees of freedom for the error, as corrected for p.",
    "epsilon": "The Greenhouse-Geisser measure of sphericity.",
    "partial_eta2": "The effect's sum of squares, over itself plus its error's.",
    "superiority": "The chance that a value from the side that `direction` calls higher is above one from the other.",
    "bf10": "The Bayes factor for a difference between the groups. Its inverse, BF01, is the evidence for none.",
    "direction": "Where the effect is largest. Means are adjusted for any covariates.",
    "group": "The group.",
    "cell": "The cell of the design.",
    "mean": "The mean over people, not adjusted for covariates.",
    "sem": "Its standard error.",
}
_SHOWN = {"label": "Measure", "effect": "Effect", "test": "Test", "n": "n", "f": "F", "partial_eta2": "η²p"}
_SHOWN |= {"superiority": "Δ", "bf10": "BF10", "p": "p", "q": "q"}
_CAPTIONS = {
    BETWEEN: "Differences between groups, the strongest first. Δ is the probability of superiority. A BF10 below "
    "1/3 is evidence that the groups are alike.",
    PAIRS: "Each pair of groups.",
    WITHIN: "Effects of the design within people.",
}
_TESTS = {
    PERMUTATION: "Two groups were compared by a two-sided permutation test of their means, studentised if their "
    "sizes differed.",
    SYNCHRONISED: "Two groups by two cells were tested by constrained synchronised permutations (Basso et al. 2007).",
    SIGN_FLIP: "Two cells were compared by flipping the sign of each person's difference.",
}
_BASSO = (
    "Basso, D., Chiarandini, M., & Salmaso, L. (2007). Synchronized permutation tests in replicated I × J "
    "designs. Journal of Statistical Planning and Inference, 137, 2564-2578."
)
_ROUDER = (
    "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012). Default Bayes factors for ANOVA "
    "designs. Journal of Mathematical Psychology, 56, 356-374."
)


def group_section(title: str, name: str, measures: Sequence[Measure], sample: Sample) -> Section:
    """Tables and the figure are named after `name`. The section has no parts if there is nothing to compare."""
    groups, section = sample.groups, Section(title)
    measures = [measure for measure in measures if groups is not None or measure.cells.shape[1] > 1]
    arguments = [(measure.cells, groups, sample.covariates, sample.wishes.statistics) for measure in measures]
    found = list(zip(measures, sample.run(f"Testing: {title}", compare, arguments), strict=True))
    failures = not_done("No test", ((m.label, each) for m, each in found if isinstance(each, InputError)))
    tables, first = [], once_each(m for m, each in found if not isinstance(each, InputError))
    for position, (measure, table) in enumerate(found):
        if not isinstance(table, InputError):
            if first[measure.label] is not measure:
                # The groups' difference over all cells was tested with its first layout.
                table = table[(table["effect"] != GROUP) & (table["family"] != PAIRS)]
            tables.append(table.assign(source=measure.source, measure=measure.name, position=position))
    if not tables:
        return Section(title, warnings=failures, parts=[*failures])
    tests = pd.concat(tables, ignore_index=True)
    tests = corrected(tests, tests["family"].where(tests["family"] != UNCOUNTED))
    tests = tests.sort_values(["p", "partial_eta2"], ascending=[True, False], kind="stable")
    tests["label"] = [measures[position].label for position in tests["position"]]
    families = {family: tests[tests["family"] == family] for family in _CAPTIONS}
    for family, part in families.items():
        hits = part[part["significant"]].to_dict("records")[: _TASK_FINDINGS if family == WITHIN else None]
        # Much else follows from a difference in a parameter, so that is said first.
        hits.sort(key=lambda row: (not measures[row["position"]].is_parameter, BY in row["effect"]))
        section.findings += [_finding(row, measures[row["position"]]) for row in hits]
        if len(part) and not hits and (family == BETWEEN or groups is None):
            section.findings.append(_nothing(family, part))
    section.parts += [_sizes(groups, measures)] if groups is not None else []
    order = dict.fromkeys(position for part in families.values() for position in part["position"])
    figure = plots.group_means([measures[position] for position in list(order)[:_PLOTTED]], groups)
    caption = (
        "The measures with the strongest effects: means with their standard errors, over people's own values."
    )
    written = tests[
        [
            "source",
            "measure",
            *(column for column in tests if column in _COLUMNS.keys() - {"source", "measure"}),
        ]
    ]
    section.parts += [Plot(name.replace("/", "-"), figure, caption), Table(name, written, _COLUMNS, "")]
    for family, part in families.items():
        if len(part):
            shown = {column: heading for column, heading in _SHOWN.items() if part[column].notna().any()}
            hits = part[part["significant"]]
            caption = f"{_CAPTIONS[family]} Significant after correction: {len(hits):,} of {len(part):,}"
            caption += f", up to {probability('p', hits['p'].max())}." if len(hits) else "."
            section.parts.append(Table(name, part, _COLUMNS, caption, shown, excerpt=True))
    section.parts += [Table(f"{name}_means", _means(measures, groups), _COLUMNS, ""), *failures]
    if gaps := [m.label for m in measures if len(m.cells.dropna()) < len(m.cells)]:
        section.parts.append(f"People who lack a cell are left out of the tests of {some_of(gaps)}.")
    _add_methods(section, tests, sample)
    return section


def _finding(row: dict[Any, Any], measure: Measure) -> str:
    facts = []
    if pd.notna(row["f"]):
        df = ", ".join(f"{round(row[name], 1):g}" for name in ("df1", "df2"))
        facts.append(f"F({df}) = {number(row['f'])}")
    if pd.notna(row["superiority"]):
        facts.append(
            f"probability of superiority {interval(row['superiority'], row['low_95'], row['high_95'])}"
        )
    else:
        facts.append(f"partial η² = {number(row['partial_eta2'], 2)}")
    facts += [probability("p", row["p"]), f"corrected {probability('q', row['q'])}"]
    return f"{measure.label} {row['direction']}: {', '.join(facts)}. {measure.caveat}".strip()


def _nothing(family: str, tests: pd.DataFrame) -> str:
    sentence = f"No difference {family} is significant after correction for {counted(len(tests), 'test')}."
    alike = tests[tests["bf10"] < 1 / 3]
    return (
        sentence
        + f" The evidence favours no difference (BF01 above 3) in {some_of(alike['label'])}."
        * bool(len(alike))
    )


def _sizes(groups: pd.Series, measures: Sequence[Measure]) -> str:
    measured = {who for measure in measures for who in measure.means.index.tolist()}
    sizes = groups[groups.index.isin(measured)].value_counts()
    return f"Groups: {', '.join(f'{name} ({size:,})' for name, size in sorted(sizes.items()))}."


def _means(measures: Sequence[Measure], groups: pd.Series | None) -> pd.DataFrame:
    rows = []
    for measure in measures:
        cells, factors = measure.cells.dropna(), factors_of(measure.cells)
        for group, part in [(None, cells)] if groups is None else cells.groupby(groups):
            for cell, values in part.items():
                levels = zip(factors, cell if isinstance(cell, tuple) else [cell], strict=False)
                label = BY.join(f"{factor} {level}" for factor, level in levels)
                rows.append(
                    (measure.source, measure.name, group, label, len(values), values.mean(), values.sem())
                )
    return pd.DataFrame(rows, columns=["source", "measure", "group", "cell", "n", "mean", "sem"])


def _add_methods(section: Section, tests: pd.DataFrame, sample: Sample) -> None:
    used, settings, split = set(tests["test"]), sample.wishes.statistics, sample.wishes.groups
    if isinstance(split, Split) and sample.groups is not None:
        low, high = split.below_percentile, split.above_percentile
        where = f"at percentile {low:g}" if low == high else f"below percentile {low:g} and above {high:g}"
        section.methods.append(f"Participants were split by {split.score} {where}.")
    section.methods += [sentence for test, sentence in _TESTS.items() if test in used]
    if used & {ANOVA, SEPARATE}:
        section.methods.append(
            f"ANOVAs had type III sums of squares and the Greenhouse-Geisser correction"
            f"{adjusted_for(sample.covariates)}."
            + " For groups of unequal size, an error for each group (as in Welch's test) replaced the pooled error "
            "where that gave the larger p." * (SEPARATE in used)
        )
    if tests["superiority"].notna().any():
        section.methods.append(
            "Effect sizes are probabilities of superiority with percentile bootstrap intervals. Each resampling "
            f"had {settings.resamples:,} draws (seed {settings.seed})."
        )
    if tests["bf10"].notna().any():
        section.methods.append(
            "Bayes factors for groups have the default prior with scale 0.5 (Rouder et al. 2012)."
        )
        section.references.append(_ROUDER)
    section.methods.append(f"Tests between groups and within people were corrected apart, by {CORRECTION}.")
    section.references += [BENJAMINI, *[_BASSO] * (SYNCHRONISED in used)]
    section.libraries += ["scipy", "statsmodels"]
