"""The social, spaceship and avoidance models, against the thesis's equations written as plain loops."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from support.engine import plan_from
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.models.evidence import Evidence
from trialrig.analysis.models.players import draw_person, make_players
from trialrig.config.errors import InputError
from trialrig.experiments.progress import Progress
from trialrig.experiments.simulation import simulate_session

sig = special.expit


def replayed(model, trials, values):
    data = Dataset.of(pd.DataFrame(trials).assign(participant="1"), families()[model.family])
    return replay(
        model, data, np.array([[prior.unbounded(values[name]) for name, prior in model.free.items()]])
    )


def played(task, seed, settings=""):
    """One simulated person's log, and their true parameters."""
    plan = plan_from(f"steps: {{s: {{task: {task}, {settings}}}}}", seed=seed)
    players = make_players(plan)
    logs = [trial["log"] for trial in Progress(simulate_session(plan, players)).trials("s")]
    return pd.DataFrame(logs).assign(participant=str(seed)), players["s"].values


def social_trials():
    rng = np.random.default_rng(1)
    trials = pd.DataFrame(rng.integers(2, size=(32, 2)).astype(float), columns=["choice", "outcome"])
    trials.iloc[[0, 11, 12, 31]] = np.nan
    return trials.assign(persona=np.repeat([1, 2, 3, 4], 8), about_self=np.repeat([1, 1, 0, 1], 8))


def first_given(values, *names, default=None):
    return next((values[name] for name in names if name in values), default)


def associative_loop(v, released):
    for _, block in social_trials().dropna().groupby("persona"):
        who = "self" if block["about_self"].iloc[0] else "other"
        rho = first_given(v, f"rho_{who}", "rho", default=0)
        q = [0, first_given(v, f"q0_{who}", "q0", default=0)]
        for choice, correct in block[["choice", "outcome"]].astype(int).itertuples(index=False):
            yield sig(v["tau"] * (q[1] - q[0]) if released else (q[1] + rho - q[0]) / v["tau"])
            word = "pos" if (choice if correct else not choice) else "neg"
            rate = first_given(v, f"rate_{who}_{word}", f"rate_{word}", f"rate_{who}", "rate_rest")
            q[choice] += rate * ((1 if correct else -1) - q[choice]) + (
                rho if released and word == "pos" else 0
            )


@pytest.mark.parametrize("variant", ["thesis", "released"])
def test_associative_models_follow_the_equations(variant):
    models = find_models(["social"], {"social": {"variant": variant}})[:24]
    # Table S4.1's numbers of parameters.
    assert [len(model.free) for model in models] == [int(n) for n in "344445566667455556344445"]
    for model in models:
        values = draw_person(model, np.random.default_rng(2))
        ours = replayed(model, social_trials(), values)["prediction"][social_trials()["choice"].notna()]
        np.testing.assert_allclose(
            ours, list(associative_loop(values, variant == "released")), err_msg=model.name
        )


def belief_loop(v, link, initial):
    for _, block in social_trials().dropna().groupby("persona"):
        who = "self" if block["about_self"].iloc[0] else "other"
        alpha, beta, eta = (first_given(v, f"{name}_{who}", name) for name in ("alpha", "beta", "eta"))
        extra = np.array([v.get("alpha_init", 0), v.get("beta_init", 0)])
        big_a, big_b = {
            "trait": (alpha, beta),
            "flat": (1, 1),
            "ib1": extra + 1,
            "ib2": np.add(extra, (alpha, beta)),
        }[initial]
        a = b = 1
        for choice, correct in block[["choice", "outcome"]].itertuples(index=False):
            yield {
                11: sig((big_a - big_b) / (v["tau"] * (big_a + big_b))),
                12: sig((big_a - big_b) / v["tau"]),
                13: stats.beta.mean(big_a ** (1 / v["tau"]), big_b ** (1 / v["tau"])),
            }[link]
            o = choice if correct else 1 - choice
            a, b = (1 - eta) * a + eta + o, (1 - eta) * b + eta + 1 - o
            big_a, big_b = alpha + a, beta + b


def test_belief_models_follow_the_equations():
    models = find_models(["social"])[24:]
    # Table S4.2.
    assert [len(model.free) for model in models] == [int(n) for n in "446644644666886686687799779779"]
    rows = [(11, "trait"), (11, "flat"), (11, "ib1"), (11, "ib2")]
    rows += [(link, initial) for link in (12, 13) for initial in ("trait", "flat", "ib1")]
    for model, row in zip(models, rows * 3, strict=True):
        values = draw_person(model, np.random.default_rng(3))
        ours = replayed(model, social_trials(), values)["prediction"][social_trials()["choice"].notna()]
        np.testing.assert_allclose(ours, list(belief_loop(values, *row)), err_msg=model.name)


