import math
import os
import subprocess
import sys

import numpy as np
import pytest

from support.fitting import reversal_trials
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.fitting.trajectories import replay
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.results import prepare
from trialrig.config.documents import shipped_names
from trialrig.experiments.tasks import find_task
from trialrig.launcher.recovering import play
from trialrig.launcher.sessions import open_protocol


def plain_loop(variant, p, trials):
    """Luo et al. (2023), as a softmax over both options."""
    values, experience, last, last_side, total = [0.0, 0.0], [1.0, 1.0], None, None, 0.0
    for trial in trials.dropna().itertuples():
        choice, reward = int(trial.choice), trial.outcome
        sides = ["left" if option == trial.left_option else "right" for option in (0, 1)]
        weights = [
            math.exp(
                p.get("tau_reinf", p.get("beta")) * values[option]
                + p.get("tau_stick", 0) * (option == last)
                + p.get("tau_side", 0) * (sides[option] == last_side)
            )
            for option in (0, 1)
        ]
        total += math.log(weights[choice] / sum(weights))
        if variant == "ewa":
            before, experience[choice] = experience[choice], p["rho"] * experience[choice] + 1
            values[choice] = (p["phi"] * values[choice] * before + reward) / experience[choice]
        else:
            rate = p["alpha"] if "alpha" in p else p["alpha_rew" if reward else "alpha_pun"]
            values[choice] += rate * (reward - values[choice])
        last, last_side = choice, sides[choice]
    return total


@pytest.mark.parametrize("stickiness", ["option", "side", "both"])
@pytest.mark.parametrize("variant", ["two-rates", "two-rates-sticky", "one-rate-sticky", "ewa"])
def test_reversal_likelihoods_match_a_plain_loop_with_missing_trials(variant, stickiness):
    # More people than lanes, of uneven lengths.
    trials = reversal_trials([30, *range(1, 30)])
    trials.loc[[0, 10, 11, 12, 29, 30], ["choice", "outcome"]] = np.nan
    (model,) = find_models([f"reversal.{variant}"], {"reversal": {"stickiness": stickiness}})
    u = np.random.default_rng(1).normal(size=(1, 30, len(model.free)))
    loglik, gradient = Likelihood(model, Dataset.of(trials, families()["reversal"])).over(np.arange(30))(u)
    people = trials.groupby("participant", sort=False)
    expected = [plain_loop(variant, model.natural(u[0, i]), own) for i, (_, own) in enumerate(people)]
    np.testing.assert_allclose(loglik[0], expected, rtol=1e-12)
    assert np.isfinite(gradient).all()


def played(family):
    protocol = open_protocol(next(name for name in shipped_names("protocol") if name.startswith(family)))
    (player,) = find_models([find_task(family).model])
    return play(protocol, player, player.centre()[None], np.random.default_rng(0))


@pytest.mark.parametrize("family", families())
def test_every_learner_has_numpys_likelihood_and_the_gradient_of_finite_differences(family):
    trials = played(family)
    response = families()[family].roles[0].name
    trials.loc[[0, 7, 8, 9, len(trials) - 1], response] = np.nan
    dataset, models = prepare(trials, find_models([family]))
    largest = {model.learner: model for model in sorted(models, key=lambda model: len(model.free))}
    for model in largest.values():
        likelihood, size = Likelihood(model, dataset), len(model.free)
        own = model.learner.starts(model, dataset)
        u = (
            np.ravel([prior.unbounded(own[0][n]) for n, prior in model.free.items()])
            if own
            else model.centre()
        )
        u = u + 0.01 * np.arange(size)
        shifts = np.concatenate([np.zeros((1, size)), 1e-5 * np.eye(size), -1e-5 * np.eye(size)])
        values, gradients = likelihood.over(np.array([0]), with_prior=True)((u + shifts)[:, None])
        differences = (values[1 : size + 1, 0] - values[size + 1 :, 0]) / 2e-5
        assert np.isfinite(differences).all(), model.name
        np.testing.assert_allclose(gradients[0, 0], differences, rtol=1e-4, atol=1e-5, err_msg=model.name)
        in_numpy = replay(model, dataset, u[None])["loglik"].dropna()
        # A learner with another form for its kernel integrates more coarsely there.
        tolerance = 5e-3 if likelihood.rows.bounds[-1] > dataset.bounds[-1] else 1e-9
        np.testing.assert_allclose(
            likelihood.by_trial(0, u[None])[0], in_numpy, atol=tolerance, err_msg=model.name
        )


def test_a_second_process_loads_the_kernel_from_disk(tmp_path):
    code = (
        "from trialrig.analysis.fitting.kernels import kernel_for;"
        "from trialrig.analysis.models.reversal import ExperienceWeighted;"
        "print(kernel_for(ExperienceWeighted()).kernel.cache_hits)"
    )
    environment = os.environ | {"TRIALRIG_CACHE": str(tmp_path)}
    hits = [subprocess.check_output([sys.executable, "-c", code], env=environment).strip() for _ in range(2)]
    assert hits == [b"0", b"1"]
