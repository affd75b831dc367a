"""Models as simulated participants."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from trialrig.analysis.models.catalogue import families, find_models
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.own import with_own_models
from trialrig.config.errors import InputError
from trialrig.experiments.engine.interfaces import Answer
from trialrig.experiments.plan import Plan
from trialrig.experiments.seeds import stream


class ModelPlayer:
    def __init__(self, model: Model, values: Mapping[str, float]) -> None:
        self.model = model
        self.values = values
        self._family = families()[model.family]
        self._parameters = model.parameters(values)
        self._state = model.learner.start(self._parameters)
        self._last_roles: dict[str, float] = {}

    def answer(self, action: Any, log: Mapping[str, Any], rng: np.random.Generator) -> Answer | None:
        trial, state, _ = self._read(log)
        return self._family.answer(action, self.model.learner.predict(self._parameters, state, trial), rng)

    def observe(self, log: Mapping[str, Any]) -> None:
        trial, state, learned = self._read(log)
        self._state = self.model.learner.update(self._parameters, state, trial) if learned else state

    def _read(self, log: Mapping[str, Any]) -> tuple[Any, Any, bool]:
        roles = {}
        for role in self._family.roles:
            value = log.get(role.name)
            is_label = value is not None and role.kind in ("option", "category")
            roles[role.name] = float(
                role.labels.index(str(value)) if is_label else math.nan if value is None else value
            )
        fields, learner = self._family.encode(roles), self.model.learner
        trial = learner.Trial(*(fields[name] for name in learner.Trial._fields))
        last, self._last_roles = self._last_roles or roles, roles
        if fields.get("restart") or any(
            abs(roles[name] - last[name]) > 0 for name in self._family.restart_on
        ):
            self._state = learner.start(self._parameters)
        return trial, self._state, bool(fields["learned"])


def draw_person(model: Model, rng: np.random.Generator) -> dict[str, float]:
    """One simulated person's values of the free parameters."""
    u = model.centre() + model.scatter(rng, 1)[0]
    return {name: float(value) for name, value in model.natural(u).items()}


def make_players(plan: Plan, model_name: str | None = None) -> dict[str, ModelPlayer]:
    """A player for each step that has a model. `model_name` replaces the default of its own family."""
    players = {}
    if model_name:
        model_name, *others_in_file = with_own_models([model_name])
        if others_in_file:
            raise InputError(f"One model must play the task, and that file has {1 + len(others_in_file)}.")
    for name, step in plan.steps.items():
        chosen = step.task.settings.model or step.task.model
        if chosen:
            if model_name and model_name.partition(".")[0] == chosen.partition(".")[0]:
                chosen = model_name
            model, *others = find_models([chosen], plan.protocol.analysis.settings)
            if others:
                raise InputError(
                    f"One model must play the task, such as {model.name}, not the family '{chosen}'."
                )
            players[name] = ModelPlayer(model, draw_person(model, stream(plan.seed, "person", model.name)))
    if model_name and all(player.model.name != model_name for player in players.values()):
        find_models([model_name])
        raise InputError(
            f"The model {model_name} plays none of the tasks of the protocol {plan.protocol.name}."
        )
    return players
