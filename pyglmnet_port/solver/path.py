"""The loop over decreasing lambdas, with warm starts and early stopping."""

from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.solver.columns import Columns, flush_residual
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import EXCLUDED, FINISHED, RUNNING, SATURATED, SolverOptions, State
from pyrstats.runtime import kernel
from pyrstats.runtime.kernel_helpers import generic_helper, inline_helper, kernel_helper

# How the gain in explained deviance from one point to the next is measured.
GAIN_OVER_EXPLAINED, GAIN_OVER_UNEXPLAINED, ABSOLUTE_GAIN, WINDOWED_GAIN = range(4)

MIN_ALPHA = 1e-3
# Times lambda_max, this gives the null model where `Schedule.null_lambda` is too small.
NULL_LAMBDA_FACTOR = 1e16


class Schedule(NamedTuple):
    """How the lambda sequence is generated, and when the path stops early."""

    is_automatic: bool
    null_lambda: float
    lambda_ratio: float  # of consecutive lambdas
    min_points: int
    max_nonzero: int
    max_dev_ratio: float
    min_gain: float
    gain_rule: int


class PathBuffer(NamedTuple):
    """The solutions computed so far. Coefficients are in the order of `State.active_set`."""

    lambdas: np.ndarray
    dev_ratio: np.ndarray
    intercepts: np.ndarray  # points x K
    beta: np.ndarray  # points x K x capacity


@generic_helper()
def initialize_model(
    model: Any, columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    """Set the weights and residuals of the null model."""
    raise NotImplementedError


@generic_helper()
def solve_at_lambda(
    model: Any,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    """Solve at `lambda_` and return the deviance ratio. Scores stay valid down to `min_lambda`."""
    raise NotImplementedError


@kernel(fast=True, _nrt=False)
def solve_path(
    model: Any,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    schedule: Schedule,
    buffer: PathBuffer,
    stop: int,
) -> None:
    """Extend the path until it has `stop` points, ends, or exceeds the capacity of `buffer`."""
    status, lambdas = state.status, buffer.lambdas
    if status.point_count == 0:
        initialize_model(model, columns, state, options, screen)
        for k in range(len(state.beta)):
            flush_residual(columns, state, k)
        update_scores(columns, state, options, screen, 0.0)
    while status.point_count < stop and status.code == RUNNING and has_capacity(state, buffer):
        point = status.point_count
        is_null_point = schedule.is_automatic and point == 0
        lambda_ = lambdas[point]
        if is_null_point:
            lambda_max = _compute_lambda_max(state, options)
            lambda_ = max(schedule.null_lambda, NULL_LAMBDA_FACTOR * lambda_max)
        extend_strong_set(state, options, 2.0 * lambda_ - (lambdas[point - 1] if point else 0.0))
        next_lambda = lambdas[min(point + 1, len(lambdas) - 1)]
        min_lambda = 0.0 if is_null_point else 2.0 * next_lambda - lambda_
        dev_ratio = solve_at_lambda(model, columns, state, options, screen, lambda_, min_lambda)
        if status.code == SATURATED:
            status.code = FINISHED if schedule.is_automatic else RUNNING
        elif status.code != RUNNING:
            return
        if is_null_point:
            lambdas[0] = _compute_lambda_max(state, options)
            for index in range(1, len(lambdas)):
                lambdas[index] = lambdas[index - 1] * schedule.lambda_ratio
        store_point(state, schedule, buffer, dev_ratio)


@inline_helper
def has_capacity(state: State, buffer: PathBuffer) -> bool:
    """Return whether the active set fits. If not, the caller grows `buffer` and refills its end."""
    return state.status["active_count"] <= buffer.beta.shape[2]


@inline_helper
def _compute_lambda_max(state: State, options: SolverOptions) -> float:
    """Return the smallest lambda at which all penalized coefficients are 0."""
    max_score = 0.0
    for j in range(len(state.score)):
        if state.column_status[j] != EXCLUDED and options.penalty_factor[j] > 0.0:
            max_score = max(max_score, state.score[j] / options.penalty_factor[j])
    return max_score / max(options.alpha, MIN_ALPHA)


@kernel_helper
def store_point(state: State, schedule: Schedule, buffer: PathBuffer, dev_ratio: float) -> None:
    """Append the current solution to `buffer`, and finish the path if a stopping rule applies."""
    status = state.status
    point, nonzero_count = status.point_count, 0
    for index in range(status.active_count):
        is_nonzero = False
        for k in range(len(state.beta)):
            value = state.beta[k, state.active_set[index]]
            if index < buffer.beta.shape[2]:
                buffer.beta[point, k, index] = value
            is_nonzero |= value != 0.0
        nonzero_count += is_nonzero
    for k in range(len(state.beta)):
        buffer.intercepts[point, k] = state.intercept[k]
    buffer.dev_ratio[point] = dev_ratio
    status.point_count += 1
    if schedule.is_automatic and status.point_count >= schedule.min_points:
        earlier = point - (schedule.min_points - 1 if schedule.gain_rule == WINDOWED_GAIN else 1)
        gain = dev_ratio - (buffer.dev_ratio[earlier] if earlier >= 0 else 0.0)
        if schedule.gain_rule == GAIN_OVER_UNEXPLAINED:
            gain /= 1.0 - dev_ratio
        elif schedule.gain_rule != ABSOLUTE_GAIN:
            gain = gain / dev_ratio if dev_ratio != 0.0 else schedule.null_lambda
        exceeds_limit = nonzero_count > schedule.max_nonzero or dev_ratio > schedule.max_dev_ratio
        if exceeds_limit or gain < schedule.min_gain:
            status.code = FINISHED
