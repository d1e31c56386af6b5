"""The Cox model, with a refit when R's iteration does not converge."""

import dataclasses
from typing import Any, ClassVar

import numpy as np

from pyglmnet_port.fitting import driver
from pyglmnet_port.fitting.families import base
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Outcome, Problem, TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver.cox import Cox
from pyglmnet_port.solver.newton import create_predictor
from pyglmnet_port.solver.path import WINDOWED_GAIN
from pyglmnet_port.solver.state import NOT_CONVERGED, TOO_MANY_PASSES
from pyrstats.formula import Response
from pyrstats.models.solver import risk_sets
from pyrstats.models.solver.concordance import compute_concordance
from pyrstats.models.solver.hazards import RiskSets

_MAX_PASSES_BEFORE_FALLBACK = 25_000
_MIN_BUFFER_ENTRIES = 1 << 18


class CoxFamily(base.GlmnetFamily):
    name, deviance_name = "cox", "Partial Likelihood Deviance"
    measures = unlabeled_measures = ("deviance", "C")
    options: ClassVar = {"cox_ties": "breslow"}
    is_survival, ridge_storage = True, None

    def encode_response(self, response: Response, weights: np.ndarray, rows: Any) -> Outcome:
        return Outcome(response.to_survival(rows), weights)

    def fit_path(self, training: TrainingRows, settings: Settings, p: int) -> Path:
        """Fit by R's iteration; if it does not converge, refit with centered columns."""
        setup = self.build_setup(training, settings, matches_r=True)
        options = driver.build_solver_options(setup, settings)
        capped = options._replace(max_passes=min(options.max_passes, _MAX_PASSES_BEFORE_FALLBACK))
        buffer = driver.run_solver(setup, settings, capped, training)
        if setup.state.status["code"] in (NOT_CONVERGED, TOO_MANY_PASSES):
            path = dataclasses.replace(super().fit_path(training, settings, p), cox_refit=True)
        else:
            path = driver.unscale_path(setup, settings, options, buffer)
        path.intercepts[:] = 0.0
        return path

    def build_setup(
        self, training: TrainingRows, settings: Settings, matches_r: bool = False
    ) -> Setup:
        outcome, thresh = training.problem.outcome, settings.control.thresh
        row_mask = np.ones(len(outcome.y), bool) if training.row_mask is None else training.row_mask
        # Only R's Efron curvature depends on eta's center, which a zero-weight row could distort.
        matches_r_efron = matches_r and settings.cox_ties == "efron"
        centering_mask = row_mask if matches_r_efron else None
        index = training.problem.risk_set_index
        sets = risk_sets.build_risk_sets(index, training.weights, settings.cox_ties, centering_mask)
        if not sets.events.any():
            raise ValueError("y has no events: every time is censored")
        setup = self.create_setup(training, settings, 1, is_centered=not matches_r)
        predictor = create_predictor(setup.state, base.get_offset(training), row_mask)
        null_loglik = float(risk_sets.compute_logliks(sets, predictor.eta)[0])
        loglik_range = _compute_saturated_loglik(sets) - null_loglik
        if not loglik_range > 1e-14:
            raise ValueError("in y, no event has another row at risk, so there is nothing to fit")
        column_sd = np.sqrt(setup.scaling.variance) * setup.scaling.inverse_scale
        constants = null_loglik, loglik_range, thresh, matches_r, matches_r_efron, column_sd
        previous, sums = np.zeros((2, len(outcome.y))), np.zeros((4, len(sets.is_first_slot)))
        setup.model = Cox(sets, predictor, *constants, previous, sums)
        setup.nulldev = 2 * loglik_range * training.total_weight
        setup.tolerance = 2 * loglik_range * thresh
        setup.fits_intercept, setup.gain_rule, setup.gain_factor = False, WINDOWED_GAIN, 100.0
        return setup

    def compute_measure(
        self, measure: str, outcome: Outcome, eta: np.ndarray, ties: str
    ) -> np.ndarray:
        """The deviance is per unit of weight."""
        y, weights = outcome.y, outcome.weights
        if measure == "C":
            return compute_concordance(y, weights, eta[:, 0])
        return compute_cox_deviance(y, weights, eta[:, 0], ties) / weights.sum()

    def compute_all_measures(self, outcome: Outcome, eta: np.ndarray, ties: str) -> Any:
        data = outcome.y, outcome.weights / outcome.weights.mean(), eta[:, 0]
        return compute_cox_deviance(*data, ties), compute_concordance(*data)

    def compute_path_deviance(self, outcome: Outcome, eta: np.ndarray, settings: Settings) -> float:
        ties = settings.cox_ties
        return compute_cox_deviance(outcome.y, outcome.weights, eta[:, 0], ties).item()

    def compute_deviance_increment(
        self, path: Path, problem: Problem, held_out: np.ndarray, ties: str
    ) -> np.ndarray:
        """See Verweij and van Houwelingen (1993)."""
        outcome, index, increments = problem.outcome, problem.risk_set_index, []
        block_size = max(max(problem.entry_count // 8, _MIN_BUFFER_ENTRIES) // len(held_out), 1)
        for start in range(0, len(path.lambdas), block_size):
            points = np.arange(start, min(start + block_size, len(path.lambdas)))
            eta = path.take(points).predict_link(problem.x, outcome.offset)[:, 0]
            full = compute_cox_deviance(index, outcome.weights, eta, ties)
            training = compute_cox_deviance(index, outcome.weights * ~held_out, eta, ties)
            increments.append(full - training)
        return np.concatenate(increments)


def _compute_saturated_loglik(sets: RiskSets) -> float:
    """Return the limit of the log partial likelihood as each time's events take all the risk."""
    has_events = sets.event_weight > 0
    weight, tie_count = sets.event_weight[has_events], sets.tie_count[has_events]
    log_factorials = np.log(np.arange(1, tie_count.max(initial=1) + 1)).cumsum()
    return float(-weight @ (np.log(weight / tie_count) + log_factorials[tie_count - 1] / tie_count))


def compute_cox_deviance(
    y: np.ndarray | risk_sets.RiskSetIndex, weights: np.ndarray, eta: np.ndarray, ties: str
) -> np.ndarray:
    """Return twice the saturated minus the fitted log partial likelihood, for each row of `eta`.

    `y` has the columns start, stop, status and stratum.
    """
    index = y if isinstance(y, risk_sets.RiskSetIndex) else risk_sets.build_risk_set_index(y)
    sets = risk_sets.build_risk_sets(index, weights, ties)
    return 2 * (_compute_saturated_loglik(sets) - risk_sets.compute_logliks(sets, eta))
