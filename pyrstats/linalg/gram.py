"""Symmetric matrix updates by panels of rows, which avoid a temporary copy of the matrix."""

import functools
from collections.abc import Iterator

import numpy as np

from pyrstats.runtime import cost_model, limit_blas, parallel_map, raise_if_interrupted

_MAX_SINGLE_PANEL_SIZE = 256
_PANEL_SIZE = 128


@functools.lru_cache(maxsize=16)
def _split_into_panels(column_count: int) -> list[slice]:
    panel_size = _PANEL_SIZE if column_count > _MAX_SINGLE_PANEL_SIZE else _MAX_SINGLE_PANEL_SIZE
    return [slice(start, start + panel_size) for start in range(0, column_count, panel_size)]


@limit_blas
def compute_cross_products(blocks: Iterator[np.ndarray], column_count: int) -> np.ndarray:
    """Return the sum of B'B over the matrices B in `blocks`."""
    products, panels = np.zeros((column_count, column_count)), _split_into_panels(column_count)
    for block in blocks:
        if len(panels) == 1:
            products += block.T @ block
            raise_if_interrupted()
        else:
            seconds = cost_model.estimate_matmul(block.size * column_count)
            add_products = functools.partial(_add_panel_products, products, block)
            parallel_map(add_products, reversed(panels), seconds=seconds)
    for panel in panels[1:]:
        products[: panel.start, panel] = products[panel, : panel.start].T
    return products


def _add_panel_products(products: np.ndarray, block: np.ndarray, panel: slice) -> None:
    panel_columns = block[:, panel]
    products[panel, : panel.start] += panel_columns.T @ block[:, : panel.start]
    products[panel, panel] += panel_columns.T @ panel_columns


def subtract_outer_product(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """Write `matrix` minus the outer product of `vector` to `out`.

    `out` may overlap `matrix` if it does not start at a higher address.
    """
    for panel in _split_into_panels(len(vector)):
        outer_product = vector[panel, None] * vector
        out[panel] = np.subtract(matrix[panel], outer_product, out=outer_product)
