"""Forward selection and backward elimination (Miller, Subset Selection in Regression, 2002).

Each search adds its greedy model of each size to `best_subsets`, and returns their RSS. Unless
`nested` is set, it also adds the other models that it evaluates.
"""

import numpy as np

from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.candidates import (
    Candidates,
    Projection,
    build_prefix_masks,
    sum_trailing_squares,
)
from pyleaps.solver.reflections import drop_column, invert_triangle
from pyrstats.runtime import raise_if_interrupted

# Gains within this relative tolerance are tied, and the lower term index is selected.
_TIE_TOLERANCE = 1e-12


def search_forward(candidates: Candidates, best_subsets: BestSubsets, nested: bool) -> np.ndarray:
    projection = Projection(candidates)
    greedy_rss = np.empty(best_subsets.max_size)
    masks, scores = [], []
    for step in range(best_subsets.max_size):
        gains, rss = projection.evaluate_additions()
        best_term = _find_max_gain(gains)
        if not nested:
            top_terms = np.argsort(-gains, kind="stable")[
                : min(best_subsets.nbest, len(gains) - step)
            ]
            masks.append(_build_extension_masks(projection.model, top_terms, candidates.term_count))
            scores.append(rss[top_terms])
        greedy_rss[step] = rss[best_term]
        projection.add(best_term)
        raise_if_interrupted()
    masks.append(build_prefix_masks(projection.model, candidates.term_count))
    best_subsets.add(np.concatenate(masks), np.concatenate([*scores, greedy_rss]))
    return greedy_rss


def _find_max_gain(gains: np.ndarray) -> int:
    """Return the first index whose gain is within `_TIE_TOLERANCE` of the maximum."""
    max_gain = gains.item(gains.argmax())
    return int((gains >= max_gain - _TIE_TOLERANCE * abs(max_gain)).argmax())


def _build_extension_masks(model: list[int], additions: np.ndarray, term_count: int) -> np.ndarray:
    """Return one mask for each term in `additions`: `model` plus that term."""
    masks = np.zeros((len(additions), term_count), dtype=bool)
    masks[:, model] = True
    masks[np.arange(len(additions)), additions] = True
    return masks


def search_backward(candidates: Candidates, best_subsets: BestSubsets, nested: bool) -> np.ndarray:
    if candidates.has_groups and not candidates.independent.all():
        order, rss = _eliminate_by_refitting(candidates)
    else:
        full_rank = _drop_dependent_columns(candidates)
        order, rss = _eliminate_terms(full_rank)
        if not nested:
            _add_remaining_prefixes(full_rank, order, best_subsets)
    best_subsets.add(
        build_prefix_masks(order[: best_subsets.max_size], candidates.term_count),
        rss[: best_subsets.max_size],
    )
    return rss[: best_subsets.max_size]


def _drop_dependent_columns(candidates: Candidates) -> Candidates:
    is_independent = candidates.independent
    factor = candidates.factor.compress(np.append(is_independent, True), axis=1)
    return Candidates(
        factor,
        candidates.terms[is_independent],
        candidates.tolerance[is_independent],
        is_independent[is_independent],
    )


def _eliminate_terms(candidates: Candidates) -> tuple[list[int], np.ndarray]:
    """Return the terms in reverse order of elimination, and the RSS of each size.

    The cost of dropping a term is its gain in a regression on the rows of the inverse factor, so
    this is forward selection on those rows by minimum gain.
    """
    size = len(candidates.terms)
    inverse = np.empty((size, size))
    invert_triangle(candidates.factor, 0, size, inverse)
    dual = np.empty((size, size + 1))
    dual[:, :size], dual[:, size] = inverse.T, candidates.factor[:size, size]
    projection = Projection(
        Candidates(dual, candidates.terms, np.zeros(size), candidates.independent)
    )
    increases = [float(sum_trailing_squares(candidates.factor[size:, size])[0])]
    for _ in range(candidates.term_count):
        costs = projection.evaluate_additions()[0]
        costs[projection.model] = np.inf
        projection.add(int(costs.argmin()))
        increases.append(max(costs[projection.model[-1]], 0.0))
        raise_if_interrupted()
    return projection.model[::-1], np.cumsum(increases[:-1])[::-1]


def _eliminate_by_refitting(candidates: Candidates) -> tuple[list[int], np.ndarray]:
    """Eliminate aliased terms, where dropping one can make the columns of another independent."""
    remaining = list(range(candidates.term_count))
    dropped: list[int] = []
    rss = [candidates.compute_rss(np.ones((1, candidates.term_count), dtype=bool))[0]]
    while remaining:
        trial_rss = candidates.compute_rss(
            ~_build_extension_masks(dropped, np.array(remaining), candidates.term_count)
        )
        dropped.append(remaining.pop(len(remaining) - 1 - _find_max_gain(-trial_rss[::-1])))
        rss.append(trial_rss.min())
        raise_if_interrupted()
    return dropped[::-1], np.array(rss[-2::-1])


def _add_remaining_prefixes(
    candidates: Candidates, order: list[int], best_subsets: BestSubsets
) -> None:
    """After each elimination, add the first 1, 2, ... remaining terms in their original order."""
    work, remaining = candidates.factor.copy(), list(range(candidates.term_count))
    column_counts = np.diff(candidates.starts)
    rss = np.full((candidates.term_count, candidates.term_count), np.inf)
    for step, term in enumerate(order[:0:-1]):
        index = remaining.index(term)
        ends = np.cumsum(column_counts[remaining])
        for dropped_count in range(column_counts[term]):
            drop_column(work, ends[index] - column_counts[term], ends[-1] - dropped_count)
        del remaining[index]
        rss[step, index : len(remaining)] = sum_trailing_squares(work[:, -1])[
            ends[index + 1 :] - column_counts[term]
        ]
    steps = np.argsort(rss[:, : best_subsets.max_size], axis=0, kind="stable")[: best_subsets.nbest]
    sizes = np.broadcast_to(np.arange(steps.shape[1]), steps.shape)
    is_visited = np.isfinite(rss[steps, sizes])
    steps, sizes = steps[is_visited], sizes[is_visited]
    drop_steps = np.full(best_subsets.masks.shape[1], -1)
    drop_steps[order[::-1]] = np.arange(candidates.term_count)
    is_remaining = drop_steps > steps[:, None]
    best_subsets.add(
        is_remaining & (is_remaining.cumsum(axis=1) <= sizes[:, None] + 1), rss[steps, sizes]
    )
