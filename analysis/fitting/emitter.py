"""Prints a traced learner as a numba function that handles a block of people side by side.

All of a trial's values lie in one scratch array at constant offsets, people innermost. LLVM can then
prove that nothing overlaps, and turns each loop over the lanes into vector instructions.
"""

from itertools import accumulate

import casadi

from trialrig.analysis.fitting.graph import PICK, Graph, Place
from trialrig.analysis.fitting.lanes import LANES
from trialrig.analysis.fitting.tracing import Traced
from trialrig.config.errors import InputError

_OPERATIONS = {
    casadi.OP_ASSIGN: "{0}",
    casadi.OP_ADD: "{0} + {1}",
    casadi.OP_SUB: "{0} - {1}",
    casadi.OP_MUL: "{0} * {1}",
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
    PICK: "pick({0} != 0.0, {1}, {2})",
}

_TEMPLATE = """\
from math import inf, nan, sqrt

from numba import cfunc, float64

from trialrig.analysis.fitting.routines import OPTIONS, copy, cos, erf, exp, log, log1p, pick, sin

SCRATCH_SIZE, TAPE_WIDTH = {size}, {width}


@cfunc("void(CPointer(f8), CPointer(f8), i8, CPointer(f8))", cache=True, **OPTIONS)
def kernel(s, data, count, tape):
    for i in range({total}, {size}):
        s[i] = 0.0
    for lane in range({lanes}):
{once}
    for t in range(count):
        copy(s, {data}, data, t * {n_data}, {n_data})
        copy(tape, t * {width}, s, {state}, {n_state})
        for lane in range({lanes}):
{forward}
        copy(tape, t * {width} + {n_state}, s, {taped}, {n_taped})
    for t in range(count - 1, -1, -1):
        copy(s, {data}, data, t * {n_data}, {n_data})
        copy(s, {state}, tape, t * {width}, {n_state} + {n_taped})
        for lane in range({lanes}):
{backward}
        copy(tape, t * {width}, s, {total}, {lanes})
"""


def emit(traced: Traced) -> str:
    """Source of `kernel`. Its scratch array begins with the parameters, the log likelihood and its gradient.

    It leaves the log likelihood of each trial and those after it at the start of that trial's row of the tape.
    """
    graph = Graph()
    forward, backward = graph.read(traced.forward), graph.read(traced.backward)
    # Slow terms are worked out once if only the parameters enter them, or else kept from the forward pass.
    steady = graph.slow() & graph.steady
    in_forward = set(graph.needed(forward, steady))
    shared = graph.slow() & in_forward - steady
    in_backward = set(graph.needed(backward, steady | shared))
    once = _placed("steady", steady & (in_forward | in_backward))
    taped = _placed("taped", shared & in_backward)

    counts = {name: traced.backward.numel_in(name) for name in traced.backward.name_in()}
    counts |= {"steady": len(once), "taped": len(taped)}
    names = ("parameters", "total", "gradient", "data", "state", "taped", "adjoint", "steady")
    sizes = {name: counts[name] * LANES for name in names}
    offsets = dict(zip(names, accumulate([0, *sizes.values()]), strict=False))
    return _TEMPLATE.format(
        lanes=LANES,
        size=sum(sizes.values()),
        width=max(sizes["state"] + sizes["taped"], LANES),
        once=_body(graph, once, {}, offsets, 8),
        forward=_body(graph, forward | taped, once, offsets, 12),
        backward=_body(graph, backward, once | taped, offsets, 12),
        **offsets,
        **{f"n_{name}": size for name, size in sizes.items()},
    )


def _placed(region: str, nodes: set[int]) -> dict[Place, int]:
    return {(region, index): number for index, number in enumerate(sorted(nodes))}


def _body(
    graph: Graph, stores: dict[Place, int], loads: dict[Place, int], offsets: dict[str, int], indent: int
) -> str:
    def cell(place: Place) -> str:
        return f"s[{offsets[place[0]] + place[1] * LANES} + lane]"

    def name(number: int) -> str:
        node = graph.nodes[number]
        return f"({node.detail})" if node.operation == casadi.OP_CONST else f"v{number}"

    lines, loaded = [], {number: place for place, number in loads.items()}
    for number in graph.needed(stores, set(loaded)):
        operation, sources, detail = graph.nodes[number]
        if number in loaded or operation == casadi.OP_INPUT:
            lines.append(f"v{number} = {cell(loaded.get(number, detail))}")
        elif operation in _OPERATIONS:
            lines.append(f"v{number} = {_OPERATIONS[operation].format(*map(name, sources))}")
        elif operation != casadi.OP_CONST:
            lacking = next(
                key for key in dir(casadi) if key[:3] == "OP_" and getattr(casadi, key) == operation
            )
            raise InputError(
                f"A model uses {lacking}, which kernels lack. Use the functions of models.maths."
            )
    # Outputs overwrite inputs, so they are stored last.
    lines += [f"{cell(place)} = {name(number)}" for place, number in stores.items()]
    return "\n".join(" " * indent + line for line in lines or ["pass"])
