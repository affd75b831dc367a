"""Fills a study with simulated participants."""

import functools
import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trialrig.analysis.models.players import make_players
from trialrig.config.errors import InputError
from trialrig.experiments.journal import encode
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.scan_length import check_scan_length
from trialrig.experiments.seeds import new_seed, stream
from trialrig.experiments.simulation import emulated_rig, simulate_session
from trialrig.experiments.study.allocation import Allocation
from trialrig.experiments.study.events import write_runs
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.index import IndexEntry, index_entry, index_sessions
from trialrig.experiments.study.phenotype import file_questionnaires, questionnaires_of
from trialrig.experiments.study.spool import Spool
from trialrig.launcher.planting import Effect, for_simulation, plant
from trialrig.launcher.sessions import open_protocol
from trialrig.launcher.sharing import workers

MAX_PARTICIPANTS = 100_000
# Below this much work, starting other processes costs more than it saves.
_WORTH_SHARING_S = 3.0


class _Person(NamedTuple):
    who: SessionId
    seed: int
    place: tuple[str | None, int]
    model: str | None
    study: Study
    effects: tuple[Effect, ...]


_Filed = tuple[IndexEntry, list[Any]]


def simulate(
    protocol: str | Path,
    study: str | Path,
    participants: int,
    model: str | None = None,
    seed: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
    processes: int = 1,
    effects: Sequence[str] = (),
) -> list[SessionId]:
    """Add participants sim001, sim002 and so on, after any that the study has. Return their sessions.

    `effects` are planted in the models' parameters: `omega2:StA=-1` in a group, or `c:symptom=-0.5`.
    With more than one process, call this under `if __name__ == "__main__":`. The results are the same.
    """
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(
            f"The number of participants should be 1 to {MAX_PARTICIPANTS:,}, not {participants}."
        )
    loaded, planted = for_simulation(open_protocol(protocol), [Effect.parse(text) for text in effects])
    folder = Study(study)
    seed = new_seed() if seed is None else seed
    taken = {
        path.name.lower() for root in (folder.root, folder.root / "sourcedata") for path in root.glob("sub-*")
    }
    names = (f"sim{number:03}" for number in itertools.count(1))
    free = (name for name in names if f"sub-{name}" not in taken and not folder.is_erased(name))
    allocation = Allocation(loaded.protocol, "simulation", folder.headers())
    people = [
        _Person(
            SessionId(name, "1"),
            int(stream(seed, name).integers(2**31)),
            allocation.place(name),
            model,
            folder,
            tuple(planted),
        )
        for name in itertools.islice(free, participants)
    ]
    filed: list[_Filed] = []
    try:
        for result in _play_all(protocol, loaded, people, processes):
            filed.append(result)
            if len(filed) % max(participants // 5, 1) == 0:
                progress(f"Simulated {len(filed)} of {participants} participants")
    finally:
        if filed:
            index_sessions(folder.root, [entry for entry, _ in filed])
            file_questionnaires(folder.root, [form for _, forms in filed for form in forms])
    return [person.who for person in people]


def _play_all(
    source: str | Path, loaded: LoadedProtocol, people: Sequence[_Person], processes: int
) -> Iterator[_Filed]:
    for count, person in enumerate(people, start=1):
        started_s = time.process_time()
        yield _play(loaded, person)
        left_s = (time.process_time() - started_s) * (len(people) - count)
        # The first participant's time is mostly imports.
        if processes > 1 and count > 1 and left_s > _WORTH_SHARING_S:
            with workers(min(processes, math.ceil(left_s + 1)), source, person.model) as shared:
                yield from shared.map(functools.partial(_play, loaded), people[count:])
            return


def _play(loaded: LoadedProtocol, person: _Person) -> _Filed:
    plan = make_plan(loaded, emulated_rig(), person.who, "simulation", person.seed, *person.place)
    check_scan_length(plan)
    players = plant(make_players(plan, person.model), person.effects, person.place[0], person.seed)
    truth = {
        step: {"model": player.model.name, "parameters": player.values} for step, player in players.items()
    }
    records = [plan.header(1) | {"players": truth}, *simulate_session(plan, players)]
    if not person.study.exists():
        Spool(person.study).prepare()
    person.study.file_journal(person.who, 1, encode(records), sync=False)
    session = RecordedSession([records])
    write_runs(person.study.root, session)
    return index_entry(session), list(questionnaires_of(session))
