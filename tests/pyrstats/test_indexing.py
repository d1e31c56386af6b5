import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from pyrstats import datasets, drop_rows, matrix, rprint, take_rows

X = np.arange(12.0).reshape(4, 3)
FRAME = pd.DataFrame(X, index=list("abcd"))


@pytest.mark.parametrize("rows", [[0, 2], np.array([0.0, 2.0]), [True, False, True, False]])
@pytest.mark.parametrize("x", [X, FRAME, X.tolist(), scipy.sparse.csc_array(X)])
def test_rows_are_taken_and_dropped_by_position(x, rows):
    def to_dense(table):
        return table.toarray() if scipy.sparse.issparse(table) else table

    np.testing.assert_array_equal(to_dense(take_rows(x, rows)), X[[0, 2]])
    np.testing.assert_array_equal(to_dense(drop_rows(x, rows)), X[[1, 3]])


def test_names_pick_rows_and_a_mapping_is_cut_throughout():
    assert list(take_rows(FRAME, ["c", "a"]).index) == ["c", "a"]
    yarn = datasets.load("yarn")
    held_out = drop_rows(yarn, yarn["train"])
    assert (held_out["NIR"].shape, held_out["density"].shape) == ((7, 268), (7,))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: take_rows(X, [-1]), "must not be negative"),
        (lambda: take_rows(X, [4]), "must be below 4"),
        (lambda: take_rows(X, [0.5]), "whole positions"),
        (lambda: take_rows(X, [True]), "mask of 1 values"),
        (lambda: take_rows(FRAME, ["e"]), "names 'e'"),
        (lambda: take_rows(FRAME, FRAME[0][::-1] > 3), "indexes of x and rows disagree"),
        (lambda: take_rows({"a": [1], "b": [1, 2]}, [0]), "same number of rows"),
        (lambda: matrix(range(5), nrow=2), "do not fill 2 x 3"),
        (lambda: datasets.load("credit"), "Did you mean 'Credit'"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((ValueError, KeyError), match=message):
        call()


def test_integer_dimnames_are_labels(capsys):
    means = matrix([5, 4, 6], 1, dimnames=(None, range(1, 4))).mean()
    rprint(means)
    assert capsys.readouterr().out.split() == ["1", "2", "3", "5", "4", "6"]
    assert means.idxmin() == 2
