"""Questionnaires through the engine, and the tables that come of them."""

import json

import pytest

from support.engine import plan_from
from support.questionnaires import down_to, filled_template, play
from support.studies import bids_errors, read_tsv
from trialrig.config.rig import Rig
from trialrig.experiments.flags import open_flags
from trialrig.experiments.plan import Plan
from trialrig.experiments.study.phenotype import file_questionnaires, questionnaires_of
from trialrig.launcher.sessions import follow, start_session
from trialrig.launcher.simulating import simulate


@pytest.fixture
def protocol(write):
    def protocol(instrument, more="", steps=("q",)):
        write("texts/w.yaml", filled_template(instrument))
        step = f"{{task: questionnaire, instrument: {instrument}, wording: texts/w.yaml, {more}}}"
        return write("p.yaml", "steps:\n" + "".join(f"  {name}: {step}\n" for name in steps))

    return protocol


def values_of(session):
    return [occasion.values for occasion in questionnaires_of(session)]


@pytest.mark.parametrize(
    ("buttons", "presses", "value"),
    [
        (["left", "right"], ["right", "left", "left", "right"], 2),
        (["left", "right"], ["left"] * 4 + ["right"], 1),
        (["left", "right", "up", "down"], ["left", "up", "right"], 3),
        (["left", "right", "up", "down", "confirm"], ["down", "down", "down", "up", "confirm"], 2),
        (["left", "right"], ["answer_1", "answer_3", "right"], 3),
    ],
)
def test_two_buttons_four_buttons_and_the_pointer_all_answer(buttons, presses, value, protocol):
    rig = Rig(responses={name: [str(number)] for number, name in enumerate(buttons)})
    _, session = play(protocol("had-s"), lambda _: presses, rig=rig)
    assert [values_of(session)[0][name] for name in ("item_1", "item_4", "anxiety")] == [value] * 3


def test_a_flag_goes_to_the_operator_alone_and_stays_until_acknowledged(protocol):
    def screens_and_records(item_9):
        answers = {9: item_9, 16: 4}
        bench, session = play(protocol("bdi-ii"), lambda shown: down_to(answers.get(shown["number"], 0)))
        return (
            [(r["screen"], r["values"]) for r in bench.of_type("onset")],
            bench.records,
            values_of(session)[0],
        )

    calm_screens, calm_records, calm = screens_and_records(0)
    screens, records, scores = screens_and_records(1)
    assert screens == calm_screens
    assert (open_flags(calm_records), calm["flagged"]) == ([], 0)
    # The fifth answer to item 16 is worth 2.
    assert [scores[name] for name in ("flagged", "total", "cognitive", "physical")] == [1, 3, 1, 2]
    (flag,) = open_flags(records)
    assert "item 9" in flag["text"]
    assert open_flags([*records, {"type": "command", "command": "acknowledge", "flag": flag["t_ns"]}]) == []


def test_attention_checks_are_counted_over_the_session_and_are_no_part_of_a_score(protocol):
    passes = iter([True, False, False, True])

    def presses(shown):
        return down_to((shown["check"] + (not next(passes))) % 5 if "check" in shown else 0)

    _, session = play(protocol("bfne", "attention_checks: 2", steps="ab"), presses)
    first, second, attention = values_of(session)
    assert (first["total"], second["total"], first["above_cut_off"]) == (28, 28, 1)
    assert attention == {"checks": 4, "failed": 2, "inattentive": 1}


@pytest.mark.parametrize("seed", range(10))
def test_attention_checks_are_never_first_last_or_side_by_side(seed):
    rows = plan_from(
        "steps: {q: {task: questionnaire, instrument: demographics, attention_checks: 3}}", seed=seed
    )
    kinds = "".join("i" if row.item else "c" for row in rows.steps["q"].rows)
    assert (kinds.count("c"), kinds[0], kinds[-1], "cc" in kinds) == (3, "i", "i", False)


def test_a_skipped_item_is_missing_and_not_zero(protocol):
    _, session = play(
        protocol("pss-10", "allow_skipping: true"), lambda s: down_to(5 if s["number"] == 1 else 2)
    )
    assert [values_of(session)[0][name] for name in ("item_1", "answered", "total")] == [None, 9, 20]


def test_paper_totals_are_checked_and_can_raise_the_flag(write):
    file = write("p.yaml", "steps: {q: {task: questionnaire, instrument: bdi-ii, paper: true}}")
    bench, session = play(file, typed=["2", "64", "nan", " 31,5 ", "", "12"])
    (scores,) = values_of(session)
    assert [scores[name] for name in ("source", "total", "cognitive", "physical")] == [
        "paper",
        31.5,
        None,
        12,
    ]
    assert "'64' is not a number in that range" in bench.of_type("question")[2]["text"]
    assert len(open_flags(bench.records)) == scores["flagged"] == 1


