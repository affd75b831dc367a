"""Booking, the local spool and the BIDS folder, with sessions simulated in place of the two processes."""

import hashlib
import json
from pathlib import Path

import pytest

from support.studies import bids_errors, read_tsv, trialrig
from trialrig.analysis.models.players import make_players
from trialrig.config.errors import InputError
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.files import write_tsv
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.overview import overview
from trialrig.launcher.simulating import simulate


def book(root, participant="01", session="1", resume=False, protocol="reversal", way="rehearsal"):
    booking = Booking(Study(root), SessionId.checked(participant, session))
    try:
        if resume:
            booking.plan_resume(load_protocol(protocol), None, way, None)
        else:
            booking.plan_new(load_protocol(protocol), emulated_rig(), way, 1, None)
    except InputError:
        booking.close()
        raise
    return booking


def record(booking, lines=None):
    records = simulate_session(booking.plan, make_players(booking.plan), booking.progress)
    booking.local_journal.write_bytes(encode([booking.plan.header(booking.part), *records[:lines]]))
    return booking


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file() and file.suffix != ".lock"}


def test_a_simulated_scanner_study_is_valid_bids_with_times_in_seconds(tmp_path):
    simulate("reversal-scanner", tmp_path, 2, seed=1)
    assert bids_errors(tmp_path) == []
    file = tmp_path / "sub-sim001/ses-1/func/sub-sim001_ses-1_task-reversal_run-1_events.tsv"
    events, sidecar = read_tsv(file), json.loads(file.with_suffix(".json").read_bytes())
    assert events["onset"].is_monotonic_increasing
    assert (events["trial_type"] == "options").sum() == 80
    # 80 trials of 3 + 2 + 2.5 + 1 s on average.
    assert events["onset"].max() == pytest.approx(680, rel=0.1)
    assert set(events) <= set(sidecar)
    assert sidecar["value"]["Levels"]["40"] == "reward"
    assert set(events.loc[events["trial_type"] == "reward", "value"]) == {40}
    assert sidecar["Trialrig"]["Way"] == "simulation"
    assert "nan" not in file.read_text(encoding="utf-8").lower()


def test_a_simulation_is_the_same_in_several_processes(tmp_path, monkeypatch):
    monkeypatch.setattr("trialrig.launcher.simulating._WORTH_SHARING_S", -1)
    tables = []
    for processes in (1, 2):
        simulate("reversal", tmp_path / str(processes), 4, seed=5, processes=processes)
        tables.append([file.read_bytes() for file in sorted((tmp_path / str(processes)).rglob("*.tsv"))])
    assert len(tables[0]) == 1 + 4 * 5
    assert tables[0] == tables[1]


def test_a_filed_journal_has_its_checksum_and_leaves_the_local_disk(tmp_path, local_data):
    booking = record(book(tmp_path))
    recorded = booking.local_journal.read_bytes()
    assert local_data in booking.local_journal.parents
    assert booking.close() == []
    assert booking.study_journal.read_bytes() == recorded
    assert (
        Path(f"{booking.study_journal}.sha256").read_text("ascii").split()[0]
        == hashlib.sha256(recorded).hexdigest()
    )
    assert not list(local_data.rglob("*.jsonl"))


def test_a_share_that_went_away_is_shown_and_retried(tmp_path):
    booking = record(book(tmp_path / "share"))
    (tmp_path / "share").rename(tmp_path / "unplugged")
    (undelivered,) = booking.close()
    assert undelivered.journal.exists()
    done = trialrig("sync")
    assert done.returncode == 1
    assert "sub-01_ses-1_part-1_journal.jsonl is not yet filed" in done.stderr
    assert not (tmp_path / "share").exists()

    (tmp_path / "unplugged").rename(tmp_path / "share")
    assert trialrig("sync").returncode == 0
    assert len(read_tsv(tmp_path / "share/sub-01/ses-1/beh/sub-01_ses-1_task-reversal_run-1_beh.tsv")) == 80


def test_no_new_study_is_made_where_an_unmounted_share_should_be(tmp_path):
    booking = record(book(tmp_path / "share"), lines=200)
    (tmp_path / "share").rename(tmp_path / "unplugged")
    (tmp_path / "share").mkdir()
    booking.close()
    for again in ({"resume": True}, {"participant": "02"}):
        with pytest.raises(InputError, match="cannot be reached"):
            book(tmp_path / "share", **again)
    assert booking.local_journal.exists()
    assert not list((tmp_path / "share").iterdir())


