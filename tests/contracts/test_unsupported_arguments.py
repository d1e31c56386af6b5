"""An argument that R accepts and we do not is reported as unsupported, under its own name."""

import pytest

import pyrstats as rs
from pyglmnet_port import cv_glmnet, glmnet
from pypls import cvsegments
from tests.support.reference import load_r_data

CARS = load_r_data("mtcars")


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (rs.logLik, "REML"),
        (rs.rstandard, "infl"),
        (rs.rstudent, "res"),
        (rs.cooks_distance, "sd"),
        (rs.dffits, "infl"),
        (rs.dfbeta, "infl"),
        (rs.dfbetas, "infl"),
        (rs.covratio, "res"),
        (rs.boot_ci, "var_t0"),
        (cvsegments, "stratify"),
    ],
)
def test_the_error_names_the_argument_and_the_function(function, name):
    with pytest.raises(TypeError, match=f"{name}= of {function.__name__} is not supported"):
        function(None, **{name: True})


def test_a_plot_names_an_unsupported_graphical_argument():
    with pytest.raises(TypeError, match="'pch' is not supported by this plot"):
        glmnet("mpg ~ wt + hp", data=CARS).plot(pch=19)


def test_a_named_gamma_requires_a_relaxed_fit():
    fit = cv_glmnet("mpg ~ wt + hp", data=CARS, nfolds=3)
    with pytest.raises(ValueError, match="relax=True"):
        fit.coef(gamma="gamma.min")
