"""The Cox model (Simon, Friedman, Hastie and Tibshirani 2011, JSS 39(5)).

R's iteration leaves the columns uncentered, and for Efron's ties uses a curvature that can be
negative. It usually converges, so it is reproduced, and its KKT conditions are checked at each
lambda. On `NOT_CONVERGED`, the caller refits with centered columns and the exact curvature.
"""

import math
from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver import newton
from pyglmnet_port.solver.columns import Columns, compute_gradient
from pyglmnet_port.solver.coordinate_descent import run_coordinate_descent
from pyglmnet_port.solver.path import initialize_model, solve_at_lambda
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import NOT_CONVERGED, RUNNING, TOO_MANY_PASSES, SolverOptions, State
from pyrstats.models.solver.hazards import (
    RiskSets,
    compute_partial_loglik,
    sum_hazards,
    update_risk_sums,
)
from pyrstats.runtime.kernel_helpers import implements, kernel_helper

_EPSILON = 1e-10
# The largest accepted KKT violation: about a coefficient's error times its column's SD.
_MAX_KKT_VIOLATION = 0.006


class Cox(NamedTuple):
    risk_sets: RiskSets
    predictor: newton.LinearPredictor
    null_loglik: float
    loglik_range: float
    thresh: float
    matches_r: bool
    matches_r_efron: bool
    column_sd: np.ndarray  # each column's standard deviation after scaling
    previous: np.ndarray  # 2 x n: eta and the log-likelihood's gradient at the last weight update
    hazard_sums: np.ndarray  # 4 x slots: see `sum_hazards`


@implements(initialize_model, Cox)
def _initialize_model(
    model: Cox, columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    _update_weights(model, state)


@implements(solve_at_lambda, Cox)
def _solve_at_lambda(
    model: Cox,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    status = state.status
    while newton.should_continue(state, options):
        newton.save_residual(model.predictor, state, 0)
        run_coordinate_descent(columns, state, options, None, 0, lambda_, False)
        if status.code != RUNNING:
            break
        newton.update_eta(model.predictor, columns, state, 0)
        change = abs(_update_weights(model, state))
        if not change < math.inf:
            status.code = TOO_MANY_PASSES
        converged = change <= model.thresh
        if converged and lambda_ * max(options.alpha, 1.0 - options.alpha) < _EPSILON:
            violation = _compute_kkt_violation(model, columns, state, options, 0.0, False)
            converged = violation <= options.tolerance
        if converged:
            update_scores(columns, state, options, screen, min_lambda)
            if not extend_strong_set(state, options, lambda_):
                break
    if model.matches_r and status.code == RUNNING:
        event_weight = dropped_gradient = 0.0
        for i in range(len(state.weights)):
            event_weight += model.risk_sets.events[i]
            dropped_gradient += abs(model.previous[1, i] - state.residual[0, i])
        violation = _compute_kkt_violation(model, columns, state, options, lambda_, True)
        tolerance = max(_MAX_KKT_VIOLATION, 10.0 * math.sqrt(model.thresh)) * event_weight
        if not violation + dropped_gradient <= tolerance:
            status.code = NOT_CONVERGED
    loglik = compute_partial_loglik(model.risk_sets, model.predictor.eta[0])
    return (loglik - model.null_loglik) / model.loglik_range


@kernel_helper
def _compute_kkt_violation(
    model: Cox,
    columns: Columns,
    state: State,
    options: SolverOptions,
    lambda_: float,
    is_scaled: bool,
) -> float:
    """Return the largest KKT violation in the active set, per column SD if `is_scaled`."""
    max_violation = 0.0
    for index in range(state.status.active_count):
        j = state.active_set[index]
        beta, penalty = state.beta[0, j], lambda_ * options.penalty_factor[j]
        gradient = compute_gradient(columns, state, j, 0) - penalty * (1.0 - options.alpha) * beta
        l1 = penalty * options.alpha
        upward = gradient - (l1 if beta >= 0.0 else -l1) if beta < options.limits[1, j] else 0.0
        downward = -gradient - (l1 if beta <= 0.0 else -l1) if beta > options.limits[0, j] else 0.0
        scale = model.column_sd[j] if is_scaled else 1.0
        max_violation = max(max_violation, max(upward, downward) / scale)
    return max_violation


@kernel_helper
def _update_weights(model: Cox, state: State) -> float:
    """Set the working weights and residuals; return the dot of the changes in gradient and eta."""
    risk_sets, eta = model.risk_sets, model.predictor.eta[0]
    update_risk_sums(risk_sets, eta)
    sum_hazards(risk_sets, model.hazard_sums, model.matches_r_efron)
    hazard, square = model.hazard_sums[0], model.hazard_sums[1]
    tie_hazard, tie_square = model.hazard_sums[2], model.hazard_sums[3]
    weight_sum = residual_sum = change = 0.0
    for i in range(len(eta)):
        entry, exit_, risk = risk_sets.entry_slot[i], risk_sets.exit_slot[i], risk_sets.risk[i]
        is_event = 1.0 if risk_sets.events[i] > 0.0 else 0.0
        expected = risk * (hazard[exit_] - hazard[entry] - is_event * tie_hazard[exit_])
        square_term = square[exit_] - square[entry] + is_event * tie_square[exit_]
        curvature = expected - risk * risk * square_term
        gradient = risk_sets.events[i] - expected
        change += (gradient - model.previous[1, i]) * (eta[i] - model.previous[0, i])
        model.previous[0, i], model.previous[1, i] = eta[i], gradient
        error = 0.0 if model.matches_r and abs(curvature) <= _EPSILON else gradient
        state.weights[i], state.residual[0, i] = curvature, error
        weight_sum += curvature
        residual_sum += error
    state.status.weight_sum, state.residual_sum[0] = weight_sum, residual_sum
    newton.invalidate_curvature(state)
    return change
