"""R peaks against published annotations, and variability against planted rhythms."""

import tracemalloc
from types import SimpleNamespace

import mne
import numpy as np
import pandas as pd
import pytest

from support.recordings import markers_of, save, take
from support.studies import read_tsv
from trialrig.analysis.pipeline import analyse
from trialrig.analysis.recordings.aligned import without_discarded
from trialrig.analysis.recordings.heart.beats import find_beats
from trialrig.analysis.recordings.heart.sections import shared_out
from trialrig.analysis.recordings.heart.variability import block_spans, intervals, measure
from trialrig.config.errors import InputError
from trialrig.experiments.study.folder import Study
from trialrig.launcher.simulating import simulate


def figures(beats, duration_s, drop_ectopic=False):
    return measure([intervals(beats["peaks_s"], beats["likeness"], drop_ectopic)], duration_s)


@pytest.mark.parametrize(("sign", "hum_hz"), [(1, 0), (-1, 0), (-1, 50), (1, 60)])
def test_the_annotated_beats_of_mit_bih_100_are_found(shared_data, sign, hum_hz):
    folder = shared_data / "ecg-mitbih-100"
    ecg_mv = pd.read_csv(folder / "signal.csv").iloc[:, -1].to_numpy()
    annotated_s = pd.read_csv(folder / "beats.csv")["sample"].to_numpy() / 360
    hum_mv = np.sin(2 * np.pi * hum_hz * np.arange(len(ecg_mv)) / 360)
    beats = find_beats((sign * ecg_mv + hum_mv) / 1000, 360.0)
    assert beats["peaks_s"] == pytest.approx(annotated_s, abs=0.01)
    assert beats["inverted"] == (sign < 0)
    # From the data set's README: all intervals, and those from a normal beat to a normal beat.
    for drop_ectopic, (count, mean_ms, sd_ms) in (
        (False, (370, 808.36, 38.59)),
        (True, (362, 809.09, 25.37)),
    ):
        found = figures(beats, 300, drop_ectopic)
        assert found["intervals"] == count
        assert (found["mean_ibi_ms"], found["sd_ibi_ms"]) == pytest.approx((mean_ms, sd_ms), abs=0.3)


def test_finding_beats_takes_little_more_memory_than_the_signal():
    times_s = np.arange(120 * 2048) / 2048
    ecg = np.exp(-0.5 * ((times_s % 0.8 - 0.4) / 0.01) ** 2)
    find_beats(ecg[: 20 * 2048], 2048.0)
    tracemalloc.start()
    beats = find_beats(-ecg, 2048.0)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert beats["inverted"] and len(beats["peaks_s"]) == 150
    assert peak_bytes < 30 * ecg.nbytes


def beats_s(duration_s, swing_s, rhythm_hz=0.25):
    """Intervals of 0.8 s that swing with the breath."""
    times_s = [0.5]
    while times_s[-1] < duration_s - 2:
        times_s.append(times_s[-1] + 0.8 + swing_s(times_s[-1]) * np.sin(2 * np.pi * rhythm_hz * times_s[-1]))
    return np.array(times_s)


def of_peaks(peaks_s, duration_s=300):
    return figures({"peaks_s": peaks_s, "likeness": np.ones(len(peaks_s))}, duration_s)


def test_high_frequency_power_is_that_of_a_rhythm_in_the_band():
    # A sine's variance, spread over the band's 31 bins of 1/120 Hz.
    assert of_peaks(beats_s(300, lambda _: 0.04))["hf_power"] == pytest.approx(
        40**2 / 2 / (31 / 120), rel=0.05
    )
    assert of_peaks(beats_s(300, lambda _: 0.04, rhythm_hz=0.1))["hf_power"] < 10
    assert np.isnan(of_peaks(beats_s(100, lambda _: 0.04), 100)["hf_power"])


def test_missed_and_false_beats_do_not_pass_for_variability():
    true_s = beats_s(300, lambda _: 0.04)
    spoilt = of_peaks(np.sort([*np.delete(true_s, [50, 150]), true_s[100] + 0.32, true_s[200] + 0.4]))
    assert spoilt["cv"] == pytest.approx(0.04 / 2**0.5 / 0.8, rel=0.02)
    assert spoilt["dropped"] >= 6


def test_noise_and_a_flat_line_give_no_figures():
    assert "cv" not in figures(find_beats(np.random.default_rng(0).normal(0, 1e-5, 250 * 100), 250.0), 100)
    with pytest.raises(InputError, match="flat"):
        find_beats(np.ones(250 * 100), 250.0)


def test_ratings_and_pauses_are_no_part_of_a_block():
    screens = [
        (0, 1, "images"),
        (10, 2, "ratings_start"),
        (20, 2, None),
        (30, 3, None),
        (40, None, None),
        (50, 4, None),
    ]
    events = pd.DataFrame(screens, columns=["onset", "trial", "marker"])
    events = events.assign(
        duration=10, practice=0, task="volatile", step="s", block=1, run=1, trial_type="any"
    )
    assert [span[3:] for span in block_spans(events)] == [(0, 10), (30, 40), (50, 60)]


