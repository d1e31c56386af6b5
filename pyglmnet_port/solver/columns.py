"""Storage formats of x, and the column operations that coordinate descent needs from each.

Columns are centered and scaled on the fly, so every fold reads the same x. A residual update is
partly deferred in `state.pending_step`: a dense update is fused with the next gradient, and a
sparse update omits the constant that centering would add to every row.
"""

from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver.state import INDEX_MASK, STALE, State
from pyrstats.runtime.kernel_helpers import generic_helper, implements, inline_helper

LANE_COUNT = 4


class Dense(NamedTuple):
    x: np.ndarray  # p x n
    center: np.ndarray
    inverse_scale: np.ndarray
    row_ranges: np.ndarray  # (start, stop) pairs; all rows outside them have weight 0


class Sparse(NamedTuple):
    """Compressed sparse columns.

    Column j is centered by subtracting `entry_shift[j]` from its stored entries and `row_shift[j]`
    from all of its rows. One of the two is 0.
    """

    values: np.ndarray
    rows: np.ndarray
    indptr: np.ndarray
    entry_shift: np.ndarray
    row_shift: np.ndarray
    inverse_scale: np.ndarray
    weighted_values: np.ndarray  # entry times row weight; recomputed with the curvature
    weighted_sum: np.ndarray
    uniform_weight: float = 0.0  # if nonzero, every row's weight; replaces `weighted_values`


class Gram(NamedTuple):
    """Weighted cross-products, for covariance updates. `State.residual` then holds x'r."""

    cross_products: np.ndarray
    inverse_scale: np.ndarray
    inverse_weight: float


class Interleaved(NamedTuple):
    """Column j is `x[j % 4, j // 4]`, because four sequential streams load faster than one.

    `steps` and `gradients` belong to the block of four columns whose index is in
    `state.pending_column`. See `interleaved_columns`.
    """

    x: np.ndarray
    center: np.ndarray
    inverse_scale: np.ndarray
    products: np.ndarray  # of each column with the columns of its block
    steps: np.ndarray
    gradients: np.ndarray


type Columns = Dense | Sparse | Gram | Interleaved


@generic_helper(inline=True)
def compute_gradient(columns: Columns, state: State, j: int, k: int) -> float:
    """Return the inner product of column `j` and the residual of response `k`."""
    raise NotImplementedError


@generic_helper(inline=True)
def compute_gradients(columns: Columns, state: State, j: int, gradients: np.ndarray) -> None:
    """Fill `gradients` for all responses, whose pending steps must be in the same column."""
    raise NotImplementedError


@generic_helper(inline=True)
def get_curvature(columns: Columns, state: State, j: int) -> float:
    """Return the weighted sum of squares of column `j`, recomputing it if it is STALE."""
    raise NotImplementedError


@generic_helper(inline=True)
def update_residual(columns: Columns, state: State, j: int, k: int, step: float) -> None:
    """Apply `step` in coefficient `j` to residual `k`. Call after its gradient and curvature."""
    raise NotImplementedError


@generic_helper(inline=True)
def update_intercept(columns: Columns, state: State, k: int) -> float:
    """Subtract the optimal intercept step from residual `k`, and return the step."""
    raise NotImplementedError


@generic_helper(inline=True)
def flush_residual(columns: Columns, state: State, k: int) -> None:
    """Apply the pending step to the residual of response `k`."""
    raise NotImplementedError


@generic_helper()
def add_columns(
    columns: Columns, indices: np.ndarray, steps: np.ndarray, count: int, eta: np.ndarray
) -> float:
    """Add the first `count` columns of `indices`, times `steps`, to `eta`.

    Return a constant that the caller must still add to every row.
    """
    raise NotImplementedError


@implements(compute_gradient, Dense)
def _compute_dense_gradient(columns: Dense, state: State, j: int, k: int) -> float:
    step, pending_j = state.pending_step[k], state.pending_column[k] & INDEX_MASK
    x, center, inverse_scale = columns.x[j], columns.center[j], columns.inverse_scale[j]
    pending_x, pending_center = columns.x[pending_j], columns.center[pending_j]
    weights, residual, is_stale = state.weights, state.residual[k], state.curvature[j] == STALE
    total = squares = 0.0
    for index in range(len(columns.row_ranges)):
        rows = range(columns.row_ranges[index, 0], columns.row_ranges[index, 1])
        if step == 0.0:
            for i in rows:
                total += (x[i] - center) * residual[i]
        elif is_stale:
            for i in rows:
                value = x[i] - center
                updated = residual[i] - step * weights[i] * (pending_x[i] - pending_center)
                squares += weights[i] * value * value
                total += value * updated
                residual[i] = updated
        else:
            for i in rows:
                updated = residual[i] - step * weights[i] * (pending_x[i] - pending_center)
                total += (x[i] - center) * updated
                residual[i] = updated
    if is_stale and step != 0.0:
        state.curvature[j] = squares * inverse_scale * inverse_scale
    state.pending_step[k] = 0.0
    return total * inverse_scale


