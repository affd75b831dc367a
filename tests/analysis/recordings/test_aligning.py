"""`trialrig align` on files of each format, whole and damaged."""

import datetime
import gzip
import json
import shutil
import subprocess
import sys

import mne
import mne_bids
import nibabel
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from support.engine import plan_from
from support.recordings import markers_of, save, take
from support.studies import bids_errors, journal_records, read_tsv
from trialrig.analysis.models.players import make_players
from trialrig.analysis.recordings.aligned import read_events
from trialrig.analysis.recordings.aligning import align
from trialrig.analysis.recordings.images import check_image
from trialrig.analysis.recordings.reading import open_filed, open_original, read_markers
from trialrig.analysis.recordings.records import originals_of
from trialrig.config.errors import InputError
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import simulate_session
from trialrig.experiments.study.events import write_runs
from trialrig.experiments.study.folder import Study
from trialrig.hardware.scanner_emulator import ScannerFault
from trialrig.launcher.commands.aligning import app
from trialrig.launcher.sessions import follow, start_session
from trialrig.launcher.simulating import simulate

PROTOCOL = """
amplifier: eeg
steps:
  rest: {task: rest, duration_s: 5}
  learning: {task: reversal, trials: 12, trials_per_block: 6, misleading: drawn, reverse_after_trials: []}
"""
FORMATS = (".bdf", ".edf", ".vhdr", ".fif")


@pytest.fixture
def study(tmp_path, write):
    simulate(write("p.yaml", PROTOCOL), tmp_path / "study", 5, seed=1)
    return Study(tmp_path / "study")


def take_of(study, number, runs=slice(None)):
    session = study.read(SessionId(f"sim00{number}", "1"))
    return take(markers_of(session.runs[runs]), lead_s=3.21, drift_ppm=50)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name[0] != "."}


def personal_info(kind):
    info = mne.create_info(["A", "B"], 250.0, kind)
    info["subject_info"] = {"last_name": "Quimby", "his_id": "Quimby", "birthday": datetime.date(1971, 3, 4)}
    info["description"] = "Quimby"
    return info.set_meas_date(datetime.datetime(2024, 5, 6, tzinfo=datetime.UTC))


def test_real_recorders_markers_are_read_as_listed(shared_data):
    listed = pd.read_csv(shared_data / "eeg-markers" / "expected_markers.csv", dtype={"marker": str})
    for name, rows in listed.groupby("file"):
        markers = read_markers(open_original(shared_data / "eeg-markers" / name))
        assert markers == list(zip(rows["sample"], rows["marker"], strict=True))


def test_every_format_is_filed_as_valid_anonymous_bids_and_stays_so(study):
    inbox, takes = study.root / "sourcedata" / "eeg", [take_of(study, number) for number in range(1, 6)]
    for ours, suffix, kind in zip(takes, (*FORMATS, ".fif"), ("eeg",) * 4 + ("mag",), strict=True):
        save(inbox / f"Quimby_{kind}{suffix}", ours, info=personal_info(kind))
    with (inbox / "Quimby_eeg.bdf").open("r+b") as stream:
        stream.seek(8)
        stream.write(b"Jo Quimby born 04-MAR-1971")
    with (inbox / "Quimby_eeg.vhdr").open("a", encoding="utf-8") as stream:
        stream.write(
            "[Comment]\n" * ("[Comment]" not in (inbox / "Quimby_eeg.vhdr").read_text("utf-8")) + "Quimby\n"
        )
    for file in inbox.glob("Quimby_eeg.[ve][hme][drg]*"):
        file.rename(file.with_stem("renamed"))
    before = contents(study.root)

    aligned = align(study.root)
    assert not aligned.refused
    assert [(each.who.participant, each.kind) for each in aligned.recordings] == [
        (f"sim00{number}", "meg" if number == 5 else "eeg") for number in range(1, 6)
    ]
    for recording, ours in zip(aligned.recordings, takes, strict=True):
        marked = read_events(recording.events_file).dropna(subset="marker")
        assert marked["value"].tolist() == ours.codes.tolist()
        assert np.abs(marked["sample"] - ours.samples).max() <= 1
        signal = open_filed(recording.file).get_data(["A", "B"])
        assert signal == pytest.approx(np.random.default_rng(0).normal(0, 1e-5, signal.shape), abs=1e-8)
    after = contents(study.root)
    assert after.items() >= before.items()
    assert not [
        file
        for file in after.keys() - before.keys()
        if b"Quimby" in after[file] or b"MAR-1971" in after[file]
    ]
    assert not open_filed(aligned.recordings[4].file).info["subject_info"]
    assert not bids_errors(study.root)
    theirs = mne_bids.read_raw_bids(
        mne_bids.get_bids_path_from_fname(aligned.recordings[0].file), verbose="error"
    )
    assert theirs.annotations.onset[0] == pytest.approx(3.21, abs=0.004)
    assert originals_of(study.root, "sim001") == [inbox / "Quimby_eeg.bdf"]

    for who in study.sessions():
        write_runs(study.root, study.read(who))
    assert align(study.root).recordings == aligned.recordings
    assert contents(study.root) == after


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_truncated_file_is_refused_and_the_others_go_on(study, suffix):
    save(study.root / "sourcedata" / "good.bdf", take_of(study, 1))
    file = save(study.root / "sourcedata" / f"cut{suffix}", take_of(study, 2))
    data = file.with_suffix(".eeg") if suffix == ".vhdr" else file
    whole = data.read_bytes()
    for share in (0.7, 0.002, 0):
        data.write_bytes(whole[: int(len(whole) * share)])
        aligned = align(study.root)
        (refusal,) = aligned.refused
        assert file.name in refusal
        assert "truncated" in refusal
        assert [each.who.participant for each in aligned.recordings] == ["sim001"]


