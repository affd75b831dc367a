"""Finds models by name, with the settings that a lab gave them."""

import contextlib
import functools
import importlib
import math
import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from trialrig.analysis import models as package
from trialrig.analysis.models.model import SPREAD_PRIORS, SPREADS, Family, Model
from trialrig.analysis.models.priors import PRIORS, Prior
from trialrig.config.errors import InputError, unknown

# By family: its options, values for its parameters, and priors for them.
ModelSettings = Mapping[str, Mapping[str, Any]]


# By name, the models that a lab's own files have added to families.
OWN_MODELS: dict[str, Model] = {}


class SettingError(InputError):
    """`path` is the setting's family and key, so that a protocol can name the line."""

    def __init__(self, path: tuple[str, ...], problem: str) -> None:
        super().__init__(f"Model setting {'.'.join(path)}: {problem}")
        self.path, self.problem = path, problem


@functools.cache
def families() -> dict[str, Family]:
    modules = (
        importlib.import_module(f"{package.__name__}.{found.name}")
        for found in pkgutil.iter_modules(package.__path__)
    )
    return {module.FAMILY.name: module.FAMILY for module in modules if hasattr(module, "FAMILY")}


def find_models(names: Iterable[str], settings: ModelSettings | None = None) -> list[Model]:
    """A name is `family.variant`, or `family` for all of its variants."""
    settings = settings or {}
    for family in settings.keys() - families().keys():
        raise SettingError((family,), unknown("family", family, families()))
    found: dict[str, Model] = {}
    for name in names:
        family = name.partition(".")[0]
        if family not in families():
            raise InputError(f"'{name}' has an {unknown('model family', family, families())}")
        variants = {model.name: model for model in _variants(family, settings.get(family, {}))}
        if name != family and name not in variants:
            raise InputError(f"That is an {unknown('model', name, variants)}")
        found |= variants if name == family else {name: variants[name]}
    return list(found.values())


def _variants(name: str, given: Mapping[str, Any]) -> list[Model]:
    family = families()[name]
    choices = {**family.options, "spread_prior": SPREAD_PRIORS}
    options = {key: given.get(key, allowed[0]) for key, allowed in choices.items()}
    for key, value in options.items():
        if value not in choices[key]:
            raise SettingError((name, key), unknown("value", str(value), choices[key]))
    variants = [*family.variants(options), *(model for model in OWN_MODELS.values() if model.family == name)]
    known = dict.fromkeys(parameter for model in variants for parameter in (*model.free, *model.fixed))
    spreads = [*SPREADS, *(f"{kind}_{parameter}" for kind in SPREADS for parameter in known)]
    # In the order given: a set's order differs between processes, and the cache would see other models.
    for key in (key for key in given if key not in options):
        if key not in known and key not in spreads:
            offered = spreads if "spread_" in key else [*options, *known, *SPREADS]
            raise SettingError((name, key), unknown("setting", key, offered))
        value = _parse((name, key), given[key])
        if key in known:
            if not isinstance(value, float) and all(key not in model.free for model in variants):
                raise SettingError((name, key), "is fixed in every model, so it takes a number and no prior.")
            variants = [_with(model, key, value) for model in variants]
        elif isinstance(value, float) and value >= 0:
            variants = [replace(model, spreads={**model.spreads, key: value}) for model in variants]
        else:
            raise SettingError((name, key), "should be a number from 0 up: the scale of the spread's prior.")
    spread_prior = options.pop("spread_prior")
    notices = [text for key, text in family.unless_chosen.items() if key not in given]
    return [replace(model, options=options, notices=notices, spread_prior=spread_prior) for model in variants]


def _parse(path: tuple[str, ...], given: Any) -> float | Prior:
    if not isinstance(given, dict):
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(number := float(given)):
                return number
        raise SettingError(path, f"should be a number or a prior, not '{given}'.")
    if (kind := str(given.get("kind"))) not in PRIORS:
        raise SettingError(path, unknown("kind of prior", kind, PRIORS))
    try:
        return PRIORS[kind].model_validate(given)
    except ValidationError as failure:
        first = failure.errors()[0]
        raise SettingError((*path, *map(str, first["loc"])), first["msg"]) from None


def _with(model: Model, key: str, value: float | Prior) -> Model:
    """A number fixes a parameter. A prior replaces that of a free one."""
    if not isinstance(value, float):
        return replace(model, free={**model.free, key: value}) if key in model.free else model
    if key not in model.free and key not in model.fixed:
        return model
    free = {name: prior for name, prior in model.free.items() if name != key}
    return replace(model, free=free, fixed={**model.fixed, key: value})
