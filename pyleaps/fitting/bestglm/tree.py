"""Branch and bound on a penalized likelihood (Hand, 1981; Lawless and Singhal, 1978).

Dropping terms cannot raise the likelihood, so one fit bounds all of its submodels.
"""

import numpy as np

from pyleaps.fitting.bestglm.likelihoods import Likelihood, SubsetFit
from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.parallel_search import BatchResult, SearchTree, run_search
from pyleaps.solver.tasks import EXCLUDED, FIXED, FREE, make_root_task
from pyrstats.runtime import raise_if_interrupted

_MIN_ROUND_COST = 1.5e8


def search_likelihoods(
    likelihood: Likelihood, penalties: np.ndarray, max_size: int, top_count: int
) -> BestSubsets:
    """Find the best model of each number of terms, and the `top_count` best over all sizes.

    A model's score is its deviance plus the entry of `penalties` for its number of columns.
    """
    search = _LikelihoodSearch(
        likelihood, penalties, BestSubsets(len(likelihood.column_counts), max_size, top_count)
    )
    tree = SearchTree(
        search.search_batch,
        likelihood.cost,
        _MIN_ROUND_COST,
        is_threaded=False,
        error_hint="lower nvmax",
    )
    run_search(
        tree, make_root_task(len(likelihood.column_counts), 0, max_size), search.best_subsets
    )
    return search.best_subsets


class _LikelihoodSearch:
    """A single-threaded search, which adds each model to `best_subsets` immediately."""

    def __init__(
        self, likelihood: Likelihood, penalties: np.ndarray, best_subsets: BestSubsets
    ) -> None:
        self.likelihood, self.penalties, self.best_subsets = likelihood, penalties, best_subsets
        self.thresholds = np.full(best_subsets.max_size + 1, np.inf)
        self.parents: dict[bytes, tuple[SubsetFit, float]] = {}
        self.greedy_subsets: set[bytes] = set()
        self.cost = 0.0

    def search_batch(self, tasks: np.ndarray, thresholds: np.ndarray, budget: float) -> BatchResult:
        stack, start = list(tasks[::-1]), self.cost
        while stack and self.cost - start <= budget:
            stack += self._visit_node(stack.pop())
        open_tasks = np.array(stack[::-1], dtype=np.int64).reshape(-1, tasks.shape[1])
        return BatchResult(self.best_subsets.masks[:0], np.zeros(0), open_tasks, self.cost - start)

    def _visit_node(self, task: np.ndarray) -> list[np.ndarray]:
        """Fit the largest model of `task`, and return its open child tasks."""
        parent, bound = self.parents.pop(task.tobytes(), (None, -np.inf))
        states, fixed = task[:-2], task[:-2] == FIXED
        sizes = self._find_open_sizes(task, bound)
        if not len(sizes):
            return []
        if sizes[-1] == fixed.sum():
            if fixed.tobytes() not in self.greedy_subsets:
                self._evaluate_subset(fixed, parent)
            return []
        fitted = self._evaluate_subset(states != EXCLUDED, parent)
        bound = max(bound, fitted.deviance) if fitted.is_optimal else bound
        free = np.flatnonzero(states == FREE)
        free = free[np.argsort(-self.likelihood.compute_importance(fitted)[free], kind="stable")]
        if not self.greedy_subsets:
            self._add_greedy_subsets(free, fitted)
        sizes = self._find_open_sizes(task, bound)
        if not len(sizes):
            return []
        # Each child drops one term and fixes the more important ones. The last runs first.
        children = np.tile(task, (min(len(free), sizes[-1] - fixed.sum() + 1), 1))
        children[:, -2:] = sizes[0], sizes[-1]
        for index, child in enumerate(children):
            child[free[:index]], child[free[index]] = FIXED, EXCLUDED
            self.parents[child.tobytes()] = fitted, bound
        return list(children)

    def _add_greedy_subsets(self, ranked: np.ndarray, parent: SubsetFit) -> None:
        mask = np.ones(len(ranked), dtype=bool)
        for size in range(min(len(ranked) - 1, self.best_subsets.max_size), -1, -1):
            mask[ranked[size:]] = False
            parent = self._evaluate_subset(mask, parent)
            self.greedy_subsets.add(mask.tobytes())

    def _find_open_sizes(self, task: np.ndarray, bound: float) -> np.ndarray:
        """Return the sizes of `task` at which a deviance of `bound` is below the threshold."""
        column_counts, fixed = self.likelihood.column_counts, task[:-2] == FIXED
        free = np.sort(column_counts[task[:-2] == FREE])
        fixed_column_count = column_counts @ fixed
        fixed_count = int(fixed.sum())
        sizes = np.arange(max(task[-2], fixed_count), min(task[-1], fixed_count + len(free)) + 1)
        totals = np.append(0, free.cumsum())
        min_columns = totals[sizes - fixed_count]
        max_columns = totals[-1] - totals[len(free) + fixed_count - sizes]
        # Penalties are concave in the number of columns, so the minimum is at an endpoint.
        min_penalties = np.minimum(
            self.penalties[fixed_column_count + min_columns],
            self.penalties[fixed_column_count + max_columns],
        )
        return np.asarray(sizes[bound + min_penalties < self.thresholds[sizes]])

    def _evaluate_subset(self, mask: np.ndarray, parent: SubsetFit | None) -> SubsetFit:
        raise_if_interrupted()
        self.cost += self.likelihood.cost
        fitted = self.likelihood.fit(mask, parent)
        size = mask.sum()
        best_subsets = self.best_subsets
        score = fitted.deviance + self.penalties[self.likelihood.column_counts @ mask]
        if size <= best_subsets.max_size and score < self.thresholds[size]:
            best_subsets.add(mask[None], np.array([score]))
            sizes, first_indices = np.unique(best_subsets.sizes, return_index=True)
            if len(best_subsets.scores) >= best_subsets.nbest:
                top_threshold = np.sort(best_subsets.scores)[best_subsets.nbest - 1]
                self.thresholds[sizes] = np.maximum(
                    best_subsets.scores[first_indices], top_threshold
                )
        return fitted
