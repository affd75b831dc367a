"""The shipped tasks. Each folder holds `rules.py` with one `Task` and `drawing.py` with one `Drawing`."""

import functools
import hashlib
import importlib
import pkgutil
from pathlib import Path
from typing import Any

from trialrig.config.errors import InputError
from trialrig.experiments.task import Task
from trialrig.experiments.tasks.own import own_hash, own_module


def task_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]


@functools.cache
def find_class(task: str, part: str, base: type) -> Any:
    """The subclass of `base` that a task's module `part` defines."""
    module = own_module(task) if own_hash(task) else importlib.import_module(f"{__name__}.{task}.{part}")
    found = [
        member
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
    ]
    if len(found) != 1:
        raise InputError(
            f"{task.partition('#')[0]} should define one subclass of {base.__name__}, not {len(found)}."
        )
    return found[0]


def find_task(task: str) -> type[Task[Any, Any, Any]]:
    rules: type[Task[Any, Any, Any]] = find_class(task, "rules", Task)
    return rules


@functools.cache
def source_hash(task: str) -> str:
    """SHA-256 of a task's code."""
    if digest := own_hash(task):
        return digest
    files = sorted((Path(__file__).parent / task).glob("*.py"))
    return hashlib.sha256("".join(file.read_text(encoding="utf-8") for file in files).encode()).hexdigest()
