"""Criteria and rules for comparing subsets of different sizes."""

import numpy as np

from pyleaps.solver.search import FORCED_IN
from pyrstats.linalg import find_first_minimum, is_at_most


def compute_adjusted_r2(
    rss_ratio: np.ndarray, slope_counts: np.ndarray, total_df: float
) -> np.ndarray:
    residual_df = np.where(slope_counts < total_df, total_df - slope_counts, np.nan)
    return 1 - rss_ratio * total_df / residual_df


def select_best_per_size(masks: np.ndarray, roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks and ids of the null model (the forced terms) and each size's best model."""
    null = roles == FORCED_IN
    sizes, rows = np.unique(masks.sum(axis=1), return_index=True)
    if len(sizes) and sizes[0] == null.sum():
        return masks[rows], rows + 1
    return np.vstack([null, masks[rows]]), np.append(0, rows + 1)


def find_one_se_index(means: np.ndarray, errors: np.ndarray) -> int:
    """Return the first index whose mean is within one standard error of the minimum."""
    best = find_first_minimum(means)
    return int(is_at_most(means, means[best] + errors[best]).argmax())