def test_a_file_that_its_recorder_never_closed_is_used(study):
    with save(study.root / "sourcedata" / "x.bdf", take_of(study, 1)).open("r+b") as stream:
        stream.seek(236)
        stream.write(b"-1      ")
    assert [each.who.participant for each in align(study.root).recordings] == ["sim001"]


def test_each_recording_that_cannot_be_used_gets_its_own_cause(study):
    source, first = study.root / "sourcedata", take_of(study, 1)
    save(source / "a" / "sub-sim002.bdf", first)
    save(source / "b" / "sub-sim003.bdf", first.without(range(len(first.codes))))
    raw = mne.io.RawArray(np.zeros((1, 500)), mne.create_info(["Cz"], 250.0, "eeg"), verbose="error")
    raw.save(source / "c_raw.fif", verbose="error")
    stranger = take([(t_ns * 10**9, 20) for t_ns in range(30)])
    save(source / "d" / "sub-nobody.bdf", stranger)
    save(source / "e.bdf", stranger)
    save(source / "f" / "sub-sim004.bdf", stranger)
    save(source / "g.vhdr", first).with_suffix(".vmrk").unlink()
    (source / "eyes.edf").write_bytes(b"SR_RESEARCH_1000FILE")
    done = CliRunner().invoke(app, [str(study.root)])
    assert done.exit_code == 2
    for cause in (
        "sub-sim002.bdf is not aligned. It is named for sub-sim002, but its markers are those of sub-sim001_ses-1",
        "sub-sim003.bdf is not aligned. Its trigger channel holds no marker",
        "c_raw.fif is not aligned. It has no trigger channel",
        "sub-nobody.bdf is not aligned. The study has no journal of sub-nobody",
        "e.bdf is not aligned. Its markers match no journal",
        "sub-sim004.bdf is not aligned. It is not a recording of sub-sim004_ses-1",
        "g.vhdr is not aligned. Its .vmrk file is missing",
    ):
        assert cause in done.stderr
    assert "eyes" not in done.stderr
    assert not list(study.root.glob("sub-*/*/eeg"))


def test_a_session_takes_several_recordings_by_flag_but_no_event_twice(study, tmp_path):
    parts = [save(tmp_path / f"{run}.bdf", take_of(study, 1, slice(run, run + 1))) for run in range(3)]
    assert "whose it is" in align(study.root, parts[:1]).refused[0]
    flags = [word for file in parts for word in ("--recording", str(file))]
    done = CliRunner().invoke(app, [str(study.root), *flags, "--participant", "sim001"])
    assert done.exit_code == 0
    assert "reversal 2: 18 markers" in done.stdout
    names = [each.file.name.removeprefix("sub-sim001_ses-1_task-") for each in align(study.root).recordings]
    assert names == ["rest_run-1_eeg.bdf", "reversal_run-1_eeg.bdf", "reversal_run-2_eeg.bdf"]
    assert "same events" in align(study.root, [save(tmp_path / "all.edf", take_of(study, 1))]).refused[0]
    heart = save(tmp_path / "heart.edf", take_of(study, 1), info=mne.create_info(["ECG"], 250.0, "ecg"))
    (ecg,) = align(study.root, [heart]).recordings
    assert open_filed(ecg.file).get_channel_types() == ["ecg"]
    assert not bids_errors(study.root)
    with pytest.raises(InputError, match="no file"):
        align(study.root, [tmp_path / "absent.bdf"])


