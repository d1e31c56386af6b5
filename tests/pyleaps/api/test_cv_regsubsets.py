"""cv_regsubsets, against a loop in R and against an independent search of each training set."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyleaps import coef, cv_regsubsets, glance, predict, regsubsets, tidy
from pyrstats import set_seed
from tests.pyleaps.oracles import make_correlated_data
from tests.support.reference import assert_close, load_fixture, load_r_data

pytestmark = pytest.mark.filterwarnings("ignore:.*(dependencies|reduced)")


def compute_refit_errors(x, y, weights, is_held_out, **options):
    fit = regsubsets(x[~is_held_out], y[~is_held_out], weights[~is_held_out], nvmax=None, **options)
    null = np.full(is_held_out.sum(), np.average(y[~is_held_out], weights=weights[~is_held_out]))
    predictions = np.column_stack([null, predict(fit, x[is_held_out])])
    return np.average(
        (predictions - y[is_held_out, None]) ** 2, axis=0, weights=weights[is_held_out]
    )


def test_folds_and_errors_equal_a_loop_in_r():
    expected = load_fixture("leaps/regsubsets")["validated"]
    set_seed(7)
    cv = cv_regsubsets("Balance ~ .", load_r_data("Credit"), nfolds=5)
    errors = np.array(expected["errors"])
    assert cv.foldid.tolist() == expected["folds"]
    assert_close(cv.fold_errors.loc[:, 1:], errors)
    assert_close(cv.cvm[1:], errors.mean(axis=0))
    assert_close(cv.cvsd[1:], errors.std(axis=0, ddof=1) / 5**0.5)
    assert cv.size_min == errors.mean(axis=0).argmin() + 1
    limit = cv.cvm[cv.size_min] + cv.cvsd[cv.size_min]
    assert cv.cvm[cv.size_1se] <= limit < cv.cvm[: cv.size_1se].min()
    assert_close(coef(cv, "1se"), coef(cv.fit, cv.size_1se))
    assert_close(coef(cv.refit()), coef(cv))
    assert str(pickle.loads(pickle.dumps(cv))) == str(cv)
    assert (len(tidy(cv)), glance(cv)["folds"].item()) == (12, 5)


@given(
    st.integers(0, 10**6),
    st.sampled_from(["exhaustive", "forward", "backward", "seqrep"]),
    st.sampled_from(["plain", "outlier", "large mean", "wide"]),
)
def test_each_fold_equals_an_independent_search(seed, method, kind):
    x, y = make_correlated_data(seed, 32, 40 if kind == "wide" and method == "forward" else 6)
    x[0, 1] += 1e10 * (kind == "outlier")
    x[:, 2] += 1e9 * (kind == "large mean")
    weights, folds = np.random.default_rng(seed).uniform(0.5, 2, 32), np.arange(32) % 4
    cv = cv_regsubsets(x, y, weights, foldid=folds, method=method, nvmax=6)
    for fold in range(4):
        expected = compute_refit_errors(x, y, weights, folds == fold, method=method)[:7]
        np.testing.assert_allclose(cv.errors[fold], expected, rtol=1e-6)


def test_a_validation_set():
    x, y = make_correlated_data(1, 40, 5)
    is_held_out = np.arange(40) % 3 == 0
    cv = cv_regsubsets(x, y, validation=np.flatnonzero(is_held_out))
    assert_close(cv.cvm, compute_refit_errors(x, y, np.ones(40), is_held_out))
    assert cv.cvsd[0] == pytest.approx(
        np.std((y[is_held_out] - y[~is_held_out].mean()) ** 2, ddof=1) / 14**0.5
    )
    assert "a validation set" in str(cv)


def test_the_null_model_can_be_selected():
    x, y = make_correlated_data(4, 60, 8, noise=1e6)
    cv = cv_regsubsets(x, y)
    assert cv.size_1se == 0
    assert_close(predict(cv, x[:3], "1se"), np.full(3, y.mean()))
    assert list(coef(cv.refit(0)).index) == ["(Intercept)"]


def test_rows_with_na_forced_terms_and_a_level_in_one_fold():
    x, y = make_correlated_data(2, 30, 2)
    data = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "f": [*"uv" * 14, "w", "u"], "y": y})
    data.loc[3, "a"] = np.nan
    cv = cv_regsubsets("y ~ .", data, foldid=[*"pqr"] * 10, by_term=True, force_in="b")
    assert (list(cv.cvm.index), len(cv.foldid)) == ([1, 2, 3], 29)
    assert np.isfinite(cv.errors).all()
    assert list(coef(cv, 1).index) == ["(Intercept)", "b"]


def test_sizes_stop_at_what_a_training_set_can_fit():
    cv = cv_regsubsets(*make_correlated_data(1, 12, 20), nfolds=3, method="forward")
    assert list(cv.cvm.index) == list(range(8))


def test_threads_do_not_change_the_result():
    x, y = make_correlated_data(1, 3000, 60)
    serial_cv, parallel_cv = (
        cv_regsubsets(x, y, foldid=np.arange(3000) % 5, method="forward", n_jobs=n) for n in (1, 2)
    )
    assert serial_cv.errors.tolist() == parallel_cv.errors.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nfolds": 21}, "nfolds must be at most 20"),
        ({"nfolds": 3, "validation": [0, 1]}, "only one of"),
        ({"foldid": [1] * 20}, "at least 2 folds"),
        ({"foldid": [1, 2]}, "one label for each of 20"),
        ({"validation": range(20)}, "leave at least 2"),
        ({"foldid": [0, 1] * 10, "weights": [0, 1] * 10}, "weight 0"),
    ],
)
def test_invalid_folds_raise(options, message):
    with pytest.raises(ValueError, match=message):
        cv_regsubsets(*make_correlated_data(1, 20, 3), **options)
