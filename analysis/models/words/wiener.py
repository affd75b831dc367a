"""The full diffusion model's distribution of a choice and its time (Ratcliff and Rouder, 1998).

A response is one number: the time in seconds, positive at the upper boundary, negative at the lower one,
and 0 for a time-out. The noise has an SD of 1. Variation in drift is integrated exactly, and variation in
start and non-decision time by Gauss-Legendre quadrature.
"""

import math
from typing import NamedTuple

import numpy as np

from trialrig.analysis.models.maths import Number, cos, exp, log, maximum, sin, sqrt, where
from trialrig.analysis.models.priors import Array

NO_DEADLINE_S = 1e6
# Keeps the logarithm and its slope finite for a response that is faster than the model allows.
FLOOR = 1e-250


def gauss_nodes(count: int) -> tuple[Array, Array]:
    """Positions from 0 to 1, and weights that sum to 1."""
    positions, weights = np.polynomial.legendre.leggauss(count)
    return (positions + 1) / 2, weights / 2


class Piece:
    """The integrals over decision time from which densities and probabilities at a time T are put together."""

    # The density of a response at T.
    AT = 0.0
    # The chance of a response after T, from decisions that only some non-decision times carry past it,
    RAMP = 1.0
    # and from decisions that are so slow that all do.
    TAIL = 2.0


class Nodes(NamedTuple):
    piece: Array
    position: Array
    weight: Array


def _nodes(*counts: tuple[float, int]) -> Nodes:
    parts = [(np.full(count, piece), *gauss_nodes(count)) for piece, count in counts]
    piece, position, weight = map(np.concatenate, zip(*parts, strict=True))
    # Squaring crowds the nodes at short decision times, where the density rises steeply.
    power = np.where(piece == Piece.TAIL, 1, 2)
    return Nodes(piece, position**power, weight * power * position ** (power - 1))


DENSITY = _nodes((Piece.AT, 9))
# Exact where non-decision time does not vary.
DENSITY_AT_ONE_TIME = _nodes((Piece.AT, 1))
# Past a deadline the density only falls, which takes fewer nodes than a stretch that holds its peak.
PAST_DEADLINE = _nodes((Piece.RAMP, 5), (Piece.TAIL, 16))
PAST_ANY_TIME = _nodes((Piece.RAMP, 11), (Piece.TAIL, 40))

_STARTS = list(zip(*(part.tolist() for part in gauss_nodes(6)), strict=True))
# Decision times as multiples of a squared. Nothing ends before the first, and e^-20 of it after the last.
_EARLIEST, _LATEST = 1e-4, 4.0
_SAMPLING_GRID = np.linspace(math.log(_EARLIEST / 100), math.log(_LATEST), 201)
_DRIFTS = np.polynomial.hermite_e.hermegauss(48)


