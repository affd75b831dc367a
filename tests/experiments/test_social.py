"""The social evaluation task, and the battery that it is part of."""

from collections import Counter
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.engine import Bench, plan_from
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import load_protocol

SHORT = "steps: {s: {task: social, trials_per_persona: 4, referents: [self], rules: [like], %s}}"
TWO_BUTTONS = Rig(responses={"left": ["1"], "right": ["2"]})


@given(seed=st.integers(0, 2**31))
def test_six_personas_with_exact_opinions_and_even_sides(seed):
    step = plan_from("extends: social", seed=seed).steps["social"]
    personas = [list(rows) for _, rows in groupby(step.rows, lambda row: row.block)]
    assert [rows[0].referent for rows in personas] == ["self"] * 3 + ["other"] * 3
    assert (
        len({(rows[0].referent, rows[0].rule) for rows in personas})
        == len({rows[0].face for rows in personas})
        == 6
    )
    for *guesses, rating in personas:
        assert rating.pair is None and [row.number for row in guesses] == list(range(1, 33))
        positive = {"like": 26, "neutral": 16, "dislike": 6}[rating.rule]
        cells = Counter((row.positive_correct, row.positive_left) for row in guesses)
        assert cells[True, True] == cells[True, False] == positive / 2
        assert cells[False, True] == cells[False, False] == 16 - positive / 2
        assert len({row.pair for row in guesses}) == 32
    assert Counter(row.pair for row in step.rows if row.pair is not None) == dict.fromkeys(range(64), 3)


def test_every_rule_leads_for_someone():
    assert (
        len({plan_from("extends: social", seed=seed).steps["social"].rows[0].rule for seed in range(15)}) == 3
    )


def test_the_battery_crosses_its_six_orders_with_who_is_judged_first():
    loaded, seen = load_protocol("anxiety-battery"), set()
    for rank in range(12):
        plan = make_plan(loaded, Rig(), SessionId("01", "1"), "live", 1, rank=rank)
        steps = list(dict.fromkeys(segment.step for segment in plan.segments))
        tasks = [step for step in steps if step in ("social", "words", "avoidance", "spaceship")]
        assert (
            len(tasks) == 4
            and tasks[-1] == "spaceship"
            and steps.index("demographics") > steps.index("spaceship")
        )
        for task in tasks:
            assert steps[steps.index(task) - 1] == ("words_ready" if task == "words" else f"{task}_intro")
        seen.add((*tasks, plan.steps["social"].rows[0].referent))
    assert len(seen) == 12


def play(settings, rig, presses):
    """Answer each screen with the presses listed under its name."""

    def react(bench, record):
        if record["type"] == "onset":
            for count, response in enumerate(presses.get(record["screen"], ())):
                bench.press(record["t_ns"] + 3e8 + count * 1e8, response)

    bench = Bench(react=react)
    session = bench.play(plan_from(SHORT % settings, rig), autopilot=False)
    return bench, [trial["log"] for trial in session.progress.trials("s")]


def test_feedback_follows_the_word_on_the_side_pressed():
    bench, (*guesses, rating) = play(
        "", Rig(), {"introduction": ["right"], "words": ["left"], "rating": ["left", "confirm"]}
    )
    shown = [
        record["values"]["positive_left"] for record in bench.of_type("onset") if record["screen"] == "words"
    ]
    assert [log["choice"] for log in guesses] == shown and len(set(shown)) == 2
    right = [log["choice"] == log["positive_correct"] for log in guesses]
    assert [log["outcome"] for log in guesses] == right
    assert [name == "correct" for name, _ in bench.flips if name.endswith("correct")] == right
    assert [record["code"] for record in bench.of_type("marker")][:4] == [10, 20, 30, 40 if right[0] else 41]
    assert (rating["rating"], rating["rating_given"]) == (45, 1)


@pytest.mark.parametrize(("presses", "expected"), [(["right"] * 12, (100, 1)), ([], (50, 0))])
def test_two_buttons_rate_against_the_clock_and_a_missed_guess_has_no_feedback(presses, expected):
    bench, (*guesses, rating) = play(
        "introduction_s: 1, response_window_s: 0.5", TWO_BUTTONS, {"rating": presses}
    )
    assert len(guesses) == 4 and not any("choice" in log or "outcome" in log for log in guesses)
    assert (rating["rating"], rating["rating_given"]) == expected
    flips = dict(reversed(bench.flips))
    assert (flips["blank"] - flips["rating"]) / 1e9 == pytest.approx(10, abs=0.02)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("trials_per_persona: 65", "there are 64, but a persona never repeats a pair"),
        ("trials_per_persona: 1", "equally often"),
        ("p_positive: {like: 0.4}", "should fall from like"),
        ("rules: [like, like]", "'like' is given more than once"),
        ("trials_per_persona: 2, word_pairs: [[kind, mean], [nice, Kind]]", "'kind' is given more than once"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        plan_from(f"steps: {{s: {{task: social, {settings}}}}}")
