"""R's printed text, keyed by the R expression that printed it."""

import contextlib
from types import SimpleNamespace

import pytest

from pypls import (
    MSEP,
    R2,
    RMSEP,
    Yloadings,
    Yscores,
    coef,
    compnames,
    crossval,
    cvsegments,
    explvar,
    fitted,
    jack_test,
    loading_weights,
    loadings,
    msc,
    pcr,
    plsr,
    predict,
    prednames,
    residuals,
    scores,
    selectNcomp,
    stdize,
    summary,
    var_jack,
    vcov,
)
from pyrstats import runif, set_seed, take_rows
from pyrstats.formatting import format_value
from tests.support.reference import assert_prints, load_fixture, load_r_data, use_r_row_numbers

mtcars, gasoline = load_r_data("mtcars"), load_r_data("gasoline")
gas_train, gas_test = take_rows(gasoline, range(50)), take_rows(gasoline, range(50, 60))
new, small = mtcars[8:12], mtcars.iloc[:3, 2:6]
CARS = "mpg ~ wt + hp + qsec"


@pytest.fixture(scope="module")
def fits():
    set_seed(1)
    pc = pcr("Salary ~ .", data=load_r_data("Hitters"), scale=True, validation="CV")
    set_seed(1)
    options = {"scale": True, "validation": "CV", "segments": 4, "jackknife": True}
    return SimpleNamespace(
        pc=pc,
        oil=plsr("sensory ~ chemical", 2, data=load_r_data("oliveoil"), **options),
        gas=plsr("octane ~ NIR", 10, data=gas_train, validation="LOO"),
        cars=plsr(CARS, data=mtcars[:8], validation="LOO", jackknife=True),
        raw=plsr(CARS, data=mtcars, center=False, scale=True, validation="LOO"),
        corrected=plsr("octane ~ msc(NIR)", 6, data=gas_train),
    )


