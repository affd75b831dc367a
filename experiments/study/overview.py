"""Who is in a study, and how far each has come."""

import functools
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from trialrig.config.errors import InputError
from trialrig.experiments.journal import read_ending
from trialrig.experiments.plan import SessionId
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.study.allocation import study_claims
from trialrig.experiments.study.folder import Study, require_study
from trialrig.experiments.study.participants import read_demographics


@dataclass(frozen=True)
class Standing:
    """`status` is finished, aborted, interrupted, running, unreadable, or titrated or enrolled if it has not begun.

    The `way` of a live session that is a pilot is `pilot`.
    """

    who: SessionId
    status: str
    progress: str = ""
    protocol: str = ""
    way: str = ""
    group: str = ""
    started: str = ""

    @property
    def resumable(self) -> bool:
        return self.status in ("aborted", "interrupted")

    @property
    def begun(self) -> bool:
        return self.status not in ("titrated", "enrolled")

    def cells(self) -> list[str]:
        return [*self.who, self.protocol, self.way, self.group, self.started, self.status, self.progress]


HEADINGS = ("Participant", "Session", "Protocol", "Way", "Group", "Started", "Status", "Progress")


def overview(study: Study) -> list[Standing]:
    """A row for each session, and one for each participant who has none yet."""
    require_study(study)
    running = {who: Standing(who, "running", "or not yet copied here") for who in study_claims(study)}
    filed = {
        who: _standing(study.root, who, tuple(file.stat().st_size for file in study.journals(who).values()))
        for who in study.sessions()
    }
    pilots = [who for who, one in filed.items() if one.way == "live" and study.is_pilot(who)]
    rows = filed | {who: replace(filed[who], way="pilot") for who in pilots} | running
    rows |= {who: Standing(who, "titrated") for who in study.titrated() - rows.keys()}
    waiting = read_demographics(study).keys() - {who.participant for who in rows}
    rows |= {(who := SessionId(name, "")): Standing(who, "enrolled") for name in waiting}
    return [rows[who] for who in sorted(rows)]


@functools.lru_cache(maxsize=10_000)
def _standing(root: Path, who: SessionId, journal_sizes: tuple[int, ...]) -> Standing:
    """Journals only grow, so one of the same size need not be read again."""
    study = Study(root)
    try:
        header, ending = study.header(who), read_ending(max(study.journals(who).items())[1])
        # A finished session counts its trials at its end, and a checksum is far quicker than parsing.
        if header and ending and "trials" in ending and not study.altered_journals(who):
            status, progress = "finished", f"{ending['trials']} trials"
        elif session := study.read(who):
            header, status, progress = session.header, session.status, _progress(session)
        else:
            return Standing(who, "unreadable", "Its journal is empty.")
    except InputError as failure:
        return Standing(who, "unreadable", str(failure))
    started = f"{datetime.fromisoformat(header['started']).astimezone():%Y-%m-%d %H:%M}"
    about = (header["protocol"]["name"], header["way"], header["group"] or "", started)
    return Standing(who, status, progress, *about)


def _progress(session: RecordedSession) -> str:
    header, progress = session.header, session.progress
    if progress.finished:
        trials = progress.count_trials(step for step, columns in header["columns"].items() if columns)
        return f"{trials} trials"
    for segment in header["segments"]:
        if (done := progress.next_row(step := segment["step"])) < segment["stop"]:
            return f"{step}: {done} of {len(header['schedules'][step])}"
    return "all trials done"


def next_session(standings: list[Standing], participant: str) -> str:
    """The number after the participant's highest."""
    labels = [one.who.session for one in standings if one.who.participant == participant and one.begun]
    return str(max((int(label) for label in labels if label.isdecimal()), default=len(labels)) + 1)
