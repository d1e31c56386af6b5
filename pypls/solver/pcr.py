"""Principal component regression: least squares of y on the leading singular vectors of x."""

from functools import partial

import numpy as np

from pypls.solver.batches import EPSILON, Batch, FitOptions, invert_nonzero
from pypls.solver.solution import Solution
from pypls.solver.wide import compute_kernel
from pyrstats.runtime import import_scipy_linalg

# An eigenvector of X'X has an error of about EPSILON * largest eigenvalue / its eigengap.
_ERROR_TOLERANCE = 1e-10
# One Newton step squares that error.
_MAX_CORRECTABLE_ERROR = 1e-5

type SingularTriplets = tuple[np.ndarray, np.ndarray, np.ndarray]


def solve_pcr(batch: Batch, options: FitOptions) -> Solution:
    """Fit `batch` with arbitrary signs, from the smaller of X'X and XX' where that is accurate."""
    ncomp = options.ncomp
    if batch.mask is not None or batch.x.shape[1] < batch.x.shape[2]:
        values, vectors = _compute_eigenpairs(compute_batch_kernels(batch), ncomp)
        is_partial = values.shape[1] < vectors.shape[2]
        if is_partial and not _is_resolved(values, ncomp, _ERROR_TOLERANCE).all():
            values, vectors = _compute_eigenpairs(compute_batch_kernels(batch), vectors.shape[2])
        return solve_from_kernel_eigenpairs(batch, values, np.ascontiguousarray(vectors), ncomp)
    x = batch.apply_scaling(batch.x)
    values, vectors = _compute_eigenpairs(x.mT @ x, ncomp)
    singular_values, weights = np.sqrt(np.abs(values[:, :ncomp])), vectors[:, :ncomp].copy()
    scores = (weights @ x.mT) * invert_nonzero(singular_values)[:, :, None]
    is_unresolved = ~_is_resolved(values, ncomp, _ERROR_TOLERANCE)
    if is_unresolved.any():
        scores[is_unresolved], singular_values[is_unresolved], weights[is_unresolved] = (
            compute_singular_triplets(x[is_unresolved], ncomp)
        )
    return regress_on_components(batch, scores, singular_values, weights)


def _compute_eigenpairs(products: np.ndarray, ncomp: int) -> tuple[np.ndarray, np.ndarray]:
    """Return at least `ncomp` + 1 descending eigenvalues, and the eigenvectors as rows."""
    size = products.shape[1]
    if prefers_partial_eigh(size, ncomp):
        index_range = (size - ncomp - 1, size - 1)
        pairs = [
            import_scipy_linalg().eigh(
                matrix.T, subset_by_index=index_range, overwrite_a=True, check_finite=False
            )
            for matrix in products
        ]
        values, vectors = map(np.array, zip(*pairs, strict=True))
    else:
        values, vectors = np.linalg.eigh(products)
    return values[:, ::-1], vectors.mT[:, ::-1]


def prefers_partial_eigh(size: int, ncomp: int) -> bool:
    """Return whether `ncomp` eigenvectors on one thread are faster than all `size` on two."""
    return size >= max(500, 10 * ncomp)


def compute_batch_kernels(batch: Batch) -> np.ndarray:
    """Return XX' of each set in `batch`, with zeros for its held-out rows."""
    if batch.mask is None:
        x = batch.apply_scaling(batch.x)
        return x @ x.mT
    multipliers = [None] * len(batch.mask) if batch.multipliers is None else batch.multipliers
    kernels = list(map(partial(compute_kernel, batch.x), batch.x_means, multipliers, strict=True))
    products = kernels[0][None] if len(kernels) == 1 else np.array(kernels)
    products *= batch.mask[:, None]
    products *= batch.mask[:, :, None]
    return products


def solve_from_kernel_eigenpairs(
    batch: Batch, values: np.ndarray, vectors: np.ndarray, ncomp: int
) -> Solution:
    """Fit `batch` from the descending eigenvalues of XX' and its eigenvectors as rows.

    `vectors` must be complete unless the first `ncomp` are resolved within `_ERROR_TOLERANCE`.
    """
    scores, singular_values = vectors[:, :ncomp].copy(), np.sqrt(np.abs(values[:, :ncomp]))
    weights = batch.multiply_transposed(scores)
    if _is_resolved(values, ncomp, _ERROR_TOLERANCE).all():
        weights /= singular_values[:, :, None]
        return regress_on_components(batch, scores, singular_values, weights)
    is_correctable = _is_resolved(values, ncomp, _MAX_CORRECTABLE_ERROR)
    # X (X'u) is more accurate than (XX') u, and measures the error of each u.
    rotations = (batch.multiply(weights) @ vectors.mT) * invert_nonzero(
        values[:, :ncomp, None] - values[:, None]
    )
    rotations[~is_correctable] = 0
    scores += rotations @ vectors
    # QR removes the rounding errors along earlier components, whose norms are much larger.
    basis, r_factor = np.linalg.qr(batch.multiply_transposed(scores).mT)
    diagonal = r_factor.diagonal(axis1=1, axis2=2)
    weights, singular_values = basis.mT * np.sign(diagonal)[:, :, None], np.abs(diagonal)
    for index in np.flatnonzero(~is_correctable).tolist():
        selection = slice(index, index + 1)
        scores[selection], singular_values[selection], weights[selection] = (
            compute_singular_triplets(batch.get_matrix(index), ncomp)
        )
    return regress_on_components(batch, scores, singular_values, weights)


def _is_resolved(eigenvalues: np.ndarray, ncomp: int, tolerance: float) -> np.ndarray:
    """Return whether the first `ncomp` eigenvectors have errors below `tolerance`."""
    eigengaps = -np.diff(eigenvalues, append=0.0)[..., :ncomp]
    return eigengaps.min(axis=-1) * tolerance > EPSILON * eigenvalues[..., 0]


def compute_singular_triplets(x: np.ndarray, ncomp: int) -> SingularTriplets:
    """Return the leading `ncomp` left vectors, singular values and right vectors (as rows)."""
    left, values, right = np.linalg.svd(x, full_matrices=False)
    return left.mT[:, :ncomp].copy(), values[:, :ncomp], right[:, :ncomp].copy()


def regress_on_components(
    batch: Batch, scores: np.ndarray, singular_values: np.ndarray, weights: np.ndarray
) -> Solution:
    """Regress `batch.y` on the components whose singular values exceed rounding error."""
    noise_floor = np.maximum(
        np.vecdot(np.abs(weights), batch.noise_bounds), 8 * EPSILON * singular_values[:, :1]
    )
    is_above_noise = np.logical_and.accumulate(singular_values > noise_floor, axis=1)
    if not is_above_noise.all():
        singular_values = singular_values * is_above_noise
        scores, weights = scores * is_above_noise[:, :, None], weights * is_above_noise[:, :, None]
    y_loadings = scores @ batch.y.mT
    residuals = batch.y - y_loadings.mT @ scores
    directions = weights * invert_nonzero(singular_values)[:, :, None]
    return Solution(
        directions, weights, scores, singular_values, y_loadings, np.vecdot(residuals, residuals)
    )
