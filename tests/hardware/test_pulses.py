"""The scanner's watch and the verdict, on the virtual clock."""

import pytest

from support.engine import plan_from
from trialrig.analysis.models.players import make_players
from trialrig.config.protocol import Scanning
from trialrig.config.rig import Rig, Scanner
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import simulate_session
from trialrig.experiments.verdict import run_verdict
from trialrig.hardware.pulses import PulseWatch
from trialrig.hardware.scanner_emulator import ScannerFault

PROTOCOL = """
extends: reversal-scanner
scanner: {tr_s: 2, volumes: 30, dummy_volumes: 2}
steps:
  welcome: null
  practice: null
  ready: null
  learning:
    {trials: 6, trials_per_block: 6, misleading: drawn, reverse_after_trials: [], interval_s: 1, before_feedback_s: 1}
"""


def scan(*faults, protocol=PROTOCOL, **scanner):
    plan = plan_from(protocol, Rig(scanner={"pulse": "5", "dummies_send_pulses": False, **scanner}))
    records = simulate_session(plan, make_players(plan), scanner_faults=faults)
    return RecordedSession([[plan.header(1), *records]]).runs


def alarms(run):
    return [alarm["kind"] for alarm in run.of_type("alarm")]


def complaints(run):
    return [finding.text for finding in run_verdict(run) if not finding.ok]


@pytest.mark.parametrize(
    ("scanner", "pulses"), [({}, 30), ({"dummies_send_pulses": True}, 32), ({"pulses_per_volume": 5}, 150)]
)
def test_a_clean_scan_has_every_pulse_logged_and_no_complaint(scanner, pulses):
    (run,) = scan(**scanner)
    assert (len(run.of_type("pulse")), alarms(run), complaints(run)) == (pulses, [], [])
    assert [finding.text for finding in run_verdict(run)[:2]] == [
        f"{pulses} scanner pulses came, of {pulses} expected.",
        "The measured TR is 2.000 s, and the protocol's is 2 s.",
    ]


def test_a_lost_first_pulse_shows_only_in_the_total():
    (clean,), (run,) = scan(), scan(ScannerFault("lose", 1))
    assert (run.zero_ns - clean.zero_ns, alarms(run)) == (2 * 10**9, [])
    (complaint,) = complaints(run)
    assert complaint.startswith("29 scanner pulses came, of 30 expected.")
    assert "first pulse was lost" in complaint


@pytest.mark.parametrize("per_volume", [1, 4])
@pytest.mark.parametrize(
    ("fault", "alarm", "change", "words"),
    [
        ("lose", "pulse_missing", -1, "1 missing and 0 extra"),
        ("double", "pulse_doubled", 1, "0 missing and 1 extra"),
    ],
)
def test_a_lost_or_doubled_pulse_raises_one_alarm_and_the_run_goes_on(
    fault, alarm, change, words, per_volume
):
    (run,) = scan(ScannerFault(fault, 7), pulses_per_volume=per_volume)
    total = 30 * per_volume
    assert (alarms(run), run.complete, len(run.of_type("pulse"))) == ([alarm], True, total + change)
    assert complaints(run) == [
        f"{total + change} scanner pulses came, of {total} expected: {words} along the way."
    ]


def test_a_lost_and_a_doubled_pulse_do_not_cancel():
    (run,) = scan(ScannerFault("lose", 4), ScannerFault("double", 9))
    assert complaints(run) == ["30 scanner pulses came, of 30 expected: 1 missing and 1 extra along the way."]


OPEN_ENDED = PROTOCOL.replace("volumes: 30, ", "closing_fixation_s: 12, ")


@pytest.mark.parametrize("scanner", [{}, {"dummies_send_pulses": True, "pulses_per_volume": 3}])
def test_a_scan_of_no_fixed_length_gives_its_count_of_volumes_to_compare(scanner):
    (run,) = scan(protocol=OPEN_ENDED, **scanner)
    volumes = 1 + (run.records[-1]["t_ns"] - run.zero_ns) // (2 * 10**9)
    assert complaints(run) == []
    assert run_verdict(run)[1].text.startswith(f"The run ended in volume {volumes} from time zero.")


def test_a_scan_that_ends_before_the_last_response_is_imaged_is_named():
    (clean,) = scan(protocol=OPEN_ENDED)
    (run,) = scan(ScannerFault("stop", len(clean.of_type("pulse")) - 3), protocol=OPEN_ENDED)
    (complaint,) = complaints(run)
    assert "before the closing fixation did" in complaint


