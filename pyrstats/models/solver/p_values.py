"""Tail probabilities of tests. Invalid degrees of freedom or a negative statistic give NaN."""

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special


def compute_t_p_value(statistic: np.ndarray, df: float) -> np.ndarray:
    """Return P(|T| > |statistic|) for Student's t, or for the normal if `df` is infinite."""
    lower_quantile = -np.abs(statistic)
    return 2 * (special.ndtr(lower_quantile) if df == np.inf else special.stdtr(df, lower_quantile))


def compute_critical_value(level: float, df: float) -> float:
    """Return the half-width, in standard errors, of an interval with coverage `level`."""
    tail = (1 - level) / 2
    return -float(special.ndtri(tail) if df == np.inf else special.stdtrit(df, tail))


def compute_plotting_positions(count: int) -> np.ndarray:
    """Return the probabilities of `count` order statistics, as R's `ppoints` does."""
    offset = 3 / 8 if count <= 10 else 0.5
    return (np.arange(1, count + 1) - offset) / (count + 1 - 2 * offset)


def compute_chisq_p_value(statistic: ArrayLike, df: ArrayLike) -> np.ndarray:
    """Return P(chi-squared > statistic)."""
    statistic, df = np.asarray(statistic, dtype=float), np.asarray(df, dtype=float)
    return np.where((df > 0) & (statistic >= 0), special.chdtrc(df, statistic), np.nan)


def compute_f_p_value(statistic: ArrayLike, df: ArrayLike, residual_df: ArrayLike) -> np.ndarray:
    """Return P(F > statistic). Infinite `residual_df` means a known dispersion."""
    statistic, df = np.asarray(statistic, dtype=float), np.asarray(df, dtype=float)
    residual_df = np.asarray(residual_df, dtype=float)
    if np.all(residual_df == np.inf):
        return compute_chisq_p_value(statistic * df, df)
    is_defined = (df > 0) & (residual_df > 0) & (statistic >= 0)
    return np.where(is_defined, special.fdtrc(df, residual_df, statistic), np.nan)
