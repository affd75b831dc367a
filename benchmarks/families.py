"""Fits every variant of a family to simulated people, from a cold cache.

    python benchmarks/families.py [FAMILY ...]

The default is the 36 wheel models on 39 people. `all` takes every family, which needs several minutes.
"""

import sys
import time

from fitting_support import cold_cache, cpu_s, processor, simulated

from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.models.catalogue import families, find_models
from trialrig.experiments.tasks import find_task

PEOPLE = 39


def main(*names: str) -> None:
    cold_cache()
    print(f"{processor()}. {PEOPLE} people, maximum likelihood after MAP, with all starts.\n")
    print("| Family | Models | Trials each | Compiling (CPU s) | Fitting (CPU s) | Both (wall s) |")
    print("|---|---|---|---|---|---|")
    for name in families() if names == ("all",) else names or ["wheel"]:
        models, (player,) = find_models([name]), find_models([find_task(name).model])
        data = simulated("volatile-eeg" if name == "volatile" else name, player, PEOPLE)
        began = time.perf_counter()
        compile_s, _ = cpu_s(lambda models=models, data=data: [Likelihood(model, data) for model in models])
        fit_s, _ = cpu_s(lambda models=models, data=data: fit_models(models, data, "ml"))
        times = f"{compile_s:.1f} | {fit_s:.1f} | {time.perf_counter() - began:.1f}"
        print(f"| {name} | {len(models)} | {data.scored_counts.mean():.0f} | {times} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
