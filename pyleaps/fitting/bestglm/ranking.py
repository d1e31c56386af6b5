"""Searching a model's terms and ranking the subsets, for each kind of model."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from pyleaps.fitting.arguments import SearchArguments, get_column_terms, make_search_options
from pyleaps.fitting.bestglm.penalties import Criterion
from pyleaps.fitting.bestglm.resampling import PredictionErrorEstimator
from pyleaps.fitting.criteria import find_one_se_index
from pyleaps.fitting.search import select_subsets
from pyleaps.fitting.training_data import build_model_problem, subtract_offset
from pyleaps.solver.problem import build_problem
from pyrstats.families import Family, validate_family_response
from pyrstats.formula import ModelData
from pyrstats.results import Serializable
lazy from pyleaps.fitting.bestglm import likelihoods
lazy from pyleaps.fitting.bestglm.tree import search_likelihoods
lazy from pyrstats.models.solver.irls import GlmControl, GlmProblem


@dataclass(frozen=True, eq=False)
class Ranking(Serializable, kind="pyleaps.Ranking"):
    """The best subset of each size from 0 with its named `scores`, and the best over all sizes."""

    masks: np.ndarray
    loglik: np.ndarray
    scores: dict[str, np.ndarray]
    best_size: int
    top_masks: np.ndarray | None
    top_scores: np.ndarray | None

    renamed_fields: ClassVar = {
        1: {"members": "masks", "top_members": "top_masks", "best": "best_size"}
    }


@dataclass(frozen=True, eq=False)
class RankingJob:
    """The data and validated arguments of a `bestglm` call."""

    data: ModelData
    family: Family
    criterion: Criterion
    intercept: bool
    method: str
    max_size: int
    top_count: int
    is_enumerated: bool

    @property
    def is_gaussian(self) -> bool:
        return self.family.family == "gaussian" and self.family.is_linear

    @property
    def is_simple_linear(self) -> bool:
        """Whether this is least squares with one column for each input."""
        return self.is_gaussian and self.data.x.shape[1] == len(self.data.design.term_labels)

    @property
    def uses_leaps(self) -> bool:
        """Whether R would call regsubsets."""
        return self.is_simple_linear and not self.is_enumerated

    @property
    def penalties(self) -> np.ndarray:
        rows, columns = self.data.x.shape
        return self.criterion.compute_penalties(columns, rows)


def rank_subsets(job: RankingJob) -> Ranking:
    masks, deviances = (
        _search_by_least_squares(job) if job.is_simple_linear else _search_by_likelihood(job)
    )
    column_counts = np.bincount(get_column_terms(job.data.design, by_term=True))
    scores = deviances + job.penalties[masks @ column_counts]
    order = np.lexsort((scores, masks.sum(axis=1)))
    rows = order[np.unique(masks[order].sum(axis=1), return_index=True)[1]]
    name, best = job.criterion.name, int(scores[rows].argmin())
    ranking = Ranking(masks[rows], -deviances[rows] / 2, {name: scores[rows]}, best, None, None)
    if job.criterion.is_resampled:
        return _rank_by_resampling(job, ranking)
    if job.top_count == 1:
        return ranking
    # R never lists the worst of all models.
    top = np.argsort(scores, kind="stable")[: min(job.top_count, 2 ** len(column_counts) - 1)]
    return replace(ranking, top_masks=masks[top], top_scores=scores[top])


def _search_by_least_squares(job: RankingJob) -> tuple[np.ndarray, np.ndarray]:
    data = job.data
    search = SearchArguments(job.max_size, job.method, nbest=job.top_count)
    options = make_search_options(data.design, search)
    problem = build_model_problem(data, job.intercept)
    fit = select_subsets(problem, options, data.design)
    masks = np.vstack([np.zeros(data.x.shape[1], dtype=bool), fit.masks])
    return masks, likelihoods.compute_gaussian_deviance(
        np.append(1.0, fit.rss) * problem.null_rss, len(data.x)
    )


def _search_by_likelihood(job: RankingJob) -> tuple[np.ndarray, np.ndarray]:
    data, family, terms = job.data, job.family, get_column_terms(job.data.design, True)
    likelihood: likelihoods.Likelihood
    if job.is_gaussian:
        build_problem(
            data.x[:, :0], subtract_offset(data), data.weights, job.intercept
        ).validate_response()
        likelihood = likelihoods.LinearLikelihood(
            data.x, subtract_offset(data), data.weights, terms, job.intercept
        )
    else:
        response = validate_family_response(
            family, data.response.values, data.weights, data.response.levels
        )
        problem = GlmProblem(data.x, job.intercept, response, data.offset, family, GlmControl())
        likelihood = likelihoods.GlmLikelihood(problem, terms)
    best_subsets = search_likelihoods(likelihood, job.penalties, job.max_size, job.top_count)
    return best_subsets.masks, best_subsets.scores - job.penalties[
        best_subsets.masks @ likelihood.column_counts
    ]


def _rank_by_resampling(job: RankingJob, ranking: Ranking) -> Ranking:
    data, criterion = job.data, job.criterion
    means, errors = np.transpose(
        [
            PredictionErrorEstimator(
                data.x[:, mask], subtract_offset(data), data.weights, job.intercept
            ).estimate_error(criterion)
            for mask in ranking.masks
        ]
    )
    if criterion.method == "HTF":
        return replace(
            ranking,
            scores={"CV": means, "sdCV": errors},
            best_size=find_one_se_index(means, errors),
        )
    return replace(ranking, scores={criterion.name: means}, best_size=int(means.argmin()))
