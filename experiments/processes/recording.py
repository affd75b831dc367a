"""The recorder process: holds the lock on the participant and is the journal's only writer."""

import contextlib
import signal
import time
from pathlib import Path

from filelock import FileLock

from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.experiments.journal import JournalWriter
from trialrig.hardware.pipes import GONE, Pipe, Record
from trialrig.hardware.recorder import Recorder
from trialrig.hardware.scanner_emulator import ScannerEmulator


def record(header: Record, file: Path, lock: Path, operator: Pipe, presentation: Pipe) -> None:
    # Ctrl-C reaches every process of a terminal. The operator's turns it into an abort.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    protocol, rig = Protocol.model_validate(header["protocol"]), Rig.model_validate(header["rig"])
    with FileLock(lock), contextlib.suppress(*GONE):
        operator.send([{"type": "hello", "t_ns": time.perf_counter_ns()}])
        # No journal is begun unless the window opened, so a refused start leaves nothing behind.
        first = presentation.recv()
        if first[0]["type"] == "refusal":
            operator.send(first)
            return
        try:
            journal = JournalWriter(file, header)
        except OSError as failure:
            operator.send(
                [{"type": "refusal", "message": f"Cannot write to {file.parent}: {failure.strerror}."}]
            )
            return
        scanner = ScannerEmulator(protocol.scanner, rig.scanner) if header["way"] == "rehearsal" else None
        try:
            Recorder(operator, presentation, journal, scanner).run(first)
        finally:
            unwritten = journal.close()
        operator.send([{"type": "closed", "unwritten": unwritten}])
