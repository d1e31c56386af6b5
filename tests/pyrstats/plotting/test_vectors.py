"""`plot` and `summary` of vectors and tables."""

import pandas as pd
import pytest

from pyleaps import regsubsets
from pyrstats import lm, plot, summary
from tests.support.reference import assert_close, load_r_data

CARS = load_r_data("mtcars")


def test_a_vector_is_drawn_against_its_labels_or_indices():
    rss = summary(regsubsets("mpg ~ .", CARS, nvmax=3)).rss
    ax = plot(rss[rss.index > 1], type="l", xlab="Size", ylab="RSS")
    plot(3, rss[3], col="red", cex=2, pch=20, ax=ax)
    assert_close(ax.lines[0].get_xydata(), [[2, rss[2]], [3, rss[3]]])
    assert_close(ax.lines[1].get_xydata(), [[3, rss[3]]])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Size", "RSS")
    assert_close(plot([5, 7]).lines[0].get_xydata(), [[0, 5], [1, 7]])


def test_two_results_are_drawn_against_each_other():
    fit = lm("mpg ~ wt", CARS)
    x, y = plot(fit.fitted(), fit.residuals).lines[0].get_data()
    assert_close(x + y, CARS.mpg)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot([1, 2], [1]), "y has 1 values, but x has 2"),
        (lambda: plot(CARS.wt, CARS.mpg[::-1]), "index"),
        (lambda: plot(pd.Series([1, 2], dtype="category")), "x is a factor"),
        (lambda: plot(lm("mpg ~ wt", CARS).vcov()), "does not apply"),
    ],
)
def test_unsupported_inputs_are_rejected(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
