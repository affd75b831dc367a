"""Removes what this computer keeps of erased participants, outside the study."""

import contextlib
import re
import shutil
import time
from pathlib import Path

from trialrig.config.errors import InputError
from trialrig.config.folders import data_folder
from trialrig.experiments.shocks.ledgers import study_key
from trialrig.experiments.study.folder import Study
from trialrig.hardware.shock.ledger import Binding, DiskLedger, Entry, shocks_in_day

_SUBJECT = re.compile(r"(?:^|[^0-9A-Za-z])sub-([0-9A-Za-z]+)")
_UNBOUND = Binding("", "", "")


def participant_in(name: str) -> str:
    """Whose a file or folder is, by its name. In lower case, as some of our files have it."""
    return match[1].lower() if (match := _SUBJECT.search(name)) else ""


def remove(path: Path) -> None:
    """A link goes, and what it points to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def clear_ledgers(study: Study) -> None:
    """Called at every sync, since the day's count of shocks must outlive an erasure, and no more than that."""
    if not any(study.root.glob("sourcedata/.erased/*")):
        return
    for file in data_folder().glob("shocks/sub-*.ledger"):
        participant = participant_in(file.name)
        erased = study.is_erased(participant)
        if erased or study.erasure_mark(participant, former=True).exists():
            # One that a session holds is left for the next sync.
            with contextlib.suppress(InputError):
                clear_ledger(file, study_key(study.root, "live") if erased else "")


def clear_ledger(file: Path, key: str) -> None:
    """Of the entries of the study `key`, and those left by a corrected id, keep the times of today's shocks.

    The same id in another study shares this file and its daily limit, and may be the same person.
    """
    now_s = time.time()
    with contextlib.closing(DiskLedger(file, _UNBOUND)) as ledger:
        kept = [
            _bare(entry) if entry["study"] in (key, "") else entry
            for entry in ledger.entries
            if entry["study"] not in (key, "") or shocks_in_day([entry], now_s)
        ]
        if kept != ledger.entries:
            ledger.replace(kept)
    if not kept:
        file.unlink()
        file.with_suffix(".lock").unlink(missing_ok=True)


def _bare(firing: Entry) -> Entry:
    text = "A shock that counts towards the daily limit. The rest was erased."
    blank = {"text": text, **_UNBOUND._asdict(), "request": "", "current_ma": 0}
    return {"event": "firing", "time_s": firing["time_s"], **blank}
