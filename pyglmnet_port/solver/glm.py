"""The binomial and Poisson models (Friedman, Hastie and Tibshirani 2010, section 3)."""

import math
from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver import newton
from pyglmnet_port.solver.columns import Columns
from pyglmnet_port.solver.coordinate_descent import run_coordinate_descent
from pyglmnet_port.solver.path import initialize_model, solve_at_lambda
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import RUNNING, SATURATED, SolverOptions, State
from pyrstats.runtime.kernel_helpers import generic_helper, implements
from pyrstats.runtime.vector_math import exp, log


class Binomial(NamedTuple):
    y: np.ndarray
    weights: np.ndarray
    predictor: newton.LinearPredictor
    null_loglik: float
    loglik_range: float  # the saturated minus the null log-likelihood
    min_probability: float


class Poisson(NamedTuple):
    y: np.ndarray
    weights: np.ndarray
    predictor: newton.LinearPredictor
    null_loglik: float
    loglik_range: float


type Glm = Binomial | Poisson


@generic_helper()
def _update_weights(model: Glm, state: State) -> bool:
    """Set the working weights and residuals at eta; return False if the weights have vanished."""
    raise NotImplementedError


@generic_helper()
def _compute_loglik(model: Glm, state: State) -> float:
    raise NotImplementedError


@implements(initialize_model, Binomial, Poisson)
def _initialize_model(
    model: Glm, columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    _update_weights(model, state)


@implements(solve_at_lambda, Binomial, Poisson)
def _solve_at_lambda(
    model: Glm,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    status, predictor = state.status, model.predictor
    while newton.should_continue(state, options):
        newton.save_residual(predictor, state, 0)
        if status.weight_sum > 0.0:
            run_coordinate_descent(columns, state, options, None, 0, lambda_, False)
        if status.code != RUNNING:
            break
        intercept_step = state.intercept[0] - predictor.intercept[0]
        change = newton.update_eta(predictor, columns, state, 0)
        if not _update_weights(model, state):
            status.code = SATURATED
        elif max(change, status.weight_sum * intercept_step * intercept_step) <= options.tolerance:
            update_scores(columns, state, options, screen, min_lambda)
            if not extend_strong_set(state, options, lambda_):
                break
    return (_compute_loglik(model, state) - model.null_loglik) / model.loglik_range


@implements(_update_weights, Binomial)
def _update_binomial_weights(model: Binomial, state: State) -> bool:
    y, weights, eta = model.y, model.weights, model.predictor.eta[0]
    working_weights, residual, pmin = state.weights, state.residual[0], model.min_probability
    max_eta = math.log(1.0 / pmin - 1.0)
    weight_sum = residual_sum = 0.0
    for i in range(len(y)):
        mu = 1.0 / (1.0 + exp(-eta[i]))
        mu = 1.0 if eta[i] > max_eta else 0.0 if eta[i] < -max_eta else mu
        variance, error = weights[i] * mu * (1.0 - mu), weights[i] * (y[i] - mu)
        working_weights[i], residual[i] = variance, error
        weight_sum += variance
        residual_sum += error
    state.status.weight_sum, state.residual_sum[0] = weight_sum, residual_sum
    newton.invalidate_curvature(state)
    return weight_sum > (1.0 + pmin) * pmin * (1.0 - pmin)


@implements(_compute_loglik, Binomial)
def _compute_binomial_loglik(model: Binomial, state: State) -> float:
    y, weights, eta = model.y, model.weights, model.predictor.eta[0]
    max_eta = math.log(1.0 / model.min_probability - 1.0)
    loglik = 0.0
    for i in range(len(y)):
        clipped = min(max(eta[i], -max_eta), max_eta)
        loglik += weights[i] * (y[i] * clipped - log(1.0 + exp(clipped)))
    return loglik


@implements(_update_weights, Poisson)
def _update_poisson_weights(model: Poisson, state: State) -> bool:
    y, weights, eta = model.y, model.weights, model.predictor.eta[0]
    working_weights, residual = state.weights, state.residual[0]
    weight_sum = residual_sum = 0.0
    for i in range(len(y)):
        variance = weights[i] * exp(eta[i])
        error = weights[i] * y[i] - variance
        working_weights[i], residual[i] = variance, error
        weight_sum += variance
        residual_sum += error
    state.status.weight_sum, state.residual_sum[0] = weight_sum, residual_sum
    newton.invalidate_curvature(state)
    return True


@implements(_compute_loglik, Poisson)
def _compute_poisson_loglik(model: Poisson, state: State) -> float:
    y, weights, eta = model.y, model.weights, model.predictor.eta[0]
    total = 0.0
    for i in range(len(y)):
        total += weights[i] * y[i] * eta[i]
    return total - state.status.weight_sum
