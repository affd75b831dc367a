import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from support.engine import plan_from
from trialrig.config.errors import InputError
from trialrig.experiments.tasks.wheel.schedule import make_schedule
from trialrig.experiments.tasks.wheel.settings import Settings

REDS = {"low_wide": 6, "low_narrow": 6, "high_wide": 14, "high_narrow": 14}


def spins(seed, **settings):
    rows = make_schedule(Settings(task="wheel", shocks=False, **settings), np.random.default_rng(seed))
    return pd.DataFrame([row.model_dump() for row in rows if row.kind == "spin"])


def longest_run(values):
    return max(len(list(run)) for _, run in itertools.groupby(values))


@pytest.fixture(scope="module")
def many():
    return [spins(seed) for seed in range(100)]


def test_every_schedule_has_the_counts_and_correlations_of_the_design(many):
    for table in many:
        assert len(table) == 160
        assert longest_run(table["wheel"]) <= 3
        assert table["colour"].nunique() == 4
        for name, wheel in table.groupby("wheel"):
            assert wheel["block"].tolist() == np.repeat([1, 2, 3, 4], 10).tolist()
            assert wheel["colour"].nunique() == 1
            assert wheel["presentation"].tolist() == list(range(1, 41))
            reds = (wheel["angle_deg"].to_numpy() < 0).reshape(4, 10).sum(axis=1)
            assert reds.sum() == REDS[name] and np.ptp(reds) <= 1
            running = wheel["angle_deg"].expanding(2)
            assert abs(running.mean().corr(running.std())) < 0.01
            assert wheel["presentation"][wheel["rating_start"].notna()].tolist() == list(range(3, 40, 3))
            assert wheel["presentation"][wheel["catch"]].tolist() == list(range(5, 41, 5))
            assert (wheel["gamble_side"] == "left").sum() == 20
            assert (wheel["decline_draw"] < 0.25).sum() == 10
        assert table[["gap_s", "second_gap_s", "spin_s"]].stack().between(2, 4).all()


def test_participants_differ_in_order_colours_and_orientation(many):
    assert len({tuple(table.query("wheel == 'low_wide'")["angle_deg"]) for table in many}) == 100
    firsts = pd.concat([table.query("wheel == 'low_wide'").head(1) for table in many])
    assert set(firsts["colour"]) == {0, 1, 2, 3}
    assert 30 < firsts["mirrored"].sum() < 70


def test_nothing_in_a_spin_gives_its_end_away(many):
    table = pd.concat(many)
    at_rest = (table["angle_deg"] + table["travel_deg"]) % 360
    red = table["angle_deg"] < 0
    for clue in (at_rest, table["travel_deg"], table["travel_deg"] / table["spin_s"], table["spin_s"]):
        assert stats.ks_2samp(clue[red], clue[~red]).pvalue > 0.001


@pytest.mark.parametrize(
    ("preset", "means_deg", "reds"),
    [
        ("matched", [72.55, 31.09, 26.97, 11.56], [6, 6, 14, 14]),
        ("as_printed", [90, 25, 70, 15], [4, 8, 6, 12]),
    ],
)
def test_the_angles_are_the_quantiles_of_each_wheel(preset, means_deg, reds):
    table = spins(1, wheels=preset)
    for name, mean, sd, count in zip(REDS, means_deg, [70, 30, 70, 30], reds, strict=True):
        angles = np.sort(table.loc[table["wheel"] == name, "angle_deg"])
        expected = stats.norm.ppf((np.arange(40) + 0.5) / 40, mean, sd).clip(-178, 178)
        np.testing.assert_allclose(angles[abs(expected) > 1], expected[abs(expected) > 1], atol=0.001)
        assert (angles < 0).sum() == count
        assert abs(angles).min() >= 1


@given(st.integers(0, 2**31), st.integers(1, 5), st.integers(1, 12), st.integers(1, 3))
def test_other_sizes_stay_balanced(seed, blocks, presentations, max_repeats):
    table = spins(
        seed, blocks=blocks, presentations=presentations, max_repeats=max_repeats, max_correlation=1
    )
    assert table.groupby(["block", "wheel"]).size().tolist() == [presentations] * 4 * blocks
    assert longest_run(table["wheel"]) <= max_repeats
    reds = (table["angle_deg"] < 0).groupby([table["wheel"], table["block"]]).sum().unstack()
    assert (np.ptp(reds.to_numpy(), axis=1) <= 1).all()


def test_a_correlation_that_no_order_reaches_is_refused():
    with pytest.raises(InputError, match=r"cannot be scheduled.*max_correlation"):
        plan_from(
            "steps: {wheel: {task: wheel, shocks: false, blocks: 1, presentations: 4, max_correlation: 0.0001}}"
        )
