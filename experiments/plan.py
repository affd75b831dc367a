"""Everything about a session that is settled before it starts. It is the journal's first line."""

import functools
import importlib.metadata
import itertools
import platform
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from trialrig.config.errors import InputError
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.experiments.engine.interfaces import Record
from trialrig.experiments.journal import FORMAT
from trialrig.experiments.protocols import LoadedProtocol, check_rig_suits
from trialrig.experiments.seeds import seed_in_turn, stream
from trialrig.experiments.task import Context, Row, Task
from trialrig.experiments.tasks import find_task, source_hash
from trialrig.experiments.tasks.own import own_hash

Way = Literal["live", "rehearsal", "simulation"]


class SessionId(NamedTuple):
    participant: str
    session: str

    @classmethod
    def checked(cls, participant: str, session: str = "1") -> SessionId:
        """From what the operator typed, with or without `sub-` and `ses-`."""
        labels = {"participant": participant.removeprefix("sub-"), "session": session.removeprefix("ses-")}
        for what, label in labels.items():
            if not re.fullmatch(r"[0-9A-Za-z]{1,32}", label):
                raise InputError(
                    f"The {what} id '{label}' cannot be used: BIDS allows only letters A-Z and digits, here "
                    "up to 32. Use a code such as 01, never a name."
                )
        return cls(**labels)

    @classmethod
    def of_folder(cls, folder: Path) -> SessionId:
        return cls(folder.parent.name.removeprefix("sub-"), folder.name.removeprefix("ses-"))

    def folder_in(self, root: Path) -> Path:
        return root / f"sub-{self.participant}" / f"ses-{self.session}"

    def __str__(self) -> str:
        return f"sub-{self.participant}_ses-{self.session}"


class Segment(NamedTuple):
    """The rows of one step, from `start` up to `stop`, that make one run."""

    step: str
    block: int
    start: int
    stop: int
    scanned: bool
    after_break: bool = False


@dataclass(frozen=True)
class PlannedStep:
    task: Task[Any, Any, Any]
    rows: Sequence[Row]

    @property
    def marker_codes(self) -> Mapping[str, int | None]:
        codes: Mapping[str, int | None] = self.task.settings.markers
        return codes


@dataclass(frozen=True)
class Plan:
    who: SessionId
    way: Way
    seed: int
    group: str | None
    rank: int
    protocol: Protocol
    rig: Rig
    steps: dict[str, PlannedStep]
    segments: list[Segment]

    def header(self, part: int) -> Record:
        """The first line of one part of the journal."""
        return {
            "type": "header",
            "format": FORMAT,
            **self.who._asdict(),
            "part": part,
            "way": self.way,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "seed": self.seed,
            "group": self.group,
            "rank": self.rank,
            "software": _software(),
            "task_sources": {
                step.task.settings.task: source_hash(step.task.settings.task) for step in self.steps.values()
            },
            "columns": {
                name: {column: about._asdict() for column, about in step.task.columns.items()}
                for name, step in self.steps.items()
            },
            "protocol": self.protocol.model_dump(mode="json"),
            "rig": self.rig.model_dump(mode="json"),
            "segments": [segment._asdict() for segment in self.segments],
            "schedules": {
                name: [row.model_dump(mode="json") for row in step.rows] for name, step in self.steps.items()
            },
        }

    @classmethod
    def from_header(cls, header: Record) -> Plan:
        protocol, rig = Protocol.model_validate(header["protocol"]), Rig.model_validate(header["rig"])
        context = _context(header["group"], header["rank"], rig)
        steps = {}
        for name, rows in header["schedules"].items():
            given = header["protocol"]["steps"][name]
            rules = find_task(given["task"])
            task = rules(rules.Settings.model_validate(given), context)
            steps[name] = PlannedStep(task, [rules.Row.model_validate(row) for row in rows])
        who = SessionId(header["participant"], header["session"])
        segments = [Segment(**segment) for segment in header["segments"]]
        return cls(
            who,
            header["way"],
            header["seed"],
            header["group"],
            header["rank"],
            protocol,
            rig,
            steps,
            segments,
        )

    def on_rig(self, rig: Rig) -> Plan:
        """The same plan in another room, or after the rig was mended."""
        check_rig_suits(self.protocol, rig)
        return replace(self, rig=rig)


