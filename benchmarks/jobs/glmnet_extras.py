"""glmnet's assessment, survival and data preparation functions."""

import numpy as np
import pandas as pd

import pyglmnet_port as net
from benchmarks.job import Job, draw_regression

_LIBRARIES = "library(glmnet); library(survival)"


def _draw_classes(n, p, count):
    inputs = draw_regression(n, p)
    return {"x": inputs["x"], "y": inputs["y"].argsort().argsort() * count // n}


def _draw_survival(n, p):
    inputs, random = draw_regression(n, p), np.random.default_rng(1)
    time = np.ceil(100 * random.exponential(np.exp(-inputs["signal"])))
    status = 1.0 * (random.random(n) < 0.7)
    return {"x": inputs["x"], "time": time, "status": status, "risk": inputs["signal"]}


def _draw_mixed_frame(n, levels):
    random = np.random.default_rng(0)
    numbers = {f"x{j}": random.standard_normal(n) for j in range(10)}
    labels = [f"level{k}" for k in range(levels)]
    factors = {
        f"f{j}": pd.Categorical.from_codes(random.integers(0, levels, n), labels) for j in range(5)
    }
    return {"frame": pd.DataFrame(numbers | factors).mask(random.random((n, 15)) < 0.001)}


def _build_fitted_job(name, inputs, family, run, r, get_actual, r_expected):
    """Build a job on a path that is fitted during setup."""

    def setup(d):
        d.y = net.Surv(d.time, d.status) if family == "cox" else d.y
        d.fit = net.glmnet(d.x, d.y, family)

    times = "y <- Surv(time, status)" * (family == "cox")
    r_setup = f'{_LIBRARIES}\n{times}\nfit <- glmnet(x, y, family = "{family}")'
    return Job(
        name=name,
        inputs=inputs,
        setup=setup,
        r_setup=r_setup,
        target=2,
        run=run,
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
    )


def _build_assess_job(size, inputs, family):
    return _build_fitted_job(
        f"assess_glmnet, {family} {size}",
        inputs,
        family,
        lambda d: net.assess_glmnet(d.fit, d.x, d.y),
        "assess.glmnet(fit, x, y)",
        lambda result: list(result.values.values()),
        "do.call(rbind, result)",
    )


def _build_survfit_job(n, p):
    return _build_fitted_job(
        f"survfit, {n:,} x {p}, 10 new rows",
        lambda: _draw_survival(n, p),
        "cox",
        lambda d: net.survfit(d.fit, 0.02, x=d.x, y=d.y, newx=d.x[:10]),
        "survfit(fit, s = 0.02, x = x, y = y, newx = x[1:10, ])",
        lambda result: result.surv,
        "result$surv",
    )


def _build_job(name, inputs, run, r, get_actual=lambda result: result, r_expected="result"):
    return Job(
        name=name,
        inputs=inputs,
        r_setup=_LIBRARIES,
        target=2,
        run=run,
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
    )


def _build_make_x_job(n, levels, sparse):
    return _build_job(
        f"makeX, {'sparse' if sparse else 'dense'} {n:,} x {10 + 5 * levels:,}, imputed",
        lambda: _draw_mixed_frame(n, levels),
        lambda d: net.makeX(d.frame, na_impute=True, sparse=sparse),
        f"makeX(frame, na.impute = TRUE, sparse = {str(sparse).upper()})",
        lambda result: result.sum(),
        "colSums(result)",
    )


def _build_cva_job(n, p):
    return _build_job(
        f"cva_glmnet, {n:,} x {p}, 3 alphas",
        lambda: draw_regression(n, p) | {"folds": np.arange(n) % 10 + 1},
        lambda d: net.cva_glmnet(d.x, d.y, [0.1, 0.5, 1], foldid=d.folds),
        "lapply(c(0.1, 0.5, 1), function(a) cv.glmnet(x, y, alpha = a, foldid = folds))",
        lambda result: result.table["cvm"],
        "sapply(result, function(cv) min(cv$cvm))",
    )


JOBS = [
    _build_assess_job("300 x 20", lambda: draw_regression(300, 20), "gaussian"),
    _build_assess_job("20,000 x 50", lambda: draw_regression(20_000, 50), "gaussian"),
    _build_assess_job("5,000 x 50", lambda: _draw_classes(5000, 50, 2), "binomial"),
    _build_assess_job("3,000 x 30", lambda: _draw_classes(3000, 30, 4), "multinomial"),
    _build_assess_job("3,000 x 30", lambda: _draw_survival(3000, 30), "cox"),
    _build_fitted_job(
        "confusion_glmnet, 3,000 x 30",
        lambda: _draw_classes(3000, 30, 4),
        "multinomial",
        lambda d: net.confusion_glmnet(d.fit, d.x, d.y),
        "confusion.glmnet(fit, x, y)",
        lambda tables: tables[30],
        "unclass(result[[31]])",
    ),
    _build_fitted_job(
        "roc_glmnet, 5,000 x 50",
        lambda: _draw_classes(5000, 50, 2),
        "binomial",
        lambda d: net.roc_glmnet(d.fit, d.x, d.y),
        "roc.glmnet(fit, x, y)",
        lambda curves: curves[30],
        "as.matrix(result[[31]])",
    ),
    _build_survfit_job(200, 10),
    _build_survfit_job(20_000, 30),
    _build_job(
        "na_replace, 20,000 x 100",
        lambda: {"x": np.where((x := draw_regression(20_000, 100)["x"]) > 2, np.nan, x)},
        lambda d: net.na_replace(d.x),
        "na.replace(x, colMeans(x, na.rm = TRUE))",
        lambda x: np.asarray(x).sum(axis=0),
        "colSums(result)",
    ),
    _build_job(
        "Cindex, 50,000",
        lambda: _draw_survival(50_000, 2),
        lambda d: net.Cindex(d.risk, net.Surv(d.time, d.status)),
        "Cindex(risk, Surv(time, status))",
    ),
    _build_job(
        "coxnet_deviance, 50,000",
        lambda: _draw_survival(50_000, 2),
        lambda d: net.coxnet_deviance(d.risk, net.Surv(d.time, d.status)),
        "coxnet.deviance(risk, Surv(time, status))",
    ),
    _build_job(
        "bigGlm, binomial 20,000 x 100",
        lambda: _draw_classes(20_000, 100, 2),
        lambda d: net.bigGlm(d.x, d.y, "binomial"),
        'bigGlm(x, y, family = "binomial")',
        net.coef,
        "coef(result)",
    ),
    _build_make_x_job(50_000, 20, sparse=False),
    _build_make_x_job(20_000, 200, sparse=True),
    _build_cva_job(300, 20),
    _build_cva_job(10_000, 60),
]
