"""Ranks, and the null distributions of rank statistics without ties."""

import functools
import itertools
import math

import numpy as np
from numpy.polynomial.polynomial import polyval
lazy from scipy import special

_MAX_ENUMERATED_SIZE = 9


def compute_ranks(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the average ranks from 1, and the count of each distinct value as a float."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[codes], counts.astype(float)


def sum_tails(probabilities: np.ndarray, statistic: float) -> tuple[float, float]:
    """Return P(X <= statistic) and P(X >= statistic) from the `probabilities` of 0, 1, ..."""
    index = round(statistic)
    complement_index = len(probabilities) - 1 - index
    lower = _sum_lower_tail(probabilities, index)
    return lower, _sum_lower_tail(probabilities[::-1], complement_index)


def _sum_lower_tail(probabilities: np.ndarray, index: int) -> float:
    """Return P(X <= index), from the shorter of the two sums."""
    if 2 * index < len(probabilities):
        return float(probabilities[: index + 1].cumsum()[-1])
    return 1 - float(np.r_[0, probabilities[:index:-1]].cumsum()[-1])


def compute_normal_tails(
    deviation: float, variance: float, correction: float = 0.0
) -> tuple[float, float]:
    """Return both normal tails at `deviation`, each widened by the continuity `correction`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = special.ndtr(
            np.array([correction + deviation, correction - deviation]) / np.sqrt(variance)
        )
    return lower, upper


def compute_signed_rank_pmf(size: int) -> np.ndarray:
    """Return the distribution of the sum of a random subset of 1, ..., `size`."""
    probabilities = np.zeros(size * (size + 1) // 2 + 1)
    probabilities[0] = 1
    for rank in range(1, size + 1):
        probabilities[rank:] = probabilities[rank:] + probabilities[:-rank]
        probabilities /= 2
    # This factor is 1 up to rounding error. It makes ties such as 0.15625 print as in R.
    return probabilities * (math.ldexp(math.exp(-size * math.log(2)), size) if size < 50 else 1)


def compute_rank_sum_pmf(x_size: int, y_size: int) -> np.ndarray:
    """Return the distribution of Mann and Whitney's U, from the Gaussian binomial coefficient."""
    min_size, max_size = sorted((x_size, y_size))
    # Python integers, because the subtraction would cancel in floating point.
    counts = np.zeros(x_size * y_size + 1, dtype=object)
    counts[0] = 1
    for step in range(1, min_size + 1):
        counts[max_size + step :] = counts[max_size + step :] - counts[: -max_size - step]
        for start in range(step):
            counts[start::step] = np.cumsum(counts[start::step])
    return (counts / counts.sum()).astype(float)


def compute_kendall_pmf(size: int) -> np.ndarray:
    """Return the distribution of the number of concordant pairs among `size` observations."""
    uniforms = (np.full(count, 1 / count) for count in range(1, size + 1))
    return functools.reduce(np.convolve, uniforms)


def compute_spearman_tails(statistic: float, size: int) -> tuple[float, float]:
    """Return P(S <= statistic) and P(S >= statistic) for the sum of squared rank differences."""
    if size <= _MAX_ENUMERATED_SIZE:
        return sum_tails(_enumerate_spearman_pmf(size), statistic)
    # S is symmetric about half its maximum.
    reflected = (size**3 - size) / 3 - statistic
    return _expand_spearman_tail(reflected, size), _expand_spearman_tail(statistic, size)


@functools.cache
def _enumerate_spearman_pmf(size: int) -> np.ndarray:
    ranks = itertools.chain.from_iterable(itertools.permutations(range(size)))
    differences = np.fromiter(ranks, np.int8).reshape(-1, size) - np.arange(size, dtype=np.int8)
    return np.bincount(np.square(differences).sum(axis=1, dtype=np.intp)) / len(differences)


def _expand_spearman_tail(statistic: float, size: int) -> float:
    """Return P(S >= statistic) by the Edgeworth series of Best and Roberts (1975), AS 89."""
    if round(statistic) <= 0:
        return 1.0
    b = 1 / size
    z = (6 * (round(statistic) - 1) / (size**3 - size) - 1) * np.sqrt(size - 1)
    coefficients = [
        0.2274 + b * (0.2531 + 0.1745 * b),
        -0.0758 + b * (0.1033 + 0.3932 * b),
        -b * (0.0879 + 0.0151 * b),
        b * (0.0072 - 0.0831 * b),
        0.0131 * b**2,
        -0.00046 * b**2,
    ]
    correction = z * b * polyval(z**2, coefficients) * np.exp(-(z**2) / 2)
    return float(np.clip(special.ndtr(-z) + correction, 0, 1))
