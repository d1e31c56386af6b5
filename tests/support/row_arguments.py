"""Every public call that takes two or more row-wise arguments, for the property tests."""

import inspect
from functools import cache

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

import pycaret_port as caret
import pyglmnet_port as net
import pyglmnet_port.sklearn
import pyleaps
import pyleaps.sklearn
import pypls as pls
import pypls.sklearn
import pyrstats as r
from tests.support.models import make_predictors, make_response

ROW_COUNT = 48


def make_arguments(index=None):
    """Return the row-wise arguments by name, as pandas objects with this index."""
    x, random = make_predictors(ROW_COUNT), np.random.default_rng(3)
    y = make_response("numbers", x)
    columns = {
        "y": y,
        "binary": make_response("binary", x),
        "guess": 1.0 * (x["age"].to_numpy() > 0),
        "pred": y + random.normal(size=ROW_COUNT),
        "probability": random.uniform(0.1, 0.9, ROW_COUNT),
        "weights": random.uniform(1, 2, ROW_COUNT),
        "offset": random.uniform(0, 0.5, ROW_COUNT),
        "time": random.uniform(1, 9, ROW_COUNT),
        "event": 1.0 * (np.arange(ROW_COUNT) % 4 != 3),
        "group": 1.0 + np.arange(ROW_COUNT) % 3,
        "mask": np.arange(ROW_COUNT) % 5 != 0,
    }
    index = x.index if index is None else index
    arguments = {name: pd.Series(values, index) for name, values in columns.items()}
    return arguments | {"x": x.set_axis(index)}


@cache
def fit_model(name):
    """Return a fit to arrays, so that the fit itself imposes no index."""
    a = {key: value.to_numpy() for key, value in make_arguments().items()}
    return {
        "lm": lambda: r.lm(a["x"], a["y"], offset=a["offset"]),
        "glm": lambda: r.glm(a["x"], a["binary"], "binomial", offset=a["offset"]),
        "mlm": lambda: r.lm(a["x"], np.c_[a["y"], a["pred"]], offset=a["offset"]),
        "glmnet": lambda: net.glmnet(
            a["x"], a["binary"], "binomial", offset=a["offset"], nlambda=5
        ),
        "cv_glmnet": lambda: net.cv_glmnet(a["x"], a["y"], offset=a["offset"], foldid=a["group"]),
        "cva_glmnet": lambda: net.cva_glmnet(
            a["x"], a["y"], [1], offset=a["offset"], foldid=a["group"]
        ),
        "bigGlm": lambda: net.bigGlm(a["x"], a["y"], offset=a["offset"]),
        "cox without strata": lambda: net.glmnet(
            a["x"], r.Surv(a["time"]), "cox", offset=a["offset"]
        ),
        "cox": lambda: net.glmnet(family="cox", nlambda=5, **get_cox_data()),
        "plsr": lambda: pls.plsr(a["x"], a["y"], 2),
    }[name]()


def get_cox_data():
    a = {key: value.to_numpy() for key, value in make_arguments().items()}
    y = r.stratifySurv(r.Surv(a["time"], a["event"]), a["group"])
    return {"x": a["x"], "y": y, "offset": a["offset"]}


def update_fit(function, x, y, mask):
    return r.update(function("y ~ X", data={"X": x, "y": y}), subset=mask)


