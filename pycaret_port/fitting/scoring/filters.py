"""Univariate importance for a numeric outcome. An integer `x` contains factor codes."""

import numpy as np

from pycaret_port.fitting.scoring.measures import compute_squared_correlation
from pyrstats.runtime import limit_blas

# caret smooths only variables with this fraction of distinct values; others get a linear fit.
_MIN_DISTINCT_FRACTION = 0.2
# The defaults of R's loess.
_SPAN, _CELL, _MARGIN = 0.75, 0.2, 0.005


def compute_t_statistic(x: np.ndarray, y: np.ndarray) -> float:
    """Return the absolute t value of the slope, or for a factor the square root of F."""
    r_squared = _compute_linear_r_squared(x, y)
    slopes = len(np.unique(x)) - 1 if _is_factor(x) else 1
    with np.errstate(all="ignore"):
        return float(np.sqrt(r_squared / slopes * (len(y) - slopes - 1) / (1 - r_squared)))


def _is_factor(x: np.ndarray) -> bool:
    return x.dtype.kind == "i"


def _compute_linear_r_squared(x: np.ndarray, y: np.ndarray) -> np.float64:
    if _is_factor(x):
        x = np.bincount(x, y)[x] / np.bincount(x)[x]
    return compute_squared_correlation(x[None], y)[0]


def compute_loess_r_squared(x: np.ndarray, y: np.ndarray) -> float:
    """Return the R squared of a loess curve, or of a linear model if loess cannot be fitted."""
    if _is_factor(x):
        return float(_compute_linear_r_squared(x, y))
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order] - y.mean()
    is_smoothable = 1 + np.count_nonzero(np.diff(x)) >= _MIN_DISTINCT_FRACTION * len(x)
    curve = fit_loess(x, y) if is_smoothable else None
    if curve is None:
        return float(_compute_linear_r_squared(x, y))
    return max(float(1 - np.square(y - curve).sum() / np.square(y).sum()), 0.0)


def fit_loess(x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Smooth `y` on sorted `x`: local quadratics at k-d tree vertices, joined by cubics.

    Cleveland and Grosse (1991), Computational methods for local regression.
    """
    margin = _MARGIN * (x[-1] - x[0])
    bounds = (x[0] - margin, x[-1] + margin)
    vertices = np.unique([*bounds, *_find_cuts(x, 0, len(x), bounds)])
    fits = [_fit_local_quadratic(x, y, vertex) for vertex in vertices]
    if any(fit is None for fit in fits):
        return None
    values, slopes = np.array(fits).T
    cell = np.searchsorted(vertices[1:-1], x)
    cell_width = np.diff(vertices)[cell]
    fraction = (x - vertices[cell]) / cell_width
    left = values[cell] * (1 + 2 * fraction) + slopes[cell] * cell_width * fraction
    right = values[cell + 1] * (3 - 2 * fraction) + slopes[cell + 1] * cell_width * (fraction - 1)
    return left * (1 - fraction) ** 2 + right * fraction**2


def _find_cuts(x: np.ndarray, start: int, stop: int, bounds: tuple[float, float]) -> list[float]:
    """Bisect `x[start:stop]` recursively, moving each cut to the nearest end of a run of ties."""
    if stop - start <= max(int(len(x) * _SPAN * _CELL), 1):
        return []
    middle = (start + stop - 1) // 2
    breaks = start + np.flatnonzero(np.diff(x[start:stop]))
    last = breaks[np.abs(breaks - middle - 0.25).argmin()] if len(breaks) else middle
    if (cut := x[last]) in bounds:
        return []
    lower_cuts = _find_cuts(x, start, last + 1, (bounds[0], cut))
    return [*lower_cuts, cut, *_find_cuts(x, last + 1, stop, (cut, bounds[1]))]


@limit_blas
def _fit_local_quadratic(x: np.ndarray, y: np.ndarray, center: float) -> tuple[float, float] | None:
    """Return the value and slope at `center` of a quadratic with tricube weights."""
    distances, neighbor_count = np.abs(x - center), max(int(len(x) * _SPAN), 1)
    radius = np.partition(distances, neighbor_count - 1)[neighbor_count - 1]
    is_neighbor = distances < radius
    if not is_neighbor.any():
        return None
    offsets = (x[is_neighbor] - center) / radius
    root_weights = 1 - np.abs(offsets) * offsets * offsets
    root_weights *= np.sqrt(root_weights)
    columns = np.array([root_weights, root_weights * offsets, root_weights * offsets * offsets])
    norms = np.linalg.norm(columns, axis=1)
    norms[norms == 0] = 1
    value, slope, _ = np.linalg.lstsq(columns.T / norms, root_weights * y[is_neighbor])[0] / norms
    return value, slope / radius
