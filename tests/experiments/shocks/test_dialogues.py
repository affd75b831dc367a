"""Titration and delivery as an operator and a participant meet them, judged at the load."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.shocks import DS5, Room, stimulator
from trialrig.config.shocks import Titration
from trialrig.experiments.shocks.titration import ascend, propose, working_level_ma

# This participant rates five times the current: 0, 2, 3, 4, 6, 7, 8, 9.
ASCENT = [0.1, 0.35, 0.6, 0.85, 1.1, 1.35, 1.6, 1.85]
TITRATION = [*ASCENT, 1.35]


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path)


@pytest.fixture
def ready(room):
    """Titrated to 1.35 mA with three and a half shocks earned, and the load's count set back."""
    room.titrate()
    room.earn(7)
    room.load.pulses.clear()
    return room


@pytest.mark.parametrize("changes", [{}, DS5])
@pytest.mark.parametrize("source", ["operator", "buttons"])
def test_a_titration_ascends_stops_at_9_and_confirms_7(tmp_path, changes, source):
    room = Room(tmp_path, stimulator(**changes), {"titration": {"ratings_from": source}})
    assert room.titrate()["working_ma"] == 1.35
    assert room.currents == TITRATION
    assert {shock["current_source"] for shock in room.events("delivered")} == {
        "measured" if changes else "operator"
    }
    assert [record["code"] for record in room.records if record["type"] == "marker"] == [200] * 9


@pytest.mark.parametrize(
    ("points", "expected_ma"),
    [
        ([(1.0, 6), (1.25, 8), (1.5, 7), (1.75, 7)], 1.5),
        ([(1.1, 6), (1.35, 8), (1.6, 9)], 1.2),
        ([(1.1, 5), (1.35, 10)], 1.2),
        ([(0.1, 10)], 0.05),
        ([(1.0, 2), (1.25, 4)], 1.25),
    ],
)
def test_the_working_level_is_a_rating_of_7_or_is_interpolated_and_rounded_down(points, expected_ma):
    assert working_level_ma(points, Titration()) == expected_ma


@given(st.lists(st.none() | st.integers(0, 10), max_size=40))
def test_h10_no_ratings_make_the_procedure_jump_or_end_on_a_level_not_just_felt(ratings):
    last_ma, last_rating = 0.0, None
    for count, rating in enumerate(ratings):
        current_ma, is_result = propose(ascend(Titration()), ratings[:count])
        if is_result:
            assert current_ma is None or (current_ma == last_ma and 0 < last_rating < 9)
            return
        assert 0 < current_ma <= last_ma + 0.25 + 1e-9
        if rating is not None:
            last_ma, last_rating = current_ma, rating


def test_h1_a_box_that_glitches_on_opening_and_closing_reaches_nobody(tmp_path):
    room = Room(tmp_path, glitches=True)
    room.call("titrate", "titration", 0)
    assert (room.topic, room.opened) == ("shock_output_off", 0)
    room.until()
    room.send("session_end")
    room.desk.end()
    assert not room.desk.finished
    room.until()
    assert room.desk.finished
    room.guard.close()
    assert (room.currents, room.opened) == (TITRATION, 1)
    room.load.output_on = True
    room.restart()
    room.guard.open()
    assert len(room.currents) == len(TITRATION) + 1, "the box does glitch"


@pytest.mark.parametrize(
    "topic", ["shock_output_off", "shock_port", "shock_checklist", "shock_output_on", "shock_titrate"]
)
def test_one_no_before_the_titration_ends_it(room, topic):
    room.call("titrate", "titration", 0)
    room.until(topic)
    room.answer("no")
    assert "failure" in room.until()
    assert (room.currents, room.load.received) == ([], b"")


def test_h8_wrong_panel_and_dial_readings_are_asked_again(room):
    room.call("titrate", "titration", 0)
    for topic, wrong in (
        ("shock_panel", "2000"),
        ("shock_arm", "Jo Bloggs"),
        ("shock_dial", "1.0"),
        ("shock_dial", "y"),
    ):
        room.until(topic)
        room.answer(wrong)
        assert room.topic == topic
    assert room.currents == []
    room.answer("0,10")
    assert room.topic == "warning"