@pytest.mark.parametrize("fault", ["lose", "double"])
def test_a_fault_among_the_dummies_is_said_to_move_time_zero(fault):
    (run,) = scan(ScannerFault(fault, 2), dummies_send_pulses=True)
    assert any("time zero is on the wrong pulse" in complaint for complaint in complaints(run))


def test_a_scanner_that_stops_cuts_the_run_and_the_next_scan_finishes_it():
    cut, rest = scan(ScannerFault("stop", 5))
    assert alarms(cut) == ["scanner_stopped"]
    assert cut.of_type("alarm")[0]["t_ns"] - cut.of_type("pulse")[-1]["t_ns"] == 5 * 10**9
    assert complaints(cut) == ["The run was cut short: the scanner stopped."]
    assert (complaints(rest), len(cut.trials) + len(rest.trials)) == ([], 6)


def watched(records, per_volume=1):
    watch = PulseWatch(
        Scanning(tr_s=2), Scanner(pulse="5", dummies_send_pulses=False, pulses_per_volume=per_volume)
    )
    raised = []
    for kind, time_s in records:
        raised += watch.due(round(time_s * 1e9))
        watch.follow({"type": kind, "t_ns": round(time_s * 1e9)})
    return [record.get("kind") or record["volumes"] for record in raised + watch.due(10**12)]


def test_the_total_of_a_scan_that_outlasts_its_run_is_told_once_it_ends():
    pulses = [("pulse", time_s) for time_s in (2, 4, 6, 8, 12, 14)]
    records = [("awaiting_scanner", 0), *pulses[:3], ("run_end", 7), *pulses[3:]]
    assert watched(records) == watched([*records, ("awaiting_scanner", 17), ("run_end", 18)]) == [7]


def test_strays_a_long_wait_and_a_scan_that_ends_in_the_closing_fixation_raise_nothing():
    pulses = [("pulse", time_s) for time_s in (100, 102.1, 103.9)]
    records = [("pulse", 0), ("pulse", 0.1), ("awaiting_scanner", 1), *pulses, ("closing_fixation", 105)]
    assert watched(records) == [3]


def test_slices_that_are_bunched_in_their_volume_raise_nothing():
    pulses = [("pulse", 2 * volume + 0.05 * piece) for volume in range(1, 6) for piece in range(10)]
    assert watched([("awaiting_scanner", 0), *pulses, ("run_end", 11)], 10) == [5]


@pytest.mark.parametrize("real_keys", [True, False])
def test_a_keys_marker_must_be_prompt_but_not_that_of_a_press_heard_only_at_a_frame(real_keys):
    (run,) = scan()
    run.header |= {"way": "live"}
    run.header["rig"]["markers"] = [{"kind": "lsl"}]
    keys = {press["t_ns"]: press | {"type": "key_down"} for press in run.of_type("press")}
    for marker in run.of_type("marker"):
        sent = {"t_ns": marker["t_ns"] + 9_000_000 * (marker["t_ns"] in keys), "wanted_ns": marker["t_ns"]}
        run.records.insert(1, {"type": "marker_sent", "code": marker["code"], "queued": False, **sent})
    run.records[1:1] = keys.values() if real_keys else []
    assert len(complaints(run)) == real_keys


def test_the_verdict_names_a_wrong_tr_late_screens_late_markers_and_misses():
    (run,) = scan()
    run.header["protocol"]["scanner"]["tr_s"] = 2.1
    run.header |= {"way": "live"}
    run.header["rig"]["markers"] = [{"kind": "lsl"}]
    run.display = {"refresh_hz": 60}
    next(onset for onset in run.of_type("onset")[3:] if onset["planned_ns"])["t_ns"] += 50 * 10**6
    _, *others = run.of_type("marker")
    run.records[1:1] = [press | {"type": "key_down"} for press in run.of_type("press")]
    added = [{"type": "late_frame", "missed": 3}, {"type": "miss"}, {"type": "miss"}]
    for number, marker in enumerate(others):
        sent_ns = marker["t_ns"] + (9_000_000 if number == 0 else 100_000)
        sent = {"t_ns": sent_ns, "wanted_ns": marker["t_ns"], "code": marker["code"], "queued": number == 0}
        added.append({"type": "marker_sent", **sent})
    run.records[1:1] = added
    tr, screens, frames, unsent, late, missed = complaints(run)
    assert tr == "The measured TR is 2.000 s, and the protocol's is 2.1 s."
    assert screens.startswith("1 of ")
    assert "3 frames" in frames
    assert unsent.startswith(f"1 of {len(others) + 1} markers did not go out")
    assert "over 2 ms late. The delay was 0.10 ms at the median and 9.00 ms at worst. 1 had to wait" in late
    assert missed.endswith("responses were missed in 6 trials.")
