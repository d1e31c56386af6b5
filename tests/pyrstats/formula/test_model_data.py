"""Matrices as input, responses, and new rows at prediction."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from pyrstats import FormulaError, datasets, model_matrix
from pyrstats.formula import model_data
from pyrstats.survival import Surv

X = np.arange(12.0).reshape(4, 3)
Y = np.array([1.0, 0, 1, 0])
FRAME = pd.DataFrame(X, list("wxyz"), list("abc"))


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        X.astype(int),
        X.astype(">f4"),
        np.repeat(X, 2, 1)[:, ::2],
        FRAME.astype("Int64"),
        pl.DataFrame(X),
    ],
)
def test_any_matrix_becomes_contiguous_float64(x):
    actual = model_data(x, Y).x
    assert actual.dtype == np.float64 and actual.flags.forc
    np.testing.assert_array_equal(actual, X)


@pytest.mark.parametrize("x", [X, np.asfortranarray(X), FRAME])
def test_x_shares_memory_and_other_arguments_are_copied(x):
    model = model_data(x, Y, weights=Y, offset=Y)
    assert np.shares_memory(model.x, np.asarray(x))
    assert not any(
        np.shares_memory(v, Y) for v in (model.response.values, model.weights, model.offset)
    )


def test_sparse_input_stays_sparse_and_is_not_modified():
    x = scipy.sparse.csc_matrix(([1.0, 2, 3], [2, 0, 2], [0, 3]), shape=(4, 1))
    model = model_data(x, Y, subset=[2, 0])
    assert model.x.toarray().ravel().tolist() == [4, 2]
    assert model_data(x, Y).x.has_canonical_format and x.indices.tolist() == [2, 0, 2]
    assert model_data("y ~ m + y:m", {"y": Y, "m": x}).x.format == "csc"
    with pytest.raises(TypeError, match="sparse"):
        model_data(x, Y, accept_sparse=False)


@pytest.mark.parametrize(
    ("x", "arguments", "message"),
    [
        (FRAME.replace(7, np.nan), {}, "column 'b' of x has missing values.*row 'y'"),
        (scipy.sparse.csr_matrix(np.where(X == 7, np.inf, X)), {}, "column 'V2' of x has infinite"),
        (FRAME.assign(g="u"), {}, "column 'g' is text.*use a formula"),
        (FRAME.assign(g="u").to_numpy(), {}, "is text.*use a formula"),
        (FRAME[["a", "a"]], {}, "duplicate column names: 'a'"),
        (X[:3], {}, "y has 4 values, but x has 3 rows"),
        (X[:, :0], {}, "no columns"),
        (X[None], {}, "3 dimensions"),
        (X * 1j, {}, "complex"),
        (X, {"data": FRAME}, "data= requires a formula"),
        (X, {"weights": "a"}, "needs a formula"),
        (X, {"weights": [1, np.nan, 1, 1]}, "weights has missing"),
        (FRAME, {"offset": pd.Series(Y)}, "indexes of x and offset disagree"),
    ],
)
def test_invalid_matrix_error_names_the_argument(x, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model_data(x, Y, **arguments)


def test_finite_check_can_be_deferred_or_replaced_by_omission():
    x = FRAME.replace(7, np.nan)
    unchecked = model_data(x, Y, check_finite=False)
    with pytest.raises(ValueError, match="column 'b'"):
        unchecked.require_finite()
    assert list(model_data(x, Y, na_action="na.omit").index) == ["w", "x", "z"]


def test_columns_are_matched_by_label_only_if_labeled():
    labeled_design, unlabeled_design = model_data(FRAME, Y).design, model_data(X, Y).design
    np.testing.assert_array_equal(
        labeled_design.encode_new_data(FRAME.assign(g="u").iloc[:, ::-1]).x, X
    )
    np.testing.assert_array_equal(labeled_design.encode_new_data(X).x, X)
    np.testing.assert_array_equal(
        unlabeled_design.encode_new_data(FRAME.iloc[:, ::-1]).x, X[:, ::-1]
    )
    row = labeled_design.encode_new_data(FRAME.iloc[1, ::-1])
    assert row.x.tolist() == [[3, 4, 5]] and list(row.index) == ["x"]
    assert unlabeled_design.encode_new_data([1, np.nan, 3]).missing_mask.tolist() == [True]
    with pytest.raises(ValueError, match="newx lacks the columns 'c'"):
        labeled_design.encode_new_data(FRAME[["a", "b"]], "newx")
    with pytest.raises(ValueError, match="2 columns, but the model has 3"):
        unlabeled_design.encode_new_data(X[:, :2])


def test_response_types_are_detected():
    def build_response(y):
        return model_data(X, y).response

    labels = build_response(["yes", "No", "yes", "maybe"])
    assert (labels.levels, labels.codes.tolist()) == (["maybe", "No", "yes"], [2, 1, 2, 0])
    with pytest.raises(TypeError, match="must be numeric"):
        labels.to_numeric()
    assert build_response(Y == 1).as_factor().classes == [False, True]
    assert build_response(Y * 10).as_factor().classes == [0, 10]
    assert build_response(FRAME).column_names == ["a", "b", "c"]
    assert build_response(Y[:, None]).values.shape == (4,)


def test_surv_call_gives_survival_response():
    data = {"start": [0, 0, 1, np.nan], "stop": [1, 2, 3, 4], "dead": Y == 1, "x": X[:, 0]}
    right = model_data("Surv(stop, dead) ~ x", data).response
    assert (right.kind, right.column_names) == ("survival", ["time", "status"])
    counting = model_data("survival::Surv(start, stop, event = dead) ~ .", data)
    assert counting.response.values.tolist() == [[0, 1, 1], [0, 2, 0], [1, 3, 1]]
    with pytest.raises(ValueError, match="indexes"):
        model_data(FRAME, Surv(pd.Series(Y), Y))


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("Region", {"Region": "North"}, "factor Region has new level 'North'"),
        ("factor(Cards)", {"Cards": 20}, "factor\\(Cards\\) has new level '20'"),
        ("relevel(Region, 'West')", {"Region": "North"}, "new level 'North'"),
        ("as.numeric(Region)", {"Region": "North"}, "new level 'North'"),
        ("Region", {"Region": 2}, "'Region' was a factor in the fit, but is now numeric"),
        ("Age", {"Age": "old"}, "'Age' was numeric in the fit, but is now text"),
        ("Age", {"Age": np.inf}, "'Age' of newdata has infinite"),
    ],
)
def test_invalid_new_data_error_names_the_variable(credit, formula, change, message):
    design = model_data(f"Balance ~ {formula}", credit).design
    with pytest.raises(ValueError, match=message):
        design.encode_new_data(credit[:2].assign(**change))


@pytest.mark.parametrize("sparse", [False, True])
def test_new_rows_with_na_are_masked_not_dropped(credit, sparse):
    design = model_data("Balance ~ Region:Age + offset(Cards)", credit, sparse=sparse).design
    new = {
        "Region": ["West", None, "East", "East"],
        "Age": [2, 0, None, 3],
        "Cards": [1, 1, 1, None],
    }
    assert design.encode_new_data(new).missing_mask.tolist() == [False, True, True, True]
    assert design.encode_new_data({"Region": [None], "Age": [None], "Cards": 1}).missing_mask.all()


def test_all_new_data_types_are_encoded(credit):
    model = model_data("Balance ~ Region + log(Age)", credit)
    record = {"Age": 82, "Region": "West"}
    encoded = model_matrix("~ Region + log(Age)", credit)[1:2]
    for new in (
        record,
        [record],
        credit.iloc[1],
        credit[1:2],
        encoded,
        {**record, "Age": [82, 82]},
    ):
        np.testing.assert_array_equal(model.design.encode_new_data(new).x[0], model.x[1])
    assert model.design.encode_new_data(credit[:0]).x.shape == (0, 3)
    assert model.design.encode_new_data(credit[:2], response=True).response.values.tolist() == [
        333,
        903,
    ]
    with pytest.raises(FormulaError, match=r"newdata has no column 'Age'\. Did you mean 'age'"):
        model.design.encode_new_data({"Region": "West", "age": 3})
    with pytest.raises(TypeError, match="pass a data frame with the columns 'Region', 'Age'"):
        model.design.encode_new_data(np.array([[0, 1, 82]]))


def test_matrix_columns_of_new_rows_are_matched_by_name():
    gasoline = datasets.load("gasoline")
    model, spectra = model_data("octane ~ NIR", gasoline), gasoline["NIR"]
    for new in ({"NIR": spectra.iloc[:, ::-1]}, spectra.iloc[:, ::-1], spectra.to_numpy()):
        np.testing.assert_array_equal(model.design.encode_new_data(new).x, model.x)
    row = model.design.encode_new_data({"NIR": spectra.iloc[3]})
    assert len(row.index) == 1 and (row.x == model.x[3]).all()


def test_timezone_aware_times_use_the_local_calendar():
    times = pd.DataFrame({"t": pd.to_datetime(["2024-01-31 23:30", "2024-02-01 00:30"])})
    zoned = times.assign(t=times.t.dt.tz_localize("Asia/Tokyo"))
    formula = "~ months(t) + I(t > '2024-02-01') + factor(t) + as.numeric(factor(as.Date(t)))"
    for data in (zoned, pl.from_pandas(zoned), zoned.astype(object)):
        pd.testing.assert_frame_equal(model_matrix(formula, data), model_matrix(formula, times))


def test_dates_keep_their_unit_for_new_rows():
    times = pd.to_datetime(["1970-01-01 06:00", "1970-01-02 00:00"])
    design = model_data("y ~ t", {"y": [1, 2], "t": times}).design
    assert design.encode_new_data({"t": times[1:]}).x.tolist() == [[86400]]
