"""The data that each plot draws."""

import numpy as np
import pytest

from pyleaps import bestglm, cv_regsubsets, plot, regsubsets, summary
from tests.support.reference import assert_close, load_r_data

CARS = load_r_data("mtcars")[["cyl", "disp", "hp", "wt", "qsec", "mpg"]]


@pytest.mark.parametrize(
    ("scale", "statistic", "sign"),
    [("bic", "bic", -1), ("Cp", "cp", -1), ("adjr2", "adjr2", 1), ("r2", "rsq", 1)],
)
def test_models_are_stacked_with_the_best_on_top(scale, statistic, sign):
    fit = regsubsets("mpg ~ .", CARS, nbest=2, nvmax=3)
    ax, values = plot(fit, scale=scale), summary(fit)[statistic].to_numpy()
    order = np.argsort(sign * values)
    assert (~ax.images[0].get_array().mask == summary(fit).which.to_numpy()[order]).all()
    ticks = [float(label.get_text()) for label in ax.get_yticklabels()]
    assert ticks == [float(f"{value:.2g}") for value in values[order]]
    assert [label.get_text() for label in ax.get_xticklabels()] == fit.xnames
    assert (ax.get_ylabel(), ax.yaxis_inverted()) == (scale, False)


def test_criteria_are_drawn_with_the_best_marked():
    fit = regsubsets("Balance ~ .", load_r_data("Credit"), nvmax=None)
    panels = fit.plot_criteria().axes
    for panel, name in zip(panels, ["rss", "adjr2", "cp", "bic"], strict=True):
        assert_close(panel.lines[0].get_ydata(), fit.criteria()[name])
    assert [panel.lines[1].get_xdata()[0] for panel in panels] == [11, 7, 6, 4]


def test_held_out_error_is_drawn_with_both_choices():
    cv = cv_regsubsets("mpg ~ .", CARS)
    ax = plot(cv)
    assert_close(ax.lines[0].get_ydata(), cv.cvm)
    assert_close([bar[1, 1] for bar in ax.collections[0].get_segments()], cv.cvm + cv.cvsd)
    assert [line.get_xdata()[0] for line in ax.lines[-2:]] == [cv.size_min, cv.size_1se]


def test_bestglm_draws_its_criterion():
    fit = bestglm(CARS, IC="AIC")
    curve, best = plot(fit).lines
    assert_close(curve.get_ydata(), fit.Subsets["AIC"])
    assert best.get_xdata()[0] == 3
