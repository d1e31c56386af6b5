"""A variable that depends on other rows can be fitted, but is never evaluated on new rows."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyrstats import FormulaError, cv_glm, glm, lm, predict
from pyrstats.formula.functions.registry import FUNCTIONS, Function
from tests.support.models import assert_same, for_each_model, make_predictors, make_response

ERROR_PATTERN = "is not a row-wise function.*`state`.*scale"
PROJECTION = np.random.default_rng(3).normal(size=(2, 2))


def center_column(x):
    return x - x.mean()


def center_with_state(x, state):
    return x - state.setdefault("mean", x.mean())


ROW_DEPENDENT_FUNCTIONS = {
    "center": center_column,
    "unused_state": lambda x, state: x / x.max(),
    "median_split": lambda x: np.where(x > np.median(x), "high", "low"),
    "clip_outliers": lambda x: np.minimum(x, x.mean() + 3 * x.std()),
    "lag": lambda x: np.roll(x, 1),
    "quantile_bins": lambda x: pd.qcut(x, 3, labels=False),
    "matrix": lambda x: np.column_stack([x, np.cumsum(x)]),
}
ROW_WISE_FUNCTIONS = {
    "round": np.round,
    "state": center_with_state,
    "text": lambda x: np.where(x > 0, "high", "low"),
    "categorical": lambda x: pd.Categorical(np.where(x > 0, "high", "low")),
    "logical": lambda x: x > 0,
    "frame": lambda x: pd.DataFrame({"sin": np.sin(x), "cos": np.cos(x)}),
    "product": lambda x: np.column_stack([x, x**2]) @ PROJECTION,
    "float32": lambda x: np.float32(np.column_stack([x, x**2])) @ np.float32(PROJECTION),
    "row_norm": lambda x: np.column_stack([x, x**2]) / np.hypot(1, x)[:, None],
}


@pytest.fixture
def data():
    x = make_predictors()
    x.loc[17, "age"] = 12.0
    return x.assign(y=make_response("numbers", x))


@for_each_model(lambda model: model.predict is not None)
def test_every_model_predicts_only_the_fitted_data(model, monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "f", Function(center_column))
    x, y = model.make_data()
    fit = model.fit("formula", x, y, "f(age) + dose + mass")
    expected = model.fit("formula", x, y, "I(age - mean(age)) + dose + mass")
    assert_same(model.compute_outputs(fit, x), model.compute_outputs(expected, x))
    with pytest.raises(FormulaError, match=rf"f\(age\) {ERROR_PATTERN}"):
        model.predict(fit, x[:1])


@pytest.mark.parametrize("name", ROW_DEPENDENT_FUNCTIONS)
def test_row_dependent_function_is_rejected(name, data):
    fit = lm("y ~ f(age)", data, env={"f": ROW_DEPENDENT_FUNCTIONS[name]})
    np.testing.assert_allclose(predict(fit, data), predict(fit))
    for newdata in (data[:1], data[:9], data.assign(age=data.age + 1)):
        with pytest.raises(FormulaError, match=ERROR_PATTERN):
            predict(fit, newdata)


@pytest.mark.parametrize("name", ROW_WISE_FUNCTIONS)
def test_row_wise_function_is_accepted(name, data):
    fit = lm("y ~ f(age)", data, env={"f": ROW_WISE_FUNCTIONS[name]})
    for row_count in (1, 2, 9):
        actual = predict(fit, data[:row_count])
        np.testing.assert_allclose(actual, predict(fit)[:row_count], atol=1e-6)


@pytest.mark.parametrize(
    "term",
    [
        *("rank(age)", "cumsum(age)", "seq_along(age)", "rev(age)", "sort(age)"),
        *("I(age/length(age))", "I(age - age[1])", "scale(rank(age))", "offset(rank(age))"),
    ],
)
def test_row_dependent_builtin_is_rejected_after_pickling(term, data):
    fit = pickle.loads(pickle.dumps(lm(f"y ~ dose + {term}", data)))
    with pytest.raises(FormulaError, match=ERROR_PATTERN):
        predict(fit, data[:1])


@pytest.mark.parametrize(
    "term", ["I(age - mean(rank(age)))", "cut(age, sort(breaks))", "f(age, breaks)", "f(z, breaks)"]
)
def test_constants_and_stored_summaries_are_accepted(term, data):
    env = {"breaks": [20, 0, -20], "f": lambda x, v: x * v[0], "z": data.age.to_numpy()}
    fit = lm(f"y ~ {term}", data, env=env)
    np.testing.assert_allclose(predict(fit, data.assign(z=data.age)[:3]), predict(fit)[:3])


def test_dependence_that_only_new_rows_expose_is_rejected(data):
    fit = lm("y ~ f(age)", data, env={"f": lambda x: np.where(np.isnan(x), np.nanmean(x), x)})
    with pytest.raises(FormulaError, match=ERROR_PATTERN), pytest.warns(RuntimeWarning):
        predict(fit, {"age": [1, np.nan, 3]})


def test_folds_that_evaluate_the_formula_again_are_rejected(data):
    with pytest.raises(FormulaError, match=ERROR_PATTERN):
        cv_glm(data, glm("y ~ rank(age)", data=data), K=4)