@implements(compute_gradients, Dense)
def _compute_dense_gradients(columns: Dense, state: State, j: int, gradients: np.ndarray) -> None:
    """Process responses in pairs, which share the loads of x and of the weights."""
    pending_step, count = state.pending_step, len(gradients)
    if count % 2:
        gradients[count - 1] = compute_gradient(columns, state, j, count - 1)
    for k in range(0, count - 1, 2):
        step_a, step_b = pending_step[k], pending_step[k + 1]
        pending_j = state.pending_column[k if step_a != 0.0 else k + 1] & INDEX_MASK
        center, pending_center, a, b = columns.center[j], columns.center[pending_j], 0.0, 0.0
        x, pending_x, weights = columns.x[j], columns.x[pending_j], state.weights
        residual_a, residual_b = state.residual[k], state.residual[k + 1]
        for index in range(len(columns.row_ranges)):
            rows = range(columns.row_ranges[index, 0], columns.row_ranges[index, 1])
            if step_a == 0.0 and step_b == 0.0:
                for i in rows:
                    a += (x[i] - center) * residual_a[i]
                    b += (x[i] - center) * residual_b[i]
            else:
                for i in rows:
                    value, shift = x[i] - center, weights[i] * (pending_x[i] - pending_center)
                    updated_a = residual_a[i] - step_a * shift
                    updated_b = residual_b[i] - step_b * shift
                    a += value * updated_a
                    b += value * updated_b
                    residual_a[i], residual_b[i] = updated_a, updated_b
        pending_step[k] = pending_step[k + 1] = 0.0
        gradients[k], gradients[k + 1] = a * columns.inverse_scale[j], b * columns.inverse_scale[j]


@implements(compute_gradients, Sparse, Gram)
def _loop_over_responses(columns: Columns, state: State, j: int, gradients: np.ndarray) -> None:
    for k in range(len(gradients)):
        gradients[k] = compute_gradient(columns, state, j, k)


@implements(get_curvature, Dense)
def _get_dense_curvature(columns: Dense, state: State, j: int) -> float:
    if state.curvature[j] == STALE:
        x, center, weights = columns.x[j], columns.center[j], state.weights
        total = 0.0
        for i in range(len(x)):
            value = x[i] - center
            total += weights[i] * value * value
        state.curvature[j] = total * columns.inverse_scale[j] * columns.inverse_scale[j]
    return state.curvature[j]


@implements(update_residual, Dense)
def _update_dense_residual(columns: Dense, state: State, j: int, k: int, step: float) -> None:
    state.pending_step[k] = step * columns.inverse_scale[j]
    state.pending_column[k] = j


@implements(flush_residual, Dense)
def _flush_dense_residual(columns: Dense, state: State, k: int) -> None:
    j, step = state.pending_column[k], state.pending_step[k]
    x, center, weights, residual = columns.x[j], columns.center[j], state.weights, state.residual[k]
    total = 0.0
    for i in range(len(x)):
        residual[i] -= step * weights[i] * (x[i] - center)
        total += residual[i]
    state.pending_step[k] = 0.0
    state.residual_sum[k] = total


@implements(update_intercept, Dense)
def _update_dense_intercept(columns: Dense, state: State, k: int) -> float:
    flush_residual(columns, state, k)
    step = state.residual_sum[k] / state.status.weight_sum
    weights, residual = state.weights, state.residual[k]
    for i in range(len(residual)):
        residual[i] -= step * weights[i]
    return step


@implements(add_columns, Dense)
def _add_dense_columns(
    columns: Dense, indices: np.ndarray, steps: np.ndarray, count: int, eta: np.ndarray
) -> float:
    x, center, inverse_scale = columns.x, columns.center, columns.inverse_scale
    for first in range(0, count, 2):
        second = min(first + 1, count - 1)
        a, b = indices[first], indices[second]
        step_a = steps[first] * inverse_scale[a]
        step_b = steps[second] * inverse_scale[b] if second > first else 0.0
        x_a, x_b, center_a, center_b = x[a], x[b], center[a], center[b]
        for i in range(len(eta)):
            eta[i] += step_a * (x_a[i] - center_a) + step_b * (x_b[i] - center_b)
    return 0.0


@inline_helper
def _compute_sparse_dot(
    values: np.ndarray, rows: np.ndarray, entry_shift: float, residual: np.ndarray
) -> float:
    """Use four accumulators: twice as fast as one, or as the compiler's gather instructions."""
    a = b = c = d = 0.0
    block_count = len(values) // 4
    for block in range(block_count):
        a += (values[4 * block] - entry_shift) * residual[rows[4 * block]]
        b += (values[4 * block + 1] - entry_shift) * residual[rows[4 * block + 1]]
        c += (values[4 * block + 2] - entry_shift) * residual[rows[4 * block + 2]]
        d += (values[4 * block + 3] - entry_shift) * residual[rows[4 * block + 3]]
    for entry in range(4 * block_count, len(values)):
        a += (values[entry] - entry_shift) * residual[rows[entry]]
    return (a + b) + (c + d)


