"""The report's parts on factors of items, factors of measures, and PLS between the two."""

import contextlib
from collections.abc import Iterator

import pandas as pd

from trialrig.analysis.report.numbers import counted, number, some_of
from trialrig.analysis.report.sections import Heading, Plot, Section, Table
from trialrig.analysis.statistics import plots
from trialrig.analysis.statistics.confirmatory import SALIENT, explore_and_confirm
from trialrig.analysis.statistics.covariates import varies
from trialrig.analysis.statistics.factors import (
    LEAST_UNIQUENESS,
    cng,
    explore,
    most_factors,
    parallel_analysis,
)
from trialrig.analysis.statistics.inputs import Sample
from trialrig.analysis.statistics.pls import FOLDS, cross_validated_pls, pls_loadings
from trialrig.analysis.statistics.wording import COLUMNS, probability
from trialrig.config.errors import InputError

_ALPHA, _STRONGEST = 0.05, 4
_HORN = (
    "Horn, J. L. (1965). A rationale and test for the number of factors in factor analysis. "
    "Psychometrika, 30, 179-185."
)
_COLUMNS = COLUMNS | {
    "variable": "The item or measure.",
    "factor": "The factor, or the rank of the eigenvalue.",
    "other_factor": "The factor that it is correlated with.",
    "r": "The correlation between the two factors.",
    "eigenvalue": "Of the variables' correlations.",
    "chance": "Its 95th percentile among unrelated variables.",
    "loading": "The variable's standardised loading. In PLS, its correlation with the component.",
    "uniqueness": "The share of the variable's variance that no factor explains.",
    "factors": "The number of factors in the model.",
    "status": "ok, or why the model cannot be trusted.",
    "chi2": "The likelihood-ratio statistic of the model's misfit among those held out.",
    "df": "Its degrees of freedom.",
    "cfi": "The comparative fit index. Above 0.95 is good.",
    "rmsea": "The root mean square error of approximation. Below 0.06 is good.",
    "bic": "The Bayesian information criterion. Lower is better.",
    "components": "The number of PLS components.",
    "error": "The cross-validated mean squared error of the standardised measures. Their mean alone gives 1.",
    "held_out_r2": "For the chosen number: the share of the measures' variance predicted among those held out.",
    "component": "The PLS component.",
    "side": "predictor for an item, outcome for a measure.",
}


@contextlib.contextmanager
def attempting(section: Section, title: str) -> Iterator[None]:
    """What cannot be done with these data is said in a sentence."""
    section.parts.append(Heading(title))
    try:
        yield
    except InputError as failure:
        section.parts.append(f"Not done, as {failure}")
        section.warnings.append(f"{title}: not done, as {failure}")


def add_item_factors(section: Section, items: pd.DataFrame, sample: Sample) -> pd.DataFrame | None:
    """Return each person's factor scores, if there are factors."""
    settings, whole = sample.wishes.statistics, items.dropna()
    if len(whole) > items.shape[1] and (same := [name for name in whole if not varies(whole[name])]):
        section.parts.append(f"Left out because everyone gave the same answer: {some_of(same)}.")
        whole = whole.drop(columns=same)
    parallel = parallel_analysis(whole, seed=settings.seed)
    elbow = cng(parallel.eigenvalues) if whole.shape[1] >= 6 else None
    count = settings.factor_count or min(
        elbow or parallel.factors, parallel.factors, most_factors(whole.shape[1])
    )
    found = explore(whole, count) if count else None
    rules = f"parallel analysis allows {parallel.factors}" + f", and the CNG test gives {elbow}" * bool(elbow)
    section.findings.append(
        f"The {whole.shape[1]:,} items of {len(whole):,} people were fitted with {counted(count, 'factor')}: {rules}."
        if found
        else f"The {whole.shape[1]:,} items share no factor, by parallel analysis."
    )
    eigenvalues = {
        "factor": range(1, whole.shape[1] + 1),
        "eigenvalue": parallel.eigenvalues,
        "chance": parallel.chance,
    }
    figure = plots.scree_and_loadings(parallel, found.loadings if found else None)
    section.parts += [
        Plot("statistics-item-factors", figure, "Eigenvalues against chance, and the items' loadings."),
        Table("statistics/item_eigenvalues", pd.DataFrame(eigenvalues), _COLUMNS, ""),
    ]
    section.methods.append(
        "The items' eigenvalues were compared with 1,000 draws of unrelated variables (Horn 1965)."
    )
    section.references.append(_HORN)
    if not found:
        return None
    for factor, loadings in found.loadings.items():
        strongest = loadings[loadings.abs().nlargest(_STRONGEST).index]
        named = some_of(f"{name} ({number(value, 2)})" for name, value in strongest.items())
        section.parts.append(f"{factor} loads most on {named}.")
    table = _long(found.loadings)
    pairs = _long(found.correlations).set_axis(["factor", "other_factor", "r"], axis=1)
    section.parts += [
        Table(
            "statistics/item_loadings",
            table.assign(uniqueness=table["variable"].map(found.uniqueness)),
            _COLUMNS,
            "",
        ),
        Table("statistics/item_factor_correlations", pairs, _COLUMNS, ""),
    ]
    if len(heywood := found.uniqueness.index[found.uniqueness <= LEAST_UNIQUENESS]):
        section.warnings.append(
            f"The item factors explain all of {some_of(heywood)}, a Heywood case. Try fewer."
        )
    elif not found.converged:
        section.warnings.append("The item factors did not converge. Try fewer.")
    how = (
        "as set beforehand"
        if settings.factor_count
        else "by the Cattell-Nelson-Gorsuch test within that limit"
    )
    section.methods.append(
        f"The number of item factors was {count}, {how}. They were fitted by maximum likelihood, rotated by "
        "oblimin and scored by regression."
    )
    section.libraries += ["scikit-learn", "statsmodels"]
    return found.scores


