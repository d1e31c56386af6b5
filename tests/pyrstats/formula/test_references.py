"""Formulas that refer to tables and fits: `d$x`, `d[["x"]]` and `fitted(m)`."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyglmnet_port import glmnet
from pypls import plsr
from pyrstats import FormulaError, datasets, glm, lm, model_frame, predict, step, update

CARS = datasets.load("mtcars")
FIT = lm("mpg ~ wt + hp", CARS)
NEW = CARS[:3] * 1.1
SOURCES = [{"data": CARS}, {"env": {"d": CARS}}, {"data": CARS, "env": {"d": CARS.copy()}}]


@pytest.mark.parametrize("source", SOURCES)
def test_prediction_uses_new_data_after_saving(source):
    fit = pickle.loads(pickle.dumps(lm('d$mpg ~ poly(d$wt, 2) + factor(d[["am"]])', **source)))
    expected = lm("mpg ~ poly(wt, 2) + factor(am)", CARS)
    new = NEW.assign(am=1)
    assert fit.coef().index[-1] == 'factor(d[["am"]])1'
    pd.testing.assert_series_equal(predict(fit, new), predict(expected, new))
    assert fit.fitted().index.equals(CARS.index)


@pytest.mark.parametrize("source", SOURCES)
def test_refits_keep_the_labels(source):
    fit = lm("d$mpg ~ d$wt + d$hp + d$drat", **source)
    assert step(fit, trace=0).formula == update(fit, ". ~ . - d$drat").formula
    assert list(model_frame("d$mpg ~ d$wt", **source)) == ["d$mpg", "d$wt"]


@pytest.mark.parametrize("fit_model", [glmnet, plsr])
def test_other_models_read_members(fit_model):
    actual = fit_model("d$mpg ~ d$wt + d$hp", env={"d": CARS})
    assert_allclose(predict(actual, NEW), predict(fit_model("mpg ~ wt + hp", data=CARS), NEW))


@pytest.mark.parametrize("response", ["d$mpg", 'd[["mpg"]]'])
def test_dot_excludes_the_response(response):
    assert_allclose(lm(f"{response} ~ .", CARS).coef(), lm("mpg ~ .", CARS).coef())


@pytest.mark.parametrize("fit_model", [lm, glm])
def test_default_formula_regresses_the_first_column_on_the_others(fit_model):
    assert_allclose(fit_model(data=CARS[["mpg", "wt", "hp"]]).coef(), FIT.coef())
    with pytest.raises(TypeError, match="formula is missing"):
        fit_model()
    with pytest.raises(ValueError, match="at least 2 columns"):
        fit_model(data=CARS[["mpg"]])


def test_different_columns_of_one_name_need_qualified_names():
    fit = lm("mpg ~ wt + e$wt", CARS, env={"e": pd.DataFrame({"wt": CARS["hp"]})})
    assert_allclose(fit.coef(), FIT.coef())
    assert_allclose(predict(fit, {"wt": NEW["wt"], "e$wt": NEW["hp"]}), predict(FIT, NEW))
    with pytest.raises(FormulaError, match=r"no column 'e\$wt'"):
        predict(fit, NEW)


def test_equal_columns_of_one_name_are_one_input():
    fit = lm("mpg ~ d$wt + I(wt^2)", CARS, env={"d": CARS})
    assert_allclose(predict(fit, NEW), predict(lm("mpg ~ wt + I(wt^2)", CARS), NEW))


def test_a_constant_member_is_retained():
    fit = lm("mpg ~ I(wt^options$hp)", CARS, env={"options": {"hp": 2}})
    assert_allclose(predict(fit, NEW), predict(lm("mpg ~ I(wt^2)", CARS), NEW))


def test_a_user_function_of_a_member_is_checked_for_row_dependence():
    env = {"d": CARS, "double": lambda x: 2 * x, "center": lambda x: x - x.mean()}
    assert_allclose(predict(lm("d$mpg ~ double(d$wt) + d$hp", env=env), NEW), predict(FIT, NEW))
    with pytest.raises(FormulaError, match="not a row-wise"):
        predict(lm("d$mpg ~ center(d$wt)", env=env), NEW)


@pytest.mark.parametrize("formula", ["residuals(m) ~ fitted(m)", "m$residuals ~ m$fitted.values"])
def test_residuals_are_orthogonal_to_fitted_values(formula):
    assert_allclose(lm(formula, env={"m": FIT, "fitted": np.sum}).coef(), 0, atol=1e-12)


def test_new_data_supplies_an_accessor_by_its_text():
    fit = lm("mpg ~ fitted(m)", CARS, env={"m": FIT})
    assert_allclose(predict(fit, {"fitted(m)": [20.0]}), 20)
    with pytest.raises(FormulaError, match=r"no column 'fitted\(m\)'"):
        predict(fit, NEW)


def test_dask_reads_members_of_data_only():
    data = dd.from_pandas(CARS, npartitions=2)
    assert_allclose(lm("d$mpg ~ d$wt + d$hp", data).coef(), FIT.coef())
    with pytest.raises(ValueError, match="d must be the table in data="):
        lm("mpg ~ d$wt", data, env={"d": NEW})


@pytest.mark.parametrize(
    ("formula", "env", "message"),
    [
        ("a$mpg ~ b$wt", {}, "reads the tables 'a', 'b'"),
        ("mpg ~ d$Wt", {}, "data has no column 'Wt'. Did you mean 'wt'"),
        ("mpg ~ d$Wt", {"d": CARS}, "d has no column 'Wt'"),
        ("mpg ~ d$wt", {"d": 3}, "must be a table or a fit"),
        ("mpg ~ d$wt", {"d": NEW}, "lengths differ"),
        ("mpg ~ d$wt", {"d": CARS[::-1]}, "indexes of .* disagree"),
        ("mpg ~ d$a$b", {}, "must follow the name"),
        ("mpg ~ m$summary", {"m": FIT}, "no field 'summary'"),
        ("mpg ~ m$`__class__`", {"m": FIT}, "no field"),
        ("mpg ~ fitted(m)", {}, "must name a fit in env"),
    ],
)
def test_invalid_references(formula, env, message):
    with pytest.raises(ValueError, match=message):
        lm(formula, CARS, env=env)
