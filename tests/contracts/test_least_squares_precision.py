"""Least squares is accurate on nearly exact fits, and retains columns with large means."""

from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pyrstats as rs
from pycaret_port import train, trainControl
from pyleaps import bestglm, cv_regsubsets, regsubsets
from pypls import MSEP, pcr, plsr

# The shape of NIST's Norris data: 36 points on a line, with 1 - R^2 near 1e-5.
RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(0, 1000, 36).round(1)
Y = (1.002 * X - 0.26 + 0.9 * RANDOM.normal(size=36)).round(1)
COPY_COUNT = 2778
FOLDS = np.repeat(np.arange(COPY_COUNT) % 3, 36)
LINE = pd.DataFrame({"x": np.tile(X, COPY_COUNT), "y": np.tile(Y, COPY_COUNT), "fold": FOLDS})


def compute_exact_rss():
    x, y = (np.array([Fraction(value) for value in column]) for column in (X, Y))
    x, y = x - x.sum() / 36, y - y.sum() / 36
    return float(COPY_COUNT * (y @ y - (x @ y) ** 2 / (x @ x)))


def compute_training_rss(fit):
    return np.ravel(MSEP(fit, "train").val)[-1] * len(LINE)


RSS_FUNCTIONS = {
    "lm": lambda data: rs.sigma(rs.lm("y ~ x", data)) ** 2 * (len(LINE) - 2),
    "weighted lm": lambda data: rs.lm("y ~ x", data, weights="fold + 1").deviance / 2,
    "mlm": lambda data: rs.lm("cbind(fold, y) ~ x", data).deviance["y"],
    "regsubsets": lambda data: regsubsets("y ~ x + fold", data=data).summary().rss[1],
    "cv_regsubsets": lambda data: (
        cv_regsubsets("y ~ x", data=data, foldid="fold").cvm[1] * len(LINE)
    ),
    "pcr": lambda data: compute_training_rss(pcr("y ~ x", data=data)),
    "plsr": lambda data: compute_training_rss(plsr("y ~ x", data=data)),
}
IN_MEMORY_RSS_FUNCTIONS = {
    "glm": lambda: rs.glm("y ~ x", data=LINE).deviance,
    "add1": lambda: rs.add1(rs.lm("y ~ 1", LINE), "x").loc["x", "RSS"],
    "step": lambda: rs.step(rs.lm("y ~ x + fold", LINE), trace=0).deviance,
    "PRESS": lambda: np.ravel(
        plsr(
            "y ~ x", data=LINE, validation="CV", segments=np.split(np.arange(len(LINE)), 3)
        ).validation.PRESS
    )[-1],
}


@pytest.mark.parametrize("use_dask", [False, True])
@pytest.mark.parametrize("name", RSS_FUNCTIONS)
def test_nearly_exact_fit_has_13_digits(name, use_dask):
    actual = RSS_FUNCTIONS[name](dd.from_pandas(LINE, 4) if use_dask else LINE)
    assert actual == pytest.approx(compute_exact_rss(), rel=1e-13)


@pytest.mark.parametrize("name", IN_MEMORY_RSS_FUNCTIONS)
def test_nearly_exact_fit_has_13_digits_in_memory(name):
    assert IN_MEMORY_RSS_FUNCTIONS[name]() == pytest.approx(compute_exact_rss(), rel=1e-13)


SECONDS = pd.DataFrame(
    {"time": np.arange(60.0), "group": list("abc") * 20, "z": RANDOM.normal(size=60)}
)
SECONDS["y"] = SECONDS["time"] / 10 + RANDOM.normal(size=60)
LARGE_MEAN_FUNCTIONS = {
    "lm": lambda data: rs.lm("y ~ time", data).coef()["time"],
    "Dask": lambda data: rs.lm("y ~ time", dd.from_pandas(data, 3)).coef()["time"],
    "duplicate": lambda data: rs.lm("y ~ time + I(time / 3) + z", data).coef()[1:],
    "add1": lambda data: rs.add1(rs.lm("y ~ z", data), "time")["RSS"],
    "drop1": lambda data: rs.drop1(rs.lm("y ~ time + group", data))["RSS"],
    "cv_glm": lambda data: rs.cv_glm(data, rs.lm("y ~ time", data), K=3).delta,
    "bestglm": lambda data: bestglm("y ~ .", data=data).Subsets["BIC"],
    "train": lambda data: (
        train("y ~ time", data, "lm", trControl=trainControl("cv", 3)).results.RMSE
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", LARGE_MEAN_FUNCTIONS)
def test_timestamps_of_one_minute_are_not_aliased_with_the_intercept(name):
    results = []
    for origin in (1.8e9, 0):
        rs.set_seed(1)
        results.append(LARGE_MEAN_FUNCTIONS[name](SECONDS.assign(time=SECONDS["time"] + origin)))
    np.testing.assert_allclose(*results, rtol=1e-6)
