"""A protocol's outline, and the figures that the console shows, against arithmetic."""

import pytest

from support.studies import trialrig
from trialrig.analysis.models.players import make_players
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.launcher.outline import trial_durations_s
from trialrig.launcher.watching import Watch

# Each trial takes 2 + 1 + 1 + 1 s, so a run of 10 with its closing fixation takes 61 s.
FIXED = """
scanner: {tr_s: 2, dummy_volumes: 4, closing_fixation_s: 11}
steps:
  learning: {task: reversal, scanner: true, trials: 20, trials_per_block: 10, reverse_after_trials: [],
             misleading: drawn, fixed_pace: true, response_window_s: 2, before_feedback_s: 1, reward_s: 1,
             non_reward_s: 1, omission_s: 1, interval_s: 1}
"""


def test_the_outline_gives_each_runs_duration_and_volumes(write):
    done = trialrig("outline", write("p.yaml", FIXED))
    rows = [line.split("\t") for line in done.stdout.splitlines()[1:]]
    assert rows == [["learning", block, "reversal", "10", "1:01", "31"] for block in "12"]
    assert "TR 2 s, plus 4 dummy volumes a run" in done.stderr


def test_the_watch_counts_down_and_measures_the_tr(write):
    plan = make_plan(
        load_protocol(write("p.yaml", FIXED)), emulated_rig(), SessionId("01", "1"), "simulation", 1
    )
    watch = Watch(plan)
    watch.expected_s = trial_durations_s(plan)
    for record in simulate_session(plan, make_players(plan)):
        watch.add(record)
        if record["type"] == "trial_start" and record["row"] == 5:
            assert watch.seconds_left() == pytest.approx((36, 97), abs=0.3)
        if record["type"] == "trial_start" and record["row"] == 15:
            break
    assert watch.seconds_left() == pytest.approx((36, 36), abs=0.3)
    # Pulses at 0, 2, ... 24 s of the second run.
    assert (watch.pulses, watch.tr_s()) == (13, pytest.approx(2))


def test_only_unbroken_misses_warn_of_sleep(write):
    plan = make_plan(load_protocol("reversal"), emulated_rig(), SessionId("01", "1"), "simulation", 1)
    watch, warned = Watch(plan), []
    for kind in ("miss", "miss", "response", "miss", "miss", "miss", "response"):
        watch.add({"type": kind, "t_ns": 0})
        warned.append(watch.may_be_asleep)
    assert warned == [False, False, False, False, False, True, False]
