"""The profile log-likelihood of a power transformation of the response (Box and Cox 1964)."""

import numpy as np
lazy from scipy import interpolate

from pyrstats.linalg.least_squares import LeastSquaresSolution
from pyrstats.runtime import limit_blas

_BLOCK_SIZE = 2**22


@limit_blas
def compute_profile(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    solution: LeastSquaresSolution,
    powers: np.ndarray,
    eps: float,
) -> np.ndarray:
    """Return -n/2 log(RSS) at each of `powers`, for `y` divided by its geometric mean.

    `solution` is the fit on `x`, which includes any intercept. `weights` must be positive.
    """
    log_y, root_weights = np.log(y), np.sqrt(weights)
    log_y -= log_y.mean()
    basis = x @ solution.inverse
    basis *= root_weights[:, None]
    rss = []
    for block in np.array_split(powers, min(len(powers), len(powers) * len(y) // _BLOCK_SIZE + 1)):
        residuals = np.array([transform_response(log_y, power, eps) for power in block])
        residuals *= root_weights
        residuals -= residuals @ basis @ basis.T
        rss.append(np.einsum("ij,ij->i", residuals, residuals))
    return -len(y) / 2 * np.log(np.concatenate(rss))


def transform_response(log_y: np.ndarray, power: float, eps: float) -> np.ndarray:
    """Return (y^power - 1) / power, by four terms of its Taylor series within `eps` of 0."""
    exponent = power * log_y
    if abs(power) > eps:
        return np.expm1(exponent) / power
    return log_y * np.polyval([1 / 24, 1 / 6, 1 / 2, 1], exponent)


def interpolate_spline(x: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Evaluate the spline of Forsythe, Malcolm and Moler (1977) at `count` equidistant points.

    At each end, its third derivative is that of the cubic through the four nearest points.
    """
    x, indices = np.unique(x, return_index=True)
    y, grid = y[indices], np.linspace(x[0], x[-1], count)
    if len(x) <= 4:
        return grid, np.polyval(np.polyfit(x, y, len(x) - 1), grid)
    ends = [[(3, 6 * np.polyfit(x[i] - x[i][0], y[i], 3)[0])] for i in (slice(4), slice(-4, None))]
    return grid, interpolate.make_interp_spline(x, y, bc_type=tuple(ends))(grid)
