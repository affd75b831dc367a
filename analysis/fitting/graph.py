"""A traced learner as one graph of operations, in which what two passes share is the same node."""

from typing import Any, NamedTuple

import casadi

# Where a value lies in the kernel's memory: the name of a region, and an index into it.
Place = tuple[str, int]

_SLOW = {casadi.OP_INV, casadi.OP_SQRT, casadi.OP_POW, casadi.OP_CONSTPOW}
_SLOW |= {casadi.OP_EXP, casadi.OP_LOG, casadi.OP_LOG1P, casadi.OP_ERF, casadi.OP_SIN, casadi.OP_COS}

# CasADi spells a choice as the sum of two masked values. This operation of ours is the choice itself.
PICK = -1


class Node(NamedTuple):
    """`detail` is an input's place, or a constant's text."""

    operation: int
    sources: tuple[int, ...] = ()
    detail: Any = None


class Graph:
    """Nodes are numbered so that each follows its sources."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._numbers: dict[Node, int] = {}
        # The nodes that depend on the parameters alone, and so hold for every trial.
        self.steady: set[int] = set()

    def read(self, function: Any) -> dict[Place, int]:
        """Add a CasADi function's instructions. Return the node that each of its outputs stores."""
        stores: dict[Place, int] = {}
        registers: dict[int, int] = {}
        for index in range(function.n_instructions()):
            operation = function.instruction_id(index)
            sources, targets = function.instruction_input(index), function.instruction_output(index)
            if operation == casadi.OP_OUTPUT:
                stores[function.name_out(targets[0]).removeprefix("next_"), targets[1]] = registers[
                    sources[0]
                ]
                continue
            if operation == casadi.OP_CONST:
                node = Node(operation, detail=repr(function.instruction_constant(index)))
            elif operation == casadi.OP_INPUT:
                node = Node(operation, detail=(function.name_in(sources[0]), sources[1]))
            else:
                node = Node(operation, tuple(registers[source] for source in sources))
            # A gradient divides by the same few values many times, and division is slow.
            if operation == casadi.OP_DIV:
                node = Node(
                    casadi.OP_MUL, (node.sources[0], self._add(Node(casadi.OP_INV, node.sources[1:])))
                )
            registers[targets[0]] = self._add(self._as_pick(node) or node)
        return stores

    def needed(self, stores: dict[Place, int], known: set[int]) -> list[int]:
        """In order, the nodes that these stores take, going no further back than those that are known."""
        wanted = set(stores.values())
        for number in range(len(self.nodes) - 1, -1, -1):
            if number in wanted and number not in known:
                wanted.update(self.nodes[number].sources)
        return sorted(wanted)

    def slow(self) -> set[int]:
        """The nodes that cost more to work out again than to load."""
        return {number for number, node in enumerate(self.nodes) if node.operation in _SLOW}

    def _as_pick(self, node: Node) -> Node | None:
        terms = [self.nodes[source] for source in node.sources]
        if node.operation == casadi.OP_ADD and all(
            term.operation == casadi.OP_IF_ELSE_ZERO for term in terms
        ):
            for one, other in (terms, terms[::-1]):
                if self.nodes[other.sources[0]] == Node(casadi.OP_NOT, one.sources[:1]):
                    return Node(PICK, (*one.sources, other.sources[1]))
        return None

    def _add(self, node: Node) -> int:
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            varies = node.operation == casadi.OP_INPUT and node.detail[0] != "parameters"
            if not varies and self.steady.issuperset(node.sources):
                self.steady.add(len(self.nodes))
            self.nodes.append(node)
        return self._numbers[node]
