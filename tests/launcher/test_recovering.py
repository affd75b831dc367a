import pytest

from support.studies import read_tsv, trialrig
from trialrig.config.errors import InputError
from trialrig.launcher.recovering import recover
from trialrig.launcher.simulating import simulate


def test_each_reversal_model_wins_on_its_own_people(tmp_path):
    done = trialrig(
        "recover", "reversal-operant", "--model", "reversal", "--out", tmp_path, "--participants", 30
    )
    assert (done.returncode, done.stdout.strip()) == (0, str(tmp_path / "report.html")), done.stderr
    confusion = read_tsv(tmp_path / "confusion.tsv")
    assert confusion.groupby("generating")["share"].sum().round(6).tolist() == [1] * 4
    winners = confusion[confusion["wins_summed"] == 1]
    assert winners["chosen"].tolist() == winners["generating"].tolist() and len(winners) == 4
    recovery = read_tsv(tmp_path / "recovery.tsv").set_index(["model", "parameter"])
    assert recovery.loc["reversal.one-rate-sticky", "recovery_r"].min() > 0.5
    assert recovery["coverage_95"].mean() > 0.85


def test_a_predictive_check_exposes_a_model_that_lacks_stickiness(write, tmp_path):
    settings = "extends: reversal\nanalysis:\n  settings:\n    reversal: {tau_stick: -1.5}\n"
    simulate(write("restless.yaml", settings), tmp_path / "study", 20, "reversal.one-rate-sticky", seed=0)
    models = ["reversal.one-rate-sticky", "reversal.two-rates"]
    page = recover("reversal", models, tmp_path / "out", 40, data=tmp_path / "study").read_text(
        encoding="utf-8"
    )
    checks = read_tsv(tmp_path / "out" / "predictive.tsv").query("measure == 'lose_shift'").set_index("model")
    misses = (checks["observed"] - checks["simulated"]) / checks["difference_se"]
    assert abs(misses[models[0]]) < 3 < misses[models[1]]
    assert "reversal.two-rates does not reproduce" in page


def test_a_model_of_another_task_is_refused(tmp_path):
    with pytest.raises(InputError, match="none of the tasks"):
        recover("reversal", ["volatile.rw"], tmp_path)
