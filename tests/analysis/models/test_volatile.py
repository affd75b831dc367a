import numpy as np
import pandas as pd
import pytest

from trialrig.analysis import pipeline
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.volatile import FAMILY
from trialrig.config.errors import InputError

OUR_NAMES = {"sa2_0": "sigma2_0", "sa3_0": "sigma3_0", "kappa2": "kappa", "v_0": "value_0"}
OUR_NAMES |= {"mu": "eta", "vhat_1": "value_0", "h_1": "trace_0"}
HGF_BELIEFS = {"mu2": "mu2_after", "mu3": "mu3_after", "sa2": "sigma2_after", "sa3": "sigma3_after"}
HGF_COLUMNS = HGF_BELIEFS | {
    "muhat1": "belief",
    "muhat2": "mu2",
    "muhat3": "mu3",
    "da1": "delta1",
    "da2": "delta2",
}
HGF_COLUMNS |= {"sahat1": "irreducible_uncertainty", "epsi2": "epsilon2", "epsi3": "epsilon3_toolbox"}
RW_COLUMNS = {"vhat": "value", "da": "prediction_error"}


def dataset(**columns):
    return Dataset.of(pd.DataFrame({"participant": "1", **columns}), FAMILY)


def replayed(variant, data, **values):
    (model,) = find_models([f"volatile.{variant}"])
    (model,) = find_models(
        [model.name], {"volatile": {k: v for k, v in values.items() if k not in model.free}}
    )
    u = [prior.unbounded(values[name]) for name, prior in model.free.items()]
    return replay(model, data, np.tile(u, (len(data), 1)))


@pytest.fixture
def tapas(shared_data):
    return lambda name: pd.read_csv(shared_data / "tapas-reference" / f"{name}.csv")


@pytest.fixture
def trials(tapas):
    return Dataset.of(tapas("trials").rename(columns={"response": "choice"}), FAMILY)


@pytest.mark.parametrize("case", ["hgf3_a", "hgf3_b", "hgf3_c", "hgf2", "hgf3_mu3", "rw", "k1"])
def test_trajectories_match_the_toolbox(case, tapas, trials):
    rows = tapas("fixed_cases").query("case == @case and parameter not in ('rho2', 'rho3', 'kappa1', 'Rhat')")
    variant = rows["model"].iloc[0].replace("_", "-")
    values = {OUR_NAMES.get(row.parameter, row.parameter): row.value for row in rows.itertuples()}
    ours = replayed(variant, trials, **values).set_index(
        pd.MultiIndex.from_frame(trials.trials[["participant", "trial"]])
    )
    is_hgf = variant.startswith("hgf")
    theirs = tapas("trajectories_hgf" if is_hgf else "trajectories_rw_k1").query("case == @case")
    theirs = theirs.set_index(["participant", "trial"])
    shown = trials.trials.set_index(["participant", "trial"])["input"].notna().loc[theirs.index]
    columns = HGF_COLUMNS if is_hgf else RW_COLUMNS | ({"al": "learning_rate"} if case == "k1" else {})
    assert shown.sum() >= 320
    for name, our_name in (columns | {"loglik": "loglik"}).items():
        got = ours.loc[theirs.index, our_name][shown]
        np.testing.assert_allclose(got, theirs[name][shown], rtol=0, atol=1e-8, err_msg=name)
    totals = tapas("fixed_case_results").query("case == @case and status == 'ok'").set_index("participant")
    summed = ours["loglik"].groupby("participant").sum()[totals.index]
    np.testing.assert_allclose(summed, totals["loglik"], rtol=1e-10, atol=1e-8)


@pytest.mark.parametrize("variant", ["hgf3", "hgf2", "hgf3-mu3", "rw", "k1"])
def test_default_fits_reach_the_best_known_log_joint(variant, tapas, trials):
    (fit,) = fit_models(find_models([f"volatile.{variant}"]), trials, "map")
    known = tapas("fits").query("best_known == 1").set_index(["model", "participant"])
    known = known.loc[variant.replace("-", "_")].loc[trials.series["participant"]]
    gain = fit.log_joint - known["log_joint"].to_numpy()
    assert (gain > -0.001).all(), gain
    # The toolbox's Hessian is too coarse for the other two models' narrow peaks.
    if variant in ("hgf3", "hgf2", "rw"):
        np.testing.assert_allclose(fit.log_evidence, known["lme"], atol=0.1)


def test_five_trials_worked_out_independently():
    data = dataset(input=[1, 1, 0, 1, 0, 1], choice=[1, 1, 1, 0, 1, np.nan])
    hgf = replayed("hgf3", data, omega2=-2, omega3=-7, zeta=2)
    after_five = hgf.loc[5, ["mu2", "sigma2", "mu3", "sigma3"]].tolist()
    assert after_five == pytest.approx([-0.148935, 0.982438, 0.995114, 0.642691], abs=1e-6)
    assert hgf["loglik"].sum() == pytest.approx(-2.533813, abs=1e-6)
    assert hgf["learning_rate"].between(0, 1).all()
    assert hgf["epsilon3"][:5].tolist() == pytest.approx(np.diff(hgf["mu3"]))
    noisy = replayed("hgf3-mu3", data, omega2=-2, omega3=-7, mu3_0=1, sigma3_0=1)
    assert noisy["loglik"].sum() == pytest.approx(-3.256374, abs=1e-6)
    k1 = replayed("k1", data, eta=1, value_0=0.5, trace_0=0.005, zeta=48)
    assert k1.loc[5, "value"] == pytest.approx(0.387474, abs=1e-6)


def test_a_filter_that_breaks_down_has_no_likelihood(trials):
    (model,) = find_models(["volatile.hgf3"])
    loglik, _ = Likelihood(model, trials).over(np.array([1, 1]))(np.array([[[-3, -7, 1], [2, 2, 1]]], float))
    assert np.isfinite(loglik[0]).tolist() == [True, False]


def test_a_long_run_of_blue_does_not_round_the_value_to_certainty():
    data = dataset(input=[1] * 30, choice=[1] * 29 + [0])
    loglik = replayed("rw", data, alpha=0.9, zeta=1)["loglik"]
    assert loglik.iloc[-1] == pytest.approx(np.log(0.5 * 0.1**29))


def test_wins_stand_in_for_the_input():
    data = dataset(choice=[1, 1, 0, 0, np.nan], outcome=[1, 0, 1, 0, 0])
    assert data.fields["input"][:4].tolist() == [1, 0, 0, 1]
    assert data.fields["learned"].tolist() == [1, 1, 1, 1, 0]


def test_choices_alone_are_refused(write, tmp_path):
    table = write("log.csv", "participant,choice\n1,0\n1,1\n1,1\n")
    with pytest.raises(InputError, match="which option paid"):
        pipeline.fit(table, ["volatile.rw"], tmp_path / "out")
