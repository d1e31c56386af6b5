"""Each error for invalid input names its cause."""

import numpy as np
import pytest

from pypls import (
    MSEP,
    R2,
    biplot,
    coef,
    coefplot,
    crossval,
    cvsegments,
    jack_test,
    msc,
    pcr,
    plot,
    plsr,
    predict,
    scoreplot,
    selectNcomp,
    stdize,
    vcov,
)
from tests.pypls import oracle
from tests.support.reference import load_r_data

mtcars = load_r_data("mtcars")
CARS = "mpg ~ wt + hp + qsec"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ncomp": 4}, "from 1 to 3"),
        ({"ncomp": 0}, "from 1 to 3"),
        ({"ncomp": 1.5}, "whole number"),
        ({"weights": "carb"}, "weights"),
        ({"method": "svdpc"}, "method must be one of"),
        ({"validation": "cv"}, "Did you mean 'CV'"),
        ({"segments": 5}, 'need validation="CV"'),
        ({"jackknife": True}, "jackknife=True needs"),
        ({"scale": 1}, "scale must be True, False"),
        ({"scale": [1, 0, 1]}, "positive.*'hp'"),
        ({"subset": [0]}, "at least 2 rows"),
        ({"validation": "CV", "segments": 33}, "at most the 32 rows"),
        ({"validation": "CV", "segments": 1}, "at least 2"),
        ({"validation": "CV", "segments": [0, 1] * 16}, "fac2seg"),
        ({"validation": "CV", "segments": [range(10), range(5, 32)]}, "position 5 occurs 2 times"),
        ({"validation": "CV", "segments": [range(10), range(10, 20)]}, "position 20 occurs 0"),
        ({"validation": "CV", "segments": [range(1, 11), range(11, 33)]}, "count from 0"),
        ({"validation": "CV", "segments": [[0], range(1, 32)]}, "2 rows outside each segment"),
        ({"data": mtcars.assign(hp=5.1), "scale": True}, "constant column: .?hp"),
        ({"data": mtcars.assign(hp=np.inf)}, "Inf.*hp|hp.*Inf"),
        ({"data": mtcars.assign(hp=mtcars.hp * 1e200)}, "'hp' are too large"),
        (
            {"data": mtcars.assign(hp=mtcars.hp * 1e-200), "scale": True},
            "'hp' are too large or too small",
        ),
        ({"data": mtcars.assign(mpg=mtcars.mpg * 1e200)}, "'mpg' are too large"),
        ({"data": mtcars.assign(mpg="a")}, "must be numeric"),
        ({"data": mtcars[:0]}, "no rows"),
        ({"formula": "mpg ~ 1"}, "no predictors"),
        ({"formula": "mpg ~ wt + offset(hp)"}, "offset"),
    ],
)
def test_invalid_fit_arguments_raise(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plsr(**({"formula": CARS, "data": mtcars} | options))


@pytest.mark.parametrize("function", [pcr, plsr])
@pytest.mark.parametrize("shape", [(20, 4), (6000, 30), (40, 3000)])
def test_every_strategy_names_the_invalid_column(function, shape):
    x, y = oracle.make_regression_data(*shape)
    for value, row in [(np.nan, 7), (np.inf, 0), (-np.inf, slice(None))]:
        x[row, 2] = value
        with pytest.raises(ValueError, match=r"(NA|Inf).*X3|X3.*(NA|Inf)"):
            function(x, y, 3, validation="CV")
    x[:, 2] = 0.1
    for center in (True, False):
        with pytest.raises(ValueError, match=r"constant column: .?X3"):
            function(x, y, 3, scale=True, center=center)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda fit: predict(fit, mtcars, 4), "from 0 to 3"),
        (lambda fit: predict(fit, mtcars[["wt", "hp"]]), "qsec"),
        (lambda fit: coef(fit, 1, 1), "not both"),
        (lambda fit: coef(fit, []), "empty"),
        (lambda fit: MSEP(fit, "CV"), "needs a fit with validation"),
        (lambda fit: MSEP(fit, "test"), "needs newdata"),
        (lambda fit: MSEP(fit, newy=mtcars.mpg), "newy needs newdata"),
        (lambda fit: MSEP(crossval(fit), comps=1), "no cross-validated estimate"),
        (lambda fit: R2(fit, "adjCV"), "estimate must be one of"),
        (lambda fit: MSEP(mtcars), "expected a fit"),
        (selectNcomp, "needs a fit with validation"),
        (lambda fit: selectNcomp(fit, npem=5), "npem"),
        (jack_test, "jackknife=True"),
        (lambda fit: vcov(plsr(CARS, data=mtcars)), "var_jack"),
        (lambda fit: scoreplot(fit, [0, 1]), "comps must be from 1 to 3"),
        (lambda fit: scoreplot(fit, colr=2), "Did you mean 'col'"),
        (lambda fit: coefplot(fit, labels="numbers"), "no number in 'wt'"),
        (lambda fit: plot(fit, "co"), "plottype"),
        (lambda fit: biplot(fit, which="y"), "Y scores"),
        (lambda _: cvsegments(10), "k"),
        (lambda _: cvsegments(10, 2, nrep=3), "nrep must divide"),
        (lambda _: msc([[1, 2, 4], [3, 3, 3]]), "flat spectrum at position 1"),
        (lambda _: stdize(mtcars.assign(hp=0.1)), "'hp'"),
    ],
)
def test_invalid_operation_raises(operation, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        operation(pcr(CARS, data=mtcars))


def test_reducing_ncomp_warns_only_if_it_is_explicit():
    options = {"data": mtcars[:5], "validation": "CV", "segments": 2}
    assert plsr(CARS, **options).ncomp == 1
    with pytest.warns(UserWarning, match="reduced to 1"):
        assert plsr(CARS, 3, **options).ncomp == 1
