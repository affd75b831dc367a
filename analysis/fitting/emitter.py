"""Prints a traced learner as a numba function that handles a block of people side by side.

All of a trial's values lie in one scratch array at constant offsets, people innermost. LLVM can then
prove that nothing overlaps, and turns each loop over the lanes into vector instructions.
"""

from itertools import accumulate
from typing import Any

import casadi

from trialrig.analysis.fitting.tracing import Traced
from trialrig.config.errors import InputError

LANES = 24

_OPERATIONS = {
    casadi.OP_ASSIGN: "{0}",
    casadi.OP_ADD: "{0} + {1}",
    casadi.OP_SUB: "{0} - {1}",
    casadi.OP_MUL: "{0} * {1}",
    casadi.OP_DIV: "{0} / {1}",
    casadi.OP_NEG: "-{0}",
    casadi.OP_SQ: "{0} * {0}",
    casadi.OP_TWICE: "2.0 * {0}",
    casadi.OP_INV: "1.0 / {0}",
    casadi.OP_SQRT: "sqrt({0})",
    casadi.OP_EXP: "exp({0})",
    casadi.OP_LOG: "log({0})",
    casadi.OP_LOG1P: "log1p({0})",
    casadi.OP_ERF: "erf({0})",
    casadi.OP_SIN: "sin({0})",
    casadi.OP_COS: "cos({0})",
    casadi.OP_POW: "exp({1} * log({0}))",
    casadi.OP_CONSTPOW: "exp({1} * log({0}))",
    casadi.OP_FABS: "abs({0})",
    casadi.OP_SIGN: "float64({0} > 0.0) - float64({0} < 0.0)",
    casadi.OP_FMAX: "pick({0} > {1}, {0}, {1})",
    casadi.OP_FMIN: "pick({0} < {1}, {0}, {1})",
    casadi.OP_LT: "float64({0} < {1})",
    casadi.OP_LE: "float64({0} <= {1})",
    casadi.OP_EQ: "float64({0} == {1})",
    casadi.OP_NE: "float64({0} != {1})",
    casadi.OP_NOT: "float64({0} == 0.0)",
    casadi.OP_AND: "float64(({0} != 0.0) & ({1} != 0.0))",
    casadi.OP_OR: "float64(({0} != 0.0) | ({1} != 0.0))",
    casadi.OP_IF_ELSE_ZERO: "pick({0} != 0.0, {1}, 0.0)",
}

_TEMPLATE = """\
from math import inf, nan, sqrt

import numpy as np
from numba import float64, njit

from trialrig.analysis.fitting.routines import OPTIONS, cos, erf, exp, log, log1p, pick, sin


@njit("void(f8[:, :, ::1], f8[:, ::1], i8[::1], f8[:, :, ::1])", cache=True, **OPTIONS)
def kernel(parameters, data, bounds, results):
    s = np.empty({size})
    tape = np.empty(((bounds[1:] - bounds[:-1]).max(), {n_state}))
    for block in range(parameters.shape[0]):
        first, count = bounds[block], bounds[block + 1] - bounds[block]
        for point in range(parameters.shape[1]):
            for i in range({size}):
                s[i] = 0.0
            for i in range({n_parameters}):
                s[{parameters} + i] = parameters[block, point, i]
            for t in range(count):
                for i in range({n_data}):
                    s[{data} + i] = data[first + t, i]
                for i in range({n_state}):
                    tape[t, i] = s[{state} + i]
                for lane in range({lanes}):
{forward}
            for t in range(count - 1, -1, -1):
                for i in range({n_data}):
                    s[{data} + i] = data[first + t, i]
                for i in range({n_state}):
                    s[{state} + i] = tape[t, i]
                for lane in range({lanes}):
{backward}
            for i in range({lanes} + {n_parameters}):
                results[block, point, i] = s[{total} + i]
"""


def emit(traced: Traced) -> str:
    """Source of `kernel`, which fills `results[block, point]` with the log likelihood and its gradient."""
    # The total and the gradient lie side by side, as they do in the results.
    names = ("parameters", "data", "state", "adjoint", "total", "gradient")
    sizes = [traced.backward.numel_in(name) * LANES for name in names]
    offsets = dict(zip(names, accumulate([0, *sizes]), strict=False))
    return _TEMPLATE.format(
        lanes=LANES,
        size=sum(sizes),
        forward=_body(traced.forward, offsets),
        backward=_body(traced.backward, offsets),
        **offsets,
        **{f"n_{name}": size for name, size in zip(names, sizes, strict=True)},
    )


def _body(function: Any, offsets: dict[str, int]) -> str:
    lines, stores = [], []
    # CasADi reuses its registers. Fresh names spare numba the work of telling their uses apart.
    held: dict[int, str] = {}
    for index in range(function.n_instructions()):
        operation = function.instruction_id(index)
        sources, targets = function.instruction_input(index), function.instruction_output(index)
        if operation == casadi.OP_OUTPUT:
            offset = offsets[function.name_out(targets[0]).removeprefix("next_")] + targets[1] * LANES
            stores.append(f"s[{offset} + lane] = {held[sources[0]]}")
            continue
        if operation == casadi.OP_CONST:
            held[targets[0]] = f"({function.instruction_constant(index)!r})"
            continue
        if operation == casadi.OP_INPUT:
            value = f"s[{offsets[function.name_in(sources[0])] + sources[1] * LANES} + lane]"
        elif operation in _OPERATIONS:
            value = _OPERATIONS[operation].format(*(held[source] for source in sources))
        else:
            name = next(
                name for name in dir(casadi) if name.startswith("OP_") and getattr(casadi, name) == operation
            )
            raise InputError(f"A model uses {name}, which kernels lack. Use the functions of models.maths.")
        held[targets[0]] = f"v{index}"
        lines.append(f"v{index} = {value}")
    # Outputs overwrite inputs, so they are stored last.
    return "\n".join(" " * 20 + line for line in lines + stores)
