"""`trialrig stats`, through the command."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

from trialrig.config.errors import InputError
from trialrig.launcher.cli import app


@pytest.fixture
def run(tmp_path):
    def run(file, options):
        arguments = [
            "stats",
            str(file),
            "--out",
            str(tmp_path / "out"),
            "--resamples",
            "499",
            *options.split(),
        ]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert done.exit_code == 0
        return (tmp_path / "out" / "report.html").read_text("utf-8")

    return run


@pytest.fixture
def written(tmp_path):
    return lambda name: pd.read_csv(
        tmp_path / "out" / "statistics" / f"{name}.tsv", sep="\t", na_values="n/a"
    )


@pytest.fixture
def scores():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"id": [f"{n:03}" for n in range(30)], "group": ["calm", "anxious"] * 15})
    table["age"], table["worry"] = rng.integers(18, 60, 30), rng.normal(size=30).round(2)
    table["error_early"] = (rng.normal(size=30) + 3 * (table["group"] == "anxious")).round(2)
    table["error_late"] = rng.normal(size=30).round(2)
    return table.assign(rate=(rng.normal(size=30) - 2 * table["worry"]).round(2))


def test_bfi_has_its_known_alphas_and_a_forgotten_key_is_noticed(run, written, shared_data):
    file, scales = shared_data / "bfi" / "items.csv", " ".join(f"--items {name}={name}?" for name in "ACENO")
    assert "Check the key" not in run(file, f"{scales} --reverse A1,C4,C5,E1,E2,O2,O5 --answers 1 6")
    found = written("reliability")
    assert list(found["alpha"].round(4)) == [0.7038, 0.7293, 0.7609, 0.8133, 0.6025]
    assert list(found["n"]) == [2709, 2707, 2713, 2694, 2726]
    assert "answers to A1 go against the rest" in run(file, "--items A=A?")


def test_findings_say_direction_and_size_and_leave_the_rest_alone(run, write, scores):
    page = run(write("t.csv", scores.to_csv(index=False)), "--measure error_* --measure rate --symptom worry")
    means = scores.groupby("group")["error_early"].mean()
    assert f"error_early is higher for anxious than for calm (means {means['anxious']:.2f} and" in page
    slope = stats.pearsonr(scores["rate"], scores["worry"]).statistic
    assert f"rate is lower with higher worry: standardised slope −{-slope:.2f}" in page
    assert "error_late is " not in page


def test_a_long_table_as_a_spreadsheet_saves_it_gives_the_wide_tables_result(run, write, written, scores):
    run(write("wide.csv", scores.to_csv(index=False)), "--measure error_{block}")
    wide = written("groups")
    assert wide.set_index("effect").loc["group × block", ["test", "significant"]].tolist() == [
        "synchronised permutation",
        1,
    ]
    long = pd.wide_to_long(scores, "error", "id", "block", "_", r"\w+").reset_index()
    long.loc[5, "group"] = long.loc[5, "group"].upper()
    text = long.rename(columns=str.title).to_csv(index=False, sep=";", decimal=",")
    run(write("long.csv", "\ufeffScores of the study\n\n" + text + ";;\n"), "--measure error --within block")
    pd.testing.assert_frame_equal(written("groups").drop(columns="measure"), wide.drop(columns="measure"))


def test_a_covariate_that_reverses_a_difference_reverses_the_finding(run, write, scores):
    anxious = scores["group"] == "anxious"
    scores["age"] += 25 * anxious
    scores["slowness"] = scores["age"] - 5 * anxious + scores["error_late"]
    file = write("t.csv", scores.to_csv(index=False))
    assert "slowness is higher for anxious" in run(file, "--measure slowness")
    assert "slowness is higher for calm" in run(file, "--measure slowness --covariate age")


def test_bad_values_are_named_and_users_text_stays_text(run, write, written, scores):
    scores = scores.astype(str).replace({"calm": "=1+1", "anxious": r"<b>$\x$"})
    scores.loc[3, "rate"] = "about 2"
    page = run(write("t.csv", scores.to_csv(index=False)), "--measure rate")
    assert "t.csv, line 5, column rate" in page
    assert "<b>$" not in page
    assert written("groups_means").set_index("group")["n"].to_dict() == {"'=1+1": 15, r"<b>$\x$": 14}


def test_a_factor_whose_name_begins_as_a_score_s_is_no_finding_about_that_score(run, write, scores):
    page = run(write("t.csv", scores.to_csv(index=False)), "--measure error_{agenda} --symptom age --mixed")
    assert "the coefficient of group (" in page
    assert "agenda (early − late)</td>" in page and "the coefficient of agenda" not in page


def test_too_few_people_give_sentences(run, write, scores):
    options = "--measure error_{block} --symptom worry --mixed "
    options += "--items all=age,rate,worry --factors auto --pls --confirm"
    page = run(write("t.csv", scores[:3].to_csv(index=False)), options)
    assert "takes two groups of 3 people, and calm has 2, anxious has 1" in page
    assert "it needs 40 people with every value, and has 3" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--measure rat", "no column 'rat'"),
        ("--measure x*", "no column like"),
        ("--measure rate --symptom group", "line 2, column group: 'calm' is not a number"),
        ("--measure rate --group worry", "limit is 12 groups"),
        ("--items a=age,rate --reverse age", "--answers"),
        ("--items a=age,rate --reverse worry --answers 1 5", "in no scale"),
    ],
)
def test_slips_are_refused_with_their_cause(run, write, scores, options, message):
    with pytest.raises(InputError, match=message):
        run(write("t.csv", scores.to_csv(index=False)), options)
