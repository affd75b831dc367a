"""Parts of the tables of results, as the page shows them."""

import pandas as pd

from trialrig.analysis.report.sections import Table

# By the name of a table's file: the columns to show, with their headings.
_SHOWN = {
    "comparison": {
        "model": "Model",
        "n_parameters": "Parameters",
        "loglik": "Log likelihood",
        "aic": "AIC",
        "bic": "BIC",
        "pseudo_r2": "Pseudo-r²",
        "log_evidence": "Log evidence",
        "best_for": "Best for",
    },
    "selection": {
        "sample": "Sample",
        "among": "Among",
        "candidate": "Candidate",
        "frequency": "Frequency",
        "exceedance": "Exceedance",
        "protected_exceedance": "Protected",
    },
    "hierarchical": {
        "model": "Model",
        "elpd_loo": "PSIS-LOO",
        "loo_gap": "Gap",
        "loo_gap_se": "SE",
        "waic": "WAIC",
        "bridge_log_evidence": "Bridge log evidence",
        "bridge_error": "Error",
        "probability": "Probability",
        "max_r_hat": "R-hat",
        "min_ess": "ESS",
        "divergences": "Divergent",
    },
    "group_estimates": {
        "variable": "Variable",
        "of": "Of",
        "estimate": "Mean",
        "low_95": "2.5 %",
        "high_95": "97.5 %",
        "r_hat": "R-hat",
        "ess_bulk": "ESS",
    },
    "contrasts": {
        "parameter": "Parameter",
        "contrast": "Contrast",
        "estimate": "Mean",
        "hdi_low_95": "95 % from",
        "hdi_high_95": "to",
        "excludes_zero": "Widest that excludes 0 (%)",
    },
    "correlations": {
        "parameter": "Parameter",
        "measure": "Measure",
        "condition": "Condition",
        "n": "n",
        "r": "r",
        "q": "q",
    },
    "recovery": {
        "parameter": "Parameter",
        "n": "n",
        "bias": "Bias",
        "coverage_95": "95 % coverage",
        "recovery_r": "Recovery r",
        "recovery": "Recovery",
    },
    "predictive": {
        "measure": "Measure",
        "n": "n",
        "observed": "Observed",
        "simulated": "Simulated",
        "difference_se": "SE of the difference",
        "spearman": "Spearman's r",
    },
}


def excerpt(name: str, rows: pd.DataFrame, caption: str, folded: bool = False) -> Table:
    shown = {
        column: heading
        for column, heading in _SHOWN[name].items()
        if column in rows and rows[column].notna().any()
    }
    return Table(name, rows, {}, caption, shown, excerpt=True, folded=folded)


def of_model(table: pd.DataFrame, model: str) -> pd.DataFrame:
    return table[table["model"] == model] if len(table) else table


def by_data(table: pd.DataFrame) -> list[pd.DataFrame]:
    """The parts of a ranking that compare models of the same data."""
    return [part for _, part in table.groupby("explains", sort=False)] if len(table) else []
