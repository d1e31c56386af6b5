"""The Durbin-Watson statistic and its null distribution (Durbin and Watson 1950, 1971)."""

import numpy as np
lazy from scipy import optimize, special

from pyrstats.runtime import limit_blas

_STEP = 0.025
_NODES = np.arange(_STEP / 2, 40, _STEP)


def compute_statistics(residuals: np.ndarray, max_lag: int) -> np.ndarray:
    """Return the statistics at lags 1 to `max_lag`. The last axis of `residuals` is time."""
    differences = (residuals[..., lag:] - residuals[..., :-lag] for lag in range(1, max_lag + 1))
    squares = [np.vecdot(difference, difference) for difference in differences]
    return np.array(squares) / np.vecdot(residuals, residuals)


@limit_blas
def compute_exact_tails(statistic: float, basis: np.ndarray) -> tuple[float, float]:
    """Return P(DW < statistic) and P(DW > statistic), for a design with the orthonormal `basis`."""
    complement = np.linalg.qr(basis, mode="complete").Q[:, basis.shape[1] :]
    differences = np.diff(complement, axis=0)
    coefficients = np.linalg.eigvalsh(differences.T @ differences) - statistic
    if coefficients.sum() > 0:
        lower = _compute_negative_probability(coefficients)
        return lower, 1 - lower
    upper = _compute_negative_probability(-coefficients)
    return 1 - upper, upper


def _compute_negative_probability(coefficients: np.ndarray) -> float:
    """Return P(Q < 0), where Q is the sum of `coefficients` times independent chi-squared(1).

    The moment generating function of -Q is inverted along the vertical line through the
    saddlepoint, so that small probabilities keep their relative accuracy.
    """
    if coefficients.min() >= 0:
        return 0.0
    scaled = coefficients / -coefficients.min()  # The first singularity is now at s = 1.

    def compute_log_integrand(s: np.ndarray) -> np.ndarray:
        return -np.log(1 + np.multiply.outer(s, scaled)).sum(axis=-1) / 2 - np.log(s)

    saddlepoint = optimize.minimize_scalar(compute_log_integrand, bounds=(0, 1)).x
    width = min(saddlepoint, 1 - saddlepoint)
    integrand = np.exp(compute_log_integrand(saddlepoint + 1j * width * np.sinh(_NODES))).real
    return float(integrand @ np.cosh(_NODES) * width * _STEP / np.pi)


@limit_blas
def compute_normal_tails(statistic: float, basis: np.ndarray) -> tuple[float, float]:
    """Approximate `compute_exact_tails` by the normal with the exact mean and variance."""
    row_count, rank = basis.shape
    df, differences = row_count - rank, np.diff(basis, axis=0)
    gram = differences.T @ differences
    second_differences = np.diff(differences, axis=0, prepend=0, append=0)
    trace = 2 * (row_count - 1) - gram.trace()
    square_trace = 2 * (3 * row_count - 4) - 2 * np.sum(second_differences**2) + np.sum(gram**2)
    variance = 2 * (square_trace - trace**2 / df) / (df * (df + 2))
    z = (statistic - trace / df) / np.sqrt(variance)
    return float(special.ndtr(z)), float(special.ndtr(-z))
