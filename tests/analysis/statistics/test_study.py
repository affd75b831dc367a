"""Statistics of a study, and effects planted in one. validation/planted.py goes through every protocol."""

import re

import numpy as np
import pandas as pd
import pytest

from trialrig.analysis.people import study_people
from trialrig.analysis.pipeline import analyse
from trialrig.analysis.statistics.grouping import groups_of
from trialrig.config.analysis.statistics import Split
from trialrig.config.errors import InputError
from trialrig.experiments.study.folder import Study
from trialrig.launcher.simulating import simulate

PROTOCOL = """
extends: reversal
steps:
  before: {task: questionnaire, instrument: bfne}
  after: {task: questionnaire, instrument: bfne}
analysis:
  models: reversal.two-rates-sticky
  covariates: [handedness]
  statistics: {resamples: 999}
"""


def test_planted_effects_are_found_in_the_report(write, tmp_path):
    study, effects = tmp_path / "study", ["tau_stick:drug=-3", "alpha_pun:symptom=2"]
    simulate(write("protocol.yaml", PROTOCOL), study, 30, seed=1, effects=effects)
    page = analyse(study).read_text("utf-8")
    assert "tau_stick (reversal.two-rates-sticky) is higher for control than for drug" in page
    assert "alpha_pun (reversal.two-rates-sticky) is higher with higher bfne_total" in page
    assert "The covariate handedness is not used" in page
    assert "Another model fits" not in page
    assert "No difference between groups is significant after correction for 2 tests" in page
    # The scores from the items, four of them reversed, are those that the sessions gave.
    scores = pd.read_csv(study / "derivatives/trialrig/statistics/reliability.tsv", sep="\t").iloc[0]
    assert scores["mean"] == pytest.approx(
        pd.read_csv(study / "phenotype/bfne.tsv", sep="\t")["total"].mean()
    )
    assert scores["alpha"] > 0.8


def test_an_effect_moves_only_its_parameter_in_its_group(tmp_path):
    values = []
    for name, effects in (("plain", []), ("planted", ["tau_stick:drug=-2"])):
        simulate("reversal", tmp_path / name, 2, seed=1, effects=effects)
        headers = sorted(Study(tmp_path / name).headers(), key=lambda header: header["participant"])
        values.append(pd.DataFrame([list(each["players"].values())[-1]["parameters"] for each in headers]))
    assert [header["group"] for header in headers] == ["drug", "control"]
    moved = (values[1] - values[0]).stack()
    assert moved[moved != 0].to_dict() == {(0, "tau_stick"): pytest.approx(-2 * 0.5)}


@pytest.mark.parametrize(
    ("protocol", "effect", "message"),
    [
        ("reversal", "tau_stick", "PARAMETER:GROUP=SIZE"),
        ("reversal", "tau_stik:drug=1", "Did you mean 'reversal.tau_stick'"),
        ("reversal", "tau_stick:symptom=1", "no questionnaire"),
        ("volatile-meg", "omega2:StA=1", "unknown group 'StA'"),
    ],
)
def test_a_wrong_effect_is_refused_before_anything_is_written(tmp_path, protocol, effect, message):
    with pytest.raises(InputError, match=message):
        simulate(protocol, tmp_path / "study", 2, effects=[effect])
    assert not (tmp_path / "study").exists()


def test_people_are_read_as_saved_and_a_bad_value_is_named(write, tmp_path):
    rows = (
        "sub-007;Control;31,5;950\nsub-008;control;forty;1.200\nsub-009;patient;28;800\nsub-010;n/a;30;700\n"
    )
    write("participants.tsv", "\ufeffParticipant_ID;Group;Age;Income\n" + rows)
    write("phenotype/stai_trait.tsv", "participant_id\ttotal\nsub-007\t41\nsub-009\t38\nsub-009\t52\n")
    write("phenotype/broken.tsv", "who\ttotal\nx\t1\n")
    people, left_out = study_people(tmp_path)
    assert people["group"].dropna().to_dict() == {"007": "Control", "008": "Control", "009": "patient"}
    assert people["age"].dropna().to_dict() == {"007": 31.5, "009": 28, "010": 30}
    assert people["stai_trait_total"].dropna().to_dict() == {"007": 41}
    causes = ["line 3, column Age: 'forty'", "thousands", "broken.tsv has no column", "lines 3, 4: 009"]
    assert [cause in sentence for cause, sentence in zip(causes, left_out, strict=True)] == [True] * 4


def test_splits_of_a_score():
    people = pd.DataFrame({"x": np.arange(1.0, 11), "tied": [1, 2, 2, 2, 2, 2, 3, 4, 5, np.nan]})
    outer = groups_of(people, Split(score="x", below_percentile=40, above_percentile=60))
    assert outer.value_counts().to_dict() == {"low x": 4, "high x": 4}
    assert list(groups_of(people, Split(score="tied"))) == ["low tied"] * 6 + ["high tied"] * 3


def test_a_finding_says_when_another_model_fits_about_as_well(write, tmp_path):
    protocol = "extends: volatile-meg\nanalysis: {models: [volatile.hgf2, volatile.hgf3]}"
    simulate(write("protocol.yaml", protocol), tmp_path / "s", 12, seed=1, effects=["omega2:HTA=4"])
    page = analyse(tmp_path / "s").read_text("utf-8")
    assert "a clear lead" not in page
    assert re.search(r"omega2 \(\S+\) is higher for HTA[^<]*Another model fits about as well", page)


def test_estimates_that_a_hierarchy_drew_towards_their_condition_are_not_tested(write, tmp_path):
    analysis = "{models: reversal.one-rate-sticky, method: hierarchical, condition: block}"
    steps = "{learning: {trials_per_block: 40}}"
    protocol, study = (
        write("p.yaml", f"extends: reversal\nsteps: {steps}\nanalysis: {analysis}"),
        tmp_path / "s",
    )
    simulate(protocol, study, 2, seed=1)
    assert "So the reversal models are fitted separately" in analyse(study).read_text("utf-8")
    simulate(protocol, study, 4, seed=2)
    report = analyse(study)
    tested = pd.read_csv(report.parent / "statistics/groups.tsv", sep="\t")["measure"]
    assert "win_stay" in set(tested) and "tau_stick" not in set(tested)
    assert (report.parent / "contrasts.tsv").exists()
