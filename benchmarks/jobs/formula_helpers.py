"""Summaries, covariances, bases and sparse model matrices of 100,000 rows."""

import numpy as np
import pandas as pd

from benchmarks.job import Job, draw_regression, to_frame_inputs
from pyrstats import bs, cov, ns, poly, scale, sparse_model_matrix, summary

ROW_COUNT = 100_000


def _build_inputs():
    frame = to_frame_inputs(draw_regression(ROW_COUNT, 20))["frame"]
    labels = np.random.default_rng(1).choice([f"g{i:03}" for i in range(200)], ROW_COUNT)
    return {"frame": frame, "groups": frame.assign(g=pd.Categorical(labels))}


def _build_matrix_job(name, run, r):
    return Job(
        name=f"{name}, 100,000 rows",
        inputs=_build_inputs,
        run=run,
        r_setup="library(splines); library(Matrix)",
        r=r,
        get_actual=lambda x: np.array(
            [np.abs(np.asarray(column)).sum() for _, column in x.items()]
        ),
        r_expected="colSums(abs(result))",
        target=2,
    )


JOBS = [
    Job(
        name="summary of a data frame, 100,000 x 22",
        inputs=_build_inputs,
        run=lambda d: summary(d.groups),
        r="summary(groups)",
        get_actual=repr,
        r_expected="printed(print(result))",
        target=2,
    ),
    _build_matrix_job("cov", lambda d: cov(d.frame), "cov(frame)"),
    _build_matrix_job("scale", lambda d: scale(d.frame), "scale(frame)"),
    _build_matrix_job("poly", lambda d: poly(d.frame["y"], 5), "poly(frame$y, 5)"),
    _build_matrix_job("bs", lambda d: bs(d.frame["y"], 8), "bs(frame$y, 8)"),
    _build_matrix_job("ns", lambda d: ns(d.frame["y"], 8), "ns(frame$y, 8)"),
    _build_matrix_job(
        "sparse_model_matrix",
        lambda d: sparse_model_matrix("y ~ g + x1", d.groups),
        "sparse.model.matrix(y ~ g + x1, groups)",
    ),
]
