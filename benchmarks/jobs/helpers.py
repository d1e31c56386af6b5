"""The family objects, and the small functions that no other module covers."""

import contextlib
import dataclasses
import io

import numpy as np
import pandas as pd

import pycaret_port as caret
import pyglmnet_port as net
import pypls
import pyrstats as rs
from benchmarks.job import Job, draw_regression, to_frame_inputs


def _build_family_job(r, family, draw_response):
    def build_inputs():
        data = draw_regression(20_000, 20)
        mean = np.exp(1 + data["signal"] / 8)
        return to_frame_inputs(data | {"y": draw_response(np.random.default_rng(1), mean) * 1.0})

    return Job(
        name=f"glm, {r}, 20,000 x 20",
        inputs=build_inputs,
        run=lambda d: rs.glm("y ~ .", family(), d.frame),
        r=f"glm(y ~ ., {r}, frame)",
        get_actual=rs.coef,
        r_expected="coef(result)",
        target=2,
    )


def _draw_counts(random, mean):
    return random.poisson(mean)


def _draw_gamma(random, mean):
    return random.gamma(20, mean / 20)


def _draw_binary(random, mean):
    return random.random(len(mean)) < mean / (2 + mean)


def _draw_inputs():
    data = draw_regression(20_000, 20)
    table = {"RMSE": np.abs(data["y"][:100]), "RMSESD": np.abs(data["signal"][:100])}
    group = pd.Categorical.from_codes(np.arange(20_000) % 7, list("abcdefg"))
    return data | to_frame_inputs(data) | {"group": group, "table": pd.DataFrame(table)}


def _build_job(r, run, get_actual=np.asarray, r_expected="result", fit=None):
    """Build a job. `fit` is a Python function and R code that fit a model during setup."""
    fit_model, r_fit = fit or (lambda d: None, "NULL")
    return Job(
        name=r.partition("(")[0].replace(".", "_"),
        inputs=_draw_inputs,
        setup=lambda d: setattr(d, "fit", fit_model(d)),
        r_setup=f"for (name in c('caret', 'pls', 'glmnet', 'survival')) "
        f"library(name, character.only = TRUE); fit <- {r_fit}",
        run=run,
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
    )


def _capture_rprint(values):
    with contextlib.redirect_stdout(io.StringIO()) as text:
        rs.rprint(values)
    return text.getvalue().removesuffix("\n")


_LM = (lambda d: rs.lm("y ~ .", d.frame), "lm(y ~ ., frame)")
_PLS = (lambda d: pypls.plsr("y ~ .", 5, data=d.frame), "plsr(y ~ ., 5, data = frame)")
_TRAIN = (
    lambda d: caret.train("y ~ .", data=d.frame, method="lm", trControl=caret.trainControl("cv")),
    'train(y ~ ., frame, method = "lm", trControl = trainControl("cv"))',
)

JOBS = [
    _build_family_job("quasipoisson()", rs.quasipoisson, _draw_counts),
    _build_family_job("poisson(power(0.5))", lambda: rs.poisson(rs.power(0.5)), _draw_counts),
    _build_family_job("MASS::negative.binomial(3)", lambda: rs.negative_binomial(3), _draw_counts),
    _build_family_job("inverse.gaussian()", rs.inverse_gaussian, _draw_gamma),
    _build_family_job('quasi("log", "mu^2")', lambda: rs.quasi("log", "mu^2"), _draw_gamma),
    _build_family_job(
        'quasibinomial(make.link("cloglog"))',
        lambda: rs.quasibinomial(rs.make_link("cloglog")),
        _draw_binary,
    ),
    _build_job("confint.default(fit)", lambda d: rs.confint_default(d.fit), fit=_LM),
    _build_job("extractAIC(fit)", lambda d: rs.extractAIC(d.fit), fit=_LM),
    _build_job("sigma(fit)", lambda d: rs.sigma(d.fit), fit=_LM),
    _build_job("df.residual(fit)", lambda d: rs.df_residual(d.fit), fit=_LM),
    dataclasses.replace(
        _build_job("printed(print(y))", lambda d: _capture_rprint(d.y), str), name="rprint"
    ),
    _build_job(
        "stratifySurv(Surv(exp(y)), group)",
        lambda d: net.stratifySurv(net.Surv(np.exp(d.y)), d.group),
        lambda times: np.asarray(times)[:, 0],
        "result[, 1]",
    ),
    _build_job(
        "mvr(y ~ x, ncomp = 5)", lambda d: pypls.mvr(d.x, d.y, 5), rs.coef, "drop(coef(result))"
    ),
    _build_job(
        "Yloadings(fit)", lambda d: pypls.Yloadings(d.fit), r_expected="unclass(result)", fit=_PLS
    ),
    *(
        _build_job(
            f"{name}(fit)",
            lambda d, name=name: getattr(pypls, name)(d.fit),
            " ".join,
            'paste(result, collapse = " ")',
            _PLS,
        )
        for name in ("compnames", "prednames", "respnames")
    ),
    _build_job(
        "fac2seg(group)", lambda d: pypls.fac2seg(d.group), lambda s: s[0] + 1, "result[[1]]"
    ),
    _build_job("MAE(signal, y)", lambda d: caret.MAE(d.signal, d.y)),
    _build_job('best(table, "RMSE", FALSE)', lambda d: caret.best(d.table, "RMSE", False) + 1),
    _build_job(
        'oneSE(table, "RMSE", 10, FALSE)', lambda d: caret.oneSE(d.table, "RMSE", 10, False) + 1
    ),
    _build_job(
        "expand.grid(a = y[1:100], b = y[1:100])",
        lambda d: caret.expand_grid(a=d.y[:100], b=d.y[:100]),
        r_expected="as.matrix(result)",
    ),
    _build_job(
        "getTrainPerf(fit)",
        lambda d: caret.getTrainPerf(d.fit),
        lambda table: table["TrainRMSE"],
        "result$TrainRMSE",
        _TRAIN,
    ),
]
