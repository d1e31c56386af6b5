"""Parallel execution of an exhaustive search, with a result independent of the thread count.

The search runs in rounds. A round distributes the open tasks over a fixed number of batches. Each
batch has a budget of computed, not measured, cost, and receives the results of the others only in
the next round. Costs are in approximate nanoseconds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.tasks import FIXED, FREE, make_heaps, read_heaps
from pyrstats.runtime import parallel_map, raise_if_interrupted, show_progress

_MAX_BATCHES = 32
_MIN_ROUND_COST = 2e6
_COST_ESTIMATE_THRESHOLD = 1e8
_MAX_TOTAL_COST = 24 * 3600 * 1e9
# Above this number of terms the cost estimate is slow, so the number of subsets is limited.
_MAX_TERMS_TO_ESTIMATE, _MAX_SUBSETS = 250, 1e13
_MAX_PROBE_DEPTH, _PROBE_COST_PER_DEPTH = 40, 6e6

_ERROR_HINT = "lower nvmax, leave columns out with force_out, or use method='forward' or 'seqrep'"


class BatchResult(NamedTuple):
    """The subsets that a batch of tasks produced, their scores, and the tasks that remain open."""

    masks: np.ndarray
    scores: np.ndarray
    open_tasks: np.ndarray
    cost: float


@dataclass(frozen=True)
class SearchTree:
    """`search(tasks, thresholds, budget)` processes tasks in order until `budget` is exceeded.

    `setup_cost` is the cost of starting a task, and `min_round_cost` the budget of the first round.
    """

    search: Callable[[np.ndarray, np.ndarray, float], BatchResult]
    setup_cost: float
    min_round_cost: float = _MIN_ROUND_COST
    is_threaded: bool = True
    error_hint: str = _ERROR_HINT

    def search_batches(
        self, batches: list[np.ndarray], thresholds: np.ndarray, budget: float
    ) -> list[BatchResult]:
        if len(batches) == 1 or not self.is_threaded:
            return [self.search(tasks, thresholds, budget) for tasks in batches]
        seconds = 1e-9 * len(batches) * (budget + self.setup_cost)
        return parallel_map(
            lambda tasks: self.search(tasks, thresholds, budget), batches, seconds=seconds
        )


def wrap_search_kernel(
    search: Callable[..., tuple[int, int, float]], nbest: int, setup_cost: float
) -> SearchTree:
    """Return the `SearchTree` of a kernel `search(tasks, heaps, budget, pending)`."""

    def search_batch(tasks: np.ndarray, thresholds: np.ndarray, budget: float) -> BatchResult:
        heaps = make_heaps(thresholds, nbest, tasks.shape[1] - 2)
        pending = np.empty((len(thresholds) + 2, tasks.shape[1]), dtype=np.int64)
        started_count, pending_count, cost = search(tasks, heaps, budget, pending)
        open_tasks = np.concatenate([pending[:pending_count], tasks[started_count:]])
        return BatchResult(*read_heaps(heaps, thresholds), open_tasks, cost)

    return SearchTree(search_batch, setup_cost, _MIN_ROUND_COST)


def run_search(
    tree: SearchTree,
    tasks: np.ndarray,
    best_subsets: BestSubsets,
    add_greedy_subsets: Callable[[], None] = lambda: None,
) -> None:
    """Search `tasks`, and add the results to `best_subsets`.

    `add_greedy_subsets` is called to lower the thresholds if tasks remain after the first round.
    """
    _validate_subset_count(tasks.shape[1] - 2, best_subsets.max_size, tree.error_hint)
    tasks, total_cost = _run_round(tree, tasks, best_subsets, tree.min_round_cost, 1)
    if not len(tasks):
        return
    add_greedy_subsets()
    budget = tree.min_round_cost / 4
    max_budget = min(max(2e7, tree.min_round_cost, 60 * tree.setup_cost), 2e8)
    expected_cost, next_estimate, progress = math.inf, _COST_ESTIMATE_THRESHOLD, 0.0
    with show_progress(1.0, "searching subsets") as advance:
        while len(tasks):
            if total_cost >= next_estimate:
                expected_cost = total_cost + _estimate_remaining_cost(tree, tasks, best_subsets)
                next_estimate = 4 * total_cost
            # If `setup_cost` is high, early rounds use few batches, to reach the estimate sooner.
            batch_count = (
                min(_MAX_BATCHES, 4 + int(total_cost / tree.setup_cost)) if tree.is_threaded else 1
            )
            tasks, cost = _run_round(tree, tasks, best_subsets, budget, batch_count)
            total_cost, budget = total_cost + cost, min(2 * budget, max_budget)
            step = (
                (1 - progress)
                * cost
                / max(expected_cost - total_cost + cost, 0.1 * total_cost + cost)
            )
            advance(step)
            progress += step


def _run_round(
    tree: SearchTree,
    tasks: np.ndarray,
    best_subsets: BestSubsets,
    budget: float,
    max_batch_count: int,
) -> tuple[np.ndarray, float]:
    """Process `tasks`, and return the open tasks and the cost.

    The smallest tasks run first, so that few remain open.
    """
    batch_count = min(max_batch_count, len(tasks))
    tasks = tasks[np.argsort(_count_free_terms(tasks), kind="stable")]
    batches = [tasks[i::batch_count].copy() for i in reversed(range(batch_count))]
    results = tree.search_batches(batches, best_subsets.compute_thresholds(), budget)
    raise_if_interrupted()
    masks, scores, open_tasks, cost = zip(*results, strict=True)
    best_subsets.add(np.concatenate(masks), np.concatenate(scores))
    return np.concatenate(open_tasks), sum(cost) + batch_count * tree.setup_cost


def _count_free_terms(tasks: np.ndarray) -> np.ndarray:
    return (tasks[:, :-2] == FREE).sum(axis=1)


def _compute_log_subset_counts(tasks: np.ndarray) -> np.ndarray:
    """Return the logarithm of each task's maximum number of subsets of one size."""
    free_counts, fixed_counts = _count_free_terms(tasks), (tasks[:, :-2] == FIXED).sum(axis=1)
    added_counts = np.clip(
        free_counts // 2, tasks[:, -2] - fixed_counts, tasks[:, -1] - fixed_counts
    ).clip(0, free_counts)
    log_factorials = np.append(0, np.log(np.arange(1, tasks.shape[1])).cumsum())
    return np.asarray(
        log_factorials[free_counts]
        - log_factorials[added_counts]
        - log_factorials[free_counts - added_counts]
    )


