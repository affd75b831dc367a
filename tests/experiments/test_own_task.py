"""The tutorial's own files, as they are."""

import shutil
from pathlib import Path

import pytest

from support.studies import bids_errors, journal_records, read_tsv, trialrig
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.simulation import emulated_rig
from trialrig.launcher.sessions import follow, start_session

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = DOCS / "examples"
SHORT = """
extends: fear.yaml
shocks: {warning_s: 0.1, titration: {start_ma: 1, step_ma: 1}}
steps:
  welcome: null
  extinction: null
  acquisition: {pairs: 2, reinforced: 1, rating_s: 0.2, cue_s: 0.2, interval_s: [0.2, 0.3]}
"""


@pytest.fixture
def lab(tmp_path):
    return Path(shutil.copytree(EXAMPLES, tmp_path / "lab"))


def test_the_tutorial_shows_the_very_files():
    page = (DOCS / "own-task.md").read_text(encoding="utf-8")
    for name in ("fear.py", "fear.yaml"):
        assert (EXAMPLES / name).read_text(encoding="utf-8") in page


def test_it_simulates_with_each_shock_at_the_end_of_a_paired_cue(tmp_path):
    done = trialrig("simulate", EXAMPLES / "fear.yaml", "--study", tmp_path, "--participants", 2)
    assert done.returncode == 0, done.stderr
    tables = {
        name: sorted(tmp_path.glob(f"sub-*/**/*{name}*_events.tsv")) for name in ("acquisition", "extinction")
    }
    assert [len(files) for files in tables.values()] == [2, 2]
    for events in map(read_tsv, tables["acquisition"]):
        cues = events[events.trial_type == "cue"]
        paired, shocks = cues[cues.paired == 1], events[events.trial_type == "shock"]
        assert (len(cues), list(paired.cue)) == (16, ["cs_plus"] * 6)
        assert list(shocks.onset) == pytest.approx(list(paired.onset + 4), abs=0.02)
        assert set(events[events.trial_type == "rating"].value) == {10, 11}
    assert not any("shock" in set(read_tsv(file).trial_type) for file in tables["extinction"])
    assert bids_errors(tmp_path) == []


def test_it_runs_in_a_window_and_its_shocks_reach_the_stimulator(display, lab, tmp_path):
    (lab / "short.yaml").write_text(SHORT, encoding="utf-8")
    running = start_session(lab / "short.yaml", tmp_path / "study", "01", rehearse=True, autopilot=True)
    pulses = []

    def count(record):
        if record["type"] == "session_end":
            pulses.extend(running.emulators.events("stimulator", "pulse"))

    assert follow(running, count).status == "finished"
    # Four in the titration.
    assert len(pulses) == 4 + 2
    questions = journal_records(tmp_path / "study", "question")
    assert sum(question["topic"] == "shock_go" for question in questions) == 1


def test_a_slip_in_the_file_is_told_with_its_line(lab):
    source = (lab / "fear.py").read_text(encoding="utf-8")
    (lab / "fear.py").write_text("\nundefined_name\n" + source, encoding="utf-8")
    with pytest.raises(InputError, match=r"fear\.py, line 2: NameError"):
        load_protocol(lab / "fear.yaml")


def plan_with(lab, right, wrong):
    source = (lab / "fear.py").read_text(encoding="utf-8")
    (lab / "fear.py").write_text(source.replace(right, wrong), encoding="utf-8")
    return make_plan(load_protocol(lab / "fear.yaml"), emulated_rig(), SessionId("01", "1"), "live", 1)


@pytest.mark.parametrize(
    ("right", "wrong", "told"),
    [
        ("settings.cue_s,", "settings.cue_sec,", "line 57: AttributeError.*cue_sec"),
        ("settings.pairs)]", "settings.pair)]", "line 39: AttributeError"),
        ("settings.question", "settings.ask", "line 67: AttributeError"),
        ("marker=row.cue", 'marker="cs"', "line 53: unknown marker 'cs'"),
        ('Show("cue"', 'Show("cues"', "line 57: FearDrawing has no method for the screen 'cues'"),
        ("cue(self, colour)", "cue(self, color)", "line 71: NameError"),
        ("[Place(self.squares[colour])]", "[self.squares[colour]]", "should return a list of Place"),
        ("yield ShockNow", "ShockNow", "line 59: ShockNow does nothing without `yield`"),
        ("yield ShockNow(settings)", 'yield "shock"', "line 59: a trial yields actions"),
        ('log["expectancy"]', 'log["expect"]', "unknown column 'expect'"),
        ("int(row.paired)", "{row.paired}", "'paired' in `log` cannot be saved as a set"),
        ("Row(cue", "dict(cue", "should give a Row for each trial"),
    ],
)
def test_a_slip_that_would_end_a_session_is_told_before_it_starts(lab, right, wrong, told):
    with pytest.raises(InputError, match=told):
        plan_with(lab, right, wrong)


def test_a_row_may_hold_what_numpy_draws(lab):
    plan = plan_with(lab, "paired=paired", "paired=rng.choice([paired])")
    assert sum(row["paired"] is True for row in plan.header(1)["schedules"]["acquisition"]) == 6
