"""The spaceship: its belts, its physics on any display, and its log of frames."""

import json
from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.devices import with_ports
from support.engine import Bench, _Link, plan_from
from support.studies import bids_errors, journal_records, read_tsv
from trialrig.analysis.models.players import make_players
from trialrig.config.errors import InputError
from trialrig.experiments.engine.autopilot import Autopilot
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.session import Session
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.plan import Plan
from trialrig.experiments.processes.presenting import make_drawings
from trialrig.experiments.progress import Progress
from trialrig.experiments.simulation import simulate_session
from trialrig.launcher.sessions import follow, start_session


def ship(settings):
    return f"steps: {{s: {{task: spaceship, {settings}}}}}"


@given(seed=st.integers(0, 2**31))
def test_phases_last_20_to_40_belts_and_every_belt_has_a_gap(seed):
    rows = plan_from("extends: spaceship", seed=seed).steps["spaceship"].rows
    phases = [
        (chances, len(list(belts))) for chances, belts in groupby(rows, lambda row: (row.p_top, row.p_bottom))
    ]
    assert len(rows) == 240 and {chances for chances, _ in phases} == {(0.9, 0.1), (0.1, 0.9), (0.9, 0.9)}
    assert all(20 <= length <= 40 for _, length in phases[:-1]) and phases[-1][1] <= 40
    assert {row.top_start for row in rows} == {None, 0, 1, 2, 3}
    assert {row.bottom_end for row in rows} == {None, 18, 19, 20, 21, 22}
    assert not any(row.top_start is None and row.bottom_end is None for row in rows)


def test_gaps_come_as_if_closed_belts_were_drawn_again():
    rows = plan_from(ship("belts: 2000, gap_chances: [{top: 0.5, bottom: 0.2}]")).steps["s"].rows
    counts = Counter((row.top_start is not None, row.bottom_end is not None) for row in rows)
    shares = [counts[kind] / 2000 for kind in ((True, False), (False, True), (True, True))]
    assert shares == pytest.approx([0.4 / 0.6, 0.1 / 0.6, 0.1 / 0.6], abs=0.03)


def test_the_published_schedule_is_imported_and_survives_in_the_journal(shared_data):
    file = json.dumps(str(shared_data / "spaceship-schedule/trial_info.json"))
    plan = Plan.from_header(plan_from(ship(f"belts: 270, belts_file: {file}")).header(1))
    gaps = np.array([(row.top_start is not None, row.bottom_end is not None) for row in plan.steps["s"].rows])
    assert [*gaps.sum(axis=0), gaps.all(axis=1).sum(), gaps.any(axis=1).sum()] == [172, 200, 102, 270]


