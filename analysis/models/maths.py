"""The functions that a model may use. They take floats, NumPy arrays and CasADi symbols alike.

A model must not use `if`, `and`, `or`, `math` or `numpy` on its values: use `where` and these.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

# A float in simulation, an array over people for trajectories, a symbol while a kernel is traced.
Number = Any
Fields = TypeVar("Fields", bound=tuple[Any, ...])


def _is_symbol(value: Number) -> bool:
    return type(value).__name__ == "SX"


def _either(on_numbers: Callable[..., Number], casadi_name: str) -> Callable[..., Number]:
    @functools.wraps(on_numbers)
    def function(*values: Number) -> Number:
        for value in values:
            if _is_symbol(value):
                import casadi

                return getattr(casadi, casadi_name)(*values)
        return on_numbers(*values)

    return function


def _pick(condition: Number, if_true: Number, if_false: Number) -> Number:
    if isinstance(condition, np.ndarray):
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


exp = _either(np.exp, "exp")
log = _either(np.log, "log")
log1p = _either(np.log1p, "log1p")
sqrt = _either(np.sqrt, "sqrt")
maximum = _either(np.maximum, "fmax")
minimum = _either(np.minimum, "fmin")
where = _either(_pick, "if_else")


def where_each(condition: Number, if_true: Fields, if_false: Fields) -> Fields:
    """`where` over the fields of two named tuples."""
    return type(if_true)(
        *(where(condition, one, other) for one, other in zip(if_true, if_false, strict=True))
    )


def softplus(x: Number) -> Number:
    # Built from abs and max, it would have a wrong slope at 0, where first trials sit.
    positive = x > 0
    return where(positive, x, 0.0) + log1p(exp(where(positive, -x, x)))


def sigmoid(x: Number) -> Number:
    positive = x > 0
    small = exp(where(positive, -x, x))
    return where(positive, 1.0, small) / (1 + small)
