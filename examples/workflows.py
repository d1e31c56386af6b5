"""workflows.R, line by line. It prints what R prints, and saves its plots in ./plots.

Where R numbers rows from 1, they print here under their index labels, which count from 0.
"""

from pathlib import Path

from pycaret_port import train, trainControl
from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import regsubsets
from pypls import RMSEP, pcr, scoreplot, validationplot
from pyrstats import (
    coef,
    datasets,
    drop_rows,
    lm,
    matrix,
    model_matrix,
    na_omit,
    plot,
    predict,
    rnorm,
    rprint,
    runif,
    sample,
    set_seed,
    summary,
)


def save_plot(ax, name):
    Path("plots").mkdir(exist_ok=True)
    ax.figure.savefig(f"plots/{name}.png")


Credit, Hitters = datasets.load("Credit"), datasets.load("Hitters")

# Subset selection
for method in ["exhaustive", "forward", "backward"]:
    print(summary(regsubsets("Balance ~ .", data=Credit, nvmax=None, method=method)))
best = regsubsets("Balance ~ .", data=Credit, nvmax=None)
criteria = summary(best)
rprint({"cp": criteria.cp, "bic": criteria.bic, "adjr2": criteria.adjr2})
print(coef(best, 6))

# Ridge and lasso
Hit = na_omit(Hitters)
X = model_matrix("Salary ~ .", data=Hit).iloc[:, 1:]
y = Hit.Salary
print(coef(glmnet(X, y, alpha=0, lambda_=[100, 10, 0.1, 0])))
print(coef(glmnet(X, y, alpha=1, lambda_=[100, 10, 1, 0.1, 0])))
for alpha in [0, 1]:
    set_seed(6543)
    cv = cv_glmnet(X, y, alpha=alpha, nfolds=10, type_measure="mse")
    print(cv)
    rprint(cv.lambda_min)
    save_plot(plot(cv), f"cv_alpha_{alpha}")

# More predictors than rows
set_seed(1234)
wide = matrix(runif(100), nrow=5, ncol=20)
response = rnorm(5) + wide.sum(axis=1)
ridge = glmnet(wide, response, alpha=0, lambda_=[100, 10, 0.1, 0.01])
print(coef(ridge))
print(predict(ridge, newx=wide))

# Principal component regression
set_seed(1)
components = pcr("Salary ~ .", data=Hit, scale=True, ncomp=10, validation="CV", segments=5)
print(summary(components))
save_plot(validationplot(components, val_type="MSEP", legendpos="topright"), "validation")
save_plot(scoreplot(components, comps=range(1, 5), cex=0.7), "scores")
train_rows = sample(range(len(Hit)), 131)
half = pcr("Salary ~ .", data=Hit, scale=True, subset=train_rows, validation="CV", segments=5)
print(RMSEP(half, newdata=drop_rows(Hit, train_rows)))

# Least squares runs out of degrees of freedom
saturated = lm("response ~ wide", data={"response": response, "wide": wide})
print(coef(saturated))
print(round(response - predict(saturated), 6))

# Selection by cross-validation
set_seed(123)
tuned = train(
    "Balance ~ .",
    data=Credit,
    method="leapBackward",
    tuneGrid={"nvmax": range(1, 12)},
    trControl=trainControl(method="cv", number=10),
)
print(tuned.results)
rprint(tuned.bestTune.nvmax)
print(summary(tuned.finalModel))
print(coef(tuned.finalModel, tuned.bestTune.nvmax))
