"""Signal detection and diffusion fits, from tables as users give them."""

import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

from support.studies import read_tsv
from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.measures.words import measures
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.models.words import FAMILY
from trialrig.analysis.models.words.diffusion import NoState, Trial
from trialrig.analysis.pipeline import fit
from trialrig.config.errors import InputError

TRUTH = {"a": 1.5, "ter": 0.45, "zr": 0.56, "v_threat": 1.0, "v_neutral": 1.6}
TRUTH |= {"sv": 0.8, "sz_share": 0.2, "st_share": 0.2}
(DDM,) = find_models(["words.ddm"])


def distribution(stimulus, deadline=1e6):
    return DDM.learner.predict(DDM.parameters(TRUTH), NoState(), Trial(None, stimulus, deadline))


def simulated(count, deadline=1e6):
    stimulus = np.arange(count) % 2
    response = distribution(stimulus, deadline).sample(np.random.default_rng(3))
    answers = pd.Series(np.sign(response)).map({-1: "threat", 1: "safe"})
    kinds = np.array(["threat", "neutral"])[stimulus]
    columns = {"stimulus": kinds, "choice": answers, "rt": np.abs(response), "deadline": deadline}
    return pd.DataFrame({"participant": "1", **columns})


def prepared(trials, name="words.ddm", **settings):
    coded, (model,) = FAMILY.prepare(trials, find_models([name], {"words": settings}))
    return model, Dataset.of(coded, FAMILY)


def estimates(trials, name="words.ddm", **settings):
    model, dataset = prepared(trials, name, **settings)
    (found,) = fit_models([model], dataset, "ml")
    return {name: float(value) for name, value in model.natural(found.u[0]).items()}


def at_truth(model, dataset):
    u = np.array([prior.unbounded(TRUTH[name]) for name, prior in model.free.items()])
    return Likelihood(model, dataset).over(np.arange(len(dataset)))(np.tile(u, (1, len(dataset), 1)))[0][0]


def test_the_kernel_scores_responses_and_time_outs_and_drops_anticipations():
    trials = simulated(90, deadline=1.0).assign(participant=np.repeat(["1", "2", "3"], 30))
    trials.loc[[0, *range(30, 60)], ["choice", "rt"]] = "safe", 0.1
    model, dataset = prepared(trials)
    signed = trials["rt"] * trials["choice"].map({"threat": -1, "safe": 1}).fillna(0)
    each = distribution(np.arange(90) % 2, 1.0).log_density(signed.to_numpy())
    assert (signed == 0).sum() > 5
    assert at_truth(model, dataset) == pytest.approx([each[1:30].sum(), 0, each[60:].sum()], abs=1e-8)


def test_the_chi_square_has_quantile_bins_one_bin_for_a_rare_answer_and_one_for_time_outs():
    trials, expected, bins = simulated(100, deadline=1.2), 0.0, 0
    for stimulus, kind in enumerate(["threat", "neutral"]):
        wiener, cell = distribution(stimulus, 1.2), trials[trials["stimulus"] == kind]
        counts, chances = [cell["choice"].isna().sum()], []
        for sign, answer in ((-1, "threat"), (1, "safe")):
            times = cell.loc[cell["choice"] == answer, "rt"]
            edges = [0.3, *(times.quantile([0.1, 0.3, 0.5, 0.7, 0.9]) if len(times) >= 12 else []), 1.2]
            counts += pd.cut(times, edges).value_counts(sort=False).tolist()
            for grid in np.linspace(edges[:-1], edges[1:], 401).T:
                chances.append(integrate.simpson(np.exp(wiener.log_density(sign * grid)), x=grid))
        predicted = 50 * np.array([1 - sum(chances), *chances])
        expected, bins = expected + ((counts - predicted) ** 2 / predicted).sum(), bins + len(counts)
    assert bins < 2 * 13
    assert -2 * at_truth(*prepared(trials, criterion="chi-square")) == pytest.approx([expected], rel=2e-3)


