"""Checks that need no R: optimality, invariance, and shortcuts against plain refits."""

import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyrstats as rs
from pyrstats import cv_glm, glm, lm
from pyrstats.formula import model_data
from pyrstats.linalg import compute_moments, compute_triangular_factor
from pyrstats.linalg.least_squares import add_intercept_to_factor, solve_least_squares
from pyrstats.models import Lm, glm_from_model_data, lm_from_model_data
from pyrstats.models.fitting.columns import Columns
from tests.support.reference import assert_close, load_fixture, load_r_data

seeds = st.integers(0, 10**6)
families = st.sampled_from([rs.binomial(), rs.binomial("probit"), rs.poisson(), rs.Gamma("log")])


def simulate_data(seed, family=None, n=60, p=4):
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p)) + random.standard_normal((n, 1))
    eta = 0.4 * (x[:, 0] - x[:, -1])
    samplers = {
        "binomial": lambda: random.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": lambda: random.poisson(np.exp(eta + 1)),
        "Gamma": lambda: random.gamma(8, np.exp(eta)),
    }
    y = samplers[family.family]() if family else eta + random.standard_normal(n)
    return x, y * 1.0, random.integers(1, 4, n)


def build_frame(x, y):
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])]).assign(y=y)


@given(seeds)
def test_weighted_residuals_are_orthogonal_to_the_columns(seed):
    x, y, w = simulate_data(seed)
    fit = lm(x, y, weights=w)
    assert np.abs(fit.model_matrix().to_numpy().T @ (w * fit.residuals)).max() < 1e-10
    assert fit.deviance == pytest.approx(np.sum(w * fit.residuals**2), rel=1e-12)


@given(seeds, families)
def test_the_score_is_zero_at_the_estimate(seed, family):
    x, y, w = simulate_data(seed, family)
    fit = glm(x, y, family, weights=w, epsilon=1e-15, maxit=100)
    mu, eta = fit.fitted(), fit.linear_predictors
    score = w * (y - mu) * family.mu_eta(eta) / family.variance(mu)
    assert np.abs(fit.model_matrix().to_numpy().T @ score).max() < 1e-5


@given(seeds, families)
def test_integer_weights_equal_repeated_rows_in_any_order(seed, family):
    x, y, w = simulate_data(seed, family)
    rows = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(y)), w))
    exact = {"epsilon": 1e-15, "maxit": 100}
    repeated = glm(x[rows], y[rows], family, **exact)
    assert_close(glm(x, y, family, weights=w, **exact).coef(), repeated.coef(), 1e-6)
    assert_close(lm(x, y, weights=w).coef(), lm(x[rows], y[rows]).coef(), 1e-11)


@given(seeds, families)
def test_formula_matrix_and_selected_columns_agree(seed, family):
    x, y, _ = simulate_data(seed, family)
    frame = build_frame(x, y)
    expected = glm("y ~ x3 + x1", family, frame)
    selected = glm_from_model_data(model_data("y ~ .", data=frame), family, ["x3", "x1"])
    assert_close(glm(x[:, [2, 0]], y, family).coef(), expected.coef(), 1e-12)
    assert_close(selected.predict(frame[::-1]), expected.predict(frame[::-1]), 1e-12)


@pytest.mark.parametrize("scale", [1e-150, 1e-20, 1e20, 1e150])
def test_statistics_are_invariant_to_column_scale(scale):
    x, y, _ = simulate_data(1, n=6000)
    scaled = x * [scale, 1, 1, 1]
    assert_close(lm(scaled, y).tidy().statistic, lm(x, y).tidy().statistic, 1e-11)
    assert_close(rs.drop1(lm(scaled, y)), rs.drop1(lm(x, y)), 1e-11)
    assert_close(rs.vif(lm(scaled, y)), rs.vif(lm(x, y)), 1e-11)
    assert_close(rs.cor(scaled), rs.cor(x), 1e-12)
    assert_close(rs.prcomp(x * scale).sdev / scale, rs.prcomp(x).sdev, 1e-12)
    assert_close(rs.prcomp(scaled, scale=True).sdev, rs.prcomp(x, scale=True).sdev, 1e-12)


def solve_exact_least_squares(x, y):
    rows = np.array(
        [[Fraction(1), *map(Fraction, row), Fraction(v)] for row, v in zip(x, y, strict=True)]
    )
    system = rows[:, :-1].T @ rows
    for j in range(len(system)):
        system[j] /= system[j, j]
        for i in set(range(len(system))) - {j}:
            system[i] -= system[i, j] * system[j]
    return system[:, -1].astype(float)


def test_longley_is_solved_to_twelve_digits():
    longley = load_r_data("longley").astype(float)
    exact = solve_exact_least_squares(longley.to_numpy()[:, :-1], longley["Employed"])
    np.testing.assert_allclose(lm("Employed ~ .", longley).coef(), exact, rtol=1e-12)


def test_large_mean_does_not_reduce_precision():
    x, y, _ = simulate_data(2)
    x[:, 0] += 1e9
    np.testing.assert_allclose(lm(x, y).coef(), solve_exact_least_squares(x, y), rtol=1e-11)
    x[:, 0] += 1e12
    with pytest.warns(UserWarning, match="x1 varies too little relative to its mean"):
        assert np.isnan(lm(x, y).coef()["x1"])


def test_wide_matrix_is_fitted_exactly_by_its_leading_columns():
    x, y, _ = simulate_data(3, n=5, p=20)
    fit = lm(x, y)
    assert fit.coef().notna().tolist() == [True] * 5 + [False] * 16
    assert_close(fit.predict(x), y, 1e-12)
    assert not fit.residuals.any()