def test_a_scan_that_is_too_short_is_refused(tmp_path, write):
    fixed = "extends: reversal-scanner\nsteps: {learning: {interval_s: 3, before_feedback_s: 2}}\nscanner: "
    # 80 trials of 3 + 2 + 2 + 1 s, and 12 s of fixation, at a TR of 2 s.
    with pytest.raises(InputError, match="block 1 of 'learning' needs 326"):
        simulate(write("p.yaml", fixed + "{volumes: 300}"), tmp_path / "s", 1)
    assert len(simulate(write("p.yaml", fixed + "{volumes: 326}"), tmp_path / "s", 1)) == 1


def test_a_copy_that_arrives_garbled_is_not_accepted(tmp_path, monkeypatch):
    booking = record(book(tmp_path))
    with monkeypatch.context() as faulty_share:
        faulty_share.setattr(
            "trialrig.experiments.study.folder.write_whole",
            lambda file, content, *_: file.write_bytes(content[::-1]),
        )
        (undelivered,) = booking.close()
    assert "differs from the original" in undelivered.reason
    assert booking.local_journal.exists()
    assert not booking.study_journal.exists()


@pytest.mark.parametrize(
    ("again", "message"),
    [
        ({}, "already has session 1 .* add --resume"),
        ({"participant": "AB"}, "only in letter case"),
        ({"resume": True, "way": "live"}, "began with the way rehearsal"),
        ({"resume": True, "protocol": "reversal-operant"}, "began with the protocol reversal"),
        ({"resume": True, "session": "2"}, "no session sub-ab_ses-2"),
    ],
)
def test_running_again_changes_nothing(tmp_path, again, message):
    record(book(tmp_path, "ab"), lines=200).close()
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        book(tmp_path, **{"participant": "ab", **again})
    assert contents(tmp_path) == before


def test_a_resume_keeps_the_earlier_files_and_the_protocol_that_it_began_with(tmp_path, write):
    protocol = write("mine.yaml", "extends: reversal")
    record(book(tmp_path / "s", protocol=protocol), lines=200).close()
    before = contents(tmp_path / "s/sub-01/ses-1") | contents(tmp_path / "s/sourcedata/sub-01/ses-1")
    write("mine.yaml", "extends: reversal\nsteps: {learning: {trials: 100}}")
    booking = record(book(tmp_path / "s", protocol=protocol, resume=True))
    booking.close()
    assert "has changed" in booking.notices[0]
    assert before.items() <= contents(tmp_path / "s").items()
    tables = sorted(tmp_path.glob("s/sub-01/ses-1/beh/*task-reversal_*_beh.tsv"))
    assert [trial for table in tables for trial in read_tsv(table)["trial"]] == list(range(1, 81))
    with pytest.raises(InputError, match="is finished"):
        book(tmp_path / "s", protocol=protocol, resume=True)


def test_the_status_counts_the_trials_of_all_parts_whether_or_not_the_journal_does(tmp_path):
    record(book(tmp_path), lines=200).close()
    assert overview(Study(tmp_path))[0].status == "interrupted"
    booking = record(book(tmp_path, resume=True))
    booking.close()
    counted = booking.study_journal.read_bytes()
    # Five for practice.
    for content in (counted, counted.replace(b'"trials":85,', b"")):
        booking.study_journal.write_bytes(content)
        assert overview(Study(tmp_path))[0].cells()[-2:] == ["finished", "85 trials"]
    lines = counted.splitlines(keepends=True)
    booking.study_journal.write_bytes(b"".join([*lines[:50], b"\0\0\n", *lines[51:]]))
    assert overview(Study(tmp_path))[0].status == "unreadable"


def test_a_running_session_is_refused_here_and_on_another_computer(tmp_path, monkeypatch):
    first = book(tmp_path / "s")
    with pytest.raises(InputError, match="already running on this computer"):
        book(tmp_path / "s", session="2")
    monkeypatch.setenv("TRIALRIG_DATA", str(tmp_path / "other room"))
    with pytest.raises(InputError, match="another computer"):
        book(tmp_path / "s")
    first.close()


def test_a_labs_own_columns_survive_in_participants_tsv(tmp_path, write):
    write("participants.tsv", "\ufeffparticipant_id\tage\r\nsub-01\t031\r\n\r\nsub-07\t-1e-3\r\n")
    record(book(tmp_path)).close()
    lines = (tmp_path / "participants.tsv").read_text(encoding="utf-8").splitlines()
    assert lines == ["participant_id\tage\tway", "sub-01\t031\trehearsal", "sub-07\t-1e-3\tn/a"]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_tsv(
        tmp_path / "t.tsv",
        ["a"],
        [["=1+1"], ["@x"], ["-2.5"], ["-3e-06"], ["-1-e"], [-3], ["two\tcells\nand lines"], [float("nan")]],
    )
    assert (tmp_path / "t.tsv").read_text("utf-8").splitlines()[1:] == [
        "'=1+1",
        "'@x",
        "-2.5",
        "-3e-06",
        "'-1-e",
        "-3",
        "two cells and lines",
        "n/a",
    ]
