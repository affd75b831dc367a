"""A participant withdraws. Every byte of the study and of each computer's folder is searched afterwards."""

import contextlib
import json
import subprocess
import time

import pytest

from support.recorded import SHORT, places_of, record_session
from support.studies import TRIALRIG, bids_errors, read_tsv
from trialrig.analysis.pipeline import analyse
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.shocks.ledgers import ledger_path, study_key
from trialrig.experiments.shocks.record import write_record
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.corrections import correct_id
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.logbook import add_to_logbook
from trialrig.experiments.study.participants import enrol, reserve_next_id
from trialrig.experiments.study.spool import deliver_all
from trialrig.hardware.shock.ledger import DAY_S, Binding, DiskLedger, read_entries, shocks_in_day
from trialrig.launcher.erasing import plan_erasure


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "study")


@pytest.fixture
def protocol(write):
    return write("p.yaml", SHORT)


def shock(study, participant, hours_ago, key=None):
    binding = Binding(key or study_key(study.root, "live"), "1", "DS7A")
    file = ledger_path(study.root, participant, "live")
    with contextlib.closing(DiskLedger(file, binding, lambda: time.time() - hours_ago * 3600)) as ledger:
        ledger.write("firing", "Firing.", request=f"r{hours_ago}", current_ma=1.5)
        ledger.write("adverse_event", "Adverse event: fainted")
    return file


def test_nothing_is_left_under_the_id_or_a_former_one_and_the_others_keep_all(
    study, protocol, write, local_data, tmp_path, monkeypatch
):
    for participant in ("Quix01", "Typo77", "Quix02"):
        record_session(study, protocol, participant).close()
    shock(study, "Typo77", hours_ago=30)
    add_to_logbook(study, SessionId("Typo77", "1"), "note", "Felt dizzy")
    correct_id(study, SessionId("Typo77", "1"), SessionId("Quix03", "1"))
    add_to_logbook(study, SessionId("Quix01", "1"), "note", "Came early")
    enrol(study, "Quix03", {"age": "61"}, b"a")
    analyse(study.root)
    assert places_of("Quix03", study.root / "derivatives")
    for name in ("sourcedata/eeg/sub-Quix03_day1.bdf", "derivatives/fmriprep/sub-Quix03/anat.nii"):
        write(f"study/{name}", "theirs")
    write("study/derivatives/trialrig/.cache/sub-Quix01/kept", "another's")
    # Their second session has not yet reached the study from another room.
    other_room = tmp_path / "other room"
    with monkeypatch.context() as there:
        there.setenv("TRIALRIG_DATA", str(other_room))
        record_session(study, protocol, "Quix03", "2")._lock.release()
    others = {file: file.read_bytes() for file in study.root.rglob("sub-Quix0[12]_*") if file.is_file()}

    command = [*TRIALRIG, "erase", "Quix03", "--study", study.root]
    assert subprocess.run(command, input=b"yes\n", capture_output=True).returncode == 2
    assert study.journals(SessionId("Quix03", "1"))
    done = subprocess.run(command, input="Quix03\n", capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "sub-Quix03_day1.bdf" in done.stderr and "Another computer still has a session" in done.stderr
    monkeypatch.setenv("TRIALRIG_DATA", str(other_room))
    assert places_of("Quix03", other_room) and deliver_all() == []
    for trace in ("Quix03", "Typo77", "dizzy", "fainted"):
        assert places_of(trace, study.root, local_data, other_room) == []
    assert not (study.root / "derivatives/trialrig/report.html").exists()
    assert (study.root / "derivatives/trialrig/.cache/sub-Quix01/kept").exists()
    assert all(
        file.read_bytes() == content for file, content in others.items() if "derivatives" not in file.parts
    )
    assert read_tsv(study.root / "phenotype/stai_state.tsv")["participant_id"].tolist() == [
        "sub-Quix01",
        "sub-Quix02",
    ]
    assert read_tsv(study.root / "sourcedata/logbook.tsv")["action"].tolist() == ["note", "erased"]
    assert bids_errors(study.root) == []

    assert reserve_next_id(study, b"a") == "Quix04"
    for use_again in (
        lambda: enrol(study, "quix03", {}, b"a"),
        lambda: Booking(study, SessionId("Quix03", "3")),
        lambda: correct_id(study, SessionId("Quix01", "1"), SessionId("Quix03", "1")),
    ):
        with pytest.raises(InputError, match="was erased, and the id is never used again"):
            use_again()


def test_the_ledger_keeps_todays_count_and_other_studies_and_no_more(
    study, protocol, local_data, monkeypatch
):
    for participant in ("Quix01", "Quix02"):
        record_session(study, protocol, participant).close()
        shock(study, participant, hours_ago=30)
        ledger = shock(study, participant, hours_ago=1)
        write_record(study.root, SessionId(participant, "1"), "live")
    shock(study, "Quix02", hours_ago=50, key="another study")
    for participant in ("Quix01", "Quix02"):
        erasure = plan_erasure(study, participant)
        assert "adverse event" in erasure.question
        assert any("shock ledger keeps" in advice for advice in erasure.carry_out())
        entries = read_entries(ledger_path(study.root, participant, "live"))
        ours = [entry for entry in entries if entry["study"] != "another study"]
        assert shocks_in_day(entries, time.time()) == len(ours) == 1
        assert "1.5" not in json.dumps([entry | {"time_s": 0} for entry in ours])

    tomorrow_s = time.time() + DAY_S
    monkeypatch.setattr(time, "time", lambda: tomorrow_s)
    deliver_all()
    assert places_of("Quix01", study.root, local_data) == []
    assert [entry["study"] for entry in read_entries(ledger)] == ["another study"] * 2


def test_a_session_that_was_mistyped_as_somebody_elses_takes_nothing_of_theirs(study, protocol):
    for session in ("1", "2"):
        record_session(study, protocol, "Quix01", session).close()
        add_to_logbook(study, SessionId("Quix01", session), "note", f"About visit {session}")
    correct_id(study, SessionId("Quix01", "2"), SessionId("Quix02", "1"))
    (study.root / "rota.txt").write_text("Monday: Quix02", encoding="utf-8")
    (study.root / "sourcedata/monday.bdf").write_bytes(b"samples")

    advice = plan_erasure(study, "Quix02").carry_out()

    assert "for you to look at: rota.txt." in " ".join(advice)
    assert "may be theirs: sourcedata/monday.bdf." in advice[-1]
    assert study.sessions() == [SessionId("Quix01", "1")] and not study.is_erased("Quix01")
    assert places_of("About visit 1", study.root) and not places_of("About visit 2", study.root)


def test_a_running_session_or_an_unknown_id_is_refused_and_nothing_goes(study, protocol):
    running = record_session(study, protocol, "Quix01")
    with pytest.raises(InputError, match="is running on this computer"):
        plan_erasure(study, "Quix01").carry_out()
    with pytest.raises(InputError, match="There is no participant Quix0"):
        plan_erasure(study, "Quix0")
    assert running.close() == [] and study.sessions() == [running.who]
