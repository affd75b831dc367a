import casadi
import numpy as np
import pytest
from scipy import integrate, special, stats

from trialrig.analysis.fitting import routines
from trialrig.analysis.models import maths, priors
from trialrig.analysis.models.distributions import BetaResponse

EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 1e-310, 2.0**-1022, 1e308, -1.0, 1.0, 1e-17, -1e-17]


@pytest.mark.parametrize("name", ["exp", "log", "log1p"])
def test_routines_match_numpy_to_the_last_digits_and_at_the_edges(name):
    x = np.array(
        [
            *EDGES,
            709.7,
            709.8,
            -708.5,
            -745.0,
            -746.0,
            *np.linspace(-40, 40, 801),
            *np.logspace(-300, 300, 601),
        ]
    )
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    np.testing.assert_allclose([getattr(routines, name)(v) for v in x], expected, rtol=1e-15, atol=5e-324)


@pytest.mark.parametrize(("name", "reference"), [("erf", special.erf), ("sin", np.sin), ("cos", np.cos)])
def test_bounded_routines(name, reference):
    x = np.array([np.nan, 0, 1e-300, 1e5, *np.linspace(-30, 30, 1201)])
    np.testing.assert_allclose([getattr(routines, name)(v) for v in x], reference(x), rtol=0, atol=1e-14)


def test_special_functions_match_scipy():
    sizes = np.logspace(-8, 4, 100)
    t, df = np.meshgrid([*-sizes, 0, *sizes], np.logspace(-2, 4, 40))
    np.testing.assert_allclose(maths.student_t_cdf(t, df), stats.t.cdf(t, df), rtol=0, atol=1e-8)
    np.testing.assert_allclose(maths.lgamma(sizes), special.gammaln(sizes), rtol=1e-14, atol=1e-12)
    np.testing.assert_allclose(maths.normal_cdf(t), stats.norm.cdf(t), rtol=0, atol=1e-15)


@pytest.mark.parametrize(("t", "df"), [(0, 3), (1e-10, 0.2), (-1.3, 2), (4, 60), (900, 0.1)])
def test_the_t_distribution_has_the_right_slopes(t, df):
    x = casadi.SX.sym("x", 2)
    slopes = casadi.Function("f", [x], [casadi.gradient(maths.student_t_cdf(x[0], x[1]), x)])([t, df])
    in_df = (stats.t.cdf(t, df + 1e-6) - stats.t.cdf(t, df - 1e-6)) / 2e-6
    np.testing.assert_allclose(slopes.full().ravel(), [stats.t.pdf(t, df), in_df], atol=1e-7)


def test_power_has_a_finite_gradient_at_zero():
    x = casadi.SX.sym("x", 2)
    power = maths.power(x[0], x[1])
    function = casadi.Function("f", [x], [casadi.vertcat(power, casadi.gradient(power, x))])
    assert function([0, 0.5]).full().ravel().tolist() == [0, 0, 0]
    np.testing.assert_allclose(function([4, 0.5]).full().ravel(), [2, 0.25, 2 * np.log(4)])


def test_the_beta_response():
    response = BetaResponse(np.full(4000, 0.3), 10.0)
    assert response.log_density(0.4)[0] == pytest.approx(stats.beta.logpdf(0.4, 3, 7))
    assert stats.kstest(response.sample(np.random.default_rng(0)), stats.beta(3, 7).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("prior", "cdf"),
    [
        (priors.Normal(mean=-4, sd=3), stats.norm(-4, 3).cdf),
        (priors.LogNormal(mean=1, sd=0.5), stats.lognorm(0.5, scale=np.e).cdf),
        (
            priors.LogitNormal(mean=1, sd=2, low=1, high=3),
            lambda v: stats.norm(1, 2).cdf(special.logit((v - 1) / 2)),
        ),
        (priors.Gamma(shape=4.82, rate=0.88), stats.gamma(4.82, scale=1 / 0.88).cdf),
        (priors.Beta(a=2, b=5, low=-1, high=3), stats.beta(2, 5, -1, 4).cdf),
        (priors.LogUniform(low=0.1, high=50), stats.loguniform(0.1, 50).cdf),
    ],
)
def test_a_prior_is_the_distribution_that_it_names(prior, cdf):
    u = np.array([-1.0, 0.3, 2.0])
    values, slopes = prior.natural(u)
    masses = [integrate.quad(lambda x: np.exp(prior.log_density(np.array(x))[0]), -40, end)[0] for end in u]
    np.testing.assert_allclose(masses, cdf(values), atol=1e-8)
    np.testing.assert_allclose(prior.unbounded(values), u)
    for function, slope in ((prior.natural, slopes), (prior.log_density, prior.log_density(u)[1])):
        np.testing.assert_allclose((function(u + 1e-6)[0] - function(u - 1e-6)[0]) / 2e-6, slope, atol=1e-7)
    assert prior.log_density(np.array(prior.mode()))[1] == pytest.approx(0, abs=1e-12)
    assert stats.kstest(prior.natural(prior.sample(np.random.default_rng(0), 2000))[0], cdf).pvalue > 0.001
