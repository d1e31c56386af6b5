"""Column types, table libraries, row labels, and row selection."""

import datetime
import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrstats import FormulaError, factor, lm, model_frame, model_matrix, na_omit
from pyrstats.formula import model_data
from tests.support.reference import load_r_data

DATES = [datetime.date(1970, 1, 3), None, datetime.date(1970, 1, 1)]
DATETIMES = [datetime.datetime(1970, 1, 1, 0, 1), None, datetime.datetime(1970, 1, 1)]
NUMBERS = ("v", [2, 0])
LOGICAL = ("vTRUE", [1, 0])
TEXT = ("vBanana", [1, 0])


def generate_column_cases():
    for dtype in ["float64", "float32", "Int8", "UInt64", "Float32", "object", "int64[pyarrow]"]:
        yield pd.Series([2, None, 0], dtype=dtype), NUMBERS
    for dtype in ["boolean", "object", "bool[pyarrow]"]:
        yield pd.Series([True, None, False], dtype=dtype), LOGICAL
    for dtype in ["object", "string", "string[pyarrow]", pd.ArrowDtype(pa.large_string())]:
        yield pd.Series(["Banana", None, "apple"], dtype=dtype), TEXT
    for dtype in ["object", "datetime64[ns]", "datetime64[s]", "date32[pyarrow]"]:
        yield pd.Series(DATES, dtype=dtype), NUMBERS
    for dtype in ["object", "datetime64[us]", "datetime64[ns, UTC]", "timestamp[us][pyarrow]"]:
        yield pd.Series(DATETIMES, dtype=dtype), ("v", [60, 0])
    yield pd.Series([2, np.nan, 0], dtype="Sparse[float]"), NUMBERS
    yield pd.Series([Decimal(2), None, Decimal(0)]), NUMBERS
    yield pd.Series(pd.to_timedelta([2, None, 0], unit="D")), NUMBERS
    yield pd.Series(pd.Categorical([4, None, 8], [8, 4])), ("v4", [1, 0])
    yield pd.Series(pd.PeriodIndex(["2021", None, "2020"], freq="Y")), ("v2021", [1, 0])
    dictionary = pa.array(["b", None, "a"]).dictionary_encode()
    yield pd.Series(pd.arrays.ArrowExtensionArray(dictionary)), ("va", [0, 1])


@pytest.mark.parametrize(
    ("column", "expected"),
    list(generate_column_cases()),
    ids=lambda c: str(getattr(c, "dtype", "")),
)
def test_all_pandas_dtypes_are_converted(column, expected):
    x = model_matrix("~ v", pd.DataFrame({"v": column}))
    assert (x.columns[1], x.iloc[:, 1].tolist()) == expected
    assert x.index.tolist() == [0, 2]


@pytest.mark.parametrize("build_table", [pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize(
    "values",
    [
        [2.0, np.nan, 0],
        [2, None, 0],
        [True, None, False],
        ["Banana", None, "apple"],
        [Decimal(2), None, Decimal(0)],
        DATES,
        DATETIMES,
        [m and m.replace(tzinfo=datetime.UTC) for m in DATETIMES],
    ],
)
def test_other_table_types_match_pandas(build_table, values):
    values = [float(v) for v in values] if isinstance(values[0], float) else values
    expected = model_matrix("~ .", pd.DataFrame({"v": values}))
    pd.testing.assert_frame_equal(model_matrix("~ .", build_table({"v": values})), expected)
    assert len(na_omit(build_table({"v": values}))["v"]) == 2


def test_polars_and_arrow_levels_are_preserved(credit):
    expected = model_data("Balance ~ .", credit)
    for table in (pl.from_pandas(credit), pa.Table.from_pandas(credit)):
        np.testing.assert_array_equal(model_data("Balance ~ .", table).x, expected.x)
        np.testing.assert_array_equal(expected.design.encode_new_data(table).x, expected.x)
    enum = pl.DataFrame({"g": pl.Series(["a", "z", None], dtype=pl.Enum(["z", "m", "a"]))})
    assert list(model_matrix("~ g", enum)) == ["(Intercept)", "gm", "ga"]
    with pytest.raises(TypeError, match="collect it first"):
        model_matrix("~ g", enum.lazy())


def test_integers_do_not_overflow():
    large_integers = np.full(2, 100_000, dtype=np.int32)
    data = pd.DataFrame({"y": large_integers, "x": large_integers, "z": large_integers})
    for sparse in (False, True):
        model = model_data("y ~ x:z + I(x^2)", data, sparse=sparse)
        assert model.x.min() == model.design.encode_new_data(data).x.min() == 1e10
        assert model.response.values.dtype == np.float64


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8])
def test_peak_memory_is_close_to_matrix_size(dtype):
    data = pd.DataFrame(np.ones((20_000, 40), dtype)).assign(y=np.r_[np.nan, np.ones(19_999)])
    tracemalloc.start()
    size = model_data("y ~ .", data).x.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * size


