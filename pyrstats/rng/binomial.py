"""Binomial draws by the methods BINV and BTPE of Kachitvichyanukul and Schmeiser (1988)."""

import math
from typing import Any

import numpy as np

from pyrstats.rng.distributions import recycle_parameter, resolve_draw_count
from pyrstats.rng.rejection import WordBuffer, draw_uniform, run_sampler
from pyrstats.rng.stream import get_stream
from pyrstats.typing import VectorLike
from pyrstats.validation import get_shared_index

_MAX_SIZE = 2**31 - 2
_MIN_REJECTION_MEAN = 30
_MAX_INVERSION_STEPS = 110


def rbinom(n: VectorLike, size: VectorLike, prob: VectorLike) -> np.ndarray:
    """Draw binomial counts, equal to R's after the same seed.

    Parameters
    ----------
    n : int or vector
        The number of draws. For a vector, its length.
    size : int or vector
        The number of trials, recycled to `n` values.
    prob : float or vector
        The success probability of each trial, recycled to `n` values.

    Returns
    -------
    numpy.ndarray
        The `n` counts of successes.

    Examples
    --------
    >>> from pyrstats import rbinom, set_seed
    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    count = resolve_draw_count(n)
    get_shared_index(size=size, prob=prob)
    # Scalar parameters are validated and transformed once, not once per draw.
    is_scalar = np.size(size) == np.size(prob) == 1  # type: ignore[arg-type]
    parameter_count = min(count, 1) if is_scalar else count
    sizes = recycle_parameter("size", size, parameter_count)
    probabilities = recycle_parameter("prob", prob, parameter_count)
    if (is_invalid := (sizes < 0) | (sizes > _MAX_SIZE) | (np.floor(sizes) != sizes)).any():
        raise ValueError(
            f"size must be an integer from 0 to {_MAX_SIZE}; got {sizes[is_invalid][0]:g}"
        )
    if (is_invalid := (probabilities < 0) | (probabilities > 1)).any():
        raise ValueError(f"prob must be between 0 and 1; got {probabilities[is_invalid][0]:g}")
    min_probabilities = np.minimum(probabilities, 1 - probabilities)
    is_random = sizes * min_probabilities > 0
    random_rows = slice(None) if is_random.all() else np.broadcast_to(is_random, count)
    counts = np.zeros(count, int)
    p = np.broadcast_to(min_probabilities, count)[random_rows]
    if (sizes <= 1).all():
        counts[random_rows] = get_stream().draw_uniforms(len(p)) >= 1 - p
    else:
        trials = np.broadcast_to(sizes, count)[random_rows]
        helpers = (_draw_by_inversion, _draw_by_rejection, _compute_pmf_ratio, _compute_log_ratio)
        counts[random_rows] = run_sampler(_fill_binomials, helpers, trials, p)
    return np.subtract(sizes.astype(int), counts, out=counts, where=probabilities > 0.5)


def _fill_binomials(buffer: WordBuffer, values: np.ndarray, sizes: Any, probabilities: Any) -> None:
    n, p, p_zero = 0, 0.0, 1.0
    for i in range(len(values)):
        if sizes[i] != n or probabilities[i] != p:
            n, p, p_zero = int(sizes[i]), probabilities[i], (1 - probabilities[i]) ** sizes[i]
        if n * p < _MIN_REJECTION_MEAN:
            values[i] = _draw_by_inversion(n, p, p_zero, buffer)
        else:
            values[i] = _draw_by_rejection(n, p, buffer)


def _compute_pmf_ratio(n: int, p: float, successes: int) -> float:
    """Return P(successes) / P(successes - 1)."""
    odds = p / (1 - p)
    return odds * (n + 1) / successes - odds


def _draw_by_inversion(n: int, p: float, p_zero: float, buffer: WordBuffer) -> int:
    """Draw by inversion (BINV). `p_zero` is the probability of no success."""
    while True:
        u, probability = draw_uniform(buffer), p_zero
        for successes in range(_MAX_INVERSION_STEPS + 2):
            if u < probability:
                return successes
            u -= probability
            probability *= _compute_pmf_ratio(n, p, successes + 1)


def _draw_by_rejection(n: int, p: float, buffer: WordBuffer) -> int:
    """Draw by rejection (BTPE) from a triangle, two parallelograms and two exponential tails."""
    peak = n * p + p
    mode = int(peak)
    center = mode + 0.5
    radius = int(2.195 * math.sqrt(n * p * (1 - p)) - 4.6 * (1 - p)) + 0.5
    left, right = center - radius, center + radius
    height = 0.134 + 20.5 / (15.3 + mode)
    slopes = (peak - left) / (peak - left * p), (right - peak) / (right * (1 - p))
    left_rate, right_rate = slopes[0] * (1 + slopes[0] / 2), slopes[1] * (1 + slopes[1] / 2)
    central_area = radius * (1 + 2 * height)
    central_and_left_area = central_area + height / left_rate
    total_area = central_and_left_area + height / right_rate
    while True:
        u, v = draw_uniform(buffer) * total_area, draw_uniform(buffer)
        if u <= radius:
            return int(center - radius * v + u)
        if u <= central_area:
            x = left + (u - radius) / height
            v = v * height + 1 - abs(center - x) / radius
        elif u <= central_and_left_area:
            x, v = left + math.log(v) / left_rate, v * (u - central_area) * left_rate
        else:
            x, v = right - math.log(v) / right_rate, v * (u - central_and_left_area) * right_rate
        proposal = int(x)
        is_in_range = 0 <= proposal <= n and 0 < v <= 1
        if is_in_range and math.log(v) <= _compute_log_ratio(n, p, proposal, mode):
            return proposal


def _compute_log_ratio(n: int, p: float, successes: int, mode: int) -> float:
    """Return log(P(successes) / P(mode)), with the paper's approximation in the tails."""
    log_combinations = math.lgamma(mode + 1) + math.lgamma(n - mode + 1)
    log_combinations -= math.lgamma(successes + 1) + math.lgamma(n - successes + 1)
    exact = log_combinations + (successes - mode) * math.log(p / (1 - p))
    distance, variance = abs(successes - mode), n * p * (1 - p)
    if not 20 < distance < variance / 2 - 1:
        return exact
    # The paper adds two of Stirling's corrections that the exact ratio subtracts.
    correction = 0.0
    for x in (successes + 1.0, n - successes + 1.0):
        correction += 1 / (6 * x) - 1 / (180 * x**3)
    rho = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
    return min(exact + correction, rho - distance**2 / (2 * variance))
