"""The shipped tasks. Each folder holds `rules.py` with one `Task` and `drawing.py` with one `Drawing`."""

import functools
import hashlib
import importlib
import pkgutil
from pathlib import Path
from typing import Any

from trialrig.experiments.task import Task


def task_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]


@functools.cache
def find_class(task: str, part: str, base: type) -> Any:
    """The subclass of `base` that a task's module `part` defines."""
    module = importlib.import_module(f"{__name__}.{task}.{part}")
    (found,) = (
        member
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
    )
    return found


def find_task(task: str) -> type[Task[Any, Any, Any]]:
    rules: type[Task[Any, Any, Any]] = find_class(task, "rules", Task)
    return rules


@functools.cache
def source_hash(task: str) -> str:
    """SHA-256 of a task's code, whatever its line endings."""
    files = sorted((Path(__file__).parent / task).glob("*.py"))
    return hashlib.sha256("".join(file.read_text(encoding="utf-8") for file in files).encode()).hexdigest()
