"""Each test against a library, a closed form or a published result."""

import itertools

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from trialrig.analysis.statistics.anova import bayes_factor, mixed_anova
from trialrig.analysis.statistics.effects import adaptive_fdr, superiority
from trialrig.analysis.statistics.permutation import pairwise, synchronised
from trialrig.analysis.statistics.regression import bayesian_regression, mixed_model
from trialrig.config.errors import InputError


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def long(rng):
    rows = pd.DataFrame(itertools.product(range(24), "ab", "xyz"), columns=["who", "first", "second"])
    person, slope = rng.normal(size=(2, 24))[:, rows["who"]]
    rows["value"] = person + slope * (rows["second"] == "z") + rng.normal(size=len(rows))
    return rows.assign(group=np.array(list("pqr"))[rows["who"] % 3], age=rng.normal(size=24)[rows["who"]])


def wide(long, *factors):
    return long.pivot_table("value", "who", list(factors))


def test_small_permutation_tests_are_exact():
    assert pairwise([4, 5, 6], [1, 2, 3]) == (3, pytest.approx(2 / 20))
    assert pairwise([2, 4, 7, 9, 11], [1, 2, 3, 4, 5], paired=True).p == pytest.approx(2 / 32)


def test_a_p_value_is_never_zero_and_follows_the_seed(rng):
    a, b = rng.normal(size=(2, 30))
    assert pairwise(a + 10, b).p == pytest.approx(1 / 5001)
    assert pairwise(a, b, seed=1) == pairwise(a, b, seed=1) != pairwise(a, b, seed=2)
    assert pairwise(a, b).p == pytest.approx(stats.ttest_ind(a, b).pvalue, abs=0.03)


@pytest.mark.parametrize(
    ("first", "second", "found"),
    [
        ([2, 2], [0, 0], {"group"}),
        ([2, 0], [2, 0], {"block", "paired_block"}),
        ([1, -1], [-1, 1], {"interaction"}),
    ],
)
def test_synchronised_permutations_find_only_the_planted_effect(rng, first, second, found):
    a, b = (noise - noise.mean(axis=0) for noise in (rng.normal(size=(12, 2)), rng.normal(size=(30, 2))))
    tests = synchronised(a + first, b + second, 999)._asdict()
    assert {name for name, test in tests.items() if test.p < 0.5} == found
    assert all(tests[name].p < 0.01 for name in found)


def test_synchronised_block_test_matches_its_enumeration(rng):
    a, b = rng.normal([1, 0], size=(2, 4, 2))
    pooled = a.T.ravel() + b.T.ravel()
    sizes = [abs(2 * pooled[list(half)].sum() - pooled.sum()) for half in itertools.combinations(range(8), 4)]
    exact = np.mean(np.array(sizes) >= sizes[0] - 1e-9)
    assert synchronised(a, b, 20_000).block.p == pytest.approx(exact, abs=0.01)


def test_superiority_is_mann_whitneys_u_with_scipys_interval(rng):
    a, b = rng.integers(1, 8, 30), rng.integers(0, 6, 25)

    def share(x, y, axis=-1):
        return stats.mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic / 750

    expected = stats.bootstrap((a, b), share, method="percentile", rng=1).confidence_interval
    estimate, *ends = superiority(a, b)
    assert estimate == pytest.approx(share(a, b))
    assert ends == pytest.approx(list(expected), abs=0.01)
    assert superiority([2, 5, 9, 1], [1, 4, 9, 3], paired=True).estimate == 2.5 / 4


def test_adaptive_fdr_gives_the_example_of_benjamini_krieger_and_yekutieli():
    p = [
        0.0001,
        0.0004,
        0.0019,
        0.0095,
        0.0201,
        0.0278,
        0.0298,
        0.0344,
        0.0459,
        0.324,
        0.4262,
        0.5719,
        0.6528,
    ]
    found = adaptive_fdr([*p, 0.759, 1, np.nan])
    assert (found.significant.sum(), found.threshold) == (8, 0.0344)
    assert list(found.q <= 0.05) == list(found.significant)


def test_mixed_anova_agrees_with_pingouin(long):
    means = long.groupby(["who", "group", "second"], as_index=False)["value"].mean()
    expected = pingouin.mixed_anova(means, "value", "second", "who", "group")
    ours = mixed_anova(wide(long, "second"), long.groupby("who")["group"].first())
    assert list(ours["effect"]) == ["group", "second", "group × second"]
    # Pingouin gives the degrees of freedom before their correction.
    ours[["df1", "df2"]] = ours[["df1", "df2"]].div(ours["epsilon"], axis=0)
    assert ours[["f", "df1", "df2", "partial_eta2"]].to_numpy() == pytest.approx(
        expected[["F", "DF1", "DF2", "np2"]].to_numpy(float)
    )


