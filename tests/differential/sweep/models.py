"""Our side of the sweep. Each function returns the same fields as its namesake in reference.R."""

import functools

import numpy as np

import pyrstats
from pyglmnet_port import cv_glmnet
from pyleaps import regsubsets
from pypls import explvar, pcr, plsr

FITTED_ROW_COUNT = 20


def _describe_fit(fit):
    coefficients = fit.coef()
    fitted = np.asarray(pyrstats.fitted(fit))[:FITTED_ROW_COUNT]
    return {"names": list(coefficients.index), "coef": np.asarray(coefficients), "fitted": fitted}


def _describe_inference(fit):
    standard_errors = np.sqrt(np.diag(pyrstats.vcov(fit)))
    return {"counts": [fit.nobs, fit.df_residual], "standard_errors": standard_errors}


def fit_lm(frame, arguments):
    fit = pyrstats.lm(arguments["formula"], frame)
    statistics = {"sigma": pyrstats.sigma(fit), "r_squared": fit.summary().r_squared}
    return _describe_fit(fit) | _describe_inference(fit) | statistics


def fit_glm(frame, arguments):
    fit = pyrstats.glm(arguments["formula"], arguments["family"], frame)
    statistics = {"deviances": [pyrstats.deviance(fit), fit.null_deviance], "aic": fit.aic}
    return _describe_fit(fit) | _describe_inference(fit) | statistics


def fit_step(frame, arguments):
    fit = pyrstats.step(pyrstats.lm(arguments["formula"], frame), trace=0)
    return _describe_fit(fit) | {"aic": fit.anova["AIC"].to_numpy()}


def fit_regsubsets(frame, arguments):
    result = regsubsets(arguments["formula"], frame).summary()
    statistics = {name: np.asarray(getattr(result, name)) for name in ("rss", "bic", "cp")}
    return {"names": list(result.which), "which": np.asarray(result.which, float)} | statistics


def fit_cv_glmnet(frame, arguments):
    fit = cv_glmnet(arguments["formula"], data=frame, nfolds=arguments["fold_count"])
    coefficients = fit.coef(s="lambda.min")
    return {
        "names": list(coefficients.index),
        "coef": np.asarray(coefficients),
        "lambda": np.asarray(fit.lambda_),
        "cvm": np.asarray(fit.cvm),
        "cvsd": np.asarray(fit.cvsd),
        "selected_lambdas": [fit.lambda_min, fit.lambda_1se],
    }


def fit_components(fit_function, frame, arguments):
    formula, ncomp, segments = (arguments[name] for name in ("formula", "ncomp", "fold_count"))
    fit = fit_function(formula, ncomp, data=frame, validation="CV", segments=segments)
    return {
        "names": list(fit.coef(ncomp).index),
        "coef": np.column_stack([fit.coef(count) for count in range(1, ncomp + 1)]),
        "explvar": np.asarray(explvar(fit)),
        "press": np.asarray(fit.validation.press).ravel()[-ncomp:],
    }


MODELS = {
    "lm": fit_lm,
    "glm": fit_glm,
    "step": fit_step,
    "regsubsets": fit_regsubsets,
    "cv_glmnet": fit_cv_glmnet,
    "pcr": functools.partial(fit_components, pcr),
    "plsr": functools.partial(fit_components, plsr),
}
