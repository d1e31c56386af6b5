"""Orthogonal updates of a factor: any matrix whose columns have the data's cross-products.

A factor is C-ordered and its last column is the response. The reflections are Householder's
(Golub and Van Loan, Matrix Computations, section 5.1).
"""

import math

import numpy as np

from pyrstats.runtime import kernel, raise_if_interrupted

_ENTRIES_PER_INTERRUPT_CHECK = 200_000_000


@kernel(fast=True)
def reflect_column(
    work: np.ndarray, row: int, column: int, offset: int, scratch: np.ndarray
) -> None:
    """Zero `column` below `row` by one reflection of the columns from index `offset`."""
    end = work.shape[0]
    while end > row + 1 and work[end - 1, column] == 0.0:
        end -= 1
    if end <= row + 1:
        return
    square = 0.0
    for i in range(row, end):
        square += work[i, column] * work[i, column]
    if square < 1e-280:
        return
    pivot = -math.copysign(math.sqrt(square), work[row, column])
    scale = 1.0 / (square - pivot * work[row, column])
    work[row, column] -= pivot
    # Unsigned indices need no wraparound check, so the loops can be vectorized.
    start, column_count = np.uint64(offset), np.uint64(work.shape[1])
    for j in range(start, column_count):
        scratch[j] = 0.0
    for i in range(row, end):
        entry = work[i, column]
        for j in range(start, column_count):
            scratch[j] += entry * work[i, j]
    for i in range(row, end):
        entry = work[i, column] * scale
        for j in range(start, column_count):
            work[i, j] -= entry * scratch[j]
        work[i, column] = 0.0
    work[row, column] = pivot


@kernel(fast=True)
def sum_squares_below(work: np.ndarray, row: int, column: int) -> float:
    """Return the sum of squares of `work[row:, column]`."""
    total = 0.0
    for i in range(row, work.shape[0]):
        total += work[i, column] * work[i, column]
    return total


def reduce_to_echelon_form(work: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Reduce `work` to echelon form in place, and return the mask of its pivot columns.

    A column within `tolerance` of the span of the preceding ones is projected onto that span.
    """
    independent, row = np.empty(work.shape[1], dtype=bool), 0
    step = 1 + _ENTRIES_PER_INTERRUPT_CHECK // (work.size + 1)
    for start in range(0, work.shape[1], step):
        row = _reduce_columns(
            work, tolerance, independent, row, start, min(start + step, work.shape[1])
        )
        raise_if_interrupted()
    return independent


@kernel
def _reduce_columns(
    work: np.ndarray, tolerance: np.ndarray, independent: np.ndarray, row: int, start: int, end: int
) -> int:
    scratch = np.empty(work.shape[1])
    for column in range(start, end):
        independent[column] = sum_squares_below(work, row, column) > tolerance[column] ** 2
        if independent[column]:
            reflect_column(work, row, column, column, scratch)
            row += 1
        else:
            for i in range(row, work.shape[0]):
                work[i, column] = 0.0
    return row


@kernel(fast=True)
def invert_triangle(work: np.ndarray, offset: int, size: int, inverse: np.ndarray) -> None:
    """Write the inverse of the triangular block of order `size` at `work[offset, offset]`."""
    for i in range(size - 1, -1, -1):
        for j in range(size):
            inverse[i, j] = 0.0
        inverse[i, i] = 1.0
        for k in range(i + 1, size):
            entry = work[offset + i, offset + k]
            for j in range(np.uint64(k), np.uint64(size)):
                inverse[i, j] -= entry * inverse[k, j]
        reciprocal = 1.0 / work[offset + i, offset + i]
        for j in range(size):
            inverse[i, j] *= reciprocal


@kernel(fast=True)
def drop_column(work: np.ndarray, column: int, column_count: int) -> None:
    """Delete `column` from the first `column_count`; retriangularize by Givens rotations."""
    response = work.shape[1] - 1
    for i in range(column_count):
        for j in range(np.uint64(max(column, i - 1)), np.uint64(column_count - 1)):
            work[i, j] = work[i, j + np.uint64(1)]
    for i in range(column, column_count - 1):
        row_count = math.hypot(work[i, i], work[i + 1, i])
        cosine, sine = work[i, i] / row_count, work[i + 1, i] / row_count
        for j in range(np.uint64(i), np.uint64(response + 1)):
            upper, lower = work[i, j], work[i + 1, j]
            work[i, j], work[i + 1, j] = (
                cosine * upper + sine * lower,
                cosine * lower - sine * upper,
            )


@kernel(fast=True)
def fit_subsets(
    factor: np.ndarray, tolerance: np.ndarray, masks: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Return the RSS of each row of `masks`, and write its `coefficients` (NaN if aliased).

    Modified Gram-Schmidt with the response as the last column is backward stable (Björck, 1967).
    Each subset reuses the basis prefix shared with the previous one, so nested models cost one fit.
    """
    row_count, column_count = factor.shape[0], factor.shape[1] - 1
    capacity = 1
    for model in range(len(masks)):
        size = 1
        for j in range(column_count):
            size += masks[model, j]
        capacity = max(capacity, min(size, row_count + 1))
    basis, residual = np.empty((capacity, row_count)), np.empty((capacity, row_count))
    triangle, effects = np.empty((capacity, capacity)), np.empty((2, capacity))
    order, is_in_basis = np.empty(capacity, np.int64), np.empty(column_count, np.bool_)
    rss = np.empty(len(masks))
    for i in range(row_count):
        residual[0, i] = factor[i, column_count]
    rank = 0
    for model in range(len(masks)):
        for j in range(column_count):
            is_in_basis[j] = False
            coefficients[model, j] = np.nan if masks[model, j] else 0.0
        shared_count = 0
        while shared_count < rank and masks[model, order[shared_count]]:
            is_in_basis[order[shared_count]] = True
            shared_count += 1
        rank = shared_count
        for j in range(column_count):
            if is_in_basis[j] or not masks[model, j]:
                continue
            for i in range(row_count):
                basis[rank, i] = factor[i, j]
            for k in range(rank):
                product = 0.0
                for i in range(row_count):
                    product += basis[k, i] * basis[rank, i]
                for i in range(row_count):
                    basis[rank, i] -= product * basis[k, i]
                triangle[k, rank] = product
            square = product = 0.0
            for i in range(row_count):
                square += basis[rank, i] * basis[rank, i]
                product += basis[rank, i] * residual[rank, i]
            if square <= tolerance[j] ** 2 or rank == row_count:
                continue
            norm = triangle[rank, rank] = math.sqrt(square)
            effect = effects[0, rank] = product / norm
            for i in range(row_count):
                basis[rank, i] /= norm
                residual[rank + 1, i] = residual[rank, i] - effect * basis[rank, i]
            order[rank] = j
            rank += 1
        for k in range(rank - 1, -1, -1):
            value = effects[0, k]
            for j in range(np.uint64(k + 1), np.uint64(rank)):
                value -= triangle[k, j] * effects[1, j]
            coefficients[model, order[k]] = effects[1, k] = value / triangle[k, k]
        square = 0.0
        for i in range(row_count):
            square += residual[rank, i] * residual[rank, i]
        rss[model] = square
    return rss
