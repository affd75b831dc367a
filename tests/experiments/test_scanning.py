import json

import pytest

from support.engine import Bench, plan_from
from trialrig.analysis.readers.studies import StudyData
from trialrig.config.rig import Rig, Scanner
from trialrig.experiments.study.events import event_rows, write_runs

TR_NS = 1_000_000_000


def scanner_plan(sequence="", per_volume=1, dummies_send_pulses=False):
    text = f"""
scanner: {{tr_s: 1, closing_fixation_s: 4, {sequence}}}
steps:
  main: {{task: reversal, scanner: true, trials: 6, misleading: drawn, reverse_after_trials: [], interval_s: 0.7}}
"""
    scanner = Scanner(pulse="5", dummies_send_pulses=dummies_send_pulses, pulses_per_volume=per_volume)
    return plan_from(text, Rig(scanner=scanner))


def scan(bench, start_ns, per_volume=1, volumes=60):
    for index in range(volumes * per_volume):
        bench.at(start_ns + index * TR_NS // per_volume, "pulse")


@pytest.mark.parametrize(
    ("send", "per_volume", "zero_s"), [(False, 1, 5.0), (True, 1, 8.0), (True, 8, 8.0), (False, 8, 5.0)]
)
def test_time_zero_is_the_first_volume_kept(send, per_volume, zero_s):
    bench = Bench()
    scan(bench, 5 * TR_NS, per_volume)
    (run,) = bench.play(scanner_plan("dummy_volumes: 3", per_volume, send)).runs
    assert run.zero_ns == zero_s * 1e9
    screens = [row for row in event_rows(run) if row["trial_type"] != "response"]
    assert screens[0]["onset"] < 0 < screens[1]["onset"] < 0.04
    assert (screens[-1]["trial_type"], screens[-1]["duration"]) == ("fixation", pytest.approx(4, abs=0.02))


@pytest.mark.parametrize("per_volume", [1, 5])
def test_locked_trials_start_with_a_volume(per_volume):
    bench = Bench()
    scan(bench, 5 * TR_NS + 123, per_volume)
    (run,) = bench.play(scanner_plan("lock_trials_to_pulses: true", per_volume)).runs
    phases_s = [row["onset"] % 1 for row in event_rows(run) if row["trial_type"] == "options"]
    assert phases_s == pytest.approx([0.7] * 6, abs=1 / 120)


def test_a_scan_that_is_already_running_does_not_start_the_task():
    bench = Bench()
    scan(bench, TR_NS // 3, volumes=10)
    scan(bench, 20 * TR_NS)
    (run,) = bench.play(scanner_plan()).runs
    assert run.zero_ns == 20 * TR_NS
    assert [alarm["kind"] for alarm in bench.of_type("alarm")] == ["scanner_running"]


@pytest.mark.parametrize(
    ("answer", "rows", "attempts"),
    [("restart", [0, 1, 2, 3, 4, 5], ["discarded", "used"]), ("continue", [2, 3, 4, 5], ["used", "used"])],
)
def test_after_a_scanner_stop_the_operator_restarts_or_continues(tmp_path, answer, rows, attempts):
    starts_ns = []

    def control_room(bench, record):
        t_ns = record["t_ns"]
        if record["type"] == "awaiting_scanner":
            starts_ns.append(t_ns + 2 * TR_NS)
            scan(bench, starts_ns[-1])
        elif record["type"] == "trial_start" and record["row"] == 2 and len(starts_ns) == 1:
            bench.cancel("pulse")
            bench.at(t_ns + 1e8, "alarm", kind="scanner_stopped", message="")
        elif record["type"] == "question":
            scan(bench, t_ns + TR_NS, volumes=3)
            bench.at(t_ns + 10 * TR_NS, "answer", to=t_ns, answer=answer)
        elif record["type"] == "onset" and record["screen"] == "options":
            bench.press(t_ns + 4e8, "left")

    session = Bench(react=control_room).play(scanner_plan(), autopilot=False)

    assert [run.zero_ns for run in session.runs] == starts_ns
    assert [[trial["row"] for trial in run.trials] for run in session.runs] == [[0, 1], rows]
    write_runs(tmp_path, session)
    sidecars = [
        json.loads(file.read_bytes())["Trialrig"] for file in sorted(tmp_path.glob("*/*/func/*.json"))
    ]
    assert [sidecar["Attempt"] for sidecar in sidecars] == attempts
    assert [sidecar["Complete"] for sidecar in sidecars] == [False, True]
    # The participant learned from the discarded attempt too.
    assert StudyData("simulation", [session]).trials("reversal")["trial"].tolist() == [
        1,
        2,
        *(row + 1 for row in rows),
    ]