def test_a_recording_that_the_lab_filed_is_aligned_in_place_and_its_own_files_are_kept(study):
    file = save(study.root / "sub-sim001/ses-1/eeg/sub-sim001_ses-1_task-mine_eeg.bdf", take_of(study, 1))
    channels, events = (
        file.with_name(f"sub-sim001_ses-1_task-mine_{name}.tsv") for name in ("channels", "events")
    )
    channels.write_text("name\ttype\tunits\tstatus\nCz\tECG\tuV\tgood\nPz\tEEG\tuV\tbad\n", encoding="utf-8")
    events.write_text("onset\tduration\n1\t2\n", encoding="utf-8")
    before = file.read_bytes()
    (recording,) = align(study.root).recordings
    assert (recording.file, recording.events_file, file.read_bytes()) == (file, events, before)
    raw = open_filed(file)
    assert (raw.get_channel_types(), raw.info["bads"]) == (["ecg", "eeg", "stim"], ["Pz"])
    assert read_events(events)["onset"][0] == pytest.approx(3.21, abs=0.004)
    (kept,) = study.root.glob("sourcedata/**/*.replaced.tsv")
    assert read_tsv(kept).to_numpy().tolist() == [[1, 2]]


def test_a_journal_that_is_completed_later_adds_its_events(study):
    who = SessionId("sim001", "1")
    save(study.root / "sourcedata" / "x.bdf", take_of(study, 1))
    (journal,) = study.journals(who).values()
    records = [json.loads(line) for line in journal.read_bytes().splitlines()]
    crash = [index for index, record in enumerate(records) if record["type"] == "trial_end"][9]
    journal.write_bytes(encode(records[: crash + 1]))
    assert read_events(align(study.root).recordings[0].events_file)["trial"].max() == 9
    journal.write_bytes(encode(records))
    assert read_events(align(study.root).recordings[0].events_file)["trial"].max() == 12


