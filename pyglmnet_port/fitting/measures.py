"""The performance measures that are independent of the family.

`eta` is always points x K x rows, and includes the offset.
"""

import numpy as np

from pyglmnet_port.fitting.problem import Outcome
from pyrstats.roc_curves.counts import compute_area, sum_by_score

HIGHER_IS_BETTER = ("auc", "C")
MEASURE_NAMES = {
    "mse": "Mean-Squared Error",
    "mae": "Mean Absolute Error",
    "class": "Misclassification Error",
    "auc": "AUC",
    "C": "C-index",
}


def predict_class_indices(eta: np.ndarray) -> np.ndarray:
    """Return the index of the most probable class, the first in a tie, as points x rows."""
    return (eta[:, 0] > 0).astype(np.intp) if eta.shape[1] == 1 else eta.argmax(axis=1)


def compute_auc(outcome: Outcome, eta: np.ndarray) -> np.ndarray:
    """Return the weighted fraction of concordant (positive, negative) pairs; ties count half."""
    weights = np.ascontiguousarray(outcome.y.T * outcome.weights)
    if not weights.any(axis=1).all():
        return np.full(len(eta), np.nan)
    return np.array([compute_area(sum_by_score(scores, weights)[1]) for scores in eta[:, 0]])
