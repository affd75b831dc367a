import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from support.engine import plan_from
from support.players import logs, simulated
from trialrig.analysis import pipeline
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.players import make_players
from trialrig.analysis.models.wheel import FAMILY
from trialrig.analysis.models.wheel.divergence import StudentT, student_t_kl
from trialrig.analysis.readers.studies import as_roles
from trialrig.config.errors import InputError

BASELINE = {"n0": 2, "k0": 1, "xi0": 30, "psi0": math.sqrt(1800), "memory": 1, "tau": 0.1}
ONE_WHEEL = {"risk": 0, "width": 0, "choice": 1, "angle": [60, -20, 100, 5]}
PRACTICE = "steps: {wheel: {task: wheel, shocks: false}}"
MODELS = find_models(["wheel"])


def replayed(variant, columns, settings=None, **values):
    (model,) = find_models([f"wheel.{variant}"], {"wheel": (settings or {}) | values})
    dataset = Dataset.of(pd.DataFrame({"participant": "1", **columns}), FAMILY)
    return replay(model, dataset, np.empty((1, 0)))


@pytest.fixture(scope="module")
def played():
    plans = [plan_from(PRACTICE, seed=seed) for seed in range(2)]
    trials = pd.concat(logs(simulated(plan), "wheel").assign(participant=str(plan.seed)) for plan in plans)
    return Dataset.of(as_roles(trials, FAMILY), FAMILY)


def test_the_rows_have_the_parameter_counts_of_the_thesis():
    bayesian = [6, 7, 7, 8, *[8, 9, 9, 10] * 4, 10, 11, 11, 12]
    assert [len(model.free) for model in MODELS] == [*bayesian, 3, 4, 5, 4, 4, 5, 5, 6, 3, 4, 4, 5]
    assert (MODELS[2].name, MODELS[30].name) == ("wheel.bayes-shared-bias", "wheel.assoc-outcome-bias-boost")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, [0.2764, 0.1361, 0.3003, 0.2112]),
        ({"update": "as_printed"}, [0.2764, 0.1208, 0.2561, 0.1546]),
        ({"memory": 0.9}, [0.2764, 0.1361, 0.3129, 0.2099]),
    ],
)
def test_shock_probabilities_worked_out_independently(changes, expected):
    table = replayed("bayes-shared", ONE_WHEEL, BASELINE | changes)
    assert table["p_shock"].tolist() == pytest.approx(expected, abs=5e-5)
    assert table["prediction"].tolist() == pytest.approx(
        special.expit((0.25 - np.array(expected)) / 0.1), abs=2e-4
    )


def test_perfect_memory_gives_the_batch_posterior_and_its_divergence():
    table = replayed("bayes-shared", ONE_WHEEL, BASELINE)
    assert table.loc[3, ["n", "k", "xi", "psi2"]].tolist() == pytest.approx([5, 4, 42.5, 9475])
    assert table.loc[0, ["kl", "kl_bernoulli"]].tolist() == pytest.approx([0.1043, 0.0567], abs=5e-5)


@pytest.mark.parametrize(
    ("after", "before"),
    [
        ((80, 5, 51), (-30, 0.3, 50)),
        ((80, 0.5, 51), (-30, 0.3, 50)),
        ((10, 900, 1.1), (0, 9000, 0.1)),
        ((31, 30, 40), (30, 30, 39)),
    ],
)
def test_the_divergence_holds_in_the_corners_of_the_parameters_ranges(after, before):
    p, q = (stats.t(df, centre, scale) for centre, scale, df in (after, before))

    def integrand(u):
        x = after[0] + after[1] * math.sinh(u)
        return p.pdf(x) * (p.logpdf(x) - q.logpdf(x)) * after[1] * math.cosh(u)

    peaks = [0, math.asinh((before[0] - after[0]) / after[1])]
    expected, _ = integrate.quad(integrand, -25, 25, points=peaks, limit=200, epsrel=1e-6)
    assert student_t_kl(StudentT(*after), StudentT(*before)) == pytest.approx(expected, rel=1e-3)


def test_each_wheel_learns_from_its_own_spins_chosen_or_not():
    columns = {"risk": [0, 1, 0, 1, 0], "width": [0, 0, 1, 1, 0], "angle": [60, -9, -9, -9, 5]}
    table = replayed("bayes-shared", columns | {"choice": [np.nan, 0, 0, 0, 1]}, BASELINE | {"memory": 0.5})
    assert table["p_shock"].tolist() == pytest.approx([0.2764] * 4 + [0.1361], abs=5e-5)
    assert table["loglik"].notna().tolist() == [False, True, True, True, True]


def test_biases_offers_and_separate_baselines():
    columns = {
        "risk": 0,
        "width": [0, 1, 0, 1],
        "choice": 1,
        "angle": 60,
        "decline_risk": [0.25, 0.25, 0.1, 0.25],
    }
    values = {
        "xi0_wide": 30,
        "xi0_narrow": 60,
        "k0_wide": 1,
        "k0_narrow": 3,
        "initial_bias": -0.2,
        "gamble_bias": 0.05,
    }
    shared = {name: BASELINE[name] for name in ("n0", "psi0", "memory", "tau")}
    table = replayed("bayes-mean-initial-bias", columns, shared | values)
    narrow = stats.t.cdf(-60 / math.sqrt(1800 * 5 / (4 * 3)), 3)
    logits = [-2, -2, (0.1 - 0.1361 + 0.05) / 0.1, (0.25 - narrow + 0.05) / 0.1]
    assert special.logit(table["prediction"]).tolist() == pytest.approx(logits, abs=1e-3)


