"""The symmetric multinomial model.

It is solved class by class as in Friedman, Hastie and Tibshirani (2010), section 4, or with each
column's coefficients as a group as in Simon, Friedman and Hastie (2013).
"""

import math
from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver import newton
from pyglmnet_port.solver.columns import Columns, flush_residual, update_intercept
from pyglmnet_port.solver.coordinate_descent import run_coordinate_descent
from pyglmnet_port.solver.path import initialize_model, solve_at_lambda
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import RUNNING, SATURATED, GroupWorkspace, SolverOptions, State
from pyrstats.runtime.kernel_helpers import implements, inline_helper, kernel_helper
from pyrstats.runtime.vector_math import exp, from_bits, log, max_as_bits


class MultinomialData(NamedTuple):
    y: np.ndarray  # K x n class proportions
    weights: np.ndarray
    predictor: newton.LinearPredictor
    odds: np.ndarray  # exp(eta), clipped so that no probability reaches 0 or 1
    odds_sum: np.ndarray
    null_loglik: float
    loglik_range: float
    min_probability: float
    max_eta: float


class Multinomial(NamedTuple):
    data: MultinomialData
    sorted_beta: np.ndarray  # a buffer for the K coefficients of one column


class GroupedMultinomial(NamedTuple):
    data: MultinomialData
    groups: GroupWorkspace