@given(seeds)
def test_drop1_and_add1_equal_refits(seed):
    x, y, w = simulate_data(seed)
    frame = build_frame(x, y).assign(f=np.resize(list("abc"), len(y)), aliased=x[:, 0] * 3, w=w)
    fit = lm("y ~ x1 + f + x2 + aliased", frame, weights="w")
    for sign, table in [("-", rs.drop1(fit)), ("+", rs.add1(fit, "~ . + x3 + f:x2 + I(-x2)"))]:
        refits = [rs.update(fit, f". ~ . {sign} {term}") for term in table.index[1:]]
        assert_close(table["RSS"][1:], [refit.deviance for refit in refits], 1e-11)
        assert table["Df"][1:].tolist() == [abs(refit.rank - fit.rank) for refit in refits]


@pytest.mark.parametrize("outlier", [0, 1e10])
@pytest.mark.parametrize("cost", [None, lambda y, mean: np.mean((y - mean) ** 2)])
def test_closed_form_leave_one_out_equals_a_refit_per_row(outlier, cost):
    x, y, w = simulate_data(4, n=25)
    x[3, 1] += outlier
    fit = lm(x, y, weights=w)
    means = np.array([lm(x, y, np.arange(25) != i, w).predict(x) for i in range(25)])
    raw = np.mean((y - means.diagonal()) ** 2)
    adjusted = raw + np.mean(fit.residuals**2) - np.mean((y - means) ** 2)
    assert_close(cv_glm(x, fit, cost).delta, [raw, adjusted], 1e-9)


def test_cross_validation_draws_r_folds():
    credit = load_r_data("Credit")
    rs.set_seed(3)
    result = cv_glm(credit, glm("Balance ~ Income + poly(Limit, 2)", data=credit), K=10)
    assert_close(result.delta, load_fixture("models/numbers")["credit_folds"])


def test_profile_limits_raise_the_deviance_by_the_chi_squared_quantile():
    x, y, _ = simulate_data(5, rs.poisson())
    fit = glm(x, y, "poisson")
    for limit in fit.confint("x1"):
        fixed = glm(x[:, 1:], y, "poisson", offset=limit * x[:, 0])
        assert fixed.deviance - fit.deviance == pytest.approx(3.841459, abs=1e-3)


def test_forward_selection_recovers_a_sparse_model_when_p_exceeds_n():
    random = np.random.default_rng(6)
    x = random.standard_normal((40, 300))
    y = 4 * x[:, 250] - 2 * x[:, 7] + 0.2 * random.standard_normal(40)
    for fit in (lm(x, y), lm("y ~ .", build_frame(x, y))):
        selected = rs.step_pvalue(fit, direction="forward", p_enter=1e-5, trace=0)
        assert selected.anova["Step"].tolist() == ["", "+ x251", "+ x8"]
    with pytest.warns(UserWarning, match="essentially perfect fit"):
        greedy = rs.step_pvalue(lm(x, y), direction="forward", p_enter=1, trace=0)
    assert greedy.df_residual >= 1


@given(seeds, st.sampled_from(["backward", "both"]))
def test_selection_by_p_value_stops_when_no_term_meets_a_threshold(seed, direction):
    frame = build_frame(*simulate_data(seed, p=6)[:2])
    full = lm("y ~ .", frame)
    selected = rs.step_pvalue(full, direction=direction, p_enter=0.1, p_remove=0.15, trace=0)
    assert (rs.drop1(selected, test="F")["Pr(>F)"][1:] <= 0.15).all()
    if direction == "both" and selected.rank < full.rank:
        assert (rs.add1(selected, full, test="F")["Pr(>F)"][1:] >= 0.1).all()


@given(seeds, families)
def test_step_on_a_matrix_equals_step_on_a_formula(seed, family):
    x, y, _ = simulate_data(seed, family)
    actual = rs.step(glm(x, y, family), direction="both", trace=0)
    expected = rs.step(glm("y ~ .", family, build_frame(x, y)), direction="both", trace=0)
    assert actual.term_labels == expected.term_labels
    assert_close(actual.predict(x[:3]), expected.predict()[:3], 1e-10)


def test_fit_from_sufficient_statistics_gives_every_table():
    data = model_data("Balance ~ .", data=load_r_data("Credit"))
    y, full_fit = data.response.values, lm_from_model_data(data)
    moments = compute_moments(data.x, y)
    factor = add_intercept_to_factor(
        compute_triangular_factor(data.x, y), moments.total_weight, moments.mean
    )
    fit = Lm(
        full_fit.call,
        Columns.from_model_data(data),
        solve_least_squares(factor),
        moments.row_count,
        None,
    )
    assert (
        str(fit.summary()).split("Coefficients")[1]
        == str(full_fit.summary()).split("Coefficients")[1]
    )
    assert str(rs.anova(fit)) == str(rs.anova(full_fit))
    assert rs.step(fit.select_columns(np.arange(11), ""), trace=0).rank == 7
    with pytest.raises(ValueError, match="requires the rows"):
        rs.residuals(fit)


def test_results_are_identical_for_any_number_of_threads():
    x, y, _ = simulate_data(7, rs.binomial(), n=20_000, p=12)
    results = []
    for n_jobs in (1, 3):
        with rs.options(n_jobs=n_jobs), warnings.catch_warnings(action="error"):
            rs.set_seed(1)
            fit = glm(x, y, "binomial")
            arrays = [fit.coef(), cv_glm(x, fit, K=2).delta, rs.hatvalues(fit), rs.prcomp(x).x]
        results.append(np.concatenate([np.ravel(array) for array in arrays]))
    assert np.array_equal(*results)
