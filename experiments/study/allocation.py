"""Gives a participant their group, and their rank within it for counterbalancing."""

import contextlib
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from trialrig.config.errors import InputError, unknown
from trialrig.config.protocol import Protocol
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.plan import SessionId
from trialrig.experiments.study.files import write_json
from trialrig.experiments.study.folder import Study, study_lock
from trialrig.experiments.study.participants import Demographics, read_demographics

Stratum = tuple[str, ...]


class Place(NamedTuple):
    group: str | None
    rank: int


class Allocation:
    """Knows the participants who were run with one protocol in one way."""

    def __init__(
        self,
        protocol: Protocol,
        way: str,
        headers: Iterable[Record],
        demographics: Mapping[str, Demographics] | None = None,
    ) -> None:
        self._groups: list[str | None] = [*protocol.groups] or [None]
        self._stratify_by = protocol.stratify_by if way == "live" else []
        self._must_be_named = way == "live" and not protocol.allocate_groups
        self._demographics = demographics or {}
        self._places: dict[str, Place] = {}
        self._sizes: Counter[str | None] = Counter()
        self._ranks: dict[tuple[Stratum, str | None], list[int]] = defaultdict(list)
        # A group that another protocol of the study gave a participant holds in this one too.
        self._recorded_groups: dict[str, str] = {}
        known = {}
        for header in (header for header in headers if header["way"] == way):
            if header["group"] in protocol.groups:
                self._recorded_groups[header["participant"]] = header["group"]
            if header["protocol"]["name"] == protocol.name:
                known[header["participant"]] = Place(header["group"], header["rank"])
        for participant, place in known.items():
            self._enter(participant, place)

    def place(self, participant: str, group: str | None = None) -> Place:
        """The place of an earlier session, or else the next in `group` or in the stratum's smallest group."""
        if group is not None and group not in self._groups:
            raise InputError(f"This protocol has an {unknown('group', group, filter(None, self._groups))}")
        known = self._places.get(participant)
        is_placed = known is not None and known.group in self._groups
        recorded = known.group if known and is_placed else self._recorded_groups.get(participant)
        if recorded and group not in (None, recorded):
            raise InputError(
                f"Participant {participant} is in the group {recorded}, and a participant has one group. Check "
                "the id. In a cross-over, tell the visits apart by their session labels. If the earlier session "
                "was a trial run, mark it as a pilot."
            )
        if known and is_placed:
            return known
        group = group or recorded
        if group is None and self._must_be_named:
            raise InputError(
                "This protocol does not allocate its groups. Say which the participant is in "
                f"({', '.join(filter(None, self._groups))}), with --group or on the Participant page."
            )
        stratum = self._stratum(participant)
        for column, value in zip(self._stratify_by, stratum, strict=True):
            if not value:
                raise InputError(
                    f"The protocol balances its groups by {column}, which participant {participant} lacks. "
                    f"Enter it on the Participant page, or with `trialrig enrol --set {column}=VALUE`."
                )
        group = group or min(self._groups, key=lambda one: (len(self._ranks[stratum, one]), self._sizes[one]))
        # The lowest free rank, so that the order of a participant who was removed is given out again.
        taken = set(self._ranks[stratum, group])
        self._enter(participant, Place(group, next(rank for rank in itertools.count() if rank not in taken)))
        return self._places[participant]

    def _stratum(self, participant: str) -> Stratum:
        known = self._demographics.get(participant, {})
        return tuple(known.get(column, "").lower() for column in self._stratify_by)

    def _enter(self, participant: str, place: Place) -> None:
        self._places[participant] = place
        self._sizes[place.group] += 1
        self._ranks[self._stratum(participant), place.group].append(place.rank)


def study_allocation(study: Study, protocol: Protocol, way: str, pilot: bool) -> Allocation:
    """Counts the sessions that are filed, and those still running in any room. Pilots take turns apart."""
    # In this order, a session that is filed meanwhile is seen twice rather than never.
    running = [
        json.loads(file.read_bytes()) | who._asdict()
        for who in study_claims(study)
        if (file := _place_file(study, who)).exists()
    ]
    alike = (
        header
        for header in (*running, *study.headers())
        if study.is_pilot(SessionId(header["participant"], header["session"])) == pilot
    )
    return Allocation(protocol, way, alike, read_demographics(study))


def study_claims(study: Study) -> list[SessionId]:
    """The sessions that are running, or are still on the computer that ran them."""
    folders = {claim.parent for claim in study.root.glob("sourcedata/sub-*/ses-*/*.claim")}
    return sorted(map(SessionId.of_folder, folders))


@contextlib.contextmanager
def allocating(
    study: Study, protocol: Protocol, way: str, who: SessionId, group: str | None, pilot: bool
) -> Iterator[Place]:
    """Give out a place while other rooms wait. It counts for them if the session is claimed within the block."""
    with study_lock(study, "allocation"):
        place = study_allocation(study, protocol, way, pilot).place(who.participant, group)
        yield place
        about = {"participant": who.participant, "way": way, "protocol": {"name": protocol.name}}
        write_json(_place_file(study, who), about | place._asdict())


def _place_file(study: Study, who: SessionId) -> Path:
    return study.root / "sourcedata" / ".places" / f"{who}.json"
