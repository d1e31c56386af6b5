"""Gains: the decrease in RSS from adding a term to a model that is projected out of a factor."""

import math

import numpy as np

from pyleaps.solver.reflections import invert_triangle, reflect_column, sum_squares_below
from pyrstats.runtime import kernel


@kernel(fast=True)
def compute_block_gain(
    work: np.ndarray, row: int, start: int, end: int, tolerance: np.ndarray
) -> tuple[float, float]:
    """Return the gain and the resulting RSS from adding the columns `start:end`."""
    column_count = end - start
    block = np.empty((work.shape[0] - row, column_count + 1))
    for i in range(block.shape[0]):
        for j in range(column_count):
            block[i, j] = work[row + i, start + j]
        block[i, column_count] = work[row + i, work.shape[1] - 1]
    scratch = np.empty(column_count + 1)
    rank, gain = np.int64(0), 0.0
    for j in range(np.int64(0), column_count):
        if sum_squares_below(block, rank, j) > tolerance[start + j] ** 2:
            reflect_column(block, rank, j, j, scratch)
            gain += block[rank, column_count] ** 2
            rank += 1
    return (gain if rank else -1.0), sum_squares_below(block, rank, column_count)


@kernel(fast=True)
def compute_addition_gains(
    work: np.ndarray,
    row: int,
    terms: np.ndarray,
    tolerance: np.ndarray,
    gains: np.ndarray,
    new_rss: np.ndarray,
) -> None:
    """Write each term's gain and `new_rss`, for the model in the rows of `work` above `row`.

    `terms` is the term index of each column. A term that depends on the model has a gain of -1.
    """
    column_count = work.shape[1] - 1
    sums = np.empty((3, column_count + 1))
    for j in range(column_count + 1):
        sums[0, j] = sums[1, j] = sums[2, j] = 0.0
    # The loop is unrolled by four rows, to reduce the stores to `sums`.
    row_count, zeros = work.shape[0], sums[2]
    for i in range(row, row_count, 4):
        a, b = work[i], work[i + 1] if i + 1 < row_count else zeros
        c, d = (
            work[i + 2] if i + 2 < row_count else zeros,
            work[i + 3] if i + 3 < row_count else zeros,
        )
        y_a, y_b, y_c, y_d = a[column_count], b[column_count], c[column_count], d[column_count]
        for j in range(column_count + 1):
            x_a, x_b, x_c, x_d = a[j], b[j], c[j], d[j]
            sums[0, j] += x_a * x_a + x_b * x_b + x_c * x_c + x_d * x_d
            sums[1, j] += x_a * y_a + x_b * y_b + x_c * y_c + x_d * y_d
    rss, start = sums[0, column_count], np.int64(0)
    while start < column_count:
        term, end = terms[start], start + 1
        while end < column_count and terms[end] == term:
            end += 1
        gain, term_rss = -1.0, rss
        if sums[0, start] > tolerance[start] ** 2:
            gain = sums[1, start] ** 2 / sums[0, start]
            term_rss = rss - gain
        # For a nearly exact fit, the subtraction suffers from cancellation.
        if end > start + 1 or term_rss < 1e-4 * rss:
            gain, term_rss = compute_block_gain(work, row, start, end, tolerance)
        gains[term], new_rss[term] = gain, term_rss
        start = end


@kernel(fast=True)
def compute_swap_gains(
    work: np.ndarray,
    tolerance: np.ndarray,
    model: np.ndarray,
    removed_columns: np.ndarray,
    gains: np.ndarray,
    new_rss: np.ndarray,
) -> None:
    """Compute the addition gains of `model` without each of `removed_columns`.

    The other columns of `model` get -inf. They form a triangular matrix in the top rows of `work`.
    Removing one adds a single direction, a row of the inverse of that matrix, to the residual
    space.
    """
    size, column_count = len(model), work.shape[1] - 1
    triangle, inverse = np.empty((size, size)), np.empty((size, size))
    model_indices, sums = np.empty(column_count, np.int64), np.empty((4, column_count + 1))
    for j in range(size):
        model_indices[model[j]] = j
        for i in range(size):
            triangle[i, j] = work[i, model[j]]
    invert_triangle(triangle, np.int64(0), size, inverse)
    squares, products, residual_squares, direction = sums[0], sums[1], sums[2], sums[3]
    for j in range(column_count + 1):
        squares[j] = products[j] = residual_squares[j] = 0.0
    for i in range(size, work.shape[0]):
        response = work[i, column_count]
        for j in range(column_count + 1):
            squares[j] += work[i, j] * work[i, j]
            products[j] += work[i, j] * response
    for j in range(column_count):
        direction[j] = products[j] / squares[j] if squares[j] > 0.0 else 0.0
    for i in range(size, work.shape[0]):
        response = work[i, column_count]
        for j in range(column_count):
            residual_squares[j] += (response - direction[j] * work[i, j]) ** 2
    for row in range(len(removed_columns)):
        model_index, squared_norm = model_indices[removed_columns[row]], 0.0
        for i in range(model_index, size):
            squared_norm += inverse[model_index, i] ** 2
        for j in range(column_count + 1):
            direction[j] = 0.0
        for i in range(model_index, size):
            entry = inverse[model_index, i] / math.sqrt(squared_norm)
            for j in range(column_count + 1):
                direction[j] += entry * work[i, j]
        response = direction[column_count]
        for j in range(column_count):
            square = squares[j] + direction[j] * direction[j]
            gains[row, j], new_rss[row, j] = -1.0, squares[column_count] + response * response
            if square > tolerance[j] ** 2:
                gains[row, j] = (products[j] + direction[j] * response) ** 2 / square
                # A sum of nonnegative terms avoids cancellation in a nearly exact fit.
                squared_determinant = (response * squares[j] - direction[j] * products[j]) ** 2
                new_rss[row, j] = residual_squares[j] + squared_determinant / (
                    square * squares[j] + 1e-300
                )
        for i in range(size):
            gains[row, model[i]] = -np.inf
        gains[row, removed_columns[row]] = response * response
        new_rss[row, removed_columns[row]] = squares[column_count]
