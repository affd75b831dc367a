"""The study's log of what was done or noted after a session's journal had closed."""

from datetime import UTC, datetime

from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.index import read_table, update_table
from trialrig.experiments.study.participants import study_lock


def add_to_logbook(study: Study, who: SessionId, action: str, text: str) -> None:
    file = study.root / "sourcedata" / "logbook.tsv"
    entry = {"time": datetime.now(UTC).isoformat(timespec="seconds"), **who._asdict(), "action": action}
    with study_lock(study, "logbook"):
        entries = read_table(file, "entry")
        number = max((int(name) for name in entries if name.isdecimal()), default=0) + 1
        update_table(file, "entry", {f"{number:05}": entry | {"text": text}})
