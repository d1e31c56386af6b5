"""Where R is incorrect or raises an error, the result equals R's for an equivalent call."""

import numpy as np
import pytest

from pycaret_port import train, trainControl
from pyglmnet_port import cv_glmnet
from pyrstats import Surv, set_seed
from tests.support.reference import assert_close, load_fixture, load_r_data

EXPECTED = load_fixture("listed_differences")
CARS = load_r_data("mtcars")


def train_with_seed(formula, method, data=CARS, **arguments):
    set_seed(1)
    return train(formula, data, method, trControl=trainControl("cv", 4), **arguments)


def test_poisson_glmnet_scores_every_lambda_on_the_response_scale():
    grid = {"alpha": 1, "lambda": [0.01, 0.1]}
    fit = train_with_seed("carb ~ wt + hp + qsec", "glmnet", family="poisson", tuneGrid=grid)
    assert_close(fit.results.RMSE, EXPECTED["poisson_rmse"])


@pytest.mark.parametrize("method", ["leapForward", "leapBackward", "leapSeq"])
def test_largest_subset_without_an_intercept_scores_as_lm(method):
    grid = {"nvmax": [1, 2, 3]}
    fit = train_with_seed("mpg ~ wt + hp + qsec", method, intercept=False, tuneGrid=grid)
    assert_close(fit.results.RMSE.iloc[-1], EXPECTED["no_intercept_rmse"])


@pytest.mark.parametrize("first_time", [0, -5])
def test_cox_times_that_are_not_positive_fit_as_shifted_times(first_time):
    x = CARS[["wt", "hp"]]
    y = Surv(CARS["mpg"] - CARS["mpg"].min() + first_time)
    cv = cv_glmnet((x - x.mean()) / x.std(), y, family="cox", foldid=np.arange(32) % 4)
    assert_close(cv.coef(s=0.01), EXPECTED["cox"]["coefficients"])
    assert_close(cv.cvm, EXPECTED["cox"]["cvm"])


def test_train_prints_the_row_count_after_na_omit():
    fit = train_with_seed("Salary ~ .", "lm", load_r_data("Hitters"), na_action="na.omit")
    assert "\n263 samples\n" in str(fit)
