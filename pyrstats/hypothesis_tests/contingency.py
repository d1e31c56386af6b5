"""Pearson's chi-squared tests of independence and of given probabilities."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from pyrstats.formatting import format_number
from pyrstats.formatting.frames import format_labels
from pyrstats.hypothesis_tests import random_tables
from pyrstats.hypothesis_tests.htest import Htest, get_data_name
from pyrstats.hypothesis_tests.samples import join_data_names, read_factor
from pyrstats.rng.weighted import sample_weighted
from pyrstats.runtime import warn
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    get_shared_index,
    reject_dask,
    validate_bool,
    validate_integer,
)


def chisq_test(
    x: MatrixLike | Mapping[Any, float],
    y: VectorLike | None = None,
    correct: bool = True,
    p: VectorLike | None = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
) -> Htest:
    """Test counts for independence or for given probabilities, like R's chisq.test.

    Parameters
    ----------
    x : array-like
        A table of counts, such as that of pandas.crosstab; a vector of counts; or a factor.
    y : array-like, optional
        A factor to tabulate against the factor x. Pairs with an NA are dropped.
    correct : bool, default True
        Whether a 2 x 2 table gets Yates' continuity correction.
    p : array-like, optional
        The probabilities for a vector of counts. By default they are equal.
    rescale_p : bool, default False
        Whether to divide p by its sum.
    simulate_p_value : bool, default False
        Whether to simulate the p-value, with R's random stream.
    B : int, default 2000
        The number of simulated replicates.

    Returns
    -------
    Htest
        The test, with the tables observed, expected, residuals and stdres.

    Examples
    --------
    >>> from pyrstats import chisq_test
    >>> round(chisq_test([[12, 7], [5, 7]]).p_value, 4)
    0.4233
    """
    correct, rescale_p = validate_bool("correct", correct), validate_bool("rescale_p", rescale_p)
    is_simulated = validate_bool("simulate_p_value", simulate_p_value)
    replicates = validate_integer("B", B, minimum=1)
    x = pd.Series(x) if isinstance(x, Mapping) else x
    observed, labels = _read_counts(x) if y is None else _tabulate_factors(x, y)
    total, correction = observed.sum(), 0.0
    if observed.ndim == 1:
        get_shared_index(x=x, p=p)
        method = "Chi-squared test for given probabilities"
        probabilities = _validate_probabilities(p, len(observed), rescale_p)
        expected = total * probabilities
        variances = expected * (1 - probabilities)
    else:
        if p is not None or rescale_p:
            raise ValueError("p= and rescale_p= require x to be a vector of counts, and no y")
        method, row_totals, column_totals = (
            "Pearson's Chi-squared test",
            observed.sum(1),
            observed.sum(0),
        )
        expected = np.outer(row_totals, column_totals) / total
        variances = expected * np.outer(1 - row_totals / total, 1 - column_totals / total)
        if correct and observed.shape == (2, 2) and not is_simulated:
            correction = min(0.5, np.abs(observed - expected).min())
            method += " with Yates' continuity correction" * bool(correction)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = float(((np.abs(observed - expected) - correction) ** 2 / expected).sum())
        residuals, stdres = (observed - expected) / np.sqrt([expected, variances])
    if is_simulated:
        method += (
            f" with simulated p-value\n\t (based on {format_number(float(replicates))} replicates)"
        )
        df, p_value = np.nan, _simulate_p_value(observed, expected, statistic, replicates)
    else:
        df = float(np.prod(np.subtract(observed.shape, 1)))
        p_value = float(special.chdtrc(df, statistic))
        if (expected < 5).any():
            warn("Chi-squared approximation may be incorrect")
    return Htest(
        method,
        get_data_name(x, "x") if y is None else join_data_names(x=x, y=y),
        p_value,
        {"X-squared": statistic},
        {"df": df},
        cells={
            "observed": observed,
            "expected": expected,
            "residuals": residuals,
            "stdres": stdres,
        },
        cell_labels=labels,
    )


def _read_counts(x: Any) -> tuple[np.ndarray, list[list[str] | None]]:
    """Return the counts of `x` and the labels of each axis. One row or column is a vector."""
    reject_dask("x", x)
    shape = np.shape(x)
    if len(shape) not in (1, 2) or np.prod(shape) < 2:
        raise ValueError(f"x must be a vector or matrix of at least 2 counts; got shape {shape}")
    counts = as_float_vector("x", np.ravel(x)).reshape(shape)
    if counts.min() < 0 or not counts.any():
        raise ValueError("all entries of x must be nonnegative, and at least one must be positive")
    labels = [
        None if isinstance(axis, pd.RangeIndex | None) else format_labels(axis)
        for axis in getattr(x, "axes", [None] * len(shape))
    ]
    return counts.squeeze(), [axis for axis, size in zip(labels, shape, strict=True) if size > 1]


def _tabulate_factors(x: Any, y: Any) -> tuple[np.ndarray, list[list[str] | None]]:
    get_shared_index(x=x, y=y)
    if np.ndim(x) > 1 and np.shape(x)[1] > 1:
        raise ValueError("y= requires x to be a vector, not a table")
    rows, columns = read_factor("x", x), read_factor("y", y)
    if len(rows.values) != len(columns.values):
        raise ValueError(f"y has {len(columns.values)} values, but x has {len(rows.values)}")
    is_complete = (rows.values >= 0) & (columns.values >= 0)
    rows, columns = (
        replace(factor, values=factor.values[is_complete]).drop_unused_levels()
        for factor in (rows, columns)
    )
    shape = len(rows.levels), len(columns.levels)
    if min(shape) < 2:
        raise ValueError(f"x and y must have at least 2 levels; got {shape[0]} and {shape[1]}")
    cells = np.ravel_multi_index((rows.values, columns.values), shape)
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    return counts.astype(float), [rows.levels, columns.levels]


def _validate_probabilities(p: Any, size: int, rescale_p: bool) -> np.ndarray:
    if p is None:
        return np.full(size, 1 / size)
    probabilities = as_float_vector("p", p, size)
    total = probabilities.sum()
    if probabilities.min() < 0 or not total:
        raise ValueError("probabilities p must be non-negative, and not all 0")
    if not rescale_p and abs(total - 1) > np.sqrt(np.finfo(float).eps):
        raise ValueError(f"probabilities p must sum to 1, unless rescale_p=True; got {total:g}")
    return probabilities / total if rescale_p else probabilities


def _simulate_p_value(
    observed: np.ndarray, expected: np.ndarray, statistic: float, replicates: int
) -> float:
    if (observed % 1).any() or not expected.all():
        raise ValueError(
            "simulate_p_value=True requires integer counts and positive expected counts"
        )
    total, cell_count = int(observed.sum()), observed.size

    def draw_statistics(count: int) -> np.ndarray:
        if observed.ndim == 2:
            tables = random_tables.draw_tables(count, observed.sum(1), observed.sum(0))
        else:
            cells = sample_weighted(expected, count * total, True).reshape(count, total)
            cells = cells + cell_count * np.arange(count)[:, None]
            tables = np.bincount(cells.ravel(), minlength=count * cell_count)
        return ((tables.reshape(count, -1) - expected.ravel()) ** 2 / expected.ravel()).sum(axis=1)

    size = cell_count if observed.ndim == 2 else total
    return random_tables.simulate_p_value(draw_statistics, statistic, replicates, size)
