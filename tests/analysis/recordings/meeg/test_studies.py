"""Planted effects, through `trialrig analyse` on simulated studies with real recording files."""

import html

import mne
import numpy as np
import pandas as pd
from typer.testing import CliRunner

from support import meeg
from support.recordings import markers_of, save, take
from support.studies import read_tsv
from trialrig.experiments.study.events import event_rows
from trialrig.experiments.study.folder import Study
from trialrig.launcher.cli import app
from trialrig.launcher.simulating import simulate

RATE_HZ = 128
PROTOCOL = """
groups: {groups}
steps:
  rest: {{task: rest, duration_s: 12}}
  learning:
    task: volatile
    blocks: 2
    trials_per_block: 30
    probabilities: [0.8, 0.2]
    min_segment_trials: 15
    max_segment_trials: 15
    chosen_s: {{kind: uniform, min_s: 0.3, max_s: 0.6}}
    outcome_s: 0.5
    fixation_s: {{kind: uniform, min_s: 0.4, max_s: 1.1}}
analysis:
  models: volatile.hgf2
  groups: {compared}
  {kind}:
    model: volatile.hgf2
    standardise: true
    rate_hz: 128
    components: 6
    permutations: 2000
    forming_p: 0.01
    bands: {bands}
    convolution:
      error: {{at: [win, lose], regressors: abs(epsilon2), window_s: [-0.4, 1.6], order: 6, tested_s: [0.1, 1.4]}}
"""


