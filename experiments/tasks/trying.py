"""Goes through a lab's own task with no window or device, so that a slip in it cannot end a real session."""

import ast
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pydantic_core

from trialrig.config.errors import unknown
from trialrig.experiments.engine.actions import Adjust, Ask, Choice, Choose, Rating, Show
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.shocks.actions import Earn, Prepare, ShockNow
from trialrig.experiments.task import Log, Row, Task
from trialrig.experiments.tasks import find_class
from trialrig.experiments.tasks.own import explain, own_source
from trialrig.stimulus.drawing import Drawing
from trialrig.stimulus.pictures import Place

# What any other action gives cannot be made up, so a trial is followed only as far as that.
_FOLLOWED = (Show, Choose, Adjust, Ask, Earn, Prepare, ShockNow)
_MAX_ACTIONS_IN_A_TRIAL = 200


class _Slip(Exception):
    pass


def tried_schedule(task: Task[Any, Any, Any], rng: np.random.Generator) -> Sequence[Row]:
    """The task's schedule. Raises ValueError for a slip."""
    file = task.settings.task.partition("#")[0]
    _check_yields(file, own_source(task.settings.task))
    look = find_class(task.settings.task, "drawing", Drawing)
    try:
        rows = [_as_journaled(task, row) for row in task.schedule(rng)]
        drawing, state = look(task.settings, rows), task.State()
        spare = type(task)(task.settings, task.context)
        for row in rows:
            _try_trial(spare, drawing, state, row, rng)
    except _Slip as slip:
        lines = explain(slip, file).partition(f": {_Slip.__name__}")[0]
        raise ValueError(f"{lines}: {slip}") from None
    except Exception as failure:
        raise ValueError(explain(failure, file)) from None
    return rows


def _check_yields(file: str, source: bytes) -> None:
    names = {action.__name__ for action in _FOLLOWED}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Expr(ast.Call(ast.Name(name))) if name in names:
                raise ValueError(
                    f"{file}, line {node.lineno}: {name} does nothing without `yield` before it."
                )


def _as_journaled(task: Task[Any, Any, Any], row: object) -> Row:
    """With plain values in place of NumPy's, which `rng` gives."""
    if not isinstance(row, Row):
        raise _Slip(f"`schedule` should give a Row for each trial, not a {type(row).__name__}.")
    return task.Row.model_validate(pydantic_core.to_jsonable_python(row, fallback=_plain))


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise _Slip(f"a Row holds numbers, text and lists, and cannot hold a {type(value).__name__}.")


def _try_trial(
    task: Task[Any, Any, Any], drawing: Drawing, state: Any, row: Row, rng: np.random.Generator
) -> None:
    log, result = Log(), None
    trial = task.trial(state, row, log)
    for _ in range(_MAX_ACTIONS_IN_A_TRIAL):
        try:
            action = trial.send(result)
        except StopIteration:
            break
        if hasattr(action, "perform") and not isinstance(action, _FOLLOWED):
            break
        try:
            result = _try_action(task, drawing, action, rng)
        except Exception as failure:
            # Thrown from the `yield`, it gains that line.
            trial.throw(failure)
    for name in log.keys() - task.columns.keys():
        raise _Slip(f"`log` holds what no table would show: {unknown('column', name, task.columns)}")
    _check_plain("`log`", log)
    state.model_dump(mode="json")


def _try_action(task: Task[Any, Any, Any], drawing: Drawing, action: Any, rng: np.random.Generator) -> Any:
    """Lay out the action's screens, and make up a result."""
    if not isinstance(action, _FOLLOWED):
        raise _Slip(f"a trial yields actions, such as Show, not a {type(action).__name__}.")
    if isinstance(action, Ask):
        return action.unattended
    if not isinstance(action, Show | Choose | Adjust):
        return None
    _check_plain("a screen's values", action.values)
    for marker in (action.marker, *getattr(action, "press_markers", {}).values()):
        if marker and marker not in task.markers:
            raise _Slip(unknown("marker", marker, task.markers))
    if isinstance(action, Show):
        if action.tone and action.tone not in drawing.tones:
            raise _Slip(unknown("tone", action.tone, drawing.tones))
        _lay_out(Screen(drawing, action.screen, action.values, action.animated))
        return None
    missed = action.timeout_s is not None and rng.random() < 0.3
    if isinstance(action, Adjust):
        moves = [] if missed else [action.move(action.start, response) for response in action.responses]
        for value in (action.start, *moves):
            _lay_out(Screen(drawing, action.screen, {**action.values, "value": value}))
        return Rating(value, not missed, 0.5 if action.confirm and not missed else None)
    _lay_out(Screen(drawing, action.screen, action.values))
    response = list(action.options)[rng.integers(len(action.options))]
    if action.until_timeout:
        _lay_out(Screen(drawing, action.until_timeout, {**action.values, "response": response}))
    return None if missed else Choice(response, action.options[response], 0.5)


def _lay_out(screen: Screen) -> None:
    if not hasattr(screen.drawing, screen.name):
        raise _Slip(f"{type(screen.drawing).__name__} has no method for the screen '{screen.name}'.")
    places = screen.layout(0.0)
    if type(places) not in (list, tuple) or not all(isinstance(place, Place) for place in places):
        raise _Slip(f"the screen '{screen.name}' should return a list of Place.")


def _check_plain(what: str, values: Any) -> None:
    for name, value in values.items():
        try:
            json.dumps(value)
        except TypeError:
            raise _Slip(
                f"'{name}' in {what} cannot be saved as a {type(value).__name__}. Use int(), float() or str()."
            ) from None
