"""The study's log of what was done or noted after a session's journal had closed."""

import re
from datetime import UTC, datetime
from pathlib import Path

from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.folder import Study, study_lock
from trialrig.experiments.study.tables import read_table, update_table

_CORRECTED = "corrected id"


def logbook_file(study: Study) -> Path:
    return study.root / "sourcedata" / "logbook.tsv"


def add_to_logbook(study: Study, who: SessionId | None, action: str, text: str) -> None:
    if who:
        study.refuse_erased(who.participant)
    file, ids = logbook_file(study), (who or SessionId("", ""))._asdict()
    entry = {"time": datetime.now(UTC).isoformat(timespec="seconds"), **ids, "action": action}
    with study_lock(study, "logbook"):
        entries = read_table(file, "entry")
        number = max((int(name) for name in entries if name.isdecimal()), default=0) + 1
        update_table(file, "entry", {f"{number:05}": entry | {"text": text}})


def log_correction(study: Study, wrong: SessionId, right: SessionId) -> None:
    add_to_logbook(study, right, _CORRECTED, f"Recorded as {wrong}, which its journals still say.")


def entries_about(study: Study, participant: str) -> tuple[list[str], list[SessionId]]:
    """The numbers of a participant's entries under any id, and the ids that their sessions once had."""
    numbers = []
    # Going back in time, a correction says whose the entries under its wrong id were.
    was_theirs: dict[SessionId, bool] = {}
    former = []
    for number, entry in reversed(read_table(logbook_file(study), "entry").items()):
        who = SessionId(entry.get("participant", ""), entry.get("session", ""))
        if theirs := was_theirs.get(who, who.participant == participant):
            numbers.append(number)
        ids = re.search(r"sub-([0-9A-Za-z]+)_ses-([0-9A-Za-z]+)", entry.get("text", ""))
        if ids and entry.get("action") == _CORRECTED:
            was_theirs.pop(who, None)
            was_theirs[wrong := SessionId(*ids.groups())] = theirs
            former += [wrong] * (theirs and wrong.participant != participant)
    return numbers, former
