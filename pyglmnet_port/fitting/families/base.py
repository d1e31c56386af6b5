"""The interface of a family, with the defaults for one numeric response.

`eta` is always points x K x rows, and includes the offset.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from pyglmnet_port.fitting.driver import solve_setup
from pyglmnet_port.fitting.measures import MEASURE_NAMES, compute_auc, predict_class_indices
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Outcome, Problem, TrainingRows
from pyglmnet_port.fitting.scaling import Setup, scale_columns, select_sketch
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver.state import GroupWorkspace, create_state
from pyrstats.formula import Response
from pyrstats.runtime import cost_model, parallel_map, raise_if_interrupted
from pyrstats.validation import validate_choice

_ENTRIES_PER_BLOCK = 1 << 16


class GlmnetFamily:
    """How a family reads its response, fits a path, predicts and scores."""

    name: str
    deviance_name: str
    measures: tuple[str, ...] = ("deviance", "mse", "mae")  # the first is the default
    unlabeled_measures: tuple[str, ...] = ()  # R prints these without the labels of the lambdas
    options: ClassVar[dict[str, Any]] = {}  # the family-specific arguments and their defaults
    ridge_storage: str | None = "rounded"  # see `TrainingRows.compute_statistics`
    is_multiresponse = False  # has coefficients for each column of y
    is_least_squares = False  # can be fitted from moments
    is_survival = False  # has no intercept, and no loss for a single row
    is_nonnegative = False
    has_classes = False
    accepts_factor = False

    def read_outcome(
        self, response: Response, weights: Any, offset: Any = None, rows: Any = None
    ) -> Outcome:
        """Validate and encode `response`. The labels `rows` are for error messages."""
        weights = np.ones(len(response.values)) if weights is None else weights
        outcome = self.encode_response(response, weights, rows)
        if offset is not None:
            response_count = outcome.y.shape[1] if self.is_multiresponse else 1
            outcome = replace(outcome, offset=validate_offset("offset", offset, response_count))
        return outcome

    def encode_response(self, response: Response, weights: np.ndarray, rows: Any) -> Outcome:
        y = response.to_numeric().reshape(len(response.values), -1)
        if self.is_multiresponse:
            return Outcome(y, weights, names=get_column_names(response, y.shape[1], "y"))
        if y.shape[1] > 1:
            raise ValueError(
                f"{response.name} has {y.shape[1]} columns, but the {self.name} family takes one; "
                'for several responses use family="mgaussian"'
            )
        if self.is_nonnegative:
            reject_negative_counts(response.name, y)
        return Outcome(y, weights)

    def is_grouped(self, settings: Settings) -> bool:
        """Return whether a column's coefficients for all responses are penalized as a group."""
        return self.is_multiresponse

    def should_use_moments(self, problem: Problem, settings: Settings, has_folds: bool) -> bool:
        """Return whether BLAS cross-products cost less time and memory than passes over the rows.

        With `has_folds`, each running fold needs its own cross-products, whereas rows are shared.
        """
        return False

    def fit_path(self, training: Any, settings: Settings, p: int) -> Path:
        """Return the solutions for `p` columns. Only least squares gets moments as `training`."""
        return solve_setup(self.build_setup(training, settings), settings, training)

    def build_setup(self, training: TrainingRows, settings: Settings) -> Setup:
        """Return the solver's model at its null fit."""
        raise NotImplementedError

    def create_setup(
        self, training: TrainingRows, settings: Settings, response_count: int, is_centered: bool
    ) -> Setup:
        """Return a `Setup` with scaled columns, a zero state and no model yet."""
        storage, mean, variance = training.compute_statistics(settings, self.ridge_storage)
        weights = training.weights
        scaling = scale_columns(mean, variance, settings, is_centered)
        columns = storage.build_columns(
            weights, training.row_mask, scaling.center, scaling.inverse_scale
        )
        state = create_state(scaling.is_usable, weights, np.zeros((response_count, len(weights))))
        setup = Setup(columns, state, scaling, sketch=select_sketch(storage, settings))
        setup.fits_intercept, setup.is_grouped = settings.intercept, self.is_grouped(settings)
        return setup

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        """Return the means, class probabilities or relative risks. The default link is log."""
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def validate_measure(self, type_measure: str) -> str:
        allowed = dict.fromkeys(("default", *self.measures, "deviance"))
        measure = validate_choice(f"type_measure for the {self.name} family", type_measure, allowed)
        return self.measures[0] if measure == "default" else measure

    @classmethod
    def get_measure_name(cls, measure: str) -> str:
        return cls.deviance_name if measure == "deviance" else MEASURE_NAMES[measure]

    def is_row_measure(self, measure: str) -> bool:
        """Return whether `measure` is a weighted mean of `compute_row_losses`."""
        return not self.is_survival and measure != "auc"

    def compute_row_losses(self, measure: str, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the loss of each row, as points x rows. `y` is `Outcome.y`."""
        if measure == "class":
            return 1 - y[np.arange(len(y)), predict_class_indices(eta)]
        with np.errstate(all="ignore"):
            if measure == "deviance":
                return self.compute_row_deviances(y.T, eta)
            return self.compute_row_errors(y.T, eta, np.abs if measure == "mae" else np.square)

    def compute_row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the deviance of each row of `y` (K x rows). The default is the squared error."""
        return self.compute_row_errors(y, eta, np.square)

    def compute_row_errors(self, y: np.ndarray, eta: np.ndarray, loss: np.ufunc) -> np.ndarray:
        errors = self.compute_mean(eta) - y
        loss(errors, out=errors)
        return errors[:, 0] if errors.shape[1] == 1 else errors.sum(axis=1)

    def compute_measure(
        self, measure: str, outcome: Outcome, eta: np.ndarray, ties: str
    ) -> np.ndarray:
        """Return `measure` over all rows, at each point."""
        if measure == "auc":
            return compute_auc(outcome, eta)
        losses = self.compute_row_losses(measure, outcome.y, eta)
        return losses @ outcome.weights / outcome.weights.sum()

    def compute_all_measures(self, outcome: Outcome, eta: np.ndarray, ties: str) -> Any:
        """Return the values of `assess_glmnet`, as measures x points."""

        def measure_block(block: np.ndarray) -> list[np.ndarray]:
            raise_if_interrupted()
            return [self.compute_measure(name, outcome, block, ties) for name in self.measures]

        block_size = max(_ENTRIES_PER_BLOCK // eta[0].size, 1)
        blocks = [eta[start : start + block_size] for start in range(0, len(eta), block_size)]
        seconds = cost_model.estimate_passes(eta.size, 10 * len(self.measures))
        return np.concatenate(parallel_map(measure_block, blocks, seconds=seconds), axis=1)

    def compute_path_deviance(self, outcome: Outcome, eta: np.ndarray, settings: Settings) -> float:
        """Return the deviance that `Path.dev_ratio` uses, at one point. Weights are positive."""
        return float(self.compute_row_losses("deviance", outcome.y, eta)[0] @ outcome.weights)

    def compute_deviance_increment(
        self, path: Path, problem: Problem, held_out: np.ndarray, ties: str
    ) -> np.ndarray:
        """Return the contribution of `held_out` to a deviance that is not a row measure."""
        raise NotImplementedError


def attach_model(
    setup: Setup, model: Any, loglik_range: float, training: TrainingRows, settings: Settings
) -> Setup:
    if not loglik_range > 1e-15:
        raise ValueError("y is constant, so there is nothing to fit")
    setup.model, setup.nulldev = model, 2 * loglik_range * training.total_weight
    setup.tolerance = settings.control.thresh * loglik_range
    return setup


def create_group_workspace(y_scale: np.ndarray, settings: Settings) -> GroupWorkspace:
    control = settings.control
    return GroupWorkspace(np.zeros((3, len(y_scale))), y_scale, control.prec, control.mxit)


def compute_y_log_y(y: np.ndarray) -> np.ndarray:
    return y * np.log(y + (y == 0))


def get_offset(training: TrainingRows) -> np.ndarray | None:
    """Return the offset as K x n, the solver's layout."""
    offset = training.problem.outcome.offset
    return None if offset is None else offset.T


def validate_offset(name: str, offset: np.ndarray, response_count: int) -> np.ndarray:
    """Return `offset` as a matrix with `response_count` columns. `name` labels errors."""
    offset = offset[:, None] if offset.ndim == 1 else offset
    if offset.shape[1] != response_count:
        expected = (
            "1 column"
            if response_count == 1
            else f"a column for each of the {response_count} responses"
        )
        raise ValueError(f"{name} needs {expected}; it has {offset.shape[1]}")
    return offset


def reject_negative_counts(name: str, counts: np.ndarray) -> None:
    if counts.min() < 0:
        raise ValueError(f"{name} contains {counts.min():g}, but counts cannot be negative")


def get_column_names(response: Response, column_count: int, prefix: str) -> list[str]:
    labels = response.column_names or [""] * column_count
    names = [name or f"{prefix}{k + 1}" for k, name in enumerate(labels)]
    if len(set(names)) < column_count:
        raise ValueError(f"the columns of {response.name} need different names; got {names}")
    return names
