"""What is refused before the window opens, and how the message says what is missing."""

import contextlib
import time

import pytest
import yaml

from support.shocks import LIMITS
from trialrig.config.errors import InputError
from trialrig.config.rig import load_rig
from trialrig.config.shocks import emulated_stimulator
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.shocks.ledgers import carry_over, ledger_path, study_key
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.folder import Study
from trialrig.hardware.shock.ledger import Binding, DiskLedger
from trialrig.launcher.sessions import follow, start_session
from trialrig.launcher.titrating import start_titration

STIMULATOR = {"model": "DS7A", "box": "biosemi", "port": "COM5", "pulse": {"width_us": 500, "count": 1}}
STIMULATOR |= {"limits": LIMITS, "checklist": ["No pacemaker."]}
UNTITRATED = "steps:\n  wheel: {task: wheel, shocks: true, blocks: 1, presentations: 1, max_correlation: 1}\n"


@pytest.fixture
def rig(write):
    def rig(more=(), **changes):
        stimulator = {key: value for key, value in (STIMULATOR | changes).items() if value is not None}
        return write("room.yaml", yaml.safe_dump({"stimulator": stimulator, **dict(more)}))

    return rig


@pytest.fixture
def refusal(tmp_path, write, monkeypatch):
    """With no display, a session that passes every other check is refused for that."""
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.delenv("DISPLAY", raising=False)

    def refusal(protocol=UNTITRATED, participant="01", session="1", start=start_session, **options):
        with pytest.raises(InputError) as refused:
            start(write("p.yaml", protocol), tmp_path / "study", participant, session, **options)
        return str(refused.value)

    return refusal


def titrated(study, way="live", hours_ago=0, shocks=1):
    binding = Binding(study_key(study, way), "1", "DS7A on the rig room, 1 x 500 us")
    ledger = DiskLedger(ledger_path(study, "01", way), binding, lambda: time.time() - hours_ago * 3600)
    with contextlib.closing(ledger):
        for number in range(shocks):
            ledger.write("firing", "Counted.", request=str(number), current_ma=1.0)
        ledger.write("working_level", "Found.", current_ma=1.0, rating=7)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"limits": None}, "limits"),
        ({"pulse": None}, "pulse"),
        ({"checklist": []}, "checklist"),
        *(({"limits": {key: LIMITS[key] for key in LIMITS if key != name}}, name) for name in LIMITS),
        *(
            ({"limits": LIMITS | {"max_current_ma": bad}}, "max_current_ma")
            for bad in ("nan", -1, "yes", "5 mA")
        ),
        *(({"box": box}, "ends its own pulse") for box in ("rts", "DTR", "triggerbox", "parallel")),
        ({"pulse": {"width_us": 2001, "count": 1}}, "above max_width_us"),
        ({"pulse": {"width_us": 500, "count": 6, "period_ms": 20}}, "above max_pulses_per_shock"),
        ({"pulse": {"width_us": 500, "count": 2, "period_ms": 8}}, "at least 16"),
        ({"pulse": {"width_us": 500, "count": 5, "period_ms": 300}}, "at most 1000 ms"),
        ({"pulse": {"width_us": 500, "count": 2}}, "period_ms"),
        ({"model": "DS5"}, "leiden"),
        ({"model": "DS5", "box": "leiden", "limits": LIMITS | {"max_current_ma": 20}}, "16.4"),
        ({"more": {"markers": [{"kind": "biosemi", "port": "COM5"}]}}, "COM5"),
    ],
)
def test_h2_h4_h7_h11_an_unsafe_rig_is_refused(rig, changes, message):
    load_rig(rig())
    with pytest.raises(InputError, match=message):
        load_rig(rig(**changes))


@pytest.mark.parametrize("start", [start_session, start_titration])
def test_no_stimulator(refusal, start):
    assert "has no stimulator and no shock limits" in refusal(start=start)


def test_h15_the_emulated_stimulator_and_its_limits_cannot_be_used_live(refusal, rig):
    assert "cannot use the emulated" in refusal(rig=rig(**emulated_stimulator().model_dump()))


def test_a_titration_must_be_this_participant_s_in_this_session_with_this_pulse(refusal, rig, tmp_path):
    assert "no live titration" in refusal(rig=rig())
    assert "no display" in refusal("steps:\n  first: {task: titration}\n" + UNTITRATED[7:], rig=rig())
    assert "no live titration" in refusal(UNTITRATED + "  late: {task: titration}", rig=rig())
    titrated(tmp_path / "study")
    assert "no display" in refusal(rig=rig())
    assert "participant 02" in refusal(rig=rig(), participant="02")
    assert "session 2" in refusal(rig=rig(), session="2")
    assert "1 x 1000 us" in refusal(rig=rig(pulse={"width_us": 1000, "count": 1}))


