import pytest

from support.engine import Bench, plan_from
from trialrig.analysis.models.players import make_players
from trialrig.config.errors import InputError
from trialrig.experiments.progress import Progress
from trialrig.experiments.simulation import simulate_session

SHORT = "task: reversal, misleading: drawn, reverse_after_trials: []"


def commanding(*when):
    """Each of `when` is (step, row, command), given once, during that trial's fixation."""
    waiting = list(when)

    def operator(bench, record):
        if record["type"] == "trial_start" and waiting and waiting[0][:2] == (record["step"], record["row"]):
            bench.at(record["t_ns"] + 1e8, "command", command=waiting.pop(0)[2])
        elif record["type"] == "paused":
            bench.at(record["t_ns"] + 30e9, "command", command="continue")

    return operator


def played(bench):
    return [(trial["step"], trial["row"]) for trial in bench.of_type("trial")]


def test_a_pause_waits_for_the_trial_and_cuts_none_short():
    bench = Bench(react=commanding(("a", 1, "pause")))
    bench.play(plan_from(f"steps: {{a: {{{SHORT}, trials: 3, interval_s: 1}}}}"))
    names = [name.replace("non_", "") for name, _ in bench.flips]
    trial = ["fixation", "options", "reward"]
    assert names == [*trial, *trial, "message", *trial, "blank", "message"]
    seconds = [
        (later[1] - earlier[1]) / 1e9
        for earlier, later in zip(bench.flips[5:8], bench.flips[6:9], strict=True)
    ]
    assert seconds == pytest.approx([1, 30, 1], abs=0.05)


def test_blocks_are_runs_with_a_break_between():
    bench = Bench()
    session = bench.play(plan_from(f"steps: {{a: {{{SHORT}, trials: 5, trials_per_block: 2}}}}"))
    assert [len(run.trials) for run in session.runs] == [2, 2, 1]
    assert [onset["values"] for onset in bench.of_type("onset") if onset["screen"] == "prompt"] == [
        {"text": "block_break"}
    ] * 2


def test_redo_plays_the_block_again_from_its_own_state_and_skip_leaves_the_step():
    bench = Bench(react=commanding(("a", 3, "redo"), ("b", 1, "skip")))
    two_blocks = f"{{{SHORT}, trials: 4, trials_per_block: 2}}"
    steps = f"a: {two_blocks}, b: {two_blocks}, c: {{{SHORT}, trials: 1}}"
    session = bench.play(plan_from(f"steps: {{{steps}}}"))
    assert played(bench) == [("a", 0), ("a", 1), ("a", 2), ("a", 2), ("a", 3), ("b", 0), ("c", 0)]
    assert [run.discarded for run in session.runs] == [False, True, False, False, False]
    before, _, again = bench.of_type("trial")[1:4]
    assert again["state"]["streak"] == (before["state"]["streak"] + 1) * again["log"]["correct"]


@pytest.mark.parametrize(("stop_in", "debriefed"), [("before", False), ("after", True)])
def test_an_abort_still_leads_to_what_is_owed(stop_in, debriefed):
    plan = plan_from(f"""
steps:
  before: {{{SHORT}, trials: 2}}
  induction: {{task: instructions, pages: A talk follows.}}
  after: {{{SHORT}, trials: 2}}
  debrief: {{task: instructions, pages: There is no talk., owed_after: induction}}
  pay: {{task: payment, base_amount: 7.5, owed_after: induction}}
""")
    bench = Bench(react=commanding((stop_in, 1, "abort")))
    session = bench.play(plan)
    assert session.status == "aborted"
    assert (stop_in, 1) not in played(bench)
    assert (played(bench)[-2:] == [("debrief", 0), ("pay", 0)]) == debriefed
    assert [trial["log"] for trial in session.progress.trials("pay")] == [{"due": "7.50 GBP"}] * debriefed


