"""Ids, demographics, allocation and corrections, in a study that several rooms share."""

import contextlib
import hashlib
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.studies import TRIALRIG, bids_errors, read_tsv, trialrig
from trialrig.config.errors import InputError
from trialrig.config.rig import Rig
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.shocks.ledgers import ledger_path
from trialrig.experiments.study.allocation import study_allocation
from trialrig.experiments.study.booking import Booking
from trialrig.experiments.study.corrections import correct_id
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.overview import overview
from trialrig.experiments.study.participants import enrol, release_ids, reserve_next_id
from trialrig.hardware.shock.ledger import Binding, DiskLedger, read_entries, shocks_in_day
from trialrig.launcher.simulating import simulate
from trialrig.launcher.titrating import start_titration

GROUPS = "extends: reversal\ngroups: [drug, placebo]\n"


@pytest.fixture
def study(tmp_path):
    made = Study(tmp_path / "study")
    made.prepare()
    return made


def book(study, protocol, participant, group=None):
    booking = Booking(study, SessionId(participant, "1"))
    try:
        booking.plan_new(protocol, Rig(), "live", 1, group)
    except InputError:
        booking.close()
        raise
    return booking


def test_two_rooms_are_never_given_the_same_id(study):
    enrol(study, "P009", {}, b"a")
    with ThreadPoolExecutor(6) as rooms:
        offered = list(rooms.map(lambda room: reserve_next_id(study, bytes([room])), range(6)))
    assert sorted(offered) == ["P010", "P011", "P012", "P013", "P014", "P015"]
    with pytest.raises(InputError, match="Another room has been given the id"):
        enrol(study, offered[0], {}, bytes([1]))
    for room in range(6):
        release_ids(study, bytes([room]))
    assert reserve_next_id(study, b"a") == reserve_next_id(study, b"a") == "P010"


def test_commands_that_enrol_at_once_get_different_ids(study):
    command = [*TRIALRIG, "enrol", "--study", study.root, "--set", "age=93", "--set", "sex=Female"]
    rooms = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(room.communicate()[0] for room in rooms) == ["01\n", "02\n"]
    table = read_tsv(study.root / "participants.tsv")
    assert table.to_numpy().tolist() == [["sub-01", 89, "female"], ["sub-02", 89, "female"]]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"surname": "Smith"}, "could identify"),
        ({"date_of_birth": "19900101"}, "could identify"),
        ({"age": "1990"}, "number of years"),
        ({"sex": "femal"}, "Did you mean 'female'"),
        ({"site": "=cmd()"}, "one short code"),
        ({"group": "drug"}, "cannot be a column"),
    ],
)
def test_names_and_slips_are_refused_and_nothing_is_stored(study, values, message):
    with pytest.raises(InputError, match=message):
        enrol(study, "01", values, b"a")
    assert not (study.root / "participants.tsv").exists()


def test_a_share_that_has_dropped_out_is_not_made_afresh(tmp_path):
    gone = Study(tmp_path / "share" / "study")
    for act in (lambda: enrol(gone, "01", {}, b"a"), lambda: reserve_next_id(gone, b"a")):
        with pytest.raises(InputError, match="connect that"):
            act()
    assert not (tmp_path / "share").exists()


def test_sessions_that_are_still_running_count_for_the_next_place(study, write):
    protocol = load_protocol(write("p.yaml", GROUPS))
    with ThreadPoolExecutor(4) as rooms:
        running = list(rooms.map(lambda name: book(study, protocol, name), ["01", "02", "03", "04"]))
    places = sorted((one.plan.group, one.plan.rank) for one in running)
    assert places == [("drug", 0), ("drug", 1), ("placebo", 0), ("placebo", 1)]
    assert {standing.status for standing in overview(study)} == {"running"}

    # A start that came to nothing gives its place back.
    given_up = running.pop(0)
    given_up.close()
    running.append(book(study, protocol, "05"))
    assert (running[-1].plan.group, running[-1].plan.rank) == (given_up.plan.group, given_up.plan.rank)
    for one in running:
        one.close()


def test_groups_and_orders_are_balanced_within_each_stratum(study, write):
    protocol = load_protocol(write("p.yaml", GROUPS + "stratify_by: sex"))
    # Dealt out in turn, every woman here would get the drug.
    sexes = {f"0{number}": ("female", "male")[number % 2] for number in range(8)}
    running = [book(study, protocol, enrol(study, name, {"sex": sex}, b"a")) for name, sex in sexes.items()]
    cells = Counter((sexes[one.who.participant], one.plan.group, one.plan.rank) for one in running)
    assert set(cells) == {(s, g, r) for s in ("female", "male") for g in ("drug", "placebo") for r in (0, 1)}
    with pytest.raises(InputError, match="balances its groups by sex"):
        book(study, protocol, "09")
    for one in running:
        one.close()


