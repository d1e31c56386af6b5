"""`princomp` and Mallows' Cp."""

import numpy as np

import pyrstats as rs
from benchmarks.job import Job, draw_regression, to_frame_inputs


def _draw_frame():
    return to_frame_inputs(draw_regression(100_000, 20))


JOBS = [
    Job(
        name="princomp, 100,000 x 21",
        inputs=_draw_frame,
        run=lambda d: rs.princomp(d.frame, cor=True),
        r="princomp(frame, cor = TRUE)",
        get_actual=lambda fit: fit.sdev.to_numpy(),
        r_expected="result$sdev",
    ),
    Job(
        name="two lm fits and ols_mallows_cp, 100,000 x 20",
        inputs=_draw_frame,
        run=lambda d: rs.ols_mallows_cp(rs.lm("y ~ 1", d.frame), rs.lm("y ~ .", d.frame)),
        r="olsrr::ols_mallows_cp(lm(y ~ 1, frame), lm(y ~ ., frame))",
        get_actual=np.atleast_1d,
        r_expected="result",
    ),
]
