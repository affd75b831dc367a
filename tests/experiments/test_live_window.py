"""Real sessions in a real PsychoPy window, with keys and clicks sent through the X server."""

import json
import time

import pytest

from support.studies import bids_errors, read_tsv
from trialrig.config.errors import InputError
from trialrig.launcher.sessions import follow, start_session

BLUE, ORANGE, BACKGROUND, WHITE = (
    (0x56, 0xB4, 0xE9),
    (0xE6, 0x9F, 0x00),
    (0x30, 0x34, 0x3A),
    (0xF2, 0xF2, 0xF2),
)
PROTOCOL = """
steps:
  learning: {task: reversal, trials: 4, reverse_after_trials: [], p_reward_better: 1, p_reward_worse: 0,
             interval_s: 0.2, reward_s: 0.3, non_reward_s: 0.3, before_feedback_s: 0.1}
"""


def colours(image, box):
    return {colour for count, colour in image.crop(box).getcolors(1 << 24) if count > 50}


def option_in(image, box):
    (option,) = (number for number, colour in ((1, BLUE), (2, ORANGE)) if colour in colours(image, box))
    return option


@pytest.mark.parametrize("display", [(1024, 768), (1920, 1080)], indirect=True)
def test_keys_give_the_option_that_was_on_that_side_and_their_response_times(display, tmp_path, write):
    width, height = display.size
    halves = {"left": (0, 0, width // 2, height), "right": (width // 2, 0, width, height)}
    sides, expected = ["left", "right", "right", "left"], []

    def participant(record):
        if record["type"] == "onset" and record["screen"] == "options":
            side, image = sides[len(expected)], display.grab()
            assert image.getpixel((3, 3)) == BACKGROUND
            assert image.getpixel((width // 2, height // 2)) == WHITE
            display.key("x")
            time.sleep(0.1 * len(expected))
            before_ns = time.perf_counter_ns()
            display.key(side.capitalize())
            span_s = [(t_ns - record["t_ns"]) / 1e9 for t_ns in (before_ns, time.perf_counter_ns())]
            expected.append((option_in(image, halves[side]), *span_s))

    outcome = follow(start_session(write("p.yaml", PROTOCOL), tmp_path / "study", "01"), participant)

    assert outcome.status == "finished"
    trials = read_tsv(tmp_path / "study/sub-01/ses-1/beh/sub-01_ses-1_task-reversal_run-1_beh.tsv")
    assert trials["side"].tolist() == sides
    assert trials["choice"].tolist() == [option for option, _, _ in expected]
    assert trials["outcome"].tolist() == (trials["choice"] == trials["better_option"]).astype(int).tolist()
    for rt_s, (_, earliest_s, latest_s) in zip(trials["rt"], expected, strict=True):
        assert earliest_s < rt_s < latest_s + 0.1
    # Other typing on the computer could be a name.
    assert b'"x"' not in outcome.journal.read_bytes()
    assert bids_errors(tmp_path / "study") == []


def test_a_mirrored_projector_with_a_photodiode_logs_sides_as_they_were_seen(display, tmp_path, write):
    rig = """
display:
  mirror_horizontal: true
  mirror_vertical: true
  visible_area: {left: 0, top: 0, width: 0.5, height: 0.5}
  photodiode: {corner: top_left, size_px: 40, frames: 60}
  width_cm: 40
  distance_cm: 90
"""
    # The participant's top left quarter is the screen's bottom right, and their left is its right.
    seen_left, seen_right = (768, 384, 1024, 768), (512, 384, 768, 768)
    clicked, patches = [], []

    def participant(record):
        if record["type"] == "onset" and record["screen"] == "options":
            image = display.grab()
            assert colours(image, (41, 0, 1024, 384)) == colours(image, (0, 41, 512, 768)) == {BACKGROUND}
            patches.append(image.getpixel((20, 20)))
            while len(clicked) == 0 and patches[-1] != (0, 0, 0):
                time.sleep(0.1)
                patches.append(display.grab().getpixel((20, 20)))
            box = seen_left if len(clicked) % 2 else seen_right
            clicked.append(option_in(image, box))
            display.click(200, 200)
            display.click((box[0] + box[2]) / 2, 576)

    follow(
        start_session(write("p.yaml", PROTOCOL), tmp_path / "s", "01", rig=write("rig.yaml", rig)),
        participant,
    )

    trials = read_tsv(next(tmp_path.glob("s/sub-01/ses-1/beh/*_beh.tsv")))
    assert trials["side"].tolist() == ["right", "left"] * 2
    assert trials["choice"].tolist() == clicked
    assert set(patches) == {(255, 255, 255), (0, 0, 0)}
    shown = json.loads(next(tmp_path.glob("s/sub-01/ses-1/beh/*_events.json")).read_bytes())[
        "StimulusPresentation"
    ]
    assert (shown["ScreenResolution"], shown["ScreenSize"], shown["ScreenDistance"]) == (
        [1024, 768],
        [0.4, 0.3],
        0.9,
    )


def test_keyboard_pulses_start_a_scanner_run_and_escape_aborts_it(display, tmp_path, write):
    protocol = """
extends: reversal-scanner
scanner: {tr_s: 2, dummy_volumes: 1}
steps:
  welcome: null
  practice: null
  ready: null
  learning: {interval_s: 0.1, before_feedback_s: 0.1, response_window_s: 0.2}
"""
    rig = write(
        "rig.yaml",
        "extends: fmri-keyboard\ndisplay: {accept_no_vsync: true}\nscanner: {dummies_send_pulses: true}",
    )
    pulses_ns = []

    def control_room(record):
        if record["type"] == "awaiting_scanner":
            display.xdotool("key", "--delay", 0, "5")
            time.sleep(2)
            display.xdotool("key", "--delay", 0, "5")
        elif record["type"] == "pulse":
            pulses_ns.append(record["t_ns"])
        elif record["type"] == "trial":
            display.key("Escape")

    outcome = follow(start_session(write("p.yaml", protocol), tmp_path / "s", "01", rig=rig), control_room)

    assert outcome.status == "aborted"
    (zero,) = (
        json.loads(line) for line in outcome.journal.read_bytes().splitlines() if b'"time_zero"' in line
    )
    assert [zero["t_ns"]] == pulses_ns[1:]
    events = read_tsv(next(tmp_path.glob("s/sub-01/ses-1/func/*_events.tsv")))
    assert events["trial_type"].tolist()[:5] == ["message", "fixation", "options", "fixation", "omission"]
    assert bids_errors(tmp_path / "s") == []


@pytest.mark.parametrize(
    ("protocol", "rig", "message"),
    [
        ("reversal-scanner", "extends: fmri-keyboard", "vertical refresh"),
        ("reversal", "display: {monitor: 2}", "monitor 2"),
    ],
)
def test_an_unfit_display_is_refused_and_leaves_no_session(display, tmp_path, write, protocol, rig, message):
    with pytest.raises(InputError, match=message):
        follow(start_session(protocol, tmp_path / "s", "01", rig=write("rig.yaml", rig)))
    assert not [folder for folder in tmp_path.glob("s/**/sub-*") if folder.is_dir()]
