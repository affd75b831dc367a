import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from trialrig.analysis.correlations import correlate
from trialrig.analysis.measures.reversal import measures
from trialrig.analysis.selection import select, selection

NAN = np.nan


def test_conventional_measures_of_a_worked_case():
    trials = pd.DataFrame(
        {
            "participant": "a",
            "session": "1",
            "better_option": [1, 1, 1, 2, 2, 2, 2, 2, 1, 1],
            "choice": [0, 0, 1, 0, NAN, 0, 1, 0, 0, 1],
            "outcome": [1, 0, 0, 0, NAN, 1, 1, 0, 1, 0],
            "correct": [1, 1, 0, 0, NAN, 0, 1, 0, 1, 0],
            "rt": [1, 2, 3, 4, NAN, 5, 6, 7, 8, 9],
        }
    )
    row = measures(trials).iloc[0]
    # After the four wins: stay, shift, shift, shift. After the four losses: shift, shift, stay, stay.
    assert (row["win_stay"], row["lose_shift"]) == (0.25, 0.5)
    # Two errors follow the first reversal, across the omission, and none the second.
    assert (row["reversals"], row["perseverative_errors"], row["omissions"]) == (2, 1, 1)
    assert (row["accuracy"], row["median_rt_s"]) == (pytest.approx(4 / 9), 5)


def test_staying_is_not_counted_across_sessions():
    trials = pd.DataFrame({"participant": "a", "session": list("1122"), "choice": [0, 0, 1, 1], "outcome": 1})
    assert measures(trials)["win_stay"].tolist() == [1]


def test_correlations_are_corrected_for_the_false_discovery_rate():
    rng = np.random.default_rng(0)
    people, x, noise = list("abcdefghijkl"), rng.normal(size=12), rng.normal(size=(2, 12))
    estimates = pd.DataFrame({"participant": people, "model": "m", "parameter": "x", "estimate": x})
    given = pd.DataFrame({"participant": people, "near": x + noise[0] / 2, "far": noise[1], "same": 1.0})
    table = correlate(estimates, given[::-1], ["near", "far", "same", "absent"])
    assert table["measure"].tolist() == ["near", "far"]
    r = np.corrcoef([x, given["near"], given["far"]])[0, 1:]
    p = 2 * stats.t.sf(np.abs(r) * np.sqrt(10 / (1 - r**2)), 10)
    np.testing.assert_allclose(table[["r", "q"]], np.column_stack([r, p * [2, 1]]))


def test_selection_among_people_whose_models_are_certain():
    evidence = pd.DataFrame([[0, -99]] * 8 + [[-99, 0]] * 2, columns=["a", "b"]) - 1000
    table = select(evidence)
    exceedance = stats.beta.sf(0.5, 9, 3)
    # The evidences for equal and for free frequencies are known exactly here.
    risk = 0.5**10 / (0.5**10 + special.beta(9, 3))
    np.testing.assert_allclose(table["frequency"], [9 / 12, 3 / 12])
    assert table["exceedance"][0] == pytest.approx(exceedance, abs=1e-5)
    assert table["protected_exceedance"][0] == pytest.approx((1 - risk) * exceedance + risk / 2, abs=1e-5)


def test_exceedance_among_many_matches_sampling():
    counts = np.array([6, 4, 4, 1, 0])
    evidence = pd.DataFrame(99 * np.repeat(np.eye(5), counts, axis=0))
    winners = np.random.default_rng(0).dirichlet(counts + 1, 400_000).argmax(axis=1)
    np.testing.assert_allclose(select(evidence)["exceedance"], np.bincount(winners) / 400_000, atol=0.003)


def test_a_class_gains_nothing_from_having_more_models():
    evidence = pd.DataFrame(0.0, list("uvwxyz"), ["a1", "a2", "a3", "b"])
    classes, groups = pd.Series(list("AAAB"), evidence.columns), pd.Series(list("gggghh"), evidence.index)
    table = selection(evidence, classes, groups)
    np.testing.assert_allclose(table.query("among == 'classes'")["frequency"], 0.5)
    assert set(table["sample"]) == {"everyone", "group g", "group h"}
