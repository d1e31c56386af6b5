"""Fits do not depend on how Dask partitions the table."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import cv_glmnet, glmnet
from pypls import pcr
from pyrstats import datasets, lm, predict, set_seed
from tests.support.dask_partitions import assert_columns_close

CREDIT = datasets.load("Credit")[["Balance", "Income", "Age", "Limit", "Region"]]
DESCENDING = (
    CREDIT.astype({"Region": str}).sort_values("Region", ascending=False).reset_index(drop=True)
)
MODELS = {
    "lm": lambda data: lm("Balance ~ .", data).coef(),
    "codes": lambda data: lm("Balance ~ as.numeric(Region)", data).coef(),
    "glmnet": lambda data: glmnet("Balance ~ .", data=data).coef(s=1),
    "pcr": lambda data: pcr("Balance ~ .", 2, data=data, scale=True).coef(),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("partition_count", [1, 4, 20])
def test_unknown_categories_are_sorted(model, partition_count):
    table = dd.from_pandas(DESCENDING, npartitions=partition_count).astype({"Region": "category"})
    assert not table.Region.cat.known
    assert_columns_close(
        MODELS[model](table), MODELS[model](DESCENDING.astype({"Region": "category"}))
    )


@pytest.mark.parametrize("ordered", [False, True])
def test_unknown_categories_with_missing_partition(ordered):
    frame = DESCENDING.assign(Region=DESCENDING.Region.mask(DESCENDING.index < 100))
    dtypes = {"Region": pd.CategoricalDtype(ordered=ordered)}
    table = dd.from_pandas(frame, npartitions=4).astype(dtypes)
    assert_columns_close(MODELS["lm"](table), MODELS["lm"](frame.astype(dtypes)))


def test_parquet_keeps_stored_category_order(tmp_path):
    frame = DESCENDING.astype({"Region": pd.CategoricalDtype(["South", "West", "East"])})
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path)
    assert_columns_close(MODELS["lm"](dd.read_parquet(tmp_path)), MODELS["lm"](frame))


@pytest.mark.parametrize("partition_size", ["1kB", "5kB"])
def test_repartition_by_size_keeps_rows_aligned(partition_size):
    table = dd.from_pandas(CREDIT, npartitions=8).repartition(partition_size=partition_size)
    formula = "Balance ~ Income + Limit"
    expected = lm(formula, CREDIT, weights="Age")
    for weights in (table.Age, CREDIT.Age.to_numpy()):
        actual = lm(formula, table, weights=weights)
        assert_columns_close(actual.coef(), expected.coef())
        assert_columns_close(actual.residuals, expected.residuals)
    assert_columns_close(table.Balance - predict(expected, table), expected.residuals)

    errors = []
    for data in (table, CREDIT):
        set_seed(1)
        errors.append(cv_glmnet(data[["Income", "Limit"]], data.Balance).cvm)
        errors.append(cv_glmnet(formula, data=data, foldid=np.arange(400) % 4).cvm)
    assert_columns_close(errors[0], errors[2])
    assert_columns_close(errors[1], errors[3])
