"""Iteratively reweighted least squares (McCullagh and Nelder 1989, section 2.5).

The initial values, step halving and stopping rule are R's, so the iterates equal R's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pyrstats.families import Family, FamilyResponse
from pyrstats.linalg.least_squares import (
    LeastSquaresSolution,
    compute_linear_predictor,
    factorize_design,
    solve_least_squares,
)
from pyrstats.results import Serializable
from pyrstats.runtime import cost_model

_SMALL_DEVIANCE_THRESHOLD = 1e-4
_BOUNDARY_TOLERANCE = 10 * np.finfo(float).eps


@dataclass(frozen=True)
class GlmControl(Serializable, kind="pyrstats.GlmControl"):
    """The stopping rule of `glm`, as returned by `glm_control`.

    Attributes
    ----------
    epsilon : float
        The relative change in deviance below which the fit has converged.
    maxit : int
        The maximum number of iterations.
    trace : bool
        Whether the deviance is printed at each iteration.

    Examples
    --------
    >>> from pyrstats import glm_control
    >>> glm_control().maxit
    25
    """

    epsilon: float = 1e-8
    maxit: int = 25
    trace: bool = False

    @property
    def tol(self) -> float:
        """The tolerance for detecting dependent columns."""
        return min(1e-7, self.epsilon / 1000)


class Iterate(NamedTuple):
    coefficients: np.ndarray | None
    eta: np.ndarray
    mu: np.ndarray
    deviance: float


class GlmSolution(NamedTuple):
    """The result of `fit_glm`. `coefficients` are 0 for dependent columns.

    As in R, `weights` and `least_squares` are those of the last iteration.
    """

    coefficients: np.ndarray
    eta: np.ndarray
    mu: np.ndarray
    deviance: float
    weights: np.ndarray
    least_squares: LeastSquaresSolution
    iterations: int
    converged: bool
    boundary: bool

    @property
    def rank(self) -> int:
        return self.least_squares.rank


@dataclass(frozen=True, eq=False)
class GlmProblem:
    """A generalized linear model on arrays. `x` has no intercept column.

    If `rows` is not None, `response` and `offset` cover only those rows of `x`.
    """

    x: np.ndarray
    intercept: bool
    response: FamilyResponse
    offset: np.ndarray | None
    family: Family
    control: GlmControl
    rows: np.ndarray | None = None

    @property
    def estimated_seconds(self) -> float:
        """The approximate time of a fit during which other threads can run."""
        row_count, column_count = self.x.shape
        seconds = cost_model.estimate_factorization(2 * row_count * (column_count + 20) ** 2)
        return 0.0 if self.x.size < 20_000 else seconds

    def with_columns(self, columns: np.ndarray) -> GlmProblem:
        """Return the problem on the increasing indices `columns`, which count the intercept."""
        intercept = self.intercept and len(columns) > 0 and bool(columns[0] == 0)
        x_indices = columns[intercept:] - self.intercept
        return replace(self, x=self.x[:, x_indices], intercept=intercept)

    def with_rows(self, rows: np.ndarray) -> GlmProblem:
        """Return the problem on the indices `rows`, without copying `x`."""
        offset = None if self.offset is None else self.offset[rows]
        return replace(self, rows=rows, response=self.response.take(rows), offset=offset)

    def compute_factor(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.rows is not None:
            padded = np.zeros((2, len(self.x)))
            padded[:, self.rows] = y, weights
            y, weights = padded
        return factorize_design(self.x, y, weights, self.intercept)

    def compute_eta(self, coefficients: np.ndarray) -> np.ndarray:
        eta = compute_linear_predictor(self.x, coefficients, self.intercept)
        eta = eta if self.rows is None else eta[self.rows]
        return eta if self.offset is None else eta + self.offset

    def compute_deviance(self, mu: np.ndarray) -> float:
        return float(self.family.dev_resids(self.response.y, mu, self.response.weights).sum())

    def compute_aic(self, fit: GlmSolution) -> float:
        y, weights, trials, _ = self.response
        return self.family.aic(y, trials, fit.mu, weights, fit.deviance) + 2 * fit.rank

    def compute_working_residuals(self, eta: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self.response.y - self.family.linkinv(eta)) / self.family.mu_eta(eta)


def _evaluate_iterate(
    problem: GlmProblem, coefficients: np.ndarray | None, eta: np.ndarray
) -> Iterate:
    """Compute the means and the deviance at `eta`. The deviance is NaN for invalid means."""
    family = problem.family
    mu = family.linkinv(eta)
    is_valid = family.valideta(eta) and family.validmu(mu)
    return Iterate(coefficients, eta, mu, problem.compute_deviance(mu) if is_valid else np.nan)


def _initialize_iterate(
    problem: GlmProblem, start: np.ndarray | None, eta: np.ndarray | None
) -> Iterate:
    if eta is None and start is not None:
        eta = problem.compute_eta(start)
    elif eta is None:
        eta = problem.family.linkfun(problem.response.mustart)
    initial = _evaluate_iterate(problem, start, eta)
    if np.isnan(initial.deviance) or not np.isfinite(eta).all():
        raise ValueError(
            f"cannot find valid starting values for the {problem.family.link} link: "
            "pass start=, etastart= or mustart= that imply valid means"
        )
    return initial


def _solve_scoring_step(
    problem: GlmProblem, current: Iterate
) -> tuple[LeastSquaresSolution, np.ndarray]:
    mu_eta = problem.family.mu_eta(current.eta)
    weights = problem.response.weights * mu_eta**2 / problem.family.variance(current.mu)
    working_response = current.eta + (problem.response.y - current.mu) / mu_eta
    if problem.offset is not None:
        working_response -= problem.offset
    working_response[weights == 0] = 0
    if not np.isfinite(weights @ working_response) or not weights.any():
        raise ValueError("the fit diverged: its working weights are not finite; try start=")
    return solve_least_squares(
        problem.compute_factor(working_response, weights), problem.control.tol
    ), weights


def _halve_step(problem: GlmProblem, previous: Iterate, coefficients: np.ndarray) -> Iterate:
    """Halve the step to `coefficients` until the means are valid and the deviance is finite."""
    if previous.coefficients is None:
        raise ValueError("no valid set of coefficients has been found: please supply start=")
    for _ in range(problem.control.maxit):
        coefficients = (coefficients + previous.coefficients) / 2
        halved = _evaluate_iterate(problem, coefficients, problem.compute_eta(coefficients))
        if np.isfinite(halved.deviance):
            return halved
    raise ValueError("cannot correct the step size: the means remain invalid; try another start=")


def _is_premature(problem: GlmProblem, previous: Iterate, current: Iterate) -> bool:
    """Detect false convergence: R's rule adds 0.1 to the deviance, so tiny ones always pass."""
    y, weights = problem.response.y, problem.response.weights
    if current.deviance > _SMALL_DEVIANCE_THRESHOLD or problem.family.is_linear or np.ptp(y) == 0:
        return False
    if (
        problem.compute_deviance(np.full(len(y), np.average(y, weights=weights)))
        > _SMALL_DEVIANCE_THRESHOLD
    ):
        return False
    eta_scale = max(np.ptp(current.eta), 1e-6 * np.abs(current.eta).max())
    return bool(np.abs(current.eta - previous.eta).max() > 1e-3 * eta_scale)