class Wiener(NamedTuple):
    """`zr` and its range `sz` are shares of the boundary separation `a`. `st` is the range of `ter`."""

    a: Number
    v: Number
    zr: Number
    ter: Number
    sv: Number
    sz: Number
    st: Number
    deadline: Number = NO_DEADLINE_S

    def node(self, upper: Number, time: Number, piece: Number, position: Number) -> Number:
        """The integrand of one `Piece` at one boundary, at a position from 0 to 1 along the piece."""
        longest = time - (self.ter - 0.5 * self.st)
        # Non-decision times beyond the response time itself are left out of the integral. The corner where
        # that begins is rounded off, over decision times too short to matter, or fits would settle on it.
        corner = self.st / (1 + 500 * self.st / (self.a * self.a)) + 1e-12
        into = self.st + corner - longest
        rounded = self.st - maximum(into, 0.0) ** 2 * (0.25 / corner)
        span = maximum(where(into < 2 * corner, rounded, longest), 0.0)
        share = where(into > 0, span * (1 / (self.st + 1e-12)), 1.0)
        within = longest - span * (1 - position)
        weight = where(piece == Piece.AT, share, span * (1 - share * (1 - position)))
        # The tail is spaced evenly in log time.
        first = maximum(longest, _EARLIEST * self.a * self.a)
        width = log(1 + _LATEST * self.a * self.a / first)
        beyond = first * exp(width * position)
        t = where(piece == Piece.TAIL, beyond, within)
        weight = where(piece == Piece.TAIL, beyond * width, where(t > 1e-9, weight, 0.0))
        t = maximum(t, 1e-9)
        starts = (
            share * self._passage(upper, t, self.zr + self.sz * (place - 0.5)) for place, share in _STARTS
        )
        return weight * sum(starts)

    def _passage(self, upper: Number, t: Number, z: Number) -> Number:
        """Density of first reaching a boundary at decision time `t` from `z` (Navarro and Fuss, 2009)."""
        w, v = where(upper > 0.5, 1 - z, z), where(upper > 0.5, -self.v, self.v)
        u, inverse_u = t * (1 / (self.a * self.a)), self.a * self.a / t
        # Five images of the start for short times, three sines for long ones: 1e-10 at the switch.
        near, far = exp(-2 * inverse_u * (1 - w)), exp(-2 * inverse_u * (1 + w))
        images = (
            w + near * (w - 2) + far * (w + 2) + near * far * (near * near * (w - 4) + far * far * (w + 4))
        )
        short = images * (inverse_u * sqrt(inverse_u * (0.5 / math.pi)))
        decay, cosine = exp(-0.5 * math.pi**2 * u), where(upper > 0.5, -cos(math.pi * z), cos(math.pi * z))
        sines = 1 + 4 * cosine * decay**3 + (12 * cosine * cosine - 3) * decay**8
        long = math.pi * sin(math.pi * z) * sines * decay
        shrink, distance = 1 / (1 + self.sv * self.sv * t), self.a * w
        drifting = 0.5 * shrink * (distance * (self.sv * self.sv * distance - 2 * v) - v * v * t)
        growth = exp(drifting - where(u < 0.5, 0.5 * inverse_u * w * w, 0.0))
        return where(u < 0.5, short, long) * growth * (sqrt(shrink) * (1 / (self.a * self.a)))

    def integrate(self, upper: Number, time: Number, nodes: Nodes) -> Number:
        piece, position, weight = (self._leading(part, upper, time) for part in nodes)
        return (weight * self.node(upper, time, piece, position)).sum(axis=0)

    def _leading(self, values: Array, *others: Number) -> Array:
        """These values along a new first axis, before those of the parameters."""
        return values.reshape(-1, *[1] * max(map(np.ndim, (*self, *others))))

    def log_density(self, response: Number) -> Number:
        """A time-out is censored: it scores the chance that no response has come by the deadline."""
        value = self.integrate(1.0 * (response > 0), np.abs(response), DENSITY)
        if np.any(response == 0):
            late = sum(self.integrate(upper, self.deadline, PAST_DEADLINE) for upper in (0.0, 1.0))
            value = np.where(response == 0, late, value)
        return np.log(value + FLOOR)

    def mean(self) -> Number:
        """The chance of ending at the upper boundary, given unlimited time."""
        scaled = 2 * self.a * (self.v + self.sv * self._leading(_DRIFTS[0]))
        scaled = np.clip(np.where(scaled == 0, 1e-12, scaled), -700, 700)
        starts = (share * np.expm1(-scaled * (self.zr + self.sz * (place - 0.5))) for place, share in _STARTS)
        return (sum(starts) / np.expm1(-scaled) * self._leading(_DRIFTS[1])).sum(axis=0) / _DRIFTS[1].sum()

    def sample(self, rng: np.random.Generator) -> Number:
        """Draws a start and a non-decision time, and inverts the distribution of what is left."""
        start, delay, cell, within = rng.random((4, *np.broadcast(*self).shape))
        step, count = _SAMPLING_GRID[1] - _SAMPLING_GRID[0], len(_SAMPLING_GRID)
        t = self.a * self.a * self._leading(np.tile(np.exp(_SAMPLING_GRID), 2))
        upper = self._leading(np.repeat([0.0, 1.0], count))
        masses = np.cumsum(t * self._passage(upper, t, self.zr + self.sz * (start - 0.5)), axis=0)
        side, index = np.divmod((masses[:-1] < cell * masses[-1]).sum(axis=0), count)
        decision = self.a * self.a * np.exp(_SAMPLING_GRID[index] + step * (within - 0.5))
        rt = decision + self.ter + self.st * (delay - 0.5)
        return np.where(rt < self.deadline, (2 * side - 1) * rt, 0.0)
