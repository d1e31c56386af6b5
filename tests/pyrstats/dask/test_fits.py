"""A fit from blocks equals the fit in memory."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import cv_regsubsets, regsubsets
from pypls import RMSEP, jack_test, pcr, plsr
from pyrstats import anova, lm, runif, set_seed
from tests.support.dask_partitions import (
    assert_columns_close,
    fit_dask_and_in_memory,
    partition_frame,
)

NUMERIC_FORMULA, MIXED_FORMULA = "y ~ a + b + c + d", "y ~ a * g + b + e + factor(k)"


def get_slopes(coefficients):
    return coefficients.iloc[1:]


RESULT_GETTERS = {
    lm: lambda fit: [fit.coef(), get_slopes(fit.coef()), fit.vcov(), fit.logLik(), fit.df_residual],
    regsubsets: lambda fit: [fit.summary().bic, fit.summary().which, get_slopes(fit.coef(3))],
    cv_regsubsets: lambda cv: [cv.cvm, cv.cvsd, cv.fold_errors, cv.coef(3)],
    glmnet: lambda fit: [fit.lambda_, fit.dev_ratio, fit.coef(), fit.beta.toarray(), fit.nobs],
    cv_glmnet: lambda cv: [cv.cvm, cv.cvsd, cv.lambda_1se, cv.coef()],
    pcr: lambda fit: [fit.coefficients, fit.loadings, fit.Xmeans, RMSEP(fit).val],
    plsr: lambda fit: [fit.coefficients, fit.loadings, fit.Xvar, RMSEP(fit).val],
}
CV_ARGUMENTS = {"validation": "CV", "ncomp": 3}
EXTRA_ARGUMENTS = {pcr: CV_ARGUMENTS, plsr: CV_ARGUMENTS}
for_each_function = pytest.mark.parametrize("function", RESULT_GETTERS, ids=lambda f: f.__name__)


def assert_same_fit(function, actual, expected):
    for pair in zip(
        RESULT_GETTERS[function](actual), RESULT_GETTERS[function](expected), strict=True
    ):
        assert_columns_close(*pair)


def assert_dask_matches_memory(function, formula, frame, **arguments):
    fits = fit_dask_and_in_memory(
        function, formula, frame, **EXTRA_ARGUMENTS.get(function, {}) | arguments
    )
    assert_same_fit(function, *fits)
    return fits


@for_each_function
@pytest.mark.parametrize("formula", [NUMERIC_FORMULA, MIXED_FORMULA, "y ~ a + b + c + e - d"])
def test_numbers_factors_and_missing_rows(function, formula, frame):
    assert_dask_matches_memory(function, formula, frame)


@for_each_function
def test_subset_and_weights(function, frame):
    weights = {} if function in (pcr, plsr) else {"weights": "w"}
    assert_dask_matches_memory(
        function, "y ~ a + b + e + g", frame, subset="c > -1 & g != 'C'", **weights
    )


@for_each_function
def test_means_of_1e9(function, frame):
    shifted = frame.assign(a=frame.a + 1e9, b=frame.b - 1e9)
    assert_dask_matches_memory(
        function, NUMERIC_FORMULA, shifted, **({"tol": 1e-12} if function is lm else {})
    )


@for_each_function
def test_nearly_dependent_columns_and_a_nearly_perfect_fit(function, frame):
    collinear = frame.assign(d=frame.a + 1e-4 * frame.d, y=frame.a - frame.b + 1e-4 * frame.z)
    assert_dask_matches_memory(function, NUMERIC_FORMULA, collinear)


def test_tiny_errors_of_a_path(frame):
    exact = frame.assign(y=frame.a - frame.b + 1e-6 * frame.z)
    actual, expected = fit_dask_and_in_memory(
        cv_glmnet, NUMERIC_FORMULA, exact, lambda_=[1, 1e-3, 1e-7], thresh=1e-20
    )
    np.testing.assert_allclose(actual.cvm, expected.cvm, rtol=1e-8)


@settings(max_examples=12, deadline=None)
@given(boundaries=st.lists(st.integers(0, 400), max_size=20).map(sorted))
def test_any_partitioning(frame, boundaries):
    assert_dask_matches_memory(cv_glmnet, MIXED_FORMULA, frame, boundaries=boundaries, weights="w")


@for_each_function
@pytest.mark.parametrize("kind", ["arrays", "unknown chunks", "y in memory", "frames"])
def test_matrix_input_matches_in_memory_fit(function, kind, frame):
    table, names = partition_frame(frame), list("abcd")
    x, y = frame[names].to_numpy(), frame.y.to_numpy()
    lazy = {
        "arrays": (da.from_array(x, ((150, 0, 250), 3)), da.from_array(y, 70)),
        "unknown chunks": (table[names].to_dask_array(), table.y.to_dask_array()),
        "y in memory": (da.from_array(x, 90), y),
        "frames": (table[names], table.y),
    }[kind]
    fits = []
    for pair in (lazy, (frame[names], frame.y) if kind == "frames" else (x, y)):
        set_seed(3)
        fits.append(function(*pair, **EXTRA_ARGUMENTS.get(function, {})))
    assert_same_fit(function, *fits)


@pytest.mark.parametrize("formula", [NUMERIC_FORMULA, "y ~ a + e", MIXED_FORMULA])
def test_random_stream_matches_in_memory_fit(formula, frame):
    draws = []
    for data in (partition_frame(frame, (50, 200)), frame):
        set_seed(1)
        draws.append([*cv_glmnet(formula, data=data).cvm[:5], *runif(3)])
    assert_columns_close(*draws)


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ . - fold",
        "y ~ 0 + g + a + offset(b)",
        "y ~ 1",
        "y ~ a + I(2 * a) + b",
        "y ~ relevel(factor(k), ref='33') + C(g, sum)",
        "y ~ as.numeric(factor(k)) + interaction(g, a > 0)",
        "y ~ as.numeric(relevel(g, 'd')) + ifelse(k > 30, 'late', 'early')",
        "y ~ poly(a, 2, raw=TRUE) + cut(b, c(-9, 0, 1, 9)) + (c > 0)",
        "y ~ bs(a, knots=knots, Boundary.knots=c(-9, 9)) + twice(b)",
    ],
)
def test_formula_terms_match_in_memory_fit(formula, frame):
    env = {"knots": [-1.0, 0.0, 1.0], "twice": lambda x: 2 * x}
    actual, expected = fit_dask_and_in_memory(lm, formula, frame, env=env)
    assert_columns_close(actual.coef(), expected.coef())
    assert_columns_close(anova(actual).iloc[:, :3], anova(expected).iloc[:, :3])
    assert_columns_close(actual.predict(frame[:5]), expected.predict(frame[:5]))


def test_categories_that_differ_between_blocks(frame):
    table = partition_frame(frame, (100, 335)).astype({"g": "category"})
    assert_columns_close(
        lm("y ~ g", table).coef(), lm("y ~ g", frame.astype({"g": "category"})).coef()
    )
    known = frame.astype({"g": pd.CategoricalDtype(["d", "none", "b", "a", "C"])})
    assert_dask_matches_memory(lm, "y ~ g", known)
    assert_dask_matches_memory(glmnet, "y ~ g", known)


def test_time_unit_is_shared_by_all_blocks(frame):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(400), "D")
    assert_dask_matches_memory(lm, "y ~ t", frame.assign(t=days), subset="t > '2020-02-01'")
    with_time_of_day = frame.assign(t=days)
    with_time_of_day.loc[350, "t"] += pd.Timedelta(hours=1)
    assert_dask_matches_memory(lm, "y ~ t", with_time_of_day)
    with pytest.raises(ValueError, match="depends on all the rows"):
        lm("y ~ a", partition_frame(with_time_of_day), weights="as.numeric(t)")


def test_row_arguments_of_every_kind(frame):
    table, mask = partition_frame(frame), frame.c > -1
    expected = cv_glmnet(
        NUMERIC_FORMULA, data=frame, weights="w", offset="z", subset=mask, foldid=frame.fold
    ).cvm
    for rows in [
        {"weights": table.w, "offset": table.z, "subset": table.c > -1, "foldid": table.fold},
        {"weights": frame.w, "offset": frame.z, "subset": mask, "foldid": frame.fold},
        {"weights": "w", "offset": "z", "subset": np.flatnonzero(mask), "foldid": "fold"},
    ]:
        assert_columns_close(cv_glmnet(NUMERIC_FORMULA, data=table, **rows).cvm, expected)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (regsubsets, {"intercept": False, "method": "forward"}),
        (cv_regsubsets, {"intercept": False, "nfolds": 4}),
        (cv_glmnet, {"relax": True, "alpha": 0.5, "nfolds": 4}),
        (cv_glmnet, {"intercept": False, "standardize": False, "alignment": "fraction"}),
        (pcr, {"scale": True, "segments": 4, "segment_type": "consecutive"}),
        (pcr, {"scale": [1, 2, 3, 4], "length_seg": 50}),
        (plsr, {"center": False, "method": "simpls", "segment_type": "interleaved"}),
        (plsr, {"method": "oscorespls", "segments": [range(150), range(150, 400)]}),
    ],
)
def test_options_match_in_memory_fit(function, arguments, frame):
    assert_dask_matches_memory(function, NUMERIC_FORMULA, frame, **arguments)


def test_several_responses(frame):
    formula = "cbind(y, z) ~ a + b + c + g"
    actual, expected = fit_dask_and_in_memory(lm, formula, frame, weights="w")
    assert_columns_close(actual.coef(), expected.coef())
    assert_columns_close(actual.deviance, expected.deviance)
    assert_columns_close(
        *(cv.cvm for cv in fit_dask_and_in_memory(cv_glmnet, formula, frame, family="mgaussian"))
    )
    actual, expected = fit_dask_and_in_memory(plsr, formula, frame, jackknife=True, **CV_ARGUMENTS)
    assert_columns_close(actual.validation.PRESS, expected.validation.PRESS)
    assert_columns_close(jack_test(actual).sd, jack_test(expected).sd)


@pytest.mark.parametrize("formula", [NUMERIC_FORMULA, MIXED_FORMULA])
def test_blocks_with_several_batches(formula, frame, monkeypatch):
    monkeypatch.setattr("pyrstats.dask.reduction._BATCH_ENTRIES", 100)
    assert_dask_matches_memory(pcr, formula, frame)
    assert_dask_matches_memory(cv_regsubsets, formula, frame, weights="w")


def test_tables_that_dask_has_filtered_sorted_or_read_from_text(frame, tmp_path):
    dd.from_pandas(frame, npartitions=4).to_parquet(tmp_path / "parquet")
    frame.to_csv(tmp_path / "table.csv", index=False)
    parquet_table = dd.read_parquet(tmp_path / "parquet")
    for table in [
        parquet_table[parquet_table.z > 0],
        dd.read_parquet(tmp_path / "parquet", filters=[("z", ">", 0)]),
        parquet_table.set_index("z"),
        dd.read_csv(tmp_path / "table.csv", blocksize=10_000),
    ]:
        fits = []
        for data in (table, table.compute()):
            set_seed(2)
            fits.append(cv_glmnet(NUMERIC_FORMULA, data=data, weights=data.w))
        assert_same_fit(cv_glmnet, *fits)


def test_more_columns_than_rows(frame):
    actual, expected = fit_dask_and_in_memory(lm, NUMERIC_FORMULA, frame[:4], boundaries=(1, 3))
    assert_columns_close(actual.coef(), expected.coef())


def test_numeric_parquet_is_read_once(frame, tmp_path):
    dd.from_pandas(frame, npartitions=8).to_parquet(tmp_path)
    reads = []

    def record_read(block):
        reads.append(len(block))
        return block

    table = dd.read_parquet(tmp_path)
    table = table.assign(y=table.y.map_partitions(record_read, meta=("y", float)))
    with dask.config.set(scheduler="sync"):
        set_seed(1)
        actual = cv_glmnet(NUMERIC_FORMULA, data=table)
    assert sum(reads) == 400 + 50  # The first block is also read to validate the call.
    set_seed(1)
    assert_columns_close(actual.cvm, cv_glmnet(NUMERIC_FORMULA, data=frame).cvm)
