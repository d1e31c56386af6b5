"""Every model function takes formulaic's `ModelMatrix`, whose spec then encodes raw new data."""

import copy
import pickle

import dask.dataframe as dd
import formulaic
import numpy as np
import polars as pl
import pytest

from pyglmnet_port import glmnet
from pyleaps import bestglm, regsubsets
from pypls import plsr
from pyrstats import glm, lm, update
from tests.support.models import assert_same, for_each_model, make_predictors, make_response

RIGHT_SIDE = "center(age) + dose:size + mass + group"
RAW = make_predictors().assign(group=list("abc") * 16).set_axis(range(100, 148))
DATA = RAW.assign(y=make_response("numbers", make_predictors()))
INCOMPLETE = DATA.assign(mass=DATA.mass.mask(DATA.index.isin([103, 120])))


def drop_intercept(matrix):
    return matrix.drop(columns="Intercept")


def fit_model(model, x, y):
    if model.name.startswith("bestglm"):  # The registry would append y to x.
        options = {"bestglm-loocv": {"IC": "LOOCV"}, "bestglm-binomial": {"family": "binomial"}}
        return bestglm(x, y=y, **options.get(model.name, {}))
    return model.fit("matrix", x, y)


@for_each_model()
def test_model_matrix_fits_and_predicts_as_its_columns(model):
    x, y = formulaic.model_matrix(RIGHT_SIDE, RAW), model.make_data()[1]
    columns = drop_intercept(x).set_axis(list("abcde"), axis=1)
    expected = model.compute_outputs(fit_model(model, columns, y), columns[:7])
    fit = fit_model(model, x, y)
    encoded = x.model_spec.get_model_matrix(RAW[:7])
    for newdata in (RAW[:7], encoded, x[:7]):
        assert_same(model.compute_outputs(fit, newdata), expected)
    assert_same(model.compute_outputs(copy.deepcopy(fit), RAW[:7]), expected)

    saved = pickle.dumps(fit)
    assert b"formulaic." not in saved
    assert_same(model.compute_outputs(pickle.loads(saved), encoded), expected)
    if model.predict:
        with pytest.raises(ValueError, match="a saved fit has no formulaic spec"):
            model.predict(pickle.loads(saved), RAW)


@for_each_model(lambda model: model.kind != "survival")
def test_left_side_is_response_and_incomplete_rows_are_dropped(model):
    y = model.make_data()[1]
    data = model.make_frame(INCOMPLETE.drop(columns="y"), y).assign(y=y if y.ndim == 1 else y[:, 0])
    left_side = "y + y2" if model.kind == "several" else "y"
    matrices = formulaic.model_matrix(f"{left_side} ~ {RIGHT_SIDE}", data)
    columns = drop_intercept(matrices.rhs).set_axis(list("abcde"), axis=1)
    expected = fit_model(model, columns, y[data.mass.notna()])
    actual = fit_model(model, matrices, None)
    assert_same(
        model.compute_outputs(actual, data.dropna()), model.compute_outputs(expected, columns)
    )


@pytest.mark.parametrize("output", ["pandas", "numpy", "sparse"])
@pytest.mark.parametrize("right_side", ["age + group", "0 + age + group"])
def test_each_output_agrees_with_r_formula(output, right_side):
    y, x = formulaic.model_matrix(f"y ~ {right_side}", DATA, output=output)
    fit, expected = lm(x, y), lm(f"y ~ {right_side}", DATA)
    names = [name.replace("Intercept", "(Intercept)") for name in x.model_spec.column_names]
    assert fit.coef().index.tolist() == names
    assert fit.summary().r_squared == pytest.approx(expected.summary().r_squared)
    for newdata in (x, RAW, RAW.to_dict("list"), pl.DataFrame(RAW.to_dict("list"))):
        np.testing.assert_allclose(fit.predict(newdata), expected.fitted())
    np.testing.assert_allclose(fit.predict(RAW.iloc[1]), expected.fitted().iloc[1])


