"""`boot` and `boot_ci` against formulas and SciPy. R's results are in tests/differential."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyrstats import boot, boot_ci, coef, compare, datasets, lm, set_seed

X = np.random.default_rng(0).gamma(2, size=25)


def compute_mean(data, indices):
    return data[indices].mean()


def test_the_standard_error_of_a_mean_equals_its_formula():
    actual = boot(X, compute_mean, 20_000).tidy()["std_error"].item()
    assert actual == pytest.approx(X.std() / np.sqrt(len(X)), rel=0.02)


@pytest.mark.parametrize(
    ("type", "method"), [("perc", "percentile"), ("basic", "basic"), ("bca", "BCa")]
)
def test_intervals_equal_those_of_scipy_on_the_same_replicates(type, method):
    result = boot(X, compute_mean, 9999)
    previous = stats.bootstrap((X,), np.mean, n_resamples=9, method="basic", rng=0)
    previous.bootstrap_distribution = result.t[:, 0]
    expected = stats.bootstrap(
        (X,), np.mean, n_resamples=0, method=method, bootstrap_result=previous
    )
    actual = boot_ci(result, type=type).tidy()[["conf_low", "conf_high"]].iloc[0]
    np.testing.assert_allclose(actual, expected.confidence_interval, rtol=1e-3)


def test_bca_limits_are_equivariant_under_a_decreasing_transformation():
    result = boot(X, compute_mean, 999)
    mirrored = boot_ci(result, type="bca", h=np.negative, hinv=np.negative)
    np.testing.assert_allclose(mirrored.bca[0, -2:], boot_ci(result, type="bca").bca[0, -2:])


@pytest.mark.parametrize("strata", [np.arange(25) < 7, np.where(np.arange(25) < 7, "b", "a")])
def test_weights_sum_to_one_in_strata_of_different_sizes(strata):
    result = boot(X, lambda _, w: [w[:7].sum(), w[7:].sum()], 50, stype="w", strata=strata)
    np.testing.assert_allclose(result.t, 1)


def test_the_indices_serve_as_a_subset_of_a_labeled_frame():
    mtcars = datasets.load("mtcars")
    set_seed(1)
    actual = boot(mtcars, lambda d, i: coef(lm("mpg ~ wt", d, subset=i)), 30)
    set_seed(1)
    expected = boot(mtcars, lambda d, i: np.polyfit(d.wt.iloc[i], d.mpg.iloc[i], 1)[::-1], 30)
    np.testing.assert_allclose(actual.t, expected.t)
    assert actual.tidy()["term"].tolist() == ["(Intercept)", "wt"]
    assert boot_ci(actual, 0.5, "perc", "wt").t0 == actual.t0[1]


def test_a_saved_result_gives_the_same_intervals_or_asks_for_the_influence():
    result = boot(X, compute_mean, 999)
    assert str(boot_ci(pickle.loads(pickle.dumps(result)), type="bca")) == str(
        boot_ci(result, type="bca")
    )
    with pytest.raises(ValueError, match="pass L"):
        boot_ci(pickle.loads(pickle.dumps(boot(X, compute_mean, 20))), 0.5, "bca")


def test_compare_skips_the_call_of_the_intervals():
    intervals = boot_ci(boot(X, compute_mean, 999), type="norm")
    text = str(intervals).replace(intervals.call, 'boot.ci(boot.out = b,\n    type = "norm")')
    assert compare(intervals, text)
    assert not compare(intervals, text.replace("( 1.", "( 3."))


def test_the_plot_draws_the_sorted_replicates():
    result = boot(X, compute_mean, 300)
    histogram, quantile_plot = result.plot().axes
    assert len(histogram.patches) == 12
    np.testing.assert_array_equal(quantile_plot.lines[0].get_ydata(), np.sort(result.t[:, 0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: boot(X, compute_mean, 0), "R must be at least 1"),
        (lambda: boot(X, "mean", 9), "statistic must be a function"),
        (lambda: boot(X[:0], compute_mean, 9), "no rows"),
        (lambda: boot(X, lambda d, i: np.unique(i), 9), "result of statistic has"),
        (lambda: boot(X, lambda d, i: pd.Series(1.0, i), 9), "returned the labels"),
        (lambda: boot(X, compute_mean, 9, weights=X), "weights= of boot is not supported"),
        (lambda: boot(X, compute_mean, 9, strata=[1, 2]), "one label for each of 25 rows"),
        (lambda: boot(X, compute_mean, 9, strata=X * np.nan), "strata has missing values"),
        (lambda: boot(X, np.mean, 9, "parametric"), "needs ran_gen"),
        (lambda: boot(np.ones(1000), compute_mean, 10**7), "simple=True"),
        (lambda: boot_ci(boot(X, compute_mean, 9), 95), "conf must be between 0 and 1"),
        (lambda: boot_ci(boot(X, compute_mean, 9), index=1), "index must be below 1"),
        (lambda: boot_ci(boot(X, compute_mean, 9), type="stud"), "variances needed"),
        (lambda: boot_ci(boot(X, lambda d, i: 1, 9), type="norm"), "constant"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
