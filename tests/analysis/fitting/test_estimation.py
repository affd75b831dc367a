import numpy as np
import pytest
from scipy import optimize, stats

from support.fitting import LINE, line_data, reversal_trials
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.results import estimates_of, scores


def fitted(trials, method, names=("reversal",)):
    dataset = Dataset.of(trials, families()["reversal"])
    return dataset, fit_models(find_models(names), dataset, method)


def test_evidence_modes_and_standard_errors_match_the_closed_form():
    data = line_data(3, 12)
    (by_map,), (by_ml,) = (fit_models([LINE], data, method) for method in ("map", "ml"))
    mean, covariance = np.array([1, 0]), np.diag([4, 0.25])
    for i, (_, own) in enumerate(data.trials.groupby("participant")):
        x, y = np.column_stack([np.ones(12), own["x"]]), own["y"].to_numpy()
        marginal = stats.multivariate_normal(x @ mean, x @ covariance @ x.T + np.eye(12))
        assert by_map.log_evidence[i] == pytest.approx(marginal.logpdf(y), abs=1e-6)
        posterior = np.linalg.inv(x.T @ x + np.linalg.inv(covariance))
        np.testing.assert_allclose(by_map.covariance[i], posterior, atol=1e-7)
        np.testing.assert_allclose(
            by_map.u[i], posterior @ (x.T @ y + np.linalg.solve(covariance, mean)), atol=1e-4
        )
        np.testing.assert_allclose(by_ml.u[i], np.linalg.lstsq(x, y)[0], atol=1e-4)
        errors = estimates_of(by_ml, data).query("participant == @own.participant.iloc[0]")["se"]
        np.testing.assert_allclose(errors, np.sqrt(np.diag(np.linalg.inv(x.T @ x))), rtol=1e-6)


def test_ml_keeps_the_map_evidence_and_no_model_fits_worse_than_one_nested_in_it():
    trials = reversal_trials([60] * 30, sticky=0.5)
    (_, by_map), (_, by_ml) = fitted(trials, "map"), fitted(trials, "ml")
    for one, other in zip(by_map, by_ml, strict=True):
        np.testing.assert_array_equal(one.log_evidence, other.log_evidence)
        assert (other.loglik >= one.loglik - 1e-9).all()
    plain, both, one_rate, _ = by_ml
    assert (both.loglik >= np.maximum(plain.loglik, one_rate.loglik) - 1e-6).all()


def test_the_search_reaches_what_a_global_optimiser_finds():
    dataset, (fit,) = fitted(reversal_trials([80] * 4, seed=3), "map", ["reversal.ewa"])
    for series in range(4):
        score = Likelihood(fit.model, dataset).over(np.array([series]), with_prior=True)
        best = optimize.differential_evolution(
            lambda u, score=score: -score(u.T[:, None])[0][:, 0],
            [(-6, 6)] * 3,
            vectorized=True,
            updating="deferred",
            tol=1e-7,
            polish=False,
            rng=0,
        )
        assert fit.log_joint[series] == pytest.approx(-best.fun, abs=1e-4)


def test_a_fit_does_not_depend_on_who_else_is_fitted():
    trials = reversal_trials(range(40, 70))
    (_, together), (_, alone) = fitted(trials, "map"), fitted(trials[trials["participant"] == "p7"], "map")
    for one, other in zip(together, alone, strict=True):
        np.testing.assert_allclose(one.u[7], other.u[0], atol=1e-9)


def test_choices_with_no_outcome_give_no_estimates():
    trials = reversal_trials([60, 60])
    trials.loc[trials["participant"] == "p1", "outcome"] = np.nan
    _, (fit,) = fitted(trials, "map", ["reversal.one-rate-sticky"])
    assert fit.status == ["ok", "no outcomes"] and np.isnan(fit.u[1]).all()


def test_hopeless_participants_are_flagged_and_the_batch_goes_on():
    trials = reversal_trials([200, 40, 2, 40])
    trials.loc[trials["participant"] == "p1", "choice"] = np.nan
    trials.loc[trials["participant"] == "p3", ["choice", "outcome"]] = 1.0
    dataset, (fit,) = fitted(trials, "ml", ["reversal.one-rate-sticky"])
    assert fit.status[:3] == ["ok", "no responses", "too few trials"]
    assert fit.status[3] != "ok"
    row = scores(fit, dataset).iloc[0]
    assert np.isnan(fit.u[1]).all()
    assert row["aic"] == pytest.approx(6 - 2 * row["loglik"])
    assert row["bic"] == pytest.approx(3 * np.log(200) - 2 * row["loglik"])
    assert row["pseudo_r2"] == pytest.approx(1 - row["loglik"] / (200 * np.log(0.5)))


def test_a_model_with_every_parameter_fixed_is_scored():
    trials = reversal_trials([10])
    models = find_models(["reversal.ewa"], {"reversal": {"phi": 0.5, "rho": 0.5, "beta": 0}})
    (fit,) = fit_models(models, Dataset.of(trials, families()["reversal"]), "ml")
    assert fit.loglik[0] == fit.log_evidence[0] == pytest.approx(10 * np.log(0.5))