TRANSLATIONS = {
    "pc": lambda fits: fits.pc,
    "summary(pc)": lambda fits: summary(fits.pc),
    "coef(pc, 6, intercept = TRUE)": lambda fits: coef(fits.pc, 6, intercept=True),
    "loadings(pc)": lambda fits: loadings(fits.pc),
    "explvar(pc)": lambda fits: explvar(fits.pc),
    "R2(pc)": lambda fits: R2(fits.pc),
    "gas": lambda fits: fits.gas,
    "summary(gas)": lambda fits: summary(fits.gas),
    'summary(gas, what = "validation")': lambda fits: summary(fits.gas, what="validation"),
    'summary(gas, what = "training")': lambda fits: summary(fits.gas, what="training"),
    "RMSEP(gas, newdata = gas_test)": lambda fits: RMSEP(fits.gas, newdata=gas_test),
    "predict(gas, gas_test, ncomp = 2)": lambda fits: predict(fits.gas, gas_test, ncomp=2),
    'selectNcomp(gas, "onesigma")': lambda fits: selectNcomp(fits.gas, "onesigma"),
    "c(selectNcomp(gas), runif(1))": lambda fits: [selectNcomp(fits.gas), *runif(1)],
    'selectNcomp(pc, "onesigma")': lambda fits: selectNcomp(fits.pc, "onesigma"),
    "c(selectNcomp(pc, nperm = 99, alpha = 0.2, ncomp = 7), runif(1))": lambda fits: [
        selectNcomp(fits.pc, nperm=99, alpha=0.2, ncomp=7),
        *runif(1),
    ],
    "oil": lambda fits: fits.oil,
    "summary(oil)": lambda fits: summary(fits.oil),
    "coef(oil, 1:2, intercept = TRUE)": lambda fits: coef(fits.oil, [1, 2], intercept=True),
    "jack.test(oil)": lambda fits: jack_test(fits.oil),
    "R2(oil)": lambda fits: R2(fits.oil),
    "Yloadings(oil)": lambda fits: Yloadings(fits.oil),
    'R2(oil, "all", ncomp = 2, intercept = FALSE)': lambda fits: R2(
        fits.oil, "all", ncomp=2, intercept=False
    ),
    "oil$validation$PRESS": lambda fits: fits.oil.validation.PRESS,
    "MSEP(oil, ncomp = 1)$val": lambda fits: MSEP(fits.oil, ncomp=1).val,
    "scores(cars)": lambda fits: scores(fits.cars),
    "Yscores(cars)": lambda fits: Yscores(fits.cars),
    "loading.weights(cars)": lambda fits: loading_weights(fits.cars),
    "jack.test(cars, 1:2)": lambda fits: jack_test(fits.cars, [1, 2]),
    "var.jack(cars)": lambda fits: var_jack(fits.cars),
    "jack.test(cars, use.mean = FALSE)": lambda fits: jack_test(fits.cars, use_mean=False),
    "var.jack(cars, 2, covariance = TRUE)": lambda fits: var_jack(fits.cars, 2, covariance=True),
    "coef(cars, comps = c(1, 3))": lambda fits: coef(fits.cars, comps=[1, 3]),
    "fitted(cars)": lambda fits: fitted(fits.cars),
    "residuals(cars)": lambda fits: residuals(fits.cars),
    "predict(cars, new)": lambda fits: predict(fits.cars, new),
    "predict(cars, new, comps = c(1, 3))": lambda fits: predict(fits.cars, new, comps=[1, 3]),
    'predict(cars, new, type = "scores")': lambda fits: predict(fits.cars, new, type="scores"),
    'RMSEP(cars, "all", newdata = new)': lambda fits: RMSEP(fits.cars, "all", newdata=new),
    'R2(cars, "all", newdata = new)': lambda fits: R2(fits.cars, "all", newdata=new),
    'RMSEP(cars, "train", comps = c(1, 3))': lambda fits: RMSEP(fits.cars, "train", comps=[1, 3]),
    "MSEP(cars, ncomp = 2, intercept = FALSE)": lambda fits: MSEP(
        fits.cars, ncomp=2, intercept=False
    ),
    'R2(cars, c("train", "test"), new, comps = c(1, 3), intercept = TRUE)': lambda fits: R2(
        fits.cars, ["train", "test"], new, comps=[1, 3], intercept=True
    ),
    "compnames(cars, explvar = TRUE)": lambda fits: compnames(fits.cars, explvar=True),
    "summary(raw)": lambda fits: summary(fits.raw),
    'RMSEP(raw, "all", newdata = new)': lambda fits: RMSEP(fits.raw, "all", newdata=new),
    "coef(raw, intercept = TRUE)": lambda fits: coef(fits.raw, intercept=True),
    "vcov(pcr(mpg ~ wt + hp + qsec, data = mtcars, scale = TRUE), 2)": lambda fits: vcov(
        pcr(CARS, data=mtcars, scale=True), 2
    ),
    "summary(crossval(corrected))": lambda fits: summary(crossval(fits.corrected)),
    "predict(corrected, gas_test, ncomp = 3)": lambda fits: predict(
        fits.corrected, gas_test, ncomp=3
    ),
    "head(prednames(corrected))": lambda fits: prednames(fits.corrected)[:6],
    "head(prednames(plsr(density ~ NIR, 2, data = yarn)))": lambda fits: prednames(
        plsr("density ~ NIR", 2, data=load_r_data("yarn"))
    )[:6],
    "prednames(plsr(mpg ~ poly(wt, 2), data = mtcars))": lambda fits: prednames(
        plsr("mpg ~ poly(wt, 2)", data=mtcars)
    ),
    "summary(plsr(cbind(mpg, log(disp)) ~ wt + factor(cyl), data = mtcars))": lambda fits: summary(
        plsr("cbind(mpg, log(disp)) ~ wt + factor(cyl)", data=mtcars)
    ),
    (
        "summary(crossval(pcr(mpg ~ stdize(cbind(wt, hp, qsec)), data = mtcars), length.seg = 4))"
    ): lambda fits: summary(
        crossval(pcr("mpg ~ stdize(cbind(wt, hp, qsec))", data=mtcars), length_seg=4)
    ),
    "summary(crossval(pcr(mpg ~ wt + hp + qsec, data = mtcars, scale = TRUE), 4))": lambda fits: (
        summary(crossval(pcr(CARS, data=mtcars, scale=True), 4))
    ),
    (
        "summary(pcr(mpg ~ wt + hp, data = mtcars, scale = c(2, 50), "
        'validation = "CV", segments = list(1:10, 11:32)))'
    ): lambda fits: summary(
        pcr(
            "mpg ~ wt + hp",
            data=mtcars,
            scale=[2, 50],
            validation="CV",
            segments=[range(10), range(10, 32)],
        )
    ),
    "summary(plsr(Ozone ~ ., data = airquality[1:5, 1:4][-2]))": lambda fits: summary(
        plsr("Ozone ~ .", data=load_r_data("airquality").iloc[:5, [0, 2, 3]])
    ),
    "cvsegments(10, 3)": lambda fits: cvsegments(10, 3),
    'cvsegments(10, 3, type = "consecutive")': lambda fits: cvsegments(10, 3, type="consecutive"),
    "cvsegments(12, 3, nrep = 2)": lambda fits: cvsegments(12, 3, nrep=2),
    'cvsegments(12, length.seg = 4, type = "interleaved")': lambda fits: cvsegments(
        12, length_seg=4, type="interleaved"
    ),
    "cvsegments(4, 4)": lambda fits: cvsegments(4, 4),
    "msc(small)": lambda fits: msc(small),
    "stdize(small)": lambda fits: stdize(small),
    "stdize(small, center = FALSE)": lambda fits: stdize(small, center=False),
    "predict(msc(small), small[2:3, ] * 2)": lambda fits: predict(msc(small), small[1:] * 2),
}


@pytest.mark.parametrize("expression", load_fixture("pls/texts"))
def test_prints_as_r(expression, fits):
    set_seed(2)
    result = TRANSLATIONS[expression](fits)
    is_plain = type(result) in (int, list)
    # Segments hold positions, and the spectra of `gas_test` are in a mapping without an index.
    has_no_index = expression.startswith("cvsegments") or "gas_test" in expression
    with use_r_row_numbers() if has_no_index else contextlib.nullcontext():
        assert_prints(
            format_value(result) if is_plain else result, load_fixture("pls/texts")[expression]
        )
