"""The words task: its lists, its schedule and its rules."""

import json
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.engine import Bench, plan_from
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.tasks.words.lists import read_words, shipped_list

SHORT = "steps: {w: {task: words, blocks: 1, trials_per_block: 4, response_window_s: 0.5, fixation_s: 0.1}}"


def test_the_shipped_list_is_matched_as_the_docs_say():
    table = pd.read_csv(shipped_list(practice=False), sep="\t").assign(letters=lambda t: t["word"].str.len())
    assert table["category"].value_counts().to_dict() == {"neutral": 120, "social": 60, "physical": 60}
    pairs = table.pivot(index="pair", columns="stimulus")
    assert pairs["letters"]["threat"].equals(pairs["letters"]["neutral"])
    assert pairs["zipf"].astype(float).mean().round(2).to_dict() == {"threat": 3.96, "neutral": 4.00}
    assert not set(table["word"]) & {word.text for word in read_words(shipped_list(practice=True))}


@pytest.fixture(scope="module")
def shipped():
    return load_protocol("words")


@given(seed=st.integers(0, 2**31))
def test_every_word_comes_once_and_every_block_is_balanced(seed, shipped):
    rows = make_plan(shipped, Rig(), SessionId("01", "1"), "live", seed).steps["words"].rows
    assert len({row.word for row in rows}) == len(rows) == 240
    assert {row.fixation_s for row in rows} == {0.5}
    for block in range(4):
        part = rows[60 * block : 60 * block + 60]
        assert {row.block for row in part} == {block + 1}
        assert Counter(row.category for row in part) == {"neutral": 30, "social": 15, "physical": 15}
        assert 3 < sum(row.stimulus == "threat" for row in part[:30]) < 27


def play(rank, buttons):
    buttons = iter(buttons)

    def react(bench, record):
        if record["type"] == "onset" and record["screen"] == "sides":
            bench.press(record["t_ns"] + 50e6, "left")
        elif record["type"] == "onset" and record["screen"] == "word" and (button := next(buttons)):
            bench.press(record["t_ns"] + 300e6, button)

    session = Bench(react=react).play(plan_from(SHORT, rank=rank), autopilot=False)
    return [trial["log"] for trial in session.progress.trials("w")]


@pytest.mark.parametrize(("rank", "left", "right"), [(0, "threat", "safe"), (1, "safe", "threat")])
def test_buttons_mean_what_the_participants_side_says_and_a_miss_keeps_its_deadline(rank, left, right):
    logs = play(rank, ["left", "right", None, "left"])
    assert [log.get("choice") for log in logs] == [left, right, None, left]
    assert [log.get("rt") for log in logs] == [0.3, 0.3, None, 0.3]
    assert logs[2]["deadline"] == 0.5
    for log in logs[:2]:
        assert log["correct"] == (
            (log["stimulus"], log["choice"]) in {("threat", "threat"), ("neutral", "safe")}
        )


def test_sides_are_balanced_in_each_pair_and_not_tied_to_the_order_of_three_tasks():
    sides = [play(rank, [None] * 4)[0]["threat_side"] for rank in range(12)]
    assert all(one != other for one, other in zip(sides[::2], sides[1::2], strict=True))
    assert all(sides[order] != sides[order + 6] for order in range(6))


@pytest.mark.parametrize(
    "text",
    [
        "word,stimulus\nTod,threat\nBäume,neutral\nnull,neutral\nHass,threat\n",
        "\ufeffMy list\r\n\r\nNo.;Word ;Valence\r\n1;Tod;Threatening\r\n2; Bäume;non-threatening\r\n;;\r\n"
        "3;null;SAFE\r\n4;Hass;threat",
    ],
)
def test_a_labs_list_ends_up_in_the_journal(text, write):
    write("lists/own.csv", text)
    file = write("p.yaml", SHORT.replace("task: words", "task: words, word_list: lists/own.csv"))
    plan = make_plan(load_protocol(file), Rig(), SessionId("01", "1"), "live", 1)
    shown = {row.word: row.stimulus for row in plan.steps["w"].rows}
    assert shown == {"Tod": "threat", "Hass": "threat", "Bäume": "neutral", "null": "neutral"}
    assert "own.csv" not in json.dumps(plan.header(1))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,threat\nb,neutral\nA,neutral", "line 4, column word: 'A' is already on line 2"),
        ("a,threat\nb,1", "line 3, column stimulus: unknown kind '1'"),
        ("a,threat\n,neutral", "line 3, column word: a word should have"),
        ("a,threat\nb,neutral\nc,neutral", "need 2 threat words, and the list has 1"),
    ],
)
def test_a_faulty_list_is_refused_with_the_reason(rows, message, write):
    write("own.csv", f"word,stimulus\n{rows}")
    with pytest.raises(InputError, match=message):
        load_protocol(write("p.yaml", SHORT.replace("task: words", "task: words, word_list: own.csv")))


def test_an_odd_block_is_refused():
    with pytest.raises(InputError, match="trials_per_block: should be even"):
        plan_from(SHORT.replace("4", "5"))
