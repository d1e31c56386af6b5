"""The ranks and deviances of the models that differ from a fit by one term."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pyrstats.families import FamilyResponse
from pyrstats.formula import ModelData, model_terms
from pyrstats.linalg.least_squares import (
    evaluate_additions,
    evaluate_deletions,
    factorize_design,
    solve_least_squares,
)
from pyrstats.models.api.selection.scope import TermSet
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import DataSource
from pyrstats.models.fitting.problem import build_glm_problem, validate_single_response
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.model import Model
from pyrstats.models.results.refitting import encode_formula
from pyrstats.models.solver.irls import GlmProblem, GlmSolution, collect_warnings, fit_glm
from pyrstats.runtime import parallel_map, warn
lazy from pyrstats.models.fitting.cox import build_cox_problem, build_cox_rows, fit_cox_submodels
lazy from pyrstats.models.results.coxph import Coxph

type ScoreFunction = Callable[[int, GlmProblem, GlmSolution], float]


class Candidates(NamedTuple):
    """One entry per term. `scores` are Rao's statistics, if they were requested."""

    labels: list[str]
    ranks: np.ndarray
    deviances: np.ndarray
    scores: np.ndarray
    is_addition: bool


def needs_iteration(fit: Model) -> bool:
    return isinstance(fit, Glm) and not fit.family.is_linear


def get_rank_tolerance(fit: Model) -> float:
    assert isinstance(fit, Lm | Glm)
    return fit.tol if isinstance(fit, Lm) else fit.control.tol


def compute_rao_score(larger: GlmProblem, eta: np.ndarray, weights: np.ndarray) -> float:
    """Return the sum of squares of the working residuals at `eta` that `larger` explains."""
    residuals = np.where(weights > 0, larger.compute_working_residuals(eta), 0)
    fit = solve_least_squares(larger.compute_factor(residuals, weights), larger.control.tol)
    return float(np.sum(fit.effects[larger.intercept :] ** 2))


class Submodel(NamedTuple):
    rank: int
    deviance: float
    score: float
    warning_messages: list[str]


def _reset_mustart(problem: GlmProblem) -> GlmProblem:
    """Compute the initial means from the prior weights, as R's refits do even with trials."""
    y, weights, trials, _ = problem.response
    start = problem.family.mustart(y, weights)
    return replace(problem, response=FamilyResponse(y, weights, trials, start))


