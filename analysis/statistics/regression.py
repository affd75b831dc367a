"""Bayesian linear regression, and mixed models."""

import itertools
import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, stats

from trialrig.analysis.models.priors import Array
from trialrig.analysis.statistics.anova import BY, factors_of
from trialrig.analysis.statistics.covariates import (
    check_enough,
    complete,
    covariate_columns,
    linear_model,
    standardised,
    varies,
)
from trialrig.config.errors import InputError


def bayesian_regression(
    outcome: pd.Series, predictors: pd.DataFrame, covariates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each predictor: its standardised slope and 95 % credible interval, all entered together.

    Under the prior 1/variance the posterior is the t distribution of least squares, so nothing is sampled.
    `p` is twice the posterior probability of the other sign, which is also the classical p value.
    """
    from statsmodels.regression.linear_model import OLS

    people = complete(outcome, predictors, covariates)
    check_enough(len(people), 1 + predictors.shape[1])
    for name, values in (("it", outcome), *predictors.items()):
        if not varies(values[people]):
            raise InputError(f"people do not differ in {name}.")
    design = linear_model(
        standardised(predictors.loc[people]).to_numpy(), covariate_columns(covariates, people)
    )
    fit, at = OLS(standardised(outcome[people]).to_numpy(), design).fit(), slice(1, 1 + predictors.shape[1])
    low, high = fit.conf_int()[at].T
    columns = {
        "n": len(people),
        "slope": fit.params[at],
        "low_95": low,
        "high_95": high,
        "p": fit.pvalues[at],
    }
    return pd.DataFrame({"predictor": predictors.columns, **columns})


def mixed_model(
    cells: pd.DataFrame, predictor: pd.Series, covariates: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each coefficient of `value ~ predictor * factors + covariates + (1 | person)`, by REML.

    `cells` is as for `mixed_anova`, but a person may lack some. A numeric predictor is standardised. Each
    factor's last level is its reference, as is the last in sorted order of a predictor that is text. Standard
    errors come from leaving out each person in turn, since a random intercept alone is too sure of effects
    that vary between people.
    """
    people = complete(cells.notna().any(axis=1).where(lambda some: some), predictor, covariates)
    given, name = predictor[people], str(predictor.name)
    if given.nunique() < 2:
        raise InputError(f"it needs people who differ in {name}.")
    person, cell = np.nonzero(cells.loc[people].notna().to_numpy())
    y = cells.loc[people].to_numpy(float)[person, cell]
    if pd.api.types.is_numeric_dtype(given):
        terms = [{name: standardised(given).to_numpy()[person]}]
    else:
        terms = [_against_last(name, given.to_numpy()[person], sorted(given.unique()))]
    for factor, levels in factors_of(cells).items():
        terms.append(_against_last(factor, cells.columns.get_level_values(factor).to_numpy()[cell], levels))
    columns = {
        BY.join(label for label, _ in parts): math.prod(values for _, values in parts)
        for size in range(1, len(terms) + 1)
        for chosen in itertools.combinations(terms, size)
        for parts in itertools.product(*(term.items() for term in chosen))
    }
    others = covariate_columns(covariates, people)
    between = 1 + len(terms[0]) + others.shape[1]
    check_enough(len(people), between)
    design = linear_model(np.column_stack(list(columns.values())), others[person])
    if not varies(y):
        raise InputError("people do not differ in it.")
    estimate, se = (values[1 : 1 + len(columns)] for values in _random_intercept(y, design, person))
    # Such as the mean of shares that sum to 1: only rounding is left to test.
    tested, df = se > 1e-9 * np.abs(y).max(), len(people) - between
    if not tested.any():
        raise InputError("people do not differ in it.")
    estimate, se = estimate[tested], se[tested]
    margin = stats.t.isf(0.025, df) * se
    found = {"estimate": estimate, "low_95": estimate - margin, "high_95": estimate + margin}
    p = 2 * stats.t.sf(np.abs(estimate / se), df)
    return pd.DataFrame({"term": np.array(list(columns))[tested], "n": len(people), **found, "p": p})


def _against_last(name: str, values: NDArray[np.str_], levels: list[str]) -> dict[str, Array]:
    """Centred, so that the other terms are averages over this factor and not effects at its last level."""
    return {
        f"{name} ({level} \N{MINUS SIGN} {levels[-1]})": (values == level) - 1 / len(levels)
        for level in levels[:-1]
    }


def _random_intercept(y: Array, design: Array, person: NDArray[np.intp]) -> tuple[Array, Array]:
    """The fixed effects and their jackknife errors. `person` counts up from 0.

    statsmodels' MixedLM gives the same effects, but has no robust errors and loops over people in Python.
    """
    both, counts = np.column_stack([design, y]), np.bincount(person)
    starts = np.cumsum(counts) - counts
    sums, products = np.add.reduceat(both, starts), both.T @ both

    def whitened(log_ratio: float) -> tuple[Array, Array]:
        shares = 1 / (counts + math.exp(-log_ratio))
        return products - sums.T @ (sums * shares[:, None]), shares

    def deviance(log_ratio: float) -> float:
        moments = whitened(log_ratio)[0]
        fixed, whole = np.linalg.slogdet(moments[:-1, :-1])[1], np.linalg.slogdet(moments)[1]
        spread = np.log1p(counts * math.exp(log_ratio)).sum()
        return float((len(y) - design.shape[1]) * (whole - fixed) + fixed + spread)

    moments, shares = whitened(optimize.minimize_scalar(deviance, bounds=(-15, 15)).x)
    estimate, moves = np.linalg.solve(moments[:-1, :-1], moments[:-1, -1]), []
    for rows, total, share in zip(np.split(both, starts[1:]), sums, shares, strict=True):
        rest = moments - rows.T @ rows + share * np.outer(total, total)
        # Someone alone in a covariate's level takes that column with them.
        pull = rest[:-1, -1] - rest[:-1, :-1] @ estimate
        moves.append(np.linalg.solve(rest[:-1, :-1] + 1e-9 * np.diag(np.diag(moments)[:-1]), pull))
    return estimate.astype(float), np.sqrt((len(counts) - 1) * np.mean(np.square(moves), axis=0))
