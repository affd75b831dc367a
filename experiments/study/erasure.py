"""Erases a participant who has withdrawn."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from trialrig.config.errors import InputError
from trialrig.experiments.plan import SessionId
from trialrig.experiments.shocks.ledgers import ledger_path, study_key
from trialrig.experiments.study.allocation import study_claims
from trialrig.experiments.study.files import write_whole
from trialrig.experiments.study.folder import Study, require_study, study_lock
from trialrig.experiments.study.logbook import add_to_logbook, entries_about, logbook_file
from trialrig.experiments.study.participants import used_ids
from trialrig.experiments.study.spool import Spool
from trialrig.experiments.study.tables import read_table, remove_rows
from trialrig.experiments.study.traces import clear_ledger, participant_in, remove

_RESULTS = "derivatives/trialrig"
_TEXT = (".tsv", ".csv", ".json", ".txt", ".md", ".html", ".log", ".yaml")


class Erasure:
    """`originals` are the participant's recordings that may not have the id in their names.

    `nobodys` are recordings whose owner is unknown. They stay, and are told of.
    """

    def __init__(
        self, study: Study, participant: str, originals: Iterable[Path], nobodys: Iterable[Path]
    ) -> None:
        require_study(study)
        self.participant, self._study, self._originals = participant, study, list(originals)
        self._nobodys = ", ".join(file.relative_to(study.root).as_posix() for file in nobodys)
        waiting = {who.participant for who, _ in Spool(study).waiting()}
        if participant not in used_ids(study) | waiting and not study.is_erased(participant):
            raise InputError(f"There is no participant {participant} in {study.root}.")
        named = _named_after(study, participant)
        # The study's files and folders that will go.
        self.paths = sorted(
            {*named, *(file for file in self._originals if set(named).isdisjoint(file.parents))}
        )
        sessions = sum(who.participant == participant for who in study.sessions())
        self.question = (
            f"Erase participant {participant} for good? This deletes their sessions ({sessions}), recordings, "
            f"questionnaires and notes, and all results in {_RESULTS}. It cannot be undone."
        )
        if any(study.root.glob(f"sourcedata/sub-{participant}/*/*_shocks.ledger")):
            self.question += (
                " Their shock record goes too, with any adverse event: print it if you must keep it."
            )

    def carry_out(self) -> list[str]:
        """Return what is left for the user to do. If this is cut short, erasing again finishes it."""
        study, participant, spool = self._study, self.participant, Spool(self._study)
        spool.prepare()
        if (lock := spool.take_participant(participant)) is None:
            raise InputError(
                f"A session of participant {participant} is running on this computer. End it first."
            )
        try:
            with study_lock(study, "allocation"), study_lock(study, "ids"):
                claims = {who for who in study_claims(study) if who.participant == participant}
                elsewhere = bool(claims - {who for who, _ in spool.waiting()})
                _erase_from_study(study, participant, self._originals)
        finally:
            lock.release()
        spool.forget(participant)
        if (ledger := ledger_path(study.root, participant, "live")).exists():
            # Unlike a sync, this says so if it cannot be done.
            clear_ledger(ledger, study_key(study.root, "live"))
        unknown = f"These recordings are not aligned, and may be theirs: {self._nobodys}."
        return [
            *_left_to_do(study, participant, elsewhere, ledger.exists()),
            *[unknown] * bool(self._nobodys),
        ]


def _erase_from_study(study: Study, participant: str, originals: Iterable[Path]) -> None:
    tables = [study.root / "participants.tsv", *study.root.glob("phenotype/*.tsv")]
    # A table that cannot be read stops this before anything is gone.
    for table in tables:
        read_table(table, "participant_id")
    entries, former = entries_about(study, participant)
    if not study.is_erased(participant):
        write_whole(study.erasure_mark(participant), b"", sync=True)
        add_to_logbook(study, None, "erased", "A participant was erased. Their id is not given out again.")
    _remove_results(study, {participant, *(who.participant for who in former)})
    # Originals first: whose they are is known from files that go next.
    for path in (*originals, *_named_after(study, participant)):
        remove(path)
    remove(study.root / "sourcedata" / ".reserved" / participant)
    with study_lock(study, "index"), study_lock(study, "phenotype"):
        for table in tables:
            remove_rows(table, "participant_id", [f"sub-{participant}"])
            if not table.exists():
                remove(table.with_suffix(".json"))
    for who in former:
        _forget_former_id(study, who)
    # Last, since only the logbook knows the former ids.
    with study_lock(study, "logbook"):
        remove_rows(logbook_file(study), "entry", entries)


def _forget_former_id(study: Study, who: SessionId) -> None:
    """A mistyped id may be somebody else's, so only what the correction left under it goes."""
    if not study.source_folder(who).exists():
        remove(study.root / "sourcedata" / ".places" / f"{who}.json")
    if who.participant not in used_ids(study):
        remove(study.root / "sourcedata" / ".reserved" / who.participant)
        for process in ("operator", "recorder"):
            remove(Spool(study).lock_file(who.participant, process))
    write_whole(study.erasure_mark(who.participant, former=True), b"")
    if (rehearsed := ledger_path(study.root, who.participant, "rehearsal")).exists():
        clear_ledger(rehearsed, "")


def _remove_results(study: Study, ids: set[str]) -> None:
    """Every result holds everyone. Only the other participants' own caches can stay."""
    folder, theirs = study.root / _RESULTS, {name.lower() for name in ids}
    caches = (cache for cache in folder.glob(".cache/*") if participant_in(cache.name) in ("", *theirs))
    for path in [*caches, *(path for path in folder.glob("*") if path.name != ".cache")]:
        remove(path)


def _named_after(study: Study, participant: str) -> list[Path]:
    return [path for path in _outside_folders(study) if participant_in(path.name) == participant.lower()]


def _outside_folders(study: Study) -> Iterator[Path]:
    """All in the study, without what lies inside a participant's folder or in version control."""
    for folder, inner, files in os.walk(study.root):
        yield from (Path(folder, name) for name in (*inner, *files))
        inner[:] = [name for name in inner if not participant_in(name) and name != ".git"]


def _left_to_do(study: Study, participant: str, elsewhere: bool, has_ledger: bool) -> Iterator[str]:
    yield "Analyse the study again."
    yield (
        "Another computer still has a session of theirs: `trialrig sync` there deletes it."
        if elsewhere
        else "Run `trialrig sync` on any other computer that tested them."
    )
    if has_ledger:
        yield (
            "For the daily limit, this computer's shock ledger keeps the times of the last 24 hours' shocks until "
            "a sync after that, and what other studies have under the same id."
        )
    # A short number alone would be found in every table.
    prefix = "sub-" if participant.isdecimal() else ""
    mention = re.compile(rf"(?<![0-9A-Za-z]){prefix}{participant}(?![0-9A-Za-z])".encode())
    mentions = [
        path.relative_to(study.root).as_posix()
        for path in _outside_folders(study)
        if mention.search(os.fsencode(path.name))
        or (path.suffix in _TEXT and path.is_file() and mention.search(path.read_bytes()))
    ]
    if mentions:
        yield f"These still mention the id, and are for you to look at: {', '.join(sorted(mentions))}."
    history = ", the study's git history" * (study.root / ".git").exists()
    yield f"Backups{history} and earlier exports are not reached."
