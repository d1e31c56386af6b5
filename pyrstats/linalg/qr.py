"""The triangular factor R of [x y], where R'R equals the cross-products."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pyrstats.linalg.moments import Moments, compute_moments
from pyrstats.linalg.row_blocks import RowBlocks
from pyrstats.runtime import (
    cost_model,
    import_scipy_linalg,
    limit_blas,
    parallel_map,
    raise_if_interrupted,
    run_interruptibly,
)

# Cholesky's relative error is about 1e-16 times the condition number of the correlations.
_MAX_CONDITION = 1e6
# If 1 - R^2 is below this, cancellation leaves Cholesky's residual sum of squares under 13 digits.
_MIN_RESIDUAL_FRACTION = 1e-3
_PANEL_SIZE, _TASK_COLUMN_COUNT = 96, 128
_PANEL_PRODUCT_THRESHOLD = 2e8


def compute_triangular_factor(
    x: np.ndarray,
    y: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    *,
    center: bool = True,
    rows: np.ndarray | None = None,
    moments: Moments | None = None,
) -> np.ndarray:
    """Return R of the weighted [x y], by Cholesky if that is accurate and otherwise by QR.

    R has min(row count, column count) rows and is not pivoted. The columns are centered if `center`
    is set. Pass `moments` if they are already computed.
    """
    moments = moments or compute_moments(x, y, weights, rows)
    factor = try_cholesky(moments.cross_products if center else moments.compute_uncentered())
    if factor is not None and not has_inexact_residuals(factor, x.shape[1]):
        return factor
    blocks, centering = RowBlocks(x, y, weights, rows), moments if center else None
    if factor is not None:
        return _refine_response_columns(factor, blocks, centering)
    # LAPACK's QR holds the GIL, so threads would only add factors to merge.
    return run_interruptibly(
        lambda: _factorize_blocks(blocks, centering), seconds=3 * blocks.estimated_seconds
    )


def try_cholesky(
    cross_products: np.ndarray, max_condition: float = _MAX_CONDITION
) -> np.ndarray | None:
    """Return the upper Cholesky factor, or None if the scaled matrix exceeds `max_condition`."""
    lapack = import_scipy_linalg().lapack
    scale = np.sqrt(cross_products.diagonal())
    if not (len(scale) and np.isfinite(scale).all() and scale.all()):
        return None
    correlation = cross_products / scale
    correlation /= scale[:, None]
    norm = lapack.dlange("1", correlation.T)
    factor, error_code = lapack.dpotrf(correlation.T, overwrite_a=True)
    if error_code or lapack.dpocon(factor, norm)[0] * max_condition < 1:
        return None
    factor *= scale
    return factor


def has_inexact_residuals(factor: np.ndarray, predictor_count: int) -> bool:
    """Return whether a Cholesky factor of [x y] lost digits of a residual sum of squares."""
    squares = factor[:, predictor_count:] ** 2
    residual_sums = squares[predictor_count:].sum(axis=0)
    return bool(np.count_nonzero(residual_sums < _MIN_RESIDUAL_FRACTION * squares.sum(axis=0)))


def _refine_response_columns(
    factor: np.ndarray, blocks: RowBlocks, centering: Moments | None
) -> np.ndarray:
    """Recompute the y columns of a Cholesky factor in place, from the residuals of the rows.

    This is one step of iterative refinement (Bjorck 1996, section 6.6.5). It reads the rows once
    and is linear in the column count, where QR is quadratic.
    """
    lapack, p = import_scipy_linalg().lapack, blocks.x.shape[1]
    zeros = np.zeros(blocks.column_count)
    origin, offset = (zeros, zeros) if centering is None else (centering.origin, centering.offset)
    slopes = lapack.dtrtrs(factor[:p, :p], factor[:p, p:])[0]
    contrasts = np.vstack([-slopes, np.eye(blocks.column_count - p)])
    contrasts = np.vstack([contrasts, -offset @ contrasts])

    def sum_products(partition: RowBlocks) -> tuple[np.ndarray, np.ndarray]:
        gradient, squares = np.zeros_like(contrasts), np.zeros_like(factor[p:, p:])
        for block in partition.iterate_shifted(origin):
            residuals = block @ contrasts
            gradient += block.T @ residuals
            squares += residuals.T @ residuals
        return gradient, squares

    seconds = cost_model.estimate_passes(blocks.row_count * contrasts.size)
    products = parallel_map(sum_products, blocks.split(), seconds=seconds)
    gradient, squares = (np.sum(terms, axis=0) for terms in zip(*products, strict=True))
    centered_gradient = gradient[:p] - np.outer(offset[:p], gradient[-1])
    correction = lapack.dtrtrs(factor[:p, :p], centered_gradient, trans=1)[0]
    factor[:p, p:] += correction
    factor[p:, p:] = np.linalg.cholesky(squares - correction.T @ correction, upper=True)
    return factor


def svd_starts_with_qr(max_dimension: int, min_dimension: int) -> bool:
    """Return whether LAPACK's SVD of a matrix with these dimensions starts with a QR step."""
    return max_dimension >= min_dimension * 11 // 6