@inline_helper
def _reweight_column(columns: Sparse, state: State, j: int, k: int) -> float:
    """Recompute column `j`'s weighted entries and curvature; return its dot with residual `k`."""
    entry_shift, row_shift = columns.entry_shift[j], columns.row_shift[j]
    inverse_scale = columns.inverse_scale[j]
    weights, residual = state.weights, state.residual[k]
    total = squares = product = 0.0
    for entry in range(columns.indptr[j], columns.indptr[j + 1]):
        value, i = columns.values[entry] - entry_shift, columns.rows[entry]
        weighted_value = columns.weighted_values[entry] = weights[i] * value
        total += weighted_value
        squares += weighted_value * value
        product += value * residual[i]
    columns.weighted_sum[j] = total
    squares += row_shift * (row_shift * state.status.weight_sum - 2.0 * total)
    state.curvature[j] = squares * inverse_scale * inverse_scale
    return product


@implements(compute_gradient, Sparse)
def _compute_sparse_gradient(columns: Sparse, state: State, j: int, k: int) -> float:
    if state.pending_step[k] != 0.0 and state.curvature[j] == STALE:
        total = _reweight_column(columns, state, j, k)
    else:
        start, stop = columns.indptr[j], columns.indptr[j + 1]
        values, rows = columns.values[start:stop], columns.rows[start:stop]
        total = _compute_sparse_dot(values, rows, columns.entry_shift[j], state.residual[k])
    pending_term = state.pending_step[k] * columns.weighted_sum[j]
    total += pending_term - columns.row_shift[j] * state.residual_sum[k]
    return total * columns.inverse_scale[j]


@implements(get_curvature, Sparse)
def _get_sparse_curvature(columns: Sparse, state: State, j: int) -> float:
    if state.curvature[j] == STALE:
        _reweight_column(columns, state, j, 0)
    return state.curvature[j]


@implements(update_residual, Sparse)
def _update_sparse_residual(columns: Sparse, state: State, j: int, k: int, step: float) -> None:
    rows, weighted_values, residual = columns.rows, columns.weighted_values, state.residual[k]
    step *= columns.inverse_scale[j]
    if columns.uniform_weight:
        values, entry_shift = columns.values, columns.entry_shift[j]
        weighted_step = step * columns.uniform_weight
        for entry in range(columns.indptr[j], columns.indptr[j + 1]):
            residual[rows[entry]] -= weighted_step * (values[entry] - entry_shift)
    else:
        for entry in range(columns.indptr[j], columns.indptr[j + 1]):
            residual[rows[entry]] -= step * weighted_values[entry]
    state.pending_step[k] += step * columns.row_shift[j]
    centered_sum = columns.weighted_sum[j] - columns.row_shift[j] * state.status.weight_sum
    state.residual_sum[k] -= step * centered_sum


@implements(flush_residual, Sparse)
def _flush_sparse_residual(columns: Sparse, state: State, k: int) -> None:
    pending_step, weights, residual = state.pending_step[k], state.weights, state.residual[k]
    total = 0.0
    for i in range(len(residual)):
        residual[i] += pending_step * weights[i]
        total += residual[i]
    state.pending_step[k] = 0.0
    state.residual_sum[k] = total


@implements(update_intercept, Sparse)
def _update_sparse_intercept(columns: Sparse, state: State, k: int) -> float:
    step = state.residual_sum[k] / state.status.weight_sum
    state.pending_step[k] -= step
    state.residual_sum[k] = 0.0
    return step


@implements(add_columns, Sparse)
def _add_sparse_columns(
    columns: Sparse, indices: np.ndarray, steps: np.ndarray, count: int, eta: np.ndarray
) -> float:
    constant = 0.0
    for index in range(count):
        j = indices[index]
        step, entry_shift = steps[index] * columns.inverse_scale[j], columns.entry_shift[j]
        for entry in range(columns.indptr[j], columns.indptr[j + 1]):
            eta[columns.rows[entry]] += step * (columns.values[entry] - entry_shift)
        constant -= step * columns.row_shift[j]
    return constant


@implements(compute_gradient, Gram)
def _compute_gram_gradient(columns: Gram, state: State, j: int, k: int) -> float:
    return state.residual[k, j] * columns.inverse_scale[j]


@implements(get_curvature, Gram, Interleaved)
def _get_fixed_curvature(columns: Gram | Interleaved, state: State, j: int) -> float:
    return state.curvature[j]


@implements(update_residual, Gram)
def _update_gram_residual(columns: Gram, state: State, j: int, k: int, step: float) -> None:
    cross_products, products = columns.cross_products[j], state.residual[k]
    step *= columns.inverse_scale[j] * columns.inverse_weight
    for other in range(len(products)):
        products[other] -= step * cross_products[other]


@implements(flush_residual, Gram)
def _flush_gram_residual(columns: Gram, state: State, k: int) -> None:
    return


@implements(update_intercept, Gram, Interleaved)
def _skip_intercept_update(columns: Gram | Interleaved, state: State, k: int) -> float:
    return 0.0
