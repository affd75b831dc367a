"""Gives a participant their group, and their rank within it for counterbalancing."""

from collections import Counter
from collections.abc import Iterable

from trialrig.config.errors import InputError, unknown
from trialrig.config.protocol import Protocol
from trialrig.experiments.engine.interfaces import Record


class Allocation:
    """Knows the participants who were run with one protocol in one way."""

    def __init__(self, protocol: Protocol, way: str, headers: Iterable[Record]) -> None:
        self._groups: list[str | None] = [*protocol.groups] or [None]
        self._places: dict[str, tuple[str | None, int]] = {
            header["participant"]: (header["group"], header["rank"])
            for header in headers
            if header["way"] == way and header["protocol"]["name"] == protocol.name
        }
        self._sizes = Counter(group for group, _ in self._places.values())

    def place(self, participant: str, group: str | None = None) -> tuple[str | None, int]:
        """The place of an earlier session, or else the next in `group` or in the smallest group."""
        if group is not None and group not in self._groups:
            raise InputError(f"This protocol has an {unknown('group', group, filter(None, self._groups))}")
        known = self._places.get(participant)
        if known is None or known[0] not in self._groups or group not in (None, known[0]):
            group = group or min(self._groups, key=self._sizes.__getitem__)
            self._places[participant] = (group, self._sizes[group])
            self._sizes[group] += 1
        return self._places[participant]
