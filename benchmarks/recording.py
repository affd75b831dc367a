"""One 64-channel, 512 Hz BioSemi recording through `trialrig analyse`, and its convolution GLM done the slow way.

    python benchmarks/recording.py [--minutes 40]

Exits 1 if the analysis needs over 4 GB, or the convolution GLM is not 10 times faster with the same result.
"""

import argparse
import contextlib
import multiprocessing
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import mne
import numpy as np
import pandas as pd
import psutil

from trialrig.analysis.pipeline import analyse
from trialrig.analysis.recordings import sections as recordings
from trialrig.analysis.recordings.heart import sections as heart
from trialrig.analysis.recordings.meeg import cleaning, convolution, person, sections
from trialrig.analysis.recordings.meeg.clusters import cluster_test
from trialrig.analysis.recordings.meeg.record import Record
from trialrig.experiments.study.events import event_rows
from trialrig.experiments.study.folder import Study
from trialrig.launcher.simulating import simulate

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import meeg
from support.recordings import markers_of, save, take

RATE_HZ, LIMIT_GB, SLOW_SERIES = 512, 4, ((10, 5), (20, 5), (60, 7))
PROTOCOL = """
steps:
  rest: {{task: rest, duration_s: {rest_s}}}
  learning: {{task: volatile, trials_per_block: {trials}, min_segment_trials: 1}}
analysis: {{models: volatile}}
"""
STAGES = {
    "align and file": (recordings, "align"),
    "heart-rate variability": (heart, "sections"),
    "resample and filter": (cleaning, "_filter"),
    "ICA": (cleaning, "remove_components"),
    "ERPs and single-trial GLM": (person, "evoked"),
    "spectrum": (person, "spectrum"),
    "convolution GLMs (four models)": (person, "induced"),
}


def make_study(folder, minutes):
    protocol = folder / "long.yaml"
    protocol.write_text(PROTOCOL.format(rest_s=7.5 * minutes, trials=5 * minutes), encoding="utf-8")
    (who,) = simulate(protocol, folder / "study", 1, seed=1)
    runs = Study(folder / "study").read(who).runs
    made = take(markers_of(runs), RATE_HZ, drift_ppm=20)
    made.n_samples = max(made.n_samples, minutes * 60 * RATE_HZ)
    events = pd.concat(
        [pd.DataFrame(event_rows(run)).assign(zero_ns=run.zero_ns) for run in runs[1:]], ignore_index=True
    )
    events["onset"] = made.seconds(events["zero_ns"] + events["onset"] * 1e9)
    shown = events["trial_type"].isin(["win", "lose"])
    events.loc[shown, "abs(epsilon2)"] = meeg.prediction_errors(events["input"][shown]).iloc[:, 0].to_numpy()
    info = meeg.eeg_info(RATE_HZ, mne.channels.make_standard_montage("biosemi64").ch_names)
    data = meeg.record(events, info, made.n_samples, np.random.default_rng(0), 1, 1)
    data[5] *= 30
    info.rename_channels(
        {name: f"{'AB'[i // 32]}{i % 32 + 1}" for i, name in enumerate(info["ch_names"][:64])}
    )
    save(
        who.folder_in(folder / "study" / "sourcedata") / "long.bdf",
        made,
        data,
        info,
    )


def timed(function, *arguments):
    start_s = time.perf_counter()
    return function(*arguments), time.perf_counter() - start_s


def peak_gb():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    )


def analyse_by_stage(study):
    """Seconds by stage, and what the convolution GLM was given."""
    seconds, given = Counter(), []

    def watched(stage, function):
        def call(*arguments, **named):
            given.extend([arguments] * (function.__name__ == "induced"))
            result, taken_s = timed(lambda: function(*arguments, **named))
            seconds[stage] += taken_s
            return result

        return call

    with contextlib.ExitStack() as patches:
        for stage, (module, name) in STAGES.items():
            patches.enter_context(mock.patch.object(module, name, watched(stage, getattr(module, name))))
        _, total_s = timed(analyse, study)
    seconds["reading, fits, figures and the rest"] = total_s - seconds.total()
    return seconds, given[0]


