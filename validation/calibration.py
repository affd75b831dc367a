"""How often the 90 % intervals of a hierarchical fit hold the truth, over simulated studies.

    python validation/calibration.py [STUDIES]

Each study draws its group parameters from the priors, and 16 people play the reversal protocol. Of 100 studies,
a right sampler covers each parameter in 82 to 97, and the exit status is 1 otherwise. It takes a few minutes.
"""

import sys

import numpy as np
from scipy import stats

from trialrig.analysis.fitting.estimation import fit_models
from trialrig.analysis.fitting.likelihood import Likelihood
from trialrig.analysis.hierarchy.design import Design
from trialrig.analysis.hierarchy.sampling import pilot, sample
from trialrig.analysis.models.catalogue import find_models
from trialrig.analysis.results import prepare
from trialrig.launcher.recovering import play
from trialrig.launcher.sessions import open_protocol

PEOPLE, DRAWS = 16, 250
(MODEL,) = find_models(["reversal.two-rates-sticky"])


def covered(seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    means = np.array([prior.sample(rng, 1)[0] for prior in MODEL.free.values()])
    spreads = np.abs(rng.normal(size=len(means)))
    people = means + spreads * rng.normal(size=(PEOPLE, len(means)))
    data, _ = prepare(play(open_protocol("reversal"), MODEL, people, rng), [MODEL])
    posterior, starts = pilot(
        Likelihood(MODEL, data), Design.of(data.series), *fit_models([MODEL], data, "map"), seed
    )
    parts = posterior.parts(np.concatenate(sample(posterior, starts, DRAWS, seed + 1).x))
    low, high = np.quantile(
        np.column_stack([parts.coefficients[:, 0], parts.spreads, parts.u[:, 0]]), [0.05, 0.95], axis=0
    )
    true = np.concatenate([means, spreads, people[0]])
    return (low < true) & (true < high)


def main(studies: str = "100") -> int:
    counts = np.sum([covered(seed) for seed in range(int(studies))], axis=0).reshape(3, -1)
    print(f"| Covered, of {studies} | {' | '.join(MODEL.free)} |\n|---|{'---|' * len(MODEL.free)}")
    for name, row in zip(("group mean", "spread", "first participant"), counts, strict=True):
        print(f"| {name} | {' | '.join(map(str, row))} |")
    low, high = stats.binom.interval(0.99, int(studies), 0.9)
    return int(counts.min() < low or counts.max() > high)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