def fit_glm(
    problem: GlmProblem,
    start: np.ndarray | None = None,
    etastart: np.ndarray | None = None,
    on_iteration: Callable[[int, float], None] | None = None,
) -> GlmSolution:
    """Maximize the likelihood from the coefficients `start` or the linear predictor `etastart`.

    `on_iteration` receives the number and deviance of each iteration. No warnings are issued;
    see `collect_warnings`.
    """
    control = problem.control
    is_empty = problem.x.shape[1] + problem.intercept == 0
    with np.errstate(all="ignore"):
        if is_empty:
            start, etastart = np.zeros(0), None
        current = _initialize_iterate(problem, start, etastart)
        converged = boundary = False
        for iteration in range(1, control.maxit + 1):
            step, weights = _solve_scoring_step(problem, current)
            previous = current
            current = _evaluate_iterate(problem, step.slopes, problem.compute_eta(step.slopes))
            if not np.isfinite(current.deviance):
                current, boundary = _halve_step(problem, previous, step.slopes), True
            if on_iteration is not None:
                on_iteration(iteration, current.deviance)
            change = abs(current.deviance - previous.deviance) / (0.1 + abs(current.deviance))
            converged = change < control.epsilon and not _is_premature(problem, previous, current)
            if converged:
                break
    assert current.coefficients is not None
    iterations = 0 if is_empty else iteration
    return GlmSolution(
        current.coefficients, *current[1:], weights, step, iterations, converged, boundary
    )


def collect_warnings(family: Family, fit: GlmSolution) -> list[str]:
    """Return the messages of the warnings that R issues for `fit`."""
    is_near_zero, is_near_one = (
        fit.mu.min() < _BOUNDARY_TOLERANCE,
        fit.mu.max() > 1 - _BOUNDARY_TOLERANCE,
    )
    checks = {
        "algorithm did not converge": not fit.converged,
        "algorithm stopped at boundary value": fit.boundary,
        "fitted probabilities numerically 0 or 1 occurred": family.family == "binomial"
        and (is_near_zero or is_near_one),
        "fitted rates numerically 0 occurred": family.family == "poisson" and is_near_zero,
    }
    return [f"glm.fit: {message}" for message, failed in checks.items() if failed]
