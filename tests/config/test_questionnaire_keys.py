"""Keys, scoring and wording files."""

import pandas as pd
import pytest

from support.questionnaires import filled_template
from support.studies import trialrig
from trialrig.config.documents import shipped_names
from trialrig.config.errors import InputError
from trialrig.config.questionnaire import load_key, with_wording

LICENSED = [name for name in shipped_names("questionnaire") if name != "demographics"]


# Worked out by hand: everyone picks the first answer, which counts as the last on a reversed item.
@pytest.mark.parametrize(
    ("instrument", "scores"),
    [
        ("stai-state", {"total": 10 * 4 + 10}),
        ("stai-trait", {"total": 9 * 4 + 11}),
        ("sticsa-state", {"total": 21, "cognitive": 10, "somatic": 11}),
        ("sticsa-trait", {"total": 21, "cognitive": 10, "somatic": 11}),
        ("bfne", {"total": 4 * 5 + 8}),
        ("ius-12", {"total": 12, "prospective": 7, "inhibitory": 5}),
        ("asi-3", {"total": 0, "physical": 0, "cognitive": 0, "social": 0}),
        ("bdi-ii", {"total": 0, "cognitive": 0, "physical": 0}),
        ("pss-10", {"total": 4 * 4}),
        ("had-s", {"anxiety": 1, "control": 1}),
    ],
)
def test_shipped_keys_score_and_their_subscales_share_out_the_items(instrument, scores):
    key = load_key(instrument)
    assert key.scores({f"item_{item}": key.values[0] for item in key.numbers}) == scores
    assert key.wording is None
    if key.subscales:
        assert sorted(item for items in key.subscales.values() for item in items) == list(key.numbers)


def test_the_battery_has_the_thesis_155_items():
    assert sum(load_key(name).items for name in LICENSED if name != "had-s") == 155


def test_a_scale_is_prorated_while_a_tenth_or_less_is_missing():
    key, answers = load_key("stai-state"), {f"item_{item}": 2 for item in range(1, 21)}
    del answers["item_3"], answers["item_4"]
    assert key.scores(answers)["total"] == pytest.approx((10 * 3 + 8 * 2) * 20 / 18, abs=1e-4)
    del answers["item_6"]
    assert key.scores(answers) == {"total": None}


def test_a_labs_key_gives_the_known_reliabilities_of_the_bfi(shared_data, write):
    scales = {name: list(range(5 * index + 1, 5 * index + 6)) for index, name in enumerate("acen")}
    text = f"description: BFI\nitems: 25\nvalues: [1,2,3,4,5,6]\nreversed: [1,9,10,11,12,22,25]\nsubscales: {scales}"
    key = load_key(str(write("bfi.yaml", text)))
    items = pd.read_csv(shared_data / "bfi/items.csv").set_axis(range(1, 26), axis=1)
    people = ({f"item_{n}": int(v) for n, v in row.items() if v == v} for row in items.to_dict("records"))
    scores = pd.DataFrame(map(key.scores, people))
    for name, alpha, count in (
        ("a", 0.7038, 2709),
        ("c", 0.7293, 2707),
        ("e", 0.7609, 2713),
        ("n", 0.8133, 2694),
    ):
        totals = scores[name].dropna()
        assert len(totals) == count
        item_variances = items.loc[totals.index, scales[name]].var().sum()
        assert 1.25 * (1 - item_variances / totals.var()) == pytest.approx(alpha, abs=5e-5)


@pytest.mark.parametrize("instrument", shipped_names("questionnaire"))
def test_a_filled_template_fits_its_key(instrument, write):
    key = with_wording(load_key(instrument), write("w.yaml", filled_template(instrument)))
    assert list(key.wording.items) == list(key.numbers)


def test_the_command_writes_a_blank_template_and_never_over_a_file(tmp_path):
    assert trialrig("wording", "pss-10", cwd=tmp_path).returncode == 0
    file = tmp_path / "pss-10-wording.yaml"
    with pytest.raises(InputError, match=r"line 6: instructions: is still blank"):
        with_wording(load_key("pss-10"), file)
    file.write_text("typed in")
    again = trialrig("wording", "pss-10", cwd=tmp_path)
    assert (again.returncode, file.read_text()) == (2, "typed in")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Secret text 8"', '" "', r"line 15: items.2: is missing or still blank"),
        ('  - "Secret text 2"', "", r"answers: item 1 of pss-10 needs 5 answers, not 4"),
        ("  10:", "  11:", r"items.11: pss-10 has no item 11"),
        ("instrument: pss-10", "instrument: bfne", "this wording is for bfne"),
    ],
)
def test_wording_that_does_not_fit_is_refused_at_its_line(old, new, message, write):
    with pytest.raises(InputError, match=message):
        with_wording(load_key("pss-10"), write("w.yaml", filled_template("pss-10").replace(old, new)))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("values: [1, 2]\nreversed: [4]", "line 4: reversed: there is no item 4"),
        ("values: [1, 2]\nsubscales: {worry: [1, 1]}", "item 1 is listed twice"),
        ("values: [1, 2]\nsubscales: {total: [1]}", "the name 'total' is taken"),
        ("reversed: [1]", "also give `values`"),
        ("values: [1, 2]\nname: ../elsewhere", "name: String should match"),
    ],
)
def test_a_faulty_key_is_refused(lines, message, write):
    with pytest.raises(InputError, match=message):
        load_key(str(write("own.yaml", f"description: Own\nitems: 3\n{lines}")))
