"""Marks recorded sessions as pilots, which take no place in the counterbalancing and are analysed apart."""

from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.folder import Study, study_lock
from trialrig.experiments.study.index import IndexEntry, index_sessions
from trialrig.experiments.study.logbook import add_to_logbook


def mark_pilot(
    study: Study, participant: str, session: str | None = None, pilot: bool = True
) -> list[SessionId]:
    """Mark one session, or all that the participant has, and return them. Each change is logged."""
    wanted = SessionId.checked(participant, session or "1")
    with study_lock(study, "allocation"):
        theirs = [who for who in study.sessions() if who.participant == wanted.participant]
        chosen = [who for who in theirs if session is None or who == wanted]
        if not chosen:
            which = wanted if session else f"of participant {wanted.participant}"
            raise InputError(f"There is no filed session {which} in {study.root}.")
        for who in chosen:
            if study.is_pilot(who) != pilot:
                action = "marked as pilot" if pilot else "unmarked as pilot"
                add_to_logbook(study, who, action, "After the session was recorded.")
                study.set_pilot(who, pilot)
        index_sessions(study.root, [IndexEntry(who, {}, {"pilot": int(pilot)}) for who in chosen])
    return chosen
