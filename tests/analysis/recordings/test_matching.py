"""A journal's markers against an amplifier's, whose clock and faults are planted."""

import dataclasses
import functools

import numpy as np
import pytest

from support.engine import plan_from
from support.recordings import markers_of, take
from trialrig.analysis.models.players import make_players
from trialrig.analysis.recordings.aligned import read_events
from trialrig.analysis.recordings.markers import Triggers, match, outboxes
from trialrig.analysis.recordings.placing import summarise, write_events
from trialrig.experiments.progress import Progress
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import simulate_session

EEG = "extends: volatile-eeg"
# Every screen comes at the same time for everybody, so only the presses tell two people apart.
PACED = "extends: reversal\nsteps: {practice: null, learning: {fixed_pace: true, response_window_s: 2}}"


@functools.cache
def played(protocol=EEG, player=1):
    """All players of a protocol get the same schedule."""
    plan = plan_from(protocol, **({"group": "StA"} if protocol == EEG else {}))
    plan = dataclasses.replace(plan, seed=player)
    return RecordedSession([[plan.header(1), *simulate_session(plan, make_players(plan))]])


def matched(session, samples, codes, rate_hz=512.0):
    order = np.argsort(samples, kind="stable")
    samples, codes = (np.asarray(each)[order].tolist() for each in (samples, codes))
    (outbox,) = outboxes(session)
    return match(outbox, Triggers(rate_hz, samples[-1] + 5 * round(rate_hz), samples, codes))


def events_of(found, tmp_path):
    assert not found.objection
    write_events(tmp_path / "events.tsv", found)
    return read_events(tmp_path / "events.tsv")


def onsets_ns(runs):
    return np.array([t_ns for t_ns, _ in markers_of(runs)])


