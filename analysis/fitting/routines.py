"""Elementary functions without branches or library calls, so that LLVM can vectorise a kernel's loop over people."""

import math
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this rounds a float to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = 0x4338000000000000
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_SMALLEST_NORMAL = 2.0**-1022
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(21, 1, -2))
_SINE_SERIES = tuple((-1) ** (power // 2) / math.factorial(power) for power in range(21, 1, -2))
_PI_HIGH, _PI_LOW = 3.1415926534682512, 1.2154201013012384e-10


def _scaled_erfc(t: Any) -> Any:
    return [math.erfc(x) * math.exp(x * x) for x in 3 * (t + 1) / (2 - t)]


# erfc(x) exp(x * x) for x from 0 to 6, as a polynomial in (2 x - 3) / (x + 3).
_ERFC_SERIES = tuple(
    float(c)
    for c in np.polynomial.chebyshev.cheb2poly(np.polynomial.chebyshev.chebinterpolate(_scaled_erfc, 17))[
        ::-1
    ]
)


def _reinterpret(source: Any, target: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), build

    return intrinsic(typer)


def _routine(function: Any) -> Any:
    return njit(forceinline=True, **OPTIONS)(function)


_bits = _reinterpret(types.float64, types.int64)
_from_bits = _reinterpret(types.int64, types.float64)


def _select(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments)

    return types.float64(types.boolean, types.float64, types.float64), build


# A conditional expression would give numba a basic block for each use, and slow its compiling.
pick = intrinsic(_select)


def _copier(typing_context: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, origin = builder.gep(arguments[0], [arguments[1]]), builder.gep(arguments[2], [arguments[3]])
        cgutils.raw_memcpy(builder, to, origin, arguments[4], 8)

    return types.void(target, types.int64, source, types.int64, types.int64), build


# A loop between two pointers, which might overlap, would move one number at a time.
copy = intrinsic(_copier)


@_routine
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Of an even number of coefficients, the highest first. Two short chains finish sooner than one long."""
    odd, even, square = coefficients[0], coefficients[1], x * x
    for index in range(2, len(coefficients), 2):
        odd, even = odd * square + coefficients[index], even * square + coefficients[index + 1]
    return odd * x + even


@_routine
def exp(x: float) -> float:
    x = -746.0 if x < -746.0 else x
    x = 710.0 if x > 710.0 else x
    rounded = x * 1.4426950408889634 + _ROUNDER
    power = rounded - _ROUNDER
    rest = x - power * _LN2_HIGH - power * _LN2_LOW
    series = _polynomial(_EXP_SERIES, rest)
    # Scaling in two halves reaches subnormals and infinity by ordinary multiplication.
    whole = _bits(rounded) - _ROUNDER_BITS
    half = _bits(power * 0.5 + _ROUNDER) - _ROUNDER_BITS
    return float(series * _from_bits((half + 1023) << 52) * _from_bits((whole - half + 1023) << 52))


@_routine
def log(x: float) -> float:
    tiny = x < _SMALLEST_NORMAL
    # The offset puts the mantissa between sqrt(1/2) and sqrt(2), where the series is shortest.
    offset = _bits(x * 2.0**54 if tiny else x) - _SQRT_HALF_BITS
    biased = ((offset + (1023 << 52)) >> 52) & 0x7FF
    power = _from_bits(biased + _ROUNDER_BITS) - _ROUNDER - (1077.0 if tiny else 1023.0)
    excess = _from_bits((offset & 0xFFFFFFFFFFFFF) + _SQRT_HALF_BITS) - 1.0
    ratio = excess / (2.0 + excess)
    square = ratio * ratio
    series = _polynomial(_ATANH_SERIES, square)
    result = power * _LN2_HIGH + (excess - ratio * (excess - series * square) + power * _LN2_LOW)
    result = result if x < math.inf else x
    result = -math.inf if x == 0.0 else result
    return float(math.nan if x < 0.0 else result)


@_routine
def log1p(x: float) -> float:
    total = 1.0 + x
    # What the addition rounded away, to first order.
    lost = (x - (total - 1.0)) / total
    return float(log(total) + (lost if abs(lost) < 1.0 else 0.0))


@_routine
def erf(x: float) -> float:
    size = 6.0 if abs(x) > 6.0 else abs(x)
    t = (2.0 * size - 3.0) / (size + 3.0)
    series = _polynomial(_ERFC_SERIES, t)
    return math.copysign(1.0 - series * exp(-size * size), x)


@_routine
def _sine(x: float, phase: float) -> float:
    """sin(x + phase pi), for x up to a million."""
    rounded = x * (1 / math.pi) + phase + _ROUNDER
    turns = rounded - _ROUNDER - phase
    rest = x - turns * _PI_HIGH - turns * _PI_LOW
    square = rest * rest
    series = _polynomial(_SINE_SERIES, square)
    # An odd number of half turns flips the sign.
    return float(_from_bits(_bits(rest + rest * square * series) ^ (_bits(rounded) << 63)))


@_routine
def sin(x: float) -> float:
    return float(_sine(x, 0.0))


@_routine
def cos(x: float) -> float:
    return float(_sine(x, 0.5))
