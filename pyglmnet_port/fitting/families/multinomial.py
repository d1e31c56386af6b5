"""Multinomial logistic regression."""

from typing import ClassVar

import numpy as np

from pyglmnet_port.fitting.families import base, binomial
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver.multinomial import GroupedMultinomial, Multinomial, MultinomialData
from pyglmnet_port.solver.newton import create_predictor


class MultinomialFamily(binomial.ClassificationFamily):
    name, deviance_name = "multinomial", "Multinomial Deviance"
    measures, unlabeled_measures = ("deviance", "class", "mse", "mae"), ("class",)
    options: ClassVar = {"type_logistic": "Newton", "type_multinomial": "ungrouped"}
    is_multiresponse = True

    def is_grouped(self, settings: Settings) -> bool:
        return settings.type_multinomial == "grouped"

    def fit_path(self, training: TrainingRows, settings: Settings, p: int) -> Path:
        path = super().fit_path(training, settings, p)
        path.intercepts[:] -= path.intercepts.mean(axis=1, keepdims=True)
        return path

    def build_setup(self, training: TrainingRows, settings: Settings) -> Setup:
        proportions = binomial.compute_class_proportions(training, settings)
        weights, offset = training.weights, base.get_offset(training)
        y, control = np.ascontiguousarray(training.problem.outcome.y.T), settings.control
        setup = self.create_setup(training, settings, len(y), settings.intercept)
        if offset is not None:
            offset = offset - offset.mean(axis=0)
        if settings.intercept:
            start = _solve_class_intercepts(proportions, offset, weights)
            setup.state.intercept[:] = start - start.mean()
        predictor = create_predictor(setup.state, offset, weights > 0)
        odds = np.exp(predictor.eta.clip(-control.exmx, control.exmx))
        odds_sum = odds.sum(axis=0)
        null_loglik = float(weights @ ((y * predictor.eta).sum(axis=0) - np.log(odds_sum)))
        has_counts = training.problem.outcome.has_counts
        saturated = weights @ base.compute_y_log_y(y).sum(axis=0) if has_counts else 0.0
        loglik_range = float(saturated) - null_loglik
        constants = null_loglik, loglik_range, control.pmin, control.exmx
        data = MultinomialData(y, weights, predictor, odds, odds_sum, *constants)
        if setup.is_grouped:
            groups = base.create_group_workspace(np.ones(len(y)), settings)
            model: Multinomial | GroupedMultinomial = GroupedMultinomial(data, groups)
        else:
            binomial.set_curvature_bound(setup, settings)
            model = Multinomial(data, np.zeros(len(y)))
        return base.attach_model(setup, model, loglik_range, training, settings)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        odds = np.exp(eta - eta.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def compute_row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        loglik = (y * np.log(self.compute_clipped_mean(eta))).sum(axis=1)
        return 2 * (base.compute_y_log_y(y).sum(axis=0) - loglik)


def _solve_class_intercepts(
    proportions: np.ndarray, offset: np.ndarray | None, weights: np.ndarray
) -> np.ndarray:
    """Solve for each class's intercept in turn, until the largest change is below the tolerance."""
    if offset is None:
        return np.log(proportions)
    intercepts, eta = np.zeros(len(proportions)), offset.copy()
    for _ in range(binomial.MAX_NULL_ITERATIONS):
        previous = intercepts.copy()
        for k, proportion in enumerate(proportions):
            other_eta = np.logaddexp.reduce(np.delete(eta, k, axis=0))
            log_odds = eta[k] - other_eta
            intercepts[k] += binomial.solve_logistic_intercept(proportion, log_odds, weights)
            eta[k] = offset[k] + intercepts[k]
        if np.abs(intercepts - previous).max() < binomial.NULL_TOLERANCE:
            break
    return intercepts
