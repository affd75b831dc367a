"""The avoidance task: its towns, their viruses, and its rules."""

from collections import Counter
from itertools import combinations, groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.engine import Bench, plan_from
from trialrig.config.errors import InputError
from trialrig.experiments.processes.presenting import make_drawings


@given(seed=st.integers(0, 2**31))
def test_towns_fill_the_design_and_their_viruses_come_when_they_should(seed):
    rows = plan_from("extends: avoidance", seed=seed).steps["avoidance"].rows
    towns = [list(steps) for _, steps in groupby(rows, lambda row: row.town)]
    firsts = [town[0] for town in towns]
    assert (len(rows), len(towns)) == (1200, 120)
    assert list(Counter((row.horizon, row.quality, row.timing) for row in firsts).values()) == [5] * 24
    assert [row.block for row in firsts] == [1] * 30 + [2] * 30 + [3] * 30 + [4] * 30
    assert set(Counter((row.block, row.quality) for row in firsts).values()) == {15}
    assert len({(row.block, row.horizon, row.quality, row.timing) for row in firsts}) == 4 * 24
    assert sum(one.quality != other.quality for one, other in pairwise(firsts)) in range(30, 90)
    for town, first in zip(towns, firsts, strict=True):
        numbers = list(range(1, first.horizon + 1))
        viruses = [row.number for row in town if not row.cake]
        assert [row.number for row in town] == numbers
        assert len(viruses) / first.horizon == {"good": 0.25, "bad": 0.75}[first.quality]
        earliest, latest = sum(numbers[: len(viruses)]), sum(numbers[-len(viruses) :])
        low, high = {"early": (0, 1 / 4), "middle": (1 / 3, 2 / 3), "late": (3 / 4, 1)}[first.timing]
        assert low <= (sum(viruses) - earliest) / (latest - earliest) <= high


def test_any_two_towns_are_drawn_differently_in_two_layers_and_neighbours_in_three():
    drawing = make_drawings(plan_from("extends: avoidance"))["avoidance"]
    scenes = [{place.picture for place in drawing.street(town, 4, 0)} for town in range(1, 121)]
    assert min(len(one - other) for one, other in combinations(scenes, 2)) == 2
    assert min(len(one - other) for one, other in pairwise(scenes)) == 3


@pytest.mark.parametrize(("walk", "stay"), [("right", "left"), ("left", "right")])
def test_only_a_walk_shows_and_scores_what_is_outside(walk, stay):
    script = [walk, stay, None, walk] * 2
    waiting = iter(script)

    def react(bench, record):
        if record["type"] == "onset" and record["screen"] == "options" and (response := next(waiting)):
            bench.press(record["t_ns"] + 3e8, response)

    bench = Bench(react=react)
    settings = f"horizons: [4], timings: [early], towns_per_cell: 1, blocks: 1, response_window_s: 1, walk_side: {walk}"
    session = bench.play(plan_from(f"steps: {{s: {{task: avoidance, {settings}}}}}"), autopilot=False)
    logs = [trial["log"] for trial in session.progress.trials("s")]
    assert [log.get("choice") for log in logs] == [1, 0, None, 1] * 2
    # With four steps and early viruses, the first is always a virus and the last a cake.
    assert [log.get("outcome") for log in logs] == [0, None, None, 1] * 2
    assert [log["points"] for log in logs] == [-20, -20, -20, -10, -30, -30, -30, -20]
    screens = [name for name, _ in bench.flips if name not in ("options", "blank", "message")]
    assert screens == ["new_town", "virus", "home", "omission", "cake"] * 2
    assert [record["code"] for record in bench.of_type("marker")][:12] == [
        10,
        20,
        30,
        41,
        20,
        31,
        42,
        20,
        43,
        20,
        30,
        40,
    ]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("horizons: [4, 6]", "a quarter of 6 steps is not whole"),
        ("horizons: [4, 4]", "each value once"),
        ("blocks: 7", "60 good and 60 bad towns cannot be shared equally among 7 blocks"),
        ("towns_per_cell: 8", "makes 192 towns, but only 180"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        plan_from(f"steps: {{s: {{task: avoidance, {settings}}}}}")
