"""The small tasks between the large ones: rests, scripts and quizzes."""

import pytest

from support.engine import Bench, plan_from
from support.players import logs, records, simulated
from trialrig.config.errors import InputError


def test_a_rest_that_is_cut_short_is_repeated_whole():
    plan, bench = plan_from("steps: {rest: {task: rest, duration_s: 3}}"), Bench()
    bench.at(2e9, "command", command="abort")
    cut = bench.play(plan)
    assert [marker["code"] for marker in bench.of_type("marker")] == [1]
    resumed = Bench().play(plan, progress=cut.progress)
    start, end = records(resumed, "marker")
    assert (end["code"], (end["t_ns"] - start["t_ns"]) / 1e9) == (11, pytest.approx(3, abs=0.01))


def test_a_script_waits_for_the_operator_and_ignores_the_participant():
    def react(bench, record):
        if record["type"] == "question":
            bench.press(record["t_ns"] + 1e9, "right")
            bench.at(record["t_ns"] + 5e9, "answer", to=record["t_ns"], answer="done")

    plan = plan_from(
        "groups: [a, b]\nsteps: {s: {task: script, note: Smile., say_by_group: {a: Apple, b: Pear}}}",
        group="b",
    )
    session = Bench(react=react).play(plan, autopilot=False)
    (question,) = records(session, "question")
    assert question["text"].startswith("Smile.") and question["text"].endswith("Pear")
    assert records(session, "trial_end")[0]["duration_s"] > 5


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("say_by_group: {a: Apple}", "nothing for the group b"),
        ("note: Smile", "either"),
        ("say: A, say_by_group: {b: B}", "either"),
    ],
)
def test_a_script_with_no_clear_words_is_refused(settings, reason):
    with pytest.raises(InputError, match=reason):
        plan_from(f"groups: [a, b]\nsteps: {{s: {{task: script, {settings}}}}}", group="b")


def test_a_wrong_answer_is_explained_and_asked_again():
    question = "{ask: Which, correct: This, wrong: That, explanation: Because}"
    plan = plan_from(f"steps: {{quiz: {{task: quiz, questions: [{question}, {question}]}}}}")
    answers = iter([False, False, True, True])
    session = simulated(plan, quiz=lambda action, log: next(answers) if action.screen == "question" else None)
    assert logs(session, "quiz")["attempts"].tolist() == [3, 1]
    screens = [
        onset["screen"] for onset in records(session, "onset") if onset["screen"] not in ("blank", "message")
    ]
    assert screens == ["question", "explanation"] * 2 + ["question", "correct"] * 2
