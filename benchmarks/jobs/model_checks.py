"""Checks of a fitted model, from lmtest, sandwich and car."""

import numpy as np
import pandas as pd

import pyrstats as rs
from benchmarks.job import Job

_FORMULA = "y ~ a * g + b + c + d"


def _draw_inputs(row_count=100_000):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(row_count, 4)), columns=list("abcd"))
    frame["g"] = pd.Categorical(random.choice(list("pqrst"), row_count))
    frame["y"] = (8 + 0.2 * frame["a"] + random.normal(size=row_count)) ** 2
    return {"frame": frame}


def _fit_model(inputs):
    inputs.fit = rs.lm(_FORMULA, inputs.frame)


def _build_job(name, run, r, get_actual, r_expected, tolerance=1e-8):
    return Job(
        name=f"{name}, 100,000 rows",
        inputs=_draw_inputs,
        setup=_fit_model,
        r_setup=f"fit <- lm({_FORMULA}, frame); for (p in c('car', 'lmtest')) loadNamespace(p)",
        run=lambda inputs: run(inputs.fit),
        r=r,
        get_actual=get_actual,
        r_expected=f"as.numeric({r_expected})",
        tolerance=tolerance,
    )


JOBS = [
    _build_job("bptest", rs.bptest, "lmtest::bptest(fit)", lambda h: h.p_value, "result$p.value"),
    _build_job("dwtest", rs.dwtest, "lmtest::dwtest(fit)", lambda h: h.p_value, "result$p.value"),
    _build_job(
        "coeftest with vcovHC",
        lambda fit: rs.coeftest(fit, rs.vcovHC),
        "lmtest::coeftest(fit, sandwich::vcovHC)",
        lambda table: table["Std. Error"].to_numpy(),
        "result[, 2]",
    ),
    _build_job(
        "Anova", rs.Anova, "car::Anova(fit)", lambda h: h["Sum Sq"].to_numpy(), "result[, 1]"
    ),
    _build_job(
        "ncvTest", rs.ncvTest, "car::ncvTest(fit)", lambda h: h.ChiSquare, "result$ChiSquare"
    ),
    _build_job(
        "outlierTest", rs.outlierTest, "car::outlierTest(fit)", lambda h: h.p.to_numpy(), "result$p"
    ),
    _build_job(
        "durbinWatsonTest, 100 replications",
        lambda fit: rs.durbinWatsonTest(fit, reps=100),
        "car::durbinWatsonTest(fit, reps = 100)",
        lambda h: np.r_[h.dw, h.p],
        "c(result$dw, result$p)",
    ),
    _build_job(
        "powerTransform",
        rs.powerTransform,
        "car::powerTransform(fit)",
        lambda h: h.powers,
        "result$lambda",
        tolerance=1e-4,  # The accuracy of R's optimizer.
    ),
]
