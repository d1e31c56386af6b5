"""Logistic regression, and what it shares with the multinomial family."""

from typing import Any, ClassVar

import numpy as np

from pyglmnet_port.fitting.families import base
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Outcome, TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.solver.glm import Binomial
from pyglmnet_port.solver.newton import create_predictor
from pyrstats.formula import Response

NULL_TOLERANCE = 1e-7
MAX_NULL_ITERATIONS = 1000
_MAX_NULL_STEP = 5.0
_MIN_PROBABILITY = 1e-5


class ClassificationFamily(base.GlmnetFamily):
    """A family whose response is class labels, or a column of counts for each class."""

    has_classes = accepts_factor = True

    def encode_response(self, response: Response, weights: np.ndarray, rows: Any) -> Outcome:
        has_counts = response.values.ndim == 2
        y, names, classes = (_read_class_counts if has_counts else _read_class_labels)(response)
        if len(names) < 2:
            raise ValueError(f"{response.name} is constant: its only class is {names[0]!r}")
        if len(names) > 2 and not self.is_multiresponse:
            advice = 'for more than two use family="multinomial"'
            if not (has_rows := y.any(axis=0)).all():
                name = names[has_rows.argmin()]
                advice = f"{name!r} has no rows, so drop it with .cat.remove_unused_categories()"
            raise ValueError(f"{response.name} has {len(names)} classes; {advice}")
        if not has_counts:
            return Outcome(y, weights, None, names, classes=classes)
        totals = y.sum(axis=1)
        y = y / np.where(totals > 0, totals, 1)[:, None]
        return Outcome(y, weights * totals, None, names, weights, classes)

    def compute_clipped_mean(self, eta: np.ndarray) -> np.ndarray:
        mu = self.compute_mean(eta)
        return mu.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY, out=mu)

    def compute_path_deviance(self, outcome: Outcome, eta: np.ndarray, settings: Settings) -> float:
        # compute_row_losses clips probabilities, which the stored deviance does not.
        y = outcome.y
        scores = eta[0] if self.is_multiresponse else np.vstack([np.zeros(len(y)), eta[0]])
        log_probabilities = scores - np.logaddexp.reduce(scores, axis=0)
        losses = 2 * (y * (np.log(y + (y == 0)) - log_probabilities.T)).sum(axis=1)
        return float(losses @ outcome.weights)


class BinomialFamily(ClassificationFamily):
    name, deviance_name = "binomial", "Binomial Deviance"
    measures, unlabeled_measures = ("deviance", "class", "auc", "mse", "mae"), ("auc",)
    options: ClassVar = {"type_logistic": "Newton"}

    def build_setup(self, training: TrainingRows, settings: Settings) -> Setup:
        proportion = compute_class_proportions(training, settings)[1]
        weights, offset = training.weights, base.get_offset(training)
        y = np.ascontiguousarray(training.problem.outcome.y[:, 1])
        setup = self.create_setup(training, settings, 1, settings.intercept)
        if settings.intercept and offset is None:
            setup.state.intercept[0] = np.log(proportion / (1 - proportion))
        elif settings.intercept and offset is not None:
            setup.state.intercept[0] = solve_logistic_intercept(proportion, offset[0], weights)
        predictor = create_predictor(setup.state, offset, weights > 0)
        eta = predictor.eta[0] if offset is not None else predictor.eta[0, :1]
        null_loglik = float(weights @ (y * eta - np.logaddexp(0, eta)))
        saturated = 0.0
        if training.problem.outcome.has_counts:
            saturated = float(weights @ (base.compute_y_log_y(y) + base.compute_y_log_y(1 - y)))
        set_curvature_bound(setup, settings)
        loglik_range = saturated - null_loglik
        model = Binomial(y, weights, predictor, null_loglik, loglik_range, settings.control.pmin)
        return base.attach_model(setup, model, loglik_range, training, settings)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))

    def compute_row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        mu = self.compute_clipped_mean(eta)[:, 0]
        return 2 * (base.compute_y_log_y(y).sum(axis=0) - y[0] * np.log(1 - mu) - y[1] * np.log(mu))

    def compute_row_errors(self, y: np.ndarray, eta: np.ndarray, loss: np.ufunc) -> np.ndarray:
        return 2 * super().compute_row_errors(y[1], eta, loss)  # as in R, each class counts it


def _read_class_labels(response: Response) -> tuple[np.ndarray, list[str], list[Any]]:
    values = response.values
    fractions = values[values != np.rint(values)]
    if len(np.unique(fractions)) > max(len(values) / 2, 2):
        raise ValueError(
            f"{response.name} must contain class labels, not numbers such as {fractions[0]:g}; "
            "pass proportions as one column for each class"
        )
    factor = response.as_factor()
    names = list(factor.levels or ())
    y = np.zeros((len(values), len(names)), order="F")
    y[np.arange(len(values)), factor.codes] = 1.0
    return y, names, list(factor.classes or names)


def _read_class_counts(response: Response) -> tuple[np.ndarray, list[str], list[Any]]:
    counts = response.to_numeric()
    base.reject_negative_counts(response.name, counts)
    names = base.get_column_names(response, counts.shape[1], "")
    return counts, names, list(names)


def compute_class_proportions(training: TrainingRows, settings: Settings) -> np.ndarray:
    """Return the weighted proportion of each class; raise if a class is too rare to fit."""
    outcome = training.problem.outcome
    proportions, names = training.weights @ outcome.y, outcome.names or []
    # As in R, a row that the caller gave a weight of 0 still counts; a held-out row does not.
    is_counted = (training.weights > 0) | (outcome.weights == 0)
    row_counts = np.count_nonzero(outcome.y.T * is_counted, axis=1)
    # A row of counts can represent many observations.
    observation_counts = np.where(outcome.has_counts, 2 * row_counts, row_counts)
    if observation_counts.min() < 2:
        raise ValueError(
            f"class {names[row_counts.argmin()]!r} of y has {row_counts.min()} training "
            f"row{'' if row_counts.min() == 1 else 's'}; every class needs at least 2"
        )
    if proportions.min() <= settings.control.pmin:
        raise ValueError(
            f"class {names[proportions.argmin()]!r} of y has almost no weight: "
            f"its proportion {proportions.min():g} must exceed pmin={settings.control.pmin:g}"
        )
    return proportions


def set_curvature_bound(setup: Setup, settings: Settings) -> None:
    if settings.type_logistic == "modified.Newton":
        scaling = setup.scaling
        squares = scaling.variance + (scaling.mean - scaling.center) ** 2
        setup.curvature_bound = squares * scaling.inverse_scale * scaling.inverse_scale / 4


def solve_logistic_intercept(proportion: float, offset: np.ndarray, weights: np.ndarray) -> float:
    """Return the intercept whose mean probability is `proportion`, by Newton's method from 0."""
    intercept, max_step, clipped_step = 0.0, _MAX_NULL_STEP, 0.0
    for _ in range(MAX_NULL_ITERATIONS):
        mu = 0.5 + 0.5 * np.tanh(0.5 * (offset + intercept))
        step = (proportion - weights @ mu) / max(weights @ (mu * (1 - mu)), 1e-300)
        if abs(step) >= max_step and step * clipped_step < 0:
            max_step /= 2
        clipped_step = min(max(step, -max_step), max_step)
        intercept += clipped_step
        if abs(step) < NULL_TOLERANCE:
            return intercept
    raise ValueError("offset is so large that no intercept fits the class proportions")
