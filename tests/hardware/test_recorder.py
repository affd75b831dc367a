import multiprocessing
import threading

from trialrig.experiments.journal import FORMAT, JournalWriter, read_journal
from trialrig.hardware.recorder import Recorder
from trialrig.hardware.switchboard import stamped


def test_a_value_that_is_no_json_aborts_the_session_and_the_journal_goes_on(tmp_path):
    (operator, to_operator), (presentation, to_presentation) = multiprocessing.Pipe(), multiprocessing.Pipe()
    journal = JournalWriter(tmp_path / "j.jsonl", {"type": "header", "format": FORMAT})
    recorder = threading.Thread(target=Recorder(to_operator, to_presentation, journal, []).run, args=[[]])
    recorder.start()
    try:
        presentation.recv()
        presentation.send([stamped("onset", values={"shape": object()}), stamped("trial")])
        assert presentation.poll(60)
        (abort,) = presentation.recv()
        presentation.send([stamped("session_end", status="aborted")])
    finally:
        presentation.close()
        recorder.join()
        journal.close()
        operator.close()
    assert "the record 'onset' could not be journaled" in abort["reason"]
    written = [record["type"] for record in read_journal(tmp_path / "j.jsonl")]
    assert written[:4] == ["header", "trial", "command", "session_end"]
