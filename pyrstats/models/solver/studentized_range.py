"""The distribution of the studentized range, by vectorized Gauss-Legendre quadrature."""

import functools

import numpy as np
lazy from scipy import optimize, special

_NODE_COUNT = 96
# The range of standard normal values exceeds this with negligible probability.
_MAX_RANGE = 14.0
_MAX_NORMAL = 8.5
_NEGLIGIBLE_PROBABILITY = 1e-16


@functools.cache
def _get_quadrature_rule() -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(_NODE_COUNT)
    return (nodes + 1) / 2, weights / 2


def compute_range_p_value(statistic: float, mean_count: int, df: float) -> float:
    """Return P(Q > statistic) for the range of `mean_count` means, with `df` for the variance."""
    if not statistic > 0:
        return 1.0 if statistic == 0 else np.nan
    nodes, weights = _get_quadrature_rule()
    tails = [1 - _NEGLIGIBLE_PROBABILITY, _NEGLIGIBLE_PROBABILITY]
    min_scale, max_scale = np.sqrt(special.chdtri(df, tails) / df)
    width = min(max_scale, _MAX_RANGE / statistic) - min_scale
    if width <= 0:
        return 0.0

    def weigh_scales(scales: np.ndarray) -> np.ndarray:
        """Return the quadrature weights times the unnormalized density of the estimated scale."""
        return weights * np.exp(df * (np.log(scales) - (scales**2 - 1) / 2)) / scales

    scales, full_width = min_scale + width * nodes, max_scale - min_scale
    total = full_width * weigh_scales(min_scale + full_width * nodes).sum()
    range_tails = _compute_normal_range_tails(statistic * scales, mean_count)
    return min(float(width * (weigh_scales(scales) * range_tails).sum() / total), 1.0)


def _compute_normal_range_tails(ranges: np.ndarray, count: int) -> np.ndarray:
    """Return P(range of `count` normal values > `ranges`), by integrating over their maximum."""
    nodes, weights = _get_quadrature_rule()
    lower = special.ndtri(_NEGLIGIBLE_PROBABILITY ** (1 / count))
    maxima = lower + (_MAX_NORMAL - lower) * nodes
    cdf = special.ndtr(maxima)
    tails = cdf ** (count - 1) - (cdf - special.ndtr(maxima - ranges[:, None])) ** (count - 1)
    density = count * np.exp(-(maxima**2) / 2) / np.sqrt(2 * np.pi)
    return (_MAX_NORMAL - lower) * (tails * (weights * density)).sum(axis=1)


def compute_range_quantile(level: float, mean_count: int, df: float) -> float:
    """Return the quantile at `level`. The bracket is from one t test and Bonferroni's bound."""
    tails = (1 - level) / np.array([2, mean_count * (mean_count - 1)])
    lower, upper = -np.sqrt(2) * special.stdtrit(df, tails)
    if mean_count == 2:
        return float(lower)
    return float(
        optimize.brentq(
            lambda q: compute_range_p_value(q, mean_count, df) - (1 - level), lower, upper
        )
    )
