"""The cluster tests as tables and sentences."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trialrig.analysis.cache import Arrays
from trialrig.analysis.recordings.meeg.comparisons import ALPHA, EVERYONE, MIN_GROUP, Cluster, Comparison
from trialrig.analysis.recordings.meeg.figures import extent
from trialrig.analysis.report.numbers import counted, some_of
from trialrig.analysis.report.sections import Table
from trialrig.config.analysis.meeg import Meeg

_SMALL_SPREAD = 5
_COLUMNS = {
    "measure": "What was tested. Its figure has this name.",
    "description": "The measure in words.",
    "comparison": "One group against zero or its baseline, or one group minus another.",
    "n": "Participants in the test.",
    "sided": "Whether the test was two-sided, or one-sided in some band.",
    "sign": "Whether the cluster is above or below zero.",
    "mass": "The sum of t over the cluster.",
    "p": "The cluster's p within its own test, which allows for all sensors, times and frequencies.",
    "p_corrected": "That p times the number of tests, unless `correct_across_tests` is off.",
    "significant": f"Whether p_corrected is at most {ALPHA}.",
    "start_s": "Its first time, from the event.",
    "end_s": "Its last time.",
    "low_hz": "Its lowest frequency.",
    "high_hz": "Its highest frequency.",
    "channels": "Every sensor that it reaches.",
    "core_channels": "The sensors with at least half the summed t of its heaviest.",
    "peak_channel": "The sensor of its largest t.",
    "peak_s": "The time of its largest t.",
    "peak_hz": "The frequency of its largest t, or the middle of that band.",
    "peak_t": "Its largest t.",
    "peak_p": "The p of that t against each permutation's largest, within its own test.",
}


def _row(comparison: Comparison, cluster: Cluster, channels: Sequence[str]) -> dict[str, Any]:
    kind, names = comparison.measure.kind, np.array(channels)
    times = {"start_s": cluster.times_s[0], "end_s": cluster.times_s[1], "peak_s": cluster.peak_s}
    bands = {
        "low_hz": cluster.frequencies_hz[0],
        "high_hz": cluster.frequencies_hz[1],
        "peak_hz": np.mean(cluster.peak_hz),
    }
    return {
        "sign": "positive" if cluster.mass > 0 else "negative",
        **{
            name: getattr(cluster, name)
            for name in ("mass", "p", "p_corrected", "significant", "peak_t", "peak_p")
        },
        **(times if kind != "spectrum" else {}),
        **(bands if kind != "evoked" else {}),
        "channels": ", ".join(names[cluster.channels]),
        "core_channels": ", ".join(names[cluster.core]),
        "peak_channel": names[cluster.peak_channel],
    }


def cluster_tables(comparisons: Sequence[Comparison], channels: Sequence[str], kind: str) -> list[Table]:
    clusters, tests = [], []
    for comparison in comparisons:
        about = {"measure": comparison.measure.name, "description": comparison.measure.label}
        about |= {"comparison": comparison.label}
        for test in comparison.tests:
            sided = {
                "n": sum(map(len, comparison.groups.values())),
                "sided": "one" if test.directions.any() else "two",
            }
            rows = [{**about, **sided, **_row(comparison, cluster, channels)} for cluster in test.clusters]
            clusters += [row for row in rows if row["significant"]]
            tests += rows or [{**about, **sided, "significant": False}]
    shown = {
        "description": "Measure",
        "comparison": "In",
        "sign": "Sign",
        "start_s": "From (s)",
        "end_s": "To (s)",
    }
    shown |= {"low_hz": "From (Hz)", "high_hz": "To (Hz)", "peak_channel": "Peak at", "peak_t": "Peak t"}
    found, tried = (pd.DataFrame(rows, columns=list(_COLUMNS)) for rows in (clusters, tests))
    return [
        Table(
            f"{kind}/clusters",
            found,
            _COLUMNS,
            "Significant clusters. A cluster shows that there is an effect; its edges are not themselves tested.",
            shown | {"p_corrected": "p"} if clusters else {},
        ),
        Table(
            f"{kind}/tests",
            tried,
            _COLUMNS,
            f"Every test, with its strongest cluster and any other whose own p is at most {ALPHA}.",
            {
                "description": "Measure",
                "comparison": "In",
                "n": "n",
                "p": "Own p",
                "p_corrected": "Corrected p",
            }
            if tests
            else {},
            folded=True,
        ),
    ]


def sentences(comparisons: Sequence[Comparison], channels: Sequence[str], tests: int) -> list[str]:
    found = [
        (comparison, cluster)
        for comparison in comparisons
        for test in comparison.tests
        for cluster in test.clusters
        if cluster.significant
    ]
    if not found:
        return [f"None of {counted(tests, 'cluster test')} found an effect."] if tests else []
    told = []
    for comparison, cluster in sorted(found, key=lambda pair: (pair[1].p, -abs(pair[1].mass))):
        measure, (first, *second) = comparison.measure, comparison.groups
        against = f"than in {second[0]}" if second else ""
        claim = f"{'higher' if cluster.mass > 0 else 'lower'} in {first} {against}"
        if not second:
            level = "baseline" if comparison.baseline_s else "zero"
            who = "the whole sample" if first == EVERYONE else first
            claim = f"{'above' if cluster.mass > 0 else 'below'} {level} in {who}"
        subject = measure.label[0].lower() + measure.label[1:] + "," * ("," in measure.label)
        told.append(
            f"The {subject} was {claim} "
            f"(cluster at {extent(measure, cluster.times_s, cluster.frequencies_hz)}, "
            f"peaking at {channels[cluster.peak_channel]}; p = {cluster.p_corrected:.2g})."
        )
    return told


def scale_warnings(results: Mapping[str, Arrays], settings: Meeg) -> list[str]:
    """One who hardly learns has tiny errors, and so a slope that can drown the group's."""
    spreads = pd.DataFrame(
        [result["spreads"] for result in results.values()], list(results), settings.regressors()
    )
    small = (spreads > 0) & (spreads < spreads.median() / _SMALL_SPREAD)
    return [
        f"{name} varies over {_SMALL_SPREAD} times less than is usual in "
        f"{some_of(small.index[small[name]])}, whose slopes may swamp the others'. See the setting `standardise`."
        for name in small
        if small[name].any() and not settings.standardise
    ]


def power_warnings(comparisons: Sequence[Comparison], tests: int, settings: Meeg) -> list[str]:
    """Silence from a test that could never speak must not be read as no effect."""
    factor = tests if settings.correct_across_tests else 1
    untested = dict.fromkeys(each.label for each in comparisons if not each.tests)
    hopeless = dict.fromkeys(
        each.label for each in comparisons if each.tests and each.least_p() * factor > ALPHA
    )
    found = [f"Not tested, as a group needs {MIN_GROUP} participants: {'; '.join(untested)}."] * bool(
        untested
    )
    if hopeless:
        found.append(
            f"With {counted(tests, 'test')}, there are too few participants or permutations for a cluster "
            f"to be significant in: {'; '.join(hopeless)}."
        )
    return found
