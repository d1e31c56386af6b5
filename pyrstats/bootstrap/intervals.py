"""Bootstrap confidence limits (Davison and Hinkley 1997, chapter 5).

Each function takes the levels `conf` and returns one row per level.
"""

import numpy as np
lazy from scipy import special

from pyrstats.runtime import warn


def compute_normal_limits(conf: np.ndarray, center: float, variance: float) -> np.ndarray:
    margin = np.sqrt(variance) * special.ndtri((1 + conf) / 2)
    return np.column_stack([center - margin, center + margin])


def get_tail_probabilities(conf: np.ndarray) -> np.ndarray:
    return (1 + np.column_stack([-conf, conf])) / 2


def compute_bca_probabilities(
    conf: np.ndarray, estimate: float, replicates: np.ndarray, influence: np.ndarray
) -> np.ndarray:
    """Return the tail probabilities after the bias and acceleration corrections."""
    bias = special.ndtri(np.mean(replicates < estimate))
    if not np.isfinite(bias):
        raise ValueError('all replicates are on one side of t0, so type="bca" is undefined')
    if not influence.any() or not np.isfinite(influence).all():
        raise ValueError(
            'the influence values L are all 0 or not finite, so type="bca" is undefined'
        )
    acceleration = np.sum(influence**3) / (6 * np.sum(influence**2) ** 1.5)
    z = bias + special.ndtri(get_tail_probabilities(conf))
    return special.ndtr(bias + z / (1 - acceleration * z))


def interpolate_quantiles(
    replicates: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ranks and the quantiles, interpolated on the normal scale (equation 5.8)."""
    replicate_count = len(replicates)
    ranks = (replicate_count + 1) * probabilities
    if ((ranks <= 1) | (ranks >= replicate_count)).any():
        warn("extreme order statistics used as endpoints")
    scores = special.ndtri(np.arange(1, replicate_count + 1) / (replicate_count + 1))
    return ranks, np.interp(special.ndtri(probabilities), scores, np.sort(replicates))
