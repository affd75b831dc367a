import numpy as np
import pytest

from trialrig.analysis.models.catalogue import families
from trialrig.analysis.readers.logs import read_logs
from trialrig.analysis.readers.studies import read_study
from trialrig.config.errors import InputError
from trialrig.experiments.study.folder import Study
from trialrig.launcher.simulating import simulate

CLEAN = "participant,trial,choice,outcome\n007,1,1,1\n007,2,2,-1\n007,3,,\n007,10,2,1\n7,1,1,-1\n"
EXPECTED = {
    "participant": ["007"] * 4 + ["7"],
    "choice": [0, 1, np.nan, 1, 0],
    "outcome": [1, 0, np.nan, 1, 0],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


def read(path, **columns):
    return read_logs(path, families()["reversal"], columns)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("-1", "-1,0").replace(";2;1\n", ";2,0;1,0\n"),
        CLEAN.replace(",,", ",NA,NA").replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("outcome", "outcome,note").replace("2,-1", '2,-1,"two\nlines"'),
        CLEAN.replace("\n7,", "\n7.0,").replace("007,2", "\uff10\uff10\uff17,2"),
        "Reversal study, choice data\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n7,", "\n007 Total,16,5,1\n7,") + "Grand total,17,6,0\n",
        HEADER + ",-,-,-\n" + "".join(ROWS),
        CLEAN.replace(HEADER, '"Participant_ID","TRIAL"," Choice ","Outcome"\n'),
        HEADER + "".join(ROWS[index] for index in (3, 1, 4, 0, 2)),
        HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
        "participant,choice,outcome\n007,0,1\n007,1,0\n007,n/a,NaN\n007,1,1\n7,0,0",
        "participant,choice,outcome\n007,Left,WIN\n007,right.,lose\n007,,\n007,RIGHT,win\n7,left,Lose",
        "participant,choice,outcome\n007,1,25\n007,2,\N{MINUS SIGN}25\n007\n007,2,+25\n7,1,-25",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(write, text):
    np.testing.assert_equal(read(write("t.csv", text)).to_dict("list"), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-1", "2"), "column outcome: .* codes 1, 2, so it is unclear which is a reward"),
        (CLEAN.replace("007,3,,", "007,3,0,1"), "line 4, column choice: '0' makes a third option"),
        (CLEAN.replace("007,3,,", "007,3,1,maybe"), "line 4, column outcome: 'maybe' is not a known outcome"),
        (CLEAN.replace("007,3,,", ",3,1,1"), "line 4, column participant: the participant is missing"),
        (CLEAN.replace("007,3,,", "007,2,1,1"), "line 4, column trial: this trial number has come before"),
        (CLEAN.replace("007,3,,", "007,3,1,1,0"), "line 4: 5 cells under 4 headings"),
        (CLEAN.replace(",3,,", ",,1,1").replace(",", " "), "line 4: 3 cells under 4 headings"),
        (CLEAN.replace("007,3,,", "007.,3,,"), "line 4, column participant: '007.' and '007' differ only"),
        (CLEAN.replace("participant", "subjID"), "--column participant=NAME"),
        (CLEAN.replace("trial", "Choice"), "two columns are named"),
        (CLEAN.replace("007,3,,", "007,,1,1"), "line 4, column trial: '' is no trial number"),
        (
            CLEAN.replace("outcome", "outcome,note").replace("2,-1", '2,-1,"sleepy'),
            "line 3: a quotation mark",
        ),
        (HEADER, "no rows"),
        ("", "has no column 'choice'"),
    ],
)
def test_an_ambiguous_table_gets_a_message_that_names_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write("t.csv", text))


def test_a_condition_is_one_condition_in_any_letter_case(write):
    table = write(
        "t.csv", "participant,condition,choice,outcome\n1,FEAR,1,1\n1,fear,2,1\n1,fear,1,0\n1,fear.,1,0"
    )
    assert read(table)["condition"].tolist() == ["fear"] * 4


@pytest.mark.parametrize(
    ("odd", "message"), [("b,1,1\nb,2,0\n", "third option"), ("b,0,1\nb,1,2\n", "which is a reward")]
)
def test_one_person_s_other_coding_is_not_taken_for_stray_values(write, odd, message):
    table = write("t.csv", "participant,choice,outcome\n" + "a,0,1\na,1,0\n" * 100 + odd * 5)
    with pytest.raises(InputError, match=message):
        read_logs(table, families()["reversal"], {}, left_out=[])


