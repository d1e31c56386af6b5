"""The fit to all rows, with R's scaling and signs of components."""

from dataclasses import dataclass

import numpy as np

from pypls.solver.batches import (
    EPSILON,
    Batch,
    FitOptions,
    ShiftedSample,
    build_copied_batch,
    build_masked_batch,
    invert_nonzero,
)
from pypls.solver.pcr import (
    compute_batch_kernels,
    compute_singular_triplets,
    regress_on_components,
    solve_from_kernel_eigenpairs,
    solve_pcr,
)
from pypls.solver.pls import solve_pls
from pypls.solver.solution import Solution
from pyrstats.linalg import compute_qr_factor, svd_starts_with_qr, try_cholesky
from pyrstats.results import Serializable
from pyrstats.runtime import import_scipy_linalg, limit_blas

# Below this many multiplications a direct SVD takes about a millisecond.
_SMALL_SVD_THRESHOLD = 3e6
# For nearly square data above this size, matching R's signs would cost more than the fit.
_MAX_SIGNED_SQUARE_SIZE = 400


@dataclass(frozen=True, eq=False)
class Components(Serializable, kind="pypls.Components"):
    """The arrays of a model. Matrices have a column per component and apply to the scaled x.

    `x_means` are unscaled. `x_squares` and `score_squares` are sums of squares. `sse` holds the
    residual sums of squares by response, after 0, 1, ... components.
    """

    projection: np.ndarray
    loadings: np.ndarray
    weights: np.ndarray | None
    y_loadings: np.ndarray
    x_means: np.ndarray
    y_means: np.ndarray
    scale: np.ndarray | None
    x_squares: np.ndarray
    score_squares: np.ndarray
    sse: np.ndarray

    @property
    def rank(self) -> int:
        """The number of nonzero components."""
        return int(np.count_nonzero(self.score_squares))

    @property
    @limit_blas
    def x_variance(self) -> np.ndarray:
        return np.vecdot(self.loadings.T, self.loadings.T) * self.score_squares

    def divide_by_scale(self, vectors: np.ndarray) -> np.ndarray:
        """Convert projections or coefficients so that they apply to the unscaled x."""
        return vectors if self.scale is None else (vectors.T / self.scale).T


def is_small_svd(n: int, p: int) -> bool:
    return n * p * min(n, p) < _SMALL_SVD_THRESHOLD


def build_full_batch(sample: ShiftedSample, options: FitOptions) -> Batch:
    """Return all rows as one training set, without a copy if the solver needs none."""
    n, p = sample.x.shape
    full_mask = np.ones((1, n), bool)
    if n * p > 20_000 and (
        not options.is_pcr or (svd_starts_with_qr(p, n) and not is_small_svd(n, p))
    ):
        batch, is_accurate = build_masked_batch(sample, options, full_mask)
        if is_accurate[0]:
            return batch
    return build_copied_batch(sample, options, full_mask)


def fit_full_model(
    batch: Batch, options: FitOptions, first_rows: np.ndarray | None = None
) -> Components:
    """Fit a `batch` of one set. If it is a factor, `first_rows` (`x[:p]`) fix R's signs for PCR."""
    if options.is_pcr:
        solution = _solve_signed_pcr(batch, options, first_rows)
    else:
        solution = solve_pls(batch, options, match_r_signs=True)
    score_norms = solution.score_norms[0]
    if options.method == "simpls":
        score_norms = np.sign(score_norms)
    if options.is_pcr:
        projection = loadings = solution.weights[0].T
    else:
        projection = solution.directions[0].T * score_norms
        loadings = batch.multiply_transposed(solution.scores)[0].T * invert_nonzero(score_norms)
    return Components(
        projection=projection,
        loadings=loadings,
        weights=None if options.method in ("svdpc", "simpls") else solution.weights[0].T.copy(),
        y_loadings=solution.y_loadings[0].T * invert_nonzero(score_norms),
        x_means=batch.x_means[0],
        y_means=batch.y_means[0],
        scale=None if batch.scales is None else batch.scales[0],
        x_squares=batch.apply_scaling(batch.apply_scaling(batch.squares[:, None]))[0, 0],
        score_squares=score_norms**2,
        sse=solution.sse[0].T.copy(),
    )


