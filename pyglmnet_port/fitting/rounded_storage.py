"""A compact dense x for ridge on wide data, which reads all of x in every pass."""

import numpy as np

from pyglmnet_port.fitting.dense_storage import DenseStorage, run_in_chunks, transpose_rows
from pyglmnet_port.solver.columns import LANE_COUNT, Dense, Interleaved
from pyglmnet_port.solver.interleaved_columns import fill_block_products
from pyglmnet_port.solver.state import allocate_aligned
from pyrstats.results.immutability import get_read_only_view
from pyrstats.runtime import kernel
from pyrstats.runtime.vector_math import from_bits, max_as_bits

_MAX_CODE = 2.0**31 - 2
# The largest accepted quantization step, in standard deviations. The RMS error is 0.3 steps.
_MAX_RELATIVE_STEP = 1e-8


class RoundedStorage(DenseStorage):
    """Columns as int32 multiples of `step` from their means, for fits limited by memory bandwidth.

    Rounding changes x in its tenth digit, so it is used only where a ridge penalty keeps the
    coefficients from changing by more, and only on rows for which `is_precise` holds. `lane_count`
    is 1, or `LANE_COUNT` for least squares with one response. If `dtype` is float64, the multiples
    are not rounded, so no digit changes.
    """

    def __init__(self, x: np.ndarray, lane_count: int, dtype: type) -> None:
        (n, p), self.exact_x, self.lane_count = x.shape, x, lane_count
        block_count = -(-p // lane_count)
        self.storage_indices = np.arange(p) % lane_count * block_count + np.arange(p) // lane_count
        codes = allocate_aligned((lane_count * block_count, n), dtype)
        codes[block_count - 1 :: block_count] = 0  # The last columns may be only padding.
        self.origin, self.step = np.empty(p), np.empty(p)
        rows, order = get_read_only_view(x if x.flags.forc else x.copy()), np.arange(n)

        def round_chunk(chunk: slice) -> None:
            if rows.flags.f_contiguous:
                columns = rows.T[chunk]
            else:
                columns = np.empty((chunk.stop - chunk.start, n))
                transpose_rows(rows, order, chunk.start, columns)
            chunk_arrays = self.storage_indices[chunk], self.origin[chunk], self.step[chunk]
            _round_columns(get_read_only_view(columns), codes, *chunk_arrays)

        run_in_chunks(round_chunk, p, x.size)
        super().__init__(get_read_only_view(codes))

    def compute_statistics(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        statistics = super().compute_statistics(weights)
        mean, variance = (values[self.storage_indices] for values in statistics)
        with np.errstate(all="ignore"):
            return self.origin + mean * self.step, variance * self.step * self.step

    def is_precise(self, weights: np.ndarray, variance: np.ndarray) -> bool:
        """Return whether each column is constant or has a step far below its standard deviation."""
        if not np.isfinite(variance).all():
            return False
        is_coarse = self.step > _MAX_RELATIVE_STEP * np.sqrt(variance)
        coarse = self.exact_x[np.ix_(weights > 0, is_coarse)]
        return bool((coarse == coarse[0]).all())

    def build_columns(
        self,
        weights: np.ndarray,
        row_mask: np.ndarray | None,
        center: np.ndarray,
        inverse_scale: np.ndarray,
    ) -> Dense | Interleaved:
        center, inverse_scale = (center - self.origin) / self.step, inverse_scale * self.step
        if self.lane_count == 1:
            return super().build_columns(weights, row_mask, center, inverse_scale)
        x, padded_center = self.x.reshape(LANE_COUNT, -1, len(weights)), np.zeros(len(self.x))
        padded_center[: len(center)] = center
        products = np.empty((len(padded_center), LANE_COUNT))
        columns = Interleaved(x, padded_center, inverse_scale, products, *np.zeros((2, LANE_COUNT)))
        run_in_chunks(
            lambda s: fill_block_products(columns, weights, s.start, s.stop), x.shape[1], x.size
        )
        return columns


@kernel(fast=True)
def _round_columns(
    x: np.ndarray, codes: np.ndarray, indices: np.ndarray, origin: np.ndarray, step: np.ndarray
) -> None:
    for j in range(len(x)):
        column, code, total, max_bits = x[j], codes[indices[j]], 0.0, 0
        for i in range(len(column)):
            total += column[i]
        center = total / len(column)
        for i in range(len(column)):
            max_bits = max_as_bits(max_bits, abs(column[i] - center))
        origin[j], step[j] = center, from_bits(max_bits) / _MAX_CODE
        if step[j] == 0.0:
            step[j] = 1.0
        inverse_step = 1.0 / step[j]
        for i in range(len(column)):
            value = (column[i] - center) * inverse_step
            code[i] = np.rint(value) if codes.itemsize == 4 else value