@pytest.mark.filterwarnings("ignore")
def test_two_factors_within_have_pingouins_greenhouse_geisser_p(long):
    expected = pingouin.rm_anova(long, "value", ["first", "second"], "who")
    ours = mixed_anova(wide(long, "first", "second").sample(frac=1, axis=1, random_state=1))
    assert ours[["f", "epsilon", "p"]].to_numpy() == pytest.approx(
        expected[["F", "eps", "p_GG_corr"]].to_numpy()
    )


def test_covariates_and_unequal_groups_agree_with_pingouins_ancova(long):
    people = long.groupby("who").first().iloc[:-4]
    expected = pingouin.ancova(people, "value", "group", "age")
    ours = mixed_anova(people[["value"]], people["group"], people[["age"]])
    assert ours["p"][0] == pytest.approx(expected["p_unc"][0])
    with pytest.raises(InputError, match="follows wholly"):
        mixed_anova(people[["value"]], people["group"], people[["group"]])


@pytest.mark.parametrize("shift", [0, 1.5])
def test_bayes_factor_of_two_groups_is_that_of_the_default_t_test(rng, shift):
    a, b = rng.normal(shift, size=14), rng.normal(size=22)
    expected = pingouin.bayesfactor_ttest(stats.ttest_ind(a, b).statistic, 14, 22, r=0.5**0.5)
    found = bayes_factor(pd.Series([*a, *b]), pd.Series(["a"] * 14 + ["b"] * 22))
    assert found == pytest.approx(float(expected), rel=1e-3)


def test_regression_is_standardised_and_adjusted_for_numbers_and_categories(long):
    rows = long.assign(symptom=long["value"] + long["age"] + np.sin(long.index))
    rows.loc[3, "age"] = np.nan
    whole = rows.dropna()
    scaled = whole.assign(value=stats.zscore(whole["value"]), symptom=stats.zscore(whole["symptom"]))
    expected = smf.ols("value ~ symptom + age + group", scaled).fit()
    found = bayesian_regression(rows["value"], rows[["symptom"]], rows[["age", "group"]]).iloc[0]
    assert found["n"] == len(rows) - 1
    assert list(found[["slope", "low_95", "high_95"]]) == pytest.approx(
        [expected.params["symptom"], *expected.conf_int().loc["symptom"]]
    )


def test_mixed_model_has_the_effects_of_statsmodels_when_cells_are_missing(long):
    age = long.groupby("who")["age"].first()
    rows = long[long["first"] == "a"].sample(frac=0.85, random_state=1)
    rows = rows.assign(
        z=(rows["age"] - age.mean()) / age.std(), x=rows["second"] == "x", y=rows["second"] == "y"
    )
    expected = smf.mixedlm("value ~ z * (x + y)", rows, groups="who").fit().fe_params
    found = mixed_model(wide(rows, "second"), age).set_index("term")["estimate"]
    mean_slope = expected["z"] + (expected["z:x[T.True]"] + expected["z:y[T.True]"]) / 3
    assert found["age"] == pytest.approx(mean_slope, abs=1e-4)
    assert found["second (y − z)"] == pytest.approx(expected["y[T.True]"], abs=1e-4)
    assert found["age × second (x − z)"] == pytest.approx(expected["z:x[T.True]"], abs=1e-4)


def test_mixed_model_of_whole_data_tests_a_change_as_the_paired_t_test_does(long):
    cells, groups = wide(long, "first"), pd.Series(["p", "q"] * 12, name="group")
    found = mixed_model(cells, groups).set_index("term").loc["group (p − q) × first (a − b)"]
    change = cells["a"] - cells["b"]
    expected = stats.ttest_ind(change[::2], change[1::2]).confidence_interval()
    assert found["high_95"] - found["low_95"] == pytest.approx(expected.high - expected.low, rel=0.05)


def test_shares_that_sum_to_one_have_no_mean_to_explain(rng):
    share, worry = rng.random(40), pd.Series(rng.normal(size=40), name="worry")
    cells = pd.DataFrame({"stay": share, "switch": 1 - share}).rename_axis(columns="move")
    assert list(mixed_model(cells, worry)["term"]) == ["move (stay − switch)", "worry × move (stay − switch)"]


def test_tests_of_groups_keep_their_error_rate_in_500_null_data_sets(rng):
    """validation/null_rates.py does this for every test."""
    p = []
    for seed in range(500):
        a, b = (rng.normal(size=(n, 1)) + rng.exponential(size=(n, 2)) for n in (9, 13))
        p.append([test.p for test in synchronised(a, b, 39, seed)])
    assert (np.mean(np.array(p) <= 0.05, axis=0) <= 0.075).all()