def test_mapping_values_can_be_matrices():
    wide = np.arange(6.0).reshape(2, 3)
    data = {"y": [1, 2], "wide": wide, "named": pd.DataFrame(wide, columns=list("abc"))}
    names = model_data("y ~ .", data).design.column_names
    assert names == ["wide1", "wide2", "wide3", "nameda", "namedb", "namedc"]
    assert not np.shares_memory(model_matrix("~ 0 + wide", data).to_numpy(), wide)
    with pytest.raises(FormulaError, match="lengths differ: wide has 2, y has 3"):
        model_data("y ~ wide", {**data, "y": [1, 2, 3]})


@pytest.mark.parametrize(
    ("values", "expected_example"),
    [
        (["130", "165", "?", "150", "140"], "'\\?'"),
        (["1,5", "2,25", "3", "10,1", "4,0"], "'1,5'.*decimal=','"),
        ([*map(str, range(20)), "unknown"], "'unknown'"),
        ([1.5, 2, 3, 4, "n/a"], "'n/a'"),
    ],
)
def test_malformed_numeric_text_raises(values, expected_example):
    data = pd.DataFrame({"y": range(len(values)), "hp": values})
    for formula in ("y ~ .", "hp ~ y"):
        with pytest.raises(FormulaError, match=f"column hp looks like numbers.*{expected_example}"):
            model_data(formula, data)
    assert model_data("y ~ factor(hp)", data).x.shape[1] == len(values) - 1
    assert model_data("y ~ . - hp", data).x.shape[1] == 0


@pytest.mark.parametrize("levels", [["0", "1", "2", "3", "4+"], ["01", "02", "10", "11", "12"]])
def test_codes_that_look_like_numbers_are_levels(levels):
    assert model_matrix("~ g", {"g": levels}).shape == (5, 5)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["a", "a", "b"]),
        pd.Index([7, 7, 3], name="id"),
        pd.RangeIndex(2, 8, 2),
        pd.date_range("2024-03-30", periods=3, tz="Europe/Paris"),
        pd.period_range("2024-01", periods=3, freq="M"),
        pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]], names=["g", "i"]),
    ],
)
def test_row_labels_are_preserved_by_omission_and_pickling(index):
    data = pd.DataFrame({"y": [1.0, np.nan, 3], "x": [4.0, 5, 6]}, index)
    model = model_data("y ~ x", data)
    assert model.x.ravel().tolist() == [4, 6]
    saved = pickle.dumps(model.rows)
    assert b"pandas" not in saved
    pd.testing.assert_index_equal(pickle.loads(saved).index, index[[0, 2]], exact=False)


