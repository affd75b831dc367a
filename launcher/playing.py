"""Has models play some steps of a protocol through the real engine. Nothing is saved."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trialrig.analysis.models.catalogue import families
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.players import ModelPlayer
from trialrig.analysis.models.priors import Array
from trialrig.analysis.readers.studies import StudyData, as_roles
from trialrig.analysis.results import stack
from trialrig.experiments.plan import Plan, SessionId, make_plan
from trialrig.experiments.protocols import LoadedProtocol
from trialrig.experiments.runs import RecordedSession
from trialrig.experiments.simulation import emulated_rig, simulate_session

# By step: settings as a protocol would state them.
Changes = Mapping[str, Mapping[str, Any]]


class Person(NamedTuple):
    number: int
    seed: int
    # The model's values on the unbounded scale.
    u: Array


def changed(loaded: LoadedProtocol, changes: Changes) -> LoadedProtocol:
    steps = {
        name: step.model_validate(step.model_dump(mode="json") | dict(changes[name]))
        if name in changes
        else step
        for name, step in loaded.steps.items()
    }
    resolved = {name: step.model_dump(mode="json") for name, step in steps.items()}
    return replace(loaded, steps=steps, protocol=loaded.protocol.model_copy(update={"steps": resolved}))


def unhindered(loaded: LoadedProtocol) -> LoadedProtocol:
    """Without what only holds a simulation up.

    The scanner never stops, since a scan that is too short for its trials would be restarted for ever. The
    wheel's shocks come between its scans and change no trial, unless they use up a time limit.
    """
    if sequence := loaded.protocol.scanner:
        update = {"scanner": sequence.model_copy(update={"volumes": None})}
        loaded = replace(loaded, protocol=loaded.protocol.model_copy(update=update))
    wheels = (name for name, step in loaded.steps.items() if step.task == "wheel" and not step.max_duration_s)
    return changed(loaded, {name: {"shocks": False} for name in wheels})


def plan_of(loaded: LoadedProtocol, person: int, seed: int, label: str = "1") -> Plan:
    """People are numbered from 0, and join the groups in turn."""
    groups: Sequence[str | None] = loaded.protocol.groups or [None]
    rank, group = divmod(person, len(groups))
    return make_plan(loaded, emulated_rig(), SessionId(label, "1"), "simulation", seed, groups[group], rank)


def play_steps(plan: Plan, steps: Collection[str], players: Mapping[str, ModelPlayer]) -> RecordedSession:
    """The protocol's other steps do not bear on these."""
    own = {name: step for name, step in plan.protocol.steps.items() if name in steps}
    plan = replace(
        plan,
        protocol=plan.protocol.model_copy(update={"steps": own}),
        steps={name: step for name, step in plan.steps.items() if name in steps},
        segments=[segment for segment in plan.segments if segment.step in steps],
    )
    return RecordedSession([[plan.header(1), *simulate_session(plan, players)]])


def people_with(u: Array, rng: np.random.Generator) -> list[Person]:
    return [Person(number, int(rng.integers(2**31)), own) for number, own in enumerate(u)]


def trials_of(loaded: LoadedProtocol, model: Model, people: Sequence[Person]) -> pd.DataFrame:
    loaded, tables = unhindered(loaded), []
    for person in people:
        plan = plan_of(loaded, person.number, person.seed, str(person.number))
        values = {name: float(value) for name, value in model.natural(person.u).items()}
        players = {
            name: ModelPlayer(model, values)
            for name, step in plan.steps.items()
            if step.task.settings.task == model.family
        }
        study = StudyData("simulation", [play_steps(plan, players, players)])
        if study.tasks():
            tables.append(study.trials(model.family))
    return as_roles(stack(tables), families()[model.family])
