"""Least squares with R's rule for linearly dependent columns.

The rows are first reduced to a *factor*: any small matrix with the cross-products of
[1 x y]. Every model on those columns can then be solved without the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from pyrstats.linalg.moments import compute_moments
from pyrstats.linalg.qr import compute_qr_factor, compute_triangular_factor
from pyrstats.results import Serializable
from pyrstats.runtime import cost_model, import_scipy_linalg, kernel, limit_blas, parallel_map, warn

RANK_TOLERANCE = 1e-7
# A column whose centered norm is under this fraction of its norm has a large mean.
_LARGE_MEAN_THRESHOLD = 1e-5
# The tolerance for such a column, which is that of R's glm.
_LARGE_MEAN_TOLERANCE = 1e-11
_CHOLESKY_SIZE_THRESHOLD = 10_000
# A sum of squares above this, or below its reciprocal, may have overflowed or underflowed.
_MAX_SUM_OF_SQUARES = 1e280


@dataclass(frozen=True, eq=False)
class LeastSquaresSolution(Serializable, kind="pyrstats.Solution"):
    """A solved least-squares problem. The intercept, if any, is column 0.

    `independent_mask` marks the columns that do not depend on earlier ones. `r_factor` has one row
    per independent column, and all columns. `effects` is the response in the same basis.
    """

    renamed_fields: ClassVar = {1: {"kept": "independent_mask", "triangle": "r_factor"}}

    independent_mask: np.ndarray
    r_factor: np.ndarray
    effects: np.ndarray
    rss: float

    @property
    def rank(self) -> int:
        return len(self.effects)

    @property
    def is_full_rank(self) -> bool:
        return self.rank == len(self.independent_mask)

    @cached_property
    def _square_factor(self) -> np.ndarray:
        return np.asfortranarray(self.r_factor[:, self.independent_mask])

    @cached_property
    @limit_blas
    def slopes(self) -> np.ndarray:
        """The coefficients, with zero for dependent columns."""
        slopes = np.zeros(len(self.independent_mask))
        if self.rank:
            lapack = import_scipy_linalg().lapack
            slopes[self.independent_mask] = lapack.dtrtrs(self._square_factor, self.effects)[0]
        return slopes

    @property
    def coefficients(self) -> np.ndarray:
        """The coefficients, with NaN for dependent columns."""
        return np.where(self.independent_mask, self.slopes, np.nan)

    @cached_property
    @limit_blas
    def inverse(self) -> np.ndarray:
        """A matrix A with A A' = (X'WX)^-1; its rows for dependent columns are zero."""
        inverse = np.zeros((len(self.independent_mask), self.rank))
        if self.rank:
            lapack = import_scipy_linalg().lapack
            inverse[self.independent_mask] = lapack.dtrtri(self._square_factor)[0]
        return inverse

    @property
    def unscaled_errors(self) -> np.ndarray:
        """The standard errors for a dispersion of 1, with NaN for dependent columns."""
        return np.where(self.independent_mask, compute_column_norms(self.inverse.T), np.nan)

    @property
    @limit_blas
    def unscaled_covariance(self) -> np.ndarray:
        """(X'WX)^-1 for the independent columns."""
        inverse_factor = self.inverse[self.independent_mask]
        return inverse_factor @ inverse_factor.T

    @cached_property
    def factor(self) -> np.ndarray:
        """The factor of the design matrix and the response."""
        factor = np.zeros((self.rank + 1, len(self.independent_mask) + 1))
        factor[:-1, :-1] = self.r_factor
        factor[:, -1] = np.append(self.effects, self.rss**0.5)
        return factor


def compute_column_norms(matrix: np.ndarray) -> np.ndarray:
    """Return the Euclidean norm of each column, without overflow or underflow."""
    return np.hypot.reduce(matrix, axis=0, initial=0.0)


def are_squares_in_range(sums: np.ndarray) -> bool:
    """Return whether all `sums` of squares are safe from overflow and underflow."""
    is_in_range = (sums > 1 / _MAX_SUM_OF_SQUARES) & (sums < _MAX_SUM_OF_SQUARES)
    return bool(np.all(is_in_range | (sums == 0)))


def add_intercept_to_factor(
    centered_factor: np.ndarray, total_weight: float, mean: np.ndarray
) -> np.ndarray:
    """Return the factor of [1 x y], given the factor of the centered [x y]."""
    factor = np.zeros((len(centered_factor) + 1, len(mean) + 1))
    factor[0, 0], factor[0, 1:] = total_weight**0.5, total_weight**0.5 * mean
    factor[1:, 1:] = centered_factor
    return factor


def factorize_design(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, intercept: bool
) -> np.ndarray:
    """Return the triangular factor of the weighted [1 x y], or of [x y] without `intercept`."""
    row_count = len(x) if weights is None else np.count_nonzero(weights)
    # For a nearly square matrix, QR costs little more than Cholesky, which would often fail.
    is_tall = row_count > 1.6 * (x.shape[1] + intercept)
    if is_tall and x.size > _CHOLESKY_SIZE_THRESHOLD:
        moments = compute_moments(x, y, weights)
        if are_squares_in_range(moments.cross_products.diagonal()):
            factor = compute_triangular_factor(x, y, weights, center=intercept, moments=moments)
            if intercept:
                factor = add_intercept_to_factor(factor, moments.total_weight, moments.mean)
            return factor
    if row_count < len(x) and weights is not None:
        x, y, weights = x[weights > 0], y[weights > 0], weights[weights > 0]
    return _factorize_by_qr(x, y, np.ones(row_count) if weights is None else weights, intercept)


def _factorize_by_qr(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, intercept: bool
) -> np.ndarray:
    """Return the factor by one QR of all rows, shifted by their mean to preserve precision."""
    columns = np.ones((len(x), x.shape[1] + intercept + 1), order="F")
    columns[:, intercept:-1], columns[:, -1] = x, y
    if intercept:
        origin = weights @ columns / weights.sum()
        origin[0] = 0
        columns -= origin
    columns *= np.sqrt(weights)[:, None]
    factor = compute_qr_factor(columns)
    if intercept:
        factor[0] += factor[0, 0] * origin
    return factor


@kernel(fast=True)
def _triangularize_columns(
    columns: np.ndarray, thresholds: np.ndarray, independent_mask: np.ndarray
) -> None:
    """Run Householder QR in place, skipping each column whose residual norm is below its threshold.

    Each row of `columns` is a matrix column. Those from index len(thresholds) on are only
    transformed. Trailing zeros are skipped (Golub and Van Loan 2013, sections 5.2 and 6.5).
    """
    column_count, row_count = columns.shape
    rank = 0
    for j in range(len(thresholds)):
        pivot = columns[j]
        end = row_count
        while end > rank and pivot[end - 1] == 0.0:
            end -= 1
        norm = 0.0
        for i in range(rank, end):
            norm += pivot[i] * pivot[i]
        norm = np.sqrt(norm)
        independent_mask[j] = norm > 0.0 and norm >= thresholds[j]
        if independent_mask[j]:
            if end > rank + 1:
                diagonal = -norm if pivot[rank] > 0 else norm
                pivot[rank] -= diagonal
                scale = 1.0 / (diagonal * pivot[rank])
                reflector = pivot[rank:end]
                for k in range(j + 1, column_count):
                    column = columns[k, rank:end]
                    product = 0.0
                    for i in range(end - rank):
                        product += reflector[i] * column[i]
                    product *= scale
                    for i in range(end - rank):
                        column[i] += product * reflector[i]
                pivot[rank] = diagonal
            rank += 1
        for i in range(rank, end):
            pivot[i] = 0.0


def _triangularize(matrix: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Triangularize the first len(thresholds) columns; also return their independence mask."""
    # Scaling by powers of two is exact, and keeps the squares in range.
    scale = np.ldexp(1.0, np.frexp(np.abs(matrix).max(axis=0, initial=0.0))[1])
    columns = np.divide(matrix.T, scale[:, None], order="C")
    independent_mask = np.empty(len(thresholds), dtype=np.bool_)
    _triangularize_columns(columns, thresholds / scale[: len(thresholds)], independent_mask)
    return columns.T * scale, independent_mask


def _build_solution(reduced: np.ndarray, independent_mask: np.ndarray) -> LeastSquaresSolution:
    rank = int(independent_mask.sum())
    residuals = reduced[rank:, -1]
    return LeastSquaresSolution(
        independent_mask, reduced[:rank, :-1], reduced[:rank, -1], float(residuals @ residuals)
    )


def _compute_thresholds(columns: np.ndarray, tol: float, intercept: bool) -> np.ndarray:
    """Return the residual norm under which each column of a factor is dependent.

    R's rule is `tol` times the column's norm. Beside an intercept, that rule discards a column
    with a large mean, such as the timestamps of one minute, so its centered norm is used instead.
    """
    if not intercept:
        return tol * compute_column_norms(columns)
    centered_norms = compute_column_norms(columns[1:])
    norms = np.hypot(columns[0], centered_norms)
    reduced_thresholds = np.maximum(tol * centered_norms, min(tol, _LARGE_MEAN_TOLERANCE) * norms)
    return np.where(centered_norms < _LARGE_MEAN_THRESHOLD * norms, reduced_thresholds, tol * norms)


def solve_least_squares(
    factor: np.ndarray, tol: float = RANK_TOLERANCE, intercept: bool = False
) -> LeastSquaresSolution:
    """Regress the last column of the triangular `factor` on the other columns.

    As in R, a column is dependent if its residual on earlier columns is below `tol` times its norm.
    `intercept` indicates that column 0 is the intercept.
    """
    thresholds = tol * compute_column_norms(factor[:, :-1])
    diagonal = np.abs(factor.diagonal()[: len(thresholds)])
    if len(diagonal) == len(thresholds) and (diagonal > thresholds).all():
        return _build_solution(factor, np.ones(len(thresholds), dtype=bool))
    thresholds = _compute_thresholds(factor[:, :-1], tol, intercept)
    return _build_solution(*_triangularize(factor, thresholds))


def solve_columns(
    factor: np.ndarray, columns: np.ndarray, tol: float = RANK_TOLERANCE, intercept: bool = False
) -> LeastSquaresSolution:
    """Regress the last column of `factor` on `columns`, in that order."""
    selected = factor[:, np.append(columns, -1)]
    thresholds = _compute_thresholds(selected[:, :-1], tol, intercept)
    return _build_solution(*_triangularize(selected, thresholds))


def evaluate_additions(
    factor: np.ndarray,
    base_columns: np.ndarray,
    blocks: Sequence[np.ndarray],
    tol: float,
    intercept: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ranks and the RSS of the models that add one of `blocks` to `base_columns`."""
    selected = factor[:, np.concatenate([base_columns, *blocks, [-1]])]
    thresholds = _compute_thresholds(selected, tol, intercept)
    reduced, independent_mask = _triangularize(selected, thresholds[: len(base_columns)])
    rank = int(independent_mask.sum())
    residuals, block_sizes = reduced[rank:], np.array([len(block) for block in blocks])
    starts = len(base_columns) + np.cumsum(block_sizes) - block_sizes
    ranks, rss = np.empty((2, len(blocks)))
    single_columns = starts[block_sizes == 1]
    ranks[block_sizes == 1], rss[block_sizes == 1] = _evaluate_single_columns(
        residuals[:, single_columns], residuals[:, -1], thresholds[single_columns]
    )
    for i in np.flatnonzero(block_sizes > 1):
        block_columns = starts[i] + np.arange(block_sizes[i])
        block_factor = residuals[:, np.append(block_columns, -1)]
        solution = _build_solution(*_triangularize(block_factor, thresholds[block_columns]))
        ranks[i], rss[i] = solution.rank, solution.rss
    return rank + ranks, rss


def _evaluate_single_columns(
    x: np.ndarray, y: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's independence mask, and the RSS of `y` regressed on that column alone."""
    norms = compute_column_norms(x)
    independent_mask = (norms > 0) & (norms >= thresholds)
    directions = x / np.where(independent_mask, norms, np.inf)
    residuals = y[:, None] - directions * (y @ directions)
    return independent_mask, np.einsum("ij,ij->j", residuals, residuals)


def evaluate_deletions(
    solution: LeastSquaresSolution, blocks: Sequence[np.ndarray], tol: float, intercept: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ranks and the RSS of the models that drop one of `blocks` from `solution`."""
    ranks, rss = np.empty(len(blocks)), np.empty(len(blocks))
    errors = solution.unscaled_errors
    for i, block in enumerate(blocks):
        if solution.is_full_rank and len(block) == 1:
            ranks[i] = solution.rank - 1
            rss[i] = solution.rss + (solution.slopes[block[0]] / errors[block[0]]) ** 2
        else:
            columns = np.delete(np.arange(len(solution.independent_mask)), block)
            submodel = solve_columns(solution.factor, columns, tol, intercept)
            ranks[i], rss[i] = submodel.rank, submodel.rss
    return ranks, rss


@limit_blas
def compute_linear_predictor(x: np.ndarray, slopes: np.ndarray, intercept: bool) -> np.ndarray:
    """Return [1 x] @ `slopes` without forming [1 x]. `slopes` is a vector or a matrix."""
    product = x @ slopes[intercept:]
    if intercept:
        product += slopes[0]
    return product


def compute_unscaled_variances(
    x: np.ndarray, solution: LeastSquaresSolution, intercept: bool
) -> np.ndarray:
    """Return x' (X'WX)^-1 x for each row of `x`."""
    variances = np.empty(len(x))
    inverse, block_size = solution.inverse, max(256, 2**16 // max(solution.rank, 1))

    def fill_block(start: int) -> None:
        rotated = compute_linear_predictor(x[start : start + block_size], inverse, intercept)
        variances[start : start + block_size] = np.einsum("ij,ij->i", rotated, rotated)

    seconds = cost_model.estimate_block_matmul(x.size * (solution.rank + 20))
    parallel_map(fill_block, range(0, len(x), block_size), seconds=seconds)
    return variances


def warn_if_not_estimable(x: np.ndarray, solution: LeastSquaresSolution, intercept: bool) -> None:
    """Warn if a row of `x` violates a linear dependency among the training columns.

    The prediction for such a row depends on which of the dependent columns was dropped.
    """
    if solution.is_full_rank:
        return
    mask = solution.independent_mask
    dependent_factor = solution.r_factor[:, ~mask]
    dependency = solution.inverse[mask] @ dependent_factor
    columns = np.column_stack([np.ones((len(x), int(intercept))), x])
    independent, dependent = columns[:, mask], columns[:, ~mask]
    magnitude = np.abs(independent) @ np.abs(dependency) + np.abs(dependent)
    magnitude += 1e-3 * compute_column_norms(dependent_factor)
    if (np.abs(independent @ dependency - dependent) > 1e-6 * magnitude).any():
        warn(
            "prediction from rank-deficient fit: some new rows violate the linear dependency "
            "among the training columns, so their predictions are not estimable"
        )
