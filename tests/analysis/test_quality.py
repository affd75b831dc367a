import pytest

from support.journals import alter_logs, records_of, refile, up_to_row
from support.studies import read_tsv
from trialrig.analysis import pipeline
from trialrig.analysis.quality import screen
from trialrig.analysis.readers.studies import read_study
from trialrig.config.analysis import Analysis
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.study.folder import Study
from trialrig.launcher.simulating import simulate

PROTOCOL = """
steps:
  form: {task: questionnaire, instrument: demographics, attention_checks: 2}
  words: {task: words}
  spaceship: {task: spaceship, belts: 20}
  reversal: {task: reversal, trials: 40, reverse_after_trials: [20]}
analysis: {models: reversal.ewa}
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Everyone but sim007 has one flaw, and sim007 stays just inside every limit."""
    folder = tmp_path_factory.mktemp("quality")
    (folder / "mixed.yaml").write_text(PROTOCOL, encoding="utf-8")
    simulate(folder / "mixed.yaml", root := folder / "study", 7, seed=3)
    for number in range(1, 8):
        passes = iter({1: (0, 0), 7: (0, 1)}.get(number, (1, 1)))
        records = records_of(root, f"sim00{number}")
        for log in (record["log"] for record in records if "passed" in record.get("log", ())):
            log["passed"] = next(passes)
        refile(root, f"sim00{number}", records)
    alter_logs(
        root, "sim002", "words", lambda log, row: {"choice": "safe", "rt": 0.15 if row <= 120 else 0.6}
    )
    alter_logs(
        root, "sim007", "words", lambda log, row: {"choice": log["choice"] or "safe", "rt": 0.15 + row // 120}
    )
    alter_logs(root, "sim003", "spaceship", lambda log, row: {"position": 0.5 + 0.09 * (row % 2)})
    alter_logs(root, "sim007", "spaceship", lambda log, row: {"position": 0.5 + 0.11 * (row % 2)})
    miss = {"choice": None, "outcome": None, "rt": None, "correct": None}
    alter_logs(root, "sim004", "reversal", lambda log, row: miss if row % 4 == 0 else {})
    refile(root, "sim005", up_to_row(records_of(root, "sim005"), "reversal", 29))
    alter_logs(root, "sim006", "reversal", lambda log, row: miss)
    return root


@pytest.fixture(scope="module")
def data(root):
    return read_study(Study(root))


def screened(data, **exclusions):
    return screen(data, dict.fromkeys(data.tasks(), Analysis(exclusions=exclusions)))


def test_the_papers_rules_hold_by_default_and_lesser_flaws_are_pointed_out(data):
    found = screened(data)
    assert found.excluded == {
        "questionnaire": {"sim001"},
        "words": {"sim001", "sim002"},
        "spaceship": {"sim001", "sim003"},
        "reversal": {"sim001", "sim006"},
    }
    said = " ".join(found.section.warnings)
    for phrase in (
        "sim001 (failed 2 of the attention checks)",
        "sim002 (gave 50.4% of their responses faster than 200 ms)",
        "sim006 (gave no response)",
        "missed over a fifth of the trials: sim004",
        "did not play every trial: sim005",
    ):
        assert phrase in said


@pytest.mark.parametrize(
    ("rule", "out"),
    [
        ({"max_missed_share": 0.24}, {"sim004"}),
        ({"max_missed_share": 0.25}, set()),
        ({"min_completed_share": 0.76}, {"sim005"}),
        ({"min_completed_share": 0.75}, set()),
        ({"participants": {"sub-sim002": "Asleep"}}, {"sim002"}),
        ({"participants": {"sim002": {"reason": "Asleep", "tasks": "words"}}}, set()),
    ],
)
def test_a_protocol_sets_the_rules(data, rule, out):
    assert screened(data, max_failed_checks=None, **rule).excluded["reversal"] == {"sim006"} | out


def test_a_slip_in_a_named_exclusion_is_not_passed_over(data):
    said = screened(
        data, participants={"sim2": "Asleep", "sim003": {"reason": "Ill", "tasks": "word"}}
    ).section.warnings
    assert any("excludes sim2, but no analysed session" in line for line in said)
    assert any("sim003 names an unknown task" in line and "words" in line for line in said)


def test_the_wheel_leaves_out_someone_whose_stimulator_failed(tmp_path):
    simulate("wheel", tmp_path, 2, seed=1)
    alter_logs(
        tmp_path, "sim002", "wheel", lambda log, row: {"shocks_delivered": 0} if "shocks_due" in log else {}
    )
    found = screen(read_study(Study(tmp_path)), {"wheel": load_protocol("wheel").protocol.analysis})
    assert found.excluded == {"wheel": {"sim002"}}


def test_a_wheel_with_its_shocks_switched_off_leaves_out_nobody(write, tmp_path):
    protocol = write("p.yaml", "steps: {wheel: {task: wheel, shocks: false, blocks: 1, max_correlation: 1}}")
    simulate(protocol, tmp_path / "study", 1, seed=1)
    assert screened(read_study(Study(tmp_path / "study")), max_undelivered_share=0.5).excluded == {
        "wheel": set()
    }


def test_a_step_that_meets_its_time_limit_is_finished(write, tmp_path):
    simulate(
        write("p.yaml", "steps: {r: {task: reversal, max_duration_s: 30}}"), tmp_path / "study", 1, seed=1
    )
    data = read_study(Study(tmp_path / "study"))
    assert len(data.trials("reversal")) < 40
    assert screened(data, min_completed_share=1).excluded == {"reversal": set()}


def test_the_excluded_are_in_no_fit_and_their_reasons_stay_text(root, write):
    named = "  exclusions: {participants: {sim002: '=cmd|<b>asleep</b>'}}"
    later = write(
        "later.yaml", PROTOCOL.replace("{models: reversal.ewa}", f"\n  models: reversal.ewa\n{named}")
    )
    report = pipeline.analyse(root, protocol=later)
    assert read_tsv(report.with_name("fits.tsv"))["participant"].tolist() == [
        "sim003",
        "sim004",
        "sim005",
        "sim007",
    ]
    reasons = (
        read_tsv(report.with_name("exclusions.tsv")).query("task == 'reversal'").set_index("participant")
    )
    assert reasons.loc["sim002", "reason"] == "'=cmd|<b>asleep</b>"
    page = report.read_text("utf-8")
    assert "&lt;b&gt;asleep" in page and "<b>asleep" not in page
    assert "Of 7 participants in the reversal task, 4 were analysed" in page
