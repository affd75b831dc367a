"""A task's section: behaviour, model comparison and estimates."""

from collections.abc import Iterator

import pandas as pd

from trialrig.analysis.report import figures
from trialrig.analysis.report.behaviour import add_behaviour
from trialrig.analysis.report.excerpts import by_data, excerpt, of_model
from trialrig.analysis.report.findings import findings, fit_warnings
from trialrig.analysis.report.methods import fit_methods, priors_table
from trialrig.analysis.report.numbers import counted
from trialrig.analysis.report.references import cited_in
from trialrig.analysis.report.samples import sample_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.report.summaries import side_by_side, summarise
from trialrig.analysis.results import FamilyResults, measures_of

_Parts = Iterator[str | Table | Plot]
_TITLES = {
    "reversal": "Reversal learning",
    "volatile": "Volatile reward learning",
    "wheel": "Wheel of Misfortune",
    "social": "Social evaluation learning",
    "words": "Word classification",
    "avoidance": "Early-experience avoidance",
}


def family_section(results: FamilyResults) -> Section:
    title = _TITLES.get(results.family, results.family.capitalize())
    section = Section(title, findings(results), fit_warnings(results), methods=list(fit_methods(results)))
    scored = results.table("fits").groupby("model")["n_trials"].sum().max()
    section.parts.append(
        f"{counted(results.trials['participant'].nunique(), 'participant')} and {counted(int(scored), 'scored trial')}."
    )
    contests = by_data(results.table("hierarchical")) or by_data(results.table("comparison"))
    winners = [str(table["model"].iloc[0]) for table in contests] or [results.best_model]
    if module := measures_of(results.family):
        # Of the winners, one that also explains response times can simulate the most.
        candidates = (model for model in results.models if model.name in winners)
        add_behaviour(section, results, module, max(candidates, key=lambda model: "time" in model.explains))
    section.parts += [*_comparison(results), *_estimates(results, winners), *_correlations(results)]
    section.references = cited_in(section.methods)
    section.libraries = ["nutpie", "arviz"] if results.posteriors else []
    return section


def _comparison(results: FamilyResults) -> _Parts:
    separate, selection = by_data(results.table("comparison")), results.table("selection")
    if separate:
        yield Heading("Model comparison" if len(results.models) > len(separate) else "Model fit")
    for table in by_data(results.table("hierarchical")):
        yield excerpt("hierarchical", table, f"Hierarchical models of {table['explains'].iloc[0]}.")
    for place, table in enumerate(separate):
        explains, count = table.iloc[0][["explains", "n_series"]]
        if len(table) > 1:
            yield Plot(
                f"{results.family}_comparison" + f"_{place + 1}" * (place > 0),
                figures.comparison(table),
                f"Laplace log evidence summed over {count:,} separate fits to {explains}, with the standard error "
                "of each gap over participants. At most the twelve best are drawn.",
            )
        yield excerpt("comparison", table, f"Separate fits to {explains}, summed. The best comes first.")
    if len(selection):
        top = pd.concat(
            part.nlargest(3, "frequency") for _, part in selection.groupby(["sample", "among"], sort=False)
        )
        caption = (
            "Random-effects selection, in which people may differ in their model: each contest's first three."
        )
        yield excerpt("selection", top, caption, folded=True)


def _estimates(results: FamilyResults, winners: list[str]) -> _Parts:
    estimates = results.table("estimates")
    if estimates.empty:
        return
    estimates = estimates.assign(sample=sample_of(results, estimates))
    summary = summarise(
        f"summaries/{results.family}_estimates",
        estimates.assign(value=estimates["estimate"]),
        ["model", "parameter"],
    )
    headings = {"parameter": "Parameter"}
    if "recovery" in estimates:
        grades = estimates.drop_duplicates(["model", "parameter"])[
            ["model", "parameter", "recovery_r", "recovery"]
        ]
        summary.rows = summary.rows.merge(grades)
        headings |= {"recovery_r": "Recovery r", "recovery": "Recovery"}
    yield summary
    for model in (model for model in winners if len(of_model(estimates, model))):
        yield Heading(f"Estimates of {model}")
        caption = "A dot for each participant, and the median. estimates.tsv has the values and their standard errors."
        yield Plot(f"{model}_estimates", figures.estimates(of_model(estimates, model)), caption)
        yield side_by_side(summary, of_model(summary.rows, model), headings, "Estimates.")
        yield excerpt(
            "group_estimates", of_model(results.table("group_estimates"), model), "Group parameters."
        )
        if len(contrasts := of_model(results.table("contrasts"), model)):
            yield Plot(
                f"{model}_contrasts",
                figures.contrasts(contrasts),
                "Posterior means with their 75, 80, 85, 90 and 95 % highest-density intervals. A slope is on the "
                "unbounded scale, for one standard deviation of the score.",
            )
            yield excerpt("contrasts", contrasts, "Contrasts.")
    others = summary.rows[~summary.rows["model"].isin(winners)]
    yield side_by_side(
        summary, others, {"model": "Model"} | headings, "Estimates of the other models.", folded=True
    )
    yield priors_table(results)


def _correlations(results: FamilyResults) -> _Parts:
    if len(table := results.table("correlations")):
        yield excerpt(
            "correlations",
            table.sort_values("p", kind="stable"),
            f"Parameters of {results.best_model} against behavioural measures: {(table['q'] < 0.05).sum()} of "
            f"{len(table)} correlations pass a false discovery rate of 5 %. Both sides come from the same choices, "
            "so this shows what each parameter describes and is no independent test.",
            folded=True,
        )
