"""A sparse x in the layout that the solver reads."""

from typing import Any

import numpy as np

from pyglmnet_port.fitting.dense_storage import NO_SKETCH
from pyglmnet_port.solver.columns import Sparse
from pyrstats.results.immutability import get_read_only_view
from pyrstats.runtime import kernel


class SparseStorage:
    """Compressed columns, with each entry stored once."""

    sketch = NO_SKETCH

    def __init__(self, x: Any) -> None:
        self.values = get_read_only_view(np.ascontiguousarray(x.data, dtype=float))
        # Unsigned, so that the compiler omits the check for a negative index.
        rows = np.ascontiguousarray(x.indices, dtype=np.int32).view(np.uint32)
        self.rows = get_read_only_view(rows)
        self.indptr = get_read_only_view(x.indptr.astype(np.uint64))
        self.max_column_entries = int(np.diff(x.indptr).max())

    def compute_statistics(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's mean and variance, for `weights` that sum to 1."""
        return self._scan_columns(weights)[:2]

    def _scan_columns(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        p = len(self.indptr) - 1
        mean, variance, is_full = np.empty(p), np.empty(p), np.empty(p, np.bool_)
        row_count = np.count_nonzero(weights)
        _fill_statistics(
            self.values, self.rows, self.indptr, weights, row_count, mean, variance, is_full
        )
        return mean, variance, is_full

    def build_columns(
        self,
        weights: np.ndarray,
        row_mask: np.ndarray | None,
        center: np.ndarray,
        inverse_scale: np.ndarray,
    ) -> Sparse:
        """Center a column with no implicit zeros entry by entry, because its mean may be huge."""
        entry_shift = np.zeros(len(center))
        if self.max_column_entries >= np.count_nonzero(weights):
            entry_shift = np.where(self._scan_columns(weights)[2], center, 0.0)
        entries = [self.values, self.rows, self.indptr]
        if row_mask is not None:
            entries = [array.copy() for array in entries]
            _filter_entries(*entries, row_mask)
        values, rows, indptr = map(get_read_only_view, entries)
        buffers = np.empty(int(indptr[-1])), np.zeros(len(inverse_scale))
        row_shift = center - entry_shift
        return Sparse(values, rows, indptr, entry_shift, row_shift, inverse_scale, *buffers)


@kernel
def _fill_statistics(
    values: np.ndarray,
    rows: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
    row_count: int,
    mean: np.ndarray,
    variance: np.ndarray,
    is_full: np.ndarray,
) -> None:
    for j in range(len(mean)):
        total, stored_weight, stored_count, origin = 0.0, 0.0, 0, 0.0
        for entry in range(indptr[j], indptr[j + 1]):
            weight = weights[rows[entry]]
            total += weight * values[entry]
            stored_weight += weight
            stored_count += weight > 0.0
            origin = values[entry] if weight > 0.0 else origin
        is_full[j] = stored_count == row_count
        if is_full[j]:
            total = 0.0
            for entry in range(indptr[j], indptr[j + 1]):
                total += weights[rows[entry]] * (values[entry] - origin)
            total += origin
        squares = 0.0 if is_full[j] else max(1.0 - stored_weight, 0.0) * total * total
        for entry in range(indptr[j], indptr[j + 1]):
            value = values[entry] - total
            squares += weights[rows[entry]] * value * value
        mean[j], variance[j] = total, squares


@kernel
def _filter_entries(
    values: np.ndarray, rows: np.ndarray, indptr: np.ndarray, row_mask: np.ndarray
) -> None:
    """Compact the arrays in place to the entries of the rows in `row_mask`."""
    size, start = np.uint64(0), indptr[0]
    for j in range(1, len(indptr)):
        for entry in range(start, indptr[j]):
            values[size], rows[size] = values[entry], rows[entry]
            size += np.uint64(row_mask[rows[entry]])
        start, indptr[j] = indptr[j], size
