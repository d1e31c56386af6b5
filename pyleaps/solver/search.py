"""The entry point of the solver: run the search method of `SearchOptions` on a problem."""

import math
from dataclasses import dataclass

import numpy as np

from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.candidates import Candidates, build_prefix_masks, sum_trailing_squares
from pyleaps.solver.exhaustive import search_exhaustively
from pyleaps.solver.problem import LeastSquares
from pyleaps.solver.reflections import reduce_to_echelon_form
from pyleaps.solver.replacement import search_by_replacement
from pyleaps.solver.stepwise import search_backward, search_forward
from pyrstats.results import Serializable

FORCED_IN, CANDIDATE, FORCED_OUT = 0, 1, 2
_MAX_MASK_ENTRIES = 2e8


@dataclass(frozen=True, eq=False)
class SearchOptions(Serializable, kind="pyleaps.Plan"):
    """Validated search arguments. A term is a column or a group of columns selected together.

    `terms` is the term index of each column. `roles` is FORCED_IN, CANDIDATE or FORCED_OUT for each
    term.
    """

    terms: np.ndarray
    roles: np.ndarray
    method: str
    nvmax: int
    nbest: int
    nested: bool
    by_term: bool = False
    criterion: str | None = None


@dataclass(frozen=True, eq=False)
class SearchResult:
    """Subsets of terms, sorted by size, then RSS. Sums of squares are fractions of the total.

    `improved_sizes` are the sizes at which a stepwise search improved on its greedy model.
    """

    masks: np.ndarray
    rss: np.ndarray
    full_rss: float
    independent: np.ndarray
    max_size: int
    improved_sizes: list[int]


def find_subsets(problem: LeastSquares, options: SearchOptions) -> SearchResult:
    """Project out the forced columns of `problem`, and search the subsets of the free terms."""
    roles = options.roles[options.terms]
    order = np.argsort(roles, kind="stable")
    work = problem.factor.take(np.append(order, -1), axis=1)
    independent = np.empty(len(order), dtype=bool)
    independent[order] = reduce_to_echelon_form(work, np.append(problem.tolerance[order], 0.0))[:-1]
    full_rss = float(sum_trailing_squares(work[:, -1])[independent.sum()])
    is_forced = options.roles == FORCED_IN
    candidates, free_terms = _extract_candidates(
        work, order, independent, options, problem.tolerance
    )
    rank = len(free_terms) if options.by_term else independent[roles == CANDIDATE].sum()
    max_size = int(min(options.nvmax - is_forced.sum(), rank))
    if max_size < 1:
        return SearchResult(
            np.zeros((0, len(is_forced)), bool), np.zeros(0), full_rss, independent, 0, []
        )
    best_subsets = _make_best_subsets(candidates.term_count, max_size, options, problem.row_count)
    improved_sizes = _run_method(candidates, best_subsets, options) + is_forced.sum()
    masks = np.tile(is_forced, (len(best_subsets.scores), 1))
    masks[:, free_terms] = best_subsets.masks
    max_total_size = max_size + int(is_forced.sum())
    return SearchResult(
        masks, best_subsets.scores, full_rss, independent, max_total_size, improved_sizes.tolist()
    )


def _extract_candidates(
    work: np.ndarray,
    order: np.ndarray,
    independent: np.ndarray,
    options: SearchOptions,
    tolerance: np.ndarray,
) -> tuple[Candidates, np.ndarray]:
    """Return the free columns of the echelon form `work`, and the indices of their terms."""
    terms, roles = options.terms[order], options.roles[options.terms[order]]
    has_independent_column = np.bincount(options.terms, independent, len(options.roles)) > 0
    indices = np.flatnonzero(roles == CANDIDATE)
    indices = indices[np.argsort(~has_independent_column[terms[indices]], kind="stable")]
    columns = order[indices]
    start = int(independent[order[roles == FORCED_IN]].sum())
    end = start + int(independent[columns].sum())
    factor = np.zeros((end - start + 1, len(indices) + 1))
    factor[:-1] = work[start:end].take(np.append(indices, -1), axis=1)
    factor[-1, -1] = np.linalg.norm(work[end:, -1])
    is_term_start = terms[indices] != np.append(-1, terms[indices][:-1])
    term_indices = np.cumsum(is_term_start, dtype=np.int64) - 1
    candidates = Candidates(factor, term_indices, tolerance[columns], independent[columns])
    return candidates, terms[indices][is_term_start]


def _make_best_subsets(
    term_count: int, max_size: int, options: SearchOptions, row_count: int
) -> BestSubsets:
    subset_count = (
        2 ** min(term_count, 62)
        if options.criterion
        else math.comb(term_count, min(max_size, term_count // 2, 30))
    )
    nbest = min(options.nbest, subset_count)
    if nbest * max_size * term_count > _MAX_MASK_ENTRIES:
        raise ValueError(
            f"nbest={options.nbest} for {max_size} sizes of {term_count} variables requires "
            f"more than {_MAX_MASK_ENTRIES:,.0f} entries; lower nbest or nvmax"
        )
    if options.criterion is None:
        return BestSubsets(term_count, max_size, nbest)
    # n log(RSS) + penalty * size is monotonic in RSS * exp(penalty * size / n).
    penalty = math.log(row_count) if options.criterion == "bic" else 2.0
    return BestSubsets(
        term_count, max_size, nbest, np.exp(penalty / row_count * np.arange(max_size + 1))
    )


def _run_method(
    candidates: Candidates, best_subsets: BestSubsets, options: SearchOptions
) -> np.ndarray:
    """Run `options.method`, and return the sizes at which it improved on the greedy model."""
    no_sizes = np.zeros(0, dtype=int)
    if options.method == "exhaustive":
        search_exhaustively(candidates, best_subsets, min_size=0 if options.criterion else 1)
        return no_sizes
    if options.method == "seqrep":
        search_by_replacement(candidates, best_subsets)
        return no_sizes
    if not options.nested:
        initial_masks = build_prefix_masks(np.arange(best_subsets.max_size), candidates.term_count)
        best_subsets.add(initial_masks, candidates.compute_initial_rss(best_subsets.max_size))
    greedy_rss = (search_forward if options.method == "forward" else search_backward)(
        candidates, best_subsets, options.nested
    )
    if options.nested:
        return no_sizes
    return np.unique(
        best_subsets.sizes[
            best_subsets.scores < greedy_rss[best_subsets.sizes - 1] * (1 - 1e-8) - 1e-20
        ]
    )
