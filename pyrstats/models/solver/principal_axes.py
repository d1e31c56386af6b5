"""The singular value decomposition for principal components."""

import numpy as np

from pyrstats.linalg import (
    compute_moments,
    compute_qr_factor,
    compute_triangular_factor,
    svd_starts_with_qr,
)
from pyrstats.linalg.least_squares import are_squares_in_range
from pyrstats.linalg.qr import compute_compact_qr
from pyrstats.runtime import cost_model, parallel_map

_BLOCK_SIZE = 2**17


def _standardize(
    x: np.ndarray, centers: np.ndarray | None, scales: np.ndarray | None
) -> np.ndarray:
    x = x if centers is None else x - centers
    return x if scales is None else x / scales


def compute_column_means(x: np.ndarray) -> np.ndarray:
    """Return the means of `x`, corrected by a second pass to be exact for a constant column."""
    means = x.mean(axis=0)
    return means + sum((x[rows] - means).sum(axis=0) for rows in _split_rows(x)) / len(x)


def compute_column_scales(x: np.ndarray, centers: np.ndarray | None) -> np.ndarray:
    """Return the root mean squares of `x` about `centers`, with divisor n - 1."""
    blocks = (_standardize(x[rows], centers, None) for rows in _split_rows(x))
    with np.errstate(over="ignore"):
        squares = np.sum([np.einsum("ij,ij->j", block, block) for block in blocks], axis=0)
    is_in_range = squares.all() and are_squares_in_range(squares)
    norms = (
        np.sqrt(squares)
        if is_in_range
        else np.hypot.reduce(_standardize(x, centers, None), initial=0)
    )
    return norms / np.sqrt(max(len(x) - 1, 1))


def _split_rows(x: np.ndarray) -> list[slice]:
    row_count = max(_BLOCK_SIZE // x.shape[1], 256)
    return [slice(start, start + row_count) for start in range(0, len(x), row_count)]


def compute_principal_axes(
    x: np.ndarray, centers: np.ndarray | None, scales: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the standard deviations along the principal axes of `x`, and the axes as columns."""
    (n, p), is_large = x.shape, x.size > 20_000
    compressed = _compress_rows(x, centers) if is_large and n >= 4 * p else None
    if compressed is None:
        matrix = _standardize(x, centers, scales)
    else:
        matrix = _standardize(compressed, None, scales)
    if is_large and svd_starts_with_qr(n, p):
        matrix = compute_qr_factor(np.array(matrix, order="F"))
    if is_large and svd_starts_with_qr(p, n):
        singular_values, axes = _compute_wide_svd(matrix)
    else:
        _, singular_values, axes = np.linalg.svd(matrix, full_matrices=False)
    return singular_values / np.sqrt(max(n - 1, 1)), axes.T


def _compute_wide_svd(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Decompose `matrix` by LAPACK's steps, and so with its signs, but with the recursive QR."""
    n, (r_factor, reflectors, t_factor) = len(matrix), compute_compact_qr(matrix.T)
    _, singular_values, right_vectors = np.linalg.svd(r_factor.T)
    # Only the first n columns of Q are used.
    axes = compute_scores(reflectors, None, None, -t_factor @ (right_vectors @ reflectors[:n]).T)
    axes[:n] += right_vectors.T
    return singular_values, axes.T


def _compress_rows(x: np.ndarray, centers: np.ndarray | None) -> np.ndarray | None:
    """Return 2p + 1 rows with the cross-products and the first p rows of `x - centers`.

    The signs in Householder's R factor depend on nothing else, so the axes get the signs that
    LAPACK gives for the full matrix. Return None if the squares overflow or underflow.
    """
    leading_rows, trailing_rows = x[: x.shape[1]], x[x.shape[1] :]
    moments = compute_moments(trailing_rows)
    if not are_squares_in_range(moments.cross_products.diagonal()):
        return None
    mean_offset = _standardize(moments.origin, centers, None) + moments.offset
    blocks = [
        _standardize(leading_rows, centers, None),
        compute_triangular_factor(trailing_rows, moments=moments),
    ]
    return np.vstack([*blocks, np.sqrt(moments.total_weight) * mean_offset])


def compute_scores(
    x: np.ndarray, centers: np.ndarray | None, scales: np.ndarray | None, axes: np.ndarray
) -> np.ndarray:
    """Project the standardized rows of `x` on `axes`."""
    scores = np.empty((len(x), axes.shape[1]))
    axes = axes if scales is None else axes / scales[:, None]

    def project_block(rows: slice) -> None:
        np.matmul(_standardize(x[rows], centers, None), axes, out=scores[rows])

    seconds = cost_model.estimate_block_matmul(2 * x.size * (axes.shape[1] + 20))
    parallel_map(project_block, _split_rows(x), seconds=seconds)
    return scores
