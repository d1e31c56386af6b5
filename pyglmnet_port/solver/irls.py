"""One weighted least-squares step, for models whose weights are computed in Python."""

import numpy as np

from pyglmnet_port.solver import newton
from pyglmnet_port.solver.columns import Columns, flush_residual
from pyglmnet_port.solver.least_squares import LeastSquares
from pyglmnet_port.solver.path import PathBuffer, Schedule, solve_at_lambda, store_point
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import SolverOptions, State
from pyrstats.runtime import kernel


@kernel(_nrt=False)
def set_working_values(
    state: State,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    mu: np.ndarray,
    mu_eta: np.ndarray,
    variance: np.ndarray,
) -> None:
    """Set the working weights and the weighted working residuals of `rows`."""
    total = 0.0
    for i in range(len(rows)):
        factor = weights[i] * mu_eta[i] / variance[i]
        state.weights[rows[i]] = factor * mu_eta[i]
        state.residual[0, rows[i]] = factor * (y[i] - mu[i])
        total += factor * mu_eta[i]
    state.status.weight_sum = total


@kernel(fast=True, _nrt=False)
def take_newton_step(
    predictor: newton.LinearPredictor,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    previous_lambda: float,
) -> float:
    """Solve the weighted problem in `state`, update eta, and return the penalty at lambda 1."""
    newton.invalidate_curvature(state)
    flush_residual(columns, state, 0)
    newton.save_residual(predictor, state, 0)
    update_scores(columns, state, options, screen, 2.0 * lambda_ - previous_lambda)
    extend_strong_set(state, options, 2.0 * lambda_ - previous_lambda)
    model = LeastSquares(None, 1.0, True)
    solve_at_lambda(model, columns, state, options, screen, lambda_, lambda_)
    newton.update_eta(predictor, columns, state, 0)
    return compute_penalty(state, options)


@kernel(fast=True, _nrt=False)
def compute_penalty(state: State, options: SolverOptions) -> float:
    """Return the elastic-net penalty at a lambda of 1."""
    total = 0.0
    for index in range(state.status.active_count):
        j = state.active_set[index]
        factor, magnitude = options.penalty_factor[j], abs(state.beta[0, j])
        total += factor * magnitude * (options.alpha + 0.5 * (1.0 - options.alpha) * magnitude)
    return total


@kernel(fast=True, _nrt=False)
def score_candidates(
    columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    """Compute the exact score of every candidate from the residual in `state`."""
    flush_residual(columns, state, 0)
    update_scores(columns, state, options, screen, 0.0)


@kernel(_nrt=False)
def append_point(state: State, schedule: Schedule, buffer: PathBuffer, dev_ratio: float) -> None:
    """Call `store_point`, which is not callable from Python."""
    store_point(state, schedule, buffer, dev_ratio)