def test_h15_a_rehearsal_counts_for_nothing_live(refusal, rig, tmp_path):
    titrated(tmp_path / "study", "rehearsal", shocks=40)
    assert "has had 40 shocks" in refusal(rig=rig(), rehearse=True)
    assert "no live titration" in refusal(rig=rig())


def test_an_expired_titration(refusal, rig, tmp_path):
    titrated(tmp_path / "study", hours_ago=4.1)
    assert "has expired" in refusal(rig=rig())


@pytest.mark.parametrize(("answer", "status"), [("skip", "finished"), ("stop", "aborted")])
def test_at_the_daily_total_a_resume_reaches_the_payment_with_no_shock(
    display, rig, write, tmp_path, answer, status
):
    protocol = write("p.yaml", UNTITRATED + "  payment: {task: payment, base_amount: 5, owed_after: wheel}")
    room, study = rig({"display": {"window_px": [160, 120]}}), tmp_path / "study"
    booking = Booking(Study(study), SessionId("01", "1"))
    booking.plan_new(load_protocol(protocol), load_rig(room), "rehearsal", 1, None)
    begun = {
        "type": "run_start",
        "t_ns": 0,
        "run": 1,
        "step": "wheel",
        "row": 0,
        "block": 1,
        "scanned": False,
    }
    booking.local_journal.write_bytes(encode([booking.plan.header(1), begun]))
    booking.close()
    titrated(study, "rehearsal", hours_ago=5, shocks=LIMITS["max_shocks_per_day"])
    running = start_session(protocol, study, "01", rig=room, rehearse=True, resume=True)
    asked = []

    def operator(record):
        if record["type"] == "onset" and record["screen"] == "prompt":
            display.key("space")
        elif record["type"] == "question":
            asked.append(record["text"])
            running.answer(record, answer if record["topic"] == "daily_total" else record["answers"][0])
        elif record["type"] == "session_end":
            assert running.emulators.events("stimulator") == []

    assert follow(running, operator).status == status
    assert "has had 40 shocks" in asked[0] and asked[-1].startswith("The participant is due")


def test_a_corrected_id_keeps_its_total(refusal, rig, tmp_path):
    titrated(tmp_path / "study", shocks=40)
    for _ in range(2):
        carry_over(tmp_path / "study", SessionId("01", "1"), SessionId("10", "1"), "live")
    assert "has had 40 shocks" in refusal(rig=rig(), participant="10")


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ("{limits: {max_width_us: 200}}", "above max_width_us"),
        ("{titration: {start_ma: 2}}", "start_ma (2) is above max_step_ma"),
        ("{titration: {step_ma: 0.33}}", "no multiple"),
        ("{titration: {working_rating: 9}}", "should keep the order"),
    ],
)
def test_a_protocol_that_does_not_fit_the_rig(refusal, rig, section, message):
    assert message in refusal(UNTITRATED + f"shocks: {section}", rig=rig())


def test_shocks_must_be_stated_and_can_be_off(refusal):
    assert "shocks" in refusal(UNTITRATED.replace("shocks: true, ", ""))
    assert "no display" in refusal(UNTITRATED.replace("true", "false"))
    assert "needs no titration" in refusal(UNTITRATED.replace("true", "false"), start=start_titration)


def test_h3_h15_a_missing_or_swapped_stimulator_refuses_the_session(display, rig, write, tmp_path):
    for changes in ({"port": str(tmp_path / "gone")}, {"usb_serial": "NOT-PLUGGED-IN"}):
        with pytest.raises(InputError, match="'stimulator' is missing"):
            start_titration(write("p.yaml", UNTITRATED), tmp_path / "study", "01", rig=rig(**changes))


def test_the_record_says_what_may_have_been_delivered_and_holds_no_path(tmp_path):
    study = Study(tmp_path / "Jo Bloggs")
    study.prepare()
    titrated(study.root, shocks=2)
    for _ in range(2):
        page = write_record(study.root, SessionId("01", "1"), "live")
    assert "2 that may have been delivered" in page.read_text(encoding="utf-8")
    assert page.with_suffix(".ledger").read_text(encoding="utf-8").count("\n") == 3
    assert not any(b"Bloggs" in file.read_bytes() for file in page.parent.iterdir())
