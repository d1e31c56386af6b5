import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrstats import datasets, matrix, options, rprint, take_rows
from pyrstats.formatting import format_numbers
from pyrstats.results import make_named_vector, make_sparse_coefficients, make_unnamed_vector
from tests.support.reference import load_fixture, with_r_row_numbers

CREDIT = datasets.load("Credit")
COMPLETE_CASES = {
    "number": 25.528213,
    "big": [1e5, 100001, 1e15, 1e-300],
    "text": ["a", None, 'q"uote', "tab\t"],
    "logical": [True, None, False],
    "empty": np.array([]),
    "null": None,
    "list": {"a": range(1, 4), "b": {"c": "x", "d": [2, [3, 4]]}, "a b": None},
    "ordered": pd.Categorical(["a", None, "b"], ordered=True),
    "array": np.arange(1, 13).reshape((2, 3, 2), order="F"),
    "text_matrix": np.array([["a", "ccc"], [None, "d"]]),
    "nine_rows": matrix(range(1, 10)),
    "wide_signs": pd.DataFrame({"name": ["日本語", "abc"], "n": [1, 2]}),
    "gaps": pd.DataFrame(
        {
            "a": [1.5, None],
            "b": ["x", None],
            "c": pd.array([True, None]),
            "d": pd.to_datetime(["2020-01-01", None]),
            "e": pd.array([None, 100000]),
        }
    ),
    "no_rows": CREDIT.iloc[:0, :3],
    "some_rows": take_rows(CREDIT, [4, 99]),
    "hitters": datasets.load("Hitters").head(6),
    "by_row": matrix(range(1, 7), ncol=3, byrow=True),
    "recycled": matrix([1, 2], 2, 3),
}
TRUNCATED_CASES = {
    "vector": range(1, 31),
    "matrix": matrix(range(1, 31), 10),
    "frame": CREDIT.iloc[:, :3],
}


@pytest.mark.parametrize("name", COMPLETE_CASES)
def test_rprint_matches_r(name, capsys):
    rprint(with_r_row_numbers(COMPLETE_CASES[name]))
    assert capsys.readouterr().out == load_fixture("base/printing")["whole"][name] + "\n"


@pytest.mark.parametrize("name", TRUNCATED_CASES)
def test_long_output_is_truncated_as_in_r(name, capsys):
    with options(max_print=10):
        rprint(with_r_row_numbers(TRUNCATED_CASES[name]))
    assert capsys.readouterr().out == load_fixture("base/printing")["cut"][name] + "\n"


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8), st.integers(1, 14))
def test_numbers_keep_their_digits_at_a_common_width(values, digits):
    cells = format_numbers(np.array(values, float), digits)
    assert len(set(map(len, cells))) == 1
    np.testing.assert_allclose(list(map(float, cells)), values, rtol=0.51 * 10.0 ** (1 - digits))


def test_options_are_restored_after_a_block(capsys):
    with options(digits=3):
        rprint(np.pi)
    rprint(np.pi)
    assert capsys.readouterr().out == "[1] 3.14\n[1] 3.141593\n"
    with pytest.raises(ValueError, match="width must be at least 10"):
        options(width=3)


def test_labeled_values_print_as_in_r_and_compute_as_pandas():
    vector = make_named_vector([1.5, 2.0], ["a", "b"])
    assert str(vector) == "  a   b \n1.5 2.0 "
    assert str(make_unnamed_vector([1.5, 2.0], pd.RangeIndex(1, 3, name="id"))) == "[1] 1.5 2.0"
    assert str(round(np.ones(2) - np.log(vector) * 2, 1)) == "   a    b \n 0.2 -0.4 "
    assert str(vector[vector > 1.7]) == "b \n2 "
    assert pickle.loads(pickle.dumps(vector)).equals(vector)
    assert type(vector.describe()) is pd.Series
    sparse = make_sparse_coefficients(np.array([1.5, 0]), ["a", "b"], "s0")
    assert str(sparse).split("\n")[1:] == ["   s0", "a 1.5", "b .  "]
