"""Runs the command line as a user does."""

import contextlib
import subprocess
import sys
import time

import psutil


def trialrig(*arguments) -> tuple[float, float]:
    """The command's seconds, and the peak resident memory of all its processes in GB, read every 50 ms."""
    began_s, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "trialrig.launcher", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        with contextlib.suppress(psutil.TimeoutExpired):
            process.wait(0.05)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed.")
    return time.perf_counter() - began_s, peak / 1e9
