"""Branch and bound for any columns: ill-conditioned, dependent, more than the rows, or grouped.

A node stores a factor of its free columns given its fixed ones, which only orthogonal updates
modify, as in Hofmann, Gatu, Kontoghiorghes, Colubi and Zeileis (2020). The bound is recomputed at
each node, so a node with m free columns costs O(m^3).
"""

import numpy as np

from pyleaps.solver.bounds import TIE_FACTOR, compute_bound_contributions, compute_min_increases
from pyleaps.solver.gains import compute_addition_gains, compute_block_gain
from pyleaps.solver.reflections import invert_triangle, reflect_column, sum_squares_below
from pyleaps.solver.tasks import EXCLUDED, FIXED, FREE, Heaps, push_subset
from pyrstats.runtime import kernel

# A node's factor, with the term and the tolerance of each of its columns.
type Node = tuple[np.ndarray, np.ndarray, np.ndarray]

# The bound is computed from an inverse, which may be inaccurate.
_BOUND_SAFETY_FACTOR = 1 - 1e-4
# A node cannot be interrupted, so the cost of enumerating its pairs is limited.
_MAX_ENUMERATION_COST = 2e8


@kernel(fast=True)
def _build_child_node(parent: Node, task: np.ndarray) -> Node:
    """Project out the columns of `parent` that are FIXED in `task`, and retain the FREE ones."""
    parent_factor, terms, tolerance = parent
    order = np.empty(parent_factor.shape[1], np.int64)
    column_count = fixed_count = np.int64(0)
    for state in range(FIXED, FREE + 1):
        fixed_count = column_count
        for j in range(len(terms)):
            if task[terms[j]] == state:
                order[column_count] = j
                column_count += 1
    order[column_count] = len(terms)
    work, scratch = np.empty((parent_factor.shape[0], column_count + 1)), np.empty(column_count + 1)
    for i in range(parent_factor.shape[0]):
        for j in range(column_count + 1):
            work[i, j] = parent_factor[i, order[j]]
    row = np.int64(0)
    for j in range(np.int64(0), fixed_count):
        if sum_squares_below(work, row, j) > tolerance[order[j]] ** 2:
            reflect_column(work, row, j, j, scratch)
            row += 1
    free_count = column_count - fixed_count
    factor = np.empty((parent_factor.shape[0] - row, free_count + 1))
    child_terms, child_tolerance = np.empty(free_count, np.int64), np.empty(free_count)
    for i in range(factor.shape[0]):
        for j in range(free_count + 1):
            factor[i, j] = work[row + i, np.uint64(fixed_count + j)]
    for j in range(free_count):
        child_terms[j], child_tolerance[j] = (
            terms[order[fixed_count + j]],
            tolerance[order[fixed_count + j]],
        )
    return factor, child_terms, child_tolerance


@kernel(fast=True)
def _compute_bounds(factor: np.ndarray, terms: np.ndarray, min_increases: np.ndarray) -> int:
    """Fill `min_increases` from the nonsingular triangular `factor`.

    Return the term whose columns increase the RSS most when removed.
    """
    column_count, zero = len(terms), np.int64(0)
    inverse_factor, scratch = np.empty((column_count, column_count)), np.empty((2, column_count))
    inverse, beta = np.empty((1, column_count, column_count)), np.empty((1, column_count))
    invert_triangle(factor, zero, column_count, inverse_factor)
    for i in range(column_count):
        total = 0.0
        for j in range(i, column_count):
            total += inverse_factor[i, j] * factor[j, column_count]
        beta[0, i] = total
        for k in range(i + 1):
            total = 0.0
            for j in range(np.uint64(i), np.uint64(column_count)):
                total += inverse_factor[i, j] * inverse_factor[k, j]
            inverse[0, i, k] = inverse[0, k, i] = total
    compute_bound_contributions(inverse, beta, zero, column_count, scratch)
    term_count, pivot, max_increase, increase = zero, terms[0], -1.0, 0.0
    for j in range(column_count):
        contribution = _BOUND_SAFETY_FACTOR * scratch[1, j]
        if j == 0 or terms[j] != terms[j - 1]:
            scratch[1, term_count] = increase = 0.0
            term_count += 1
        scratch[1, term_count - 1] += contribution
        increase += beta[0, j] ** 2 / inverse[0, j, j]
        if increase > max_increase:
            pivot, max_increase = terms[j], increase
    compute_min_increases(scratch, term_count, min_increases)
    return pivot


@kernel(fast=True)
def _push_pairs(node: Node, heaps: Heaps, subset: np.ndarray, fixed_count: int) -> None:
    """Push the fixed terms with every pair of columns. Cross-products only screen the pairs."""
    factor, terms, tolerance = node
    scores, column_count, zero = heaps[0], len(terms), np.int64(0)
    squares, products, cross_products = (
        np.empty(column_count),
        np.empty(column_count),
        np.empty(column_count),
    )
    pair, pair_tolerance = np.empty((factor.shape[0], 3)), np.empty(2)
    rss = sum_squares_below(factor, zero, column_count)
    for j in range(column_count):
        squares[j] = products[j] = 0.0
        for i in range(factor.shape[0]):
            squares[j] += factor[i, j] * factor[i, j]
            products[j] += factor[i, j] * factor[i, column_count]
        for k in range(j):
            cross_products[k] = 0.0
        for i in range(factor.shape[0]):
            entry = factor[i, j]
            for k in range(j):
                cross_products[k] += entry * factor[i, k]
        scale = 1.0 / squares[j] if squares[j] > tolerance[j] ** 2 else 0.0
        slope = products[j] * scale
        for k in range(j):
            required_gain = rss - slope * products[j] - scores[fixed_count + 2, 0]
            excess_gain = (products[k] - slope * cross_products[k]) ** 2
            excess_gain -= required_gain * (
                squares[k] - cross_products[k] * cross_products[k] * scale
            )
            if required_gain > 0.0 and excess_gain < -1e-12 * squares[k] * rss:
                continue
            for i in range(factor.shape[0]):
                pair[i, 0], pair[i, 1], pair[i, 2] = (
                    factor[i, j],
                    factor[i, k],
                    factor[i, column_count],
                )
            pair_tolerance[0], pair_tolerance[1] = tolerance[j], tolerance[k]
            subset[fixed_count], subset[fixed_count + 1] = terms[j], terms[k]
            push_subset(
                heaps,
                subset,
                fixed_count + 2,
                compute_block_gain(pair, zero, zero, zero + 2, pair_tolerance)[1],
            )


