"""What holds for every shipped protocol and task."""

import itertools
import threading

import pytest

from support.studies import bids_errors, journal_records
from trialrig.config.documents import shipped_names
from trialrig.launcher.sessions import follow, start_session
from trialrig.launcher.simulating import simulate

SHORT_STEPS = {
    "reversal": "trials: 5, reverse_after_trials: [], interval_s: 0.1, reward_s: 0.2, non_reward_s: 0.2",
    "wheel": "shocks: false, blocks: 1, presentations: 1, max_correlation: 1, rate_every: 1, "
    "choice_s: 0.6, gap_s: 0.05, rating_s: 0.3, at_rest_s: 0.1, spin_s: 0.2, outcome_s: 0.2, fixation_s: 0, "
    "tally_s: 0.2, overall_ratings: false",
    "volatile": "blocks: 1, trials_per_block: 5, probabilities: [0.7], response_window_s: 2, chosen_s: 0.1, "
    "outcome_s: 0.2, fixation_s: 0.1, lead_in_s: 0.1",
    "social": "trials_per_persona: 3, rules: [like], feedback_s: 0.2, interval_s: 0.1",
    "words": "blocks: 2, trials_per_block: 4, fixation_s: 0.1",
    "avoidance": "horizons: [4], timings: [early], towns_per_cell: 1, blocks: 1, new_town_s: 0.2, feedback_s: 0.2",
    "spaceship": "belts: 4, belt_period_s: 1.2, belt_speed_px_s: 2000, averaged_s: 0.2",
    "questionnaire": "instrument: demographics",
}


def test_every_shipped_protocol_simulates_whole_into_valid_bids(tmp_path):
    for protocol in shipped_names("protocol"):
        simulate(protocol, tmp_path, 1, seed=1)
    assert [end["status"] for end in journal_records(tmp_path, "session_end")] == ["finished"] * len(
        shipped_names("protocol")
    )
    assert bids_errors(tmp_path) == []


@pytest.fixture
def restless_participant(display):
    """Presses the keys in turn, through the X server, for as long as the test lasts."""
    done = threading.Event()

    def press():
        for key in itertools.cycle(["Left", "Down", "Right", "space", "Right"]):
            if done.wait(0.08):
                return
            display.key(key)

    presser = threading.Thread(target=press)
    presser.start()
    yield
    done.set()
    presser.join()


@pytest.mark.parametrize("task", SHORT_STEPS)
def test_a_task_is_played_with_real_keys_then_killed_and_resumed(restless_participant, tmp_path, write, task):
    protocol = write("short.yaml", f"steps: {{main: {{task: {task}, {SHORT_STEPS[task]}}}}}")
    first = start_session(protocol, tmp_path / "study", "01")

    def kill_in_the_third_trial(record):
        if record["type"] == "trial_start" and record["row"] == 2:
            first.presentation.kill()

    assert follow(first, kill_in_the_third_trial).status == "interrupted"
    before = journal_records(tmp_path / "study", "trial")
    assert follow(start_session(protocol, tmp_path / "study", "01", resume=True)).status == "finished"

    after = journal_records(tmp_path / "study", "trial")[len(before) :]
    rows = [list(dict.fromkeys(trial["row"] for trial in part)) for part in (before, after)]
    assert len(rows[0]) >= 2
    assert rows[0] + rows[1] == list(range(len(first.plan.steps["main"].rows)))
    assert journal_records(tmp_path / "study", "press" if task == "spaceship" else "response")
    assert bids_errors(tmp_path / "study") == []
