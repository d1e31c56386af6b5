"""The class totals at each distinct score, from which every ROC curve and AUC is computed."""

import numpy as np


def sum_by_score(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct `scores` in ascending order, and the class totals at each.

    `weights` and the totals have two rows: the negative class, then the positive class.
    """
    order = scores.argsort()
    scores, weights = scores[order], weights.take(order, axis=1)
    is_tied = scores[1:] == scores[:-1]
    if not np.count_nonzero(is_tied):
        return scores, weights
    starts = np.flatnonzero(np.append(True, ~is_tied))
    return scores[starts], np.add.reduceat(weights, starts, axis=1)


def encode_classes(is_positive: np.ndarray) -> np.ndarray:
    """Return the `weights` of `sum_by_score` for unweighted rows."""
    return np.array([~is_positive, is_positive], dtype=float)


def accumulate_totals(totals: np.ndarray) -> np.ndarray:
    """Return the false and true positives as the cutoff descends, starting with a zero column."""
    cumulative = np.zeros((2, totals.shape[1] + 1))
    totals[:, ::-1].cumsum(axis=1, out=cumulative[:, 1:])
    return cumulative


def compute_area(totals: np.ndarray) -> float:
    """Return the AUC: the fraction of concordant (positive, negative) pairs; ties count half."""
    negatives, positives = totals[0], totals[1]
    cumulative = np.add.accumulate(negatives)
    concordant = np.add.reduce(positives * (cumulative - 0.5 * negatives))
    # Dividing by the same sums gives exactly 0.5 for a constant score.
    return float(concordant / (np.add.reduce(positives) * cumulative[-1]))


def integrate_curve(x: np.ndarray, y: np.ndarray, lower: float, upper: float) -> float:
    """Integrate the polyline from `lower` to `upper`. `x` is non-decreasing, and may repeat."""
    clipped = x.clip(lower, upper)
    segments = np.flatnonzero(np.diff(clipped))
    start, end = clipped[segments], clipped[segments + 1]
    slopes = np.diff(y)[segments] / np.diff(x)[segments]
    return float(((end - start) * (y[segments] + slopes * ((start + end) / 2 - x[segments]))).sum())
