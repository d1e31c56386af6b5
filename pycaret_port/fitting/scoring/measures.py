"""Metrics on arrays, vectorized over candidates: `predicted` has a row for each."""

import numpy as np

from pyrstats.error_metrics import compute_mae, compute_rmse
from pyrstats.roc_curves.counts import compute_area, encode_classes, sum_by_score

type Metrics = dict[str, np.ndarray]

# Keeps the log loss finite when the observed class has probability 0.
_MIN_PROBABILITY = 1e-15


def compute_regression_metrics(predicted: np.ndarray, observed: np.ndarray) -> Metrics:
    return {
        "RMSE": compute_rmse(predicted, observed),
        "Rsquared": compute_squared_correlation(predicted, observed),
        "MAE": compute_mae(predicted, observed),
    }


@np.errstate(all="ignore")
def compute_squared_correlation(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return the squared correlations, with NaN where either input is constant."""
    if len(observed) < 2:
        return np.full(len(predicted), np.nan)
    normalized = np.vstack([predicted, observed])
    # Scaling by the range keeps squares in bounds, and makes a constant row exactly 0 / 0.
    normalized -= normalized[:, :1].copy()
    normalized /= np.abs(normalized).max(axis=1, keepdims=True)
    normalized -= normalized.mean(axis=1, keepdims=True)
    squares = np.square(normalized).sum(axis=1)
    products = (normalized[:-1] * normalized[-1]).sum(axis=1)
    return np.minimum(products**2 / (squares[:-1] * squares[-1]), 1)


def count_confusion(predicted: np.ndarray, observed: np.ndarray, class_count: int) -> np.ndarray:
    """Count candidates x predicted x observed classes. Codes are floats, and NaN is skipped."""
    cells = (np.arange(len(predicted))[:, None] * class_count + predicted) * class_count + observed
    valid_cells = cells[~np.isnan(cells)].astype(np.intp)
    return np.bincount(valid_cells, minlength=len(predicted) * class_count**2).reshape(
        -1, class_count, class_count
    )


@np.errstate(all="ignore")
def compute_agreement_metrics(counts: np.ndarray) -> Metrics:
    """Return the accuracy, and the kappa of Cohen (1960)."""
    total = counts.sum(axis=(1, 2)).astype(float)
    accuracy = np.trace(counts, axis1=1, axis2=2) / total
    # Rounded as in R, whose output for a kappa near zero shows the last bit.
    observed, predicted = (counts.sum(axis=axis) / total[:, None] for axis in (1, 2))
    expected_accuracy = (observed * predicted).sum(axis=1, dtype=np.longdouble).astype(float)
    return {"Accuracy": accuracy, "Kappa": (accuracy - expected_accuracy) / (1 - expected_accuracy)}


@np.errstate(all="ignore")
def compute_two_class_metrics(
    counts: np.ndarray, probabilities: np.ndarray, observed: np.ndarray
) -> Metrics:
    """Return ROC, Sens and Spec. `probabilities` are those of the first class, the event."""
    recalls = np.diagonal(counts, axis1=1, axis2=2) / counts.sum(axis=1)
    areas = compute_auc(probabilities, observed == 0)
    return {"ROC": areas, "Sens": recalls[:, 0], "Spec": recalls[:, 1]}


def compute_auc(scores: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Return the AUC of each row of `scores`, or NaN if it has an NA or a class is empty."""
    areas, weights = np.full(len(scores), np.nan), encode_classes(is_event)
    if 0 < np.count_nonzero(is_event) < len(is_event):
        for row in np.flatnonzero(~np.isnan(scores).any(axis=1)).tolist():
            areas[row] = compute_area(sum_by_score(scores[row], weights)[1])
    return areas


def compute_log_loss(probabilities: np.ndarray, observed: np.ndarray) -> np.ndarray:
    observed_probabilities = probabilities[:, np.arange(len(observed)), observed.astype(np.intp)]
    return -np.log(observed_probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)).mean(axis=1)
