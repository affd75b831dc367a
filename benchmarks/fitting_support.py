"""What the benchmarks of model fitting share."""

import atexit
import os
import platform
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from trialrig.analysis.fitting.dataset import Dataset
from trialrig.analysis.models.model import Model
from trialrig.analysis.results import prepare
from trialrig.launcher.recovering import play
from trialrig.launcher.sessions import open_protocol


def cold_cache() -> None:
    """Kernels are compiled anew. The code that all models share is not: it compiles once, on first use."""
    os.environ["TRIALRIG_CACHE"] = tempfile.mkdtemp(prefix="trialrig-benchmark-")
    atexit.register(shutil.rmtree, os.environ["TRIALRIG_CACHE"], ignore_errors=True)


def cpu_s(work):
    """The CPU time of all threads, and the result."""
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def processor() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text(encoding="utf-8") if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vectors = ", AVX-512" if "avx512f" in text else ""
    return f"{name[1] if name else platform.processor()}{vectors}, {os.cpu_count()} cores"


def simulated(protocol: str, model: Model, people: int) -> Dataset:
    rng = np.random.default_rng(1)
    true = model.centre() + model.scatter(rng, people)
    return prepare(play(open_protocol(protocol), model, true, rng), [model])[0]
