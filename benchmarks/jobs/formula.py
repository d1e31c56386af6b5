"""Model matrices: tall, wide and small, with factors, interactions and splines."""

import numpy as np
import pandas as pd
lazy import formulaic

from benchmarks.job import Job, Rival, draw_regression, to_frame_inputs
from pyrstats import datasets, factor, model_frame, model_matrix, na_omit, reformulate, update


def _make_numeric_factory(n, p):
    return lambda: to_frame_inputs(draw_regression(n, p))


def _make_mixed_factory(n):
    def build_inputs():
        random = np.random.default_rng(1)
        frame = to_frame_inputs(draw_regression(n, 4))["frame"]
        frame["g"] = pd.Categorical(random.choice(list("abcdefgh"), n))
        frame["h"] = random.choice(["north", "south", "east"], n)
        frame.loc[random.choice(n, n // 50), "x2"] = np.nan
        return {"frame": frame}

    return build_inputs


def _make_dataset_loader(name):
    return lambda: {"frame": datasets.load(name)}


def _build_formulaic_rival(formula):
    def prepare(inputs, result):
        return lambda: formulaic.model_matrix(formula, inputs.frame).rhs

    def is_accurate(inputs, result, rival_result):
        return np.allclose(np.sort(result.sum()), np.sort(rival_result.sum()))

    return Rival("formulaic", "formulaic", prepare, is_accurate)


def _build_matrix_job(name, inputs, formula, target=None, has_rival=True):
    return Job(
        name=f"model_matrix, {name}",
        inputs=inputs,
        run=lambda d: model_matrix(formula, d.frame),
        r_setup="library(splines)",
        r=f"model.matrix({formula}, frame)",
        get_actual=lambda x: {"names": list(x.columns), "sums": x.to_numpy().sum(axis=0)},
        r_expected="list(names = colnames(result), sums = colSums(result))",
        target=target,
        rivals=[_build_formulaic_rival(formula)] * has_rival,
    )


SPLINE_FORMULA = "y ~ poly(x1, 4) + bs(x3, df = 8) + ns(x4, df = 5) + cut(x2, 5)"
JOBS = [
    _build_matrix_job("200,000 x 50", _make_numeric_factory(200_000, 50), "y ~ .", 3),
    _build_matrix_job("100 x 5,000", _make_numeric_factory(100, 5000), "y ~ .", 10),
    _build_matrix_job("Credit", _make_dataset_loader("Credit"), "Balance ~ .", 1),
    _build_matrix_job("Credit, all pairs", _make_dataset_loader("Credit"), "Balance ~ (.)^2", 1),
    _build_matrix_job("Hitters", _make_dataset_loader("Hitters"), "Salary ~ .", 1),
    _build_matrix_job(
        "Credit, splines",
        _make_dataset_loader("Credit"),
        "Balance ~ poly(Age, 3) + ns(Limit, 4)",
        1,
        False,
    ),
    _build_matrix_job(
        "factors and NA, 200,000 rows",
        _make_mixed_factory(200_000),
        "y ~ g * (x1 + x2) + h * x3",
        2,
    ),
    _build_matrix_job(
        "splines, 200,000 rows", _make_mixed_factory(200_000), SPLINE_FORMULA, 2, False
    ),
    _build_matrix_job(
        "all pairs, 5,000 x 60", _make_numeric_factory(5000, 60), "y ~ .^2", 2, False
    ),
    Job(
        name="model_frame, Hitters",
        inputs=_make_dataset_loader("Hitters"),
        run=lambda d: model_frame("log(Salary) ~ .", d.frame),
        r="model.frame(log(Salary) ~ ., frame)",
        get_actual=lambda frame: frame.iloc[:, 0],
        r_expected="result[[1]]",
        target=1,
    ),
    Job(
        name="na_omit, 200,000 rows",
        inputs=_make_mixed_factory(200_000),
        run=lambda d: na_omit(d.frame),
        r="na.omit(frame)",
        get_actual=lambda frame: frame["y"].sum(),
        r_expected="sum(result$y)",
        target=2,
    ),
    Job(
        name="na_omit, Hitters",
        inputs=_make_dataset_loader("Hitters"),
        run=lambda d: na_omit(d.frame),
        r="na.omit(frame)",
        get_actual=len,
        r_expected="nrow(result)",
        target=1,
    ),
    Job(
        name="factor, 200,000 numbers",
        inputs=_make_mixed_factory(200_000),
        setup=lambda d: setattr(d, "values", d.frame["x1"].round(1)),
        run=lambda d: factor(d.values),
        r_setup="values <- round(frame$x1, 1)",
        r="factor(values)",
        get_actual=lambda result: list(result.categories),
        r_expected="levels(result)",
        target=2,
    ),
    Job(
        name="reformulate and update",
        inputs=dict,
        run=lambda _: update(reformulate(["a", "b", "log(c)"], "y"), ". ~ .^2 - a:b"),
        r='update(reformulate(c("a", "b", "log(c)"), "y"), . ~ .^2 - a:b)',
        get_actual=str,
        r_expected="deparse(result)",
    ),
]
