"""Reference implementations of PCR and PLS, and of cross-validation by refitting."""

import numpy as np


def make_regression_data(n, p, response_count=1, seed=0, correlation=0.6):
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p))
    for j in range(1, p):
        x[:, j] += correlation * x[:, j - 1]
    slopes = random.standard_normal((p, response_count)) / np.sqrt(p)
    y = x @ slopes + 0.5 * random.standard_normal((n, response_count))
    return x * random.uniform(0.5, 2, p) + random.normal(0, 3, p), y + 5


def compute_coefficient_path(x, y, ncomp, method):
    """Yield the coefficients after each component, for centered `x` and `y`."""
    x, y = x.copy(), y.copy()
    _, values, right = np.linalg.svd(x, full_matrices=False)
    rank = np.count_nonzero(values > 1e-13 * values[0])
    original, weights, loadings = x.copy(), [], []
    for k in range(ncomp):
        if k < rank and method == "svdpc":
            weights.append(right[k])
        elif k < rank and method == "simpls":
            basis = np.linalg.qr(np.reshape(loadings, (k, x.shape[1])).T)[0]
            covariance = original.T @ y
            covariance -= basis @ (basis.T @ covariance)
            weights.append(np.linalg.svd(covariance, full_matrices=False)[0][:, 0])
            loadings.append(original.T @ (original @ weights[-1]))
        elif k < rank:
            weights.append(np.linalg.svd(x.T @ y, full_matrices=False)[0][:, 0])
            score = x @ weights[-1]
            x -= np.outer(score, score @ x / (score @ score))
        basis = np.transpose(weights)
        scores = original @ basis
        norms = np.linalg.norm(scores, axis=0)
        yield (basis / norms) @ np.linalg.lstsq(scores / norms, y, rcond=1e-15)[0]


def refit(x, y, new_x, ncomp, method, scale=False, center=True):
    """Return predictions (row, response, ncomp) for `new_x`, and coefficients of the scaled `x`."""
    origin = np.median(x, axis=0) * center
    x, new_x = x - origin, new_x - origin
    scales = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=1), np.inf) if scale else 1
    x_mean, y_mean = x.mean(axis=0) * center, y.mean(axis=0) * center
    slopes = np.stack(
        list(compute_coefficient_path((x - x_mean) / scales, y - y_mean, ncomp, method)), axis=2
    )
    return np.tensordot((new_x - x_mean) / scales, slopes, axes=1) + y_mean[:, None], slopes


def cross_validate(x, y, segments, ncomp, method, **options):
    """Return the held-out predictions, the adjCV term and each segment's coefficients."""
    predictions, adjustment, slopes = np.empty((*y.shape, ncomp)), 0, []
    for rows in segments:
        training = np.delete(x, rows, axis=0), np.delete(y, rows, axis=0)
        predicted, coefficients = refit(*training, x, ncomp, method, **options)
        predictions[rows] = predicted[rows]
        adjustment += len(rows) / len(x) * ((predicted - y[:, :, None]) ** 2).mean(axis=0)
        slopes.append(coefficients)
    return predictions, adjustment, np.stack(slopes, axis=-1)
