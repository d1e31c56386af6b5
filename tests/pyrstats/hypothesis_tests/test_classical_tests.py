"""The tests against SciPy and enumeration, and on invalid input."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyrstats as rs

X, Y = np.random.default_rng(0).normal(size=(2, 14))
FRAME = pd.DataFrame({"x": X, "y": Y, "g": list("ab") * 7, "h": list("abcdefg") * 2})
TABLE = [[12, 7, 9], [8, 17, 11]]


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(
    ("function", "options", "oracle", "oracle_options"),
    [
        (rs.t_test, {}, stats.ttest_ind, {"equal_var": False}),
        (rs.t_test, {"var_equal": True}, stats.ttest_ind, {}),
        (rs.t_test, {"paired": True}, stats.ttest_rel, {}),
        (rs.cor_test, {}, stats.pearsonr, {}),
        (rs.cor_test, {"method": "kendall"}, stats.kendalltau, {}),
        (rs.cor_test, {"method": "spearman", "exact": False}, stats.spearmanr, {}),
        (rs.wilcox_test, {}, stats.mannwhitneyu, {"method": "exact"}),
        (rs.wilcox_test, {"exact": False}, stats.mannwhitneyu, {"method": "asymptotic"}),
        (rs.wilcox_test, {"paired": True}, stats.wilcoxon, {}),
        (rs.ks_test, {}, stats.ks_2samp, {}),
    ],
)
def test_p_value_equals_scipy(function, options, oracle, oracle_options, alternative):
    actual = function(X, Y, alternative=alternative.replace("-", "."), **options)
    expected = oracle(X, Y, alternative=alternative, **oracle_options)
    assert actual.p_value == pytest.approx(expected.pvalue, rel=1e-10)


def test_other_tests_equal_scipy():
    assert rs.shapiro_test(X).p_value == pytest.approx(stats.shapiro(X).pvalue)
    assert rs.kruskal_test([X, Y]).p_value == pytest.approx(stats.kruskal(X, Y).pvalue)
    assert rs.ks_test(X, "pexp", 2).p_value == pytest.approx(
        stats.kstest(X, "expon", (0, 0.5)).pvalue
    )
    actual, expected = rs.chisq_test(TABLE), stats.chi2_contingency(TABLE)
    assert actual.p_value == pytest.approx(expected.pvalue)
    np.testing.assert_allclose(actual.expected, expected.expected_freq)


@pytest.mark.parametrize("seed", range(10))
def test_hommel_equals_the_closed_simes_test(seed):
    p = np.round(np.random.default_rng(seed).random(7) ** 3, 2)
    expected = np.zeros(7)
    for size in range(1, 8):
        for indices in map(list, itertools.combinations(range(7), size)):
            simes = (size * np.sort(p[indices]) / np.arange(1, size + 1)).min()
            expected[indices] = np.maximum(expected[indices], simes)
    np.testing.assert_allclose(rs.p_adjust(p, "hommel"), expected)


def test_p_adjust_keeps_labels_and_its_argument():
    p = pd.Series({"a": 0.02, "b": np.nan, "c": 0.01})
    assert rs.p_adjust(p).dropna().to_dict() == {"a": 0.02, "c": 0.02}
    assert p["c"] == 0.01


def test_independent_samples_may_have_different_indexes():
    first, second = (FRAME.loc[FRAME["g"] == level, "x"] for level in "ab")
    assert rs.t_test(first, second).p_value == rs.t_test("x ~ g", FRAME).p_value


def test_chisq_tables_keep_labels_through_pickle():
    test = rs.chisq_test(pd.DataFrame(TABLE, list("uv"), list("abc")))
    assert pickle.loads(pickle.dumps(test)).observed.loc["v", "b"] == 17


def test_constant_sample_has_no_correlation():
    with pytest.warns(UserWarning, match="standard deviation is zero"):
        assert "t = NA, df = 12, p-value = NA" in str(rs.cor_test(X, np.ones(14)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.t_test([1, 1, 1]), "essentially constant"),
        (lambda: rs.t_test([1], Y), "not enough observations"),
        (lambda: rs.t_test([np.nan]), "not enough 'x'"),
        (lambda: rs.t_test([1, 2, np.inf]), "has Inf"),
        (lambda: rs.t_test(X, Y[1:], paired=True), "y has 13 values"),
        (lambda: rs.t_test(X, data=FRAME), "data= requires"),
        (lambda: rs.t_test("x ~ h", FRAME), "exactly 2 levels; got 7"),
        (lambda: rs.t_test("x ~ g", FRAME, paired=True), "Pair"),
        (lambda: rs.t_test("x ~ g + h", FRAME), "response ~ group"),
        (lambda: rs.t_test(X, conf_level=95), "conf_level must be below 1"),
        (lambda: rs.cor_test("x ~ y", FRAME), r"~ u \+ v"),
        (lambda: rs.cor_test([1, 2], [2, 1]), "3 are needed"),
        (lambda: rs.shapiro_test(np.arange(5001)), "between 3 and 5000"),
        (lambda: rs.shapiro_test([2, 2, 2]), "identical"),
        (lambda: rs.kruskal_test(X), "g is required"),
        (lambda: rs.kruskal_test(X, np.ones(14)), "at least 2 groups"),
        (lambda: rs.wilcox_test([1, 1], exact=False, conf_int=True), "all tied"),
        (lambda: rs.chisq_test([1, -2]), "nonnegative"),
        (lambda: rs.chisq_test([1, 2], p=[1, 2]), "sum to 1"),
        (lambda: rs.chisq_test(TABLE, p=[0.5, 0.5]), "vector of counts"),
        (lambda: rs.chisq_test([1.5, 2], simulate_p_value=True), "integer counts"),
        (lambda: rs.ks_test(X), "distribution as y"),
        (lambda: rs.ks_test(X, "pnrom"), "Did you mean 'pnorm'"),
        (lambda: rs.ks_test(X, np.exp), "from 0 to 1"),
        (lambda: rs.p_adjust([0.1, 2]), "from 0 to 1; got 2"),
        (lambda: rs.p_adjust([0.1, 0.2], n=1), "n must be at least 2"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