def test_h10_h15_neither_silence_nor_the_presentation_can_answer_for_the_operator(room):
    room.call("titrate", "titration", 0, unattended=True)
    room.until("shock_dial", pulses=1)
    asked = room.pending
    room.wait(600)
    room.send("answer", to=asked["t_ns"], answer="0.35")
    room.send("shock_reply", to=asked["t_ns"], value="0.35")
    assert (room.pending, room.currents) == (asked, [0.1])


def test_h10_a_participant_who_never_says_9_is_held_at_the_limit(room):
    room.feels = lambda current_ma: 4
    room.call("titrate", "titration", 0)
    room.until("shock_result")
    assert max(room.currents) == 2.85
    assert "lower than the protocol aims for" in room.pending["text"]


def test_enough_ends_the_ascent_and_is_a_stop_level(room):
    room.call("titrate", "titration", 0)
    room.until("shock_dial", pulses=4)
    room.answer("Enough")
    assert room.until()["working_ma"] == 0.85
    assert room.currents == [*ASCENT[:4], 0.85]


@pytest.mark.parametrize(("slip", "next_topic"), [("9", "shock_dial"), ("0", "shock_electrode")])
def test_a_mistyped_rating_is_corrected(room, slip, next_topic):
    room.call("titrate", "titration", 0)
    room.until("shock_rating", pulses=4)
    room.answer(slip)
    room.until(next_topic)
    room.answer("correct")
    assert room.until()["working_ma"] == 1.35
    assert room.currents == TITRATION
    assert any(f"in correction of {slip}" in rated["text"] for rated in room.events("rated"))


@pytest.mark.parametrize(("answer", "then"), [("sound", 1.35), ("reattached", 0.1)])
def test_a_sharp_drop_waits_for_the_electrode_and_reattaching_starts_again(room, answer, then):
    room.call("titrate", "titration", 0)
    room.until("shock_rating", pulses=5)
    room.answer("1")
    room.until("shock_electrode")
    assert room.currents == ASCENT[:5]
    room.answer(answer)
    room.until(pulses=6)
    assert room.currents[5] == then


def test_the_total_ends_a_titration(tmp_path):
    room = Room(tmp_path, stimulator({"max_shocks_per_day": 3}))
    assert "max_shocks_per_day" in room.titrate()["failure"]
    assert len(room.currents) == 3


def test_a_later_run_shows_the_titration_and_gives_no_shock_to_pick_it_up(ready):
    ready.restart()
    ready.call("titrate", "titration", 0)
    assert ready.topic == "shock_pickup" and "1.35 mA, rated 7" in ready.pending["text"]
    assert ready.until()["working_ma"] == 1.35
    assert ready.currents == []


def test_owed_shocks_wait_for_the_go_ahead_and_come_two_seconds_apart(ready):
    ready.call("deliver", shocks=3)
    assert (ready.topic, ready.currents) == ("shock_go", [])
    assert ready.until() == {"delivered": 3, "current_ma": 1.35, "rating": 7, "working_ma": 1.35}
    first, second, third = (pulse.t_ns / 1e9 for pulse in ready.load.pulses)
    assert (second - first, third - second) == pytest.approx((2, 2), abs=0.01)
    ready.call("count", halves=1)
    assert ready.result == {"halves": 1}


@pytest.mark.parametrize(("step", "shocks"), [("wheel", 4), ("goodbye", 1)])
def test_nobody_gets_more_than_they_earned_nor_shocks_from_a_step_without_them(ready, step, shocks):
    ready.call("deliver", step, 0, shocks=shocks)
    ready.until()
    assert ready.currents == []


STOPS = [
    *(
        ("command", {"command": name})
        for name in ("stop_shocks", "abort", "pause", "toggle_pause", "redo", "skip")
    ),
    ("alarm", {"kind": "scanner_stopped"}),
    ("alarm", {"kind": "device_lost"}),
    ("press", {"response": "stop"}),
    ("adverse_event", {"text": "Dizzy."}),
    ("electrode_reattached", {}),
    ("process_lost", {"process": "operator"}),
    ("process_lost", {"process": "presentation"}),
]


