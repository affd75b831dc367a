import functools
import shutil
from dataclasses import replace
from types import SimpleNamespace

import arviz
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from support.fitting import LINE, line_data, reversal_trials
from support.studies import read_tsv
from trialrig.analysis import pipeline
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.bridge import bridge
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.fits import fit_groups, rank
from trialrig.analysis.hierarchy.posterior import Posterior, Rough
from trialrig.analysis.hierarchy.summaries import Convergence, pointwise
from trialrig.analysis.jobs import Jobs
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.models.maths import where
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.priors import Normal
from trialrig.analysis.results import Options, fit_family
from trialrig.config.errors import InputError
from trialrig.launcher.simulating import simulate


def test_draws_evidence_and_loo_match_a_normal_hierarchy_solved_by_quadrature():
    data, model = line_data(8, 10), replace(LINE, shared=("slope",))
    (separate,) = fit_models([model], data, "map")
    (found,) = fit_groups([separate], data, Design.of(data.series), 1000, 0, Jobs())

    x, y = data.fields["x"], data.fields["response"]
    same_person = np.kron(np.eye(8), np.ones((10, 10)))
    spreads = np.arange(0.01, 8, 0.02)

    def covariance(spread):
        return 4 + 0.25 * np.outer(x, x) + spread**2 * same_person + np.eye(80)

    joint = np.array([stats.multivariate_normal(np.ones(80), covariance(s)).logpdf(y) for s in spreads])
    joint += stats.halfnorm.logpdf(spreads, scale=2) + np.log(0.02)
    weights, inverses = special.softmax(joint), np.linalg.inv([covariance(s) for s in spreads])
    assert not found.convergence.doubts
    assert 0 < found.evidence.error < 0.03
    assert found.evidence.log == pytest.approx(special.logsumexp(joint), abs=4 * found.evidence.error)
    means = found.summary.groupby("variable")["estimate"].first()
    assert means["spread_level"] == pytest.approx(weights @ spreads, abs=0.04)
    assert means["mean_slope"] == pytest.approx(weights @ (0.25 * x @ inverses @ (y - 1)), abs=0.015)
    # Given the spread, a normal's leave-one-out residuals and variances come from its precision matrix.
    variances = 1 / np.diagonal(inverses, axis1=1, axis2=2)
    densities = stats.norm.pdf(inverses @ (y - 1) * variances, scale=np.sqrt(variances))
    exact = -np.log(weights @ (1 / densities)).sum()
    row = rank([found]).iloc[0]
    assert row["elpd_loo"] == pytest.approx(exact, abs=0.7)
    assert row["waic"] == pytest.approx(-2 * exact, abs=1.5)


