"""Sequential replacement (Miller, Subset Selection in Regression, 2002), in the order of leaps."""

import itertools

import numpy as np

from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.candidates import Candidates, Projection
from pyleaps.solver.gains import compute_swap_gains
from pyrstats.runtime import raise_if_interrupted

# The gain of a swap must exceed rounding error, relative to the RSS and to the total sum of
# squares.
# Each swap then lowers the RSS, so the search terminates.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-11, 1e-24


def search_by_replacement(candidates: Candidates, best_subsets: BestSubsets) -> None:
    """Add one term at a time, and after each addition swap terms while that lowers the RSS."""
    projection, order = Projection(candidates), list(range(candidates.term_count))
    initial_rss = candidates.compute_initial_rss(best_subsets.max_size).tolist()
    visited = [(order[: last + 1], rss) for last, rss in enumerate(initial_rss)]
    for size in range(1, best_subsets.max_size + 1):
        gains, rss = projection.evaluate_additions()
        added = next((term for term in order[size - 1 :] if gains[term] >= 0), order[size - 1])
        order.remove(added)
        order.insert(size - 1, added)
        projection.add(added)
        visited.append((order[:size], rss[added]))
        start = 0
        while swap := _find_best_swap(
            projection, order[start:size][::-1], order[size:], best_subsets.nbest, visited
        ):
            removed, added = swap
            model = order[:start] + order[start + 1 : size] + [order[start]]
            model.remove(removed)
            order = [added, *model, removed, *(term for term in order[size:] if term != added)]
            projection.remove(removed)
            projection.add(added)
            start = 1
            raise_if_interrupted()
    masks = np.zeros((len(visited), candidates.term_count), dtype=bool)
    models, scores = zip(*visited, strict=True)
    rows = np.arange(len(visited)).repeat(list(map(len, models)))
    masks[rows, list(itertools.chain(*models))] = True
    best_subsets.add(masks, np.array(scores))


def _find_best_swap(
    projection: Projection,
    model_terms: list[int],
    other_terms: list[int],
    nbest: int,
    visited: list[tuple[list[int], float]],
) -> tuple[int, int] | None:
    """Return the (removed, added) terms of the improving swap with the maximum gain, or None.

    The `nbest` best evaluated models are appended to `visited`.
    """
    if not (model_terms and other_terms):
        return None
    gains, rss = _evaluate_swaps(projection, np.array(model_terms))
    current_rss, improving_rows = rss.item(0, model_terms[0]), []
    for row, (term, best_term) in enumerate(
        zip(model_terms, gains.argmax(axis=1).tolist(), strict=True)
    ):
        current_gain = gains.item(row, term)
        if (
            best_term != term
            and gains.item(row, best_term) - current_gain
            > _RELATIVE_TOLERANCE * (current_gain + current_rss) + _ABSOLUTE_TOLERANCE
        ):
            improving_rows.append(row)
    if not improving_rows:
        return None
    pairs = np.array(improving_rows)[:, None], np.array(other_terms)
    trial_rss = rss[pairs]
    for index in trial_rss.argsort(axis=None, kind="stable")[:nbest].tolist():
        row, column = divmod(index, len(other_terms))
        removed, added = model_terms[improving_rows[row]], other_terms[column]
        model = [added if term == removed else term for term in projection.model]
        visited.append((model, trial_rss.item(index)))
    row, index = divmod(int(gains[pairs].argmax()), len(other_terms))
    return model_terms[improving_rows[row]], other_terms[index]


def _evaluate_swaps(
    projection: Projection, removed_terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's gain and resulting RSS, in the model without each of `removed_terms`."""
    candidates = projection.candidates
    gains, rss = np.empty((2, len(removed_terms), candidates.term_count))
    if candidates.has_groups or projection.rank < len(projection.model):
        for row, term in enumerate(removed_terms.tolist()):
            projection.remove(term)
            gains[row], rss[row] = projection.evaluate_additions()
            projection.add(term)
    else:
        model = np.array(projection.model)
        compute_swap_gains(projection.work, candidates.tolerance, model, removed_terms, gains, rss)
    return gains, rss
