"""Exponential and Poisson draws: algorithms SA (1972) and PD (1982) of Ahrens and Dieter."""

import itertools
import math
from typing import Any

import numpy as np

from pyrstats.rng.distributions import recycle_parameter, resolve_draw_count
from pyrstats.rng.normal import NORMAL_HELPERS, convert_to_normal
from pyrstats.rng.rejection import WordBuffer, draw_uniform, run_sampler
from pyrstats.typing import VectorLike

_LOG_2 = math.log(2)
# Partial sums of log(2)^k / k!, which tend to 1.
_PARTIAL_SUMS = (*itertools.accumulate(_LOG_2**k / math.factorial(k) for k in range(1, 16)), 1.0)
_MIN_REJECTION_MEAN = 10
_MAX_INVERSION_STEPS = 35


def rexp(n: VectorLike, rate: VectorLike = 1.0) -> np.ndarray:
    """Draw exponential random numbers, equal to R's after the same seed.

    Parameters
    ----------
    n : int or vector
        The number of draws. For a vector, its length.
    rate : float or vector, default 1
        The reciprocal of the mean, recycled to `n` values.

    Returns
    -------
    numpy.ndarray
        The `n` draws.

    Examples
    --------
    >>> from pyrstats import rexp, set_seed
    >>> set_seed(1)
    >>> rexp(3).round(4)
    array([0.7552, 1.1816, 0.1457])
    """
    rates = recycle_parameter("rate", rate, resolve_draw_count(n))
    if (rates <= 0).any():
        raise ValueError(f"rate must be positive; got {rates.min():g}")
    return run_sampler(_fill_exponentials, [_draw_exponential], rates)


def rpois(n: VectorLike, lambda_: VectorLike) -> np.ndarray:
    """Draw Poisson counts, equal to R's after the same seed.

    Parameters
    ----------
    n : int or vector
        The number of draws. For a vector, its length.
    lambda_ : float or vector
        The mean (R's `lambda`), recycled to `n` values.

    Returns
    -------
    numpy.ndarray
        The `n` counts.

    Examples
    --------
    >>> from pyrstats import rpois, set_seed
    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    means = recycle_parameter("lambda_", lambda_, resolve_draw_count(n))
    if (is_invalid := (means < 0) | (means > 1e9)).any():
        raise ValueError(f"lambda_ must be between 0 and 1e9; got {means[is_invalid][0]:g}")
    helpers = (
        _draw_by_inversion,
        _draw_by_rejection,
        _draw_exponential,
        _compute_poisson_pmf,
        _compute_normal_pmf,
        *NORMAL_HELPERS,
    )
    return run_sampler(_fill_poissons, helpers, means).astype(int)


def _fill_exponentials(buffer: WordBuffer, values: np.ndarray, rates: Any) -> None:
    for i in range(len(values)):
        values[i] = 1 / rates[i] * _draw_exponential(buffer)


def _fill_poissons(buffer: WordBuffer, values: np.ndarray, means: Any) -> None:
    mean, p_zero = 0.0, 1.0
    for i in range(len(values)):
        if means[i] != mean:
            mean, p_zero = means[i], math.exp(-means[i])
        if mean < _MIN_REJECTION_MEAN:
            values[i] = _draw_by_inversion(mean, p_zero, buffer)
        else:
            values[i] = _draw_by_rejection(mean, buffer)


def _draw_exponential(buffer: WordBuffer) -> float:
    offset, u = 0.0, 2 * draw_uniform(buffer)
    while u <= 1:
        offset, u = offset + _LOG_2, 2 * u
    u -= 1
    if u <= _LOG_2:
        return offset + u
    min_uniform, count = draw_uniform(buffer), 0
    while u > _PARTIAL_SUMS[count]:
        min_uniform, count = min(min_uniform, draw_uniform(buffer)), count + 1
    return offset + min_uniform * _LOG_2


def _draw_by_inversion(mean: float, p_zero: float, buffer: WordBuffer) -> int:
    """Draw by inversion. `p_zero` is the probability of a count of 0."""
    if mean == 0:
        return 0
    # With nested loops, the compiler would hoist all divisions out of the inner loop.
    u, count, probability, cumulative = draw_uniform(buffer), 0, p_zero, p_zero
    while u > cumulative:
        count += 1
        probability *= mean / count
        cumulative += probability
        if count > _MAX_INVERSION_STEPS:
            u, count, probability, cumulative = draw_uniform(buffer), 0, p_zero, p_zero
    return count


def _draw_by_rejection(mean: float, buffer: WordBuffer) -> int:
    """Propose the floor of a normal draw, and on rejection a double exponential draw."""
    sd = math.sqrt(mean)
    count = math.floor(mean + sd * convert_to_normal(draw_uniform(buffer), draw_uniform(buffer)))
    if count >= math.floor(mean - 1.1484):
        return count
    if count >= 0:
        u = draw_uniform(buffer)
        if 6 * mean**2 * u >= (mean - count) ** 3:
            return count
        if _compute_normal_pmf(count, mean) * (1 - u) <= _compute_poisson_pmf(count, mean):
            return count
    while True:
        distance, u = _draw_exponential(buffer), 2 * draw_uniform(buffer) - 1
        t = 1.8 + math.copysign(distance, u)
        if t > -0.6744:
            count = math.floor(mean + sd * t)
            pmf_difference = _compute_poisson_pmf(count, mean) - _compute_normal_pmf(count, mean)
            if 0.1069 / mean * abs(u) <= pmf_difference * math.exp(distance):
                return count


def _compute_poisson_pmf(count: int, mean: float) -> float:
    if count < 10:
        return math.exp(-mean) * mean**count / math.gamma(count + 1.0)
    stirling, deviation = 1 / (12 * count), mean - count
    exponent = count * math.log1p(deviation / count) - deviation - stirling + 4.8 * stirling**3
    return math.exp(exponent) / math.sqrt(2 * math.pi * count)


def _compute_normal_pmf(count: int, mean: float) -> float:
    """Approximate P(floor(Z) = count) by a series, where Z has mean and variance `mean`."""
    z_squared, c = (count + 0.5 - mean) ** 2 / mean, 1 / (24 * mean)
    series = 1 + c * (z_squared - 1) + 0.3 * c**2 * (z_squared**2 - 6 * z_squared + 3)
    series += 0.3 / 7 * c**3 * (z_squared**3 - 15 * z_squared**2 + 45 * z_squared - 15)
    return series * math.exp(-z_squared / 2) / math.sqrt(2 * math.pi * mean)
