import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrstats import options
from pyrstats.linalg import (
    Moments,
    compute_fold_moments,
    compute_moments,
    compute_qr_factor,
    compute_training_moments,
    compute_triangular_factor,
    find_first_minimum,
)
from tests.support.reference import assert_close


def compute_centered_products(columns, weights):
    columns = columns - columns[0]
    columns = columns - np.average(columns, axis=0, weights=weights)
    return (columns.T * weights) @ columns


def assert_same_products(actual, expected):
    scale = np.sqrt(expected.diagonal())
    assert_close(actual / np.outer(scale, scale), expected / np.outer(scale, scale), 1e-12)


@given(st.integers(0, 99), st.sampled_from([0, 1e9]), st.sampled_from("CF"), st.booleans())
def test_training_moments_equal_a_direct_sum(seed, mean, order, has_outlier):
    random = np.random.default_rng(seed)
    n = int(random.integers(20, 3000))
    x = np.asarray(random.standard_normal((n, 40)) + mean, order=order)
    x[0, 3] += 1e10 * has_outlier
    y, weights, folds = random.standard_normal(n), random.random(n), np.arange(n) % 4
    fold_moments = compute_fold_moments(x, y, weights, folds)
    for fold in range(4):
        training_mask = folds != fold
        training = compute_training_moments(Moments.merge(fold_moments), fold_moments, fold)
        assert_same_products(
            training.cross_products,
            compute_centered_products(np.c_[x, y][training_mask], weights[training_mask]),
        )
        assert_close(
            training.mean, np.average(np.c_[x, y][training_mask], 0, weights[training_mask]), 1e-12
        )


def test_a_column_that_varies_in_one_fold_only_is_constant_without_it():
    x = np.random.default_rng(0).standard_normal((90, 2))
    folds = np.arange(90) % 3
    x[folds > 0, 1] = 0.1
    fold_moments = compute_fold_moments(x, None, None, folds)
    constant = [
        compute_training_moments(Moments.merge(fold_moments), fold_moments, k).constant_mask[1]
        for k in range(3)
    ]
    assert constant == [True, False, False]


def test_moments_are_bit_identical_for_any_thread_count():
    x = np.random.default_rng(0).standard_normal((30_000, 60))
    with options(n_jobs=1):
        serial = compute_moments(x)
    with options(n_jobs=3):
        np.testing.assert_array_equal(compute_moments(x).cross_products, serial.cross_products)


@pytest.mark.parametrize("perturbation", [1, 1e-7])
@pytest.mark.parametrize("center", [True, False])
def test_the_factor_is_as_accurate_as_qr(perturbation, center):
    x = np.random.default_rng(1).standard_normal((20_000, 30))
    x[:, 5] = x[:, 4] + perturbation * x[:, 5]
    expected = np.linalg.qr(x - center * x.mean(axis=0), mode="r")
    actual = compute_triangular_factor(x, center=center)
    np.testing.assert_allclose(abs(actual.diagonal()), abs(expected.diagonal()), rtol=1e-8)


def test_tie_within_rounding_error_selects_the_first_loss():
    for loss in (0.7, -0.7, 1e-200):
        assert find_first_minimum(np.array([np.nan, 1, loss, np.nextafter(loss, -1)])) == 2
        assert find_first_minimum(np.array([loss, loss - 1e-10 * abs(loss)])) == 1
    assert find_first_minimum(np.array([0, -np.inf, -np.inf])) == 1


@pytest.mark.parametrize("shape", [(0, 3), (5, 3), (3, 5), (700, 600), (300, 2500), (1300, 400)])
def test_panel_qr_equals_numpy_qr(shape):
    columns = np.random.default_rng(0).normal(size=shape[::-1]).T
    expected = np.linalg.qr(columns, mode="r")
    np.testing.assert_allclose(compute_qr_factor(columns), expected, atol=1e-11)


@pytest.mark.parametrize("order", "CF")
def test_wide_moments_accumulated_by_panels_equal_the_covariance(order):
    random = np.random.default_rng(0)
    x, weights = np.array(random.normal(1e6, 1, (1100, 300)), order=order), random.random(1100)
    x[:, 200] = 0.1
    full = compute_moments(x, None, weights)
    subset = compute_moments(x, None, weights, np.arange(100))
    assert np.flatnonzero(full.constant_mask).tolist() == [200]
    for moments, rows in [(full, slice(None)), (full.subtract(subset, True), slice(100, None))]:
        expected = np.cov(x[rows].T, aweights=weights[rows], bias=True) * weights[rows].sum()
        np.testing.assert_allclose(moments.cross_products, expected, atol=1e-10)
        assert (moments.cross_products == moments.cross_products.T).all()


@given(st.integers(0, 99), st.sampled_from([0, 1e9]), st.booleans())
def test_small_folds_have_the_moments_of_their_rows(seed, mean, has_outlier):
    random = np.random.default_rng(seed)
    n = int(random.integers(14, 200))
    x, y = random.standard_normal((n, 5)) + mean, random.standard_normal(n)
    x[0, 3] += 1e10 * has_outlier
    folds = random.permutation(n) % 7
    for fold, moments in enumerate(compute_fold_moments(x, y, None, folds)):
        rows = np.c_[x, y][folds == fold]
        assert moments.row_count == moments.total_weight == len(rows)
        assert_same_products(
            moments.cross_products, compute_centered_products(rows, np.ones(len(rows)))
        )
        assert_close(moments.mean, rows.mean(axis=0), 1e-12)
