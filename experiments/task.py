"""What a task is: settings, a schedule made from a seed, a small state, and one trial."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from trialrig.config.protocol import Step
from trialrig.experiments.engine.actions import Action, Ask

# What a trial records: the values of its `columns`, as JSON types.
Log = dict[str, Any]
Trial = Generator[Action, Any]


class Row(BaseModel):
    """One trial of the schedule. Each block is a run, with a break or a wait for the scanner before it."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    block: int = 1
    # In a scanned step, a row that is played while the scanner rests.
    off_scanner: bool = False


class State(BaseModel):
    """What a task carries from trial to trial. It is saved with each trial, for resuming."""

    model_config = ConfigDict(extra="allow", defer_build=True)


class Column(NamedTuple):
    """Describes a logged value, for the BIDS sidecars."""

    description: str
    units: str | None = None
    levels: Mapping[str, str] | None = None


NO_YES = {"0": "no", "1": "yes"}
SIDES = {"left": "left", "right": "right"}


class Payment(NamedTuple):
    amount: float
    currency: str

    def __str__(self) -> str:
        return f"{self.amount:,.2f} {self.currency}"


@dataclass(frozen=True)
class Context:
    """What a task may know of the session around it."""

    group: str | None = None
    # Counts the study's participants within a group from 0, for counterbalancing.
    rank: int = 0
    responses: frozenset[str] = frozenset({"left", "right", "up", "down", "confirm"})


class Task[SettingsT: Step, RowT: Row, StateT: State]:
    """The rules of a task. They know no window, clock or port."""

    Settings: ClassVar[type[Step]] = Step
    Row: ClassVar[type[Row]] = Row
    State: ClassVar[type[State]] = State
    # A task with no columns, such as instructions, writes no BIDS files.
    columns: Mapping[str, Column] = {}
    # Default codes of the markers that the trials name. A step's `markers` changes them.
    markers: ClassVar[Mapping[str, int]] = {}
    responses: ClassVar[Sequence[str]] = ("left", "right")
    # The model that plays the task in simulation, unless the step or the command names another.
    model: ClassVar[str | None] = None

    def __init__(self, settings: SettingsT, context: Context) -> None:
        self.settings = settings
        self.context = context

    def schedule(self, rng: np.random.Generator) -> Sequence[RowT]:
        """Draw everything that is random, jitter included. Raise ValueError if it cannot be done."""
        raise NotImplementedError

    def opening_question(self) -> Ask | None:
        """A question for the operator before the session's first step. The answer `stop` ends it."""
        return None

    def payment(self, state: StateT) -> Payment | None:
        """What the participant has earned in this step so far."""
        return None

    def trial(self, state: StateT, row: RowT, log: Log) -> Trial:
        """Yield actions and be sent their results, changing `state` and filling `log` along the way.

        Both are saved when a screen with `outcome=True` appears, and again at the end if they changed.
        """
        raise NotImplementedError