@pytest.mark.parametrize(("answer", "status"), [("continue", "finished"), ("stop", "aborted")])
def test_the_operator_decides_once_about_all_that_have_no_wording(answer, status, write):
    steps = {
        name: {"task": "questionnaire", "instrument": name} for name in ("bfne", "asi-3", "demographics")
    }
    bench, session = play(write("p.yaml", json.dumps({"steps": steps})), lambda _: down_to(1), [answer])
    (question,) = bench.of_type("question")
    assert question["text"].endswith("bfne, asi-3")
    assert session.status == status
    assert [(v["age"], v["gender"]) for v in values_of(session)] == [("17", "Man")] * (answer == "continue")


def test_the_journal_holds_the_wording_and_no_path_and_a_resume_goes_on_at_the_item(protocol, tmp_path):
    file = protocol("pss-10")
    _, cut = play(file, lambda shown: None if shown["number"] == 4 else down_to(1))
    assert "w.yaml" not in json.dumps(cut.header)
    assert not questionnaires_of(cut)[0].complete
    bench, _ = play(file, lambda _: down_to(1), progress=cut.progress)
    assert [r["values"]["number"] for r in bench.of_type("onset") if r["screen"] == "item"] == list(
        range(4, 11)
    )
    (tmp_path / "texts/w.yaml").unlink()
    restored = Plan.from_header(json.loads(json.dumps(cut.header)))
    assert restored.steps["q"].task.settings.words.items[1] == "Secret text 7"


def test_phenotype_keeps_a_persons_first_occasion_and_the_labs_own_rows(protocol, write, tmp_path):
    table = write("study/phenotype/ius_12.tsv", "participant_id\ttotal\tnote\nsub-07\t40\tby post\n")
    (tmp_path / "study/sourcedata").mkdir()
    file = protocol("ius-12", steps="ab")
    for label, positions in (("1", iter([0] * 12 + [1] * 12)), ("2", iter([4] * 24))):
        _, session = play(file, lambda _, left=positions: down_to(next(left)), session=label)
        file_questionnaires(tmp_path / "study", questionnaires_of(session))
    people = read_tsv(table).set_index("participant_id")
    assert people["total"].to_dict() == {"sub-01": 12, "sub-07": 40}
    assert people.loc["sub-07", "note"] == "by post"
    repeats = sorted(tmp_path.glob("study/sub-01/*/beh/*acq-scores_beh.tsv"))
    assert [read_tsv(each)["total"].tolist() for each in repeats] == [[12, 24], [60, 60]]


def test_a_simulated_study_is_valid_bids_with_wording_only_in_its_journals(protocol, tmp_path):
    file = protocol("stai-state", "attention_checks: 1", steps=("before", "after"))
    extra = "  p: {task: questionnaire, instrument: asi-3, paper: true}\n"
    extra += "  d: {task: questionnaire, instrument: demographics}"
    file.write_text(file.read_text() + extra)
    study = tmp_path / "study"
    simulate(file, study, 12, seed=1)
    assert bids_errors(study) == []
    state, paper = read_tsv(study / "phenotype/stai_state.tsv"), read_tsv(study / "phenotype/asi_3.tsv")
    assert state["participant_id"].tolist() == read_tsv(study / "participants.tsv")["participant_id"].tolist()
    assert paper["total"].tolist() == paper[["physical", "cognitive", "social"]].sum(axis=1).tolist()
    assert state["total"].corr(paper["total"]) > 0.5
    assert set(state.columns[1:]) <= json.loads((study / "phenotype/stai_state.json").read_text()).keys()
    assert {each.suffix for each in study.rglob("*.*") if b"Secret" in each.read_bytes()} == {".jsonl"}


def test_clicks_in_a_real_window_give_the_answer_under_the_pointer(display, protocol, tmp_path):
    positions = [2, 0, 1, 2]

    def participant(record):
        if record["type"] == "onset" and record["screen"] == "instructions":
            display.key("Right")
        elif record["type"] == "onset" and record["screen"] == "item":
            display.click(512, 315 + 69 * positions[record["values"]["number"] - 1])
        elif record["type"] == "response" and record["response"].startswith("answer"):
            display.key("space")

    outcome = follow(start_session(protocol("had-s"), tmp_path / "study", "01"), participant)

    assert outcome.status == "finished"
    (row,) = read_tsv(tmp_path / "study/phenotype/had_s.tsv").to_dict("records")
    assert [row[name] for name in ("item_1", "item_2", "anxiety", "control")] == [3, 1, 2, 2.5]
