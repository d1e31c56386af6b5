"""Means and centered cross-products, which can be accumulated over blocks of rows.

Blocks are merged as in Chan, Golub and LeVeque (1979), which avoids catastrophic cancellation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrstats.linalg.gram import compute_cross_products, subtract_outer_product
from pyrstats.linalg.row_blocks import RowBlocks, sort_rows_by_code, split_rows_by_code
from pyrstats.runtime import parallel_map

# The maximum ratio of a subtracted sum of squares to the difference.
_MAX_CANCELLATION_RATIO = 64.0
# Below this duration, thread dispatch costs as much as the work, and BLAS is single-threaded.
_PARALLEL_THRESHOLD_SECONDS = 3e-5
_MAX_BATCH_SIZE = 50_000


@dataclass(frozen=True, eq=False)
class Moments:
    """The weighted means and centered cross-products of the columns [x y].

    The mean is stored as `origin + offset` to preserve precision. `is_finite` is false if the data
    contain NaN or Inf, or if their squares overflow.
    """

    row_count: int
    total_weight: float
    origin: np.ndarray
    offset: np.ndarray
    cross_products: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.offset

    @property
    def constant_mask(self) -> np.ndarray:
        """The mask of columns that are exactly constant on the rows with positive weight."""
        return self.cross_products.diagonal() == 0

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.cross_products.diagonal()).all())

    def compute_uncentered(self) -> np.ndarray:
        """Return the cross-products about zero."""
        return self.cross_products + self.total_weight * np.outer(self.mean, self.mean)

    @staticmethod
    def merge(partitions: Sequence[Moments]) -> Moments:
        """Return the moments of the union of disjoint sets of rows."""
        if len(partitions) == 1:
            return partitions[0]
        weights = np.array([partition.total_weight for partition in partitions])
        origin, total_weight = partitions[int(weights.argmax())].origin, float(weights.sum())
        with np.errstate(over="ignore", invalid="ignore"):
            means = np.array(
                [(partition.origin - origin) + partition.offset for partition in partitions]
            )
            offset = weights @ means / (total_weight or 1.0)
            deviations = (means - offset) * np.sqrt(weights)[:, None]
            cross_products = deviations.T @ deviations
            for partition in partitions:
                cross_products += partition.cross_products
        row_count = sum(partition.row_count for partition in partitions)
        return Moments(row_count, total_weight, origin, offset, cross_products)

    def subtract(self, subset: Moments, overwrite: bool = False) -> Moments | None:
        """Return the moments without the rows of `subset`, or None if cancellation is too large.

        With `overwrite`, the result reuses the memory of `subset`.
        """
        remaining_weight = self.total_weight - subset.total_weight
        if remaining_weight * _MAX_CANCELLATION_RATIO <= self.total_weight:
            return None
        mean_difference = (subset.origin - self.origin) + (subset.offset - self.offset)
        out = subset.cross_products if overwrite else None
        cross_products = np.subtract(self.cross_products, subset.cross_products, out=out)
        scale = math.sqrt(subset.total_weight * self.total_weight / remaining_weight)
        subtract_outer_product(cross_products, mean_difference * scale, out=cross_products)
        max_squares = cross_products.diagonal() * _MAX_CANCELLATION_RATIO
        if np.count_nonzero(max_squares < self.cross_products.diagonal()):
            return None
        offset = self.offset - mean_difference * (subset.total_weight / remaining_weight)
        row_count = self.row_count - subset.row_count
        return Moments(row_count, remaining_weight, self.origin, offset, cross_products)


def compute_moments(
    x: np.ndarray,
    y: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> Moments:
    """Return the moments of [x y] on `rows` (all by default), without copying `x`."""
    blocks = RowBlocks(x, y, weights, rows)
    if (seconds := blocks.estimated_seconds) < _PARALLEL_THRESHOLD_SECONDS:
        return _compute_partition_moments(blocks)
    return Moments.merge(parallel_map(_compute_partition_moments, blocks.split(), seconds=seconds))


def compute_fold_moments(
    x: np.ndarray,
    y: np.ndarray | None,
    weights: np.ndarray | None,
    folds: np.ndarray,
    min_fold_count: int = 0,
) -> list[Moments]:
    """Return the moments of each fold.

    `folds` has one fold code per row. `min_fold_count` allows for trailing empty folds.
    """
    fold_sizes = np.bincount(folds, minlength=min_fold_count)
    blocks = RowBlocks(x, y, weights)
    batch_size = len(fold_sizes) * blocks.column_count * (blocks.column_count + fold_sizes.max())
    if batch_size <= _MAX_BATCH_SIZE and weights is None and fold_sizes.all():
        columns = x if y is None else np.column_stack([x, y])
        return _compute_batched_moments(columns, sort_rows_by_code(folds), fold_sizes)
    return parallel_map(
        lambda rows: compute_moments(x, y, weights, rows),
        split_rows_by_code(folds, min_fold_count),
        seconds=blocks.estimated_seconds,
    )


def _compute_batched_moments(
    columns: np.ndarray, order: np.ndarray, fold_sizes: np.ndarray
) -> list[Moments]:
    """Compute the moments of small folds in one batch.

    Each fold is padded with its first row, which is also its origin.
    """
    indices = np.arange(fold_sizes.max())
    is_fold_row = indices < fold_sizes[:, None]
    batch = columns[order[(fold_sizes.cumsum() - fold_sizes)[:, None] + indices * is_fold_row]]
    origins = batch[:, 0].copy()
    with np.errstate(over="ignore", invalid="ignore"):
        batch -= origins[:, None]
        offsets = batch.sum(axis=1) / fold_sizes[:, None]
        batch -= offsets[:, None]
        batch[~is_fold_row] = 0.0
        cross_products = batch.mT @ batch
    row_counts, weights = fold_sizes.tolist(), map(float, fold_sizes)
    return list(map(Moments, row_counts, weights, origins, offsets, cross_products, strict=True))


def compute_training_moments(
    full_moments: Moments, fold_moments: Sequence[Moments], fold: int
) -> Moments:
    """Return the moments of all folds except `fold`, by subtraction if that is accurate."""
    return full_moments.subtract(fold_moments[fold]) or Moments.merge(
        [*fold_moments[:fold], *fold_moments[fold + 1 :]]
    )


@np.errstate(over="ignore", invalid="ignore")
def _compute_partition_moments(blocks: RowBlocks) -> Moments:
    # Using a data row as the origin makes a constant column exactly zero, and saves a pass.
    moments = _compute_moments_about(blocks, blocks.get_max_weight_row())
    subtracted_squares = (
        moments.total_weight / _MAX_CANCELLATION_RATIO * moments.offset * moments.offset
    )
    if np.count_nonzero(subtracted_squares > moments.cross_products.diagonal()):
        return _compute_moments_about(blocks, moments.mean)
    return moments


def _compute_moments_about(blocks: RowBlocks, origin: np.ndarray) -> Moments:
    p = len(origin)
    products = compute_cross_products(blocks.iterate_shifted(origin), p + 1)
    total_weight, sums = products.item(-1), products[-1, :-1]
    offset, scaled_sums = sums / (total_weight or 1.0), sums / math.sqrt(total_weight or 1.0)
    # The result is compacted in the memory of `products`, dropping its last row and column.
    cross_products = products.ravel()[: p * p].reshape(p, p)
    subtract_outer_product(products[:-1, :-1], scaled_sums, out=cross_products)
    return Moments(blocks.row_count, total_weight, origin, offset, cross_products)
