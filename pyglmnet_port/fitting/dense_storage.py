"""One copy of a dense x in the layout that the solver reads, shared by all folds and alphas."""

import itertools
from collections.abc import Callable
from functools import cached_property

import numpy as np

from pyglmnet_port.solver.columns import Dense, Interleaved
from pyglmnet_port.solver.state import allocate_aligned
from pyrstats.results.immutability import get_read_only_view
from pyrstats.runtime import cost_model, kernel, parallel_map

MIN_ROWS_TO_SKIP = 2000
_ENTRIES_PER_CHUNK = 1 << 19
_MIN_COLUMNS_TO_SKETCH = 500
_MIN_ENTRIES_TO_SKETCH = 1 << 18
_CODE_RANGE = 254.0
_FLOAT32_EPSILON = 2.0**-23
NO_SKETCH = (np.zeros((0, 0), np.int8), np.zeros((0, 3)))


def run_in_chunks(function: Callable[[slice], None], count: int, entry_count: int) -> None:
    """Call `function` on slices that cover range(count), on threads if `entry_count` is large."""
    chunk_count = min(entry_count // _ENTRIES_PER_CHUNK, count)
    if chunk_count < 2:
        return function(slice(0, count))
    bounds = [count * index // chunk_count for index in range(chunk_count + 1)]
    chunks = itertools.starmap(slice, itertools.pairwise(bounds))
    parallel_map(function, chunks, seconds=cost_model.estimate_passes(entry_count))


def to_column_major(x: np.ndarray, order: np.ndarray | None = None) -> np.ndarray:
    """Return `x` transposed and contiguous, with its rows in `order`; a view where possible."""
    if x.flags.f_contiguous:
        return get_read_only_view(x.T if order is None else x.T.take(order, axis=1))
    columns, rows = allocate_aligned(x.shape[::-1]), get_read_only_view(np.ascontiguousarray(x))
    order = np.arange(len(x)) if order is None else order
    run_in_chunks(lambda s: transpose_rows(rows, order, s.start, columns[s]), x.shape[1], x.size)
    return get_read_only_view(columns)


def _find_row_ranges(weights: np.ndarray) -> np.ndarray:
    """Return the row ranges before and after the longest run of zero weights, or all rows."""
    n = len(weights)
    if n >= MIN_ROWS_TO_SKIP and not weights.all():
        nonzero_rows = np.flatnonzero(np.concatenate([[1], weights, [1]])) - 1
        k = np.diff(nonzero_rows).argmax()
        return np.array([[0, nonzero_rows[k] + 1], [nonzero_rows[k + 1], n]], np.uint64)
    return np.array([[0, n]], np.uint64)


class DenseStorage:
    """Columns that are contiguous in memory."""

    def __init__(self, columns: np.ndarray) -> None:
        self.x = columns

    @cached_property
    def sketch(self) -> tuple[np.ndarray, np.ndarray]:
        """The quantized copy of x for `Screen`, or `NO_SKETCH` if x is too small to benefit."""
        if len(self.x) < _MIN_COLUMNS_TO_SKETCH and self.x.size < _MIN_ENTRIES_TO_SKETCH:
            return NO_SKETCH
        codes, quantization = np.empty(self.x.shape, np.int8), np.empty((len(self.x), 3))
        x = self.x
        run_in_chunks(lambda s: _quantize_columns(x[s], codes[s], quantization[s]), len(x), x.size)
        return codes, quantization

    def compute_statistics(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's mean and variance, for `weights` that sum to 1."""
        mean, variance, row = np.empty(len(self.x)), np.empty(len(self.x)), weights.argmax()

        def fill_chunk(chunk: slice) -> None:
            _fill_statistics(self.x[chunk], weights, row, mean[chunk], variance[chunk])

        run_in_chunks(fill_chunk, len(mean), self.x.size)
        return mean, variance

    def build_columns(
        self,
        weights: np.ndarray,
        row_mask: np.ndarray | None,
        center: np.ndarray,
        inverse_scale: np.ndarray,
    ) -> Dense | Interleaved:
        return Dense(self.x, center, inverse_scale, _find_row_ranges(weights))


@kernel
def transpose_rows(rows: np.ndarray, order: np.ndarray, start: int, columns: np.ndarray) -> None:
    """Fill `columns` from the columns of `rows` from `start` on, with the rows in `order`."""
    for block_start in range(0, len(rows), 32):
        block = order[block_start : block_start + 32]
        for j in range(len(columns)):
            column = columns[j, block_start : block_start + 32]
            for i in range(len(column)):
                column[i] = rows[np.uint64(block[i]), np.uint64(start + j)]


@kernel(fast=True)
def _fill_statistics(
    x: np.ndarray, weights: np.ndarray, row: int, mean: np.ndarray, variance: np.ndarray
) -> None:
    """Shift by `row`, of positive weight, so that a constant column's variance is exactly 0."""
    for j in range(len(x)):
        column, origin, total, squares = x[j], np.float64(x[j, row]), 0.0, 0.0
        for i in range(len(column)):
            total += weights[i] * (column[i] - origin)
        center = origin + total
        for i in range(len(column)):
            value = column[i] - center
            squares += weights[i] * value * value
        mean[j], variance[j] = center, squares


@kernel(fast=True)
def _quantize_columns(x: np.ndarray, codes: np.ndarray, quantization: np.ndarray) -> None:
    """Quantize each column to bytes, and bound the error, including that of float32 sums."""
    n = x.shape[1]
    for j in range(len(x)):
        column, code, mean, squares = x[j], codes[j], 0.0, 0.0
        for i in range(n):
            mean += column[i]
        mean /= n
        for i in range(n):
            squares += (column[i] - mean) * (column[i] - mean)
        step = 9.0 * np.sqrt(squares / n) / _CODE_RANGE + 1e-300
        inverse_step, squared_error = 1.0 / step, 0.0
        for i in range(n):
            value = (column[i] - mean) * inverse_step
            rounded = np.rint(min(max(value, -127.0), 127.0))
            code[i] = np.int8(np.int32(rounded))
            squared_error += (value - rounded) * (value - rounded)
        error = step * np.sqrt(squared_error)
        quantization[j, 0], quantization[j, 1] = mean, step
        quantization[j, 2] = error + (n + 2) * _FLOAT32_EPSILON * (np.sqrt(squares) + error)