# The first word of a key is the public name. Parameters are keys of `make_arguments`.
CASES = {
    "Surv": lambda offset, time, event: r.Surv(offset, time, event),
    "Surv mask": lambda time, mask: r.Surv(time)[mask],
    "stratifySurv": lambda time, group: r.stratifySurv(r.Surv(time), group),
    "gaussian dev_resids": lambda y, pred, weights: r.gaussian().dev_resids(y, pred, weights),
    "gaussian aic": lambda y, pred, weights: r.gaussian().aic(y, None, pred, weights, 1.0),
    "lm_ridge": lambda y, pred, mask: r.lm_ridge("y ~ p", {"y": y, "p": pred}, subset=mask),
    "boxcox": lambda time, weights: r.boxcox(
        "t ~ 1", data={"t": time}, weights=weights, plotit=False
    ),
    "qqnorm": lambda y, group: r.qqnorm(y, col=group),
    "boot": lambda y, group: r.boot(y, lambda d, i: np.sum(i), 3, strata=group),
    "cor": lambda x, y: r.cor(x, y),
    "bptest": lambda y, pred, weights: r.bptest("y ~ p", data={"y": y, "p": pred}, weights=weights),
    "dwtest": lambda y, pred, time: r.dwtest("y ~ p", time, data={"y": y, "p": pred}),
    "vcovHC": lambda x, y, weights: r.vcovHC(r.lm(x, y), omega=weights),
    "outlierTest": lambda x, y, time: r.outlierTest(r.lm(x, y), labels=time),
    "powerTransform": lambda time, weights: r.powerTransform("t ~ 1", {"t": time}, weights=weights),
    "t_test": lambda y, pred: r.t_test(y, pred, paired=True),
    "wilcox_test": lambda y, pred: r.wilcox_test(y, pred, paired=True),
    "cor_test": lambda y, pred: r.cor_test(y, pred),
    "chisq_test": lambda binary, group: r.chisq_test(binary, group),
    "chisq_test p": lambda time, weights: r.chisq_test(time, p=weights, rescale_p=True),
    "kruskal_test": lambda y, group: r.kruskal_test(y, group),
    "ks_test": lambda y, binary, mask: r.ks_test("y ~ g", {"y": y, "g": binary}, subset=mask),
    "aov": lambda y, group, weights: r.aov("y ~ g", {"y": y, "g": group}, weights=weights),
    "cor mapping": lambda y, pred: r.cor({"a": y, "b": pred}),
    "plot": lambda y, pred, group, weights: r.plot(y, pred, col=group, cex=weights),
    "take_rows": lambda x, y, mask: r.take_rows({"x": x, "y": y}, mask),
    "take_rows object mask": lambda x, mask: r.take_rows(x, mask.astype(object)),
    "drop_rows": lambda x, mask: r.drop_rows(x, mask),
    "na_omit": lambda x, y: r.na_omit({"x": x, "y": y}),
    "sample": lambda y, weights: r.sample(y, prob=weights),
    "rnorm": lambda y, weights: r.rnorm(ROW_COUNT, y, weights),
    "runif": lambda offset, weights: r.runif(ROW_COUNT, offset, weights),
    "rbinom": lambda group, probability: r.rbinom(ROW_COUNT, group, probability),
    "model_frame": lambda x, y, weights, offset, mask: r.model_frame(
        "y ~ X", {"X": x}, mask, weights=weights, offset=offset, env={"y": y}
    ),
    "model_matrix": lambda x, y, mask: r.model_matrix("~ X + y", {"X": x, "y": y}, subset=mask),
    "lm": lambda x, y, weights, offset, mask: r.lm(x, y, mask, weights, offset=offset),
    "lm mapping": lambda pred, time, y: r.lm({"a": pred, "b": time}, y),
    "lm env": lambda y, pred, weights: r.lm(
        "y ~ a", {"y": y}, weights="w", env={"a": pred, "w": weights}
    ),
    "lm object mask": lambda x, mask: r.lm(
        "y ~ X", {"X": x, "y": np.arange(ROW_COUNT)}, mask.astype(object)
    ),
    "glm": lambda x, binary, weights, probability: r.glm(
        x, binary, "quasibinomial", weights=weights, mustart=probability
    ),
    "glm etastart": lambda x, y, pred: r.glm("y ~ X", data={"X": x}, env={"y": y}, etastart=pred),
    "update lm": lambda x, y, mask: update_fit(r.lm, x, y, mask),
    "update plsr": lambda x, y, mask: update_fit(pls.plsr, x, y, mask),
    "predict lm": lambda x, offset, weights: r.predict(
        fit_model("lm"), x, interval="prediction", offset=offset, weights=weights
    ),
    "predict pred_var": lambda x, offset, weights: r.predict(
        fit_model("lm"), x, interval="prediction", offset=offset, pred_var=weights
    ),
    "predict mapping": lambda y, pred: r.predict(
        r.lm("Age ~ Income + Limit", r.datasets.load("Credit")), {"Income": y, "Limit": pred}
    ),
    "coxph": lambda x, time, weights, mask: r.coxph(
        "Surv(time) ~ X", {"X": x, "time": time}, weights, mask
    ),
    "regsubsets": lambda x, y, weights, mask: pyleaps.regsubsets(x, y, weights, subset=mask),
    "leaps": lambda x, y, weights: pyleaps.leaps(x, y, weights),
    "bestglm": lambda x, y, weights: pyleaps.bestglm(x, y=y, weights=weights),
    "cv_regsubsets": lambda x, y, weights, group: pyleaps.cv_regsubsets(
        x, y, weights, foldid=group
    ),
    "cv_regsubsets validation": lambda x, y, weights, mask: pyleaps.cv_regsubsets(
        "y ~ X", {"X": x, "y": y}, weights, validation=mask
    ),
    "glmnet": lambda x, y, weights, offset, mask: net.glmnet(
        x, y, weights=weights, offset=offset, subset=mask
    ),
    "glmnet Surv in mapping": lambda x, time: net.glmnet(
        "y ~ X", data={"X": x, "y": r.Surv(time)}, family="cox", nlambda=5
    ),
    "bigGlm": lambda x, y, weights: net.bigGlm(x, y, weights=weights),
    "cv_glmnet": lambda x, y, weights, group: net.cv_glmnet(x, y, weights, foldid=group),
    "cva_glmnet": lambda x, y, group: net.cva_glmnet("y ~ X", {"X": x, "y": y}, [1], foldid=group),
    "relax_glmnet": lambda x, binary, offset: net.relax_glmnet(
        fit_model("glmnet"), x, y=binary, offset=offset
    ),
    "coef exact": lambda x, binary, offset: r.coef(
        fit_model("glmnet"), s=0.0123, exact=True, x=x, y=binary, offset=offset
    ),
    "makeX": lambda y, pred: net.makeX({"a": y, "b": pred}),
    "assess_glmnet": lambda x, binary, weights, offset: net.assess_glmnet(
        fit_model("glmnet"), x, binary, weights, newoffset=offset
    ),
    "assess_glmnet predictions": lambda pred, binary, weights: net.assess_glmnet(
        pred, None, binary, weights, "binomial"
    ),
    "confusion_glmnet": lambda x, binary, offset: net.confusion_glmnet(
        fit_model("glmnet"), x, binary, newoffset=offset
    ),
    "confusion_glmnet predictions": lambda pred, binary: net.confusion_glmnet(
        pred, newy=binary, family="binomial"
    ),
    "roc_glmnet": lambda x, binary, offset: net.roc_glmnet(
        fit_model("glmnet"), x, binary, newoffset=offset
    ),
    "roc_glmnet predictions": lambda pred, binary: net.roc_glmnet(pred, newy=binary),
    "Cindex": lambda pred, time, weights: net.Cindex(pred, r.Surv(time), weights),
    "coxnet_deviance": lambda pred, time, offset, weights: net.coxnet_deviance(
        pred, r.Surv(time), offset=offset, weights=weights
    ),
    "coxnet_deviance beta": lambda x, time, offset, weights: net.coxnet_deviance(
        None, r.Surv(time), x, offset, weights, beta=np.ones(4)
    ),
    "survfit": lambda x, offset, group: net.survfit(
        fit_model("cox"), 0.1, newx=x, newoffset=offset, newstrata=group, **get_cox_data()
    ),
    "survfit data": lambda x, time, offset: net.survfit(
        fit_model("cox without strata"), 0.1, x=x, y=r.Surv(time), offset=offset
    ),
    "predplot": lambda x, y: pls.predplot(fit_model("plsr"), newdata=x, newy=y),
    "predplot labels": lambda x, group, weights: pls.predplot(
        pls.plsr(x, np.arange(ROW_COUNT)), labels=group, cex=weights
    ),
    "validationplot": lambda x, y: pls.validationplot(fit_model("plsr"), newdata=x, newy=y),
    "scoreplot": lambda x, time, group: pls.scoreplot(
        fit_model("plsr"), labels=time, newdata=x, col=group
    ),
    "biplot mvr": lambda x, group: r.biplot(pls.plsr(x, np.arange(ROW_COUNT)), xlabs=group),
    "biplot prcomp": lambda x, group: r.biplot(r.prcomp(x), xlabs=group),
    "princomp": lambda x, mask: r.princomp(x, subset=mask),
    "prcomp": lambda x, mask: r.prcomp(x, subset=mask),
    "train": lambda x, y, weights, mask: caret.train(
        x, y, "lm", weights=weights, subset=mask, trControl=caret.trainControl("none")
    ),
    "roc": lambda binary, pred: r.roc(binary, pred),
    "auc": lambda binary, pred: r.auc(binary, pred),
    "ci_auc": lambda binary, pred: r.ci_auc(binary, pred),
    "plot_roc": lambda binary, pred: r.plot_roc(binary, pred),
    "roc_test": lambda binary, pred, y: r.roc_test(binary, pred, y),
    "prediction": lambda pred, binary: r.prediction(pred, binary),
    "sample_split": lambda binary, group: r.sample_split(binary, 0.5, group),
    **{
        name: lambda time, weights, *, name=name: getattr(r, name)(time, weights)
        for name in ("rmse", "mse", "mae", "mape", "rmsle")
    },
    "confusionMatrix": lambda guess, binary: caret.confusionMatrix(guess, binary),
    "defaultSummary": lambda pred, y: caret.defaultSummary({"pred": pred, "obs": y}),
    "twoClassSummary": lambda guess, binary, probability: caret.twoClassSummary(
        {"pred": guess, "obs": binary, 0: probability}, [0, 1]
    ),
    "mnLogLoss": lambda binary, probability, offset: caret.mnLogLoss(
        {"obs": binary, 0: probability, 1: offset}, [0, 1]
    ),
}
for name in (prefix + family for prefix in "dpq" for family in ("norm", "t", "f", "chisq")):
    CASES[name] = lambda probability, weights, *, name=name: getattr(r, name)(
        probability, weights, *[3] * name.endswith("f")
    )
