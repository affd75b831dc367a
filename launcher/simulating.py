"""Fills a study with simulated participants."""

import itertools
from collections.abc import Callable
from pathlib import Path

from trialrig.analysis.models.players import make_players
from trialrig.config.errors import InputError
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.scan_length import check_scan_length
from trialrig.experiments.seeds import new_seed, stream
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.experiments.study.allocation import Allocation
from trialrig.experiments.study.events import write_runs
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.index import IndexEntry, index_entry, index_sessions
from trialrig.experiments.study.phenotype import file_questionnaires, questionnaires_of
from trialrig.launcher.sessions import open_protocol

MAX_PARTICIPANTS = 100_000


def simulate(
    protocol: str | Path,
    study: str | Path,
    participants: int,
    model: str | None = None,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
) -> list[SessionId]:
    """Add participants sim001, sim002 and so on, after any that the study has. Return their sessions."""
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(
            f"The number of participants should be 1 to {MAX_PARTICIPANTS:,}, not {participants}."
        )
    loaded, folder, rig = open_protocol(protocol), Study(study), emulated_rig()
    seed = new_seed() if seed is None else seed
    taken = {
        path.name.lower() for root in (folder.root, folder.root / "sourcedata") for path in root.glob("sub-*")
    }
    free = (name for number in itertools.count(1) if f"sub-{(name := f'sim{number:03}')}" not in taken)
    allocation = Allocation(loaded.protocol, "simulation", folder.headers())
    sessions = [SessionId(name, "1") for name in itertools.islice(free, participants)]
    entries: list[IndexEntry] = []
    questionnaires = []
    try:
        for who in sessions:
            own_seed = int(stream(seed, who.participant).integers(2**31))
            plan = make_plan(loaded, rig, who, "simulation", own_seed, *allocation.place(who.participant))
            check_scan_length(plan)
            players = make_players(plan, model)
            if not entries:
                folder.prepare()
            truth = {
                step: {"model": player.model.name, "parameters": player.values}
                for step, player in players.items()
            }
            records = [plan.header(1) | {"players": truth}, *simulate_session(plan, players)]
            folder.file_journal(who, 1, encode(records), sync=False)
            session = RecordedSession([records])
            write_runs(folder.root, session)
            entries.append(index_entry(session))
            questionnaires += questionnaires_of(session)
            if len(entries) % max(participants // 5, 1) == 0:
                progress(f"Simulated {len(entries)} of {participants} participants")
    finally:
        if entries:
            index_sessions(folder.root, entries)
            file_questionnaires(folder.root, questionnaires)
    return sessions
