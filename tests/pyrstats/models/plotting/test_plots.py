import numpy as np
import pytest

import pyrstats as rs
from pyrstats.models.solver.smoothing import fit_lowess
from tests.support.reference import assert_close, load_fixture, load_r_data

cars = load_r_data("mtcars")
fit = rs.lm("mpg ~ wt + hp + factor(cyl)", cars)
arrests = rs.prcomp(load_r_data("USArrests"), scale_=True)


def test_lowess_equals_r():
    for case in load_fixture("models/numbers")["lowess"]:
        x, y = np.array(case["x"]), np.array(case["y"])
        assert_close(fit_lowess(x, y)[1], case["robust"])
        assert_close(fit_lowess(x, y, 0)[1], case["plain"])


def test_the_default_panels_draw_the_diagnostics():
    residuals, quantiles, scale_location, leverage = rs.plot(fit).axes
    standardized = rs.rstandard(fit)
    assert_close(residuals.lines[0].get_data(), [fit.fitted(), fit.residuals])
    assert_close(quantiles.lines[0].get_ydata(), standardized)
    assert quantiles.lines[0].get_xdata().max() == pytest.approx(2.153875, abs=1e-6)
    assert_close(scale_location.lines[0].get_ydata(), np.sqrt(np.abs(standardized)))
    assert_close(leverage.lines[0].get_data(), [rs.hatvalues(fit), standardized])
    labels = {text.get_text() for text in leverage.texts}
    assert labels == {"Chrysler Imperial", "Toyota Corolla", "Maserati Bora"}


def test_single_glm_panel_returns_axes_with_pearson_residuals():
    logistic = rs.glm("am ~ wt", "binomial", cars)
    points = logistic.plot(1).lines[0].get_data()
    assert_close(points, [logistic.linear_predictors, rs.residuals(logistic, "pearson")])
    heights = [segment[1, 1] for segment in logistic.plot(4).collections[0].get_segments()]
    assert_close(heights, rs.cooks_distance(logistic))
    assert_close(logistic.plot(6).lines[0].get_ydata(), rs.cooks_distance(logistic))


def test_rows_of_leverage_one_or_weight_zero_are_omitted():
    weighted = rs.lm("mpg ~ wt + factor(carb)", cars, weights=np.r_[0, np.ones(31)])
    with pytest.warns(UserWarning, match="2 observations with leverage one"):
        assert len(weighted.plot(5).lines[0].get_xdata()) == 29


def test_the_scree_plot_draws_variances():
    assert_close([bar.get_height() for bar in rs.screeplot(arrests).patches], arrests.sdev**2)
    assert_close(rs.plot(arrests, 2, "lines").lines[0].get_ydata(), arrests.sdev[:2] ** 2)


def test_biplot_uses_separate_axes_for_rows_and_variables():
    ax = rs.biplot(arrests, choices=[1, 3], scale=0)
    ax.figure.canvas.draw()
    coordinates = {text.get_text(): text.get_position() for text in ax.texts}
    assert_close(coordinates["Alaska"], arrests.x.loc["Alaska", ["PC1", "PC3"]])
    ratio = ax.child_axes[0].get_xlim()[1] / ax.get_xlim()[1]
    assert_close(
        np.multiply(coordinates["Rape"], ratio), arrests.rotation.loc["Rape", ["PC1", "PC3"]]
    )
