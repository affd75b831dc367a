"""Decides which session a recording is of, or says why it is of none."""

import functools

import numpy as np

from trialrig.analysis.recordings.markers import PROOF_MARKERS, Match, Outbox, Triggers, match, outboxes
from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.folder import Study


class Journals:
    """A study's journals, which are read once the first new recording needs them."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._unreadable: dict[str, str] = {}

    @functools.cached_property
    def _outboxes(self) -> list[Outbox]:
        found = []
        for who in self._study.sessions():
            try:
                found += outboxes(session) if (session := self._study.read(who)) else []
            except (InputError, OSError) as failure:
                self._unreadable[who.participant] = str(failure).replace(str(self._study.root), ".")
        return found

    def identify(self, triggers: Triggers, participant: str | None, session: str | None) -> Match:
        """It is held against any session that could fit better, which exposes one saved under another's name."""

        def is_named(who: SessionId) -> bool:
            return participant in (None, who.participant) and session in (None, who.session)

        tried = [match(outbox, triggers) for outbox in self._outboxes if is_named(outbox.session.who)]
        most = max((each.matched for each in tried if not each.objection), default=0)
        tried += [
            match(outbox, triggers)
            for outbox in self._outboxes
            if not is_named(outbox.session.who) and np.isin(triggers.codes, outbox.marks.codes).sum() > most
        ]
        tried.sort(key=lambda each: (bool(each.objection), -each.matched, _scatter_s(each)))
        ours = [each for each in tried if is_named(each.who)]
        fitting = [each for each in tried if not each.objection]
        best = [each for each in fitting if each.matched == fitting[0].matched]
        proved = fitting and fitting[0].matched >= PROOF_MARKERS
        mine = [each for each in best if is_named(each.who)]
        if len({each.who for each in mine}) == 1 and (proved or participant):
            return mine[0]
        if mine:
            raise InputError(
                "Its markers do not show whose it is. Put it into its session's folder in sourcedata/, or give "
                "--participant and --session."
            )
        said = "_".join(f"{key}-{label}" for key, label in (("sub", participant), ("ses", session)) if label)
        if proved:
            raise InputError(f"It is named for {said}, but its markers are those of {best[0].who}.")
        if not ours:
            cause = self._unreadable.get(
                participant or "", "If the session was run, `trialrig sync` fetches it."
            )
            raise InputError(f"The study has no journal of {said or 'any session'} that can be read. {cause}")
        if not participant:
            raise InputError("Its markers match no journal in the study. Is its session filed yet?")
        cause = ours[0].objection or "another session fits better"
        raise InputError(f"It is not a recording of {ours[0].who}: {cause}.")


def _scatter_s(found: Match) -> float:
    return sum(float(stretch.residuals_s @ stretch.residuals_s) for stretch in found.stretches)