def compute_qr_factor(columns: np.ndarray) -> np.ndarray:
    """Return R of the Fortran-ordered matrix `columns`, which is overwritten.

    A large matrix is factorized by panels (Schreiber and Van Loan 1989), because a single LAPACK
    call would use one thread and could not be interrupted.
    """
    lapack = import_scipy_linalg().lapack
    min_dimension, column_count = min(columns.shape), columns.shape[1]
    if 0 < columns.size * min_dimension < _PANEL_PRODUCT_THRESHOLD:
        packed = lapack.dgeqrf(columns, 64 * column_count, overwrite_a=True)[0]
        return np.triu(packed[:min_dimension])
    for start in range(0, min_dimension, _PANEL_SIZE):
        trailing, panel_size = columns[start:, start:], min(_PANEL_SIZE, min_dimension - start)
        r_factor, reflectors, t_factor = compute_compact_qr(trailing[:, :panel_size])
        trailing[:panel_size, :panel_size] = r_factor
        group_starts = range(panel_size, column_count - start, _TASK_COLUMN_COUNT)
        column_groups = [trailing.T[j : j + _TASK_COLUMN_COUNT] for j in group_starts]
        reflect = partial(_reflect_rows, reflectors, t_factor)
        seconds = cost_model.estimate_factorization(1.25 * trailing.size * panel_size)
        parallel_map(reflect, column_groups, seconds=seconds)
    return np.triu(columns[:min_dimension])


def compute_compact_qr(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return R, V and T of the tall matrix `columns`, whose Q is I - V T V'."""
    p = columns.shape[1]
    reflectors, t_factor, _ = import_scipy_linalg().lapack.dgeqrt(p, columns)
    r_factor = np.triu(reflectors[:p])
    reflectors[:p] = np.tril(reflectors[:p], -1) + np.eye(p)
    return r_factor, reflectors, np.triu(t_factor)


def _reflect_rows(reflectors: np.ndarray, t_factor: np.ndarray, rows: np.ndarray) -> None:
    rows -= rows @ reflectors @ t_factor @ reflectors.T


@limit_blas
def merge_factors(factors: Sequence[np.ndarray]) -> np.ndarray:
    """Return R of the vertically stacked `factors`, which may also be blocks of data rows."""
    return np.asarray(np.linalg.qr(np.vstack(factors), mode="r"))


def _factorize_blocks(blocks: RowBlocks, centering: Moments | None) -> np.ndarray:
    lapack = import_scipy_linalg().lapack
    column_count = blocks.column_count
    # A plain QR of the first block gives LAPACK's signs, which PCR needs if columns are dependent.
    factor = np.empty((0, column_count))
    panel_size = min(column_count, 16 if column_count < 200 else 32)
    origin = np.zeros(column_count) if centering is None else centering.origin
    for block in blocks.iterate_shifted(origin):
        columns = block[:, :-1]
        if centering is not None:
            columns -= np.multiply(block[:, -1:], centering.offset, out=np.empty_like(columns))
        if len(factor) < column_count:
            factor = merge_factors([factor, columns])
        else:
            factor = lapack.dtpqrt(
                0, panel_size, factor, columns, overwrite_a=True, overwrite_b=True
            )[0]
            factor *= -1  # Each update flips the sign of every row.
        raise_if_interrupted()
    return factor