@implements(initialize_model, Multinomial, GroupedMultinomial)
def _initialize_model(
    model: Multinomial, columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    state.status.weight_sum = 1.0
    _set_residuals(model.data, state, 1.0)


@implements(solve_at_lambda, Multinomial)
def _solve_by_class(
    model: Multinomial,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    data, status = model.data, state.status
    while newton.should_continue(state, options):
        max_change, solved_count = 0.0, 0
        for k in range(len(state.beta)):
            if not _update_weights(data, state, k):
                continue
            newton.invalidate_curvature(state)
            solved_count += 1
            newton.save_residual(data.predictor, state, k)
            run_coordinate_descent(columns, state, options, None, k, lambda_, False)
            max_change = max(max_change, _update_odds(data, columns, state, k))
        _center_coefficients(model, state, options)
        if status.code == RUNNING and solved_count == 0:
            status.code = SATURATED
        elif status.code == RUNNING and max_change <= options.tolerance:
            _set_residuals(data, state, 1.0)
            update_scores(columns, state, options, screen, min_lambda)
            if not extend_strong_set(state, options, lambda_):
                break
    return _compute_dev_ratio(data)


@implements(solve_at_lambda, GroupedMultinomial)
def _solve_by_group(
    model: GroupedMultinomial,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    data, status, class_count = model.data, state.status, len(state.beta)
    while newton.should_continue(state, options):
        bound = 2.0 * _compute_max_variance(data)
        if bound < 2.0 * data.min_probability:
            status.code = SATURATED
            break
        _set_residuals(data, state, 1.0 / bound)
        for k in range(class_count):
            newton.save_residual(data.predictor, state, k)
            if options.fits_intercept:
                state.intercept[k] += update_intercept(columns, state, k)
                flush_residual(columns, state, k)
        previous_passes = status.pass_count
        run_coordinate_descent(columns, state, options, model.groups, 0, lambda_ / bound, False)
        status.pass_count += (class_count - 1) * (status.pass_count - previous_passes)
        max_change = 0.0
        for k in range(class_count):
            max_change = max(max_change, _update_odds(data, columns, state, k))
        _center_intercepts(data, state)
        if status.code == RUNNING and max_change <= options.tolerance:
            _set_residuals(data, state, 1.0)
            update_scores(columns, state, options, screen, min_lambda)
            if not extend_strong_set(state, options, lambda_):
                break
    return _compute_dev_ratio(data)


@kernel_helper
def _update_weights(data: MultinomialData, state: State, k: int) -> bool:
    """Set the working weights and residuals of class `k`; return False if the weights vanish."""
    y, weights, odds, odds_sum = data.y[k], data.weights, data.odds[k], data.odds_sum
    working_weights, residual, pmin = state.weights, state.residual[k], data.min_probability
    low, high = (1.0 + pmin) * pmin, (1.0 - pmin) * (1.0 - pmin)
    weight_sum = residual_sum = 0.0
    for i in range(len(y)):
        mu = odds[i] / odds_sum[i]
        mu = 0.0 if mu < low else 1.0 if mu > high else mu
        variance, error = weights[i] * mu * (1.0 - mu), weights[i] * (y[i] - mu)
        working_weights[i], residual[i] = variance, error
        weight_sum += variance
        residual_sum += error
    state.status.weight_sum, state.residual_sum[k] = weight_sum, residual_sum
    return weight_sum > low * (1.0 - pmin)


@kernel_helper
def _set_residuals(data: MultinomialData, state: State, scale: float) -> None:
    weights, odds_sum = data.weights, data.odds_sum
    for k in range(len(state.beta)):
        y, odds, residual, total = data.y[k], data.odds[k], state.residual[k], 0.0
        for i in range(len(y)):
            error = scale * weights[i] * (y[i] - odds[i] / odds_sum[i])
            residual[i] = error
            total += error
        state.residual_sum[k] = total


@kernel_helper
def _update_odds(data: MultinomialData, columns: Columns, state: State, k: int) -> float:
    """Update eta and the odds of class `k`; return the largest curvature * step**2."""
    intercept_step = state.intercept[k] - data.predictor.intercept[k]
    change = newton.update_eta(data.predictor, columns, state, k)
    eta, odds, odds_sum = data.predictor.eta[k], data.odds[k], data.odds_sum
    min_ratio, max_eta = data.min_probability / (1.0 - data.min_probability), data.max_eta
    max_ratio = 1.0 / min_ratio
    for i in range(len(eta)):
        odds_sum[i] = 0.0
    for other in range(len(state.beta)):
        if other != k:
            other_odds = data.odds[other]
            for i in range(len(eta)):
                odds_sum[i] += other_odds[i]
    for i in range(len(eta)):
        other_sum = odds_sum[i]
        unclipped = exp(min(max(eta[i], -max_eta), max_eta))
        class_odds = min(max(unclipped, min_ratio * other_sum), max_ratio * other_sum)
        odds[i], odds_sum[i] = class_odds, other_sum + class_odds
    return max(change, state.status.weight_sum * intercept_step * intercept_step)


@kernel_helper
def _compute_max_variance(data: MultinomialData) -> float:
    weights, odds_sum, max_bits = data.weights, data.odds_sum, 0
    for k in range(len(data.odds)):
        odds = data.odds[k]
        for i in range(len(odds)):
            mu = odds[i] / odds_sum[i]
            max_bits = max_as_bits(max_bits, mu * (1.0 - mu) if weights[i] > 0.0 else 0.0)
    return from_bits(max_bits)


@kernel_helper
def _compute_dev_ratio(data: MultinomialData) -> float:
    weights, odds_sum, total = data.weights, data.odds_sum, 0.0
    for k in range(len(data.odds)):
        y, odds = data.y[k], data.odds[k]
        for i in range(len(y)):
            total += weights[i] * y[i] * log(odds[i] / odds_sum[i])
    return (total - data.null_loglik) / data.loglik_range


@inline_helper
def _center_intercepts(data: MultinomialData, state: State) -> None:
    mean = 0.0
    for k in range(len(state.beta)):
        mean += state.intercept[k] / len(state.beta)
    for k in range(len(state.beta)):
        state.intercept[k] -= mean
        data.predictor.intercept[k] -= mean


@kernel_helper
def _center_coefficients(model: Multinomial, state: State, options: SolverOptions) -> None:
    """Shift each column's coefficients to minimize their penalty. No probability changes."""
    _center_intercepts(model.data, state)
    sorted_beta = model.sorted_beta
    for index in range(state.status.active_count):
        j = state.active_set[index]
        for k in range(len(sorted_beta)):
            slot = k
            while slot > 0 and sorted_beta[slot - 1] > state.beta[k, j]:
                sorted_beta[slot] = sorted_beta[slot - 1]
                slot -= 1
            sorted_beta[slot] = state.beta[k, j]
        alpha = options.alpha if options.penalty_factor[j] > 0.0 else 0.0
        shift = _find_optimal_shift(sorted_beta, alpha)
        min_beta, max_beta = sorted_beta[0], sorted_beta[len(sorted_beta) - 1]
        shift = min(max(shift, max_beta - options.limits[1, j]), min_beta - options.limits[0, j])
        for k in range(len(sorted_beta)):
            state.beta[k, j] -= shift
            model.data.predictor.beta[k, j] -= shift


@inline_helper
def _find_optimal_shift(sorted_beta: np.ndarray, alpha: float) -> float:
    """Return the c that minimizes the penalty of `sorted_beta - c` (theorem 1, 2010 paper)."""
    class_count, total = len(sorted_beta), 0.0
    for k in range(class_count):
        total += sorted_beta[k]
    if alpha == 0.0 or class_count == 2:
        return total / class_count
    if alpha == 1.0:
        return 0.5 * (sorted_beta[(class_count - 1) // 2] + sorted_beta[class_count // 2])
    lower_bound = -math.inf
    for k in range(class_count + 1):
        shift = (total + alpha / (1.0 - alpha) * (class_count - 2 * k)) / class_count
        if k == class_count or shift <= sorted_beta[k]:
            return max(shift, lower_bound)
        lower_bound = sorted_beta[k]
    return lower_bound
