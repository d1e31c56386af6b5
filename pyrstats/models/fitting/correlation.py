"""Correlation and covariance matrices, with R's treatment of missing values."""

from typing import Any

import numpy as np
import pandas as pd

from pyrstats.linalg import compute_moments
from pyrstats.runtime import thread_budget, warn


def _combine_columns(
    x: np.ndarray, y: np.ndarray | None, use: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of `x` and `y` on the rows that `use` retains, and their NA mask."""
    columns = x if y is None else np.hstack([x, y])
    with np.errstate(over="ignore", invalid="ignore"):
        missing = (
            np.isnan(columns) if np.isnan(columns.sum()) else np.zeros((0, columns.shape[1]), bool)
        )
    if missing.any() and use == "all.obs":
        raise ValueError('the data has NAs, which use="all.obs" forbids')
    if missing.any() and use in ("complete.obs", "na.or.complete"):
        columns, missing = columns[~missing.any(axis=1)], missing[:0]
        if not len(columns) and use == "complete.obs":
            raise ValueError('use="complete.obs" requires at least one row without NAs')
    return columns, missing


def compute_correlations(x: np.ndarray, y: np.ndarray | None, use: str, method: Any) -> np.ndarray:
    """Correlate the columns of `x` with those of `y`, or with each other if `y` is None."""
    if y is None and method == "pearson" and (values := _correlate_from_moments(x)) is not None:
        return values
    columns, missing = _combine_columns(x, y, use)
    split = None if y is None else x.shape[1]
    if method == "kendall" or (missing.any() and use == "pairwise.complete.obs"):
        values = (
            pd.DataFrame(columns).corr(method, min_periods=2).to_numpy(copy=True)[:split, split:]
        )
    else:
        values = _compute_pearson(
            pd.DataFrame(columns).rank().to_numpy() if method == "spearman" else columns, split
        )
    has_missing = missing.sum(axis=0) > 0
    if (
        np.isnan(values[np.ix_(~has_missing[:split], ~has_missing[split:])]).any()
        and len(columns) > 1
    ):
        warn("the standard deviation is zero, or a value is infinite")
    if use != "pairwise.complete.obs":
        values[has_missing[:split]] = values[:, has_missing[split:]] = np.nan
        if y is None and len(columns) > 1:
            np.fill_diagonal(values, 1)
    return values


def _correlate_from_moments(x: np.ndarray) -> np.ndarray | None:
    """Return Pearson's correlations, or None for NAs, constant columns and extreme scales."""
    cross_products = compute_moments(x).cross_products
    norms = np.sqrt(cross_products.diagonal())
    if not 1e-140 < norms.min() <= norms.max() < 1e140:
        return None
    values = (cross_products / norms / norms[:, None]).clip(-1, 1)
    values.flat[:: len(values) + 1] = 1
    return values


def _compute_pearson(columns: np.ndarray, split: int | None) -> np.ndarray:
    """Correlate `columns[:, :split]` with `columns[:, split:]`, or all pairs if `split` is None."""
    with thread_budget(), np.errstate(all="ignore"):
        if split is None and (values := _correlate_from_moments(columns)) is not None:
            return values
        normalized = columns - columns[:1]
        normalized -= normalized.sum(axis=0) / len(normalized)
        normalized /= np.abs(normalized).max(axis=0, initial=0)
        normalized /= np.sqrt(np.einsum("ij,ij->j", normalized, normalized))
        values = (normalized[:, :split].T @ normalized[:, split:]).clip(-1, 1)
    return values if len(columns) else values * np.nan


def compute_covariances(x: np.ndarray, y: np.ndarray | None, use: str, method: str) -> np.ndarray:
    """Return the covariances of the columns of `x` with those of `y`, or with each other."""
    is_pairwise = use == "pairwise.complete.obs"
    if is_pairwise and method != "pearson":
        raise ValueError(f'use="{use}" requires method="pearson"; got method="{method}"')
    columns, missing = _combine_columns(x, y, use)
    split = None if y is None else x.shape[1]
    has_missing = missing.sum(axis=0) > 0
    with thread_budget(), np.errstate(all="ignore"):
        if len(columns) < 2:
            return np.full((columns.shape[1],) * 2, np.nan)[:split, split:]
        if is_pairwise and has_missing.any():
            return pd.DataFrame(columns).cov(min_periods=2).to_numpy(copy=True)[:split, split:]
        if method == "kendall":
            values = _sum_sign_products(columns)[:split, split:]
        else:
            columns = pd.DataFrame(columns).rank().to_numpy() if method == "spearman" else columns
            values = _compute_cross_products(columns, split) / (len(columns) - 1)
    values[has_missing[:split]] = values[:, has_missing[split:]] = np.nan
    return values


def _compute_cross_products(columns: np.ndarray, split: int | None) -> np.ndarray:
    """Return the centered cross-products of `columns[:, :split]` and `columns[:, split:]`."""
    if split is None and np.isfinite(values := compute_moments(columns).cross_products).all():
        return values
    centered = columns - columns[:1]
    centered -= centered.mean(axis=0)
    return centered[:, :split].T @ centered[:, split:]


def _sum_sign_products(columns: np.ndarray) -> np.ndarray:
    """Return Kendall's covariances: tau-b, rescaled by each column's count of untied pairs."""
    ranks = pd.DataFrame(columns).rank()
    tied_counts = [(ranks[name].value_counts() ** 2).sum() for name in ranks]
    norms = np.sqrt(float(len(ranks)) ** 2 - np.array(tied_counts))
    return np.rint(np.nan_to_num(ranks.corr("kendall").to_numpy()) * np.outer(norms, norms))