def test_without_the_extra_it_says_what_to_install_and_without_recordings_it_loads_no_mne(study):
    save(study.root / "aside.bdf", take_of(study, 1))
    script = f"""
import pathlib, sys, types
from trialrig.analysis.recordings.sections import sections
root = pathlib.Path({str(study.root)!r})
batch = types.SimpleNamespace(root=root, progress=print, study=types.SimpleNamespace(sessions=[]))
(root / "aside.bdf").rename(root / ".aside")
assert sections(batch) == [] and "mne" not in sys.modules
(root / ".aside").rename(root / "aside.bdf")
sys.modules["mne"] = None
print(sections(batch)[0].warnings)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert "bootstrap.py install" in done.stdout, done.stderr


def test_a_rehearsal_s_marker_bytes_become_a_recording_that_aligns(display, tmp_path, write):
    quick = "response_window_s: 1, before_feedback_s: 0.05, reward_s: 0.1, non_reward_s: 0.1, omission_s: 0.1"
    protocol = PROTOCOL.replace("duration_s: 5", "duration_s: 0.3").replace("12, trials_per_block: 6", "6")
    protocol = protocol.replace("[]}", f"[], trials_per_block: 6, {quick}, interval_s: 0.1, tones: false}}")
    rig = write("rig.yaml", "display: {window_px: [320, 240]}\nmarkers: [{kind: triggerbox, port: COM8}]")
    running = start_session(
        write("p.yaml", protocol), tmp_path / "study", "01", rig=rig, rehearse=True, autopilot=True
    )
    for _ in running.records():
        pass
    lines = [(event["t_ns"], event["value"]) for event in running.emulators.events("triggerbox", "lines")]
    assert follow(running).status == "finished"
    # The emulator may wait for a busy processor before it hears a byte. An amplifier does not.
    sent = journal_records(tmp_path / "study", "marker_sent")
    heard = [
        (np.clip(t_ns, marker["t_ns"] - 10**6, marker["t_ns"] + 10**6), code)
        for (t_ns, code), marker in zip((line for line in lines if line[1]), sent, strict=True)
    ]
    ours = take(heard, 500.0, lead_s=2.5, drift_ppm=50)
    save(
        tmp_path / "study" / "sourcedata" / "amplifier.bdf", ours, info=mne.create_info(["Cz"], 500.0, "eeg")
    )

    aligned = align(tmp_path / "study")
    assert not aligned.refused
    events = read_events(aligned.recordings[0].events_file)
    shown = events.loc[events["marker"] == "options", ["trial", "sample"]]
    assert shown["trial"].tolist() == [1, 2, 3, 4, 5, 6]
    flips_ns = [
        onset["t_ns"]
        for onset in journal_records(tmp_path / "study", "onset")
        if onset["screen"] == "options"
    ]
    assert shown["sample"].to_numpy() == pytest.approx(ours.seconds(flips_ns) * 500, abs=2)


SCANNED = """
extends: reversal-scanner
scanner: {volumes: VOLUMES}
steps: {practice: null, learning: {trials: 4, trials_per_block: 4, misleading: drawn, reverse_after_trials: []}}
"""


def scanned(volumes, *faults):
    plan = plan_from(SCANNED.replace("VOLUMES", str(volumes)))
    records = simulate_session(plan, make_players(plan), scanner_faults=faults)
    session = RecordedSession([[plan.header(1), *records]])
    return session, next(run for run in session.runs if run.start["scanned"])


def image(file, volumes, tr=2.0, unit="sec"):
    made = nibabel.Nifti1Image(np.zeros((2, 2, 2, volumes), np.int16), np.eye(4))
    made.header.set_zooms((1, 1, 1, tr))
    made.header.set_xyzt_units("mm", unit)
    made.to_filename(file)
    return file


def test_an_image_exposes_a_lost_first_pulse_and_a_wrong_tr(tmp_path):
    file = image(tmp_path / "a.nii.gz", 40)
    assert check_image(file, *scanned(40)).status == "ok"
    assert check_image(file, *scanned(40, ScannerFault("lose", 9), ScannerFault("double", 20))).status == "ok"
    late = check_image(file, *scanned(40, ScannerFault("lose", 1)))
    assert (late.status, late.volumes, late.logged_volumes) == ("fault", 40, 39)
    assert "2 s must be added to every onset" in late.verdict
    assert check_image(image(tmp_path / "b.nii", 40, 2000, "msec"), *scanned(40)).status == "ok"
    assert "Its TR is 2.2 s" in check_image(image(tmp_path / "c.nii", 40, 2.2), *scanned(40)).verdict
    assert check_image(image(tmp_path / "d.nii", 30), *scanned(40)).status == "fault"
    file.write_bytes(gzip.compress((tmp_path / "b.nii").read_bytes()[:-50]))
    assert "truncated" in check_image(file, *scanned(40)).verdict


def test_a_scan_that_outlasts_its_journal_is_not_passed_as_sound(tmp_path):
    session, run = scanned("null")
    pulses = len(run.of_type("pulse"))
    assert check_image(image(tmp_path / "a.nii", pulses), session, run).status == "ok"
    longer = check_image(image(tmp_path / "b.nii", pulses + 1), session, run)
    assert longer.status == "unknown"
    assert "first pulse was lost" in longer.verdict


def test_images_are_found_beside_their_events(tmp_path, write):
    simulate(write("p.yaml", SCANNED.replace("VOLUMES", "40")), tmp_path / "study", 1, seed=1)
    (events,) = tmp_path.glob("study/sub-*/*/func/*_events.tsv")
    file = image(events.with_name(events.name.replace("events.tsv", "bold.nii.gz")), 41)
    shutil.copy(file, file.with_name(file.name.replace("run-1", "run-2")))
    done = CliRunner().invoke(app, [str(tmp_path / "study")])
    assert done.exit_code == 2
    assert "fault: It has 41 volumes, and the journal has pulses for 40" in done.stdout
    assert (
        "unknown: Its name should say which of the journal's scans it is: task-reversal_run-1." in done.stdout
    )