def against_the_slow_way(cleaned, usable, settings):
    """The prediction-error model at one order, with MNE's wavelets and a least-squares fit for each series."""
    model = settings.convolution["error"].model_copy(update={"order_by_band": {}})
    settings, rate_hz = settings.model_copy(update={"convolution": {"error": model}}), settings.rate_hz
    found, fast_s = timed(person.induced, cleaned, usable, settings, Record())
    fast, channel = found["convolution_error"][0], list(cleaned.sensors["channels"]).index("C3")
    samples = person.amplitude_samples(usable, settings)
    trains = person.trains(cleaned.events, model)
    matrix = convolution.design(
        samples / rate_hz, cleaned.stretch[samples], trains, model.window_s, model.order
    )
    shapes = convolution.basis(convolution.lags_s(model.window_s), model.window_s, model.order)
    signal, slow_s, gaps = cleaned.data[None, [channel]].astype(float), 0.0, []
    for hertz, cycles in SLOW_SERIES:
        power, wavelet_s = timed(
            lambda f=hertz, c=cycles: mne.time_frequency.tfr_array_morlet(
                signal, rate_hz, [f], c, output="power"
            )
        )
        scale = 2 / np.abs(mne.time_frequency.morlet(rate_hz, hertz, cycles)).sum()
        fitted, taken_s = timed(np.linalg.lstsq, matrix, scale * np.sqrt(power[0, 0, 0, samples]))
        slow, slow_s = shapes @ fitted[0][: shapes.shape[1]], slow_s + wavelet_s + taken_s
        gaps.append(np.abs(fast[channel, (hertz - 8) // 2] - slow).max() / np.abs(slow).max())
    del matrix
    one = cleaning.Cleaned(cleaned.data[[channel]], {}, cleaned.events, cleaned.stretch)
    with mock.patch.object(convolution, "AMPLITUDE_RATE_HZ", rate_hz):
        every = person.induced(one, usable, settings, Record())["convolution_error"][0, 0]
    series = fast.shape[0] * fast.shape[1]
    return (
        fast_s,
        slow_s / len(SLOW_SERIES) * series,
        series,
        max(gaps),
        np.abs(every - fast[channel]).max() / np.abs(every).max(),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=40)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        # In another process, so that making the recording does not count towards the peak.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(make_study, (Path(folder), minutes))
        seconds, (cleaned, usable, settings, _) = analyse_by_stage(Path(folder) / "study")
    used_gb = peak_gb()
    print(f"| {minutes} minutes of 64 channels at {RATE_HZ} Hz | |\n|---|---|")
    for stage, taken_s in [*seconds.items(), ("all", seconds.total())]:
        print(f"| {stage} | {taken_s:.1f} s |")
    print(f"| peak memory | {used_gb:.2f} GB |", flush=True)
    with sections.hushed():
        fast_s, slow_s, series, gap, decimation = against_the_slow_way(cleaned, usable, settings)
    print(f"| one convolution GLM, {series:,} channels and frequencies | {fast_s:.1f} s |")
    print(
        f"| solved for each (from {len(SLOW_SERIES)} of them) | {slow_s:,.0f} s: {slow_s / fast_s:.0f} times |"
    )
    print(f"| largest difference, as a share of the response | {gap:.0e} |")
    print(f"| the same, against amplitudes at every sample | {decimation:.0e} |")
    maps, neighbours = (
        np.random.default_rng(0).normal(size=(42, 64, 3, 76)),
        np.abs(np.subtract.outer(*[range(64)] * 2)) < 4,
    )
    with sections.hushed():
        _, test_s = timed(cluster_test, np.split(maps, 2), neighbours, np.zeros(3), 0.05, 5000)
    print(
        f"| a cluster test: 42 people, 64 channels, 3 bands, 76 times, 5,000 permutations | {test_s:.1f} s |"
    )
    return int(used_gb > LIMIT_GB or slow_s < 10 * fast_s or gap > 1e-3)


if __name__ == "__main__":
    sys.exit(main())