def analysed(folder, kind, people, groups, bands, info, spoil=lambda who, data: data, compared="group"):
    """The beta effect is missing in the group `flat`."""
    (protocol := folder / "small.yaml").write_text(PROTOCOL.format(**locals()), encoding="utf-8")
    study, rng = Study(folder / "study"), np.random.default_rng(0)
    for who in simulate(protocol, study.root, people, "volatile.hgf2", seed=1):
        session = study.read(who)
        made = take(markers_of(session.runs), RATE_HZ, drift_ppm=30)
        events = pd.concat(
            pd.DataFrame(event_rows(run)).assign(
                onset=lambda rows, run=run, made=made: made.seconds(run.zero_ns + rows.onset * 1e9)
            )
            for run in session.runs
            if run.task == "volatile"
        )
        events = events[events["trial_type"].isin(["win", "lose", "response"])].reset_index(drop=True)
        shown = events["trial_type"] != "response"
        events.loc[shown, "abs(epsilon2)"] = (
            meeg.prediction_errors(events["input"][shown]).iloc[:, 0].to_numpy()
        )
        data = meeg.record(events, info, made.n_samples, rng, 1, session.header["group"] != "flat")
        name = "take.bdf" if kind == "eeg" else "take_raw.fif"
        file = study.root / "sourcedata" / f"sub-{who.participant}" / f"ses-{who.session}" / name
        # Without its ECG, which would bring in the heart's analysis.
        save(file, made, spoil(who.participant, data)[:-1], mne.pick_info(info, range(len(data) - 1)))
    (study.root / "phenotype").mkdir(exist_ok=True)
    sites = "".join(f"sub-{who.participant}\tnorth\n" for who in study.sessions())
    (study.root / "phenotype" / "site.tsv").write_text(f"participant_id\tname\n{sites}", encoding="utf-8")
    done = CliRunner().invoke(app, ["analyse", str(study.root)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return study.root / "derivatives" / "trialrig"


def spoil_eeg(who, data):
    if who == "sim002":
        data[meeg.CAP.index("F8")] *= 40
    if who == "sim025":
        data[:8] = np.linspace(0, 1e-9, data.shape[1])
    return data


def eeg_study(folder):
    bands = (
        "{alpha: {low_hz: 8, high_hz: 12}, beta: {low_hz: 16, high_hz: 26}, gamma: {low_hz: 36, high_hz: 42}}"
    )
    return analysed(folder, "eeg", 25, "[flat, usual]", bands, meeg.eeg_info(RATE_HZ), spoil_eeg)


def strongest(results, kind, measure, comparison, sign):
    clusters = read_tsv(results / kind / "clusters.tsv").query(
        "measure == @measure and comparison == @comparison and sign == @sign"
    )
    return clusters.loc[clusters["mass"].abs().idxmax()]


def check_planted_effects(results, kind, group):
    error_site, beta_site, loss_site = meeg.SITES[kind]
    error = strongest(results, kind, "single_trial_abs_epsilon2", group, "positive")
    assert error_site in error.core_channels
    assert 0.3 < error.start_s < meeg.ERROR_PEAK_S < error.end_s < 0.6
    beta = strongest(results, kind, "convolution_error_abs_epsilon2", group, "negative")
    assert beta_site in beta.core_channels
    assert beta.low_hz <= meeg.BETA_HZ <= beta.high_hz and abs(beta.peak_hz - meeg.BETA_HZ) <= 4
    assert meeg.BETA_S[0] < beta.peak_s < meeg.BETA_S[1]
    plotted = read_tsv(results / kind / "plotted_convolution_error_abs_epsilon2.tsv").query(
        "comparison == @group"
    )
    image, scalp = (plotted[plotted["panel"] == panel] for panel in ("image", "topography"))
    deepest = image.loc[image["value"].idxmin()]
    assert abs(deepest.frequency_hz - meeg.BETA_HZ) <= 2 and abs(deepest.time_s - np.mean(meeg.BETA_S)) < 0.1
    assert scalp.loc[scalp["value"].idxmin(), "series"] == beta_site
    losses = read_tsv(results / kind / "clusters.tsv").query("measure == 'erp' and sign == 'negative'")
    assert any(
        row.start_s < meeg.LOSS_PEAK_S < row.end_s and loss_site in row.core_channels
        for row in losses.itertuples()
    )


def test_eeg_effects_are_found_where_they_were_planted_and_only_in_the_group_that_has_them(tmp_path):
    eeg = eeg_study(tmp_path)
    check_planted_effects(eeg, "eeg", "usual")
    gap = strongest(eeg, "eeg", "convolution_error_abs_epsilon2", "flat minus usual", "positive")
    assert "C3" in gap.core_channels and gap.peak_hz == 21
    assert meeg.BETA_S[0] < gap.peak_s < meeg.BETA_S[1]
    found = set(
        read_tsv(eeg / "eeg/clusters.tsv")[["measure", "comparison"]].itertuples(index=False, name=None)
    )
    assert ("single_trial_abs_epsilon2", "flat") in found
    assert ("convolution_error_abs_epsilon2", "flat") not in found
    assert ("single_trial_abs_epsilon2", "flat minus usual") not in found

    steps, page = (
        read_tsv(eeg / "eeg/preprocessing_steps.tsv"),
        html.unescape((eeg / "report.html").read_text("utf-8")),
    )
    assert steps.query("step == 'channel'")[["participant", "item", "detail"]].values.tolist() == [
        ["sim002", "F8", "noisy"]
    ]
    assert steps.query("step == 'component' and detail.str.startswith('eye')")["participant"].nunique() == 24
    assert "The EEG of sim025 is left out" in page and "8 of its 17 sensors are flat" in page
    assert "The EEG of 24 participants" in page and "notch filtered at 50 Hz" in page
    assert (eeg / "figures/eeg_convolution_error_abs_epsilon2.svg").exists()


def test_meg_effects_are_found_where_they_were_planted_in_the_groups_that_the_analysis_names(tmp_path):
    bands = "{alpha_beta: {low_hz: 8, high_hz: 30}}"
    results = analysed(tmp_path, "meg", 9, "[]", bands, meeg.meg_info(RATE_HZ, every=6), compared="site_name")
    check_planted_effects(results, "meg", "north")
    assert "No Maxwell filter for any participant" in (results / "report.html").read_text("utf-8")