def test_belief_model_14_gives_the_worked_values():
    model = find_models(["social"])[24 + 13]
    assert model.name == "social.belief-split-mean-trait-initial"
    values = {
        "alpha_self": 6,
        "beta_self": 3,
        "alpha_other": 1,
        "beta_other": 9,
        "alpha_init": 2,
        "beta_init": 1,
    }
    trials = {"choice": 1, "outcome": [1, 0, 0, 1], "about_self": 1, "persona": 1}
    ours = replayed(model, trials, values | {"eta": 0.2, "tau": 0.25})
    assert ours["prediction"].round(4).tolist() == [0.7914, 0.7914, 0.7058, 0.6336]


def spaceship_loop(name, v, trials):
    a, b, safety, last = np.ones(2), np.ones(2), np.full(2, 0.5), None
    for y, *gaps in trials.dropna().itertuples(index=False):
        gaps = np.array(gaps)
        p, variance = (safety.copy(), None) if name.startswith("rw") else stats.beta.stats(a, b)
        if name == "beta-variance":
            p *= 1 - v["variance_weight"] * variance / variance.sum()
        if name == "beta-optimistic":
            p = np.minimum(1, p + v["optimism"] * np.sqrt(variance))
        if name == "beta-sticky" and last is not None:
            p[last] **= v["stickiness"]
        m = (p[0] - p[1] + 1) / 2 if name == "beta-linear" else sig((p[0] - p[1]) / v["temperature"])
        yield stats.beta.logpdf((y * 239 + 0.5) / 240, m * v["phi"], (1 - m) * v["phi"])
        last = 0 if y > 0.5 else 1
        w = np.where(np.arange(2) == last, 1, v["omega"])
        if name.startswith("rw"):
            rates = np.where(
                gaps > safety, first_given(v, "rate_safe", "rate"), first_given(v, "rate_threat", "rate")
            )
            safety += rates * w * (gaps - safety)
        else:
            a = (1 - v["leak"]) * a + v["tau_safe"] * gaps * w
            b = (1 - v["leak"]) * b + v["tau_threat"] * (1 - gaps) * w


def test_spaceship_models_follow_the_equations():
    rng = np.random.default_rng(4)
    trials = pd.DataFrame(
        {"position": rng.random(50), "gap_top": rng.random(50) < 0.9, "gap_bottom": rng.random(50) < 0.4}
    )
    trials.loc[[0, 7, 9, 10], "position"] = [np.nan, np.nan, 0, 1]
    models = find_models(["spaceship"])
    assert len(models) == 7
    for model in models:
        values = draw_person(model, rng) | {"optimism": 0.8}
        name = model.name.removeprefix("spaceship.")
        expected = list(spaceship_loop(name, values, trials.astype(float)))
        # The optimist's cap has a rounded corner.
        tolerance = 0.02 if name == "beta-optimistic" else 1e-7
        np.testing.assert_allclose(
            replayed(model, trials, values)["loglik"].dropna(), expected, atol=tolerance, err_msg=name
        )


def test_a_long_safe_stretch_with_a_fast_leak_stays_finite():
    trials = {"position": [0.9] * 400, "gap_top": 1, "gap_bottom": 1}
    for model in find_models(["spaceship"]):
        values = draw_person(model, np.random.default_rng(1)) | {"leak": 0.89, "temperature": 0.011}
        assert np.isfinite(replayed(model, trials, values).to_numpy()).all(), model.name


def test_positions_in_pixels_are_refused():
    with pytest.raises(InputError, match="runs from 20 to 580"):
        Dataset.of(
            pd.DataFrame({"participant": "1", "position": [20, 580], "gap_top": 1, "gap_bottom": 0}),
            families()["spaceship"],
        )


