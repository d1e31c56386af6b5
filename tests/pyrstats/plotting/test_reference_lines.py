"""The lines that `abline` draws."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

from pyrstats import abline, lm, plot
from tests.support.reference import assert_close, load_r_data

CARS = load_r_data("mtcars")
FIT = lm("mpg ~ wt", CARS)


def draw_line(*args, **kwargs):
    ax = plot(CARS.wt, CARS.mpg)
    assert abline(*args, **kwargs) is ax
    return [ax.lines[-1].get_xy1()[1], ax.lines[-1].get_slope()]


def test_every_form_gives_the_least_squares_line():
    expected = np.polyfit(CARS.wt, CARS.mpg, 1)[::-1]
    for arguments in ({"a": FIT}, {"reg": FIT}, {"a": FIT.coef()}, {"coef": expected}):
        assert_close(draw_line(**arguments), expected)
    assert_close(draw_line(*expected), expected)


def test_a_fit_with_one_coefficient_gives_its_fitted_line():
    slope = CARS.wt @ CARS.mpg / (CARS.wt @ CARS.wt)
    assert_close(draw_line(lm("mpg ~ 0 + wt", CARS)), [0, slope])
    assert_close(draw_line(lm("mpg ~ 1", CARS)), [CARS.mpg.mean(), 0])


def test_further_coefficients_give_a_warning():
    fit = lm("mpg ~ wt + hp", CARS)
    with pytest.warns(UserWarning, match="has 2 slopes"):
        assert_close(draw_line(fit), fit.coef().to_numpy()[:2])


def test_styles_are_recycled_and_limits_are_unchanged():
    ax = plot(CARS.wt, CARS.mpg)
    limits = ax.axis()
    abline(h=[-3, np.nan, 20], v=100, col=["red", "blue"], lty=2)
    abline(FIT)
    first, second, vertical = ax.lines[1:-1]
    assert [first.get_ydata()[0], second.get_ydata()[0], vertical.get_xdata()[0]] == [-3, 20, 100]
    assert [line.get_color() for line in ax.lines[1:-1]] == ["red", "red", "blue"]
    assert vertical.get_linestyle() == "--"
    ax.figure.canvas.draw()
    assert ax.axis() == limits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "requires a and b"),
        ({"a": 1}, "finite intercept and slope"),
        ({"b": 1}, "requires the intercept a"),
        ({"coef": [1, np.nan]}, "finite intercept and slope"),
        ({"a": FIT, "coef": [0, 1]}, "a and coef each"),
        ({"reg": [0, 1]}, "does not apply to a list"),
        ({"reg": lm("cbind(mpg, hp) ~ wt", CARS)}, r"coef\(reg\)"),
        ({"h": "high"}, "^h "),
        ({"h": 1, "lty": []}, "lty must have"),
        ({"h": 1, "lwd": -1}, "lwd"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        abline(**arguments, ax=plot([1, 2]))


def test_missing_and_logarithmic_axes_are_rejected():
    plot([1, 2]).set_yscale("log")
    with pytest.raises(ValueError, match="linear scales"):
        abline(0, 1)
    plt.close("all")
    with pytest.raises(ValueError, match="none is open"):
        abline(h=0)
