"""Wide data (p > n), for which the n x n kernel matrix XX' determines the fit."""

from typing import Any

import numpy as np

from pypls.solver.batches import EPSILON, ShiftedSample, make_slices
from pyrstats.linalg import merge_factors, try_cholesky
from pyrstats.runtime import cost_model, parallel_map, raise_if_interrupted

_BLOCK_COLUMNS = 512


def compute_kernel(
    x: np.ndarray, means: np.ndarray | None = None, multipliers: np.ndarray | None = None
) -> np.ndarray:
    """Return XX' of the centered, scaled `x` without copying it. `multipliers` needs `means`."""
    (n, p), block_size = x.shape, max(_BLOCK_COLUMNS, len(x))

    def compute_partial_kernel(chunk: slice) -> np.ndarray:
        products: Any = 0
        for start in range(chunk.start, min(chunk.stop, p), block_size):
            columns = slice(start, min(start + block_size, chunk.stop))
            block = x[:, columns] if means is None else x[:, columns] - means[columns]
            if multipliers is not None:
                block *= multipliers[columns]
            if start == chunk.start:
                products = block @ block.T
            else:
                products += block @ block.T
            raise_if_interrupted()
        return products

    seconds = cost_model.estimate_matmul(0.75 * n * n * p)  # the product is symmetric
    chunk_count = 1 if n * n * p < 40_000_000 else 8 if p >= 24 * n else 2
    kernel, *partial_kernels = parallel_map(
        compute_partial_kernel, make_slices(p, -(-p // chunk_count)), seconds=seconds
    )
    for partial_kernel in partial_kernels:
        kernel += partial_kernel
    return kernel


def reduce_columns(sample: ShiftedSample) -> ShiftedSample:
    """Express `sample` in a basis of n columns, where unscaled fits give the same predictions."""
    n = len(sample.x)
    factor = try_cholesky(compute_kernel(sample.x))
    x = (merge_factors([sample.x.T]) if factor is None else factor).T
    rotation_error = EPSILON * np.sqrt(np.median(np.vecdot(x, x)) / n)
    storage_error = np.sqrt(np.mean(sample.rounding_errors**2))
    return ShiftedSample(
        np.ascontiguousarray(x), sample.y, np.full(n, rotation_error + storage_error)
    )
