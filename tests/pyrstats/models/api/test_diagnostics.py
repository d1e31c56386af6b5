"""Diagnostics and MASS's functions against refits and closed forms, their plots and errors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pyrstats as rs
from pyrstats.plotting import get_axes

CREDIT = rs.datasets.load("Credit")[:40].set_axis(range(100, 140))
FORMULA = "Limit ~ log(Income) + Age + Region"
FIT = rs.lm(FORMULA, CREDIT, weights="Cards")


def test_deletion_diagnostics_equal_refits():
    refit = rs.update(FIT, data=CREDIT.drop(index=103))
    change, sigma = FIT.coef() - refit.coef(), rs.sigma(refit)
    errors = np.sqrt(np.diag(FIT.vcov(dispersion=sigma**2)))
    prediction = FIT.predict(CREDIT.loc[[103]], se_fit=True, scale=sigma)
    expected_dffits = (prediction.fit - refit.predict(CREDIT.loc[[103]])) / prediction.se_fit
    assert_allclose(rs.dfbeta(FIT).loc[103], change)
    assert_allclose(rs.dfbetas(FIT).loc[103], change / errors)
    assert_allclose(rs.influence(FIT).sigma[103], sigma)
    assert_allclose(rs.dffits(FIT)[103], expected_dffits[103])
    assert_allclose(rs.covratio(FIT)[103], np.linalg.det(refit.vcov()) / np.linalg.det(FIT.vcov()))


def test_row_of_weight_zero_equals_deleted_row():
    weighted = rs.lm(FORMULA, CREDIT, weights=np.arange(40) > 0)
    subset = rs.lm(FORMULA, CREDIT[1:])
    tables = [pd.DataFrame(rs.influence_measures(fit).infmat) for fit in (weighted, subset)]
    pd.testing.assert_frame_equal(*tables, check_index_type=False)
    assert_allclose(rs.boxcox(weighted, plotit=False).y, rs.boxcox(subset, plotit=False).y)


def test_hat_ignores_a_repeated_intercept():
    fit = rs.lm(FORMULA, CREDIT)
    assert_allclose(rs.hat(fit.model_matrix()), rs.hatvalues(fit))
    assert_allclose(rs.hat(CREDIT["Age"]), rs.hatvalues(rs.lm("Limit ~ Age", CREDIT)))


def test_weighted_boxcox_equals_log_likelihood_with_jacobian():
    def compute_log_likelihood(power):
        fit = rs.update(FIT, f"I(Limit^({power}) / {power}) ~ .")
        return fit.logLik() + (power - 1) * np.log(CREDIT["Limit"]).sum()

    expected = [compute_log_likelihood(power) for power in (-1, 0.5, 2)]
    assert_allclose(np.diff(rs.boxcox(FIT, [-1, 0.5, 2], plotit=False).y), np.diff(expected))


def test_boxcox_plot_marks_the_confidence_interval():
    ax = get_axes()
    profile = rs.boxcox("Limit ~ 1", np.linspace(-1, 2, 300), data=CREDIT, ax=ax)
    expected = stats.boxcox(CREDIT["Limit"].to_numpy(float), alpha=0.05)[2]
    assert_allclose(ax.lines[0].get_ydata(), profile.y)
    assert_allclose([line[0, 0] for line in ax.collections[0].get_segments()], expected, atol=1e-3)


@pytest.mark.parametrize("row_count", [40, 3])
def test_ridge_solves_the_normal_equations(row_count):
    data, names = CREDIT[:row_count], ["Income", "Age", "Rating", "Cards"]
    fit = rs.lm_ridge(rs.reformulate(names, "Limit"), data, lambda_=[2, 5])
    x = stats.zscore(data[names].to_numpy(float))
    expected = np.linalg.solve(x.T @ x + 5 * np.eye(4), x.T @ data["Limit"])
    assert_allclose(fit.coef["5"], expected)
    assert_allclose([line.get_ydata()[1] for line in fit.plot().lines], expected)


def test_qqline_is_drawn_on_the_axes_of_qqnorm():
    points = rs.qqnorm(CREDIT["Age"], datax=True, ylab="Age")
    ax = rs.qqline(CREDIT["Age"], datax=True)
    assert_allclose(ax.lines[0].get_xydata(), points.tidy())
    assert_allclose(ax.lines[1].get_xy1(), [CREDIT["Age"].quantile(0.25), stats.norm.ppf(0.25)])
    assert ax.get_xlabel() == "Age"
    assert points.x.index.equals(CREDIT.index)


def test_termplot_draws_partial_residuals_against_the_variable():
    axes = rs.termplot(FIT, partial_resid=True, se=True).axes
    points, curve, upper, _ = axes[0].lines
    expected = rs.termplot(FIT, se=True, plot=False)["Income"]
    assert_allclose(points.get_xdata(), CREDIT["Income"])
    assert_allclose(points.get_ydata(), rs.residuals(FIT, "partial")["log(Income)"])
    assert_allclose(curve.get_xydata(), expected[["x", "y"]])
    assert_allclose(upper.get_ydata(), expected["y"] + 2 * expected["se"])
    assert [label.get_text() for label in axes[2].get_xticklabels()] == FIT.xlevels["Region"]
    assert len({ax.get_ylim() for ax in axes}) == 1


def test_termplot_transforms_x_and_omits_interactions():
    with pytest.warns(UserWarning, match="interactions"):
        curves = rs.termplot(rs.update(FIT, "~ log(Income) * Age"), transform_x=True, plot=False)
    assert curves.names == ["log(Income)", "Age"]
    assert_allclose(curves[0]["x"], np.log(np.unique(CREDIT["Income"])))


def test_termplot_of_matrix_fit_uses_its_columns():
    curves = rs.termplot(rs.lm(CREDIT[["Age"]], CREDIT["Limit"]), plot=False)
    assert_allclose(curves["Age"]["x"], np.unique(CREDIT["Age"]))


def test_termplot_evaluates_members_of_a_table():
    fit = rs.lm("d$Limit ~ log(d$Age) + d$Region", env={"d": CREDIT})
    curves = rs.termplot(fit, plot=False)
    assert curves.names == ["d$Age", "d$Region"]
    assert_allclose(curves[0]["x"], np.unique(CREDIT["Age"]))


def test_alias_recovers_the_linear_combination():
    result = rs.alias("Limit ~ Age + Cards + I(2 - Age / 3)", CREDIT)
    assert_allclose(result.Complete.iloc[0], [2, -1 / 3, 0], atol=1e-12)
    assert "-1/3" in str(result)


def test_compare_ignores_the_call_of_influence_measures():
    measures = rs.influence_measures(FIT)
    for result in (measures, measures.summary()):
        assert rs.compare(result, str(result).replace(FIT.call, "lm(formula = y ~ x,\n data = d)"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.boxcox("Balance ~ Age", data=CREDIT), "must be positive; got 0 at .*111"),
        (lambda: rs.boxcox("Limit ~ offset(Age)", data=CREDIT), "without an offset"),
        (lambda: rs.boxcox(rs.glm(FORMULA, data=CREDIT)), "needs an lm"),
        (lambda: rs.boxcox(FIT, data=CREDIT), "no argument 'data'"),
        (lambda: rs.boxcox(FIT, []), "at least one value"),
        (lambda: rs.lm_ridge(FORMULA, CREDIT, lambda_=-1), "at least 0"),
        (lambda: rs.lm_ridge("Limit ~ Age + I(2 * Age)", CREDIT), "2 columns have rank 1"),
        (lambda: rs.lm_ridge("Limit ~ I(0 * Age)", CREDIT), "is constant"),
        (lambda: rs.lm_ridge("Limit ~ 1", CREDIT), "at least one predictor"),
        (lambda: rs.qqnorm([np.nan]), "only NAs"),
        (lambda: rs.qqnorm(CREDIT["Region"]), "y must hold numbers"),
        (lambda: rs.qqline([1, 2], probs=[0.5, 0.5]), "two different numbers"),
        (lambda: rs.hat(FIT), "use hatvalues"),
        (lambda: rs.dffits(CREDIT), "needs an lm or glm"),
        (lambda: rs.influence_measures(rs.lm("Limit ~ Age", CREDIT[:2])), "degrees of freedom"),
        (lambda: rs.termplot(FIT, smooth=True), "requires partial_resid"),
        (lambda: rs.termplot(rs.lm("Limit ~ 1", CREDIT)), "at least one term"),
        (lambda: rs.alias(FIT, CREDIT), "only with a formula"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