def test_subset_and_omitted_rows_are_tracked_separately(hitters):
    model = model_data("Salary ~ Hits", hitters, subset=[5, 0, 5, 2], na_action="na.exclude")
    assert model.row_indices.tolist() == [5, 5, 2]
    assert model.omitted.rows.format_labels() == ["-Andy Allanson"]
    assert model.rows.format_labels()[:2] == ["-Alfredo Griffin", "-Alfredo Griffin"]
    padded, rows = model.omitted.restore_rows(model.response.values)
    np.testing.assert_array_equal(padded, hitters.Salary.iloc[[5, 0, 5, 2]])
    assert rows.index.equals(hitters.index[[5, 0, 5, 2]])


def test_all_subset_types_select_the_same_rows(hitters):
    mask = hitters.Years > 15
    data = hitters.assign(old=mask)
    for subset in (
        mask,
        mask.tolist(),
        "old",
        "Years > 15",
        hitters.index[mask],
        np.flatnonzero(mask),
    ):
        assert model_data("Hits ~ Runs", data, subset=subset).index.equals(hitters.index[mask])
    assert model_data("Hits ~ Runs", data, subset="Salary > 500").omitted.count == 59


def test_pandas_index_as_subset_selects_by_label(credit):
    data = credit[credit.Age > 40]
    labels = data.index[:3]
    assert model_data("Balance ~ Age", data, subset=labels).index.equals(labels)
    with pytest.raises(KeyError, match="subset names 0"):
        model_data("Balance ~ Age", data, subset=credit.index)


def test_functions_are_evaluated_before_subset_and_na_removal(credit):
    data = credit.assign(w=np.r_[np.nan, np.ones(399)])
    model = model_data(
        "Balance ~ scale(Age) + offset(Age)", data, weights="w", offset="Cards", subset=range(5)
    )
    np.testing.assert_allclose(model.x[:, 0], ((data.Age - data.Age.mean()) / data.Age.std())[1:5])
    assert model.offset.tolist() == (data.Age + data.Cards)[1:5].tolist()


def test_unused_levels_are_dropped_only_on_request(mixed):
    assert model_data("y ~ unused", mixed).design.column_names == ["unusedv", "unusedw"]
    assert model_data("y ~ unused", mixed, drop_unused_levels=True).design.column_names == [
        "unusedw"
    ]


@pytest.mark.filterwarnings("ignore:column fruit has both")
def test_xlev_makes_partition_encoding_consistent(mixed):
    formula = "y ~ fruit + flag + ordered(k) + factor(log)"
    full_model = model_data(formula, mixed)
    partition_model = model_data(
        formula, mixed.loc[full_model.index[:2]], xlev=full_model.design.xlevels
    )
    np.testing.assert_array_equal(
        partition_model.design.encode_new_data(mixed.loc[full_model.index]).x, full_model.x
    )


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        ({"Age": np.inf}, {}, "column 'Age' .* infinite"),
        ({"Balance": -np.inf}, {}, "response Balance has infinite"),
        ({"Age": np.nan}, {}, "no rows to fit.*Age"),
        ({"Age": np.nan}, {"na_action": "na.fail"}, "Age has missing values"),
        ({"Age": 1e200, "Cards": 1e200}, {}, "'Age:Cards' .* infinite"),
        ({}, {"na_action": "drop"}, "na_action must be one of"),
        ({}, {"weights": "-Age"}, "weights must not be negative"),
        ({}, {"weights": "Agee"}, "weights=.*Did you mean 'Age'"),
        ({}, {"weights": [1, 2]}, "weights has 2 values, but there are 400 rows"),
        ({}, {"weights": pd.Series(1.0, range(400, 0, -1))}, "indexes of data and weights"),
        ({}, {"subset": [-1]}, "subset must not be negative"),
        ({}, {"subset": [400]}, "count from 0"),
        ({}, {"subset": [0, 1] * 200}, "a mask must be Boolean"),
        ({}, {"subset": []}, "subset selects none"),
        ({}, {"contrasts": {"Age": "contr.sum"}}, "contrasts names 'Age'"),
    ],
)
def test_invalid_input_error_names_the_argument(credit, change, arguments, message):
    with pytest.raises(ValueError, match=message):
        model_data("Balance ~ Age * Cards", credit.assign(**change), **arguments)


