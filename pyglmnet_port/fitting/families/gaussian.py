"""Least squares with one or several responses, from rows or from their moments alone."""

from typing import Any, ClassVar

import numpy as np

from pyglmnet_port.fitting.driver import solve_setup
from pyglmnet_port.fitting.families.base import GlmnetFamily, create_group_workspace
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Outcome, Problem, TrainingRows
from pyglmnet_port.fitting.scaling import Setup, scale_columns, select_sketch
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver.columns import Gram, Interleaved, Sparse
from pyglmnet_port.solver.least_squares import LeastSquares
from pyglmnet_port.solver.path import GAIN_OVER_EXPLAINED, GAIN_OVER_UNEXPLAINED
from pyglmnet_port.solver.state import create_state
from pyrstats.linalg import Moments

_SMALL_GRAM_COLUMNS = 300
_MEDIUM_GRAM_COLUMNS = 1200
_MAX_COLUMNS_PER_LAMBDA = 50
_MAX_ENTRIES_PER_SPARSE_ROW = 60
_NO_WEIGHTS = np.zeros(0)


class GaussianFamily(GlmnetFamily):
    name, deviance_name = "gaussian", "Mean-squared Error"
    measures = ("mse", "mae")
    options: ClassVar[dict[str, Any]] = {"type_gaussian": None}
    is_least_squares, ridge_storage = True, "interleaved"

    def should_use_moments(self, problem: Problem, settings: Settings, has_folds: bool) -> bool:
        n, p = problem.x.shape
        if not problem.is_dense:
            return p * p <= 2 * problem.entry_count <= 2 * n * _MAX_ENTRIES_PER_SPARSE_ROW
        if p <= _SMALL_GRAM_COLUMNS:
            return p <= 2 * n
        rows_per_column = 1.2
        if has_folds:
            rows_per_column = 1.5 if p <= _MEDIUM_GRAM_COLUMNS else 2.4
        max_columns = _MAX_COLUMNS_PER_LAMBDA * max(settings.max_point_count, 10)
        return n >= rows_per_column * p and p <= max_columns

    def fit_path(self, training: TrainingRows | Moments, settings: Settings, p: int) -> Path:
        if not isinstance(training, Moments):
            return super().fit_path(training, settings, p)
        mean, total_weight, products = training.mean, training.total_weight, training.cross_products
        if total_weight == 0:
            raise ValueError("the weights of all training rows are 0")
        inverse_weight = 1 / total_weight
        variance = products.diagonal() * inverse_weight
        scaling = scale_columns(mean[:p], variance[:p], settings, settings.intercept)
        products = products if settings.intercept else training.compute_uncentered()
        squares = products.diagonal() * inverse_weight
        y_scale = _compute_response_scale(
            squares[p:], variance[p:], settings, self.is_multiresponse
        )
        xy_products = products[p:, :p] * (inverse_weight / y_scale)[:, None]
        state = create_state(scaling.is_usable, _NO_WEIGHTS, xy_products)
        state.curvature[:] = squares[:p] * scaling.inverse_scale * scaling.inverse_scale
        columns = Gram(np.ascontiguousarray(products), scaling.inverse_scale, inverse_weight)
        setup = Setup(columns, state, scaling, total_weight * sum(squares[p:].tolist()))
        self._attach_model(setup, settings, squares[p:], y_scale)
        setup.y_center = mean[p:] if settings.intercept else 0.0
        return solve_setup(setup, settings, training)

    def build_setup(self, training: TrainingRows, settings: Settings) -> Setup:
        weights, y = training.weights, training.problem.outcome.target.T
        storage, x_mean, x_variance = training.compute_statistics(settings, self.ridge_storage)
        scaling = scale_columns(x_mean, x_variance, settings, settings.intercept)
        origin = y[:, weights.argmax(), None]
        mean = origin + (y - origin) @ weights[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            variance = (y - mean) ** 2 @ weights
        training.problem.validate_variance(np.append(x_mean, mean), np.append(x_variance, variance))
        squares = variance if settings.intercept else variance + mean[:, 0] ** 2
        y_scale = _compute_response_scale(squares, variance, settings, self.is_multiresponse)
        residual = (y - mean if settings.intercept else y) / y_scale[:, None] * weights
        state = create_state(scaling.is_usable, weights, residual)
        columns = storage.build_columns(
            weights, training.row_mask, scaling.center, scaling.inverse_scale
        )
        if isinstance(columns, Interleaved):
            state.curvature[:] = x_variance * scaling.inverse_scale * scaling.inverse_scale
        if isinstance(columns, Sparse) and training.problem.unequal_weights is None:
            columns = columns._replace(uniform_weight=1 / training.total_weight)
        setup = Setup(columns, state, scaling, training.total_weight * sum(squares.tolist()))
        self._attach_model(setup, settings, squares, y_scale)
        setup.y_center = mean[:, 0] if settings.intercept else 0.0
        setup.sketch = select_sketch(storage, settings)
        return setup

    def _attach_model(self, setup: Setup, settings: Settings, squares: Any, y_scale: Any) -> None:
        setup.model = LeastSquares(None, 1.0, settings.type_gaussian == "naive")
        setup.tolerance, setup.gain_rule = settings.control.thresh, GAIN_OVER_EXPLAINED
        setup.y_scale, setup.lambda_scale = y_scale, float(y_scale[0])

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return eta


class MultiGaussianFamily(GaussianFamily):
    name, is_multiresponse, ridge_storage = "mgaussian", True, "rounded"
    options: ClassVar = {"standardize_response": False}

    def _attach_model(self, setup: Setup, settings: Settings, squares: Any, y_scale: Any) -> None:
        total_squares = float((squares / y_scale**2).sum())
        setup.model = LeastSquares(create_group_workspace(y_scale, settings), total_squares, True)
        setup.tolerance = settings.control.thresh * total_squares / len(squares)
        setup.y_scale, setup.gain_rule, setup.is_grouped = y_scale, GAIN_OVER_UNEXPLAINED, True

    def compute_path_deviance(self, outcome: Outcome, eta: np.ndarray, settings: Settings) -> float:
        if not settings.standardize_response:
            return super().compute_path_deviance(outcome, eta, settings)
        # dev_ratio is that of the standardized responses, but nulldev is on the original scale.
        target, weights = outcome.target, outcome.weights
        variance = weights @ (target - np.average(target, axis=0, weights=weights)) ** 2
        squares = variance if settings.intercept else weights @ target**2
        scale = squares.sum() / (squares / variance).sum()
        return float(scale * ((outcome.y - eta[0].T) ** 2 / variance).sum(axis=1) @ weights)


def _compute_response_scale(
    squares: np.ndarray, variance: np.ndarray, settings: Settings, is_multiresponse: bool
) -> np.ndarray:
    if not np.count_nonzero(squares):
        raise ValueError("y is constant, so there is nothing to fit")
    if not is_multiresponse:
        return np.sqrt(squares)
    if not settings.standardize_response:
        return np.ones(len(squares))
    if not variance.all():
        raise ValueError(
            f"column {variance.argmin()} of y is constant, so standardize_response cannot scale it"
        )
    return np.sqrt(variance)