def fit_submodels(
    problem: GlmProblem, columns: Sequence[np.ndarray], compute_score: ScoreFunction | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ranks, deviances and scores of the models on each item of `columns`."""
    problem = _reset_mustart(problem)

    def fit_submodel(index: int) -> Submodel:
        subproblem = problem.with_columns(columns[index])
        fit = fit_glm(subproblem)
        value = compute_score(index, subproblem, fit) if compute_score else np.nan
        return Submodel(fit.rank, fit.deviance, value, collect_warnings(problem.family, fit))

    seconds = len(columns) * problem.estimated_seconds
    fits = parallel_map(fit_submodel, range(len(columns)), seconds=seconds)
    for message in dict.fromkeys(message for fit in fits for message in fit.warning_messages):
        warn(message)
    ranks, deviances, scores = np.array([fit[:3] for fit in fits]).reshape(-1, 3).T
    return ranks, deviances, scores


def evaluate_term_deletions(fit: Model, labels: list[str], is_rao: bool) -> Candidates:
    blocks = [fit.columns.blocks[label] for label in labels]
    if isinstance(fit, Coxph):
        columns = [np.delete(np.arange(len(fit.beta)), block) for block in blocks]
        ranks, deviances = fit_cox_submodels(fit.problem, columns, fit.columns.names)
        return Candidates(labels, ranks, deviances, np.empty(0), is_addition=False)
    if not needs_iteration(fit):
        tol = get_rank_tolerance(fit)
        ranks, deviances = evaluate_deletions(fit.solution, blocks, tol, fit.columns.intercept)
        return Candidates(labels, ranks, deviances, deviances - fit.deviance, is_addition=False)
    assert isinstance(fit, Glm)
    problem, all_columns = fit.problem, np.arange(len(fit.columns.names))

    def compute_score(index: int, subproblem: GlmProblem, smaller: GlmSolution) -> float:
        return compute_rao_score(problem, smaller.eta, smaller.weights)

    columns = [np.delete(all_columns, block) for block in blocks]
    statistics = fit_submodels(problem, columns, compute_score if is_rao else None)
    return Candidates(labels, *statistics, is_addition=False)


@dataclass(frozen=True, eq=False)
class CandidateColumns:
    """The columns of a model's terms and of the terms that may be added.

    `data` is their triangular factor for a least-squares fit, and else a `GlmProblem` or a
    `CoxProblem`.
    """

    columns: Columns
    data: Any

    @staticmethod
    def from_fit(fit: Model) -> CandidateColumns:
        if isinstance(fit, Glm) and needs_iteration(fit):
            return CandidateColumns(fit.columns, fit.problem)
        return CandidateColumns(fit.columns, fit.solution.factor)

    @staticmethod
    def from_model_data(fit: Model, data: ModelData) -> CandidateColumns:
        if isinstance(fit, Coxph):
            cox_columns, rows = build_cox_rows(data, fit.control["timefix"])
            return CandidateColumns(cox_columns, build_cox_problem(rows, fit.method, fit.control))
        columns = Columns.from_model_data(data)
        if isinstance(fit, Glm) and needs_iteration(fit):
            _, problem = build_glm_problem(data, columns, fit.family, fit.control)
            return CandidateColumns(columns, problem)
        y = validate_single_response(data) - (0 if data.offset is None else data.offset)
        factor = factorize_design(data.x, y, data.weights, columns.intercept)
        return CandidateColumns(columns, factor)

    def evaluate_term_additions(self, fit: Model, terms: TermSet, is_rao: bool) -> Candidates:
        blocks = {self.columns.terms[label]: block for label, block in self.columns.blocks.items()}
        intercept = np.arange(int(self.columns.intercept))
        base = np.concatenate([intercept, *(blocks[term] for term in fit.columns.terms.values())])
        added_blocks = [blocks[term] for term in terms.values()]
        if isinstance(self.data, np.ndarray):
            tol, has_intercept = get_rank_tolerance(fit), fit.columns.intercept
            ranks, rss = evaluate_additions(self.data, base, added_blocks, tol, has_intercept)
            return Candidates(list(terms), ranks, rss, fit.deviance - rss, is_addition=True)
        columns = [np.union1d(base, block) for block in added_blocks]
        if isinstance(fit, Coxph):
            ranks, deviances = fit_cox_submodels(self.data, columns, self.columns.names)
            return Candidates(list(terms), ranks, deviances, np.empty(0), is_addition=True)
        assert isinstance(fit, Glm)
        smaller = fit_glm(_reset_mustart(fit.problem)) if is_rao else None

        def compute_score(index: int, subproblem: GlmProblem, larger: GlmSolution) -> float:
            assert smaller is not None
            return compute_rao_score(subproblem, smaller.eta, smaller.weights)

        statistics = fit_submodels(self.data, columns, compute_score if is_rao else None)
        return Candidates(list(terms), *statistics, is_addition=True)


def restrict_to_fitted_rows(fit: Model, source: DataSource) -> DataSource:
    """Restrict `source` to the rows of `fit`, even for a model without the variables with NAs."""
    rows = fit.fitted_rows
    return replace(source, subset=rows.row_indices) if rows.omitted.count else source


def encode_extended_model(fit: Model, source: DataSource, terms: TermSet) -> ModelData:
    """Return the model data of `fit` with `terms` added."""
    expressions = [term.text for term in terms.values()]
    formula = " + ".join([fit.design.expanded_formula or "", *expressions])
    if model_terms(formula).response_was_predictor:
        raise ValueError(f"scope has the response {fit.columns.response} as a term")
    return encode_formula(source, formula)
