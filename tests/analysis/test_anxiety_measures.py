"""The model-free measures of the social, avoidance and spaceship tasks, on logs small enough to count by eye."""

import numpy as np
import pandas as pd
import pytest

from trialrig.analysis.measures import avoidance, social, spaceship

nan = np.nan


def persona(number, about_self, rule, choices, rating, given=1):
    guesses = pd.DataFrame({"choice": choices, "persona_trial": range(1, len(choices) + 1), "rt": 0.8})
    rows = pd.concat([guesses, pd.DataFrame({"rating": [rating], "rating_given": given})])
    return rows.assign(participant="1", session="1", persona=number, about_self=about_self, rule=rule)


def test_social_errors_stop_counting_at_eight_in_a_row():
    trials = pd.concat(
        [
            persona(1, 1, "like", [0, 1, 1, 0, 1, 1, 1, nan, 1, 1, 1, 1, 1, 0, 0, 0, 1], 80),
            persona(2, 0, "dislike", [0] * 7 + [1] + [0] * 7 + [1], 50, given=0),
        ],
        ignore_index=True,
    )
    row = social.measures(trials).iloc[0]
    assert row[["errors_self_like", "errors_other_dislike", "omissions", "rating_self_like"]].tolist() == [
        2,
        2,
        1,
        80,
    ]
    assert row[["positive_self_like", "positive_other"]].tolist() == [100 * 11 / 16, 12.5]
    assert row[["rating_other_dislike", "positive_self_neutral"]].isna().all()
    assert set(row.index) == {"participant", *social.DESCRIPTIONS}


def test_avoidance_after_a_virus_does_not_reach_into_the_next_town():
    trials = pd.DataFrame(
        {"choice": [1, 0, 1, 1, 1, 1, nan, 0], "outcome": [0, nan, 1, 0, 1, 1, nan, nan], "rt": np.e}
    ).assign(participant="1", town=[1] * 4 + [2] * 4, quality=["bad"] * 4 + ["good"] * 4, timing="early")
    row = avoidance.measures(trials).iloc[0]
    names = [
        "omissions",
        "avoid_after_virus",
        "avoid_after_cake",
        "avoid_bad_early",
        "avoid_good_early",
        "log_rt_bad_early",
    ]
    assert row[names].tolist() == pytest.approx([1, 1, 0, 1 / 4, 1 / 3, 1])
    assert set(row.index) == {"participant", *avoidance.DESCRIPTIONS}


def test_spaceship_moves_are_put_down_to_the_belt_before_them():
    flown = pd.DataFrame(
        {"position": [0.9, 0.8, 0.1, 0.2], "gap_top": [1, 0, 0, 1], "gap_bottom": [0, 1, 1, 0]}
    )
    still = flown.assign(participant="2", position=0.5)
    trials = pd.concat([flown.assign(participant="1"), still], ignore_index=True)
    table = spaceship.measures(trials.assign(hits=[0, 2, 0, nan] * 2, health=[1, 0, 1, nan] * 2))
    names = ["move_after_safety", "move_after_danger", "open_side", "belts_hit", "game_overs"]
    assert table.loc[0, names].tolist() == pytest.approx([0.1, 0.7, 0.5, 1 / 3, 1])
    assert table["barely_moved"].tolist() == [0, 1]
