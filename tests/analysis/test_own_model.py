from pathlib import Path

import pandas as pd
import pytest

from support.studies import read_tsv, trialrig
from trialrig.analysis import pipeline
from trialrig.analysis.importing.trials import import_logs
from trialrig.analysis.models.catalogue import OWN_MODELS, families
from trialrig.analysis.models.own import with_own_models
from trialrig.config.errors import InputError
from trialrig.launcher.recovering import recover

DOCS = Path(__file__).resolve().parents[2] / "docs"
EXAMPLE = DOCS / "examples" / "probability_only.py"


@pytest.fixture(autouse=True)
def forget_own_models():
    yield
    OWN_MODELS.clear()
    families.cache_clear()


def test_the_tutorials_model_reaches_blains_likelihoods(shared_data, tmp_path):
    folder = shared_data / "blain-volatile"
    options = ("--column", "outcome=win", "--method", "ml", "--out", tmp_path)
    done = trialrig("fit", folder / "trials.csv", "--model", EXAMPLE, *options)
    assert done.returncode == 0, done.stderr
    ours = read_tsv(tmp_path / "fits.tsv").set_index("participant")["loglik"]
    theirs = pd.read_csv(folder / "authors_fits.csv", dtype={"participant": str})
    gains = ours - theirs.query("model == 'probability_only'").set_index("participant")["loglik"]
    assert len(gains) == 38 and (gains > -1e-5).all() and gains.median() < 1e-3


def test_the_tutorial_shows_the_file_that_is_tested():
    assert EXAMPLE.read_text(encoding="utf-8") in (DOCS / "own-model.md").read_text(encoding="utf-8")


def test_an_own_model_plays_a_protocol_and_is_recovered(tmp_path):
    recover("reversal-operant", [EXAMPLE], tmp_path, participants=15)
    table = read_tsv(tmp_path / "recovery.tsv")
    assert table["parameter"].tolist() == ["alpha", "beta"] and (table["recovery_r"] > 0.5).all()


def test_an_own_variant_of_a_shipped_diffusion_model_fits_as_the_shipped_one(write, shared_data, tmp_path):
    source = """
from dataclasses import replace
from trialrig.analysis.models.catalogue import find_models
MODELS = [replace(find_models(["words.ddm"])[0], name="words.mine")]
"""
    log = tmp_path / "trials.tsv"
    import_logs(shared_data / "hbayesdm-examples" / "choiceRT_exampleData.txt", log, family="words")
    pipeline.fit(log, [write("mine.py", source), "words.ddm"], tmp_path / "out", method="ml")
    fits = read_tsv(tmp_path / "out" / "fits.tsv").groupby("model")["loglik"].agg(list)
    assert fits["words.mine"] == pytest.approx(fits["words.ddm"], abs=0.01)


def test_an_own_family_reads_its_own_columns(write, tmp_path):
    source = (
        EXAMPLE.read_text(encoding="utf-8").replace("MODELS = ", "VARIANTS = ").replace("reversal.", "mine.")
    )
    source += """
from trialrig.analysis.models.model import Family, Role
class Mine(Family):
    name, roles = "mine", (Role("bet", "success"), Role("paid", "success"))
    def variants(self, settings): return VARIANTS
    def encode(self, roles): return {"response": roles["bet"], "reward": roles["paid"], "learned": 1.0}
FAMILY = Mine()
"""
    log = write("t.csv", "participant,bet,paid\n" + "a,1,1\na,1,0\na,0,1\na,0,0\n" * 10)
    pipeline.fit(log, [write("mine.py", source)], tmp_path / "out", method="ml")
    fit = read_tsv(tmp_path / "out" / "fits.tsv").iloc[0]
    # Only the first trial of a perfect win-stay, lose-shift player is a guess.
    assert (fit["model"], fit["loglik"]) == ("mine.probability-only", pytest.approx(-0.6931, abs=1e-3))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "where(trial.response > 0.5, trial.reward, 1 - trial.reward)",
            "1 if trial.response else 0",
            "line 23.*cannot use if",
        ),
        ("p.beta * (2", "__import__('math').exp(p.beta) * (2", "math module"),
        ("state.belief - 1", "state.beleif - 1", "line 20.*beleif"),
        ('"response reward"', '"response reward size"', "have no 'size'"),
        ('"alpha": Beta(), ', "", "'alpha' neither a prior"),
        ("reversal.probability-only", "reversal.ewa", "already a model"),
        ("reversal.probability-only", "reversal./../x", "family.variant"),
        ("state.belief - 1", "state.belief - trial.response", "reads trial.response in predict"),
        (
            "    def update",
            "    def quantities(self, p, state, trial): return p.gama\n    def update",
            "line 22.*gama",
        ),
        ("PRIORS, typical", "PRIORS, shared=['bta'], typical", "shares an unknown parameter 'bta'"),
        ("PRIORS, typical", "PRIORS, nests=['reversal.ewe'], typical", "nests an unknown model"),
        ("PRIORS, typical", "PRIORS, nests=['reversal.ewa'], typical", "has no 'alpha'"),
        ("PRIORS, typical", "PRIORS, nests=['reversal.probability-only'], typical", "nests itself"),
        ("MODELS =", "models =", "should set MODELS"),
        ("def start(self, p):", "def start(self, p)", "line 16: SyntaxError"),
    ],
)
def test_a_slip_in_the_file_gets_one_message(old, new, message, write):
    source = EXAMPLE.read_text(encoding="utf-8")
    assert old in source
    with pytest.raises(InputError, match=message):
        with_own_models([write("mine.py", source.replace(old, new))])
