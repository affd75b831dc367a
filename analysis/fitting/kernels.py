"""Compiles a learner's kernel on first use, and keeps it on disk."""

import functools
import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from trialrig.analysis.fitting.emitter import emit
from trialrig.analysis.fitting.tracing import trace
from trialrig.analysis.models.model import Learner
from trialrig.config.folders import cache_folder
from trialrig.experiments.study.files import write_whole


@functools.cache
def kernel_for(learner: Learner) -> ModuleType:
    """The module with `kernel` and the sizes of its memory."""
    source = emit(trace(learner)).encode()
    # Numba checks its cache against the kernel's own file alone, so the routines go into the name.
    routines = Path(__file__).with_name("routines.py").read_bytes()
    name = f"trialrig_kernel_{hashlib.sha256(source + routines).hexdigest()[:20]}"
    if name not in sys.modules:
        file = cache_folder() / "kernels" / f"{name}.py"
        write_whole(file, source)
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]
