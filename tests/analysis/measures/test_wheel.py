import pandas as pd
import pytest

from support.engine import plan_from
from support.players import MISS, logs, simulated
from trialrig.analysis.measures import wheel
from trialrig.analysis.models.wheel import FAMILY
from trialrig.analysis.readers.studies import as_roles


def test_a_participant_who_gambles_on_wide_wheels_only():
    def decide(action, log):
        if action.screen == "choice":
            return MISS if log["presentation"] == 1 else "gamble" if log["width"] == "wide" else "decline"
        return (9, 1) if action.screen == "belief" else {"low": 10, "high": 60}[log["risk"]]

    session = simulated(plan_from("steps: {wheel: {task: wheel, shocks: false}}"), wheel=decide)
    (row,) = wheel.measures(as_roles(logs(session, "wheel"), FAMILY).assign(participant="a")).to_dict(
        "records"
    )
    assert set(row) - {"participant"} == set(wheel.DESCRIPTIONS)
    expected = {"omissions": 4, "gamble_rate": 0.5, "catch_decline_rate": 0.5, "rating_error": 0.7}
    expected |= {"gamble_rate_high_wide": 1, "gamble_rate_low_narrow": 0, "overall_rating_high_narrow": 0.6}
    # The eight catch trials offer 50 %, which makes even a high-risk wheel the better choice.
    expected |= {"accuracy_low_wide": 1, "accuracy_low_narrow": 0, "accuracy_high_wide": 8 / 39}
    assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_a_plain_table_gives_gamble_rates():
    trials = pd.DataFrame(
        {"participant": "a", "choice": [1, 0, 1], "risk": [0, 0, 1], "width": 1, "angle": 5}
    )
    table = wheel.measures(trials)
    assert table[["gamble_rate_low_narrow", "gamble_rate_high_narrow"]].iloc[0].tolist() == [0.5, 1]
    assert "accuracy" not in table
