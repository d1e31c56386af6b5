import math
import pickle
from decimal import Decimal

import numpy as np
import pytest

from pyrstats import Gamma, binomial, gaussian, make_link, negative_binomial, poisson, power, quasi
from pyrstats.families import as_family, validate_family_response
from pyrstats.families.distributions import compute_gamma_loglik
from tests.support.reference import load_fixture


@pytest.mark.parametrize("name", load_fixture("models/families")["links"])
def test_links_equal_r_up_to_their_clipping_limits(name):
    expected, family = load_fixture("models/families")["links"][name], quasi(link=make_link(name))
    np.testing.assert_allclose(family.linkinv(expected["eta"]), expected["linkinv"], rtol=1e-13)
    np.testing.assert_allclose(family.mu_eta(expected["eta"]), expected["mu_eta"], rtol=1e-13)
    np.testing.assert_allclose(
        family.linkfun(expected["mu"]), expected["linkfun"], rtol=1e-12, atol=1e-16
    )


@pytest.mark.parametrize(
    "family",
    [gaussian(), binomial(), poisson(), Gamma(), quasi("log", "mu^3"), negative_binomial(2)],
)
def test_the_deviance_is_the_integral_that_the_variance_defines(family):
    y, mu, step = np.array([0.2, 0.7]), np.array([0.5, 0.4]), 1e-6
    derivative = (family.dev_resids(y, mu + step) - family.dev_resids(y, mu - step)) / (2 * step)
    np.testing.assert_allclose(derivative, -2 * (y - mu) / family.variance(mu), rtol=1e-7)
    np.testing.assert_allclose(family.dev_resids(y, y), 0, atol=1e-15)


def test_as_family_accepts_a_name_function_or_instance():
    assert as_family("poisson") == as_family(poisson) == as_family(poisson("log"))
    assert as_family("inverse_gaussian").family == "inverse.gaussian"
    with pytest.raises(ValueError, match=r"family must be one of.*'poison'"):
        as_family("poison")
    with pytest.raises(ValueError, match=r"link must be one of.*'logist'"):
        binomial("logist")


def test_power_link_round_trips_through_pickle():
    family = pickle.loads(pickle.dumps(quasi(power(1 / 3), "mu")))
    assert str(family) == "\nFamily: quasi \nLink function: mu^0.333 \n"
    assert family.linkinv(2) == pytest.approx(8, rel=1e-14)


def test_counts_become_proportions_and_weights():
    response = validate_family_response(binomial(), [[0, 0], [1, 3], [2, 2]], np.array([1.0, 2, 3]))
    assert response.y.tolist() == [0, 0.25, 0.5]
    assert response.weights.tolist() == [0, 8, 12]


def test_every_level_but_the_first_is_a_success():
    response = validate_family_response(binomial(), [0, 1, 2], levels=["a", "b", "c"])
    assert response.y.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        (binomial(), [0, 2], "0 <= y <= 1.*has 2"),
        (binomial(), [[1, -1]], "cannot be negative"),
        (poisson(), [1, -3], "negative values.*has -3"),
        (poisson(), [[1, 2]], "2 columns"),
        (Gamma(), [1, 0], "non-positive"),
    ],
)
def test_invalid_response_is_rejected(family, y, message):
    with pytest.raises(ValueError, match=message):
        validate_family_response(family, y)


@pytest.mark.parametrize("shape", [2, 999, 1001, 10**4])
def test_gamma_log_likelihood_equals_exact_factorial_formula(shape):
    # At y = mu = 1, the density for an integer shape k is k^k e^-k / (k - 1)!.
    expected = (Decimal(shape) ** shape / math.factorial(shape - 1)).ln() - shape
    ones = np.ones(1)
    assert compute_gamma_loglik(ones, ones, ones, 1 / shape) == pytest.approx(
        float(expected), abs=1e-11
    )


def test_gamma_log_likelihood_tends_to_normal_for_small_dispersion():
    y, dispersion = np.array([2.0, 5.0]), 1e-16
    expected = -np.log(2 * np.pi * dispersion * y**2).sum() / 2
    assert compute_gamma_loglik(y, y, np.ones(2), 2 * dispersion) == pytest.approx(
        expected, rel=1e-13
    )