def avoidance_loop(v, trials):
    for _, town in trials.dropna(subset="choice").groupby("town"):
        a, b, q, last = 1, 1, v.get("q0"), None
        for walked, cake in town[["choice", "outcome"]].itertuples(index=False):
            if "leak" in v:
                p = a / (a + b)
                forage = v.get("s_forage", 1) if last == 1 else 1
                avoid = v.get("s_avoid", 1) if last == 0 else 1
                value = p**forage - v.get("r_loss", 2) * (1 - p) ** avoid + v["apriori"] * (last is None)
                a = max(1, (1 - v["leak"]) * a + first_given(v, "tau_gain", "tau") * (cake == 1))
                b = max(1, (1 - v["leak"]) * b + first_given(v, "tau_loss", "tau") * (cake == 0))
            else:
                value = q + v.get("s_forage", 0) * (last == 1) - v.get("s_avoid", 0) * (last == 0)
                if walked:
                    q += first_given(v, "rate_gain" if cake else "rate_loss", "rate") * (
                        (1 if cake else -v["r_loss"]) - q
                    )
            yield sig(value / v["temperature"])
            last = walked


def test_avoidance_models_follow_the_equations():
    rng = np.random.default_rng(5)
    trials = pd.DataFrame({"choice": rng.integers(2, size=60) * 1.0, "town": np.repeat(range(5), 12)})
    trials.loc[[0, 30, 31], "choice"] = np.nan
    trials["outcome"] = np.where(trials["choice"] == 1, rng.integers(2, size=60), np.nan)
    models = find_models(["avoidance"])
    # Tables S5.2 and S5.1.
    assert [len(model.free) for model in models] == [4, 5, 6, 7, 5, 6, 7, 8, 4, 5, 6, 7]
    assert models[6].name == "avoidance.beta-sticky-loss"
    for model in models:
        # At this leak no evidence here comes near the floor's rounded corner.
        for leak, tolerance in ((0.83, 1e-9), (0.1, 0.005)):
            values = draw_person(model, rng) | {"tau": 2, "tau_gain": 2, "tau_loss": 3}
            values = {name: leak if name == "leak" else values[name] for name in model.free}
            ours = replayed(model, trials, values)["prediction"][trials["choice"].notna()]
            np.testing.assert_allclose(
                ours, list(avoidance_loop(values, trials)), atol=tolerance, err_msg=model.name
            )


def test_learning_begins_afresh_in_a_town_that_follows_an_empty_row():
    trials = pd.DataFrame(
        {"participant": "1", "choice": 1, "outcome": 1, "town": [1, 1, 0, 2, 0, 2]}, dtype=object
    )
    trials.loc[[2, 4], ["choice", "outcome", "town"]] = np.nan
    assert Dataset.of(trials, families()["avoidance"]).fields["restart"].tolist() == [1, 0, 0, 1, 0, 0]


def test_the_divergence_of_two_beliefs_is_its_integral():
    new, old = stats.beta(3.5, 1.2), stats.beta(2.0, 4.0)
    expected, _ = integrate.quad(lambda x: new.pdf(x) * (new.logpdf(x) - old.logpdf(x)), 0, 1)
    assert math.isclose(Evidence(3.5, 1.2).divergence_from(Evidence(2.0, 4.0)), expected, rel_tol=1e-7)


@pytest.mark.parametrize("family", ["social", "spaceship", "avoidance"])
def test_a_model_can_become_each_that_it_says_it_contains(family):
    models = {model.name: model for model in find_models([family])}
    pairs = [(model, models[name]) for model in models.values() for name in model.nests]
    assert len(pairs) == {"social": 42 + 32, "spaceship": 4, "avoidance": 13}[family]
    for outer, inner in pairs:
        wanted = inner.parameters(draw_person(inner, np.random.default_rng(1)))._asdict()
        values = {outer.tied.get(name, name): value for name, value in wanted.items()}
        reached = outer.parameters({name: values[name] for name in outer.free})._asdict()
        assert outer.learner is inner.learner and reached == wanted, (outer.name, inner.name)


@pytest.mark.parametrize(
    ("task", "winner", "rival", "parameter"),
    [
        ("spaceship", "beta-sticky", "beta", "temperature"),
        ("avoidance", "beta-sticky-loss", "beta-valence", "r_loss"),
    ],
)
def test_fits_find_the_model_that_played_the_real_task(task, winner, rival, parameter):
    logs, truths = zip(*(played(task, seed) for seed in range(6)), strict=True)
    data = Dataset.of(pd.concat(logs, ignore_index=True), families()[task])
    best, other = fit_models(find_models([f"{task}.{winner}", f"{task}.{rival}"]), data, "map")
    assert best.status == ["ok"] * 6
    assert (best.log_evidence - other.log_evidence).sum() > 10
    ratios = best.model.natural(best.u)[parameter] / [truth[parameter] for truth in truths]
    assert np.median(abs(np.log(ratios))) < 0.2
