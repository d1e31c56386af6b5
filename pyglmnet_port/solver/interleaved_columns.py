"""Least-squares updates of a block of four consecutive columns in one pass over the rows.

The cross-products within each block are precomputed, so a step updates the other three gradients
without reading the rows. The iterates equal those of updating one column at a time.
"""

import numpy as np

from pyglmnet_port.solver.columns import (
    LANE_COUNT,
    Interleaved,
    compute_gradient,
    flush_residual,
    update_residual,
)
from pyglmnet_port.solver.state import State
from pyrstats.runtime import kernel
from pyrstats.runtime.kernel_helpers import implements, kernel_helper


@kernel(fast=True, _nrt=False)
def fill_block_products(columns: Interleaved, weights: np.ndarray, start: int, stop: int) -> None:
    """Compute the cross-products of the columns within each block from `start` to `stop`."""
    for block in range(start, stop):
        for lane in range(LANE_COUNT):
            for other in range(lane + 1):
                j, k = LANE_COUNT * block + lane, LANE_COUNT * block + other
                a, b, total = columns.x[lane, block], columns.x[other, block], 0.0
                center_a, center_b = columns.center[j], columns.center[k]
                for i in range(len(weights)):
                    total += weights[i] * (a[i] - center_a) * (b[i] - center_b)
                columns.products[j, other] = columns.products[k, lane] = total


@kernel_helper
def _switch_block(
    columns: Interleaved, weights: np.ndarray, residual: np.ndarray, old: int, new: int
) -> None:
    """Apply the steps of block `old` to `residual`, and compute the gradients of block `new`.

    The residual sums to zero, so the gradients need no centering.
    """
    x, steps, gradients, shift = columns.x, columns.steps, columns.gradients, 0.0
    for lane in range(LANE_COUNT):
        shift += steps[lane] * columns.center[LANE_COUNT * old + lane]
    old_a, old_b, old_c, old_d = x[0, old], x[1, old], x[2, old], x[3, old]
    new_a, new_b, new_c, new_d = x[0, new], x[1, new], x[2, new], x[3, new]
    step_a, step_b, step_c, step_d = steps[0], steps[1], steps[2], steps[3]
    a = b = c = d = 0.0
    for i in range(len(residual)):
        fitted = step_a * old_a[i] + step_b * old_b[i] + step_c * old_c[i] + step_d * old_d[i]
        updated = residual[i] = residual[i] - weights[i] * (fitted - shift)
        a += new_a[i] * updated
        b += new_b[i] * updated
        c += new_c[i] * updated
        d += new_d[i] * updated
    gradients[0], gradients[1], gradients[2], gradients[3] = a, b, c, d
    for lane in range(LANE_COUNT):
        steps[lane] = 0.0


@implements(compute_gradient, Interleaved)
def _compute_gradient(columns: Interleaved, state: State, j: int, k: int) -> float:
    block = j // LANE_COUNT
    if block != state.pending_column[k]:
        _switch_block(columns, state.weights, state.residual[k], state.pending_column[k], block)
        state.pending_column[k] = block
    return columns.gradients[j % LANE_COUNT] * columns.inverse_scale[j]


@implements(update_residual, Interleaved)
def _update_residual(columns: Interleaved, state: State, j: int, k: int, step: float) -> None:
    step *= columns.inverse_scale[j]
    columns.steps[j % LANE_COUNT] += step
    for lane in range(LANE_COUNT):
        columns.gradients[lane] -= step * columns.products[j, lane]


@implements(flush_residual, Interleaved)
def _flush_residual(columns: Interleaved, state: State, k: int) -> None:
    block = state.pending_column[k]
    _switch_block(columns, state.weights, state.residual[k], block, block)
