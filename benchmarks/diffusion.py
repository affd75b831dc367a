"""Full diffusion fits against hddm-wfpt with SciPy: the same data, priors and starting points.

    python benchmarks/diffusion.py [PEOPLE]

The peer is no dependency of Trialrig. This file runs itself again, as the peer, in a scratch environment:

    uv run --no-project --isolated --with hddm-wfpt --with scipy python benchmarks/diffusion.py peer

hddm-wfpt has no censoring, so the data have no deadline. Both sides get one core.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time

import numpy as np

TRIALS = 240
# err, n_st, n_sz, use_adaptive, simps_err
INTEGRATION = {
    "HDDM's default integration": (1e-4, 2, 2, 1, 1e-3),
    "finer integration": (1e-6, 4, 4, 1, 1e-4),
}
PEER = ["uv", "run", "-q", "--no-project", "--isolated", "--with", "hddm-wfpt", "--with", "scipy", "python"]


def peer() -> None:
    """Reads the problem from standard input, and prints each way's modes, time and log densities."""
    from hddm_wfpt import wfpt
    from scipy.optimize import minimize
    from scipy.special import expit

    problem = json.load(sys.stdin)
    low, span = np.array(problem["links"]).T
    linear, square, softplus = np.array(problem["densities"]).T

    def arguments(u):
        a, ter, zr, v_threat, v_neutral, sv, sz, st = np.where(span > 0, low + span * expit(u), u)
        room = 1 - np.sqrt((2 * zr - 1) ** 2 * (1 - 0.05**2) + 0.05**2)
        return [(v, sv, a, zr, sz * room, ter, 2 * st * ter) for v in (-v_threat, v_neutral)]

    def cost(u, responses, integration):
        loglik = sum(
            wfpt.wiener_like(x, *p, *integration) for x, p in zip(responses, arguments(u), strict=True)
        )
        return min(-loglik - ((linear + square * u) * u + softplus * np.logaddexp(0, u)).sum(), 1e4)

    people = [[np.array(x) for x in person] for person in problem["responses"]]
    results = {}
    for name, integration in INTEGRATION.items():
        began, modes = time.process_time(), []
        for responses, starts in zip(people, problem["starts"], strict=True):
            found = [minimize(cost, start, args=(responses, integration), method="SLSQP") for start in starts]
            modes.append(min(found, key=lambda result: result.fun).x.tolist())
        results[name] = {"cpu_s": time.process_time() - began, "modes": modes}
    for name, integration in (INTEGRATION | {"exact": (1e-12, 12, 12, 1, 1e-9)}).items():
        results.setdefault(name, {})["log_densities"] = [
            np.log(wfpt.full_pdf(x, *p, *integration))
            for responses, u in zip(people, problem["truths"], strict=True)
            for part, p in zip(responses, arguments(np.array(u)), strict=True)
            for x in part
        ]
    print(json.dumps(results))


def main(people: int) -> None:
    import pandas as pd
    import psutil

    from trialrig.analysis.fitting.dataset import Dataset
    from trialrig.analysis.fitting.estimation import fit_models
    from trialrig.analysis.fitting.likelihood import Likelihood
    from trialrig.analysis.models.catalogue import families, find_models
    from trialrig.analysis.models.words.diffusion import NoState, Trial

    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])
    (model,) = find_models(["words.ddm"])
    priors, rng = list(model.free.values()), np.random.default_rng(1)
    truths = model.centre() + 0.3 * rng.normal(size=(people, len(priors)))
    stimulus = np.tile(np.repeat([0, 1], TRIALS // 2), people)
    parameters = model.parameters(model.natural(np.repeat(truths, TRIALS, axis=0)))
    wiener = model.learner.predict(parameters, NoState(), Trial(None, stimulus, 1e6))
    response = wiener.sample(rng)
    columns = {"stimulus": stimulus, "choice": 1.0 * (response > 0), "rt": np.abs(response)}
    trials = pd.DataFrame({"participant": np.repeat(np.arange(people), TRIALS), **columns})
    dataset = Dataset.of(trials, families()["words"])

    began = time.process_time()
    fit_models([model], Dataset.of(trials[:TRIALS], families()["words"]), "map")
    compile_s, began = time.process_time() - began, time.process_time()
    (fit,) = fit_models([model], dataset, "map")
    ours_s = time.process_time() - began

    starts = [
        [prior.unbounded(start[name]) for name, prior in model.free.items()]
        for start in model.learner.starts(model, dataset)
    ]
    problem = {
        "responses": response.reshape(people, 2, -1).tolist(),
        "starts": np.transpose(starts, (2, 0, 1)).tolist(),
        "truths": truths.tolist(),
        "links": [prior.link()[:2] for prior in priors],
        "densities": [(each.linear, each.square, each.softplus) for each in (p.density() for p in priors)],
    }
    done = subprocess.run(
        [*PEER, __file__, "peer"], input=json.dumps(problem), stdout=-1, text=True, check=True
    )
    results = json.loads(done.stdout)
    exact = np.array(results.pop("exact")["log_densities"])

    def row(name: str, cpu_s: float, modes: np.ndarray, log_densities: np.ndarray) -> None:
        joint = Likelihood(model, dataset).over(np.arange(people))(modes[None])[0][0]
        joint = joint + sum(prior.log_density(modes[:, index])[0] for index, prior in enumerate(priors))
        error, short = np.abs(log_densities - exact).mean(), fit.log_joint - joint
        figures = f"{1000 * cpu_s / people:.0f} | {cpu_s / ours_s:.1f} | {error:.0e}"
        print(f"| {name} | {figures} | {np.median(short):.4f}, {short.max():.4f} |")

    print(
        f"{people} people x {TRIALS} trials, 8 parameters, MAP, on {platform.processor() or platform.machine()}."
    )
    print(f"Compiling, once: {compile_s:.1f} s.\n")
    print(
        "| | CPU ms a person | times ours | mean error of log density | log joint below ours: median, worst |"
    )
    print("|---|---|---|---|---|")
    row("Trialrig, with standard errors", ours_s, fit.u, wiener.log_density(response))
    for name, result in results.items():
        row(
            f"hddm-wfpt, {name}",
            result["cpu_s"],
            np.array(result["modes"]),
            np.array(result["log_densities"]),
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["peer"]:
        peer()
    else:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["TRIALRIG_CACHE"] = cache
            main(int(sys.argv[1]) if sys.argv[1:] else 12)
