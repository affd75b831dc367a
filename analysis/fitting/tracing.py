"""Traces one trial of a learner with CasADi, forwards for the state and backwards for the gradient."""

from typing import Any, NamedTuple

import casadi

from trialrig.analysis.fitting.dataset import MASKS
from trialrig.analysis.models.maths import where, where_each
from trialrig.analysis.models.model import Learner


class Traced(NamedTuple):
    """CasADi functions. The names of their inputs and outputs are those of the kernel's memory."""

    forward: Any
    backward: Any


def trace(learner: Learner) -> Traced:
    parameters = casadi.SX.sym("parameters", len(learner.Parameters._fields))
    data = casadi.SX.sym("data", len(MASKS) + 1 + len(learner.Trial._fields))
    p = learner.Parameters(*casadi.vertsplit(parameters))
    restart, scored, learned, to_score, *fields = casadi.vertsplit(data)
    trial = learner.Trial(*fields)
    fresh = learner.start(p)
    state = casadi.SX.sym("state", len(fresh))
    before = where_each(restart, fresh, type(fresh)(*casadi.vertsplit(state)))
    loglik = where(scored, learner.predict(p, before, trial).log_density(to_score), 0.0)
    after = casadi.SX(casadi.vertcat(*where_each(learned, learner.update(p, before, trial), before)))

    adjoint = casadi.SX.sym("adjoint", len(fresh))
    gradient = casadi.SX.sym("gradient", parameters.numel())
    # A term that is written twice would also be differentiated twice, unless the two are merged first.
    objective = casadi.cse(casadi.SX(loglik + casadi.dot(adjoint, after)))
    slopes = casadi.gradient(objective, casadi.vertcat(state, parameters))
    earlier, gained = casadi.vertsplit(slopes, [0, len(fresh), slopes.numel()])
    total = casadi.SX.sym("total")
    inputs = {"parameters": parameters, "data": data, "state": state}
    return Traced(
        _function("forward", inputs, {"state": after}),
        _function(
            "backward",
            inputs | {"adjoint": adjoint, "gradient": gradient, "total": total},
            {"adjoint": earlier, "gradient": gradient + gained, "total": total + loglik},
        ),
    )


def _function(name: str, inputs: dict[str, Any], outputs: dict[str, Any]) -> Any:
    expressions = [casadi.densify(expression) for expression in outputs.values()]
    names_out = [f"next_{output}" for output in outputs]
    return casadi.Function(name, list(inputs.values()), expressions, list(inputs), names_out, {"cse": True})
