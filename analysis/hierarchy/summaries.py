"""What is read from the draws: ArviZ data, convergence, contrasts and predictive scores."""

import warnings
from typing import Any, NamedTuple

import arviz
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import special

from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.posterior import Parts
from trialrig.analysis.hierarchy.sampling import Chains
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Array

LARGEST_R_HAT, SMALLEST_ESS, MOST_DIVERGENT = 1.01, 400, 0.01
HDI_PERCENTS = (75, 80, 85, 90, 95)
_DRAWS_FOR_LOO = 1000


def variables(chains: Chains, parts: Parts) -> dict[str, Array]:
    """[chain, draw, ...]: means and people's values in their own units; spreads and slopes on the unbounded scale."""
    posterior = chains.posterior
    model, layout, cells = posterior.likelihood.model, posterior.layout, len(posterior.design.cells)
    found = {f"mean_{name}": v for name, v in model.natural(parts.coefficients[:, :cells]).items()}
    for k in layout.parameters[layout.columns == cells]:
        found[f"slope_{list(model.free)[k]}"] = parts.coefficients[:, cells, k]
    found |= dict(zip(posterior.spread_names, parts.spreads.T, strict=True)) | model.natural(parts.u)
    return {name: values.reshape(*chains.x.shape[:2], *values.shape[1:]) for name, values in found.items()}


def inference_data(
    draws: dict[str, Array],
    sample_stats: dict[str, Array],
    model: Model,
    design: Design,
    series: pd.DataFrame,
) -> Any:
    return arviz.from_dict(
        {"posterior": draws, "sample_stats": sample_stats},
        coords={"cell": design.labels, "series": [", ".join(map(str, keys)) for keys in series.to_numpy()]},
        dims={f"mean_{name}": ["cell"] for name in model.free} | {name: ["series"] for name in model.free},
    )


def summarise(data: Any) -> pd.DataFrame:
    """A row for each variable of each cell or series, with its diagnostics."""
    rows = []
    for name, variable in data.posterior.items():
        labels = variable[variable.dims[2]].to_numpy() if variable.ndim > 2 else [""]
        for label, draws in zip(labels, np.moveaxis(np.atleast_3d(variable.to_numpy()), 2, 0), strict=True):
            low, high = np.quantile(draws, [0.025, 0.975])
            rows.append(
                {"variable": name, "of": label, "estimate": draws.mean(), "se": draws.std()}
                | {"low_95": low, "high_95": high, "r_hat": float(array_stats.rhat(draws))}
                | {
                    "ess_bulk": float(array_stats.ess(draws)),
                    "ess_tail": float(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))),
                }
            )
    return pd.DataFrame(rows)


class Convergence(NamedTuple):
    """The worst of a fit's diagnostics."""

    r_hat: float
    ess: float
    divergences: int
    draws: int

    @classmethod
    def of(cls, summary: pd.DataFrame, diverging: Array) -> Convergence:
        ess = summary[["ess_bulk", "ess_tail"]].to_numpy().min()
        return cls(summary["r_hat"].max(skipna=False), ess, int(diverging.sum()), diverging.size)

    @property
    def doubts(self) -> list[str]:
        """Why these chains have not converged. Comparisons are written so that NaN fails them."""
        r_hat, ess, divergences, draws = self
        checks = {
            f"R-hat reaches {r_hat:.3f} (limit {LARGEST_R_HAT})": r_hat <= LARGEST_R_HAT,
            f"the effective sample size falls to {ess:.0f} (limit {SMALLEST_ESS})": ess >= SMALLEST_ESS,
            f"{divergences} of {draws} draws diverged": divergences <= MOST_DIVERGENT * draws,
        }
        return [text for text, passed in checks.items() if not passed]


def contrasts(data: Any, design: Design, parameters: list[str], converged: bool) -> pd.DataFrame:
    """Differences between cells' means, and the score's slopes, with nested highest-density intervals."""
    rows = []
    for name in parameters:
        means = data.posterior[f"mean_{name}"].to_numpy().reshape(-1, len(design.cells))
        effects = {
            f"{design.labels[a]} minus {design.labels[b]}": means[:, a] - means[:, b]
            for a, b in design.pairs()
        }
        if f"slope_{name}" in data.posterior:
            effects["slope on the score"] = data.posterior[f"slope_{name}"].to_numpy().ravel()
        for contrast, draws in effects.items():
            row, widest = {"parameter": name, "contrast": contrast, "estimate": draws.mean()}, 0
            for percent in HDI_PERCENTS:
                low, high = array_stats.hdi(draws, percent / 100)
                row |= {f"hdi_low_{percent}": low, f"hdi_high_{percent}": high}
                widest = percent if low * high > 0 else widest
            rows.append(row | {"excludes_zero": widest if converged else np.nan})
    return pd.DataFrame(rows)


class Pointwise(NamedTuple):
    """Expected log predictive densities of each scored trial, and how far PSIS can be trusted there."""

    loo: Array
    waic: Array
    pareto_k: Array


def pointwise(likelihood: Likelihood, u: Array) -> Pointwise:
    """From draws [draw, series, parameter]. One series at a time bounds the memory."""
    thinned, parts = u[:: max(len(u) // _DRAWS_FOR_LOO, 1)], []
    for series in np.flatnonzero(likelihood.rows.scored_counts):
        loglik = likelihood.by_trial(series, thinned[:, series]).T.copy()
        # A trial that no parameter bears on, such as a first choice, has only rounding errors for a tail.
        flat = np.ptp(loglik, axis=1) < 1e-6
        with warnings.catch_warnings(action="ignore"):
            # It negates the log likelihoods itself.
            weights, pareto_k = array_stats.psislw(loglik)
        unsmoothed = flat | np.isnan(weights).any(axis=1) | np.isnan(pareto_k)
        weights[unsmoothed] = special.log_softmax(-loglik, axis=1)[unsmoothed]
        pareto_k = np.where(flat, 0.0, np.where(unsmoothed, np.inf, pareto_k))
        fitted = special.logsumexp(loglik, axis=1) - np.log(len(thinned))
        parts.append((special.logsumexp(weights + loglik, axis=1), fitted - loglik.var(axis=1), pareto_k))
    return Pointwise(*map(np.concatenate, zip(*parts, strict=True)))
