"""The loop over the folds of `cv_glm`, on arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from pyrstats.linalg.least_squares import (
    LeastSquaresSolution,
    compute_linear_predictor,
    solve_least_squares,
)
from pyrstats.models.solver.irls import GlmProblem, collect_warnings, fit_glm
from pyrstats.runtime import map_tasks, warn

type CostFunction = Callable[[np.ndarray, np.ndarray], float | np.floating]

# From this leverage, division by 1 - h loses precision, so the row is refitted instead.
_MAX_CLOSED_FORM_LEVERAGE = 0.999


def compute_cost(cost: CostFunction | None, observed: np.ndarray, predicted: np.ndarray) -> float:
    """Return `cost(observed, predicted)`, or the mean squared error if `cost` is None."""
    if cost is None:
        return float(np.mean((observed - predicted) ** 2))
    return float(cost(observed.copy(), predicted))


@dataclass(frozen=True, eq=False)
class CrossValidator:
    """The fit of `problem` to all rows, from which the fits to the training rows are derived.

    `refit_formula` takes held-out indices, encodes the formula on the other rows, and returns the
    linear predictor of all rows; it is None for a fit to a matrix. If `encodes_each_fold`, every
    fold uses it. Otherwise the folds reuse `problem.x`.
    """

    problem: GlmProblem
    solution: LeastSquaresSolution
    coefficients: np.ndarray
    tol: float
    compute_leverage: Callable[[], np.ndarray]
    refit_formula: Callable[[np.ndarray], np.ndarray] | None
    encodes_each_fold: bool

    def compute_means(self, coefficients: np.ndarray) -> np.ndarray:
        return self.problem.family.linkinv(self.problem.compute_eta(coefficients))

    def compute_costs(self, fold_ids: np.ndarray, cost: CostFunction | None) -> np.ndarray:
        """Return the mean cost of the folds on their held-out rows, and on all rows."""
        y, sizes, totals = self.problem.response.y, np.bincount(fold_ids), np.zeros(2)
        if self.problem.family.is_linear and sizes.max() == 1 and not self.encodes_each_fold:
            hat = self.compute_leverage()
            rows = np.flatnonzero(hat < _MAX_CLOSED_FORM_LEVERAGE)
            totals += self._sum_closed_form_costs(rows, hat, cost)
            folds = list(np.flatnonzero(hat >= _MAX_CLOSED_FORM_LEVERAGE)[:, None])
        else:
            folds = np.split(np.argsort(fold_ids, kind="stable"), np.cumsum(sizes)[:-1])
            folds = [fold for fold in folds if len(fold)]
        for rows, means in zip(folds, self._predict_folds(folds), strict=True):
            costs = [compute_cost(cost, y[rows], means[rows]), compute_cost(cost, y, means)]
            totals += len(rows) * np.array(costs)
        return totals / len(fold_ids)

    def _sum_closed_form_costs(
        self, rows: np.ndarray, hat: np.ndarray, cost: CostFunction | None
    ) -> np.ndarray:
        """Sum both costs of holding out each of `rows`, by the Sherman-Morrison update."""
        problem, (y, weights) = self.problem, self.problem.response[:2]
        residuals = y - self.compute_means(self.coefficients)
        basis = compute_linear_predictor(problem.x, self.solution.inverse, problem.intercept)
        held_out_errors = residuals[rows] / (1 - hat[rows])
        shifts = basis[rows] * (weights[rows] * held_out_errors)[:, None]
        if cost is None:
            rss = len(rows) * (residuals @ residuals) + 2 * (residuals @ basis) @ shifts.sum(0)
            rss += np.vdot(basis.T @ basis, shifts.T @ shifts)
            return np.array([held_out_errors @ held_out_errors, rss / len(y)])
        totals = np.zeros(2)
        for row, shift in zip(rows, shifts, strict=True):
            means = y - residuals - basis @ shift
            totals += compute_cost(cost, y[[row]], means[[row]]), compute_cost(cost, y, means)
        return totals

    def _predict_folds(self, folds: list[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield, for each of `folds`, the means of all rows under the fit to its training rows."""
        linkinv = self.problem.family.linkinv
        if self.refit_formula and self.encodes_each_fold:
            yield from map(linkinv, map(self.refit_formula, folds))
            return
        refit = partial(_fit_training_rows, self.problem, self.tol)
        seconds = len(folds) * self.problem.estimated_seconds
        fits = map_tasks(refit, folds, seconds=seconds, label="cross-validating")
        for message in dict.fromkeys(message for *_, messages in fits for message in messages):
            warn(message)
        for rows, (coefficients, rank, _) in zip(folds, fits, strict=True):
            if rank < self.solution.rank and self.refit_formula:
                # Only the formula distinguishes an absent factor level from a dependent column.
                yield linkinv(self.refit_formula(rows))
                continue
            if rank < self.solution.rank:
                warn("prediction from rank-deficient fit: a column is dependent without one fold")
            yield self.compute_means(coefficients)


def _fit_training_rows(
    problem: GlmProblem, tol: float, held_out: np.ndarray
) -> tuple[np.ndarray, int, list[str]]:
    """Fit without the rows `held_out`, and return the coefficients, rank and warning messages."""
    problem = problem.with_rows(np.delete(np.arange(len(problem.x)), held_out))
    if problem.family.is_linear:
        y = problem.response.y - (0 if problem.offset is None else problem.offset)
        solution = solve_least_squares(
            problem.compute_factor(y, problem.response.weights), tol, problem.intercept
        )
        return solution.slopes, solution.rank, []
    fit = fit_glm(problem)
    return fit.coefficients, fit.rank, collect_warnings(problem.family, fit)