def _solve_signed_pcr(batch: Batch, options: FitOptions, first_rows: np.ndarray | None) -> Solution:
    """Fit PCR with R's signs, by passing LAPACK's SVD the matrix that it decomposes in R."""
    if batch.mask is not None:
        return _solve_wide_pcr(batch, options)
    x = batch.apply_scaling(batch.x)
    _, n, p = x.shape
    if first_rows is None:
        is_square = not (svd_starts_with_qr(n, p) or svd_starts_with_qr(p, n))
        if is_square and min(n, p) > _MAX_SIGNED_SQUARE_SIZE:
            return solve_pcr(batch, options)
        return regress_on_components(batch, *compute_singular_triplets(x, options.ncomp))
    q_factor, r_factor = np.linalg.qr(x[0]) if x[0, p:].any() else (None, x[0, :p])
    signs = _compute_householder_signs(
        r_factor, batch.apply_scaling((first_rows - batch.x_means)[None])[0]
    )
    left_vectors, singular_values, weights = compute_singular_triplets(
        (signs[:, None] * r_factor)[None], options.ncomp
    )
    left_vectors *= signs
    scores = (
        np.pad(left_vectors, [(0, 0), (0, 0), (0, n - p)])
        if q_factor is None
        else left_vectors @ q_factor.T
    )
    return regress_on_components(batch, scores, singular_values, weights)


def _solve_wide_pcr(batch: Batch, options: FitOptions) -> Solution:
    # Centered rows sum to zero, so the last row is linearly dependent on the others.
    n, rank = len(batch.x), len(batch.x) - options.center
    leading_factor = try_cholesky(compute_batch_kernels(batch)[0, :rank, :rank], max_condition=1e14)
    if leading_factor is None:
        return regress_on_components(
            batch, *compute_singular_triplets(batch.get_matrix(0), options.ncomp)
        )
    first_rows = batch.x[:rank, :rank] - batch.x_means[0, :rank]
    if batch.multipliers is not None:
        first_rows *= batch.multipliers[0, :rank]
    r_factor = np.zeros((n, n))
    r_factor[:rank, :rank] = (
        _compute_householder_signs(leading_factor, first_rows.T)[:, None] * leading_factor
    )
    r_factor[:, rank:] = -r_factor.sum(axis=1, keepdims=True)
    # R has rounding error in this block. An exact zero would make LAPACK skip a reflection.
    r_factor[rank:, rank:] = EPSILON * leading_factor[-1, -1]
    left_vectors, singular_values, _ = np.linalg.svd(r_factor.T)
    return solve_from_kernel_eigenpairs(
        batch, singular_values[None] ** 2, left_vectors.T[None], options.ncomp
    )


def _compute_householder_signs(r_factor: np.ndarray, first_rows: np.ndarray) -> np.ndarray:
    """Return the row signs that turn `r_factor` into the factor of Householder's QR.

    They depend only on the first rows of Q (Ballard et al. 2015), so any other rows that complete
    those to orthonormal columns are equivalent. `first_rows`, the same rows of x, is overwritten.
    """
    lapack = import_scipy_linalg().lapack
    size = len(r_factor)
    q_rows, info = lapack.dtrtrs(r_factor, first_rows.T, trans=1, overwrite_b=True)
    if info or not np.abs(q_rows).max() < 2:
        return np.ones(size)
    complement = -(q_rows @ q_rows.T)
    complement.flat[:: size + 1] += 1 + 1e-6
    complement, info = lapack.dpotrf(complement.T, overwrite_a=True)
    if info:
        return np.ones(size)
    stacked = np.empty((2 * size, size), order="F")
    stacked[:size], stacked[size:] = q_rows.T, complement
    return np.sign(compute_qr_factor(stacked).diagonal())
