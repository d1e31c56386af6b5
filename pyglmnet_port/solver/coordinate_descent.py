"""Coordinate descent on a penalized weighted least-squares problem.

Friedman, Hastie and Tibshirani (2010), JSS 33(1), section 2; the block update of a group of
coefficients is that of Simon, Friedman and Hastie (2013), arXiv:1311.6529.
"""

import math

from pyglmnet_port.solver.columns import (
    Columns,
    compute_gradient,
    compute_gradients,
    flush_residual,
    get_curvature,
    update_intercept,
    update_residual,
)
from pyglmnet_port.solver.state import (
    ACTIVE,
    INDEX_MASK,
    INTERRUPTED,
    RUNNING,
    STRONG,
    TOO_MANY_COLUMNS,
    TOO_MANY_PASSES,
    GroupWorkspace,
    SolverOptions,
    State,
)
from pyrstats.runtime.kernel_helpers import inline_helper, kernel_helper


@kernel_helper
def run_coordinate_descent(
    columns: Columns,
    state: State,
    options: SolverOptions,
    groups: GroupWorkspace | None,
    k: int,
    lambda_: float,
    active_set_only: bool,
) -> None:
    """Update response `k`, or all responses if `groups` is set, until convergence.

    It has converged when the largest change in a pass over the strong set is below
    `options.tolerance`. After any other pass, only the active set is updated until it converges.
    `active_set_only` applies to the first pass.
    """
    status, k = state.status, k & INDEX_MASK
    l1_penalty, l2_penalty = lambda_ * options.alpha, lambda_ * (1.0 - options.alpha)
    while status.code == RUNNING:
        status.pass_count += 1
        max_change = 0.0
        for index in range(status.active_count if active_set_only else len(state.column_status)):
            j = (state.active_set[index] if active_set_only else index) & INDEX_MASK
            if state.column_status[j] != STRONG and state.column_status[j] != ACTIVE:
                continue
            if groups is None:
                change = _update_coefficient(columns, state, options, j, k, l1_penalty, l2_penalty)
            else:
                change = _update_group(columns, state, options, groups, j, l1_penalty, l2_penalty)
            max_change = max(max_change, change)
        if options.fits_intercept and groups is None:
            step = update_intercept(columns, state, k)
            state.intercept[k] += step
            max_change = max(max_change, status.weight_sum * step * step)
        converged = max_change < options.tolerance
        if status.active_count > options.max_active:
            status.code = TOO_MANY_COLUMNS
        elif options.stop_flag[0]:
            status.code = INTERRUPTED
        elif converged and not active_set_only:
            break
        elif not converged:
            status.has_iterated = 1
            if status.pass_count > options.max_passes:
                status.code = TOO_MANY_PASSES
        active_set_only = not converged
    for response in range(k, k + 1 if groups is None else len(state.beta)):
        flush_residual(columns, state, response)


@inline_helper
def _activate_column(state: State, j: int) -> None:
    if state.column_status[j] != ACTIVE:
        state.column_status[j] = ACTIVE
        state.active_set[state.status.active_count] = j
        state.status.active_count += 1


@inline_helper
def _update_coefficient(
    columns: Columns,
    state: State,
    options: SolverOptions,
    j: int,
    k: int,
    l1_penalty: float,
    l2_penalty: float,
) -> float:
    """Minimize over coefficient `j` of response `k`; return curvature * step**2."""
    old_beta, gradient = state.beta[k, j], compute_gradient(columns, state, j, k)
    threshold = l1_penalty * options.penalty_factor[j]
    if old_beta == 0.0 and abs(gradient) <= threshold:
        return 0.0
    curvature = get_curvature(columns, state, j)
    if len(options.curvature_bound):
        curvature = state.curvature[j] = options.curvature_bound[j]
    correlation = gradient + curvature * old_beta
    new_beta = 0.0
    if abs(correlation) > threshold:
        # Updates are serial, so keep the division and the limits off the dependency chain.
        reciprocal = 1.0 / (curvature + l2_penalty * options.penalty_factor[j])
        new_beta = (correlation - math.copysign(threshold, correlation)) * reciprocal
        if options.has_limits:
            new_beta = max(options.limits[0, j], min(options.limits[1, j], new_beta))
    if new_beta == old_beta:
        return 0.0
    step = new_beta - old_beta
    _activate_column(state, j)
    state.beta[k, j] = new_beta
    state.status.explained_squares += step * (2.0 * gradient - curvature * step)
    update_residual(columns, state, j, k, step)
    return curvature * step * step


@inline_helper
def _update_group(
    columns: Columns,
    state: State,
    options: SolverOptions,
    groups: GroupWorkspace,
    j: int,
    l1_penalty: float,
    l2_penalty: float,
) -> float:
    """Minimize over the K coefficients of column `j`; return the largest curvature * step**2."""
    gradient, correlation, new_beta = groups.buffers[0], groups.buffers[1], groups.buffers[2]
    l1_penalty = l1_penalty * options.penalty_factor[j]
    l2_penalty = l2_penalty * options.penalty_factor[j]
    curvature = get_curvature(columns, state, j)
    lower, upper, squares = options.limits[0, j], options.limits[1, j], 0.0
    compute_gradients(columns, state, j, gradient)
    for k in range(len(gradient)):
        correlation[k] = gradient[k] + curvature * state.beta[k, j]
        if (lower if correlation[k] < 0.0 else upper) == 0.0:
            correlation[k] = 0.0
        squares += correlation[k] * correlation[k]
    norm = math.sqrt(squares)
    shrinkage = (1.0 - l1_penalty / norm) / (curvature + l2_penalty) if norm > l1_penalty else 0.0
    for k in range(len(gradient)):
        new_beta[k] = correlation[k] * shrinkage
    if shrinkage > 0.0 and options.has_limits:
        _shrink_within_limits(groups, lower, upper, curvature + l2_penalty, l1_penalty, shrinkage)
    max_change = 0.0
    for k in range(len(gradient)):
        step = new_beta[k] - state.beta[k, j]
        if step != 0.0:
            _activate_column(state, j)
            state.beta[k, j] = new_beta[k]
            state.status.explained_squares += step * (2.0 * gradient[k] - curvature * step)
            update_residual(columns, state, j, k, step)
            max_change = max(max_change, curvature * step * step)
    return max_change


@kernel_helper
def _shrink_within_limits(
    groups: GroupWorkspace,
    lower: float,
    upper: float,
    curvature: float,
    l1: float,
    shrinkage: float,
) -> None:
    """Find the block update within `lower` and `upper` by bisection.

    The optimum is b = clip(c * correlation), where c * (curvature + l1 / norm(b)) = 1. The
    left side increases with c, and `shrinkage`, the root without limits, is an upper bound.
    """
    correlation, new_beta, scale = groups.buffers[1], groups.buffers[2], groups.response_scale
    low, high = 0.0, shrinkage
    for _ in range(groups.max_iterations):
        squares, is_clipped = 0.0, False
        for k in range(len(new_beta)):
            new_beta[k] = max(lower / scale[k], min(upper / scale[k], correlation[k] * shrinkage))
            is_clipped |= new_beta[k] != correlation[k] * shrinkage
            squares += new_beta[k] * new_beta[k]
        if (shrinkage == high and not is_clipped) or l1 == 0.0:
            return
        if high - low <= 1e-3 * groups.precision * high:
            return
        if shrinkage * (curvature + l1 / math.sqrt(squares)) >= 1.0:
            high = shrinkage
        else:
            low = shrinkage
        shrinkage = 0.5 * (low + high)
