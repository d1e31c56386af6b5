"""Cox models."""

import numpy as np

import pyrstats as rs
from benchmarks.job import Job, draw_regression, to_frame_inputs


def _draw_survival():
    inputs, random = draw_regression(100_000, 10), np.random.default_rng(1)
    frame = to_frame_inputs(inputs)["frame"].drop(columns="y")
    time = np.ceil(365 * random.exponential(np.exp(-inputs["signal"] / 2)))
    return {"frame": frame.assign(time=time, status=1.0 * (random.random(len(time)) < 0.7))}


def _build_job(name, formula):
    def run(d):
        summary = rs.coxph(formula, d.frame).summary()
        return np.r_[summary.conf_int.to_numpy().ravel("F"), summary.concordance]

    return Job(
        name=f"{name}, 100,000 x 10",
        inputs=_draw_survival,
        r_setup="library(survival)",
        run=run,
        r=f"summary(coxph({formula}, frame))",
        get_actual=np.asarray,
        r_expected="c(result$conf.int, result$concordance)",
    )


JOBS = [
    _build_job("coxph and summary", "Surv(time, status) ~ ."),
    _build_job("coxph with start times", "Surv(floor(time / 3), time, status) ~ ."),
]