@pytest.mark.parametrize(("rate_hz", "drift_ppm"), [(250.0, 50), (512.0, -50), (2048.0, 50), (1000.0, 400)])
def test_offset_and_drift_are_recovered_within_a_sample_and_the_unmatched_are_named(
    rate_hz, drift_ppm, tmp_path
):
    session, rng = played(), np.random.default_rng(int(rate_hz))
    whole = take(markers_of(session.runs), rate_hz, 12.3456, drift_ppm)
    lost = np.sort(rng.choice(np.arange(2, len(whole.codes) - 2), len(whole.codes) // 20, replace=False))
    extra = np.sort(rng.integers(0, whole.samples[-1], 40))
    kept = whole.without(lost)
    found = matched(session, [*kept.samples, *extra], [*kept.codes, *rng.choice([20, 40, 99], 40)], rate_hz)

    events = events_of(found, tmp_path)
    errors_s = events.loc[events["marker"].notna(), "onset"] - whole.seconds(onsets_ns(session.runs))
    assert errors_s.abs().max() < 1 / rate_hz
    summary = summarise(found)
    (clock,) = summary.clocks
    first = next(run for run in session.runs if run.step == "rest_1")
    assert clock.offset_s == pytest.approx(whole.seconds(first.zero_ns), abs=1 / rate_hz)
    assert clock.drift_ppm == pytest.approx(drift_ppm, abs=0.5)
    assert clock.jitter_ms == pytest.approx(1000 / rate_hz / 12**0.5, rel=0.15)
    named = [each for each in summary.unmatched if each.fault == "lost" and each.marker != "test"]
    assert [each.code for each in named] == whole.codes[lost].tolist()
    assert [each.onset_s for each in named] == pytest.approx(whole.samples[lost] / rate_hz, abs=1 / rate_hz)
    assert [each.onset_s for each in summary.unmatched if each.fault == "extra"] == pytest.approx(
        extra / rate_hz
    )


@pytest.mark.parametrize("protocol", [EEG, PACED])
def test_another_person_on_the_same_schedule_is_refused(protocol):
    theirs = take(markers_of(played(protocol, 2).runs), 512.0)
    assert matched(played(protocol), theirs.samples, theirs.codes).objection
    assert not matched(played(protocol, 2), theirs.samples, theirs.codes).objection


@pytest.mark.parametrize("scatter_s", [0.015, 0.05, 0.2])
def test_the_same_codes_at_nearly_the_same_times_are_refused(scatter_s):
    ours = take(markers_of(played().runs), 512.0)
    slips = np.random.default_rng(0).uniform(-scatter_s, scatter_s, len(ours.samples)) * 512
    assert matched(played(), ours.samples + slips.round().astype(int), ours.codes).objection


def test_a_line_that_bounces_doubles_every_marker_and_still_aligns():
    ours = take(markers_of(played().runs), 512.0).without(range(5, 1500, 20))
    found = matched(played(), [*ours.samples, *(ours.samples + 4)], [*ours.codes, *ours.codes])
    assert not found.objection
    assert np.concatenate([each.recorded for each in found.stretches]).tolist() == list(
        range(0, 2 * len(ours.codes), 2)
    )


def test_one_block_is_placed_as_itself_and_no_other_run_is(tmp_path):
    block = [run for run in played().runs if run.step == "learning"][1:]
    ours = take(markers_of(block), 512.0, lead_s=100)
    events = events_of(matched(played(), ours.samples, ours.codes), tmp_path)
    assert set(zip(events["step"], events["block"], events["run"], strict=True)) == {("learning", 2, 2)}
    assert sorted(events["trial"].dropna().unique()) == list(range(201, 401))


def test_a_rest_alone_must_agree_in_every_marker():
    start, end = markers_of([run for run in played().runs if run.step == "rest_1"])
    test_ns = next(record["t_ns"] for record in played().parts[0] if record.get("name") == "test")
    ours = take([(test_ns, 255), start, end], 512.0)
    assert not matched(played(), ours.samples, ours.codes).objection
    theirs = take([(test_ns - 2 * 10**9, 255), start, end], 512.0)
    assert matched(played(), theirs.samples, theirs.codes).objection


def test_test_markers_before_a_pause_of_the_amplifier_belong_to_no_run_and_place_nothing(tmp_path):
    header, *records = played().parts[0]
    at, first = next(pair for pair in enumerate(records) if pair[1].get("name") == "test")
    # The operator asked for the test marker again and again.
    again = [first | {"t_ns": first["t_ns"] - (20 + count**2) * 10**9} for count in range(15, 0, -1)]
    session = RecordedSession([[header, *records[:at], *again, *records[at:]]])
    whole = take([*((each["t_ns"], each["code"]) for each in again), *markers_of(session.runs)], 512.0)
    found = matched(session, whole.samples - 10 * 512 * (whole.codes != 255), whole.codes)

    events = events_of(found, tmp_path).dropna(subset="marker")
    assert events["onset"].to_numpy() == pytest.approx(
        whole.seconds(onsets_ns(session.runs)) - 10, abs=1 / 512
    )
    summary = summarise(found)
    assert len(summary.clocks) == 1
    assert [each.code for each in summary.unmatched if each.fault == "extra"] == [255] * 15


def test_an_amplifier_paused_between_runs_and_within_one_places_no_event_wrongly(tmp_path):
    whole = take(markers_of(played().runs), 512.0, drift_ppm=50)
    true_s, samples = whole.seconds(onsets_ns(played().runs)), whole.samples.copy()
    second_block, last_rest = (np.flatnonzero(whole.codes == code)[0] for code in (3, 4))
    for first, cut_s in ((300, 60), (second_block, 0.5), (last_rest, 200)):
        samples[first:] -= round(cut_s * 512)
        true_s[first:] -= cut_s
    recorded = np.ones(len(samples), bool)
    recorded[300:] = samples[300:] > samples[299] + 100
    found = matched(played(), samples[recorded], whole.codes[recorded])
    events = events_of(found, tmp_path).dropna(subset="marker")
    assert len(found.stretches) == 4
    assert events["value"].tolist() == whole.codes[recorded].tolist()
    assert events["onset"].to_numpy() == pytest.approx(true_s[recorded], abs=1 / 512)


def test_a_cable_that_was_out_for_minutes_loses_no_event(tmp_path):
    whole = take(markers_of(played().runs), 512.0, drift_ppm=50)
    kept = whole.without(np.arange(400, 700))
    events = events_of(matched(played(), kept.samples, kept.codes), tmp_path).dropna(subset="marker")
    assert events["onset"].to_numpy() == pytest.approx(whole.seconds(onsets_ns(played().runs)), abs=1 / 512)


def test_a_recording_runs_on_through_a_crash_and_a_new_clock(tmp_path):
    plan = plan_from(PACED)
    records = simulate_session(plan, make_players(plan))
    crash = [index for index, record in enumerate(records) if record["type"] == "trial_end"][30]
    before = [plan.header(1), *records[: crash + 1]]
    after = simulate_session(plan, make_players(plan), Progress(before))
    session = RecordedSession([before, [plan.header(2), *after]])
    restart_ns = before[-1]["t_ns"] + 73_456_789_000
    first, second = (
        markers_of([run for run in session.runs if run.header["part"] == part]) for part in (1, 2)
    )
    markers = [*first, *((t_ns + restart_ns, code) for t_ns, code in second)]
    whole = take(markers, 512.0, drift_ppm=50)
    events = events_of(matched(session, whole.samples, whole.codes), tmp_path).dropna(subset="marker")
    assert events["onset"].to_numpy() == pytest.approx(whole.seconds([t for t, _ in markers]), abs=1 / 512)
    assert events["run"].tolist() == [1] * len(first) + [2] * len(second)
