"""Fitting any subset of a model's terms by maximum likelihood."""

import contextlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyrstats.linalg.least_squares import LeastSquaresSolution, factorize_design, solve_columns
from pyrstats.models.solver.irls import GlmProblem, GlmSolution, collect_warnings, fit_glm


class SubsetFit(NamedTuple):
    """`deviance` is -2 log-likelihood. It bounds that of submodels only if `is_optimal`.

    `columns` include the intercept. If `is_regular`, the fit is a valid warm start for submodels.
    """

    deviance: float
    columns: np.ndarray
    least_squares: LeastSquaresSolution
    is_optimal: bool = True
    is_regular: bool = False


class Likelihood:
    """Base class that maps terms to columns and back. Subclasses implement `_fit_columns`."""

    cost: float

    def __init__(self, terms: np.ndarray, intercept: bool) -> None:
        self.column_counts = np.bincount(terms)
        self._column_terms = np.append(np.full(int(intercept), len(self.column_counts)), terms)

    def fit(self, mask: np.ndarray, parent: SubsetFit | None = None) -> SubsetFit:
        """Fit the terms in `mask`. A `parent` with more terms may provide a warm start."""
        return self._fit_columns(np.flatnonzero(np.append(mask, True)[self._column_terms]), parent)

    def compute_importance(self, fitted: SubsetFit) -> np.ndarray:
        """Return each term's sum of Wald statistics, up to the dispersion."""
        slopes, inverse_factor = fitted.least_squares.slopes, fitted.least_squares.inverse
        with np.errstate(all="ignore"):
            wald = np.nan_to_num(slopes**2 / np.einsum("ij,ij->i", inverse_factor, inverse_factor))
        return np.bincount(self._column_terms[fitted.columns], wald, len(self.column_counts) + 1)[
            :-1
        ]

    def _fit_columns(self, columns: np.ndarray, parent: SubsetFit | None) -> SubsetFit:
        raise NotImplementedError


def compute_gaussian_deviance(rss: np.ndarray | float, row_count: int) -> np.ndarray:
    """Return -2 log-likelihood without its constant, as bestglm defines it."""
    with np.errstate(divide="ignore"):
        return np.asarray(row_count * np.log(rss / row_count))


class LinearLikelihood(Likelihood):
    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None,
        terms: np.ndarray,
        intercept: bool,
    ) -> None:
        super().__init__(terms, intercept)
        self._factor, self._row_count = factorize_design(x, y, weights, intercept), len(y)
        self._intercept = intercept
        self.cost = 1e5 + len(terms) ** 3

    def _fit_columns(self, columns: np.ndarray, parent: SubsetFit | None) -> SubsetFit:
        solution = solve_columns(self._factor, columns, intercept=self._intercept)
        return SubsetFit(
            float(compute_gaussian_deviance(solution.rss, self._row_count)), columns, solution
        )


class GlmLikelihood(Likelihood):
    def __init__(self, problem: GlmProblem, terms: np.ndarray) -> None:
        super().__init__(terms, problem.intercept)
        self._problem = replace(problem, x=np.asfortranarray(problem.x))
        self.cost = 4e5 + 0.1 * len(problem.x) * (len(terms) + 30) ** 2
        null = self._problem.with_columns(np.arange(int(problem.intercept)))
        fit = fit_glm(null)
        self._null_deviance = fit.deviance
        # With a fixed dispersion, the likelihood is the deviance plus a constant.
        self._constant = self._compute_deviance(fit) - fit.deviance
        if np.isnan(self._constant):
            raise ValueError(
                f"the {problem.family.family} family has no likelihood for these data, so no "
                "criterion can compare its models"
            )

    def _fit_columns(self, columns: np.ndarray, parent: SubsetFit | None) -> SubsetFit:
        problem, fit = self._problem.with_columns(columns), None
        if parent is not None and parent.is_regular and len(columns):
            # The parent's last scoring step, solved again without the dropped columns.
            indices = np.searchsorted(parent.columns, columns)
            start = solve_columns(parent.least_squares.factor, indices, problem.control.tol).slopes
            with contextlib.suppress(ValueError):
                fit = fit_glm(problem, start)
        if not (is_regular := fit is not None and self._is_regular(fit)):
            fit = fit_glm(problem)
            is_regular = self._is_regular(fit)
        assert fit is not None
        has_scale = problem.family.scale_parameter_count
        deviance = self._compute_deviance(fit) if has_scale else fit.deviance + self._constant
        is_optimal = fit.converged and not fit.boundary and fit.deviance <= self._null_deviance
        return SubsetFit(deviance, columns, fit.least_squares, is_optimal, is_regular)

    def _compute_deviance(self, fit: GlmSolution) -> float:
        return self._problem.compute_aic(fit) - 2 * (
            fit.rank + self._problem.family.scale_parameter_count
        )

    def _is_regular(self, fit: GlmSolution) -> bool:
        is_below_null = fit.deviance <= self._null_deviance * (1 + 1e-8)
        return (
            is_below_null
            and fit.iterations <= 10
            and not collect_warnings(self._problem.family, fit)
        )