@pytest.mark.parametrize(("kind", "fields"), STOPS)
def test_h13_each_stop_cuts_a_delivery_short_and_cancels_what_is_owed(ready, kind, fields):
    ready.call("deliver", shocks=2)
    ready.until(pulses=1)
    ready.send(kind, **fields)
    ready.until()
    assert not [record for record in ready.records if record["type"] == "shock_state"][-1]["armed"]
    ready.call("count", halves=3)
    assert ready.result == {"halves": 0}
    assert len(ready.currents) == 1


@pytest.mark.parametrize(("stop_button", "given"), [(False, 1), (True, 3)])
def test_without_a_stop_button_any_button_stops(tmp_path, stop_button, given):
    room = Room(tmp_path, stop_button=stop_button)
    room.titrate()
    room.earn(6)
    room.send("press", response="left")
    room.call("deliver", shocks=3)
    room.until(pulses=len(TITRATION) + 1)
    room.send("press", response="left")
    assert room.until()["delivered"] == len(room.currents) - len(TITRATION) == given


def test_after_a_stop_later_shocks_need_arming_again_and_after_an_abort_there_are_none(ready):
    ready.send("command", command="pause")
    ready.earn(2)
    ready.call("deliver", shocks=1)
    assert ready.pending["text"].startswith("Disarmed: the session was paused. Owed shocks cancelled: 3.5.")
    ready.until("shock_arm")
    assert ready.currents == []
    ready.until()
    ready.send("command", command="abort")
    ready.earn(2)
    ready.call("deliver", row=9, shocks=1)
    ready.until()
    assert ready.currents == [1.35]


def test_a_row_that_is_played_again_delivers_nothing(ready):
    ready.call("deliver", shocks=1)
    ready.until()
    ready.restart()
    ready.earn(6)
    ready.call("deliver", shocks=3)
    ready.until()
    assert len(ready.currents) == 1


@pytest.mark.parametrize(
    ("feels", "recalibration", "working_ma"),
    [
        (lambda ma: 6, [], 1.35),
        (lambda ma: round(ma * 8.2), [1.1, 0.85], 0.85),
        (lambda ma: {1.35: 5, 1.6: 7}[ma], [1.6], 1.6),
        # 1.85 mA was rated 9 in the titration, so it is never given again.
        (lambda ma: 5, [1.6], 1.6),
        (lambda ma: 9, [1.1, 0.85, 0.6, 0.35, 0.1], None),
    ],
)
def test_the_check_after_a_block_recalibrates(ready, feels, recalibration, working_ma):
    ready.feels = lambda ma: min(10, feels(ma))
    ready.call("deliver", shocks=1)
    assert ready.until()["working_ma"] == working_ma
    assert ready.currents == [1.35, *recalibration]


def test_a_recalibration_has_at_most_six_shocks(tmp_path):
    room = Room(tmp_path, shocks={"titration": {"step_ma": 0.1, "start_ma": 0.5}})
    working_ma = room.titrate()["working_ma"]
    room.earn(2)
    room.load.pulses.clear()
    room.feels = lambda ma: 9
    room.call("deliver", shocks=1)
    room.until()
    assert room.currents == pytest.approx([working_ma - 0.1 * steps for steps in range(7)])


def test_h12_a_fault_pauses_the_session(ready):
    ready.after_write = lambda: 1 / 0
    ready.call("deliver", shocks=3)
    assert ready.until()["delivered"] == len(ready.currents) == 1
    assert [record["command"] for record in ready.records if record["type"] == "command"] == ["pause"]


def test_a_ledger_that_cannot_be_written_aborts_the_session(ready):
    ready.call("deliver", shocks=3)
    ready.until(pulses=1)
    ready.guard.ledger.close()
    ready.until()
    assert [record["command"] for record in ready.records if record["type"] == "command"] == ["abort"]
    assert len(ready.currents) == 1


def test_shocks_during_trials_need_the_block_s_go_ahead_and_come_once_a_row(ready):
    def trial(row):
        ready.wait(2)
        ready.send("trial_start", step="wheel", row=row)
        ready.send("shock_now")
        return len(ready.currents)

    assert trial(0) == 0
    ready.call("prepare", row=0, shocks=3)
    ready.until()
    assert [trial(row) for row in (0, 0, 1, 2)] == [1, 1, 2, 2]
    ready.call("prepare", row=5, shocks=3)
    ready.until()
    assert [trial(row) for row in (5, 3)] == [3, 3], "a go-ahead holds for its own block only"