def test_a_folder_shares_one_coding_and_chains_a_persons_files_in_order(write, tmp_path):
    write("logs/sub-a_run-10.csv", "key,outcome\nz,1")
    write("logs/sub-a_run-2.csv", "key;outcome\nm;0\nz;0")
    write("logs/b.tsv", "key\toutcome\nz\t1")
    write("logs/.ipynb_checkpoints/b-checkpoint.tsv", "key\toutcome\nz\t1")
    assert read(tmp_path / "logs", choice="key").to_numpy().tolist() == [
        ["b", 1, 1],
        ["a", 0, 0],
        ["a", 1, 0],
        ["a", 1, 1],
    ]


def test_logs_of_one_name_in_each_person_s_folder_are_not_one_person(write, tmp_path):
    for who in ("p1", "p2"):
        write(f"logs/{who}/log.csv", "choice,outcome\n1,1")
        write(f"days/{who}/sub-7.csv", "choice,outcome\n1,1")
    with pytest.raises(InputError, match="may be one person or two"):
        read(tmp_path / "logs")
    assert read(tmp_path / "days")["participant"].tolist() == ["7", "7"]


def test_a_folder_follows_its_session_column_and_refuses_a_copy(write, tmp_path):
    for name, session, choice in (("a", 2, 2), ("b", 1, 1)):
        rows = "".join(f"7,{session},{trial},{choice},1\n" for trial in range(20))
        file = write(f"logs/{name}.csv", "participant,session,trial,choice,outcome\n" + rows)
    assert read(tmp_path / "logs")["choice"].tolist() == [0] * 20 + [1] * 20
    write("logs/b - Copy.csv", file.read_text("utf-8"))
    with pytest.raises(InputError, match="hold the same trials of participant 7"):
        read(tmp_path / "logs")


def test_blocks_that_restart_their_trial_numbers_stay_in_order(shared_data):
    trials = read(shared_data / "hbayesdm-examples/prl_multipleB_exampleData.txt", participant="subjID")
    assert trials.groupby("participant").size().tolist() == [600] * 3
    assert trials.iloc[:2].to_numpy().tolist() == [["5038", 1, 1]] * 2


def test_a_rehearsal_without_a_trial_hides_no_simulation(tmp_path):
    simulate("reversal", tmp_path, 3, seed=1)
    first = min(tmp_path.glob("sourcedata/*/*/*.jsonl"))
    header = first.read_bytes().splitlines(keepends=True)[0]
    first.write_bytes(header.replace(b'"way":"simulation"', b'"way":"rehearsal"'))
    data = read_study(Study(tmp_path))
    assert (data.way, len(data.trials("reversal"))) == ("simulation", 2 * 80)


def test_a_study_is_read_in_one_way_only_and_damage_is_reported(tmp_path):
    simulate("reversal", tmp_path, 4, seed=1)
    first, second, third, _ = sorted(tmp_path.glob("sourcedata/*/*/*.jsonl"))
    for file in (first, second):
        file.write_bytes(file.read_bytes().replace(b'"way":"simulation"', b'"way":"live"'))
    third.write_bytes(third.read_bytes().replace(b'"onset"', b"onset", 1))
    data = read_study(Study(tmp_path))
    assert data.way == "live"
    assert data.trials("reversal").groupby("participant").size().to_dict() == {"sim001": 80, "sim002": 80}
    said = " ".join(data.warnings)
    for phrase in (f"{first.name} has changed", "sub-sim003_ses-1 is left out", "not live sessions: 1"):
        assert phrase in said


def test_milliseconds_are_not_fitted_as_seconds(write):
    words = families()["words"]
    trials = read_logs(write("t.csv", "participant,choice,rt\na,1,450\na,2,1200"), words, {})
    assert words.prepare(trials, [])[0]["rt"].tolist() == [0.45, 1.2]


def test_columns_about_the_same_options_share_one_coding(write):
    table = write("t.csv", "participant,choice,input\na,green,blue\na,green,green")
    assert read_logs(table, families()["volatile"], {}).to_numpy().tolist() == [["a", 1, 0], ["a", 1, 1]]


def test_the_rest_of_a_folder_goes_on_if_what_is_left_out_can_be_told(write, tmp_path):
    write("logs/a.csv", "choice,outcome\n" + "1,1\n2,0\n" * 10 + "#REF!,1")
    write("logs/b.csv", "trial,choice,outcome\n1,1,1\n1,2,1")
    left_out = []
    trials = read_logs(tmp_path / "logs", families()["reversal"], {}, left_out=left_out)
    np.testing.assert_equal(trials["choice"].tolist(), [0, 1] * 10 + [np.nan])
    assert "b.csv, line 3, column trial" in left_out[0]
    assert "a.csv, line 22, column choice: '#REF!'" in left_out[1]
