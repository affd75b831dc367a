import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from support.engine import plan_from
from trialrig.analysis.models.players import make_players
from trialrig.config.durations import Exponential, FromList, Uniform
from trialrig.experiments.jitter import draw_durations_s
from trialrig.experiments.simulation import simulate_session

seeds = st.integers(0, 2**31)


@given(seeds)
def test_the_human_schedule_deals_its_contingency_exactly(seed):
    rows = plan_from("extends: reversal", seed=seed).steps["learning"].rows
    assert len(rows) == 80
    for phase in (rows[:40], rows[40:]):
        assert sum(row.better_pays for row in phase) == 32
        assert sum(row.worse_pays for row in phase) == 8
        assert sum(row.left_option == 1 for row in phase) == 20
        assert len({row.better_option for row in phase}) == 1
    assert rows[39].better_option != rows[40].better_option
    assert all(0.5 <= row.interval_s <= 1.5 for row in rows)


def test_the_seed_alone_decides_a_steps_schedule():
    def rows(text, seed):
        return plan_from(text, seed=seed).steps["learning"].rows

    assert rows("extends: reversal", 3) == rows("extends: reversal\nsteps: {practice: null}", 3)
    assert rows("extends: reversal", 3) != rows("extends: reversal", 4)


def test_the_operant_task_reverses_after_eight_correct_in_a_row():
    plan = plan_from("extends: reversal-operant", seed=4)
    logs = [record["log"] for record in simulate_session(plan, make_players(plan)) if record.get("log")]
    better, streak, reversals = logs[0]["better_option"], 0, 0
    for log in logs:
        assert log["better_option"] == better
        assert log["side"] == {1: "left", 2: "right"}[log["choice"]]
        streak = streak + 1 if log["choice"] == better else 0
        if streak == 8:
            better, streak, reversals = 3 - better, 0, reversals + 1
    assert len(logs) == 200
    assert reversals >= 2


@pytest.mark.parametrize("mean_s", [1.2, 3.0, 4.4])
def test_exponential_jitter_has_the_stated_mean_and_shape(mean_s):
    drawn = draw_durations_s(Exponential(min_s=1, mean_s=mean_s, max_s=8), 20_000, np.random.default_rng(0))

    def reference(scale):
        return stats.truncexpon(b=7 / scale, loc=1, scale=scale)

    scale = optimize.brentq(lambda scale: reference(scale).mean() - mean_s, 0.05, 100)
    assert stats.kstest(drawn, reference(scale).cdf).pvalue > 0.01


def test_uniform_and_listed_jitter():
    rng = np.random.default_rng(0)
    assert (
        stats.kstest(draw_durations_s(Uniform(min_s=2, max_s=4), 5000, rng), stats.uniform(2, 2).cdf).pvalue
        > 0.01
    )
    assert draw_durations_s(FromList(values_s=[1, 2, 3], shuffle=False), 5, rng) == [1, 2, 3, 1, 2]
    shuffled = draw_durations_s(FromList(values_s=[1, 2, 3]), 30, rng)
    assert sorted(shuffled) == [1] * 10 + [2] * 10 + [3] * 10
    assert shuffled[:3] * 10 != shuffled
