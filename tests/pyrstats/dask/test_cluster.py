"""Fits on a local cluster of worker processes."""

import os

import dask.dataframe as dd
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream, get_worker

from pycaret_port import train, trainControl
from pyglmnet_port import cv_glmnet, cva_glmnet
from pyleaps import cv_regsubsets, regsubsets
from pypls import plsr, scores
from pyrstats import binomial, lm, predict, residuals, set_seed
from tests.support.dask_partitions import assert_columns_close

FORMULA = "y ~ a + b + e + g"


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def table(frame, tmp_path_factory):
    directory = tmp_path_factory.mktemp("parquet")
    dd.from_pandas(frame, npartitions=20).to_parquet(directory)
    return dd.read_parquet(directory)


def call_with_seed(function, *args, **kwargs):
    set_seed(5)
    return function(*args, **kwargs)


@pytest.mark.parametrize(
    ("function", "arguments", "get_result"),
    [
        (lm, {"weights": "w", "subset": "c < 1"}, residuals),
        (regsubsets, {}, lambda fit: fit.summary().bic),
        (cv_regsubsets, {}, lambda cv: cv.cvm),
        (cv_glmnet, {}, lambda cv: cv.cvm),
        (plsr, {"validation": "CV"}, scores),
    ],
)
def test_fits_from_parquet(function, arguments, get_result, client, table, frame):
    actual, expected = (
        call_with_seed(function, FORMULA, data=d, **arguments) for d in (table, frame)
    )
    assert_columns_close(get_result(actual), get_result(expected))
    assert_columns_close(predict(actual, table), predict(expected, frame))


def get_rmse(fit):
    return fit.results.RMSE


@pytest.mark.parametrize(
    ("function", "formula", "arguments", "get_result"),
    [
        (cv_glmnet, FORMULA, {"trace_it": True}, lambda cv: cv.cvm),
        (cv_glmnet, "I(y > 0) ~ a + b", {"family": "binomial", "keep": True}, lambda cv: cv.cvm),
        (cv_glmnet, "I(y > 0) ~ a + c", {"family": binomial("probit")}, lambda cv: cv.cvm),
        (cv_glmnet, "k ~ a + b", {"family": "poisson"}, lambda cv: cv.cvm),
        (cv_glmnet, "g ~ a + y", {"family": "multinomial"}, lambda cv: cv.cvm),
        (cv_glmnet, "cbind(y, z) ~ a + c", {"family": "mgaussian"}, lambda cv: cv.cvm),
        (cv_glmnet, "Surv(exp(y), c > -1) ~ a + b", {"family": "cox"}, lambda cv: cv.cvm),
        (cva_glmnet, FORMULA, {"alpha": [0.2, 1]}, lambda cva: cva.table.cvm),
        (train, "y ~ a + b + g", {"method": "glmnet", "trControl": trainControl("cv")}, get_rmse),
        (train, "y ~ a + b + c", {"method": "pls", "trControl": trainControl("cv")}, get_rmse),
    ],
)
def test_tasks_through_joblib(function, formula, arguments, get_result, client, frame):
    expected = get_result(call_with_seed(function, formula, data=frame, **arguments))
    with joblib.parallel_config(backend="dask"), get_task_stream(client) as stream:
        actual = get_result(call_with_seed(function, formula, data=frame, **arguments))
    assert stream.data
    np.testing.assert_array_equal(actual, expected)


def test_dask_data_with_joblib_backend(client, table, frame):
    with joblib.parallel_config(backend="dask"):
        actual = call_with_seed(cv_glmnet, FORMULA, data=table)
    assert_columns_close(actual.cvm, call_with_seed(cv_glmnet, FORMULA, data=frame).cvm)


def test_worker_loss_does_not_change_results(client, table, tmp_path):
    marker = tmp_path / "lost"

    def exit_once(block):
        """Exit the first worker that reads the block at row 300, losing its summaries."""
        if block.index[0] == 300 and not marker.exists():
            marker.write_text(get_worker().address)
            os._exit(1)
        return block

    failing_table = table.assign(y=table.y.map_partitions(exit_once, meta=("y", float)))
    expected = call_with_seed(cv_glmnet, "y ~ a + b + c", data=table)
    workers = set(client.nthreads())
    actual = call_with_seed(cv_glmnet, "y ~ a + b + c", data=failing_table)
    assert marker.read_text() in workers - set(client.nthreads())
    np.testing.assert_array_equal(actual.cvm, expected.cvm)
    np.testing.assert_array_equal(actual.coef(), expected.coef())


def test_a_table_that_the_cluster_has_shuffled(client, table, frame):
    shuffled, expected = table.shuffle("k"), lm("y ~ a", frame, weights="w").coef()
    assert_columns_close(lm(shuffled[["a"]], shuffled.y, weights=shuffled.w).coef(), expected)
    with pytest.raises(ValueError, match="persist that DataFrame"):
        lm(shuffled[["a"]].values, shuffled.y.values)
    persisted = shuffled.persist()
    assert_columns_close(
        lm("y ~ a", persisted, weights=persisted.w.compute().to_numpy()).coef(), expected
    )
