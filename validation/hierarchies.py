"""A hierarchical fit of each family to a small simulated study: whether it converges, and holds the truth.

    python validation/hierarchies.py [MODEL ...]

The exit status is 1 if a fit has not converged, or if its 95 % intervals hold under 85 % of people's true values.
It takes ten CPU minutes. `words.ddm` takes longer than all the others together, and runs only if named.
"""

import sys
import time

import numpy as np

from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.results import Options, fit_family
from trialrig.launcher.recovering import play
from trialrig.launcher.sessions import open_protocol

PEOPLE = 12
MODELS = (
    "volatile.hgf3",
    "wheel.bayes-shared-bias",
    "social.belief-split-mean-trait-initial",
    "social.rw-asymmetric-start-bias",
    "spaceship.beta-sticky",
    "avoidance.beta-sticky-loss",
    "words.sdt",
)


def check(name: str) -> bool:
    (model,), rng = find_models([name]), np.random.default_rng(0)
    true = model.centre() + model.scatter(rng, PEOPLE)
    shared = np.isin(list(model.free), model.shared)
    true[:, shared] = model.centre()[shared]
    protocol = open_protocol("volatile-eeg" if model.family == "volatile" else model.family)
    trials, began = play(protocol, model, true, rng), time.process_time()
    results = fit_family(trials, [model], Options("hierarchical", recovery=False))
    seconds, fit = time.process_time() - began, results.table("hierarchical").iloc[0]
    # A shared parameter is no person's own, and would count once for each of them.
    people = results.table("estimates").query("parameter not in @model.shared")
    values = model.natural(true)
    truth = np.array([values[row.parameter][int(row.participant)] for row in people.itertuples()])
    held = ((people["low_95"] < truth) & (truth < people["high_95"])).mean()
    means = results.table("group_estimates").set_index("variable")
    missed = [
        f"{parameter} ({means['estimate'][f'mean_{parameter}']:.3g} for {value:.3g})"
        for parameter, value in model.natural(model.centre()).items()
        if not means["low_95"][f"mean_{parameter}"] < value < means["high_95"][f"mean_{parameter}"]
    ]
    cells = [
        name,
        "yes" if fit["converged"] else "**no**",
        f"{fit['max_r_hat']:.3f}",
        f"{fit['min_ess']:.0f}",
    ]
    cells += [fit["divergences"], ", ".join(missed) or "none", f"{100 * held:.0f} %", f"{seconds:.0f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    return bool(fit["converged"] and held >= 0.85)


def main(*names: str) -> int:
    print("| Model | Converged | R-hat | ESS | Divergent | Means missed | People's values held | CPU s |")
    print(f"|{'---|' * 8}")
    return int(sum(not check(name) for name in names or MODELS) > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
