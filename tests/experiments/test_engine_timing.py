import numpy as np
import pytest

from support.engine import Bench, plan_from
from trialrig.experiments.study.events import event_rows

STEP = "steps:\n  main: {task: reversal, misleading: drawn, reverse_after_trials: [], "
JITTER = (
    "interval_s: {kind: uniform, min_s: 0.5, max_s: 1.5}, "
    "before_feedback_s: {kind: exponential, min_s: 0.3, mean_s: 0.8, max_s: 3}"
)


def assert_on_time(bench, deadlines_ns):
    """An onset is disturbed only if the display stalled over its frame. It then follows the stall at once."""
    assert len(deadlines_ns) > 600
    undisturbed, frame_ns = [], bench.true_period_ns
    for actual, due in deadlines_ns:
        if stalls_ns := [end for end in bench.dropped_at_ns if due - frame_ns / 2 <= end <= actual]:
            assert actual - stalls_ns[-1] <= frame_ns + 10
        else:
            undisturbed.append((actual, due))
    assert 0.95 < len(undisturbed) / len(deadlines_ns) < 1
    assert undisturbed[-1] == deadlines_ns[-1]
    assert max(abs(actual - due) for actual, due in undisturbed) <= bench.true_period_ns / 2 + 10


def test_twenty_minutes_of_response_ended_screens_keep_their_deadlines():
    plan = plan_from(f"{STEP} trials: 360, response_window_s: 1.2, {JITTER}}}")
    rng, presses_ns = np.random.default_rng(2), []

    def participant(bench, record):
        if record["type"] == "onset" and record["screen"] == "options":
            presses_ns.append(record["t_ns"] + rng.uniform(0.2e9, 1.1e9) if rng.random() < 0.8 else None)
            if presses_ns[-1]:
                bench.press(presses_ns[-1], "left")

    bench = Bench(59.94, drop_share=0.01, react=participant)
    bench.play(plan, autopilot=False)

    flips = iter(t_ns for _, t_ns in bench.flips)
    pairs, due_ns = [], bench.flips[0][1]
    for row, press_ns in zip(plan.steps["main"].rows, presses_ns, strict=True):
        pairs.append((next(flips), due_ns))
        due_ns += row.interval_s * 1e9
        pairs.append((next(flips), due_ns))
        if press_ns is None:
            due_ns += 1.2e9
        else:
            anchor_ns = next(flips)
            if not any(press_ns < t_ns <= anchor_ns for t_ns in bench.dropped_at_ns):
                assert 0 < anchor_ns - press_ns <= 2 * bench.true_period_ns
            due_ns = anchor_ns + row.before_feedback_s * 1e9
        pairs.append((next(flips), due_ns))
        due_ns += 1e9
    pairs.append((next(flips), due_ns))
    assert due_ns > 20 * 60e9
    assert_on_time(bench, pairs)
    assert [late["t_ns"] for late in bench.of_type("late_frame")] == [
        t for t in bench.dropped_at_ns if t > bench.flips[0][1]
    ]


def test_a_scanner_run_does_not_drift_from_time_zero():
    plan = plan_from(
        f"scanner: {{tr_s: 2}}\n{STEP} trials: 260, scanner: true, fixed_pace: true, response_window_s: 2, {JITTER}}}"
    )
    zero_ns = 7.0031e9
    bench = Bench(59.94, drop_share=0.01)
    bench.at(zero_ns, "pulse")
    bench.play(plan)

    flips = (t_ns for name, t_ns in bench.flips if name not in ("message", "chosen"))
    pairs, due_ns = [], zero_ns
    for row in plan.steps["main"].rows:
        for duration_s in (row.interval_s, 2, row.before_feedback_s, 1):
            pairs.append((next(flips), due_ns))
            due_ns += duration_s * 1e9
    pairs += [(next(flips), due_ns), (next(flips), due_ns + 12e9)]
    assert due_ns - zero_ns > 20 * 60e9
    assert_on_time(bench, pairs[1:])


@pytest.mark.parametrize("rate_hz", [30, 60, 144])
def test_durations_hold_in_seconds_at_any_refresh_rate(rate_hz):
    bench = Bench(rate_hz, believed_hz=rate_hz * 1.005)
    (run,) = bench.play(plan_from(f"{STEP} trials: 5, interval_s: 0.73}}")).runs
    durations_s = [row["duration"] for row in event_rows(run) if row["trial_type"] == "fixation"]
    assert durations_s == pytest.approx([0.73] * 5, abs=1 / rate_hz)


def test_a_press_before_onset_is_never_the_response():
    def participant(bench, record):
        if record["type"] == "onset" and record["screen"] == "options":
            # It reaches the engine only after the flip, as a real one can.
            bench.press(record["t_ns"] - 5e6, "left")
            bench.press(record["t_ns"] + 400e6, "right")

    (run,) = Bench(react=participant).play(plan_from(f"{STEP} trials: 3}}"), autopilot=False).runs
    assert [(trial["log"]["side"], trial["log"]["rt"]) for trial in run.trials] == [("right", 0.4)] * 3
    rows = event_rows(run)
    early = [row["onset"] for row in rows if row["trial_type"] == "stray_press"]
    assert early == pytest.approx([row["onset"] - 0.005 for row in rows if row["trial_type"] == "options"])


def test_the_operant_task_ends_at_its_time_limit():
    bench = Bench(30)
    plan = plan_from(
        "extends: reversal-operant\nsteps:\n  welcome: null\n  learning: {max_duration_s: 100, interval_s: 1}"
    )
    session = bench.play(plan, autopilot=False)
    # With no response a trial takes 1 + 30 + 5 s, so the third is the first to end past the limit.
    assert len(session.runs[0].trials) == 3
    assert session.status == "finished"