def add_confirmed_factors(section: Section, name: str, table: pd.DataFrame, sample: Sample) -> None:
    """`name` says what the columns are, such as `measures`."""
    models = explore_and_confirm(table, sample.wishes.statistics.seed)
    section.methods.append(
        f"Factors of the {name} were explored in three quarters of the people, up to the number that parallel "
        f"analysis allowed (Horn 1965). Loadings above {SALIENT:g} were confirmed in the rest by maximum "
        "likelihood, and the models were compared by BIC."
    )
    section.references.append(_HORN)
    if not models:
        section.parts.append(
            sentence := f"The {table.shape[1]} {name} share no factor, by parallel analysis."
        )
        section.findings.append(sentence)
        return
    fits = pd.DataFrame({"factors": count, **model.fit._asdict()} for count, model in models.items())
    shown = {"factors": "Factors", "status": "Status", "chi2": "χ²", "df": "df", "p": "p", "cfi": "CFI"}
    shown |= {"rmsea": "RMSEA", "bic": "BIC"}
    about = _COLUMNS | {"p": "The p value of the misfit."}
    section.parts.append(
        Table(f"statistics/{name}_confirmed", fits, about, "Fit among those held out.", shown)
    )
    section.libraries += ["scikit-learn", "statsmodels"]
    if not (sound := {count: model for count, model in models.items() if model.fit.status == "ok"}):
        section.findings.append(
            f"No factor model of the {name} held among those held out: {some_of(fits['status'])}."
        )
        return
    count, best = min(sound.items(), key=lambda pair: pair[1].fit.bic)
    section.findings.append(
        f"Among those held out, the best sound model of the {table.shape[1]} {name} has {counted(count, 'factor')}: "
        f"CFI {number(best.fit.cfi, 2)}, RMSEA {number(best.fit.rmsea, 3)}."
    )
    loadings, shown = _long(best.loadings).query("loading != 0"), {"factor": "Factor", "variable": "Variable"}
    caption = "The loadings of the best model."
    section.parts.append(
        Table(
            f"statistics/{name}_confirmed_loadings",
            loadings,
            _COLUMNS,
            caption,
            shown | {"loading": "Loading"},
        )
    )


def add_pls(section: Section, items: pd.DataFrame, outcomes: pd.DataFrame, sample: Sample) -> None:
    seed = sample.wishes.statistics.seed
    found = cross_validated_pls(items, outcomes, seed=seed)
    # Below zero, the mean alone would have done better.
    predicts = bool(found.p <= _ALPHA and found.held_out_r2 > 0)
    section.findings.append(
        sentence
        := f"By PLS with {counted(found.components, 'component')}, the {items.shape[1]:,} items predict "
        f"the measures of those held out {'better' if predicts else 'no better'} than chance: "
        f"R² = {number(found.held_out_r2, 3)}, {probability('p', found.p)}."
    )
    errors = pd.DataFrame(
        {"components": range(1, len(found.errors) + 1), "n": found.n, "error": found.errors}
    )
    errors.loc[found.components - 1, ["held_out_r2", "p"]] = found.held_out_r2, found.p
    about = _COLUMNS | {"p": "The share of shuffles of those held out that are predicted as well."}
    shown = {"components": "Components", "error": "Cross-validated error"}
    section.parts += [
        sentence,
        Table("statistics/pls", errors, about, "The mean alone has an error of 1.", shown, folded=True),
    ]
    section.methods.append(
        f"PLS predicted the standardised measures from the items, without covariates. Its components were chosen "
        f"by {FOLDS}-fold cross-validation in three quarters of the people, and it was tested in the rest against "
        "1,000 shuffles." + " Loadings have intervals from 1,000 resamples of people." * predicts
    )
    section.libraries.append("scikit-learn")
    if not predicts:
        return
    (loadings,) = sample.run(
        "Resampling the PLS", pls_loadings, [(items, outcomes, found.components, 1000, seed)]
    )
    assert not isinstance(loadings, InputError)
    first = loadings[loadings["component"] == 1].set_index("variable")
    first["significant"] = first["low_95"] * first["high_95"] > 0
    panes = {
        "Measures": first[first["side"] == "outcome"],
        "Strongest items": first[first["side"] == "predictor"],
    }
    panes["Strongest items"] = panes["Strongest items"].sort_values("loading", key=abs, ascending=False)[:20]
    caption = "The first component, with 95 % intervals. Filled: the interval excludes 0, without correction."
    section.parts += [
        Plot("statistics-pls", plots.intervals(panes, "loading", "Correlation with the component"), caption),
        Table("statistics/pls_loadings", loadings, _COLUMNS, ""),
    ]


def _long(loadings: pd.DataFrame) -> pd.DataFrame:
    return (
        loadings.rename_axis(index="variable")
        .reset_index()
        .melt("variable", var_name="factor", value_name="loading")
    )