def test_empty_data_and_duplicate_names_raise(credit):
    with pytest.raises(ValueError, match="the data is empty"):
        model_data("Balance ~ .", credit[:0])
    with pytest.raises(ValueError, match="duplicate columns named 'Age'"):
        model_data("Balance ~ .", credit[["Balance", "Age", "Age"]])


def test_model_frame_returns_evaluated_variables(mixed):
    frame = model_frame(
        "log(x) ~ `sale price` + size + flag + day + poly(x, 2)", mixed, weights="k"
    )
    column_names = ["sale price", "size", "flag", "day"]
    assert list(frame) == ["log(x)", *column_names, "poly(x, 2).1", "poly(x, 2).2", "(weights)"]
    pd.testing.assert_frame_equal(
        frame[column_names], mixed[column_names].dropna(), check_dtype=False
    )
    assert model_frame("~ flag", mixed, na_action="na.pass").flag.isna().sum() == 3


def test_sparse_model_matrix_stays_sparse(credit):
    x = model_matrix("~ Region * Age", credit, sparse=True)
    pd.testing.assert_frame_equal(x.sparse.to_dense(), model_matrix("~ Region * Age", credit))
    assert model_data(x, credit.Balance).x.format == "csc"


def test_model_matrix_accepts_a_fit(credit):
    fit = lm("Balance ~ Region * Age", credit)
    assert model_matrix(fit).to_dict() == model_matrix("Balance ~ Region * Age", credit).to_dict()
    with pytest.raises(TypeError, match="no other argument"):
        model_matrix(fit, credit)


def test_na_omit_drops_incomplete_rows(hitters):
    assert na_omit(hitters).shape == (263, 20)
    assert na_omit([1, np.nan, 2]).tolist() == [1, 2]
    complete = na_omit({"y": [1, np.nan, 3], "m": np.array([[1, 2], [3, 4], [np.nan, 6]])})
    assert complete["m"].tolist() == [[1, 2]]


def test_factor_sorts_and_relabels_levels():
    assert list(factor([10, 9, 1e5, 9]).categories) == ["9", "10", "1e+05"]
    assert list(factor(np.array([100_000, 2])).categories) == ["2", "100000"]
    assert list(factor(["b", "B", "a", np.nan]).categories) == ["a", "b", "B"]
    sizes = factor([3, 1, 2, 4], levels=[1, 2, 3], labels=["low", "low", "high"], ordered=True)
    assert sizes.codes.tolist() == [1, 0, 0, -1] and sizes.ordered
    with pytest.raises(ValueError, match="2 labels for 3 levels"):
        factor([1, 2, 3], labels=["a", "b"])


@pytest.mark.filterwarnings("ignore:column fruit has both")
@given(st.permutations(range(40)))
def test_model_matrix_is_invariant_to_row_order(order):
    data, formula = load_r_data("formula_mixed"), "y ~ fruit * poly(x, 2) + ns(z, 3) + cut(x, 3)"
    shuffled = model_matrix(formula, data.iloc[order]).sort_index()
    pd.testing.assert_frame_equal(shuffled, model_matrix(formula, data), atol=1e-12)


@pytest.mark.parametrize("variant", ["café", " Café", "Cafe\u0301"])
@pytest.mark.filterwarnings("error")
def test_levels_differing_in_case_whitespace_or_encoding_warn(variant):
    data = {"venue": ["Café", "Bar", variant]}
    with pytest.warns(UserWarning, match="venue has both .* separate levels"):
        assert model_matrix("~ venue", data).shape == (3, 3)
    assert model_matrix("~ factor(venue)", data).shape == (3, 3)
