"""The Shapiro-Wilk test, by the approximations of Royston (1995), AS R94."""

import numpy as np
from numpy.polynomial.polynomial import polyval
lazy from scipy import special

from pyrstats.hypothesis_tests.htest import Htest, get_data_name
from pyrstats.hypothesis_tests.samples import Samples, read_sample
from pyrstats.runtime import limit_blas
from pyrstats.typing import VectorLike

# Polynomials in 1 / sqrt(n) that correct the largest and the second largest coefficient.
_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


@limit_blas
def shapiro_test(x: VectorLike) -> Htest:
    """Test a sample for normality, like R's shapiro.test.

    Parameters
    ----------
    x : array-like
        From 3 to 5000 numbers, not counting NAs, which are dropped.

    Returns
    -------
    Htest
        The test.

    Examples
    --------
    >>> from pyrstats import datasets, shapiro_test
    >>> round(shapiro_test(datasets.load("Credit")["Age"]).statistic.item(), 2)
    0.97
    """
    values = np.sort(read_sample("x", x))
    if not 3 <= len(values) <= 5000:
        raise ValueError(f"sample size of x must be between 3 and 5000; got {len(values)}")
    Samples(values, None, "x").reject_infinite()
    if values[0] == values[-1]:
        raise ValueError("all 'x' values are identical")
    values = (values - values.mean()) / np.ptp(values)
    statistic = min(
        float((_compute_coefficients(len(values)) @ values) ** 2 / (values @ values)), 1.0
    )
    p_value = _compute_p_value(statistic, len(values))
    return Htest("Shapiro-Wilk normality test", get_data_name(x, "x"), p_value, {"W": statistic})


def _compute_coefficients(size: int) -> np.ndarray:
    """Return the weights of the order statistics, which have norm 1."""
    scores = special.ndtri((np.arange(1, size + 1) - 0.375) / (size + 0.25))
    scores /= np.linalg.norm(scores)
    if size == 3:
        return scores
    corrected_count = 2 if size > 5 else 1
    corrections = [polyval(size**-0.5, polynomial) for polynomial in _CORRECTIONS[:corrected_count]]
    lowest, inner = scores[:corrected_count] - corrections, scores[corrected_count:-corrected_count]
    inner = inner * np.sqrt((1 - 2 * lowest @ lowest) / (inner @ inner))
    return np.concatenate([lowest, inner, -lowest[::-1]])


def _compute_p_value(statistic: float, size: int) -> float:
    if size == 3:
        return max(float(6 / np.pi * np.arcsin(np.sqrt(statistic)) - 2), 0.0)
    with np.errstate(divide="ignore"):
        transformed = np.log1p(-statistic)
    if size <= 11:
        transformed = -np.log(0.459 * size - 2.273 - transformed)
        mean = polyval(size, (0.544, -0.39978, 0.025054, -0.0006714))
        log_sd = polyval(size, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(np.log(size), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(np.log(size), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - transformed) / np.exp(log_sd)))
