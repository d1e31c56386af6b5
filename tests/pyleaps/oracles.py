"""Brute-force reference implementations, and random test data."""

import itertools

import numpy as np


def make_correlated_data(seed, n, p, correlation=0.5, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p))
    for j in range(1, p):
        x[:, j] = correlation * x[:, j - 1] + np.sqrt(1 - correlation**2) * x[:, j]
    slopes = rng.standard_normal(p) * (rng.random(p) < 0.4)
    return x, x @ slopes + noise * rng.standard_normal(n)


def compute_rss(x, y, columns, weights=None, intercept=True):
    sqrt_weights = np.ones(len(y)) if weights is None else np.sqrt(weights)
    matrix = np.column_stack([np.ones((len(y), int(intercept))), x[:, list(columns)]])
    matrix, y = matrix * sqrt_weights[:, None], y * sqrt_weights
    matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    return np.sum((y - matrix @ np.linalg.lstsq(matrix, y, rcond=1e-12)[0]) ** 2)


def search_by_brute_force(compute_score, column_count, sizes, nbest=1):
    """Return the `nbest` lowest scores of each size, in order, with their subsets."""
    best = []
    for size in sizes:
        subsets = itertools.combinations(range(column_count), size)
        best += sorted((compute_score(subset), subset) for subset in subsets)[:nbest]
    return [value for value, _ in best], [subset for _, subset in best]


def list_subsets(fit):
    return [tuple(np.flatnonzero(row).tolist()) for row in fit.masks]
