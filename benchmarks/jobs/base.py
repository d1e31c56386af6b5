"""Random numbers, printing, file reading, row selection and `compare`."""

import tempfile
from pathlib import Path

import numpy as np

import pyrstats as rs
from benchmarks.job import Job, draw_regression, to_frame_inputs
from pyrstats import rbinom, rexp, rnorm, rpois, runif, sample
from pyrstats.formatting import format_value
from tests.support.live_r import LiveR

_TEMPORARY_DIRECTORY = tempfile.TemporaryDirectory()


def _build_draw_job(name, run, r):
    return Job(
        name=name,
        inputs=dict,
        run=lambda _: run(),
        r=r,
        get_actual=lambda values: np.asarray(values)[-1000:],
        r_expected="tail(result, 1000)",
    )


def _build_text_job(function, separator, decimal, r):
    def build_inputs():
        frame = to_frame_inputs(draw_regression(50_000, 19))["frame"]
        return {"text": frame.to_csv(index=False, sep=separator, decimal=decimal)}

    return Job(
        name=f"{function.__name__}, 50,000 x 20",
        inputs=build_inputs,
        r_setup="path <- tempfile(); writeLines(text, path)",
        run=lambda d: function(text=d.text, header=True),
        r=f"{r}(path, header = TRUE)",
        get_actual=lambda frame: frame.sum(),
        r_expected="colSums(result)",
    )


def _build_file_job(function, save, load, get_frame=lambda contents: contents):
    """Build a job in which Python and R read the same file, written by R."""
    path = Path(_TEMPORARY_DIRECTORY.name, function.__name__).as_posix()
    return Job(
        name=f"{function.__name__}, 50,000 x 20",
        inputs=lambda: to_frame_inputs(draw_regression(50_000, 19)),
        setup=lambda d: _run_in_r(vars(d), f"{save}(frame, file = '{path}'); NULL"),
        run=lambda _: get_frame(function(path)),
        r=load.format(f"'{path}'"),
        get_actual=lambda frame: frame.sum(),
        r_expected="colSums(result)",
    )


def _run_in_r(inputs, code):
    with LiveR() as r:
        r.assign(inputs)
        r.run(code)


def _build_row_job(function, r):
    return Job(
        name=f"{function.__name__}, 200,000 x 20",
        inputs=lambda: (
            to_frame_inputs(draw_regression(200_000, 19)) | {"rows": np.arange(0, 200_000, 3)}
        ),
        run=lambda d: function(d.frame, d.rows),
        r=r,
        get_actual=lambda frame: frame.sum(),
        r_expected="colSums(result)",
    )


def _build_credit_job(name, run, get_actual):
    def setup(d):
        d.fit = rs.lm("Balance ~ .", rs.datasets.load("Credit"))
        d.text = str(d.fit.summary())

    return Job(
        name=f"{name} of lm, Credit", inputs=dict, setup=setup, run=run, get_actual=get_actual
    )


JOBS = [
    _build_draw_job("runif, 1,000,000", lambda: runif(10**6), "runif(1e6)"),
    _build_draw_job("rnorm, 1,000,000", lambda: rnorm(10**6), "rnorm(1e6)"),
    _build_draw_job("rexp, 1,000,000", lambda: rexp(10**6), "rexp(1e6)"),
    _build_draw_job("rbinom, 1,000,000", lambda: rbinom(10**6, 10, 0.3), "rbinom(1e6, 10, 0.3)"),
    _build_draw_job("rpois, 1,000,000", lambda: rpois(10**6, 4), "rpois(1e6, 4)"),
    _build_draw_job("sample, 1,000,000", lambda: sample(range(1, 10**6 + 1)), "sample(1e6)"),
    Job(
        name="print a frame, 1,000 x 20",
        inputs=lambda: to_frame_inputs(draw_regression(1000, 19)),
        run=lambda d: format_value(d.frame.set_axis(d.frame.index + 1)),
        r="printed(print(frame))",
        get_actual=str,
    ),
    _build_text_job(rs.read_csv, ",", ".", "read.csv"),
    _build_text_job(rs.read_csv2, ";", ",", "read.csv2"),
    _build_text_job(rs.read_table, " ", ".", "read.table"),
    _build_file_job(rs.read_rds, "saveRDS", "readRDS({})"),
    _build_file_job(rs.read_rdata, "save", "get(load({}))", lambda contents: contents["frame"]),
    _build_row_job(rs.take_rows, "frame[rows + 1, ]"),
    _build_row_job(rs.drop_rows, "frame[-(rows + 1), ]"),
    _build_credit_job("tidy", lambda d: rs.tidy(d.fit), lambda table: len(table) == 12),
    _build_credit_job(
        "glance", lambda d: rs.glance(d.fit), lambda table: table["nobs"].item() == 400
    ),
    _build_credit_job("compare a summary", lambda d: rs.compare(d.fit.summary(), d.text), bool),
]
