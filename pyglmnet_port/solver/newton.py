"""The linear predictor and loop control of the models solved by IRLS."""

from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver.columns import Columns, add_columns
from pyglmnet_port.solver.state import RUNNING, STALE, TOO_MANY_PASSES, SolverOptions, State
from pyrstats.runtime.kernel_helpers import inline_helper, kernel_helper

_MIN_COLUMNS_TO_USE_RESIDUAL = 5
_MAX_WORKING_RESIDUAL = 1e5


class LinearPredictor(NamedTuple):
    """The linear predictor `eta`, and the coefficients at which it was last updated."""

    eta: np.ndarray  # K x n
    beta: np.ndarray
    intercept: np.ndarray
    residual: np.ndarray  # saved before coordinate descent
    row_mask: np.ndarray  # the rows whose eta is used
    changed_columns: np.ndarray
    steps: np.ndarray


def create_predictor(
    state: State, offset: np.ndarray | None, row_mask: np.ndarray
) -> LinearPredictor:
    """Return the predictor of the null model, whose intercepts are in `state`."""
    eta = np.empty(state.residual.shape)
    eta[:] = state.intercept[:, None]
    if offset is not None:
        eta += offset
    beta, intercept = np.zeros(state.beta.shape), state.intercept.copy()
    residual = np.zeros(eta.shape)
    changed_columns, steps = np.zeros(len(state.score), np.int64), np.zeros(len(state.score))
    return LinearPredictor(eta, beta, intercept, residual, row_mask, changed_columns, steps)


@kernel_helper
def save_residual(predictor: LinearPredictor, state: State, k: int) -> None:
    """Copy residual `k` into `predictor`, before coordinate descent changes it."""
    saved, residual = predictor.residual[k], state.residual[k]
    for i in range(len(residual)):
        saved[i] = residual[i]


@kernel_helper
def update_eta(predictor: LinearPredictor, columns: Columns, state: State, k: int) -> float:
    """Update row `k` of eta to the coefficients in `state`; return max(curvature * step**2)."""
    count, max_change = 0, 0.0
    for index in range(state.status.active_count):
        j = state.active_set[index]
        step = state.beta[k, j] - predictor.beta[k, j]
        if step != 0.0:
            predictor.beta[k, j] = state.beta[k, j]
            predictor.changed_columns[count], predictor.steps[count] = j, step
            count += 1
            max_change = max(max_change, state.curvature[j] * step * step)
    eta, constant = predictor.eta[k], state.intercept[k] - predictor.intercept[k]
    predictor.intercept[k] = state.intercept[k]
    if count < _MIN_COLUMNS_TO_USE_RESIDUAL or not _update_from_residual(predictor, state, k):
        constant += add_columns(columns, predictor.changed_columns, predictor.steps, count, eta)
        for i in range(len(eta)):
            eta[i] += constant
    return max_change


@kernel_helper
def _update_from_residual(predictor: LinearPredictor, state: State, k: int) -> bool:
    """Update eta from the change in the residual, which saves a pass over x.

    The residual has decreased by the weights times the change in eta. Return False, and change
    nothing, if a working weight is so small that the division would lose precision.
    """
    eta, saved, residual = predictor.eta[k], predictor.residual[k], state.residual[k]
    weights, row_mask = state.weights, predictor.row_mask
    unstable_count = 0
    for i in range(len(eta)):
        unstable_count += row_mask[i] & (not abs(saved[i]) < _MAX_WORKING_RESIDUAL * weights[i])
    if unstable_count:
        return False
    for i in range(len(eta)):
        eta[i] += (saved[i] - residual[i]) / (weights[i] if row_mask[i] else 1.0)
    return True


@inline_helper
def invalidate_curvature(state: State) -> None:
    """Mark every cached curvature STALE, after a change in the weights."""
    for j in range(len(state.curvature)):
        state.curvature[j] = STALE


@inline_helper
def should_continue(state: State, options: SolverOptions) -> bool:
    """Return whether to run another IRLS iteration, under a limit of twice `max_passes`.

    Coordinate descent checks its own limit only after a pass that has not converged.
    """
    if state.status.code == RUNNING and state.status.pass_count > 2 * options.max_passes:
        state.status.code = TOO_MANY_PASSES
    return state.status.code == RUNNING
