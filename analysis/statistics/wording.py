"""Words that the reports of groups and of symptoms share."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from trialrig.analysis.report.numbers import number, some_of
from trialrig.analysis.statistics.effects import FDR, adaptive_fdr

BENJAMINI = (
    "Benjamini, Y., Krieger, A. M., & Yekutieli, D. (2006). Adaptive linear step-up procedures that control "
    "the false discovery rate. Biometrika, 93, 491-507."
)
CORRECTION = f"the adaptive false discovery rate at {FDR:g} (Benjamini et al. 2006)"
COLUMNS = {
    "source": "The task or model that the measure comes from.",
    "measure": "What was measured or estimated for each person.",
    "n": "People in this test.",
    "low_95": "The lower end of the 95 % interval.",
    "high_95": "The upper end of the 95 % interval.",
    "p": "The two-sided p value, before correction for the number of tests.",
    "q": f"The p value adjusted within its family by {CORRECTION}.",
    "significant": f"1 if q is at most {FDR:g}.",
    "p_fdr": "The largest significant p value in this test's family.",
}


def corrected(tests: pd.DataFrame, families: pd.Series) -> pd.DataFrame:
    """Adds `q`, `significant` and `p_fdr`. A test whose family is missing is not counted."""
    tests = tests.assign(q=float("nan"), significant=False, p_fdr=float("nan"))
    for _, part in tests.groupby(families):
        found = adaptive_fdr(part["p"])
        for name, values in (("q", found.q), ("significant", found.significant), ("p_fdr", found.threshold)):
            tests.loc[part.index, name] = values
    return tests


def probability(name: str, value: float) -> str:
    return f"{name} < 0.001" if value < 0.001 else f"{name} = {number(value, 3)}"


def interval(estimate: float, low: float, high: float, decimals: int | None = 2) -> str:
    return f"{number(estimate, decimals)} [{number(low, decimals)}, {number(high, decimals)}]"


def not_done(what: str, failures: Iterable[tuple[str, Exception]]) -> list[str]:
    """One sentence for each reason."""
    by_reason = defaultdict(list)
    for name, failure in failures:
        by_reason[str(failure)].append(name)
    return [f"{what} for {some_of(names)}: {reason}" for reason, names in by_reason.items()]


def adjusted_for(covariates: pd.DataFrame | None) -> str:
    if covariates is None:
        return ""
    kinds = {True: "linear", False: "categories"}
    named = (
        f"{name} ({kinds[pd.api.types.is_numeric_dtype(values)]})" for name, values in covariates.items()
    )
    return f", adjusted for {', '.join(named)}"
