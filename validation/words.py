"""The diffusion model on Ratcliff and Rouder's (1998) and Cavanagh et al.'s (2011) data."""

from pathlib import Path

import pandas as pd

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import Fit, fit_models
from trialrig.analysis.models.catalogue import families, find_models

TITLE = "Diffusion model"
# The likelihood at rtdists' own estimates, integrated more finely than rtdists did.
_RR98_FINER = {
    ("jf", "accuracy"): -1300.839,
    ("jf", "speed"): 3200.511,
    ("kr", "accuracy"): -1228.334,
    ("kr", "speed"): 3489.195,
}


def _fit(trials: pd.DataFrame, names: list[str], settings: dict[str, float]) -> tuple[Dataset, list[Fit]]:
    coded, models = families()["words"].prepare(trials, find_models(names, {"words": settings}))
    dataset = Dataset.of(coded, families()["words"])
    return dataset, fit_models(models, dataset, "ml")


def rr98_rows(shared_data: Path) -> list[tuple[str, str, str, bool]]:
    trials = pd.read_csv(shared_data / "rr98/trials.csv").query("not outlier")
    trials = trials.assign(stimulus=pd.cut(trials["strength"], [-1, 10, 13, 16, 19, 32], labels=False) + 1)
    trials = trials.rename(columns={"id": "participant", "instruction": "condition", "response": "choice"})
    dataset, (fit,) = _fit(trials, ["words.ddm"], {"st_share": 0.0})
    published = pd.read_csv(shared_data / "rr98/rtdists_fits.csv", index_col=[0, 1])["neg_loglik"]
    return [
        (
            f"rr98 {' '.join(key)}, log likelihood (rtdists)",
            f"{-published[key]:.2f}",
            f"{ours:.2f}",
            bool(reached),
        )
        for key, ours in zip(dataset.series.itertuples(index=False, name=None), fit.loglik, strict=True)
        for reached in [_RR98_FINER[key] - 0.002 < ours < _RR98_FINER[key] + 25]
    ]


def cavanagh_rows(shared_data: Path) -> list[tuple[str, str, str, bool]]:
    trials = pd.read_csv(shared_data / "cavanagh/cavanagh_theta_nn.csv")
    trials = trials.rename(columns={"subj_idx": "participant", "stim": "stimulus", "response": "choice"})
    # The model of HDDM's tutorial: an unbiased start, and no variation between trials.
    plain = {"zr": 0.5, "sv": 0.0, "sz_share": 0.0, "st_share": 0.0}
    dataset, (each, one) = _fit(trials, ["words.ddm", "words.ddm-one-drift"], plain)
    gap = 2 * (each.loglik - one.loglik).sum() - 2 * 2 * len(dataset)
    drifts = each.model.natural(each.u)
    hard, easy = drifts["v_ll"].mean(), drifts["v_wl"].mean()
    return [
        ("Cavanagh, lead of a drift per stimulus (HDDM)", "187 in DIC", f"{gap:.0f} in AIC", bool(gap > 100)),
        ("Cavanagh, mean drift", "LL below WL", f"{hard:.2f} and {easy:.2f}", bool(hard < easy)),
    ]


def rows(shared_data: Path) -> list[tuple[str, str, str, bool]]:
    return rr98_rows(shared_data) + cavanagh_rows(shared_data)
