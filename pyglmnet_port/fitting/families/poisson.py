"""Poisson regression."""

import numpy as np

from pyglmnet_port.fitting.families import base
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.solver.glm import Poisson
from pyglmnet_port.solver.newton import create_predictor
from pyglmnet_port.solver.path import WINDOWED_GAIN


class PoissonFamily(base.GlmnetFamily):
    name, deviance_name = "poisson", "Poisson Deviance"
    is_nonnegative = True

    def build_setup(self, training: TrainingRows, settings: Settings) -> Setup:
        y = np.ascontiguousarray(training.problem.outcome.y[:, 0])
        weights, offset = training.weights, base.get_offset(training)
        mean = weights @ y
        if mean == 0:
            raise ValueError("y is 0 in every row, so there is nothing to fit")
        with np.errstate(over="ignore", invalid="ignore"):
            exposure = 1.0 if offset is None else weights @ np.exp(offset[0])
        if not 0 < exposure < np.inf:
            raise ValueError("exp(offset) is out of range; the offset of a count is a log exposure")
        setup = self.create_setup(training, settings, 1, settings.intercept)
        if settings.intercept:
            setup.state.intercept[0] = np.log(mean / exposure)
        predictor = create_predictor(setup.state, offset, weights > 0)
        fitted_mean = mean if settings.intercept else exposure
        null_loglik = float(weights @ (y * predictor.eta[0]) - fitted_mean)
        loglik_range = float(weights @ base.compute_y_log_y(y) - mean) - null_loglik
        setup.gain_rule, setup.gain_factor = WINDOWED_GAIN, 10.0
        model = Poisson(y, weights, predictor, null_loglik, loglik_range)
        is_constant = not loglik_range > 1e-13 * abs(null_loglik)
        return base.attach_model(
            setup, model, 0.0 if is_constant else loglik_range, training, settings
        )

    def compute_row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        loglik = y[0] * eta[:, 0] - self.compute_mean(eta)[:, 0]
        return 2 * (base.compute_y_log_y(y).sum(axis=0) - y[0] - loglik)
