"""A lab's own task: one Python file beside its protocol.

The file is copied to this computer's data folder under its hash, and the step is named `file.py#hash`. So
every process, and a resume after the file was edited, runs the code that the session began with.
"""

import functools
import hashlib
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

from trialrig.config.errors import InputError
from trialrig.config.folders import data_folder
from trialrig.experiments.study.files import write_whole

_NAME = re.compile(r"([^/\\#]+\.py)#([0-9a-f]{64})")


def adopt(file: Path) -> str:
    """Keep a copy of a task's file, and return the name by which to find it."""
    try:
        source = file.read_bytes()
    except OSError as failure:
        raise InputError(f"cannot read {file}: {failure.strerror}.") from None
    digest = hashlib.sha256(source).hexdigest()
    write_whole(_copy(digest), source)
    return f"{file.name}#{digest}"


def own_hash(task: str) -> str | None:
    """None for a shipped task."""
    return match[2] if (match := _NAME.fullmatch(task)) else None


def own_source(task: str) -> bytes:
    name, digest = task.split("#")
    if not _copy(digest).exists():
        raise InputError(f"This computer lacks the version of {name} that the session began with.")
    return _copy(digest).read_bytes()


@functools.cache
def own_module(task: str) -> ModuleType:
    (name, digest), source = task.split("#"), own_source(task)
    module = sys.modules[f"trialrig_task_{digest}"] = ModuleType(f"trialrig_task_{digest}")
    try:
        exec(compile(source, name, "exec"), vars(module))
    except Exception as failure:
        raise InputError(explain(failure, name)) from None
    return module


def explain(failure: Exception, name: str) -> str:
    """An error in a lab's code, with the line of its own file that led to it."""
    lines = [frame.lineno for frame in traceback.extract_tb(failure.__traceback__) if frame.filename == name]
    line = failure.lineno if isinstance(failure, SyntaxError) else lines[-1] if lines else None
    return f"{name}{f', line {line}' if line else ''}: {type(failure).__name__}: {failure}"


def _copy(digest: str) -> Path:
    return data_folder() / "tasks" / f"{digest}.py"
