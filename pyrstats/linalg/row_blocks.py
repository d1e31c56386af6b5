"""Iteration over the rows of [x y] in cache-sized blocks, without a full copy."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyrstats.runtime import cost_model

_BLOCK_ELEMENT_COUNT = 65_536
_SECONDS_PER_PARTITION = 0.0005
_MAX_PARTITION_COUNT = 16


@dataclasses.dataclass(frozen=True, eq=False)
class RowBlocks:
    """The `rows` (all by default) of [x y], with optional `weights`."""

    x: np.ndarray
    y: np.ndarray | None = None
    weights: np.ndarray | None = None
    rows: np.ndarray | None = None

    @property
    def row_count(self) -> int:
        return len(self.x if self.rows is None else self.rows)

    @property
    def column_count(self) -> int:
        response_count = 0 if self.y is None else 1 if self.y.ndim == 1 else self.y.shape[1]
        return int(self.x.shape[1] + response_count)

    @property
    def estimated_seconds(self) -> float:
        """The estimated time to compute the cross-products."""
        column_count = self.column_count
        return cost_model.estimate_matmul(self.row_count * column_count * (column_count + 40))

    def split(self) -> list[RowBlocks]:
        """Split the rows into partitions for threads.

        The partition count depends only on the shape, and is limited so that the partitions'
        cross-products together are small relative to the data.
        """
        memory_limit = self.row_count / (4 * self.column_count + 1)
        limit = min(self.estimated_seconds / _SECONDS_PER_PARTITION, memory_limit)
        partition_count = min(2 ** int(np.log2(max(limit, 1))), _MAX_PARTITION_COUNT)
        boundaries = [self.row_count * i // partition_count for i in range(partition_count + 1)]
        return [self._slice_rows(slice(*bounds)) for bounds in itertools.pairwise(boundaries)]

    def _slice_rows(self, row_slice: slice) -> RowBlocks:
        if self.rows is not None:
            return dataclasses.replace(self, rows=self.rows[row_slice])
        y = None if self.y is None else self.y[row_slice]
        weights = None if self.weights is None else self.weights[row_slice]
        return RowBlocks(self.x[row_slice], y, weights)

    def get_max_weight_row(self) -> np.ndarray:
        if self.row_count == 0:
            return np.zeros(self.column_count)
        rows = slice(None) if self.rows is None else self.rows
        row = 0 if self.weights is None else int(self.weights[rows].argmax())
        row = row if self.rows is None else self.rows[row]
        responses = () if self.y is None else self.y[row : row + 1].ravel()
        return np.concatenate([self.x[row], responses], dtype=float)

    def iterate_shifted(self, origin: np.ndarray) -> Iterator[np.ndarray]:
        """Yield blocks of sqrt(weight) * [x - origin, y - origin, 1] in one reused buffer."""
        p, is_column_major = self.x.shape[1], self.x.strides[0] < self.x.strides[1]
        row_count, column_count = self.row_count, len(origin)
        block_size = max(_BLOCK_ELEMENT_COUNT // (column_count + 1), min(2 * column_count, 512))
        shape = (min(block_size, row_count), column_count + 1)
        buffer = np.empty(shape, order="F" if is_column_major else "C")
        for start in range(0, row_count, block_size):
            row_slice = slice(start, start + block_size)
            rows: Any = row_slice if self.rows is None else self.rows[row_slice]
            # `take` would first copy an array that is not contiguous.
            uses_take = self.rows is not None and self.x.flags.f_contiguous
            x = self.x.T.take(rows, axis=1).T if uses_take else self.x[rows]
            block = buffer[: len(x)]
            np.subtract(x, origin[:p], out=block[:, :p])
            if self.y is not None:
                np.subtract(self.y[rows].reshape(len(x), -1), origin[p:], out=block[:, p:-1])
            block[:, -1] = 1.0
            if self.weights is not None:
                block *= np.sqrt(self.weights[rows])[:, None]
            yield block


def sort_rows_by_code(codes: np.ndarray) -> np.ndarray:
    """The rows of code 0, then those of code 1, and so on. Small types sort in linear time."""
    return codes.astype(np.min_scalar_type(codes.max(initial=0))).argsort(kind="stable")


def split_rows_by_code(codes: np.ndarray, min_count: int = 0) -> list[np.ndarray]:
    """Return the rows of each code from 0, in at least `min_count` arrays, which may be empty."""
    return np.split(sort_rows_by_code(codes), np.bincount(codes, minlength=min_count).cumsum()[:-1])