def test_polars_input_and_dask_new_data():
    fit = lm(formulaic.model_matrix("y ~ age + group", pl.DataFrame(DATA.to_dict("list"))))
    expected = lm("y ~ age + group", DATA).fitted()
    np.testing.assert_allclose(fit.predict(RAW), expected)
    np.testing.assert_allclose(fit.predict(dd.from_pandas(RAW, npartitions=3)).compute(), expected)


def test_series_lose_rows_that_formulaic_dropped():
    x, weights = formulaic.model_matrix("age + mass", INCOMPLETE), 1 + DATA.dose.abs()
    arguments = {"weights": weights, "offset": DATA["size"], "subset": DATA.age > -1}
    expected = lm("y ~ age + mass", INCOMPLETE, **arguments)
    actual = lm(x, DATA.y, **arguments)
    np.testing.assert_allclose(actual.coef(), expected.coef())
    assert actual.residuals.index.equals(expected.residuals.index)
    for y in (DATA.y.to_numpy(), DATA.y[::-1], DATA.y.reset_index(drop=True)):
        with pytest.raises(ValueError, match="y has 48 values, but x has 46 rows"):
            lm(x, y)


def test_incomplete_new_rows_are_predicted_as_missing():
    fit = lm(formulaic.model_matrix(f"y ~ {RIGHT_SIDE}", DATA))
    newdata = INCOMPLETE.assign(group=DATA.group.mask(DATA.index == 110)).set_axis([7] * 48)
    predicted = fit.predict(newdata)
    assert predicted.index.equals(newdata.index)
    np.testing.assert_allclose(predicted, fit.fitted().mask(DATA.index.isin([103, 110, 120])))
    assert fit.predict(INCOMPLETE.loc[[103]]).isna().all()


def test_factor_response_is_not_read_as_counts():
    data = DATA.assign(outcome=np.where(DATA.y > 0, "yes", "no"))
    actual = glm(formulaic.model_matrix("outcome ~ mass", data), "binomial")
    np.testing.assert_allclose(actual.coef(), glm("outcome ~ mass", "binomial", data).coef())
    fit = glmnet(formulaic.model_matrix("group ~ age + mass", data), family="multinomial")
    assert {*np.ravel(fit.predict(RAW, s=0, type="class"))} == {"a", "b", "c"}


@pytest.mark.parametrize("output", ["pandas", "numpy"])
def test_refits_keep_spec(output):
    matrices = formulaic.model_matrix(f"y ~ {RIGHT_SIDE}", DATA, output=output)
    expected = lm(matrices).predict(RAW)
    refit = update(plsr(matrices.rhs, matrices.lhs, ncomp=2), ncomp=5)
    np.testing.assert_allclose(np.ravel(refit.predict(RAW, ncomp=5)), expected)
    exact = glmnet(matrices, thresh=1e-20).predict(RAW, s=0, exact=True, x=matrices)
    np.testing.assert_allclose(np.ravel(exact), expected, atol=1e-7)
    np.testing.assert_allclose(regsubsets(matrices).predict(RAW, id=5), expected)


@pytest.mark.parametrize("term", ["group", "C(group, contr.sum)"])
def test_new_level_is_error(term):
    fit = lm(formulaic.model_matrix(f"y ~ {term}", DATA))
    with pytest.raises(ValueError, match=r"newdata has new levels.*'z'"):
        fit.predict(RAW.assign(group="z"))


def test_invalid_input_is_rejected():
    matrices = formulaic.model_matrix("y ~ double(age)", DATA, context={"double": lambda x: 2 * x})
    with pytest.raises(ValueError, match="context="):
        lm(matrices).predict(RAW)
    with pytest.raises(TypeError, match="pass no y"):
        lm(matrices, DATA.y)
    with pytest.raises(ValueError, match="write - 1"):
        lm(matrices, intercept=False)
    with pytest.raises(TypeError, match="of one part"):
        lm(formulaic.model_matrix("y ~ age | dose", DATA))
    with pytest.raises(ValueError, match="y has an intercept column"):
        lm(matrices.rhs, formulaic.model_matrix("y", DATA))
    matrices.rhs["extra"] = 1.0
    with pytest.raises(ValueError, match="no longer match"):
        lm(matrices)
