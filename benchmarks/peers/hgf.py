"""MAP fits of the three-level binary HGF by pyhgf 0.3. hgf.py runs this in the peer's own environment."""

import json
import sys
import time

# pyhgf sets a flag that speeds up its gradients, and must come before JAX.
from pyhgf.model import Network  # isort: skip
from pyhgf.rshgf import Network as RustNetwork  # isort: skip
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.optimize import minimize as minimize_in_jax
from scipy.optimize import minimize

jax.config.update("jax_enable_x64", True)
problem = json.load(sys.stdin)
inputs, choices, starts, means, sds = (
    np.array(problem[key]) for key in ("inputs", "choices", "starts", "means", "sds")
)


def trajectory(kind, xp, u, shown):
    # These options give the update equations of Mathys et al. (2011), which Trialrig has.
    network = kind(volatility_updates="standard", mean_field_updates=True, precision_clipping_value=1e-12)
    network = network.add_nodes(kind="binary-state")
    network = network.add_nodes(value_children=0, mean=0.0, precision=10.0, tonic_volatility=u[0])
    network = network.add_nodes(volatility_children=1, mean=1.0, precision=1.0, tonic_volatility=u[1])
    return xp.asarray(network.input_data(input_data=shown).node_trajectories[1]["expected_mean"])


def cost(u, shown, chosen, kind=Network, xp=jnp):
    logit = xp.exp(u[2]) * trajectory(kind, xp, u, shown)
    prior = (0.5 * ((u - means) / sds) ** 2 + np.log(sds * np.sqrt(2 * np.pi))).sum()
    total = xp.logaddexp(0, (1 - 2 * chosen) * logit).sum() + prior
    return xp.where(xp.isfinite(total), total, 1e10)


with_gradient = jax.jit(jax.value_and_grad(cost))
all_at_once = jax.jit(
    jax.vmap(lambda u, *data: minimize_in_jax(cost, u, data, method="BFGS").fun, (None, 0, 0))
)


def by_scipy(start):
    def objective(u, *data):
        value, gradient = with_gradient(u, *data)
        return float(value), np.nan_to_num(np.asarray(gradient))

    options = {"method": "L-BFGS-B", "jac": True, "options": {"ftol": 1e-8}}
    return [minimize(objective, start, data, **options).fun for data in zip(inputs, choices, strict=True)]


def by_rust(start):
    people = zip(inputs.tolist(), choices, strict=True)
    options = {"method": "L-BFGS-B", "options": {"ftol": 1e-8}}
    return [minimize(cost, start, (*data, RustNetwork, np), **options).fun for data in people]


WAYS = {
    "jitted gradient with SciPy's L-BFGS-B": by_scipy,
    "JAX's BFGS, vectorised over people": lambda start: np.asarray(all_at_once(start, inputs, choices)),
    "Rust backend with SciPy's L-BFGS-B": by_rust,
}
results = {}
for name, way in WAYS.items():
    seconds = []
    for _ in range(2):
        began = time.process_time()
        costs = way(starts)
        seconds.append(time.process_time() - began)
    results[name] = {
        "s": seconds[1],
        "compile_s": max(seconds[0] - seconds[1], 0),
        "log_joint": [-float(c) for c in costs],
    }
print(json.dumps(results))
