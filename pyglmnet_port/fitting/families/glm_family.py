"""Paths for any family object, by Newton's method around the least-squares solver.

Tay, Narasimhan and Hastie (2023), JSS 106(1), section 2.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.fitting.control import Control
from pyglmnet_port.fitting.driver import solve_setup
from pyglmnet_port.fitting.families.base import GlmnetFamily
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Outcome, TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver import irls, path
from pyglmnet_port.solver.columns import Columns
from pyglmnet_port.solver.newton import create_predictor
from pyglmnet_port.solver.path import PathBuffer, Schedule
from pyglmnet_port.solver.screening import Screen
from pyglmnet_port.solver.state import RUNNING, SolverOptions, State
from pyrstats.families import Family, FamilyResponse, validate_family_response
from pyrstats.formula import Response
lazy from pyrstats.models.solver.irls import GlmControl, GlmProblem, fit_glm

_NO_COLUMNS = np.zeros(0, np.intp)
_OBJECTIVE_TOLERANCE = 1e-7
# R reports a lambda's last step before halving. Match it up to this relative objective increase.
_MAX_REPORTED_INCREASE = 1e-4
# In standard deviations of the column.
_MAX_UNCENTERED_MEAN = 4.0

# The intercept, the column indices and their slopes.
type PartialFit = tuple[float, np.ndarray, np.ndarray]


class Iterate(NamedTuple):
    """`deviance` is NaN if `eta` or `mu` is invalid for the family."""

    eta: np.ndarray
    mu: np.ndarray
    deviance: float


class GlmFamily(GlmnetFamily):
    """The adapter for a family object."""

    name, deviance_name = "GLM", "GLM Deviance"
    accepts_factor = True

    def __init__(self, family: Family) -> None:
        self.family = family

    def encode_response(self, response: Response, weights: np.ndarray, rows: Any) -> Outcome:
        values = response.values if response.kind == "factor" else response.to_numeric()
        # These are observation weights, so they must not be validated as numbers of trials.
        trials = None if (values == np.rint(values)).all() else weights
        validated = validate_family_response(self.family, values, trials, response.levels)
        totals = 1.0 if validated.trials is None else validated.trials
        return Outcome(validated.y[:, None], weights * totals)

    def fit_path(self, training: TrainingRows, settings: Settings, p: int) -> Path:
        setup = self.build_setup(training, settings)
        result = solve_setup(setup, settings, training)
        if count := setup.model.unconverged_count:
            cause = f"no convergence within mxitnr={settings.control.mxitnr} Newton steps"
            return replace(
                result, warnings=(*result.warnings, f"{cause} at {count} of the lambdas")
            )
        return result

    def build_setup(self, training: TrainingRows, settings: Settings, center: bool = True) -> Setup:
        setup = self.create_setup(training, settings, 1, center and settings.intercept)
        setup.model = FamilyModel(training, settings, setup)
        setup.nulldev = setup.model.null_deviance * training.total_weight
        setup.tolerance, setup.is_compiled = settings.control.thresh, False
        if self.family.family == "gaussian":
            setup.gain_rule = path.GAIN_OVER_EXPLAINED
        elif self.family.family == "poisson":
            setup.gain_rule, setup.gain_factor = path.WINDOWED_GAIN, 10.0
        return setup

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return self.family.linkinv(eta)

    def compute_row_deviances(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return self.family.dev_resids(y[0], self.compute_mean(eta)[:, 0])


class FamilyModel:
    """The Python counterpart of the compiled models. It evaluates only rows of positive weight."""

    def __init__(self, training: TrainingRows, settings: Settings, setup: Setup) -> None:
        assert isinstance(settings.family, Family)
        outcome, weights = training.problem.outcome, training.weights
        self.family, self.settings, self.training = settings.family, settings, training
        self.rows = np.flatnonzero(weights)
        self.y, self.weights = outcome.y[self.rows, 0], weights[self.rows]
        self.offset = None if outcome.offset is None else outcome.offset[self.rows, 0]
        if self.y.min() == self.y.max() and self.offset is None and settings.intercept:
            raise ValueError("y is constant, so there is nothing to fit")
        self.scaling, self.reported = setup.scaling, setup.state
        self.penalty, self.previous_lambda, self.unconverged_count = 0.0, 0.0, 0
        self.is_feasible = True
        self.predictor = create_predictor(setup.state, None, weights > 0)
        self._set_iterate(*self._fit_unpenalized(_NO_COLUMNS, training.total_weight))
        self.null_deviance = self.current.deviance
        if not self.null_deviance > 0:
            raise ValueError(
                f"the {self.family.family} family with the {self.family.link} link has no null "
                f"model for this y" + ("" if settings.intercept else " without an intercept")
            )

    def _fit_unpenalized(self, free_columns: np.ndarray, total_weight: float) -> PartialFit:
        """Return the intercept, columns and slopes of the unpenalized fit on `free_columns`.

        Its last digits depend on `total_weight`, for which R uses different values at each call.
        """
        intercept = self.settings.intercept
        if len(free_columns) == 0 and (self.offset is None or not intercept):
            with np.errstate(all="ignore"):
                link = self.family.linkfun(np.array([self.weights @ self.y]))[0]
            return float(link) if intercept else 0.0, free_columns, np.zeros(0)
        if len(free_columns) and not self.training.problem.is_dense:
            return self._fit_unpenalized_sparse(free_columns)
        weights = self.weights * total_weight
        response = FamilyResponse(self.y, weights, None, self.family.mustart(self.y, weights))
        x = self._take_dense_columns(free_columns)
        fit = fit_glm(GlmProblem(x, intercept, response, self.offset, self.family, GlmControl()))
        slopes = np.nan_to_num(fit.coefficients)
        return float(slopes[0]) if intercept else 0.0, free_columns, slopes[int(intercept) :]

    def _fit_unpenalized_sparse(self, free_columns: np.ndarray) -> PartialFit:
        """Fit sparse `free_columns` by coordinate descent at a lambda of 0, as R does.

        They stay uncentered as in R, unless their means are large enough to stop it prematurely.
        """
        p = len(self.scaling.inverse_scale)
        excluded = np.delete(np.arange(p), free_columns)
        control = Control(thresh=self.settings.control.thresh)
        resets: dict[str, Any] = {"penalty_factor": None, "limits": None, "control": control}
        settings = replace(self.settings, lambda_=np.zeros(1), exclude=excluded, **resets)
        mean = self.scaling.mean[free_columns]
        column_sd = np.sqrt(self.scaling.variance[free_columns])
        is_centered = bool((np.abs(mean) > _MAX_UNCENTERED_MEAN * column_sd).any())
        setup = GlmFamily(self.family).build_setup(self.training, settings, is_centered)
        fit = solve_setup(setup, settings, self.training)
        return float(fit.intercepts[0, 0]), fit.columns, fit.coefficients[0, 0]

    def _take_dense_columns(self, columns: np.ndarray) -> np.ndarray:
        x = self.training.problem.x[:, columns][self.rows]
        return x if isinstance(x, np.ndarray) else x.toarray()

    @np.errstate(all="ignore")
    def _set_iterate(self, intercept: float, columns: np.ndarray, slopes: np.ndarray) -> None:
        predictor = self.predictor
        eta = intercept + self._take_dense_columns(columns) @ slopes if len(columns) else intercept
        predictor.eta[0, self.rows] = eta if self.offset is None else eta + self.offset
        predictor.beta[:] = 0.0
        predictor.beta[0, columns] = slopes / self.scaling.inverse_scale[columns]
        predictor.intercept[0] = intercept + slopes @ self.scaling.center[columns]
        self.current = self._evaluate_iterate()

    def _evaluate_iterate(self) -> Iterate:
        eta, family = self.predictor.eta[0].take(self.rows), self.family
        mu = family.linkinv(eta)
        if not (family.valideta(eta) and family.validmu(mu)):
            return Iterate(eta, mu, np.nan)
        return Iterate(eta, mu, float(family.dev_resids(self.y, mu, self.weights).sum()))

    def _set_working_values(self, state: State) -> None:
        eta, mu, _ = self.current
        terms = (mu, self.family.mu_eta(eta), self.family.variance(mu))
        irls.set_working_values(state, self.rows, self.y, self.weights, *terms)

    @np.errstate(all="ignore")
    def solve_path(
        self,
        columns: Columns,
        state: State,
        options: SolverOptions,
        screen: Screen,
        schedule: Schedule,
        buffer: PathBuffer,
        stop_point: int,
    ) -> None:
        """Extend the path like `solver.path.solve_path`."""
        status = state.status
        if status["point_count"] == 0:
            self._initialize_path(columns, state, options, screen, schedule, buffer)
        while (point := status["point_count"]) < stop_point and status["code"] == RUNNING:
            if not path.has_capacity(state, buffer):
                return
            lambda_ = buffer.lambdas[point]
            if schedule.is_automatic and point == 0:
                lambda_ = max(schedule.null_lambda, path.NULL_LAMBDA_FACTOR * lambda_)
            self._solve_at_lambda(columns, state, options, screen, float(lambda_))
            if status["code"] == RUNNING:
                dev_ratio = 1 - self.current.deviance / self.null_deviance
                irls.append_point(self.reported, schedule, buffer, dev_ratio)

    def _initialize_path(
        self,
        columns: Columns,
        state: State,
        options: SolverOptions,
        screen: Screen,
        schedule: Schedule,
        buffer: PathBuffer,
    ) -> None:
        """Compute the lambda sequence, and start from the fit on the unpenalized columns."""
        is_penalized = options.penalty_factor > 0
        free_columns = np.flatnonzero(~is_penalized & self.scaling.is_usable)
        if schedule.is_automatic:
            if len(free_columns):
                self._set_iterate(*self._fit_unpenalized(free_columns, self.training.total_weight))
            self._set_working_values(state)
            irls.score_candidates(columns, state, options, screen)
            max_score = (state.score[is_penalized] / options.penalty_factor[is_penalized]).max()
            ratios = schedule.lambda_ratio ** np.arange(len(buffer.lambdas))
            buffer.lambdas[:] = max_score / max(options.alpha, path.MIN_ALPHA) * ratios
        self._set_iterate(*self._fit_unpenalized(free_columns, 1.0))
        beta = self.predictor.beta[0]
        self.is_feasible = bool(((options.limits[0] <= beta) & (beta <= options.limits[1])).all())

    def _restart_from_zero(self, state: State) -> None:
        """Start the first coordinate descent from zero, as R does, keeping the working weights."""
        offset, predictor = self.training.problem.outcome.offset, self.predictor
        null_eta = 0.0 if offset is None else offset.T
        state.residual[:] += state.weights * (predictor.eta - null_eta)
        predictor.eta[:] = null_eta
        predictor.beta[:] = predictor.intercept[:] = state.intercept[:] = 0.0

    def _solve_at_lambda(
        self, columns: Columns, state: State, options: SolverOptions, screen: Screen, lambda_: float
    ) -> None:
        predictor, control = self.predictor, self.settings.control
        objective = self.current.deviance / 2 + lambda_ * self.penalty
        for _ in range(control.mxitnr):
            start = (self.current.eta, predictor.beta.copy(), predictor.intercept.copy())
            self._set_working_values(state)
            if state.status["pass_count"] == 0:
                self._restart_from_zero(state)
            self.penalty = irls.take_newton_step(
                predictor, columns, state, options, screen, lambda_, self.previous_lambda
            )
            self.previous_lambda = lambda_
            if state.status["code"] != RUNNING:
                return
            old_objective = objective
            objective = self._backtrack_step(state, options, lambda_, start, objective)
            if abs(objective - old_objective) < control.epsnr * (0.1 + abs(objective)):
                return
        self.unconverged_count += 1

    def _backtrack_step(
        self,
        state: State,
        options: SolverOptions,
        lambda_: float,
        start: tuple[Any, ...],
        old_objective: float,
    ) -> float:
        """Halve the step until the objective is finite and at most `old_objective`; return it."""
        predictor, self.reported = self.predictor, state
        for halving_count in range(self.settings.control.mxitnr + 1):
            self.current = self._evaluate_iterate()
            objective = self.current.deviance / 2 + lambda_ * self.penalty
            # The objective of a start outside the limits is no bound for the first step.
            if objective < (old_objective + _OBJECTIVE_TOLERANCE if self.is_feasible else np.inf):
                self.is_feasible = True
                return objective
            if halving_count == 0 and objective <= old_objective * (1 + _MAX_REPORTED_INCREASE):
                self.reported = state._replace(
                    beta=state.beta.copy(), intercept=state.intercept.copy()
                )
            predictor.eta[0, self.rows] = (self.current.eta + start[0]) / 2
            predictor.beta[:] = (predictor.beta + start[1]) / 2
            predictor.intercept[:] = (predictor.intercept + start[2]) / 2
            state.beta[:], state.intercept[:] = predictor.beta, predictor.intercept
            self.penalty = irls.compute_penalty(state, options)
        raise ValueError(
            f"no step at lambda {lambda_:g} keeps the {self.family.family} family's mean valid "
            f"and lowers the deviance; try a link other than {self.family.link!r}"
        )
