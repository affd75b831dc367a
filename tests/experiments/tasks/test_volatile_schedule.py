import itertools
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.engine import plan_from
from trialrig.config.errors import InputError
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.tasks.volatile.schedule import make_schedule, segment_lengths
from trialrig.experiments.tasks.volatile.settings import Settings

# Each screen's centre and half range, in ms.
EEG = {
    "response_window_s": (2200, 200),
    "chosen_s": (1200, 200),
    "outcome_s": (1200, 200),
    "fixation_s": (1250, 250),
}
MEG = {
    "response_window_s": (1300, 125),
    "chosen_s": (1000, 200),
    "outcome_s": (1250, 250),
    "fixation_s": (1750, 250),
}


def tables(settings, seeds):
    for seed in range(seeds):
        yield pd.DataFrame(map(vars, make_schedule(settings, "Cont", np.random.default_rng(seed))))


@pytest.mark.parametrize(
    ("protocol", "block", "lengths", "timing", "practice"),
    [
        ("eeg", 200, (34, 46), EEG, 10),
        ("motivation", 200, (34, 46), EEG, 15),
        ("meg", 160, (26, 38), MEG, 16),
    ],
)
def test_every_schedule_follows_its_study(protocol, block, lengths, timing, practice):
    steps, orders, seen_lengths = load_protocol(f"volatile-{protocol}").steps, set(), set()
    for table in tables(steps["learning"], 50):
        assert table["block"].tolist() == [1] * block + [2] * block
        segments = table.groupby("segment").agg(
            p=("p_blue", "first"), n=("p_blue", "size"), wins=("blue_pays", "sum")
        )
        assert sorted(segments["p"][:5]) == sorted(segments["p"][5:]) == [0.1, 0.3, 0.5, 0.7, 0.9]
        assert segments.loc[5, "p"] != segments.loc[6, "p"]
        assert segments["n"][:5].sum() == block
        assert (abs(segments["wins"] - segments["p"] * segments["n"]) <= 0.5 + 1e-9).all()
        assert (table["blue_side"] == "left").sum() == block
        for name, (centre_ms, half_ms) in timing.items():
            assert 0.9 * half_ms < abs(1000 * table[name] - centre_ms).max() <= half_ms + 1e-6
        ideal_errors = (table["blue_pays"] != (table["p_blue"] > 0.5)).mean()
        assert ideal_errors == pytest.approx(0.26, abs=0.04)
        orders.add(tuple(segments["p"]))
        seen_lengths |= set(segments["n"])
    assert len(orders) > 45
    assert seen_lengths == set(range(lengths[0], lengths[1] + 1))
    favoured = set()
    for table in tables(steps["practice"], 10):
        assert len(table) == practice
        assert table["blue_pays"].mean() == pytest.approx(table["p_blue"][0], abs=0.04)
        favoured |= set(table["p_blue"])
    assert favoured == {0.3, 0.7}


def test_all_ways_to_fill_a_block_are_equally_likely():
    settings = Settings(
        task="volatile",
        trials_per_block=10,
        probabilities=[0, 0.5, 1],
        min_segment_trials=2,
        max_segment_trials=5,
    )
    rng = np.random.default_rng(1)
    counts = Counter(tuple(segment_lengths(settings, rng)) for _ in range(1200))
    assert set(counts) == {ways for ways in itertools.product(range(2, 6), repeat=3) if sum(ways) == 10}
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


def test_the_tightest_limits_are_met_at_once():
    settings = Settings(task="volatile", trials_per_block=230)
    assert segment_lengths(settings, np.random.default_rng(1)) == [46] * 5


def test_drawn_wins_vary_about_their_probability():
    settings = Settings(task="volatile", blocks=1, probabilities=[0.7], wins="drawn")
    wins = [table["blue_pays"].sum() for table in tables(settings, 20)]
    assert np.mean(wins) == pytest.approx(140, abs=5) and np.std(wins) > 3


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (
            "min_segment_trials: 26, max_segment_trials: 38",
            "5 segments of 26 to 38 trials make 130 to 190, not 200",
        ),
        ("min_segment_trials: 50", "at least min_segment_trials"),
        ("probabilities: [0.9, 0.9, 0.5, 0.3, 0.1]", "should all differ"),
        ("outcome_s: 0", "above 0"),
        ("points_per_win: -3", "should be null"),
        ("texts_by_group: {Cnot: {win: Yes}}", "nothing for the group Cont"),
    ],
)
def test_what_cannot_be_played_is_refused_with_its_reason(settings, reason):
    with pytest.raises(InputError, match=reason):
        plan_from(f"groups: [Cont]\nsteps: {{learning: {{task: volatile, {settings}}}}}", group="Cont")
