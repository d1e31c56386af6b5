"""The variance of an AUC (DeLong et al. 1988), in n log n time (Sun and Xu 2014)."""

import numpy as np


def compute_placements(scores: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """Return, for each row, the fraction of the other class with which it is concordant."""
    indices = np.unique(scores, return_inverse=True)[1]
    controls, cases = np.bincount(indices, ~is_case), np.bincount(indices, is_case)
    controls_below = (controls.cumsum() - controls / 2) / controls.sum()
    cases_above = 1 - (cases.cumsum() - cases / 2) / cases.sum()
    return np.where(is_case, controls_below[indices], cases_above[indices])


def compute_variance(placements: np.ndarray, is_case: np.ndarray) -> float:
    """Return the variance of an AUC, or of a difference if `placements` are differences."""
    groups = placements[~is_case], placements[is_case]
    if min(map(len, groups)) < 2:
        raise ValueError(
            "DeLong's method requires at least 2 controls and 2 cases; "
            f"got {len(groups[0])} and {len(groups[1])}"
        )
    return float(sum(group.var(ddof=1) / len(group) for group in groups))
