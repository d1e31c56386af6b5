# mypy: warn-unused-ignores
"""Ordinary user code that mypy and pyright accept, and two mistakes that both reject.

Check it with `mypy examples/typed_usage.py` and `pyright`.
"""

from typing import assert_type

import numpy as np
import pandas as pd

from pycaret_port import Train, train, trainControl
from pyglmnet_port import CvGlmnet, cv_glmnet, glmnet
from pyleaps import Regsubsets, regsubsets
from pypls import RMSEP, Mvr, pcr
from pyrstats import (
    AIC,
    anova,
    coef,
    datasets,
    glm,
    lm,
    model_matrix,
    na_omit,
    predict,
    residuals,
    sample,
    set_seed,
    step,
    summary,
    take_rows,
    tidy,
)

credit = na_omit(datasets.load("Credit"))
x, y = model_matrix("Balance ~ .", credit).iloc[:, 1:], credit["Balance"]
set_seed(1)
training_rows = take_rows(credit, sample(range(len(credit)), 200))

linear = lm("Balance ~ Income + Student", training_rows, weights="Cards")
print(summary(linear).r_squared + 1, AIC(linear) + 1, coef(linear)["Income"])
print(np.mean((predict(linear, credit) - y) ** 2), anova(step(linear, trace=0)))
print(training_rows.assign(residual=linear.residuals), residuals(linear, type="pearson").abs())

logistic = glm("Student ~ Balance", "binomial", credit)
print(predict(logistic, credit, type="response") > 0.5, logistic.deviance + 1)
assert_type(tidy(logistic), pd.DataFrame)

subsets = regsubsets("Balance ~ .", data=credit, nvmax=11)
assert_type(subsets, Regsubsets)
assert_type(summary(subsets).bic, pd.Series)
print(coef(subsets, summary(subsets).bic.idxmin()), subsets.coef(6)["Income"])

lasso = cv_glmnet(x, y, family="gaussian", alpha=1, standardize=True)
assert_type(lasso, CvGlmnet)
assert_type(lasso.lambda_min, float)
print(coef(lasso, s="lambda.min"), np.mean((predict(lasso, x) - y) ** 2))
print(glmnet(x.to_numpy(), y.to_numpy(), lambda_=[10, 1]).predict(x.to_numpy(), s=1).mean())

components = pcr("Balance ~ .", data=credit, scale=True, validation="CV")
assert_type(components, Mvr)
print(RMSEP(components).val.loc["CV"].idxmin(), np.mean((predict(components, ncomp=3) - y) ** 2))

tuned = train("Balance ~ .", data=credit, method="leapForward", trControl=trainControl("cv", 5))
assert_type(tuned, Train)
print(tuned.resample.RMSE.mean(), tuned.results, coef(tuned.finalModel, tuned.bestTune.nvmax))


def misspell_names() -> None:
    """Each line fails at run time. If a checker accepts one, its ignore comment is an error."""
    print(summary(subsets).bicc)  # type: ignore[attr-defined]  # pyright: ignore[reportAttributeAccessIssue]
    cv_glmnet(x, y, alpah=1)  # type: ignore[call-arg]  # pyright: ignore[reportCallIssue]