@pytest.mark.parametrize(
    ("settings", "file", "reason"),
    [
        ("belt_period_s: 2", "", "should be at least 2.45"),
        ("shortest_phase: 50", "", "at least shortest_phase"),
        ("gap_chances: [{top: 0, bottom: 0}]", "", "cannot both be 0"),
        ("fixed_belts: [{top: 1}]", "", "at most the number of fixed_belts"),
        ("belts_file: FILE", '{"positions_A": [18], "positions_B": [-999]}', "holds only 1"),
        ("belts_file: FILE", '{"positions_A": [3], "positions_B": [18]}', "positions_B .top gap, 0 to 3"),
        ("belts_file: FILE", "top,bottom", "should be JSON"),
        ("belts_file: nowhere.json", "", "Cannot read .*nowhere.json"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(settings, file, reason, write):
    with pytest.raises(InputError, match=reason):
        plan_from(ship(settings.replace("FILE", json.dumps(str(write("belts.json", file))))))


class Cockpit(Bench):
    """A bench with drawings, so that the game is played frame by frame."""

    def __init__(self, settings, holds=(), autopilot=False, pause_s=None, **display):
        """`holds` are (response, down, up) in seconds from the game's start."""
        super().__init__(**display)
        self.plan, self.flipped, self._holds, self._pause_s = plan_from(ship(settings)), [], holds, pause_s
        self.drawings = make_drawings(self.plan)
        pilot = Autopilot(self.plan.rig, self.plan.seed, make_players(self.plan)) if autopilot else None
        Session(self.plan, Progress(), Stage(self, _Link(self), pilot), self.drawings).play()
        self.logs = [trial["log"] for trial in Progress(self.records).trials("s")]

    def flip(self, screen, elapsed_s, is_onset):
        t_ns = super().flip(screen, elapsed_s, is_onset)
        if not self.flipped:
            for response, down_s, up_s in self._holds:
                self.press(t_ns + down_s * 1e9, response)
                self.at(t_ns + up_s * 1e9, "release", button=response, response=response)
            for time_s in self._pause_s or ():
                self.at(t_ns + time_s * 1e9, "command", command="toggle_pause")
        self.flipped.append((t_ns, screen))
        return t_ns

    def frames(self, name):
        return [value for record in self.of_type("frames") for value in record["values"][name]]


def expected_height(steps_held):
    """Each step of thrust adds 20 px/s, and the speed then decays by 0.98 a step, on a span of 570 px."""
    powered_px = sum(20 * step / 60 for step in range(1, steps_held + 1))
    return 0.5 + (powered_px + 20 * steps_held / 60 * 0.98 / 0.02) / 570


@pytest.mark.parametrize(
    "display", [{"rate_hz": 30}, {"rate_hz": 59.94}, {"rate_hz": 144}, {"drop_share": 0.1}]
)
def test_a_held_button_moves_the_ship_equally_far_on_any_display(display):
    game = Cockpit("belts: 1, belt_period_s: 9", [("up", 0.505, 0.705)], **display)
    # Input is heard once a frame, so at 30 Hz or after a dropped frame an edge can come a step or two late.
    slack = 0.001 if display.get("rate_hz", 0) > 50 else 2 * 20 / 60 * 50 / 570
    assert game.logs[0]["position"] == pytest.approx(expected_height(12), abs=slack)
    assert game.logs[0]["score"] == 900


@pytest.mark.parametrize(("response", "sign"), [("left", 1), ("right", -1), ("down", -1)])
def test_a_box_that_releases_at_once_can_steer(response, sign):
    game = Cockpit("belts: 1, belt_period_s: 9", [(response, 0.5, 0.5)])
    assert game.logs[0]["position"] == pytest.approx(0.5 + sign * (expected_height(4) - 0.5), abs=0.001)


def test_a_hold_lasts_from_one_trial_into_the_next_but_not_over_a_pause():
    assert Cockpit("belts: 2, belt_period_s: 3", [("up", 1.005, 4.005)]).frames("thrust").count(1) == 180
    paused = Cockpit("belts: 2, belt_period_s: 3", [("up", 1.005, 4.005)], pause_s=(2, 5))
    assert set(paused.frames("thrust")[181:]) == {0}


def test_every_frame_is_logged_as_drawn_and_moves_smoothly_at_144_hz():
    game = Cockpit("belts: 2, belt_period_s: 3", [("up", 0.2, 0.5)], rate_hz=144)
    drawn = [(t_ns, screen.values) for t_ns, screen in game.flipped if screen.name in ("approach", "belt")]
    assert len(drawn) == 6 * 144
    assert [t_ns for record in game.of_type("frames") for t_ns in record["flips_ns"]] == [
        t_ns for t_ns, _ in drawn
    ]
    assert game.frames("height") == [values["height"] for _, values in drawn]
    belt_x = [x for x in game.frames("belt_x")[: 3 * 144] if x is not None]
    assert np.diff(belt_x[1:]) == pytest.approx(-700 / 144, abs=0.11)
    assert (np.diff(game.frames("height")[40:90]) > 0).all()


def test_rocks_hurt_gaps_do_not_and_death_resets_score_and_health():
    # Left alone, the ship is at y = 300, between the rocks at 285 and 310. Fifteen steps take it into the top gap.
    belts = "belts: 3, damage_per_rock: 0.3, fixed_belts: [{top: 0}, {top: 0}, {top: 0}]"
    idle = Cockpit(belts)
    assert [log["hits"] for log in idle.logs] == [2, 2, 2]
    assert [log["health"] for log in idle.logs] == pytest.approx([0.403, 0, 0.403], abs=0.002)
    assert idle.logs[0]["score"] == idle.logs[2]["score"] == 600 and 1100 < idle.logs[1]["score"] < 1200
    assert [record["code"] for record in idle.of_type("marker")] == [10, 21, 10, 21, 50, 10, 21]
    flown = Cockpit(belts, [("up", 0.105, 0.355)])
    assert [(log["hits"], log["health"]) for log in flown.logs] == [(0, 1)] * 3


def test_a_simulation_flies_as_the_frames_do():
    game = Cockpit(
        "belts: 12, damage_per_rock: 1, belt_speed_px_s: 1500", autopilot=True, rate_hz=75, drop_share=0.02
    )
    simulated = Progress(simulate_session(game.plan, make_players(game.plan))).trials("s")
    assert [trial["log"] for trial in simulated] == game.logs
    assert any(log["health"] == 0 for log in game.logs)
    built = set(game.drawings["s"].pictures())
    assert all(
        place.picture in built
        for _, screen in game.flipped
        if screen.name != "message"
        for place in screen.layout(0)
    )


@pytest.mark.parametrize("task", ["social", "avoidance"])
def test_the_other_games_build_every_picture_beforehand_too(task):
    plan = plan_from(f"steps: {{s: {{task: {task}, response_window_s: 0.9, before_feedback_s: 0.1}}}}")
    drawing = make_drawings(plan)["s"]
    built = set(drawing.pictures())
    onsets = [record for record in simulate_session(plan, make_players(plan)) if record["type"] == "onset"]
    screens = [
        Screen(drawing, onset["screen"], onset["values"]) for onset in onsets if "text" not in onset["values"]
    ]
    assert {"omission", "chosen"} < {screen.name for screen in screens}
    assert all(place.picture in built for screen in screens for place in screen.layout(0))


def test_a_real_held_key_flies_the_ship_on_the_screen_and_into_the_files(display, tmp_path, write):
    flame_rows, stopping = [], []

    def look():
        rows, _ = np.nonzero((np.array(display.grab()) == (0xFF, 0x9F, 0x43)).all(axis=2))
        flame_rows.append(rows.mean())

    def participant(record):
        if record["type"] != "frames" or stopping:
            return
        at_top, thrust = record["values"]["height"][-1] == 1, record["values"]["thrust"][-1]
        if not flame_rows:
            look()
            display.xdotool("keydown", "Up")
        elif at_top and thrust:
            display.xdotool("keyup", "Up")
        elif at_top:
            look()
            stopping.append(True)
            display.key("Escape")

    study = tmp_path / "study"
    outcome = follow(
        start_session(write("p.yaml", ship("belts: 1, belt_period_s: 60")), study, "01"), participant
    )

    assert outcome.status == "aborted"
    assert flame_rows == pytest.approx([384, 15 / 600 * 768], abs=2)
    stem = study / "sub-01/ses-1/beh/sub-01_ses-1_task-spaceship"
    frames = read_tsv(f"{stem}_acq-frames_run-1_beh.tsv")
    assert len(frames) == sum(len(record["flips_ns"]) for record in journal_records(study, "frames"))
    assert frames["time"].is_monotonic_increasing and frames["time"].iloc[0] == 0
    assert [thrust for thrust, _ in groupby(frames["thrust"])] == [0, 1, 0]
    assert read_tsv(f"{stem}_run-1_events.tsv")["trial_type"].tolist()[:2] == ["approach", "response"]
    assert bids_errors(study) == []


def test_taps_on_a_serial_box_fly_the_ship_to_the_top_and_then_the_bottom(display, tmp_path, write):
    room = {"inputs": {"box": {"kind": "lumina"}}, "responses": {"left": "box.1", "right": "box.2"}}
    protocol = write("p.yaml", ship("belts: 1, belt_period_s: 60"))
    running = start_session(protocol, tmp_path / "study", "01", rig=with_ports(room), rehearse=True)
    goals = [("1", 1), ("2", 0)]

    def participant(record):
        if record["type"] == "frames" and goals:
            button, height = goals[0]
            if height not in record["values"]["height"]:
                running.emulators.call("box", "tap", button)
            elif goals.pop(0) and not goals:
                display.key("Escape")

    assert follow(running, participant).status == "aborted"
    assert not goals
    assert {press["button"] for press in journal_records(tmp_path / "study", "press")} == {"box.1", "box.2"}
    frames = journal_records(tmp_path / "study", "frames")
    thrusts = [thrust for thrust, _ in groupby(t for record in frames for t in record["values"]["thrust"])]
    # A tap must let go by itself, since this box reports no release.
    assert thrusts[:3] == [0, 1, 0] and -1 in thrusts
