"""A masked entry is a missing value in every array argument."""

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from pyleaps import bestglm
from pyrstats import Surv, lm, matrix, sample, set_seed, take_rows
from tests.support.models import for_each_model
from tests.support.row_arguments import CASES, get_parameter_names, make_arguments

MASKED_ROW = 7


def mask_row(values):
    """Return `values` with one row masked, and the equivalent array with NaN in that row."""
    masked = np.ma.array(values, dtype=float, copy=True)
    masked[MASKED_ROW] = np.ma.masked
    return masked, masked.filled(np.nan)


def describe_outcome(function, arguments):
    """Return the printed result or the error message, for comparison."""
    set_seed(1)
    try:
        result = function(**arguments)
    except (ValueError, TypeError) as error:
        return f"error: {error}"
    finally:
        plt.close("all")
    if isinstance(result, dict):
        return str({name: np.ma.filled(value, np.nan) for name, value in result.items()})
    if hasattr(result, "get_lines"):
        return str([line.get_xydata() for line in result.get_lines()])
    text = str(np.ma.filled(result, np.nan) if isinstance(result, np.ndarray) else result)
    return text.replace("MaskedArray>", "ndarray>")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
def test_a_masked_entry_is_equivalent_to_nan(case):
    all_arguments = make_arguments()
    arguments = {name: all_arguments[name].to_numpy() for name in get_parameter_names(case)}
    for name in arguments.keys() - {"mask"}:
        actual, expected = (
            describe_outcome(CASES[case], arguments | {name: values})
            for values in mask_row(arguments[name])
        )
        assert actual == expected, name


@for_each_model(lambda model: not model.name.startswith("bestglm"))
def test_every_model_rejects_a_masked_predictor(model):
    x, y = model.make_data()
    with pytest.raises(ValueError, match=r"NA|missing"):
        model.fit("matrix", mask_row(x.to_numpy())[0], y)


def test_bestglm_treats_a_masked_entry_as_nan():
    masked, filled = mask_row(make_arguments()["x"].to_numpy())
    actual, expected = (describe_outcome(bestglm, {"Xy": values}) for values in (masked, filled))
    assert actual == expected


def test_masked_values_in_base_functions():
    values = np.ma.masked_equal([3, 9999, 5], 9999)
    np.testing.assert_array_equal(np.asarray(Surv(values))[:, 0], [3, np.nan, 5])
    np.testing.assert_array_equal(matrix(values)[:, 0], [3, np.nan, 5])
    np.testing.assert_array_equal(np.sort(sample(values)), [3, 5, np.nan])
    assert take_rows([1, 2, 3], values > 0).tolist() == [1, 3]
    with pytest.raises(ValueError, match="rows must be whole"):
        take_rows(np.arange(10_000), values)


def test_masked_dates_remain_dates():
    dates = pd.date_range("2020-01-01", periods=6, unit="ns").to_numpy()
    data = {"y": [0, 2, 99, 6, 8, 10], "day": np.ma.array(dates, mask=np.arange(6) == 2)}
    assert lm("y ~ day", data).coef()["day"] == pytest.approx(2)


def test_masked_weights_with_dask_data():
    arguments = make_arguments()
    data, (masked, filled) = arguments["x"], mask_row(arguments["weights"].to_numpy())
    actual = lm("age ~ .", dd.from_pandas(data, npartitions=3), weights=masked).coef()
    np.testing.assert_allclose(actual, lm("age ~ .", data, weights=filled).coef())