def test_redo_in_the_break_after_a_block_plays_that_block_again():
    asked = []

    def operator(bench, record):
        if record["type"] == "onset" and record["screen"] == "prompt" and not asked:
            asked.append(bench.at(record["t_ns"] + 1e8, "command", command="redo"))

    session = Bench(react=operator).play(
        plan_from(f"steps: {{a: {{{SHORT}, trials: 4, trials_per_block: 2}}}}")
    )
    assert [(run.start["block"], run.discarded) for run in session.runs] == [
        (1, True),
        (1, False),
        (2, False),
    ]


def test_a_resume_from_any_point_gives_the_unbroken_sessions_trials():
    plan = plan_from("extends: reversal-operant\nsteps: {learning: {trials: 30, reverse_after_streak: 2}}")

    def trials(records):
        return [
            (trial["log"] | {"rt": round(trial["log"]["rt"], 4)}, trial["state"])
            for trial in records
            if trial["type"] == "trial" and trial["log"]
        ]

    whole = simulate_session(plan, make_players(plan))
    assert trials(whole)[-1][1]["streak_reversals"] > 0
    for cut in range(0, len(whole) - 3, 7):
        rest = simulate_session(plan, make_players(plan), Progress(whole[:cut]))
        assert trials(whole[:cut] + rest) == trials(whole)


def test_a_nested_list_goes_through_every_order():
    page = "{task: instructions, pages: x}"
    text = f"steps: {{a: {page}, b: {page}, c: {page}, z: {page}}}\norder: [[a, b, c], z]"
    orders = ["".join(segment.step for segment in plan_from(text, rank=rank).segments) for rank in range(7)]
    assert sorted(orders[:6]) == ["abcz", "acbz", "bacz", "bcaz", "cabz", "cbaz"]
    assert {order[0] for order in orders[:3]} == set("abc")
    assert orders[6] == orders[0]


def test_joined_steps_are_counterbalanced_as_one():
    page = "{task: instructions, pages: x}"
    text = f"extends: reversal\nsteps: {{a: {page}, b: {page}, c: {page}, practice: null, learning: null, ready: null,"
    text += " welcome: null}\norder: [[a + b, practice + c]]"
    assert ["".join(part.step for part in plan_from(text, rank=rank).segments) for rank in (0, 1)] == [
        "abc",
        "cab",
    ]


def test_other_steps_can_come_between_a_steps_blocks():
    text = f"steps: {{a: {{{SHORT}, trials: 4, trials_per_block: 2}}, b: {{task: instructions, pages: x}}}}\norder: "
    segments = plan_from(text + "[a/1, b, a/2]").segments
    assert [(segment.step, segment.block, segment.after_break) for segment in segments] == [
        ("a", 1, False),
        ("b", 1, False),
        ("a", 2, False),
    ]
    for order, problem in (
        ("[a/2, b, a/1]", "in turn"),
        ("[b, [a/1, a/2]]", "counterbalanced"),
        ("[a/1, b]", "leaves out 'a' from block 2"),
    ):
        with pytest.raises(InputError, match=f"line 2: order.*{problem}"):
            plan_from(text + order)


def test_a_run_with_an_amplifier_waits_for_the_operator_to_see_a_test_marker():
    answers = ["again", "yes"]

    def operator(bench, record):
        if record["type"] == "question":
            bench.at(record["t_ns"] + 5e9, "answer", to=record["t_ns"], answer=answers.pop(0))
        elif record["type"] == "onset" and record["screen"] == "options":
            bench.press(record["t_ns"] + 4e8, "right")

    bench = Bench(react=operator)
    bench.play(
        plan_from(f"amplifier: eeg\nsteps: {{a: {{{SHORT}, trials: 1, markers: {{options: 7}}}}}}"),
        autopilot=False,
    )
    assert [marker["code"] for marker in bench.of_type("marker")][:4] == [255, 255, 7, 31]
    assert bench.of_type("run_start")[0]["t_ns"] > 10e9
