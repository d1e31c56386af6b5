"""The searches, against brute force and against each other."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyleaps import coef, regsubsets, summary
from pyleaps.solver import exhaustive, parallel_search
from tests.pyleaps.oracles import (
    compute_rss,
    list_subsets,
    make_correlated_data,
    search_by_brute_force,
)
from tests.support.reference import assert_close, load_r_data

SEEDS = st.integers(0, 10**6)
METHODS = ["exhaustive", "forward", "backward", "seqrep"]
pytestmark = pytest.mark.filterwarnings("ignore:.*(dependencies|reduced|initial|Cp is NaN)")


@pytest.fixture(params=["sweeps", "factors", "sweeps in rounds", "factors in rounds"])
def search_tree(request, monkeypatch):
    if "factors" in request.param:
        monkeypatch.setattr(exhaustive, "_MAX_SWEEP_INFLATION", 0.0)
    if "rounds" in request.param:
        monkeypatch.setattr(parallel_search, "_MIN_ROUND_COST", 100.0)
        monkeypatch.setattr(parallel_search, "_COST_ESTIMATE_THRESHOLD", 1000.0)


@pytest.mark.parametrize(
    ("p", "correlation", "noise", "nbest"),
    [(1, 0, 1, 1), (2, 0.5, 1, 3), (7, 0.95, 1, 40), (9, -0.6, 1e-5, 2), (11, 0.8, 9, 3)],
)
def test_exhaustive_equals_brute_force(search_tree, p, correlation, noise, nbest):
    x, y = make_correlated_data(p, 25, p, correlation, noise)
    fit = regsubsets(x, y, nbest=nbest, nvmax=None)
    expected, expected_subsets = search_by_brute_force(
        lambda s: compute_rss(x, y, s), p, range(1, p + 1), nbest
    )
    assert list_subsets(fit) == expected_subsets
    np.testing.assert_allclose(summary(fit).rss, expected, rtol=1e-8)


def test_exhaustive_equals_brute_force_on_fourteen_columns():
    x, y = make_correlated_data(1, 20, 14, 0.7, 3)
    expected = search_by_brute_force(lambda s: compute_rss(x, y, s), 14, range(1, 15), 2)[1]
    assert list_subsets(regsubsets(x, y, nbest=2, nvmax=None)) == expected


@given(SEEDS, st.integers(3, 8), st.integers(1, 3), st.booleans())
def test_exhaustive_with_weights_and_forcing(seed, p, nbest, intercept):
    x, y = make_correlated_data(seed, 14, p + 2)
    weights = np.random.default_rng(seed).integers(1, 4, 14).astype(float)
    fit = regsubsets(x, y, weights, nbest, None, [p + 1], [p], intercept)
    compute_score = lambda subset: compute_rss(x, y, [*subset, p + 1], weights, intercept)  # noqa: E731
    assert_close(
        summary(fit).rss, search_by_brute_force(compute_score, p, range(1, p + 1), nbest)[0]
    )


@given(SEEDS, st.integers(4, 14), st.integers(1, 3))
def test_exhaustive_with_dependent_columns_or_few_rows(seed, n, nbest):
    x, y = make_correlated_data(seed, n, 9)
    x[:, 2], x[:, 5], x[:, 6] = x[:, 0] - x[:, 1], 3.0, 2 * x[:, 8]
    max_size = min(n - 1, 6)
    fit = regsubsets(x, y, nbest=nbest, nvmax=None)
    expected = search_by_brute_force(
        lambda s: compute_rss(x, y, s), 9, range(1, max_size + 1), nbest
    )[0]
    assert_close(summary(fit).rss, expected)
    assert_close([compute_rss(x, y, subset) for subset in list_subsets(fit)], expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_two_trees_agree_on_larger_problems(seed, monkeypatch):
    x, y = make_correlated_data(seed, 70, 28, 0.3 * seed, 6)
    sweep_fit = regsubsets(x, y, nbest=2, nvmax=None)
    monkeypatch.setattr(exhaustive, "_MAX_SWEEP_INFLATION", 0.0)
    assert list_subsets(regsubsets(x, y, nbest=2, nvmax=None)) == list_subsets(sweep_fit)


def test_ill_conditioned_data(search_tree):
    longley = load_r_data("longley").to_numpy(dtype=float)
    t = np.arange(1.0, 41)
    powers = np.column_stack([t**k for k in range(1, 10)])
    for x, y in [(longley[:, :-1], longley[:, -1]), (powers, np.sin(t / 4) + np.cos(9 * t) / 50)]:
        p = x.shape[1]
        expected, expected_subsets = search_by_brute_force(
            lambda s, x=x, y=y: compute_rss(x, y, s), p, range(1, p + 1)
        )
        fit = regsubsets(x, y, nvmax=None)
        assert list_subsets(fit) == expected_subsets
        np.testing.assert_allclose(summary(fit).rss, expected, rtol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_results_are_invariant_to_scale_and_shift(method):
    x, y = make_correlated_data(3, 50, 6)
    x = np.round(x * 2**20) / 2**20
    scales = np.array([1e-150, 1e-11, 1, 1, 1e20, 1e150])
    original = regsubsets(x, y, method=method)
    transformed = regsubsets(x * scales + [0, 0, 1e9, 0, 0, 0], y, method=method)
    assert list_subsets(transformed) == list_subsets(original)
    assert_close(summary(transformed).rss, summary(original).rss)
    assert_close(coef(transformed, 6)[1:] * scales, coef(original, 6)[1:])


@given(SEEDS, st.sampled_from(METHODS))
def test_integer_weights_equal_repeated_rows_in_any_order(seed, method):
    x, y = make_correlated_data(seed, 20, 6)
    rng = np.random.default_rng(seed)
    weights = np.append(np.ones(10, int), rng.integers(0, 4, 10))
    rows = rng.permutation(np.repeat(np.arange(20), weights))
    weighted, repeated = (
        regsubsets(x, y, weights, method=method),
        regsubsets(x[rows], y[rows], method=method),
    )
    assert list_subsets(weighted) == list_subsets(repeated)
    assert_close(coef(weighted, 3), coef(repeated, 3))


@given(SEEDS, st.integers(5, 30))
def test_forward_and_backward_are_greedy(seed, n):
    x, y = make_correlated_data(seed, n, 8, 0.8)
    max_size = min(8, n - 1)
    path = [(), *list_subsets(regsubsets(x, y, method="forward"))]
    for smaller, larger in itertools.pairwise(path[:max_size]):
        candidate_rss = (compute_rss(x, y, [*smaller, j]) for j in range(8) if j not in smaller)
        assert set(smaller) < set(larger)
        assert compute_rss(x, y, larger) == pytest.approx(min(candidate_rss))
    path = list_subsets(regsubsets(x, y, method="backward"))
    assert path[-1] == tuple(range(max_size))
    for smaller, larger in itertools.pairwise(path):
        assert smaller == min(
            itertools.combinations(larger, len(smaller)), key=lambda s: compute_rss(x, y, s)
        )


@given(SEEDS, st.sampled_from(METHODS), st.integers(1, 4), st.integers(6, 30))
def test_each_rss_belongs_to_its_subset(seed, method, nbest, n):
    x, y = make_correlated_data(seed, n, 9, 0.8)
    x[:, 3] = x[:, 1] if seed % 2 else x[:, 3]
    fit = regsubsets(x, y, nbest=nbest, method=method, nested=False)
    assert len(set(list_subsets(fit))) == len(fit.masks)
    assert_close(summary(fit).rss, [compute_rss(x, y, subset) for subset in list_subsets(fit)])


def test_seqrep_terminates_with_more_columns_than_rows():
    x, y = make_correlated_data(1, 8, 12, 0)
    sums = summary(regsubsets(x, y, method="seqrep")).rss
    assert len(sums) == 7
    assert sums.is_monotonic_decreasing
    assert sums[7] < 1e-20


def make_factor_data(seed, nested_factor=False):
    x, y = make_correlated_data(seed, 40, 3)
    rng = np.random.default_rng(seed)
    f, g = rng.permutation(40) % 4, rng.permutation(40) % 3
    g = f // 2 if nested_factor else g
    frame = pd.DataFrame(x, columns=["a", "b", "c"]).assign(
        f=pd.Categorical(f), g=pd.Categorical(g)
    )
    return frame.assign(y=y + 0.5 * (f == 2))


@given(SEEDS, st.booleans(), st.sampled_from(METHODS))
def test_selection_by_term(seed, nested_factor, method):
    data = make_factor_data(seed, nested_factor)
    fit = regsubsets("y ~ g + a + f + b + c", data, by_term=True, method=method, nbest=2)
    x, y, terms = fit.training.x, fit.training.y, fit.design.assign - 1
    compute_score = lambda subset: compute_rss(x, y, np.flatnonzero(np.isin(terms, subset)))  # noqa: E731
    assert list(summary(fit).which.columns) == ["(Intercept)", "g", "a", "f", "b", "c"]
    assert_close(summary(fit).rss, [compute_score(subset) for subset in list_subsets(fit)])
    best = summary(fit, all_best=False).rss
    if method == "exhaustive":
        assert_close(summary(fit).rss, search_by_brute_force(compute_score, 5, range(1, 6), 2)[0])
    elif method == "backward":
        assert best.iloc[3] == pytest.approx(search_by_brute_force(compute_score, 5, [4])[0][0])
    else:
        assert best.iloc[0] == pytest.approx(search_by_brute_force(compute_score, 5, [1])[0][0])


@pytest.mark.parametrize(("criterion", "penalty"), [("bic", np.log(30)), ("aic", 2)])
@pytest.mark.parametrize("noise", [1, 100])
def test_a_criterion_keeps_the_best_models_of_any_size(search_tree, criterion, penalty, noise):
    x, y = make_correlated_data(5, 30, 9, noise=noise)
    all_subsets = [s for size in range(10) for s in itertools.combinations(range(9), size)]
    ranked = sorted(all_subsets, key=lambda s: 30 * np.log(compute_rss(x, y, s)) + penalty * len(s))
    fit = regsubsets(x, y, nvmax=None, nbest=4, criterion=criterion)
    assert set(list_subsets(fit)) == set(ranked[:4])


def test_results_do_not_depend_on_the_number_of_threads():
    x, y = make_correlated_data(2, 200, 46, noise=1e3)
    serial_fit, *other_fits = (regsubsets(x, y, nbest=2, nvmax=None, n_jobs=n) for n in (1, 2, 5))
    for other in other_fits:
        assert list_subsets(other) == list_subsets(serial_fit)
        assert summary(other).rss.tolist() == summary(serial_fit).rss.tolist()


@pytest.mark.parametrize("p", [150, 400])
def test_an_infeasible_search_is_rejected(p):
    x, y = make_correlated_data(1, 600, p, noise=1e3)
    with pytest.raises(ValueError, match=r"(more than a day|limited to).*lower nvmax"):
        regsubsets(x, y, nvmax=None, really_big=True)
