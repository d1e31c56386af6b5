"""The data of a fit as validated arrays, and the subsets of rows that fits are trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.fitting.dense_storage import DenseStorage, to_column_major
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.rounded_storage import RoundedStorage
from pyglmnet_port.fitting.sparse_moments import compute_sparse_moments
from pyglmnet_port.fitting.sparse_storage import SparseStorage
from pyglmnet_port.solver.columns import LANE_COUNT
from pyrstats.formula.data.rows import RowLabels
from pyrstats.linalg import Moments, compute_fold_moments, compute_moments
from pyrstats.linalg.squares import MIN_SQUARES, validate_squares
from pyrstats.models.solver.risk_sets import RiskSetIndex, build_risk_set_index
from pyrstats.runtime import cost_model, parallel_map
from pyrstats.validation import check_finite

_MIN_ENTRIES_TO_ROUND = 1 << 21
_MIN_ENTRIES_TO_INTERLEAVE = 1 << 16

type Storage = DenseStorage | SparseStorage


class ColumnStatistics(NamedTuple):
    storage: Storage
    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcome:
    """The response in the form that the solvers and the measures use.

    `y` is n x K: numbers, class proportions, or for Cox the columns start, stop, status and
    stratum. If the response was a matrix of counts, `weights` are multiplied by its row totals, and
    `row_weights` are the original weights. `offset` is n x 1 or n x K.
    """

    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | None = None
    names: list[str] | None = None
    row_weights: np.ndarray | None = None
    classes: list[Any] | None = None  # the caller's label of each class

    @property
    def has_counts(self) -> bool:
        return self.row_weights is not None

    def take(self, rows: np.ndarray | slice) -> Outcome:
        offset = None if self.offset is None else self.offset[rows]
        row_weights = None if self.row_weights is None else self.row_weights[rows]
        y, weights = self.y[rows], self.weights[rows]
        return Outcome(y, weights, offset, self.names, row_weights, self.classes)

    @cached_property
    def target(self) -> np.ndarray:
        """The response of a least-squares fit: `y` minus the offset."""
        return self.y if self.offset is None else self.y - self.offset


@dataclass(frozen=True, eq=False)
class Problem:
    """`x` is dense or sparse, and may alias the caller's array. It is validated when first read."""

    x: Any
    outcome: Outcome
    names: Sequence[str]
    rows: RowLabels | None = None  # labels for error messages

    @property
    def is_dense(self) -> bool:
        return isinstance(self.x, np.ndarray)

    @cached_property
    def storage(self) -> Storage:
        return DenseStorage(to_column_major(self.x)) if self.is_dense else SparseStorage(self.x)

    @cached_property
    def rounded_storage(self) -> RoundedStorage:
        return RoundedStorage(self.x, 1, np.int32)

    @cached_property
    def interleaved_storage(self) -> RoundedStorage:
        is_large = self.entry_count >= _MIN_ENTRIES_TO_ROUND
        return RoundedStorage(self.x, LANE_COUNT, np.int32 if is_large else np.float64)

    def reorder_rows(self, order: np.ndarray) -> Problem:
        """Return a dense problem with its rows in `order`, whose x the solver need not copy."""
        check_finite("x", self.x, self.names, self.rows)
        return Problem(to_column_major(self.x, order).T, self.outcome.take(order), self.names)

    @property
    def entry_count(self) -> int:
        return int(self.x.size)

    @cached_property
    def unequal_weights(self) -> np.ndarray | None:
        """The weights, or None where all are 1."""
        return self.outcome.weights if np.count_nonzero(self.outcome.weights != 1) else None

    @cached_property
    def risk_set_index(self) -> RiskSetIndex:
        """The risk sets of a Cox response."""
        return build_risk_set_index(self.outcome.y)

    @cached_property
    def _row_major_x(self) -> Any:
        return self.x if self.is_dense else self.x.tocsr()

    def take(self, rows: np.ndarray) -> Any:
        """Return a copy of the `rows` of x."""
        return self._row_major_x[rows]

    def compute_moments(self, rows: np.ndarray | None = None) -> Moments:
        """Return the moments of [x y] over `rows` (default: all), for least squares."""
        y, weights = self.outcome.target, self.outcome.weights
        if self.is_dense:
            moments = compute_moments(self.x, y, self.unequal_weights, rows)
        elif rows is None:
            moments = compute_sparse_moments(self._row_major_x, y, weights)
        else:
            moments = compute_sparse_moments(self.take(rows), y[rows], weights[rows])
        return self.validate_moments(moments)

    def compute_fold_moments(self, codes: np.ndarray) -> list[Moments]:
        if self.is_dense:
            return compute_fold_moments(self.x, self.outcome.target, self.unequal_weights, codes)
        rows = [np.flatnonzero(codes == fold) for fold in range(codes.max() + 1)]
        seconds = cost_model.estimate_passes(self._row_major_x.size, 50)
        return parallel_map(self.compute_moments, rows, seconds=seconds)

    def validate_variance(self, mean: np.ndarray, variance: np.ndarray) -> None:
        """Raise if a `variance`, of x's columns and then y's, is not finite or underflows.

        NA, Inf and overflow propagate to the variance, which saves a separate pass over x.
        """
        if variance[variance.argmin()] > MIN_SQUARES and variance[variance.argmax()] < np.inf:
            return
        if self.is_dense and not np.isfinite(variance).all():
            check_finite("x", self.x, self.names, self.rows)
        validate_squares(variance, self.names, (mean != 0) & (np.abs(mean) < 1e-151))

    def validate_moments(self, moments: Moments) -> Moments:
        self.validate_variance(moments.mean, moments.cross_products.diagonal())
        return moments

    def __reduce__(self) -> tuple[Any, ...]:
        return Problem, (self.x, self.outcome, self.names)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The rows of `problem` in `row_mask` (default: all). The other rows get a weight of 0."""

    problem: Problem
    row_mask: np.ndarray | None = None

    @property
    def row_count(self) -> int:
        return len(self.problem.outcome.y) if self.row_mask is None else int(self.row_mask.sum())

    @cached_property
    def total_weight(self) -> float:
        return float(self.raw_weights.sum())

    @property
    def raw_weights(self) -> np.ndarray:
        weights = self.problem.outcome.weights
        return weights if self.row_mask is None else weights * self.row_mask

    @cached_property
    def weights(self) -> np.ndarray:
        """The weights, normalized to sum to 1."""
        if self.total_weight == 0:
            raise ValueError("the weights of all training rows are 0")
        return self.raw_weights / self.total_weight

    @cached_property
    def _exact_statistics(self) -> ColumnStatistics:
        mean, variance = self.problem.storage.compute_statistics(self.weights)
        self.problem.validate_variance(mean, variance)
        return ColumnStatistics(self.problem.storage, mean, variance)

    def compute_statistics(self, settings: Settings, ridge_storage: str | None) -> ColumnStatistics:
        """Return the storage that suits `settings`, and each column's mean and variance.

        `ridge_storage` is the storage for a wide ridge: "interleaved", "rounded" or None (exact).
        """
        problem, interleaves = self.problem, ridge_storage == "interleaved"
        if ridge_storage and is_wide_ridge(problem, settings, interleaves):
            storage = problem.interleaved_storage if interleaves else problem.rounded_storage
            mean, variance = storage.compute_statistics(self.weights)
            if storage.is_precise(self.weights, variance):
                return ColumnStatistics(storage, mean, variance)
        return self._exact_statistics


def is_wide_ridge(problem: Problem, settings: Settings, interleaves: bool) -> bool:
    """Return whether every pass reads all of a large x, under a strong ridge and no limits."""
    (n, p), ratio = problem.x.shape, settings.lambda_min_ratio
    min_entries = _MIN_ENTRIES_TO_INTERLEAVE if interleaves else _MIN_ENTRIES_TO_ROUND
    is_large = problem.is_dense and n < p and problem.entry_count >= min_entries
    is_strong = settings.lambda_ is None and (ratio is None or ratio >= 1e-4)
    is_uniform = settings.standardize and settings.intercept and settings.penalty_factor is None
    allows_rounding = settings.control.thresh >= 1e-10
    is_ridge = settings.alpha == 0 and settings.limits is None
    return is_ridge and is_large and is_strong and is_uniform and allows_rounding


# Least squares needs only the moments of [x y]; every other model needs the rows.
type TrainingData = TrainingRows | Moments
