"""The manual's mappings on real exports, against the counts that come with those, and on damaged logs."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from support.studies import read_tsv, trialrig
from trialrig.analysis.importing.trials import import_logs
from trialrig.analysis.models.catalogue import families
from trialrig.analysis.readers.logs import read_logs
from trialrig.config.errors import InputError

MANUAL = (Path(__file__).parents[2] / "docs" / "importing.md").read_text("utf-8")
MAPPINGS = dict(re.findall(r"```yaml\n# (\w+)\.yaml\n(.*?)```", MANUAL, re.S))
HEADER = "participant,choice,outcome,rt\n"


@pytest.fixture
def real(shared_data, write, tmp_path):
    """Imports a sample, and checks that the table is then read with no flags."""

    def real(sample, mapping=None, **keys):
        file = mapping and write("mapping.yaml", MAPPINGS[mapping])
        imported = import_logs(shared_data / sample, tmp_path / "out.tsv", file, **keys)
        assert imported.left_out == []
        again = read_logs(tmp_path / "out.tsv", families()[imported.mapping.family], {})
        assert again["choice"].isna().tolist() == imported.trials["choice"].isna().tolist()
        return imported.trials

    return real


def counts(column):
    return column.value_counts().to_dict()


def test_builder(real):
    trials = real("exports/psychopy/builder2023_bandit.csv", "builder")
    assert (len(trials), counts(trials["outcome"]), trials["choice"].isna().sum()) == (72, {1: 42, 0: 29}, 1)
    assert (trials["participant"][0], trials["rt"][0]) == ("03", pytest.approx(0.4682463))


def test_a_trial_with_no_click_has_no_outcome(real):
    trials = real("exports/psychopy/pavlovia_volatile_bandit.csv", "pavlovia")
    assert (len(trials), counts(trials["choice"])) == (580, {"0": 99, "1": 86})
    assert trials[["outcome", "rt", "input"]].isna().sum().tolist() == [395, 395, 0]


def test_an_aborted_run_with_no_id(real):
    keys = {
        "where": {"response.clicked_name": "*"},
        "columns": {"choice": "response.clicked_name", "outcome": "correct"},
    }
    trials = real("exports/psychopy/builder2020_aborted_bandit.csv", family="reversal", **keys)
    assert counts(trials["choice"]) == {"2": 11, "1": 7}
    assert set(trials["participant"]) == {"builder2020_aborted_bandit"}


def test_jspsych(real):
    trials = real("exports/jspsych", "jspsych", files="reversal_*")
    by_file = trials.groupby("participant", sort=False)["outcome"]
    assert (by_file.size().tolist(), by_file.sum().tolist()) == ([135] * 3, [68, 90, 85])
    assert 0.2 < trials["rt"].median() < 3
    social = real("exports/jspsych/social_evaluation_toy.csv", "social")
    assert (social.groupby("persona").size().tolist(), social["about_self"].sum()) == ([32] * 6, 96)


def test_gorilla(real):
    trials = real("exports/gorilla/word_recognition.csv", "gorilla")
    correct = (trials["choice"] == "1").groupby(trials["participant"])
    assert (correct.size().tolist(), correct.sum().tolist(), trials["rt"][0]) == (
        [15] * 3,
        [9, 14, 8],
        14.416,
    )


def test_eprime_gives_the_authors_own_conversion(real, shared_data):
    def published(run):
        return pd.read_csv(shared_data / f"exports/eprime/sub-777_ses-1_task-PST_run-0{run}.tsv", sep=r"\s+")

    trials, training = real("exports/eprime", "eprime").sort_values("source_line"), published(1)
    assert set(trials["participant"]) == {"777"}
    assert trials["condition"].tolist() == training["stimulus_pair"].tolist()
    assert (trials["choice"] == "1").tolist() == training["response"].isin(list("ACE")).tolist()
    assert (trials["outcome"] == 1).tolist() == (training["feedback"] == "correct").tolist()
    np.testing.assert_allclose(trials["rt"], training["response_time"])
    columns = {"choice": "TestChoice.RESP", "rt": "TestChoice.RT"}
    test = real(
        "exports/eprime", family="words", format="eprime", where={"Procedure": "Test"}, columns=columns
    )
    np.testing.assert_allclose(test["rt"], published(2)["response_time"])


def test_eprime_frames_inherit_and_a_cut_log_keeps_its_whole_frames(tmp_path):
    def frame(level, *lines):
        return [f"Level: {level}", "*** LogFrame Start ***", *lines, "*** LogFrame End ***"]

    lines = ["*** Header Start ***", "Subject: 4", "*** Header End ***"]
    for condition in "ab":
        lines += [*frame(3, "choice: 1", "outcome: 0"), *frame(3, "choice: 2", "outcome: 1")]
        lines += frame(2, f"condition: {condition}")
    (tmp_path / "log.txt").write_text("\n".join(lines + frame(3, "choice: 1")[:-1]), "utf-16")
    imported = import_logs(tmp_path / "log.txt", family="reversal", format="eprime")
    assert imported.trials[["participant", "condition", "choice"]].sum(axis=1).tolist() == [
        "4a1",
        "4a2",
        "4b1",
        "4b2",
    ]
    assert "line 33: the log ends inside" in imported.left_out[0]


def test_a_missed_trial_that_carries_a_choice_is_asked_about_and_is_a_miss(real, shared_data):
    with pytest.raises(InputError, match='--missed "chose_old="'):
        real("bids-ds000222", family="reversal", columns={"choice": "condchosen"})
    warnings, logs = [], shared_data / "bids-ds000222"
    read_logs(logs, families()["reversal"], {"choice": "condchosen"}, left_out=warnings)
    assert "has a choice, but nothing under chose_old" in warnings[-1]
    trials = real("bids-ds000222", "bids")
    assert trials.groupby("participant").size().tolist() == [128] * 40
    assert trials[["choice", "outcome"]].isna().sum().tolist() == [158, 158]


def test_markers_become_trials(real):
    trials = real("bids-ds004295", "markers")
    tasks = trials.groupby(["participant", "condition"])[["choice", "outcome"]].count()
    assert tasks["outcome"].drop("s5").tolist() == [280] * 24
    # This recording has feedback markers with no choice, which are misses.
    damaged = trials[trials["participant"] == "s5"]
    assert counts(damaged["condition"][damaged["outcome"].notna() | damaged["choice"].isna()]) == {
        "reward": 295,
        "punishment": 257,
    }
    extra = (tasks["choice"] - tasks["outcome"]).drop("s5")
    assert extra[extra > 0].index.get_level_values(0).nunique() == 8


def test_markers_of_sessions_whose_onsets_start_afresh_stay_apart(write):
    rows = "1,1,L\n1,3,win\n1,5,L\n2,2,R\n2,4,loss\n2,0,win"
    codes = {"choice": {"L": "1", "R": "2"}, "outcome": {"win": "1", "loss": "0"}}
    keys = {"markers": "choice", "columns": dict.fromkeys(codes, "value"), "codes": codes}
    trials = import_logs(write("t.csv", "session,onset,value\n" + rows), family="reversal", **keys).trials
    assert trials[["session", "choice", "outcome"]].astype(object).fillna("-").to_numpy().tolist() == [
        ["1", "1", 1],
        ["1", "1", "-"],
        ["2", "-", "-"],
        ["2", "2", 0],
    ]


@pytest.mark.parametrize("layout", ["one clock", "a clock for each block", "sorted by marker"])
def test_block_numbers_may_start_afresh_in_each_condition(write, layout):
    blocks = [(1, "A L win R loss"), (2, "L win R loss"), (1, "B L win R loss"), (2, "L win R loss")]
    rows = [
        (block, onset + 10 * number * (layout != "a clock for each block"), marker)
        for number, (block, markers) in enumerate(blocks)
        for onset, marker in enumerate(markers.split())
    ]
    rows.sort(key=lambda row: row[2] if layout == "sorted by marker" else "")
    log = write("t.csv", "block,onset,value\n" + "\n".join(",".join(map(str, row)) for row in rows))
    codes = {"choice": {"L": "1", "R": "2"}, "outcome": {"win": "1", "loss": "0"}}
    codes["condition"] = {"A": "safe", "B": "threat"}
    keys = {"markers": "choice", "columns": dict.fromkeys(codes, "value"), "codes": codes}
    trials = import_logs(log, family="reversal", **keys).trials
    assert trials[["condition", "block", "choice", "outcome"]].to_numpy().tolist() == [
        [condition, block, *trial]
        for condition in ("safe", "threat")
        for block in "12"
        for trial in (("1", 1), ("2", 0))
    ]


def test_a_score_is_carried_as_it_was_written(write):
    log = write("t.csv", 'participant,choice,outcome,points\na,1,1,"12,000"\nb,2,0,950')
    trials = import_logs(log, family="reversal", columns={"score": "points"}).trials
    assert trials["score"].tolist() == ["12,000", "950"]


def test_three_decimals_beside_a_plain_thousand_are_decimals(write):
    log = write("t.csv", HEADER + "a,1,1,512.345\na,2,0,1000")
    assert import_logs(log, family="reversal").trials["rt"].tolist() == pytest.approx([0.512345, 1])


def test_recoding_one_id_does_not_merge_other_logs_of_one_name(tmp_path):
    for name in ("p1/log.csv", "p2/log.csv", "monday.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("choice,outcome\n1,1", encoding="utf-8")
    with pytest.raises(InputError, match="one name and no id"):
        import_logs(tmp_path, family="reversal", codes={"participant": {"monday": "P7"}})
    (tmp_path / "p2/log.csv").unlink()
    trials = import_logs(tmp_path, family="reversal", codes={"participant": {"monday": "P7"}}).trials
    assert sorted(trials["participant"]) == ["P7", "log"]


def test_a_file_of_the_user_s_is_not_replaced_by_the_record(write, tmp_path):
    log, raw = write("p1.csv", HEADER + "a,1,1,1"), write("p1.json", '[{"rt": 1}]')
    with pytest.raises(InputError, match=r"would replace .*p1\.json"):
        import_logs(log, tmp_path / "p1.tsv", family="reversal")
    assert raw.read_text("utf-8") == '[{"rt": 1}]'


def test_hbayesdm(real):
    assert len(real("hbayesdm-examples/prl_exampleData.txt", family="reversal")) == 20 * 100
    blocks = real("hbayesdm-examples/prl_multipleB_exampleData.txt", "hbayesdm")
    assert blocks.groupby(["participant", "block"]).size().tolist() == [200] * 9
    assert blocks.loc[2, ["choice", "outcome", "rt"]].tolist() == ["2", 0, 0.374]
    timed = real("hbayesdm-examples/choiceRT_exampleData.txt", family="words")
    assert (timed["participant"].nunique(), timed["rt"][0]) == (5, pytest.approx(0.2381263))


def test_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Day 1")
    for row in (["Reversal"], [], ["Subject", "Choice", "Outcome"], [7, "left", True], [7, "right", False]):
        sheet.append(row)
    sheet["A4"].number_format = sheet["A5"].number_format = "000"
    book.save(file := tmp_path / "log.xlsx")
    expected = [["007", 1, "1", 1, "log.xlsx", 4], ["007", 2, "2", 0, "log.xlsx", 5]]
    assert import_logs(file, family="reversal").trials.to_numpy().tolist() == expected
    book.copy_worksheet(sheet)
    book.save(file)
    with pytest.raises(InputError, match="--sheet"):
        import_logs(file, family="reversal")
    assert import_logs(file, family="reversal", sheet="Day 1").trials.to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ("a,1,1,1\na,2,2,1", {}, "unclear which is a reward.*--code outcome"),
        ("a,1,0,1\na,2,-1,1", {}, "unclear which is a reward"),
        ("a,1,1,1\na,2,0,1\na,0,0,1", {}, "line 4.*third option"),
        ("a,3,1,1\na,4,0,1", {"codes": {"choice": {"3": "2"}}}, "line 3.*'4' could mean 1 or 2"),
        ("a,1,1,50\na,2,0,60", {}, "--unit s or --unit ms"),
        ("a,1,1,500\na,2,0,600", {"unit": "s"}, "cannot be in the unit 's'"),
        ("a,1,1,500\nb,2,0,0.6", {}, "0.6 for participant b and 500 for participant a"),
        ('a,1,1,"1,430"\na,2,0,"1,200"\na,2,0,439', {}, "line 2.*thousands separator"),
        ('a,1,1,"1,430"\na,2,0,1200\na,2,0,439', {}, "line 2.*thousands separator"),
        ('a,1,1,439.5\na,2,0,"1,200"\na,2,0,"1,008.4"', {}, "line 3.*thousands separator"),
        ('a,"[1, 2]",1,1', {}, "line 2.*--lists first"),
        ("a,1,1,1", {"where": {"outcome": "5"}}, "no row where outcome is 5. It holds: 1"),
        ("a,,1,1", {}, "no value under choice on any trial"),
        ("a,1,1,1", {"columns": {"choise": "x"}}, "Did you mean 'choice'"),
    ],
)
def test_what_is_ambiguous_is_asked(write, rows, keys, message):
    with pytest.raises(InputError, match=message):
        import_logs(write("t.csv", HEADER + rows), family="reversal", **keys)


def test_a_row_that_nearly_matches_is_named(write):
    log = write("t.csv", "kind,choice,outcome,rt\n\uff54ask,1,1,1 241\ntask!,2,1,400\npause,,,")
    imported = import_logs(log, family="reversal", where={"kind": "task"})
    assert imported.trials["rt"].tolist() == [1.241]
    assert ["line 3, column kind" in said for said in imported.left_out] == [True]


@pytest.mark.parametrize("rt", ["1,008.5", "1.008,5", "1 008,5"])
def test_thousands_are_read_where_a_decimal_mark_follows(write, rt):
    log = write("t.csv", f"session;choice;outcome;rt\n2.0;1;1;{rt}")
    trials = import_logs(log, family="reversal").trials
    assert trials[["session", "rt"]].to_numpy().tolist() == [["2", 1.0085]]


def test_an_id_from_a_file_s_name_can_be_recoded(write):
    log, codes = write("monday.csv", "choice,outcome\n1,1"), {"participant": {"monday": "P7"}}
    assert import_logs(log, family="reversal", codes=codes).trials["participant"].tolist() == ["P7"]


def test_units_and_totals_are_no_trials(write):
    log = write("sub-1.csv", "onset,choice,outcome,rt\n(s),-,-,[ms]\n0,1,1,400\n5,1,0,500\nTotal,2,1,900")
    imported = import_logs(log, family="reversal")
    assert imported.trials["rt"].tolist() == [0.4, 0.5]
    assert [re.search(r"line (\d): a row of units", said)[1] for said in imported.left_out] == ["2", "5"]


def test_options_with_a_meaning_are_not_sorted_into_place(write):
    log = write("t.csv", "choice,risk,width,angle\naccept,low,wide,1\nreject,high,narrow,2")
    with pytest.raises(InputError, match="could mean decline or gamble"):
        import_logs(log, family="wheel")
    codes = {"choice": {"accept": "gamble", "reject": "decline"}}
    assert import_logs(log, family="wheel", codes=codes).trials["choice"].tolist() == ["gamble", "decline"]


def test_a_fault_in_a_mapping_is_named_with_its_line(write):
    mapping = write("m.yaml", "family: reversal\ncodes:\n  choice:\n    left: 0\n")
    with pytest.raises(InputError, match=r"m\.yaml, line 4: codes.choice.left: should be 1 or 2"):
        import_logs(write("t.csv", HEADER + "a,left,1,1"), mapping=mapping)


def test_the_command_names_what_it_leaves_out_and_saves_its_mapping(write, tmp_path):
    rows = "a,z,2,500\na,m,1,700\n" * 10
    write("logs/a.csv", HEADER + rows + "a,m,1,oops\n")
    write("logs/b.csv", HEADER + "b,z,2,500,1,1\n")
    out, saved = tmp_path / "out.tsv", tmp_path / "m.yaml"
    flags = ["--family", "reversal", "--code", "outcome:2=0", "--missed", "none", "--save-mapping", saved]
    done = trialrig("import", tmp_path / "logs", "--out", out, *flags)
    assert done.returncode == 0, done.stderr
    for said in (done.stderr, " ".join(json.loads(out.with_suffix(".json").read_text("utf-8"))["LeftOut"])):
        assert "b.csv, line 2: 6 cells" in said
        assert "a.csv, line 22, column rt: 'oops'" in said
    assert read_tsv(out).loc[:1, ["choice", "outcome", "rt"]].to_numpy().tolist() == [
        [2, 0, 0.5],
        [1, 1, 0.7],
    ]
    # By itself, the only option chosen would have been the first.
    assert import_logs(write("c.csv", HEADER + "c,z,1,400"), mapping=saved).trials["choice"].tolist() == ["2"]
    with pytest.raises(InputError, match="somewhere else"):
        import_logs(tmp_path / "logs", tmp_path / "logs" / "out.tsv", saved)