def test_a_discarded_attempt_is_no_part_of_its_block():
    events = pd.DataFrame({"onset": [0, 100], "run": [1, 2]}).assign(
        duration=60, trial=1, marker=None, practice=0, task="rest", step="s", block=1, trial_type="rest"
    )
    runs = [SimpleNamespace(step="s", number=number, discarded=number == 1) for number in (1, 2)]
    kept = without_discarded(events, SimpleNamespace(runs=runs))
    assert [span[3:] for span in block_spans(kept)] == [(100, 160)]


def test_a_trial_counts_in_the_recording_that_holds_most_of_it(tmp_path):
    def recording(name, durations_s, of_the_brain):
        events = pd.DataFrame({"step": "s", "run": 1, "trial": [1, 2], "duration": durations_s})
        events.to_csv(tmp_path / name, sep="\t", index=False)
        return SimpleNamespace(who="a", of_the_brain=of_the_brain, events_file=tmp_path / name)

    both = [recording("eeg", [60.2, 300], True), recording("ecg, cut short", [60, 10], False)]
    for failed, expected in (([False, False], [[2], [1]]), ([True, False], [[], [1, 2]])):
        shares = shared_out(both, failed, {"a": SimpleNamespace(runs=[])})
        assert [share["trial"].tolist() for share in shares] == expected


PROTOCOL = """
groups: [calm, tense]
amplifier: eeg
steps:
  rest: {task: rest, duration_s: 130}
  learning: {task: volatile, trials_per_block: 36, probabilities: [0.7]}
analysis:
  heart: {channels: [EXG5, EXG6]}
"""


def test_analyse_picks_up_ecgs_and_finds_the_group_whose_variability_halves(tmp_path, write):
    study, rng = Study(tmp_path / "study"), np.random.default_rng(0)
    simulate(write("p.yaml", PROTOCOL), study.root, 13, seed=1)
    groups = {}
    for number, session in enumerate(map(study.read, study.sessions())):
        ours = take(markers_of(session.runs), 128.0)
        share = 0.5 if session.header["group"] == "tense" else 1
        groups[session.who.participant] = share
        rest_end_s = ours.samples[1] / 128
        peaks_s = beats_s(
            ours.n_samples / 128, lambda t_s, end_s=rest_end_s, k=share: 0.04 * (k if t_s > end_s else 1)
        )
        times_s = np.arange(ours.n_samples) / 128
        lags_s = times_s - peaks_s[np.searchsorted((peaks_s[1:] + peaks_s[:-1]) / 2, times_s)]
        ecg = 1e-3 * np.exp(-((lags_s / 0.02) ** 2)) + 2e-4 * np.exp(-(((lags_s - 0.25) / 0.05) ** 2))
        common = rng.normal(0, 1e-3, len(ecg))
        info = mne.create_info(["EXG5", "EXG6" if number else "EXG7"], 128.0, "eeg")
        save(study.source_folder(session.who) / "x.bdf", ours, np.array([common, common + ecg]), info)
        if number == 1:
            # An EEG of the same session holds the same heart.
            info = mne.create_info(["EXG5", "EXG6", "Cz"], 128.0, "eeg")
            save(
                study.source_folder(session.who) / "y.bdf",
                ours,
                np.array([common, common + ecg, common]),
                info,
            )

    report = analyse(study.root).read_text(encoding="utf-8")
    assert "14 recordings lined up" in report and "Groups: calm (6), tense (6)." in report
    assert "Its extra channels are: EXG5, EXG7" in report
    results = study.root / "derivatives" / "trialrig"
    blocks = read_tsv(results / "heart" / "blocks.tsv").query("task == 'volatile'")
    shares = blocks["participant"].map(groups).to_numpy()
    assert len(blocks) == 24
    rests = read_tsv(results / "heart" / "blocks.tsv").query("task == 'rest'")
    assert rests["intervals"].to_numpy() == pytest.approx([130 / 0.8] * 12, abs=2)
    assert blocks["hf_hrv_db"].to_numpy() == pytest.approx(20 * np.log10(shares), abs=0.3)
    assert blocks["hrv"].to_numpy() == pytest.approx((shares - 1) * 0.04 / 2**0.5 / 0.8, abs=0.001)
    tests = read_tsv(results / "heart" / "volatile.tsv").query("effect == 'group'")
    # Six against six with no overlap: 2 of the 924 ways to split them are as extreme.
    assert dict(zip(tests["measure"], tests["p"], strict=True)) == pytest.approx(
        {"hrv": 2 / 924, "hf_hrv_db": 2 / 924}, abs=0.002
    )
