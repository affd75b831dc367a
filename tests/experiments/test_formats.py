"""Journals of every released format must go on opening. A fixture is never edited."""

import json
from pathlib import Path

from support.studies import read_tsv
from trialrig.analysis.readers.studies import read_study
from trialrig.experiments.plan import Plan, SessionId
from trialrig.experiments.simulation import simulate_session
from trialrig.experiments.study.events import write_runs
from trialrig.experiments.study.folder import Study

# A simulated scanner run of five trials, cut short in the fourth.
FORMAT_1 = (Path(__file__).parents[1] / "fixtures" / "format-1.jsonl").read_bytes()


def test_a_journal_of_format_1_is_read_tabulated_and_resumed(tmp_path):
    stored = [record["log"]["rt"] for record in map(json.loads, FORMAT_1.splitlines()) if "log" in record]
    study = Study(tmp_path)
    study.file_journal(SessionId("sim001", "1"), 1, FORMAT_1)

    data = read_study(study)
    assert len(stored) == 3
    assert data.trials("reversal")["rt"].tolist() == stored
    (session,) = data.sessions
    write_runs(tmp_path, session)
    events = read_tsv(next(tmp_path.glob("sub-sim001/ses-1/func/*_events.tsv")))
    assert events["response_time"].dropna().tolist() == stored
    resumed = simulate_session(Plan.from_header(session.header), {}, session.progress)
    assert [record["row"] for record in resumed if record["type"] == "trial"] == [3, 4]