def test_groups_that_people_belong_to_are_never_dealt_out(study, write):
    protocol = load_protocol(write("p.yaml", GROUPS + "allocate_groups: false"))
    with pytest.raises(InputError, match="does not allocate"):
        book(study, protocol, "01")
    booking = book(study, protocol, "01", "placebo")
    booking.close()
    assert booking.plan.group == "placebo"


def test_a_returning_participant_keeps_their_group_also_in_another_protocol(study, write):
    first, other = (load_protocol(write(name, GROUPS)) for name in ("first.yaml", "other.yaml"))
    running = book(study, first, "01", "placebo")
    running.local_journal.write_bytes(encode([running.plan.header(1)]))
    running.close()
    for protocol in (first, other):
        allocation = study_allocation(study, protocol.protocol, "live", pilot=False)
        with pytest.raises(InputError, match="01 is in the group placebo"):
            allocation.place("01", "drug")
        # The smallest group, and the first among equals, is drug.
        assert allocation.place("01").group == "placebo"


def test_a_corrected_id_moves_everything_and_keeps_the_journals_bytes(study, write):
    steps = "steps: {worry: {task: questionnaire, instrument: stai-state, paper: true}}"
    simulate(write("p.yaml", GROUPS + steps), study.root, 2, seed=1)
    enrol(study, "sim002", {"age": "40"}, b"a")
    recorded = next(study.root.glob("sourcedata/sub-sim002/*/*.jsonl")).read_bytes()
    totals = read_tsv(study.root / "phenotype/stai_state.tsv").set_index("participant_id")["total"]

    done = trialrig("correct-id", "sim002", "07", "--study", study.root, "--to-session", "2")

    assert done.returncode == 0, done.stderr
    journal = study.root / "sourcedata/sub-07/ses-2/sub-07_ses-2_part-1_journal.jsonl"
    assert journal.read_bytes() == recorded
    checksum = journal.with_name(journal.name + ".sha256").read_text(encoding="utf-8").split()
    assert checksum == [hashlib.sha256(recorded).hexdigest(), journal.name]
    assert not list(study.root.rglob("*sim002*"))
    people = read_tsv(study.root / "participants.tsv").set_index("participant_id")
    assert people.index.tolist() == ["sub-07", "sub-sim001"]
    assert people.loc["sub-07", ["group", "age"]].tolist() == ["placebo", 40]
    moved = read_tsv(study.root / "phenotype/stai_state.tsv").set_index("participant_id").loc["sub-07"]
    assert (moved["total"], moved["session"]) == (totals["sub-sim002"], "ses-2")
    assert "sub-sim002_ses-1" in read_tsv(study.root / "sourcedata/logbook.tsv")["text"][0]
    status = [line.split("\t") for line in trialrig("status", study.root).stdout.splitlines()]
    assert [(row[0], row[1], row[6]) for row in status[1:]] == [
        ("07", "2", "finished"),
        ("sim001", "1", "finished"),
    ]
    assert bids_errors(study.root) == []


def test_a_correction_that_could_lose_something_changes_nothing(study):
    first, second = simulate("reversal", study.root, 2, seed=1)
    recording = study.root / "sub-sim001/ses-1/beh/sub-sim001_ses-1_eeg.vhdr"
    recording.touch()
    before = set(study.root.rglob("sub-*"))
    for wrong, right, message in (
        (second, first, "already has"),
        (second, SessionId("SIM001", "2"), "letter case"),
        (first, SessionId("07", "1"), "did not write"),
        (SessionId("08", "1"), SessionId("07", "1"), "no filed session"),
    ):
        with pytest.raises(InputError, match=message):
            correct_id(study, wrong, right)
    assert set(study.root.rglob("sub-*")) == before
    assert not (study.root / "sourcedata/logbook.tsv").exists()


def test_a_correction_between_two_enrolled_people_leaves_each_their_demographics(study):
    (who,) = simulate("reversal", study.root, 1, seed=1)
    for participant, age in ((who.participant, "50"), ("07", "31")):
        enrol(study, participant, {"age": age}, b"a")
    correct_id(study, who, SessionId("07", "1"))
    ages = read_tsv(study.root / "participants.tsv").set_index("participant_id")["age"]
    assert ages.to_dict() == {"sub-07": 31, "sub-sim001": 50}


def test_a_finished_session_is_not_titrated_again(study):
    simulate("reversal", study.root, 1, seed=1)
    with pytest.raises(InputError, match="sub-sim001_ses-1 is finished, so it needs no titration"):
        start_titration("wheel", study.root, "sim001", rehearse=True)


def test_shocks_given_under_a_wrong_id_count_for_the_right_one(study):
    (who,) = simulate("reversal", study.root, 1, seed=1)
    ledger = ledger_path(study.root, who.participant, "simulation")
    ledger.parent.mkdir()
    with contextlib.closing(DiskLedger(ledger, Binding("simulation", "1", "DS7A"))) as writer:
        writer.write("firing", "Firing.", request="a", current_ma=1.0)

    correct_id(study, who, SessionId("07", "1"))

    assert shocks_in_day(read_entries(ledger_path(study.root, "07", "simulation")), time.time()) == 1