@pytest.mark.parametrize("criterion", ["likelihood", "chi-square"])
def test_censoring_recovers_the_parameters_where_deleting_time_outs_does_not(criterion):
    trials = simulated(4000, deadline=1.17)
    assert trials["choice"].isna().mean() == pytest.approx(0.15, abs=0.02)
    known = {"criterion": criterion, "sv": 0.8, "sz_share": 0.2}
    censored, deleted = estimates(trials, **known), estimates(trials.drop(columns="deadline"), **known)
    for name, tolerance in (
        ("a", 0.06),
        ("ter", 0.015),
        ("zr", 0.025),
        ("v_threat", 0.2),
        ("v_neutral", 0.2),
    ):
        assert censored[name] == pytest.approx(TRUTH[name], abs=tolerance)
    assert deleted["a"] < TRUTH["a"] - 0.2


def rates(hits, false_alarms):
    said = [number < count for count in (hits, false_alarms) for number in range(100)]
    kinds, answers = np.repeat(["Threat", "neutral"], 100), np.where(said, "threatening", "Safe")
    return pd.DataFrame({"participant": "1", "stimulus": kinds, "choice": answers, "rt": 0.7})


def test_signal_detection_gives_the_known_values_by_fit_and_by_formula():
    missed = pd.DataFrame({"participant": "1", "stimulus": ["threat"] * 9, "deadline": 2.5})
    trials, known = pd.concat([rates(74, 10), missed], ignore_index=True), {"d_prime": 1.925, "c": 0.319}
    assert estimates(trials, "words.sdt") == pytest.approx(known, abs=5e-4)
    model, dataset = prepared(trials, "words.sdt")
    assert fit_models([model], dataset, "ml")[0].n_trials.tolist() == [200]
    (row,) = measures(prepared(trials)[1].trials).to_dict("records")
    known |= {"hit_rate": 0.74, "false_alarm_rate": 0.1, "omissions": 9}
    assert {name: row[name] for name in known} == pytest.approx(known, abs=5e-4)


def test_perfect_rates_stay_finite_and_a_person_who_mostly_anticipates_is_excluded():
    hasty = rates(50, 50).assign(participant="2", rt=[0.15] * 101 + [0.6] * 99)
    dataset = prepared(pd.concat([rates(100, 0), hasty], ignore_index=True))[1]
    table = measures(dataset.trials)
    assert table["d_prime"][0] == pytest.approx(2 * 2.5758, abs=1e-3)
    assert (table["excluded"].tolist(), dataset.scored_counts.tolist()) == ([0, 1], [200, 0])


def test_milliseconds_give_what_seconds_give():
    trials = simulated(40, deadline=1.0)
    in_ms = trials.assign(rt=1000 * trials["rt"], deadline=1000)
    assert at_truth(*prepared(in_ms)) == pytest.approx(at_truth(*prepared(trials)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"choice": ["z", "m"] * 100}, "unclear which of the choices m, z means threatening"),
        ({"choice": ["1", "2", "3", "1"] * 50}, "where there are two answers"),
        ({"rt": [0.5, -0.5] * 100}, "negative times"),
        (
            {"participant": ["1", "2"] * 100, "rt": [0.5, 500] * 100},
            "in milliseconds for 2, but not for everyone",
        ),
        ({"stimulus": np.nan}, "'stimulus' is empty"),
        ({"stimulus": range(200)}, "200 different values"),
        ({"stimulus": ["a", "b", "c", "a"] * 50}, "words.sdt needs two kinds of stimulus"),
    ],
)
def test_a_table_that_would_need_a_guess_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        prepared(rates(70, 10).assign(**change), "words.sdt")


def test_the_published_likelihoods_and_ranking_are_reached(shared_data, pytestconfig):
    rows = runpy.run_path(pytestconfig.rootpath / "validation/words.py")["rows"](shared_data)
    assert [agrees for *_, agrees in rows] == [True] * 6, rows


def test_on_cavanagh_a_drift_per_stimulus_wins(shared_data, tmp_path):
    columns = {"participant": "subj_idx", "stimulus": "stim", "choice": "response"}
    fit(shared_data / "cavanagh", ["words.ddm", "words.ddm-one-drift"], tmp_path, columns)
    fits, values = read_tsv(tmp_path / "fits.tsv"), read_tsv(tmp_path / "estimates.tsv")
    assert set(fits["status"]) == {"ok"}
    aic = fits.groupby("model")["aic"].sum()
    assert aic["words.ddm-one-drift"] - aic["words.ddm"] > 100
    means = values.groupby("parameter")["estimate"].mean()
    assert means["v_ll"] < means["v_wl"]