def make_plan(
    loaded: LoadedProtocol,
    rig: Rig,
    who: SessionId,
    way: Way,
    seed: int,
    group: str | None = None,
    rank: int = 0,
) -> Plan:
    """Draw the schedules and settle the order. `rank` counts the participants before this one in the group."""
    check_rig_suits(loaded.protocol, rig)
    steps = {}
    for name, settings in loaded.steps.items():
        if not settings.groups or group in settings.groups:
            task = find_task(settings.task)(settings, _context(group, rank, rig))
            own_seed = seed_in_turn(settings.schedule_seeds or [seed], rank, who.session)
            try:
                steps[name] = PlannedStep(task, _schedule(task, stream(own_seed, "schedule", name)))
            except ValueError as failure:
                raise loaded.document.error(("steps", name), f"cannot be scheduled: {failure}") from None
    return Plan(who, way, seed, group, rank, loaded.protocol, rig, steps, _order(loaded, steps, rank))


def _schedule(task: Task[Any, Any, Any], rng: np.random.Generator) -> Sequence[Row]:
    if not own_hash(task.settings.task):
        return task.schedule(rng)
    # It loads drawing code, which the shipped tasks' rules do without.
    from trialrig.experiments.tasks.trying import tried_schedule

    return tried_schedule(task, rng)


def _context(group: str | None, rank: int, rig: Rig) -> Context:
    return Context(group, rank, frozenset(rig.response_by_button().values()))


def _counterbalanced(order: Sequence[Sequence[str]], playable: Collection[str], rank: int) -> Iterator[str]:
    """Successive ranks go through every order of a slot's entries, each leading in turn."""
    for slot in order:
        entries = [
            [part for part in entry.split("+") if part.partition("/")[0] in playable] for entry in slot
        ]
        entries = list(filter(None, entries))
        while entries:
            rank, position = divmod(rank, len(entries))
            yield from entries.pop(position)


def _order(loaded: LoadedProtocol, steps: Mapping[str, PlannedStep], rank: int) -> list[Segment]:
    waiting = {name: list(_segments(name, step)) for name, step in steps.items() if step.rows}
    ordered: list[Segment] = []
    for entry in _counterbalanced(loaded.protocol.order, waiting, rank):
        name, _, block = entry.partition("/")
        taken = [segment for segment in waiting[name] if not block or segment.block == int(block)]
        if not taken or taken != waiting[name][: len(taken)]:
            raise loaded.document.error(("order",), f"each block of '{name}' should come once, in turn.")
        del waiting[name][: len(taken)]
        for segment in taken:
            follows_block = bool(ordered) and ordered[-1].step == name and ordered[-1].block != segment.block
            ordered.append(segment._replace(after_break=follows_block))
    for name, left in waiting.items():
        if left:
            raise loaded.document.error(("order",), f"leaves out '{name}' from block {left[0].block} on.")
    return ordered


def _segments(name: str, step: PlannedStep) -> Iterator[Segment]:
    stop, in_scanner = 0, step.task.settings.scanner
    for (block, scanned), rows in itertools.groupby(
        step.rows, lambda row: (row.block, in_scanner and not row.off_scanner)
    ):
        start, stop = stop, stop + len(list(rows))
        yield Segment(name, block, start, stop, scanned)


@functools.cache
def _software() -> dict[str, str]:
    packages = {name: importlib.metadata.version(name) for name in ("trialrig", "psychopy-lib", "numpy")}
    return {**packages, "python": platform.python_version(), "system": platform.platform()}
