"""The Wiener distribution against textbook formulae and a random walk."""

import numpy as np
import pytest
from scipy import integrate, stats

from trialrig.analysis.models.words.wiener import Wiener

FULL = Wiener(a=1.4, v=1.2, zr=0.45, ter=0.4, sv=1.1, sz=0.3, st=0.25)


def sine_series(t, a, v, z):
    """Feller's density at the lower boundary, with far more terms than are needed."""
    k = np.arange(1, 400)[:, None]
    series = (k * np.exp(-((k * np.pi / a) ** 2) * t / 2) * np.sin(k * np.pi * z)).sum(axis=0)
    return np.pi / a**2 * np.exp(-v * a * z - v**2 * t / 2) * series


@pytest.mark.parametrize(("a", "v", "zr"), [(1, 0, 0.5), (2.2, -1.5, 0.3), (0.7, 3, 0.85)])
def test_the_plain_density_is_the_long_series_on_both_sides_of_the_switch(a, v, zr):
    t = a * a * np.array([0.03, 0.1, 0.499, 0.501, 1, 6])
    wiener = Wiener(a, v, zr, 0.3, 0.0, 0.0, 0.0)
    assert wiener.log_density(-0.3 - t) == pytest.approx(np.log(sine_series(t, a, v, zr)), abs=1e-8)
    assert wiener.log_density(0.3 + t) == pytest.approx(np.log(sine_series(t, a, -v, 1 - zr)), abs=1e-8)


@pytest.mark.parametrize("rt", [0.36, 0.5, 0.55, 0.9, 4.0])
def test_the_full_density_is_the_triple_integral_for_fast_and_slow_responses(rt):
    drifts, shares = np.polynomial.hermite_e.hermegauss(40)
    starts = FULL.zr + FULL.sz * ((np.arange(60) + 0.5) / 60 - 0.5)

    def at(ter):
        densities = sine_series(rt - ter, FULL.a, FULL.v + FULL.sv * drifts[:, None], starts)
        return densities.mean(axis=1) @ shares / shares.sum() / FULL.st

    expected = integrate.quad(at, 0.275, min(0.525, rt - 0.002))[0]
    assert FULL.log_density(-rt) == pytest.approx(np.log(expected), abs=2e-3)


@pytest.mark.parametrize("deadline", [0.5, 1.0, 2.5])
def test_responses_and_time_outs_share_all_of_the_probability(deadline):
    wiener, times = FULL._replace(deadline=deadline), np.linspace(0.27, deadline, 2001)
    answered = sum(integrate.simpson(np.exp(wiener.log_density(side * times)), x=times) for side in (1, -1))
    assert np.exp(wiener.log_density(0.0)) == pytest.approx(1 - answered, rel=2e-3)


def test_samples_and_the_mean_are_those_of_a_random_walk():
    rng, count, step_s = np.random.default_rng(1), 6000, 1e-3
    drift = rng.normal(FULL.v, FULL.sv, count)
    position = FULL.a * (FULL.zr + FULL.sz * rng.uniform(-0.5, 0.5, count))
    time, going = FULL.ter + FULL.st * rng.uniform(-0.5, 0.5, count), np.arange(count)
    # A walk in steps overshoots by this much on average (Siegmund's correction).
    inset = 0.5826 * step_s**0.5
    while going.size:
        position[going] += drift[going] * step_s + step_s**0.5 * rng.normal(size=going.size)
        time[going] += step_s
        going = going[(position[going] > inset) & (position[going] < FULL.a - inset)]
    walked = np.where(position > FULL.a / 2, time, -time)
    drawn = FULL._replace(v=np.full(count, FULL.v)).sample(rng)
    assert stats.ks_2samp(walked, drawn).pvalue > 0.01
    assert FULL.mean() == pytest.approx((walked > 0).mean(), abs=0.015)
    cut = FULL._replace(v=np.full(count, FULL.v), deadline=0.9).sample(rng)
    assert (cut == 0).mean() == pytest.approx((abs(walked) > 0.9).mean(), abs=0.025)
