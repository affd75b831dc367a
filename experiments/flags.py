"""Flags: what the operator must know, and the participant must not see."""

from collections.abc import Iterable
from dataclasses import dataclass

from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.engine.stage import Stage


@dataclass(slots=True)
class Flag:
    """Tell the operator something that stays before them until acknowledged. The session does not wait."""

    text: str

    def perform(self, stage: Stage) -> None:
        stage.record("flag", text=self.text)


def open_flags(records: Iterable[Record]) -> list[Record]:
    """The flags among a journal's records that nobody has acknowledged."""
    flags = {}
    for record in records:
        if record["type"] == "flag":
            flags[record["t_ns"]] = record
        elif record["type"] == "command" and record["command"] == "acknowledge":
            flags.pop(record["flag"], None)
    return list(flags.values())
