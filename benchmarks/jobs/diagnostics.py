"""Deletion diagnostics, MASS's functions, and the values of diagnostic plots."""

import numpy as np

import pyrstats as rs
from benchmarks.job import Job, draw_regression, to_frame_inputs


def _draw_positive_response():
    inputs = draw_regression(100_000, 20, active=15)
    return to_frame_inputs(inputs | {"y": np.exp(inputs["y"] / inputs["y"].std() / 4)})


def _fit_model(d):
    d.fit = rs.lm("y ~ .", d.frame)


def _build_job(name, run, r, get_actual=np.asarray, r_expected="result"):
    return Job(
        name=f"{name}, 100,000 x 20",
        inputs=_draw_positive_response,
        setup=_fit_model,
        r_setup="fit <- lm(y ~ ., frame, y = TRUE)",
        run=run,
        r=r,
        get_actual=lambda result: np.asarray(get_actual(result))[:100],
        r_expected=f"head({r_expected}, 100)",
        target=2,
    )


JOBS = [
    _build_job("dffits", lambda d: rs.dffits(d.fit), "dffits(fit)"),
    _build_job("dfbetas", lambda d: rs.dfbetas(d.fit), "dfbetas(fit)"),
    _build_job("studres", lambda d: rs.studres(d.fit), "MASS::studres(fit)"),
    _build_job("hat", lambda d: rs.hat(d.frame), "hat(frame)"),
    _build_job(
        "influence", lambda d: rs.influence(d.fit).coefficients, "influence(fit)$coefficients"
    ),
    _build_job(
        "influence_measures",
        lambda d: rs.influence_measures(d.fit).is_inf,
        "influence.measures(fit)$is.inf",
    ),
    _build_job(
        "qqnorm",
        lambda d: rs.qqnorm(d.frame["y"], plot_it=False).x,
        "qqnorm(frame$y, plot.it = FALSE)$x",
    ),
    _build_job(
        "termplot",
        lambda d: rs.termplot(d.fit, se=True, plot=False)[0],
        "termplot(fit, frame, se = TRUE, plot = FALSE)[[1]]",
        r_expected="as.matrix(result)",
    ),
    _build_job(
        "boxcox", lambda d: rs.boxcox(d.fit, plotit=False).y, "MASS::boxcox(fit, plotit = FALSE)$y"
    ),
    _build_job(
        "lm_ridge",
        lambda d: rs.lm_ridge("y ~ .", d.frame, lambda_=range(50)).GCV,
        "MASS::lm.ridge(y ~ ., frame, lambda = 0:49)$GCV",
    ),
    _build_job(
        "stepAIC",
        lambda d: rs.stepAIC(d.fit, trace=0, steps=1),
        "MASS::stepAIC(fit, trace = 0, steps = 1)",
        rs.coef,
        "coef(result)",
    ),
]