@pytest.mark.parametrize("prior", ["half-normal", "half-cauchy"])
def test_the_density_of_a_mixed_design_with_a_score_is_the_plain_one_with_its_jacobian(prior):
    trials = reversal_trials(range(10, 38))
    number = trials["participant"].str[1:].astype(int)
    trials = trials.assign(participant=(number // 2).astype(str), condition=(number % 2).astype(str))
    data, rng = Dataset.of(trials, families()["reversal"]), np.random.default_rng(0)
    person = data.series["participant"].astype(int).to_numpy()
    design = Design.of(data.series.assign(group=person % 2, score=person**2), ["tau_stick"])
    given = {"spread_prior": prior, "spread": "2", "spread_tau_stick": 0.5, "condition_spread_alpha": 0}
    (model,) = find_models(["reversal.one-rate-sticky"], {"reversal": given})
    likelihood = Likelihood(model, data)
    roots = rng.normal(size=(28, 3, 3))
    rough = Rough(roots @ roots.mT, rng.normal(size=(28, 3)), rng.uniform(size=3))
    posterior = Posterior(likelihood, design, rough)
    density, x = posterior.density(), rng.normal(0, 0.5, posterior.size)
    assert posterior.size == 4 * 3 + 1 + 3 + 2 + 14 * 3 + 28 * 2
    value, gradient = density(x)
    differences = [(density(x + step)[0] - density(x - step)[0]) / 2e-6 for step in 1e-6 * np.eye(len(x))]
    np.testing.assert_allclose(gradient, differences, atol=1e-5)

    assert (x[13:18] < 0).any()
    x = posterior.fold(x)
    assert posterior.folded_density()(x) == pytest.approx(value)
    parts = posterior.parts(x[None])
    np.testing.assert_allclose(posterior.coordinates(parts)[0], x, atol=1e-10)
    coefficients, spreads, u, offsets = (part[0] for part in parts)
    scores = stats.zscore(np.arange(14) ** 2, ddof=1)[person]
    own = u - coefficients[2 * (person % 2) + np.tile([0, 1], 14)] - np.outer(scores, coefficients[4])
    own -= offsets[person]
    np.testing.assert_allclose(own[:, 0], 0, atol=1e-12)
    expected = likelihood.over(np.arange(28))(u[None])[0].sum() + stats.norm.logpdf(coefficients[4, 2])
    expected += sum(
        prior.log_density(coefficients[:4, k])[0].sum() for k, prior in enumerate(model.free.values())
    )
    of_spreads = stats.halfnorm if prior == "half-normal" else stats.halfcauchy
    expected += of_spreads.logpdf(spreads, scale=[2, 2, 0.5, 1, 1]).sum()
    expected += stats.norm.logpdf(offsets, scale=spreads[:3]).sum()
    expected += stats.norm.logpdf(own[:, 1:], scale=spreads[3:]).sum()
    moved = posterior.parts(x + 1e-6 * np.eye(len(x))[18:])
    changes = [moved.offsets - offsets, (moved.u - moved.offsets[:, person] - u + offsets[person])[..., 1:]]
    expected += np.linalg.slogdet(np.hstack([c.reshape(len(c), -1) for c in changes]) / 1e-6)[1]
    assert value == pytest.approx(expected)


def test_a_contrast_is_as_wide_as_the_paired_t_interval_when_its_effect_varies_between_people():
    data, rng = line_data(24, 20), np.random.default_rng(0)
    series = pd.DataFrame({"participant": np.arange(24) // 2, "condition": np.arange(24) % 2})
    levels = np.repeat(rng.normal(size=12), 2) + series["condition"] * np.repeat(rng.normal(0.5, 1, 12), 2)
    y = np.repeat(levels.to_numpy(), 20) + rng.normal(size=480)
    data = replace(data, series=series, fields=data.fields | {"response": y})
    model = replace(LINE, free={"level": LINE.free["level"]}, fixed={"slope": 0.0})
    models = [model, replace(model, name="one offset", spreads={"condition_spread": 0})]
    fits = fit_groups(fit_models(models, data, "map"), data, Design.of(series), 300, 0, Jobs())
    varying, common = (np.ptp(fit.contrasts[["hdi_low_95", "hdi_high_95"]].to_numpy()) for fit in fits)
    paired = np.ptp(stats.ttest_rel(*y.reshape(12, 2, 20).mean(axis=2).T).confidence_interval())
    assert varying == pytest.approx(paired, rel=0.15)
    assert common == pytest.approx(2 * 1.96 * np.sqrt(2 / 240), rel=0.15)


class CutLine(type(LINE.learner)):
    def predict(self, p, state, trial):
        return super().predict(p._replace(level=where(p.level < 0, p.level, np.nan)), state, trial)


def test_paths_that_end_where_a_model_has_no_likelihood_are_no_divergences():
    data = line_data(4, 5)
    data = replace(data, fields=data.fields | {"response": np.tile([-0.1, -0.3], 10)})
    model = Model("cut", CutLine(), {"level": Normal(mean=-0.2, sd=1)}, {"slope": 0.0}, spreads={"spread": 0})
    (fit,) = fit_groups(fit_models([model], data, "map"), data, Design.of(data.series), 1500, 0, Jobs())
    assert fit.data.sample_stats["at_edge"].mean() > 0.05
    assert not fit.convergence.doubts
    exact = stats.truncnorm(-np.inf, 0.2 * 21**0.5, -0.2, 21**-0.5)
    assert fit.summary.loc[0, ["estimate", "se"]].tolist() == pytest.approx(
        [exact.mean(), exact.std()], abs=0.015
    )


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("spread", -1, "from 0 up"),
        ("spread_alpa", 1, "spread_alpha"),
        ("spread_prior", "flat", "half-cauchy"),
        ("alpha", "nan", "should be a number or a prior"),
        ("initial_value", {"kind": "beta"}, "is fixed in every model"),
        ("tau_stick", {"kind": "normal", "mean": 0, "sd": 1e-200}, "tau_stick.sd"),
    ],
)
def test_bad_settings_are_refused(key, value, message):
    with pytest.raises(InputError, match=message):
        find_models(["reversal"], {"reversal": {key: value}})


def test_settings_make_the_same_model_in_every_process():
    given = dict.fromkeys(
        ["tau_reinf", "alpha_pun", "alpha_rew", "spread", "spread_alpha", "spread_rho"], 0.5
    )
    (model,) = find_models(["reversal.two-rates"], {"reversal": given})
    assert [*model.fixed, *model.spreads][-6:] == list(given)


def test_too_few_draws_for_a_bridge_give_no_evidence():
    rng = np.random.default_rng(0)
    found = bridge(lambda x: -x @ x, rng.normal(size=(4, 10, 30)), np.zeros(30, int), rng)
    assert np.isnan(found.log)


@pytest.fixture
def two_groups(tmp_path):
    """Drug lowers stickiness by 1.5, and each SD of the score raises it by 0.6. One person has no score."""
    score, drug = stats.zscore(np.arange(21.0)), np.arange(21) % 2
    trials = reversal_trials([100] * 21, sticky=1 - 1.5 * drug + 0.6 * score)
    trials.assign(choice=trials["choice"] + 1).drop(columns="left_option").to_csv(
        tmp_path / "t.csv", index=False
    )
    people = {"participant_id": [f"sub-p{n}" for n in range(21)], "arm": np.where(drug, "<i>drug", "control")}
    pd.DataFrame(people | {"stai": [np.nan, *(40 + 9 * score[1:])]}).to_csv(tmp_path / "p.csv", index=False)

    def fit(models, **options):
        columns = {"group": "arm", "score": "stai"}
        options = {"people": tmp_path / "p.csv", "score_on": ["tau_stick"], "recovery": False} | options
        return pipeline.fit(tmp_path / "t.csv", models, tmp_path / "out", columns, "hierarchical", **options)

    return fit


def test_planted_effects_of_a_group_and_a_score_are_found(two_groups):
    report = two_groups(["reversal.one-rate-sticky"])
    contrasts = read_tsv(report.with_name("contrasts.tsv")).set_index(["parameter", "contrast"])
    for contrast, planted in (("control minus <i>drug", 1.5), ("slope on the score", 0.6)):
        row = contrasts.loc["tau_stick", contrast]
        assert row["excludes_zero"] == 95
        assert (
            row["hdi_low_95"] < row["hdi_low_75"] < row["estimate"] < row["hdi_high_75"] < row["hdi_high_95"]
        )
        assert row["estimate"] == pytest.approx(planted, abs=0.35)
    assert len(contrasts) == 4
    page = report.read_text(encoding="utf-8")
    assert "tau_stick, control minus &lt;i&gt;drug" in page and "<i>" not in page
    assert "Not converged" not in page and "because they have no score: p0." in page
    saved = arviz.from_netcdf(report.parent / "posteriors" / "reversal.one-rate-sticky.nc")
    assert saved.posterior["tau_stick"].shape[::2] == (4, 20)
    estimates = read_tsv(report.with_name("estimates.tsv")).query("parameter == 'tau_stick'")
    np.testing.assert_allclose(estimates["estimate"], saved.posterior["tau_stick"].mean(["chain", "draw"]))


def test_a_fit_that_has_not_converged_says_so_first_and_finds_nothing(two_groups):
    report = two_groups(["reversal.one-rate-sticky"], draws=15)
    page = report.read_text(encoding="utf-8")
    assert page.index("Not converged") < page.index("Findings")
    assert "95 % HDI" not in page
    assert read_tsv(report.with_name("contrasts.tsv"))["excludes_zero"].isna().all()
    assert not read_tsv(report.with_name("hierarchical.tsv"))["converged"].any()


def test_estimates_are_tested_again_only_if_their_hierarchy_has_converged(write, tmp_path, monkeypatch):
    steps = "{learning: {trials_per_block: 40}, before: {task: questionnaire, instrument: bfne}}"
    analysis = "{models: reversal.one-rate-sticky, method: hierarchical, groups: {score: bfne_total}}"
    simulate(
        write("p.yaml", f"extends: reversal\nsteps: {steps}\nanalysis: {analysis}"), tmp_path / "s", 8, seed=1
    )
    # Twenty draws a chain cannot reach 400 effective ones, unless that is not asked of them.
    monkeypatch.setattr(pipeline, "Options", functools.partial(Options, draws=20, recovery=False))

    def tested():
        shutil.rmtree(tmp_path / "s" / "derivatives", ignore_errors=True)
        return set(read_tsv(pipeline.analyse(tmp_path / "s").parent / "statistics/groups.tsv")["measure"])

    assert tested() & {"win_stay", "tau_stick"} == {"win_stay"}
    monkeypatch.setattr(Convergence, "doubts", [])
    assert "tau_stick" in tested()


def test_too_few_people_with_a_score_are_fitted_separately_or_refused():
    trials, models = reversal_trials([20] * 4), find_models(["reversal.ewa"])
    options = Options("hierarchical", False, pd.DataFrame({"score": [1.0, 2.0]}, ["p0", "p1"]))
    with pytest.raises(InputError, match=r"no score: p2, p3\. .* at least 3 participants, and has 2"):
        fit_family(trials, models, options)
    results = fit_family(trials, models, replace(options, or_separately=True))
    assert results.method == "map" and results.table("estimates")["participant"].nunique() == 4


def test_groups_that_each_had_their_own_protocol_are_contrasted():
    series = pd.DataFrame({"participant": list("abcd"), "group": list("xxyy"), "condition": list("ppqq")})
    assert Design.of(series).pairs() == [(1, 0)]


def test_bad_designs_are_refused(two_groups, tmp_path):
    with pytest.raises(InputError, match="tau_stick"):
        two_groups(["reversal"], score_on=["tau_stik"])
    with pytest.raises(InputError, match=r"No values under '(arm|stai)' were found in t\.csv"):
        two_groups(["reversal"], people=None)
    with pytest.raises(InputError, match="draws should be at least 10"):
        two_groups(["reversal"], draws=0)
    with pytest.raises(InputError, match="at least 3 participants"):
        Design.of(pd.DataFrame({"participant": ["a", "b"]}))
    with pytest.raises(InputError, match="the same score"):
        Design.of(pd.DataFrame({"participant": list("abc"), "score": 1.0}))


def test_loo_is_finite_on_trials_that_differ_between_draws_only_by_rounding():
    rng = np.random.default_rng(0)
    errors = np.round(rng.normal(size=(1000, 200)) * np.linspace(0.1, 3, 200)) * 2.0**-55
    exact = np.tile([-0.01, np.log(0.5)], 100)
    rows = SimpleNamespace(scored_counts=[200])
    likelihood = SimpleNamespace(rows=rows, by_trial=lambda series, u: exact + errors)
    loo, waic, pareto_k = pointwise(likelihood, np.zeros((1000, 1, 1)))
    np.testing.assert_allclose([loo, waic], [exact, exact])
    assert not pareto_k.any()