def _estimate_remaining_cost(
    tree: SearchTree, tasks: np.ndarray, best_subsets: BestSubsets
) -> float:
    """Estimate the cost of `tasks` from sampled paths; raise if it exceeds `_MAX_TOTAL_COST`.

    This is Knuth's (1975) estimate with importance sampling and a fixed seed. Truncating the paths
    underestimates the cost, so a feasible search is not rejected.
    """
    rng, thresholds = np.random.default_rng(0), best_subsets.compute_thresholds()
    weights, total_cost, budget = np.ones(len(tasks)), 0.0, max(1e5, tree.setup_cost)
    probe_count = int(np.clip(_PROBE_COST_PER_DEPTH / (budget + tree.setup_cost), 4, 24))
    for _ in range(_MAX_PROBE_DEPTH):
        if not len(tasks):
            break
        probabilities = _compute_probe_probabilities(tasks, weights, probe_count)
        is_probed = np.diff(np.floor(np.append(0, probabilities.cumsum()) + rng.random())) > 0
        weights = weights[is_probed] / probabilities[is_probed]
        results = tree.search_batches(list(tasks[is_probed, None]), thresholds, budget)
        total_cost += weights @ [result.cost for result in results]
        if total_cost > _MAX_TOTAL_COST:
            raise ValueError(
                f"an exhaustive search for up to {best_subsets.max_size} of {tasks.shape[1] - 2} "
                f"variables would take more than a day of processor time; {tree.error_hint}"
            )
        tasks = np.concatenate([tasks[:0], *(result.open_tasks for result in results)])
        weights = np.repeat(weights, [len(result.open_tasks) for result in results])
    return total_cost


def _compute_probe_probabilities(
    tasks: np.ndarray, weights: np.ndarray, probe_count: int
) -> np.ndarray:
    """Return each task's sampling probability: the mean of those for tight and loose bounds."""
    log_counts, size_counts = _compute_log_subset_counts(tasks), tasks[:, -1] - tasks[:, -2] + 1
    estimates = weights * size_counts * np.exp(np.outer([0.1, 0.8], log_counts - log_counts.max()))
    fractions = (estimates / estimates.sum(axis=1, keepdims=True)).mean(axis=0)
    return np.asarray(np.minimum(probe_count * fractions, 1.0))


def _validate_subset_count(term_count: int, max_size: int, error_hint: str) -> None:
    if (
        term_count > _MAX_TERMS_TO_ESTIMATE
        and math.comb(term_count, min(max_size, 20)) > _MAX_SUBSETS
    ):
        raise ValueError(
            f"an exhaustive search of more than {_MAX_TERMS_TO_ESTIMATE} variables is limited to "
            f"{_MAX_SUBSETS:.0e} subsets; got nvmax={max_size} of {term_count}; {error_hint}"
        )
