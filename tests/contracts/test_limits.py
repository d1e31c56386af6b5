"""A call that exceeds a documented limit is rejected in advance, with a hint in the error."""

import numpy as np
import pandas as pd
import pytest

from pycaret_port import createDataPartition, expand_grid, train, trainControl
from pyglmnet_port import glmnet
from pyleaps import bestglm, cv_regsubsets, leaps, regsubsets
from pyrstats import FormulaError
from tests.support.models import MODELS, make_predictors, make_response

X = make_predictors(400, 300)
Y = make_response("numbers", X)
NARROW_X = X.iloc[:, :40]
MODEL_PER_FUNCTION = list({model.name.partition("-")[0]: model for model in MODELS}.values())

# The right side of a formula, and a pattern that the error's hint must match.
FORMULAS = {
    "length": ("age" + " + age" * 400_000, "write . for all columns"),
    "nesting": ("(" * 200 + "age" + ")" * 200, "compute the inner part"),
    "expansion": (".^10", "lower the order"),
    "degree": ("poly(age, 100000)", "from 1 to 100"),
    "knots": ("bs(age, df = 1e7)", "from 0 to 2000"),
    "sequence": ("I(age %in% 1:1e9)", "from 1 to 1,000,000"),
}
UNLIMITED_SEARCH = {"nvmax": None, "really_big": True}
CALLS = {
    "nbest": (
        lambda: regsubsets(NARROW_X, Y, nbest=10**6, **UNLIMITED_SEARCH),
        "nbest must be at most",
    ),
    "models kept": (
        lambda: regsubsets(X, Y, nbest=10**5, method="forward", **UNLIMITED_SEARCH),
        "lower nbest",
    ),
    "nbest of leaps": (lambda: leaps(X.iloc[:, :30], Y, nbest=10**6), "nbest must be at most"),
    "large search": (lambda: regsubsets(X, Y), "really_big=True"),
    "too many subsets": (lambda: regsubsets(X, Y, **UNLIMITED_SEARCH), "lower nvmax"),
    "intractable search": (
        lambda: regsubsets(X.iloc[:, 1:130], Y, **UNLIMITED_SEARCH),
        "lower nvmax",
    ),
    "intractable folds": (lambda: cv_regsubsets(X, Y, nvmax=100, really_big=True), "lower nvmax"),
    "intractable bestglm": (lambda: bestglm(X.assign(y=Y), IC="AIC"), "lower nvmax"),
    "intractable glm": (
        lambda: bestglm(X.iloc[:, 1:100].assign(y=Y > 0), "binomial", "AIC"),
        "lower nvmax",
    ),
    "TopModels": (
        lambda: bestglm(NARROW_X.assign(y=Y), TopModels=10**6),
        "TopModels must be at most",
    ),
    "t": (lambda: bestglm(X.iloc[:, :5].assign(y=Y), IC="CV", t=10**8), "t must be at most"),
    "nlambda": (lambda: glmnet(NARROW_X, Y, nlambda=10**9), "nlambda must be at most"),
    "tuneLength": (
        lambda: train(NARROW_X, Y, "glmnet", tuneLength=10**6),
        "tuneLength must be at most",
    ),
    "grid": (lambda: expand_grid(alpha=range(10**4), lambda_=range(10**4)), "use fewer values"),
    "resamples": (lambda: trainControl("boot", 10**8), "lower number"),
    "repeated folds": (lambda: trainControl("repeatedcv", 10, 10**5), "lower repeats"),
    "partitions": (lambda: createDataPartition(Y, times=10**9), "lower times"),
}


@pytest.mark.parametrize("limit", FORMULAS)
@pytest.mark.parametrize("model", MODEL_PER_FUNCTION, ids=lambda model: model.name)
def test_oversized_formula_is_rejected(model, limit):
    right_side, advice = FORMULAS[limit]
    with pytest.raises(FormulaError, match=advice):
        model.fit("formula", *model.make_data(column_count=40), right_side)


@pytest.mark.parametrize("limit", CALLS)
def test_oversized_arguments_and_searches_are_rejected(limit):
    call, advice = CALLS[limit]
    with pytest.raises(ValueError, match=advice):
        call()


def test_model_matrix_above_memory_limit_is_rejected():
    rows = np.arange(50_000)
    with pytest.raises(FormulaError, match="use sparse=True"):
        glmnet("y ~ name", data={"y": rows, "name": pd.Categorical(rows)})
