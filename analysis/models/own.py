"""A lab's own models: one Python file that sets `MODELS`, for a shipped family, or a `FAMILY` of its own.

A file is run only when it is named on the command line or in a call, never because a study mentions it.
"""

import functools
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from trialrig.analysis.models.catalogue import OWN_MODELS, families, find_models
from trialrig.analysis.models.model import Model
from trialrig.config.errors import InputError, unknown
from trialrig.experiments.tasks.own import explain


def with_own_models(names: Iterable[str]) -> list[str]:
    """These names, with each file's replaced by those of its models, which can then be found."""
    found: list[str] = []
    for name in map(str, names):
        if not name.endswith(".py"):
            found.append(name)
            continue
        try:
            found += _load(name, Path(name).read_bytes())
        except OSError as failure:
            raise InputError(f"Cannot read {name}: {failure.strerror}.") from None
    return found


@functools.lru_cache(maxsize=1)
def _load(file: str, source: bytes) -> list[str]:
    module = sys.modules["trialrig_own_model"] = ModuleType("trialrig_own_model")
    try:
        exec(compile(source, file, "exec"), vars(module))
        models = list(getattr(module, "MODELS", ()))
        if family := getattr(module, "FAMILY", None):
            if type(families().get(family.name, family)).__module__ != module.__name__:
                raise InputError(f"there is already a family '{family.name}'. Give yours another name.")
            families()[family.name] = family
            models += find_models([family.name])
        if not models:
            raise InputError("it should set MODELS, a list of Model, or FAMILY.")
        for model in models:
            _check(model)
        for model in getattr(module, "MODELS", ()):
            if model.name not in OWN_MODELS and model.name in [m.name for m in find_models([model.family])]:
                raise InputError(f"there is already a model {model.name}. Give yours another name.")
            OWN_MODELS[model.name] = model
        for model in models:
            _check_nesting(model, {other.name: other for other in find_models([model.family])})
    except InputError as failure:
        raise InputError(f"{file}: {failure}") from None
    except Exception as failure:
        raise InputError(explain(failure, file)) from None
    return [model.name for model in models]


def _check_nesting(model: Model, known: Mapping[str, Model], outer: Sequence[str] = ()) -> None:
    if model.name in outer:
        raise InputError(f"{model.name} nests itself, by way of {outer[-1]}.")
    for name in model.nests:
        if name not in known:
            raise InputError(f"{model.name} nests an {unknown('model', name, known)}")
        for lacking in set(model.learner.Parameters._fields) - set(known[name].learner.Parameters._fields):
            raise InputError(f"{model.name} cannot start from {name}, whose learner has no '{lacking}'.")
        _check_nesting(known[name], known, [*outer, model.name])


def _check(model: Model) -> None:
    """Catch now what would otherwise fail deep inside a fit, or quietly give NaN."""
    if not re.fullmatch(r"[\w-]+\.[\w-]+", model.name, re.ASCII):
        raise InputError(
            f"a model's name should be family.variant in letters, digits and -, not '{model.name}'."
        )
    find_models([model.family])
    family, learner = families()[model.family], model.learner
    sources = {model.tied.get(name, name) for name in learner.Parameters._fields}
    for name in sources - {*model.free, *model.fixed}:
        raise InputError(f"{model.name} gives '{name}' neither a prior nor a fixed value.")
    for name in model.free.keys() - sources:
        raise InputError(f"{model.name} has a prior for '{name}', which is not among its Parameters.")
    for name in set(model.shared) - model.free.keys():
        raise InputError(f"{model.name} shares an {unknown('parameter', name, model.free)}")
    with np.errstate(all="ignore"):
        fields = family.encode({role.name: np.ones(1) for role in family.roles})
    for name in {"response", "learned", *learner.Trial._fields} - fields.keys():
        raise InputError(f"the trials of {family.name} have no '{name}'. They have: {', '.join(fields)}.")
    if learner.is_a_labs_own():
        _check_equations(model, fields)


def _check_equations(model: Model, fields: Mapping[str, Any]) -> None:
    from trialrig.analysis.fitting.dataset import MASKS
    from trialrig.analysis.fitting.tracing import trace

    learner = model.learner
    advice = "Use where, exp and the other functions of trialrig.analysis.models.maths."
    try:
        traced = trace(learner)
    except Exception as failure:
        if "truth value" not in str(failure):
            raise
        raise TypeError(f"a model cannot use if, and, or, min or max. {advice}").with_traceback(
            failure.__traceback__
        ) from None
    place = len(MASKS) + 1 + learner.Trial._fields.index("response")
    if place in traced.backward.sparsity_jac("data", "next_total").get_col():
        raise InputError(
            f"{model.name} reads trial.response in predict, and so knows what it should predict."
        )
    # The math module turns a symbol into NaN without a word, so the traced form is held against numbers.
    p = model.parameters(model.natural(model.centre()))
    trial = learner.Trial(*(float(np.ravel(fields[name])[0]) for name in learner.Trial._fields))
    inputs = {"parameters": np.array(p, float), "data": [1, 1, 1, trial.response, *trial]}
    with np.errstate(all="ignore"):
        state = learner.start(p)
        plain = [
            learner.predict(p, state, trial).log_density(trial.response),
            *learner.update(p, state, trial),
        ]
        learner.quantities(p, state, trial)
    symbolic = np.append(
        traced.backward(**inputs)["next_total"].full(), traced.forward(**inputs)["next_state"].full()
    )
    if (np.isnan(symbolic) & np.isfinite(np.array(plain, float))).any():
        raise InputError(
            f"{model.name} comes to NaN when it is traced, as the math module makes it. {advice}"
        )