for name in ("glm", "mlm"):
    CASES[f"predict {name}"] = lambda x, offset, *, name=name: fit_model(name).predict(
        x, offset=offset
    )
for name in ("glmnet", "cv_glmnet", "cva_glmnet", "bigGlm"):
    CASES[f"predict {name}"] = lambda x, offset, *, name=name: fit_model(name).predict(
        x, newoffset=offset
    )
for name in ("mvr", "pcr", "plsr"):
    CASES[name] = lambda x, y, mask, *, name=name: getattr(pls, name)(x, y, subset=mask)
for name in ("kernelpls_fit", "widekernelpls_fit", "simpls_fit", "oscorespls_fit", "svdpc_fit"):
    CASES[name] = lambda x, y, *, name=name: getattr(pls, name)(x, y, 2)
for name in ("MSEP", "RMSEP", "R2"):
    CASES[name] = lambda x, y, *, name=name: getattr(pls, name)(
        fit_model("plsr"), newdata=x, newy=y
    )
for name in ("RMSE", "MAE", "R2", "postResample"):
    CASES[f"{name} caret"] = lambda pred, y, *, name=name: getattr(caret, name)(pred, y)


def add_estimator_cases(estimator_class):
    name, parameters = estimator_class.__name__, inspect.signature(estimator_class.fit).parameters

    def score(x, binary, weights):
        arguments = make_arguments()
        estimator = estimator_class().fit(arguments["x"].to_numpy(), arguments["binary"])
        return estimator.score(x, binary, weights)

    CASES[name] = lambda x, binary: estimator_class().fit(x, binary)
    CASES[f"{name} score"] = score
    if "sample_weight" in parameters:
        CASES[f"{name} weights"] = lambda x, binary, weights: estimator_class().fit(
            x, binary, weights
        )
    if "groups" in parameters:
        CASES[f"{name} groups"] = lambda x, binary, group: estimator_class(cv=GroupKFold(3)).fit(
            x, binary, groups=group
        )


for module in (pyglmnet_port.sklearn, pyleaps.sklearn, pypls.sklearn):
    for name in module.__all__:
        add_estimator_cases(getattr(module, name))


def get_parameter_names(case):
    parameters = inspect.signature(CASES[case]).parameters.values()
    return [parameter.name for parameter in parameters if parameter.default is parameter.empty]