@kernel(fast=True)
def _visit_node(node: Node, task: np.ndarray, heaps: Heaps) -> tuple[int, float]:
    """Push the subsets at both ends of the size range of `task`, and narrow that range.

    Return the term to branch on (-1 if `task` is complete), and the cost.
    """
    factor, terms, tolerance = node
    scores, term_count, column_count, zero = heaps[0], len(task) - 2, len(terms), np.int64(0)
    gains, new_rss, min_increases = (
        np.empty(term_count),
        np.empty(term_count),
        np.empty(term_count + 1),
    )
    compute_addition_gains(factor, zero, terms, tolerance, gains, new_rss)
    subset, fixed_count, pivot = np.empty(term_count, np.int64), zero, np.int64(-1)
    for term in range(term_count):
        if task[term] == FIXED:
            subset[fixed_count] = term
            fixed_count += 1
    full_size = fixed_count
    for term in range(term_count):
        if task[term] == FREE:
            full_size += 1
            if pivot < 0 or gains[term] > gains[pivot]:
                pivot = np.int64(term)
    min_size, max_size = max(task[term_count], fixed_count), min(task[term_count + 1], full_size)
    cost = 1000.0 + 1.5 * factor.size
    if min_size == fixed_count <= max_size:
        push_subset(heaps, subset, min_size, sum_squares_below(factor, zero, column_count))
        min_size += 1
    if min_size == fixed_count + 1 <= max_size:
        for term in range(term_count):
            if task[term] == FREE and new_rss[term] < scores[min_size, 0]:
                subset[fixed_count] = term
                push_subset(heaps, subset, min_size, new_rss[term])
        min_size += 1
    pair_cost = 0.1 * column_count * factor.size
    if (
        min_size == fixed_count + 2 == max_size
        and column_count == full_size - fixed_count
        and pair_cost < _MAX_ENUMERATION_COST
    ):
        _push_pairs(node, heaps, subset, fixed_count)
        min_size, cost = min_size + 1, cost + pair_cost

    # Two additional terms are faster to enumerate than to bound, and an exact fit has no bound.
    if min_size <= max_size and max_size > fixed_count + 2 and column_count < factor.shape[0]:
        cost += 0.5 * column_count * factor.size
        scratch, dependent_term = np.empty(column_count + 1), np.int64(-1)
        for j in range(zero, column_count):
            reflect_column(factor, j, j, j, scratch)
            if dependent_term < 0 and abs(factor[j, j]) <= tolerance[j]:
                dependent_term = terms[j]
        full_rss = sum_squares_below(factor, column_count, column_count)
        if dependent_term >= 0:
            pivot = dependent_term
            for d in range(term_count + 1):
                min_increases[d] = 0.0
        else:
            pivot = _compute_bounds(factor, terms, min_increases)
            if max_size == full_size:
                size = fixed_count
                for term in range(term_count):
                    if task[term] == FREE:
                        subset[size] = term
                        size += 1
                push_subset(heaps, subset, full_size, full_rss)
                max_size -= 1
        while (
            min_size <= max_size
            and TIE_FACTOR * (full_rss + min_increases[full_size - max_size]) >= scores[max_size, 0]
        ):
            max_size -= 1
        while (
            min_size <= max_size
            and TIE_FACTOR * (full_rss + min_increases[full_size - min_size]) >= scores[min_size, 0]
        ):
            min_size += 1
    task[term_count], task[term_count + 1] = min_size, max_size
    return (int(pivot) if min_size <= max_size else -1), cost


@kernel
def search_factor_tree(
    root: Node, tasks: np.ndarray, heaps: Heaps, budget: float, pending: np.ndarray
) -> tuple[int, int, float]:
    """Search `tasks` in order until the cost exceeds `budget`; write open nodes to `pending`.

    Return the number of started tasks, the number of pending tasks, and the cost of the nodes.
    """
    cost, task_length = 0.0, tasks.shape[1]
    task = np.empty(task_length, np.int64)
    for task_index in range(len(tasks)):
        parents = [root]
        for j in range(task_length):
            pending[0, j] = tasks[task_index, j]
        while len(parents):
            top = len(parents) - 1
            for j in range(task_length):
                task[j] = pending[top, j]
            node = _build_child_node(parents.pop(), task)
            pivot, node_cost = _visit_node(node, task, heaps)
            cost += node_cost
            for state in range(EXCLUDED, FREE if pivot >= 0 else EXCLUDED):
                task[pivot] = state
                for j in range(task_length):
                    pending[len(parents), j] = task[j]
                parents.append(node)
            if cost > budget:
                return task_index + 1, len(parents), cost
    return len(tasks), 0, cost
