"""Results with a value per row are lazy, and saved fits hold no Dask."""

import functools
import pickle

import dask.array as da
import dask.dataframe as dd
import pytest

from pycaret_port import train
from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import cv_regsubsets, regsubsets
from pypls import pcr, plsr, scores
from pyrstats import fitted, glm, lm, predict, residuals, summary
from tests.support.dask_partitions import (
    assert_columns_close,
    fit_dask_and_in_memory,
    partition_frame,
)

FORMULA = "y ~ a + b + e + g"


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lm, {}),
        (lm, {"interval": "prediction"}),
        (glm, {"type": "response"}),
        (functools.partial(train, method="lm", na_action="na.omit"), {}),
        (regsubsets, {}),
        (regsubsets, {"id": 2}),
        (cv_regsubsets, {}),
        (glmnet, {"s": [0.1, 0.01]}),
        (cv_glmnet, {"s": "lambda.min"}),
        (pcr, {"ncomp": 2}),
        (plsr, {"type": "scores"}),
    ],
)
def test_predict(function, arguments, frame, no_compute):
    fit, table = function(FORMULA, data=frame), partition_frame(frame)
    with no_compute():
        lazy = predict(fit, table, **arguments)
    assert isinstance(lazy, dd.Series | dd.DataFrame)
    assert_columns_close(lazy, predict(fit, frame, **arguments))


@pytest.mark.parametrize("function", [lm, cv_regsubsets, cv_glmnet, plsr])
def test_predict_on_an_array(function, frame, no_compute):
    x = frame[list("abcd")].to_numpy()
    fit = function(x, frame.y)
    with no_compute():
        lazy = predict(fit, da.from_array(x, ((150, 0, 250), 2)))
    assert lazy.shape[0] == 400
    assert_columns_close(lazy, predict(fit, x))


def test_predictions_join_their_table(frame):
    table = dd.from_pandas(frame, npartitions=3)
    fit = glmnet("g ~ a + y", data=frame, family="multinomial")
    joined = table.assign(label=predict(fit, table, s=0.01, type="class")).compute()
    assert joined.label.tolist() == predict(fit, frame, s=0.01, type="class").tolist()


def test_results_join_a_table_whose_index_repeats(frame, tmp_path):
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path, write_index=False)
    table = dd.read_parquet(tmp_path)
    actual, expected = (lm(FORMULA, data, weights=data.w) for data in (table, frame))
    joined = table.assign(new=predict(actual, table), left=residuals(actual)).compute()
    assert_columns_close(joined.new.to_numpy(), predict(expected, frame))
    assert_columns_close(joined.left.to_numpy(), residuals(expected).reindex(frame.index))


def test_weights_in_memory_and_later_changes(frame):
    table, weights = partition_frame(frame), frame.w.to_numpy(copy=True)
    expected = residuals(lm(FORMULA, frame, weights=weights), "pearson")
    fits = lm(FORMULA, table, weights=weights), lm(FORMULA, table, weights=table.w)
    table["y"], weights[:] = 0.0, 1.0
    for fit in fits:
        assert_columns_close(residuals(fit, "pearson"), expected)


def test_offsets_of_new_rows(frame):
    table, fit = partition_frame(frame), glmnet(FORMULA, data=frame, offset="z")
    expected = predict(fit, frame, s=0.1, newoffset="z")
    assert_columns_close(predict(fit, table, s=0.1, newoffset="z"), expected)
    assert_columns_close(predict(fit, table, s=0.1, newoffset=table.z), expected)
    assert_columns_close(
        *(predict(fit, frame) for fit in fit_dask_and_in_memory(lm, FORMULA, frame, offset="z"))
    )


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
@pytest.mark.parametrize(
    ("function", "formula", "getters"),
    [
        (lm, FORMULA, [fitted, residuals, predict, lambda fit: fit.residuals]),
        (lm, "cbind(y, z) ~ a + e", [fitted, residuals]),
        (regsubsets, FORMULA, [fitted, lambda fit: residuals(fit, 2)]),
        (cv_regsubsets, FORMULA, [predict]),
        (pcr, FORMULA, [scores, fitted, residuals]),
        (plsr, FORMULA, [scores, lambda fit: fit.Yscores]),
    ],
)
def test_fitted_rows(function, formula, getters, na_action, frame, no_compute):
    actual, expected = fit_dask_and_in_memory(
        function, formula, frame, subset="c > -1", na_action=na_action
    )
    for get_result in getters:
        with no_compute():
            lazy = get_result(actual)
        assert isinstance(lazy, dd.Series | dd.DataFrame)
        assert_columns_close(lazy, get_result(expected))


def test_fitted_rows_of_an_array(frame):
    x, y = frame[["a", "e"]].to_numpy(), frame.y.to_numpy()
    actual = lm(da.from_array(x, 70), y, weights=frame.w.to_numpy(), na_action="na.omit")
    expected = lm(x, y, weights=frame.w.to_numpy(), na_action="na.omit")
    assert_columns_close(residuals(actual, "pearson"), residuals(expected, "pearson"))


@pytest.mark.parametrize("function", [lm, regsubsets, cv_regsubsets, glmnet, cv_glmnet, pcr, plsr])
def test_saved_fits_are_small_and_plain(function, frame):
    fit = function(FORMULA, data=partition_frame(frame))
    saved = pickle.dumps(fit)
    assert b"dask" not in saved
    assert b"pandas" not in saved
    loaded = pickle.loads(saved)
    assert str(loaded) == str(fit)
    assert loaded._repr_html_() == fit._repr_html_()
    assert_columns_close(predict(loaded, frame), predict(fit, frame))


def test_summaries_print_as_in_memory(frame):
    actual, expected = (str(summary(fit)) for fit in fit_dask_and_in_memory(lm, FORMULA, frame))
    assert actual.partition("Coefficients")[2] == expected.partition("Coefficients")[2]
    actual, expected = (
        str(summary(fit)) for fit in fit_dask_and_in_memory(pcr, FORMULA, frame, validation="CV")
    )
    assert actual == expected
