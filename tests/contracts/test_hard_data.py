"""Ill-conditioned and badly scaled data, on which cross-products lose precision."""

from fractions import Fraction

import numpy as np
import pytest

from pyglmnet_port import coxnet_deviance, cv_glmnet, glmnet
from pyleaps import cv_regsubsets, regsubsets
from pypls import pcr, plsr
from pyrstats import Gamma, Surv, gaussian, glm, inverse_gaussian, lm
from tests.support.models import (
    assert_same,
    for_each_interface,
    for_each_model,
    make_predictors,
    make_response,
)

pytestmark = pytest.mark.filterwarnings("ignore")
NEW_DATA = make_predictors(6, seed=9)
UNITS = {
    "means of 1e9": lambda x: x + np.array([1e9, 0, -1e9, 1e9]),
    "means of 1e6": lambda x: x + np.array([1e6, 0, -1e6, 1e6]),
    "1e150": lambda x: x * 2.0**496,
    "1e-150": lambda x: x * 2.0**-492,
    "both ends": lambda x: x * [2.0**496, 1, 2.0**-492, 2.0**-492],
}


@pytest.mark.parametrize("units", UNITS)
@for_each_model()
def test_fit_is_invariant_to_column_units(model, units):
    (x, y), convert = model.make_data(), UNITS[units]
    actual = model.compute_outputs(model.fit("matrix", convert(x), y), convert(NEW_DATA))
    expected = model.compute_outputs(model.fit("matrix", x, y), NEW_DATA)
    if model.kind == "survival":  # no intercept absorbs the shift
        actual[-1], expected[-1] = np.diff(actual[-1]), np.diff(expected[-1])
    assert_same(actual, expected, 1e-5)


@pytest.mark.parametrize("factor", [1e160, 1e-170])
@for_each_model()
def test_extreme_magnitudes_are_accurate_or_rejected(model, factor):
    x, y = model.make_data()
    try:
        fit = model.fit("matrix", x * factor, y)
    except ValueError:
        return
    assert_same(
        model.compute_outputs(fit, NEW_DATA * factor),
        model.compute_outputs(model.fit("matrix", x, y), NEW_DATA),
    )


@pytest.mark.parametrize("factor", [2.0**490, 2.0**-490])
@pytest.mark.parametrize(
    ("function", "settings"),
    [(cv_glmnet, {}), (cv_glmnet, {"grouped": False}), (cv_regsubsets, {})],
)
def test_errors_scale_with_response_units(function, settings, factor):
    x, folds = make_predictors(), np.arange(48) % 4
    y = make_response("numbers", x)
    unscaled, scaled = (function(x, v, foldid=folds, **settings) for v in (y, y * factor))
    np.testing.assert_allclose(scaled.cvm / factor**2, unscaled.cvm, rtol=1e-9)
    np.testing.assert_allclose(scaled.cvsd / factor**2, unscaled.cvsd, rtol=1e-9)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
@pytest.mark.parametrize("family", [gaussian, inverse_gaussian, Gamma])
def test_glm_converges_in_any_units_of_the_response(family, factor):
    x = make_predictors()
    y = np.exp(make_response("numbers", x) / 2)
    expected = glm(x, y, family(link="log"), epsilon=1e-14).coef()[1:]
    np.testing.assert_allclose(
        glm(x, y * factor, family(link="log")).coef()[1:], expected, atol=1e-3
    )


@for_each_interface
@for_each_model()
def test_one_column(model, interface):
    x, y = model.make_data(column_count=1)
    assert_same(
        model.compute_outputs(model.fit(interface, x, y), x),
        model.compute_outputs(model.fit("matrix", x.to_numpy(), y), x.to_numpy()),
    )


@for_each_model()
def test_three_rows_give_numbers_or_a_clear_error(model):
    x, y = model.make_data(row_count=3, column_count=1)
    try:
        fit = model.fit("formula", x, y)
    except ValueError as error:
        assert any(
            word in str(error) for word in ("row", "at most 3", "nothing to fit", "maxp", "maxit")
        )
    else:
        assert all(np.isfinite(output).all() for output in model.compute_outputs(fit, x))


