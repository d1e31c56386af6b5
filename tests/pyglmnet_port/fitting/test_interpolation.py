"""Interpolation on a path whose lambdas span many orders of magnitude."""

from pyglmnet_port import coef, glmnet
from tests.support.reference import assert_close, load_fixture, load_r_data

SWISS = load_r_data("swiss")


def test_interpolated_coefficients_equal_r():
    expected = load_fixture("glmnet/wide_grid")
    fit = glmnet("Fertility ~ .", data=SWISS, lambda_=expected["grid"])
    assert_close(coef(fit, s=expected["s"]), expected["coef"], 1e-10)


def test_huge_first_lambda_does_not_reduce_precision():
    fit = glmnet("Fertility ~ .", data=SWISS, lambda_=[1e20, 2, 1])
    assert_close(coef(fit, s=1.5), coef(fit).iloc[:, 1:].mean(axis=1), 1e-13)
