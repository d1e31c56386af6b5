"""`sigma`, quasi-likelihood deviances, and the warnings of a perfect fit."""

import warnings

import numpy as np
import pytest

import pyrstats as rs
from tests.support.reference import assert_close, load_fixture, load_r_data

EXPECTED = load_fixture("models/dispersion")
CARS = load_r_data("mtcars")
RESPONSES = {
    "binomial": "am",
    "poisson": "carb",
    "quasipoisson": "carb",
    "Gamma": "mpg",
    "gaussian": "mpg",
}


@pytest.mark.parametrize("family", RESPONSES)
def test_sigma_of_a_glm_equals_r(family):
    fit = rs.glm(f"{RESPONSES[family]} ~ wt", family, CARS)
    assert_close(rs.sigma(fit), EXPECTED["sigma"][family])


def test_sigma_of_several_responses_equals_r():
    fit = rs.lm("cbind(mpg, hp) ~ wt", CARS)
    assert_close(rs.sigma(fit)[["mpg", "hp"]], EXPECTED["sigma"]["mlm"])
    assert rs.df_residual(fit) == 30


@pytest.mark.parametrize("variance", EXPECTED["quasi"])
def test_quasi_fit_with_a_zero_response_equals_r(variance):
    expected = EXPECTED["quasi"][variance]
    fit = rs.glm("y ~ x", rs.quasi(expected["link"], variance), expected["data"])
    for name in ("coefficients", "deviance", "null_deviance"):
        assert_close(getattr(fit, name), expected[name])
    assert_close(rs.residuals(fit), expected["residuals"])
    assert_close(rs.sigma(fit), expected["sigma"])


def fit_with_residual_ratio(ratio):
    """Return an lm whose residual sum of squares is `ratio` times that of its fitted values."""
    noise = rs.lm("qsec ~ wt + hp", CARS).residuals
    scale = np.sqrt(ratio * (CARS["wt"] ** 2).sum() / (noise**2).sum())
    return rs.lm("y ~ wt + hp", CARS.assign(y=CARS["wt"] + scale * noise))


SELECTION_FUNCTIONS = {
    "step": lambda fit: rs.step(fit, trace=0),
    "step_pvalue": lambda fit: rs.step_pvalue(fit, trace=0),
    "drop1": rs.drop1,
    "add1": lambda fit: rs.add1(fit, "drat"),
    "anova": rs.anova,
}


@pytest.mark.parametrize("name", SELECTION_FUNCTIONS)
def test_selection_warns_below_the_residual_ratio_at_which_r_does(name):
    with pytest.warns(UserWarning, match="on an essentially perfect fit"):
        SELECTION_FUNCTIONS[name](fit_with_residual_ratio(0.8e-10))
    with warnings.catch_warnings(action="error"):
        SELECTION_FUNCTIONS[name](fit_with_residual_ratio(1.3e-10))


@pytest.mark.parametrize("function", [rs.summary, rs.vcov, rs.confint, rs.vif, rs.tidy])
def test_standard_errors_of_a_perfect_fit_warn(function):
    with pytest.warns(UserWarning, match="essentially perfect fit: summary"):
        function(fit_with_residual_ratio(0))
    with warnings.catch_warnings(action="error"):
        function(fit_with_residual_ratio(1e-26))