def compute_exact_fit(x, y):
    """Return least-squares fitted values, from the normal equations in rational arithmetic."""
    rows = np.array([[Fraction(v) for v in row] for row in np.column_stack([y * 0 + 1, x, y])])
    system = rows[:, :-1].T @ rows
    for j in range(len(system)):
        pivot = system[j] / system[j, j]
        system -= np.outer(system[:, j], pivot)
        system[j] = pivot
    return (rows[:, :-1] @ system[:, -1]).astype(float)


LEAST_SQUARES = {
    "lm": lambda x, y: lm(x, y).fitted(),
    "glm": lambda x, y: glm(x, y).fitted(),
    "regsubsets": lambda x, y: regsubsets(x, y).predict(x, id=x.shape[1]),
    "refit": lambda x, y: regsubsets(x, y).refit(x.shape[1]).fitted(),
    "pcr": lambda x, y: pcr(x, y, scale=True).predict(x, ncomp=x.shape[1]),
    "plsr": lambda x, y: plsr(x, y, scale=True).predict(x, ncomp=x.shape[1]),
}


@pytest.mark.parametrize("rows", [3, 48, 2600])
@pytest.mark.parametrize("case", ["means of 1e9", "1e10", "nearly dependent", "powers"])
def test_least_squares_equals_exact_arithmetic(case, rows):
    x = make_predictors(rows, min(rows - 1, 4)).to_numpy(copy=True)
    y = make_response("numbers", x)
    if case == "means of 1e9":
        x += 1e9
    elif case == "1e10":
        x[0, 0] = 1e10
    elif case == "nearly dependent":
        x[:, 1] = x[:, 0] + 2.0**-19 * x[:, 1]
    else:
        x = (x[:, :1] + 30) ** np.arange(1, x.shape[1] + 1)
    expected = compute_exact_fit(x, y)
    tolerance = 3e-6 if case == "means of 1e9" else 1e-8  # x times a slope rounds at 1e-7
    for name, fitted in LEAST_SQUARES.items():
        np.testing.assert_allclose(fitted(x, y), expected, rtol=0, atol=tolerance, err_msg=name)


@for_each_model(lambda model: model.predict and model.name.startswith(("lm", "glm", "step", "big")))
def test_a_duplicate_column_changes_no_prediction(model):
    x, y = model.make_data()
    fit = model.fit("formula", x.assign(duplicate=x["age"]), y)
    actual = model.compute_outputs(fit, NEW_DATA.assign(duplicate=NEW_DATA["age"]))
    assert_same(actual, model.compute_outputs(model.fit("formula", x, y), NEW_DATA), 1e-6)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize("late", [False, True])
def test_cox_deviance_is_robust_to_one_outlying_prediction(ties, late):
    x = make_predictors()
    (time, status), eta = make_response("survival", x).T, x["age"].to_numpy(copy=True)
    times = [np.maximum(time - 9, 0), time] if late else [time]
    expected = coxnet_deviance(
        np.delete(eta, 3), Surv(*(np.delete(v, 3) for v in [*times, status])), cox_ties=ties
    )
    eta[3] = -1e10  # a censored row, which then has no risk
    assert coxnet_deviance(eta, Surv(*times, status), cox_ties=ties) == pytest.approx(expected)
    weights, outlier_x = 1.0 * (np.arange(48) != 3), x.copy()
    outlier_x.iloc[3] = 1e10
    settings = {"family": "cox", "weights": weights, "cox_ties": ties, "lambda_": [0.1, 0.01]}
    fits = [glmnet(rows, Surv(*times, status), thresh=1e-16, **settings) for rows in (x, outlier_x)]
    np.testing.assert_allclose(fits[1].dev_ratio, fits[0].dev_ratio, rtol=1e-6)
