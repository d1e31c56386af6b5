"""Time units, imported functions and stored contrasts do not depend on the partitioning."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from pyrstats import FormulaError, lm
from pyrstats.formula.data.stored_contrasts import attach_contrast
from tests.support.reference import assert_close


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(1)
    hours = rng.uniform(30, 200, 60)
    hours[47] = 2  # This row alone makes the unit hours.
    start = pd.Timestamp("2024-03-01 08:30") + pd.to_timedelta(np.arange(60), unit="h")
    group = attach_contrast(
        pd.Categorical.from_codes(np.arange(60) // 20, list("abc")), "contr.sum"
    )
    end = start + pd.to_timedelta(hours, unit="h")
    return pd.DataFrame({"y": rng.normal(size=60), "start": start, "end": end, "g": group})


@pytest.mark.parametrize("partition_count", [1, 4])
@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        ("y ~ I(end - start)", {}),
        ("y ~ I(difftime(end, start) > 100)", {}),
        ("y ~ g", {"subset": "difftime(end, start, units = 'days') > 3"}),
        ("y ~ round(as.numeric(end - start), digits = -1)", {"env": {**vars(np)} | globals()}),
    ],
)
def test_dask_fit_equals_fit_in_memory(data, partition_count, formula, arguments):
    actual = lm(formula, dd.from_pandas(data, partition_count), **arguments).coef()
    expected = lm(formula, data, **arguments).coef()
    assert list(actual.index) == list(expected.index)
    assert_close(actual, expected)


@pytest.mark.parametrize(
    ("subset", "message"), [("end - start > 3", "units='days'"), ("1:15", "mask or a condition")]
)
def test_subset_text_that_depends_on_all_rows_raises(data, subset, message):
    with pytest.raises((FormulaError, TypeError), match=message):
        lm("y ~ g", dd.from_pandas(data, 4), subset=subset)
