import threading

from trialrig.hardware.switchboard import Device, Switchboard


class Witness(Device):
    def __init__(self):
        self.seen = []

    def see(self, record):
        self.seen.append(record)


def test_records_from_many_threads_reach_all_in_one_order():
    witness, journal, shown = Witness(), [], []
    board = Switchboard([witness], journal.extend, shown.extend)

    def send(source):
        for number in range(5000):
            (board.publish if source % 2 else board.log)([{"source": source, "number": number}])

    threads = [threading.Thread(target=send, args=[source]) for source in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert witness.seen == journal
    assert shown == [record for record in journal if record["source"] % 2]
    for source in range(4):
        assert [record["number"] for record in journal if record["source"] == source] == list(range(5000))


def test_a_fault_in_one_device_aborts_once_and_loses_no_record():
    class Broken(Device):
        def see(self, record):
            raise KeyError("oops")

    witness, journal = Witness(), []
    board = Switchboard([Broken(), witness], journal.extend, lambda records: None)
    board.log([{"type": "trial"}])
    board.log([{"type": "trial"}])
    assert [record["type"] for record in journal] == ["trial", "command", "trial"]
    assert "Broken failed" in journal[1]["reason"]
    assert witness.seen == journal
