"""Random-effects model selection: people may differ in which model they follow (Stephan et al., 2009)."""

import numpy as np
import pandas as pd
from scipy import special

from trialrig.analysis.models.priors import Array

_QUANTILES = (np.arange(4000) + 0.5) / 4000


def select(evidence: pd.DataFrame) -> pd.DataFrame:
    """From log evidences [participant, candidate] to a row for each candidate."""
    logs = evidence.to_numpy(float)
    logs = logs - logs.max(axis=1, keepdims=True)
    counts = np.ones(logs.shape[1])
    for _ in range(10_000):
        shares = special.softmax(logs + special.digamma(counts), axis=1)
        counts, before = 1 + shares.sum(axis=0), counts
        if np.abs(counts - before).max() < 1e-6:
            break
    exceedance = _exceedance(counts)
    # The risk that all candidates are equally frequent (Rigoux et al., 2014), from the two free energies.
    if_equal = (special.logsumexp(logs, axis=1) - np.log(len(counts))).sum()
    log_beta = special.gammaln(counts).sum() - special.gammaln(counts.sum()) + special.gammaln(len(counts))
    risk = special.expit(if_equal - ((shares * logs).sum() + special.entr(shares).sum() + log_beta))
    return pd.DataFrame(
        {
            "candidate": evidence.columns,
            "frequency": counts / counts.sum(),
            "exceedance": exceedance,
            "protected_exceedance": (1 - risk) * exceedance + risk / len(counts),
        }
    )


def _exceedance(counts: Array) -> Array:
    """The chance that each of these gamma variables is the largest, over slices of the largest's range."""
    edges = np.concatenate([[0], special.gammaincinv(counts.max(), _QUANTILES), [np.inf]])
    edges = np.unique([*edges, *np.linspace(0, 1, 1000) * (3 * edges[-2] + 20)])
    below = special.gammainc(counts[:, None], edges)
    middles = (below[:, 1:] + below[:, :-1]) / 2
    chances = [(np.diff(below[k]) * np.delete(middles, k, 0).prod(axis=0)).sum() for k in range(len(counts))]
    return np.asarray(np.array(chances) / sum(chances))


def selection(evidence: pd.DataFrame, classes: pd.Series, groups: pd.Series | None) -> pd.DataFrame:
    """Among all models, among their `classes`, and within the winning class; pooled and for each group."""
    contests = {"models": evidence}
    if 1 < classes.nunique() < len(classes):
        by_class = pd.DataFrame(
            {
                name: special.logsumexp(evidence[members.index].to_numpy(), axis=1) - np.log(len(members))
                for name, members in classes.groupby(classes, sort=False)
            },
            evidence.index,
        )
        winner = by_class.columns[select(by_class)["frequency"].argmax()]
        contests |= {"classes": by_class, f"models of {winner}": evidence[classes.index[classes == winner]]}
    samples = {"everyone": evidence.index}
    if groups is not None and groups.nunique() > 1:
        samples |= {f"group {name}": rows for name, rows in evidence.groupby(groups).groups.items()}
    tables = [
        select(table.loc[people]).assign(among=among, sample=sample)
        for sample, people in samples.items()
        for among, table in contests.items()
        if table.shape[1] > 1
    ]
    table = pd.concat(tables, ignore_index=True)
    return table[["sample", "among", *table.columns[:-2]]]