@pytest.mark.parametrize(("boost", "sign"), [("gamble", 1), ("correct", -1)])
def test_associative_values_by_hand(boost, sign):
    columns = {
        "risk": 1,
        "width": [1, 1, 1, 0],
        "choice": 0,
        "angle": [-5, 5, 5, 5],
        "decline_risk": [0.25, 0.25, 0.1, 0.25],
    }
    values = {
        "rate_shock": 0.5,
        "rate_relief": 0.25,
        "tau": 2,
        "q0": 0.2,
        "gamble_bias": 0.1,
        "certainty_boost": 0.3,
    }
    table = replayed("assoc-outcome-q0-bias-boost", columns, {"boost": boost}, **values)
    assert table["value"].tolist() == pytest.approx([0.2, -0.4, -0.05, 0.2])
    advantages = np.array([-0.2, -0.8, -0.75, -0.2]) + sign * np.array([0.3, 0.3, 0.3, 0])
    assert special.logit(table["prediction"]).tolist() == pytest.approx(advantages / 2)


def test_rates_by_width():
    columns = {"risk": 0, "width": [0, 1, 0, 1], "choice": 0, "angle": [-5, 5, 5, 5]}
    table = replayed("assoc-width", columns, rate_wide=0.1, rate_narrow=0.7, tau=1)
    assert table["value"].tolist() == pytest.approx([0, 0, -0.1, 0.7])


def test_the_kernel_gives_each_trials_likelihood_in_its_place_across_gaps_and_restarts(played):
    trials = played.trials.assign(restart=played.trials.index == 70)
    trials.loc[[0, 5, 70], "risk"] = np.nan
    trials.loc[[8, 9], "angle"] = np.nan
    # One person has no trial that can be used, and one has met a single wheel.
    trials = pd.concat([trials[:1].assign(participant="none"), trials[1:2].assign(participant="one"), trials])
    dataset, model = Dataset.of(trials, FAMILY), MODELS[23]
    u = model.centre() + model.scatter(np.random.default_rng(0), 4)
    likelihood = Likelihood(model, dataset)
    by_trial = np.hstack([likelihood.by_trial(series, u[None, series])[0] for series in range(4)])
    np.testing.assert_allclose(by_trial, replay(model, dataset, u)["loglik"].dropna(), atol=1e-9)


def test_the_declared_nesting():
    nests = {model.name[6:]: {name[6:] for name in model.nests} for model in MODELS}
    assert nests["bayes-shared"] == nests["bayes-shared-initial"] == nests["assoc-width"] == set()
    assert nests["bayes-mean-initial-bias"] == {"bayes-shared-initial-bias", "bayes-mean-initial"}
    assert nests["bayes-full"] == {"bayes-mean", "bayes-uncertainty", "bayes-scale", "bayes-location"}
    assert nests["assoc-outcome-q0-bias"] == {"assoc-outcome-q0", "assoc-outcome-bias"}


def test_no_model_fits_worse_than_one_that_it_contains(played):
    fits = {fit.model.name: fit for fit in fit_models(MODELS, played, "ml", starts=2)}
    for fit in fits.values():
        assert fit.n_trials.tolist() == [160, 160]
        for inner in fit.model.nests:
            assert (fit.loglik >= fits[inner].loglik - 1e-6).all(), (fit.model.name, inner)
    for seed, fitted in enumerate(fits["wheel.bayes-shared-bias"].loglik):
        truth = make_players(plan_from(PRACTICE, seed=seed))["wheel"].values
        own = played.trials.query(f"participant == '{seed}'")
        assert fitted > replayed("bayes-shared-bias", own, truth)["loglik"].sum()


def test_simulated_choices_follow_the_probabilities_that_the_likelihood_gives_them():
    tables = []
    for seed in range(10):
        plan = plan_from(PRACTICE, seed=seed)
        trials = as_roles(logs(simulated(plan), "wheel"), FAMILY)
        replay_at_truth = replayed("bayes-shared-bias", trials, make_players(plan)["wheel"].values)
        tables.append(replay_at_truth.assign(choice=trials["choice"]).dropna(subset="choice"))
    table = pd.concat(tables)
    line = stats.linregress(table["prediction"], table["choice"])
    assert line.stderr < 0.05
    assert line.slope == pytest.approx(1, abs=3 * line.stderr)


@pytest.mark.parametrize(("row", "message"), [("20,25", "not 25"), ("270,0.25", "not 270")])
def test_percentages_and_compass_angles_are_refused(write, tmp_path, row, message):
    table = write(
        "log.csv",
        f"participant,choice,risk,width,angle,decline_risk\n1,gamble,low,wide,{row}\n1,decline,high,narrow,-4,0.25\n",
    )
    with pytest.raises(InputError, match=message):
        pipeline.fit(table, ["wheel.assoc-width"], tmp_path / "out")
