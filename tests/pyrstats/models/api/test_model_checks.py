"""The functions of lmtest, sandwich and car, against their definitions and on bad input."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import pyrstats as rs
from pyrstats.models.solver.durbin_watson import _compute_negative_probability

CARS = rs.datasets.load("mtcars")
FORMULA = "mpg ~ wt + hp"
FIT, WEIGHTED_FIT = rs.lm(FORMULA, CARS), rs.lm(FORMULA, CARS, weights="carb")
POISSON_FIT = rs.glm("carb ~ wt + hp", "poisson", CARS)
ALIASED_FIT = rs.lm("mpg ~ wt + I(2 * wt) + hp", CARS)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_bptest_is_the_row_count_times_r_squared_of_the_pearson_squares():
    squares = rs.residuals(WEIGHTED_FIT, "pearson") ** 2
    expected = 32 * rs.lm("u ~ wt + hp", CARS.assign(u=squares)).summary().r_squared
    for scale in (1, 10):
        test = rs.bptest(FORMULA, data=CARS, weights=scale * CARS["carb"])
        assert_allclose(test.statistic.item(), expected)


@pytest.mark.parametrize(
    "compute",
    [
        lambda fit: rs.bptest(fit).p_value,
        lambda fit: rs.ncvTest(fit, "~ qsec").p,
        lambda fit: rs.vcovHC(fit, "HC4"),
        lambda fit: rs.outlierTest(fit).bonf_p,
        lambda fit: rs.Anova(fit, white_adjust=True),
        lambda fit: rs.powerTransform(fit).powers,
    ],
)
def test_rows_of_weight_zero_are_ignored(compute):
    data = CARS.assign(w=CARS["carb"] - 1)
    actual = compute(rs.lm(FORMULA, data, weights="w"))
    assert_allclose(actual, compute(rs.lm(FORMULA, data[data["w"] > 0], weights="w")), rtol=1e-6)


@pytest.mark.parametrize("function", [rs.bptest, rs.dwtest])
def test_offsets_and_aliased_columns_give_the_test_of_the_equivalent_model(function):
    with_offset = function(rs.lm(FORMULA + " + offset(qsec)", CARS))
    assert_allclose(with_offset.p_value, function("I(mpg - qsec) ~ wt + hp", data=CARS).p_value)
    assert_allclose(function(ALIASED_FIT).p_value, function(FIT).p_value)


@pytest.mark.parametrize(("df1", "df2", "ratio"), [(1, 1, 0.5), (3, 9, 0.1), (60, 30, 1e-3)])
def test_quadratic_form_probability_equals_the_f_distribution(df1, df2, ratio):
    coefficients = np.r_[np.full(df1, 1 / df1), np.full(df2, -ratio / df2)]
    expected = stats.f.cdf(ratio, df1, df2)
    assert_allclose(_compute_negative_probability(coefficients), expected, rtol=1e-10)


def test_dwtest_agrees_with_the_parametric_bootstrap():
    rs.set_seed(1)
    simulated = rs.durbinWatsonTest(FIT, reps=20_000, method="normal", alternative="positive")
    assert_allclose(simulated.p, rs.dwtest(FIT).p_value, atol=0.004)
    assert_allclose(rs.durbinWatsonTest(rs.residuals(FIT)), rs.dwtest(FIT).statistic)


def test_hc3_is_the_sum_of_squared_deletion_changes():
    changes = [rs.lm(FORMULA, CARS.drop(index=row)).coef() - FIT.coef() for row in CARS.index]
    assert_allclose(rs.vcovHC(FIT), np.transpose(changes) @ np.array(changes))
    assert_allclose(rs.vcovHC(FIT, "const"), FIT.vcov())
    assert_allclose(rs.vcovHC(FIT, omega=lambda e, h, df: (e / (1 - h)) ** 2), rs.vcovHC(FIT))


def test_vcovhc_names_a_row_of_leverage_one():
    with pytest.warns(UserWarning, match="Ferrari Dino has leverage 1"):
        assert rs.vcovHC(rs.lm("mpg ~ factor(carb)", CARS)).isna().all(axis=None)


def test_coeftest_matches_covariances_by_label_and_survives_pickling():
    table = rs.coeftest(FIT, FIT.vcov().iloc[::-1, ::-1])
    assert_allclose(table, FIT.summary().coefficients)
    assert repr(pickle.loads(pickle.dumps(table))) == repr(table)


def test_type_two_sum_of_squares_is_sequential_with_the_term_last():
    table = rs.Anova(rs.lm("mpg ~ wt * hp + qsec", CARS))
    sequential = rs.anova(rs.lm("mpg ~ hp + qsec + wt", CARS))
    assert_allclose(table.loc["wt", "Sum Sq"], sequential.loc["wt", "Sum Sq"])
    with_error = rs.Anova(FIT, error=WEIGHTED_FIT)
    assert_allclose(with_error.loc["Residuals", "Sum Sq"], WEIGHTED_FIT.deviance)


def test_outlier_test_is_the_t_test_of_an_indicator():
    test = rs.outlierTest(FIT)
    data = CARS.assign(shift=1.0 * (CARS.index == test.p.index[0]))
    expected = rs.lm(FORMULA + " + shift", data).tidy()["p_value"].iloc[-1]
    assert_allclose(test.bonf_p, 32 * expected)


def test_predictor_vif_groups_the_terms_of_a_transformed_variable():
    table = rs.vif(rs.lm("mpg ~ wt + I(wt^2) + log(hp)", CARS), "predictor")
    expected = rs.vif(rs.lm("mpg ~ poly(wt, 2) + log(hp)", CARS))
    assert_allclose(table.iloc[:, :3], expected)


@pytest.mark.parametrize(
    ("family", "y", "oracle"),
    [("bcPower", CARS["hp"], stats.boxcox), ("yjPower", CARS["wt"] - 3, stats.yeojohnson)],
)
def test_power_equals_scipy(family, y, oracle):
    assert_allclose(rs.powerTransform(y, family=family).powers, oracle(y)[1], atol=1e-6)


def test_power_maximizes_the_boxcox_profile():
    powers = rs.powerTransform(FIT).powers.item() + np.array([-1e-5, 0, 1e-5])
    assert np.argmax(rs.boxcox(FIT, powers, plotit=False).y) == 1


def test_added_variable_plots_draw_residuals_and_the_coefficient():
    points = rs.avPlots(WEIGHTED_FIT, "~ . - wt")
    (ax,) = plt.gcf().axes
    expected = rs.residuals(rs.lm("cbind(hp, mpg) ~ wt", CARS, weights="carb"))
    assert_allclose(points["hp"], expected)
    assert_allclose(ax.collections[0].get_offsets(), expected)
    assert_allclose(ax.lines[0].get_slope(), WEIGHTED_FIT.coef()["hp"])
    labels = {"Chrysler Imperial", "Toyota Corolla", "Maserati Bora", "Ford Pantera L"}
    assert {text.get_text() for text in ax.texts} == labels


def test_added_variable_plot_of_a_weighted_glm_uses_the_working_weights():
    fit = rs.glm("carb ~ wt + hp", "poisson", CARS, weights="gear")
    expected = rs.residuals(rs.lm("hp ~ wt", CARS, weights=fit.weights))
    assert_allclose(rs.avPlot(fit, "hp")["hp"], expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.bptest(CARS), "needs an lm or glm"),
        (lambda: rs.bptest(FIT, weights="carb"), "requires a formula"),
        (lambda: rs.bptest("mpg ~ 1", data=CARS), "nonconstant regressor"),
        (lambda: rs.bptest(FIT, "~ z", data=CARS.assign(z=CARS["wt"].shift())), "NA in 1 of"),
        (lambda: rs.ncvTest(FIT, "wt"), "must be a formula"),
        (lambda: rs.ncvTest(FIT, "~ wt", data=CARS[::-1]), "data that the model was fitted to"),
        (lambda: rs.ncvTest(POISSON_FIT), "not a Glm"),
        (lambda: rs.dwtest(WEIGHTED_FIT), "weighted regressions"),
        (lambda: rs.dwtest(FIT, "~ wt + hp"), "one column"),
        (lambda: rs.dwtest(FORMULA, data=CARS[2:6]), "at least 2 degrees"),
        (lambda: rs.durbinWatsonTest(FIT, 32), "max_lag"),
        (lambda: rs.durbinWatsonTest(FIT, 2, alternative="positive"), "requires max_lag=1"),
        (lambda: rs.durbinWatsonTest([1, 2, 3], reps=5), "require a model"),
        (lambda: rs.outlierTest(FIT, labels=["a"]), "32 values"),
        (lambda: rs.vcovHC(FIT, "HC6"), "type"),
        (lambda: rs.vcovHC(FIT, omega=-1), "negative"),
        (lambda: rs.coeftest(FIT, np.eye(2)), "shape"),
        (lambda: rs.coeftest(FIT, type="HC1"), "requires a function"),
        (lambda: rs.coeftest(FIT, rs.lm("mpg ~ wt + qsec", CARS).vcov()), "labels"),
        (lambda: rs.Anova(FIT, type=1), "type"),
        (lambda: rs.Anova(ALIASED_FIT, type=3), "singular"),
        (lambda: rs.Anova(FIT, test_statistic="LR"), "require a glm"),
        (lambda: rs.Anova(POISSON_FIT, vcov=rs.vcovHC), "requires test_statistic"),
        (lambda: rs.avPlot(FIT, "wtt"), "Did you mean 'wt'"),
        (lambda: rs.avPlot(ALIASED_FIT, "I(2 * wt)"), "aliased"),
        (lambda: rs.avPlots(FIT, layout=(1, 1)), "fewer than the 2 panels"),
        (lambda: rs.powerTransform(CARS["am"]), "am must be strictly positive"),
        (lambda: rs.powerTransform([2, 2, 2, 2]), "constant"),
        (lambda: rs.powerTransform([np.nan, np.nan]), "0 rows are too few"),
        (lambda: rs.powerTransform(CARS[["wt"]].assign(z=CARS["wt"])), "linearly dependent"),
        (lambda: rs.powerTransform(POISSON_FIT), "not a Glm"),
        (lambda: rs.powerTransform(FIT, CARS), "requires a formula"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
