"""Functions of centered rows, evaluated in blocks to avoid a centered copy of the matrix."""

from collections.abc import Callable

import numpy as np

from pypls.solver.batches import make_slices
from pyrstats.runtime import cost_model, limit_blas, parallel_map, raise_if_interrupted

_BLOCK_ENTRIES = 65_536


def map_centered_rows(
    x: np.ndarray,
    means: np.ndarray,
    function: Callable[[np.ndarray], np.ndarray],
    column_count: int,
) -> np.ndarray:
    """Return `function(x - means)`, which has `column_count` columns.

    `function` may overwrite its argument.
    """
    n, p = x.shape
    result, block_size = np.empty((n, column_count)), max(_BLOCK_ENTRIES // p, 32)

    def fill_chunk(chunk: slice) -> None:
        for start in range(chunk.start, min(chunk.stop, n), block_size):
            block = slice(start, start + block_size)
            result[block] = function(x[block] - means)
            raise_if_interrupted()

    seconds = cost_model.estimate_matmul(n * p * (column_count + 30))
    parallel_map(fill_chunk, make_slices(n, 4 * block_size), seconds=seconds)
    return result


@limit_blas
def multiply_centered(x: np.ndarray, means: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return map_centered_rows(x, means, lambda rows: rows @ matrix, matrix.shape[1])
