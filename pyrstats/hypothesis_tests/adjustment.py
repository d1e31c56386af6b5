"""Adjustment of p-values for multiple comparisons."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from pyrstats.results import make_named_vector
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, validate_choice, validate_integer

_METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")


def p_adjust(
    p: VectorLike | Mapping[Any, float], method: str = "holm", n: int | None = None
) -> np.ndarray | pd.Series:
    """Adjust p-values for multiple comparisons, like R's p.adjust.

    Parameters
    ----------
    p : array-like or mapping
        The p-values. NAs stay NA.
    method : {"holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"}
        The correction. "BH" (or "fdr") and "BY" control the false discovery rate, and the others
        the family-wise error rate.
    n : int, optional
        The number of comparisons. By default, that of the p-values that are not NA.

    Returns
    -------
    ndarray or Series
        The adjusted p-values; a Series with the same labels if `p` has labels.

    Examples
    --------
    >>> from pyrstats import p_adjust
    >>> p_adjust([0.01, 0.02, 0.04], "BH")
    array([0.03, 0.03, 0.04])
    """
    method = validate_choice("method", method, _METHODS)
    p = pd.Series(p) if isinstance(p, Mapping) else p
    values = as_float_vector("p", p, finite=False)
    if (is_invalid := (values < 0) | (values > 1)).any():
        raise ValueError(f"p must be from 0 to 1; got {values[is_invalid][0]:g}")
    indices = np.flatnonzero(~np.isnan(values))
    n = len(indices) if n is None else validate_integer("n", n, minimum=len(indices))
    if method == "bonferroni":
        values = np.minimum(n * values, 1)
    elif method != "none" and len(indices):
        indices = indices[np.argsort(values[indices])]
        values[indices] = np.minimum(_adjust_sorted(values[indices], method, n), 1)
    return make_named_vector(values, p.index, p.name) if isinstance(p, pd.Series) else values


def _adjust_sorted(p: np.ndarray, method: str, n: int) -> np.ndarray:
    ranks = np.arange(1, len(p) + 1)
    if method == "hommel":
        return _adjust_hommel(np.r_[p, np.ones(n - len(p))])[: len(p)]
    if method == "holm":
        return np.maximum.accumulate((n + 1 - ranks) * p)
    factors = n + 1 - ranks if method == "hochberg" else n / ranks
    if method == "BY":
        factors = factors * (special.digamma(n + 1) + np.euler_gamma)  # The harmonic number.
    return np.minimum.accumulate((factors * p)[::-1])[::-1]


def _adjust_hommel(p: np.ndarray) -> np.ndarray:
    """Adjust the sorted `p` in O(n log n), after Meijer, Krebs and Goeman (2019)."""
    sizes = np.arange(1, len(p) + 1)
    simes = sizes * _find_min_slopes(p.tolist())
    # Element k is the least level at which Simes' test rejects all sets of more than k hypotheses.
    levels = np.r_[np.maximum.accumulate(simes[::-1])[::-1], 0]
    # The least k with k * p >= levels[k].
    size = np.searchsorted(-levels[1:] / sizes, -p) + 1
    return np.minimum(size * p, levels[size - 1])


def _find_min_slopes(p: list[float]) -> np.ndarray:
    """Return min(q[j] / (j + 1)) over the k largest p-values q, for k = 1, ..., n.

    That is the slope of the tangent from (n - k - 1, 0) to the lower convex hull of (i, p[i]).
    """
    hull: list[int] = []
    slopes, tangent = [], 0
    for index in reversed(range(len(p))):
        while len(hull) > 1 and (p[hull[-1]] - p[index]) * (hull[-2] - index) >= (
            p[hull[-2]] - p[index]
        ) * (hull[-1] - index):
            hull.pop()
        hull.append(index)
        tangent = min(tangent, len(hull) - 1)
        slope = p[hull[tangent]] / (hull[tangent] - index + 1)
        # The tangent point only moves toward smaller indices.
        while tangent + 1 < len(hull):
            next_slope = p[hull[tangent + 1]] / (hull[tangent + 1] - index + 1)
            if next_slope > slope:
                break
            tangent, slope = tangent + 1, next_slope
        slopes.append(slope)
    return np.array(slopes)
