"""Model matrices against R's: names, order, rows and values."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from pyrstats import factor, model_matrix, take_rows, update
from pyrstats.formula import model_data
from tests.support.reference import assert_close, load_fixture, load_r_data

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = load_fixture("formula/matrices")
for_each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
load_dataset = cache(load_r_data)
# The value of this call for a single row differs from its value in the full data.
ROW_DEPENDENT_CALL = "rank("


def assert_digest(values, digest):
    values = np.asarray(values).reshape(len(values), -1)
    scale = np.abs(values).max(axis=0) + 1e-300
    assert_close(values[digest["shown"]] / scale, np.array(digest["values"]) / scale, 1e-11)
    weights = 2 + np.sin(np.arange(1, len(values) + 1))
    errors = (weights @ values - digest["sums"]) / (scale * len(values))
    assert np.abs(errors).max() < 1e-12


def test_fixture_has_minimum_case_and_dataset_counts():
    assert len(CASES) >= 150
    assert len({case["data"] for case in CASES}) >= 15


@for_each_case
def test_model_matrix_equals_r(case):
    data = load_dataset(case["data"])
    x = model_matrix(case["formula"], data)
    assert list(x.columns) == case["names"]
    assert_digest(x, case["x"])
    model = model_data(case["formula"], data, needs_response=False)
    assert model.omitted.row_indices.tolist() == case["omitted"]
    assert model.design.assign.tolist() == [term for term in case["assign"] if term]
    assert model.index.equals(x.index)
    if case["y"]:
        assert_digest(model.response.values, case["y"])
    if case["offset"]:
        assert_digest(model.offset, case["offset"])


@for_each_case
def test_sparse_and_saved_designs_give_the_same_rows(case):
    data = load_dataset(case["data"])
    model = model_data(case["formula"], data, needs_response=False)
    sparse = model_data(case["formula"], data, needs_response=False, sparse=True)
    np.testing.assert_array_equal(sparse.x.toarray(), model.x)
    design = pickle.loads(pickle.dumps(model.design))
    row_indices = (
        np.arange(model.input_row_count) if model.row_indices is None else model.row_indices
    )
    np.testing.assert_array_equal(design.encode_new_data(data).x[row_indices], model.x)
    if ROW_DEPENDENT_CALL not in case["formula"]:
        last_row = design.encode_new_data(take_rows(data, row_indices[-1:]))
        np.testing.assert_allclose(last_row.x, model.x[-1:], rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize(
    "case", load_fixture("formula/new_rows")["cases"], ids=lambda c: c["formula"]
)
def test_new_rows_reuse_knots_and_centers(case):
    new = pd.DataFrame(load_fixture("formula/new_rows")["data"], dtype=float)
    encoded = model_data(case["formula"], load_dataset("trees")).design.encode_new_data(new)
    expected = np.array(case["x"], dtype=float)[:, 1:]
    assert encoded.missing_mask.tolist() == np.isnan(expected).any(axis=1).tolist()
    assert_close(encoded.x[~encoded.missing_mask], expected[~encoded.missing_mask], 1e-12)


@pytest.mark.parametrize(
    ("name", "expected"), load_fixture("formula/language")["contrasts"].items()
)
def test_named_contrasts_equal_r(name, expected):
    x = model_matrix("~ tension * wool", load_dataset("warpbreaks"), {"tension": name})
    assert list(x.columns) == expected["names"]
    assert_close(x, expected["x"], 1e-14)


def test_polynomial_contrasts_stay_orthogonal_polynomials_for_many_levels():
    def build_contrasts(count):
        return model_matrix("~ o", {"o": factor(range(count), ordered=True)}).to_numpy()[:, 1:]

    assert_close(build_contrasts(12), load_fixture("formula/language")["polynomials"], 1e-12)
    basis = build_contrasts(60)
    assert_close(basis.T @ basis, np.eye(59), 1e-13)
    # By the three-term recurrence, multiplication by the score is tridiagonal.
    jacobi_matrix = basis.T @ (np.arange(60)[:, None] * basis)
    assert np.abs(np.triu(jacobi_matrix, 2)).max() < 1e-11


def test_collation_equals_r():
    expected = load_fixture("formula/language")["sorted"]
    assert list(factor(sorted(expected)).categories) == expected


@pytest.mark.parametrize(("old", "new", "expected"), load_fixture("formula/language")["updates"])
def test_update_equals_r(old, new, expected):
    assert update(old, new) == expected
