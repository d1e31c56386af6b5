"""Held-out mean squared errors of linear predictions, computed without the rows.

Each row of `contrasts` combines the columns of [x y] into one residual, whose mean over the
held-out rows is the matching entry of `bias`.
"""

import numpy as np

from pyrstats.linalg import Moments

# The maximum ratio of the terms that cancel in a squared error to that error.
_MAX_CANCELLATION = 1e5


def compute_held_out_mse(
    held_out: Moments, contrasts: np.ndarray, bias: np.ndarray, factor: np.ndarray | None = None
) -> tuple[np.ndarray, bool]:
    """Return the mean squared error of each contrast, and whether all of them are accurate.

    The cross-products of `held_out` may lose precision to cancellation; their `factor` does not.
    """
    weight = held_out.total_weight
    if factor is not None:
        return ((contrasts @ factor.T) ** 2).sum(axis=1) / weight + bias * bias, True
    errors = np.vecdot(contrasts @ held_out.cross_products, contrasts) / weight + bias * bias
    terms = np.abs(contrasts) @ np.sqrt(held_out.cross_products.diagonal())
    return errors, not np.count_nonzero(terms * terms > _MAX_CANCELLATION * weight * errors)
