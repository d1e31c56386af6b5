"""Branch and bound for well-conditioned columns, at O(m^2) for a node with m free columns.

As in Furnival and Wilson (1974), a node stores the cross-products of its free columns given
its fixed ones, and their inverse. Fixing a column sweeps the first, excluding one sweeps the
second. Level l of each array belongs to the open node that has l more fixed columns than its task.
"""

import numpy as np

from pyleaps.solver.bounds import TIE_FACTOR, compute_bound_contributions, compute_min_increases
from pyleaps.solver.reflections import invert_triangle, reflect_column, sum_squares_below
from pyleaps.solver.tasks import EXCLUDED, FIXED, FREE, Heaps, push_subset
from pyrstats.runtime import kernel


@kernel(fast=True)
def _initialize_root_node(
    factor: np.ndarray,
    subset: np.ndarray,
    fixed_count: int,
    free_count: int,
    gram: np.ndarray,
    gradient: np.ndarray,
    inverse: np.ndarray,
    beta: np.ndarray,
) -> tuple[float, float]:
    """Fill level 0 from `subset`, which lists the fixed columns and then the free ones.

    Return the RSS of the fixed columns, and of all columns.
    """
    last = fixed_count + free_count
    subset[last] = factor.shape[1] - 1
    work = np.empty((factor.shape[0], last + 1))
    for i in range(factor.shape[0]):
        for j in range(last + 1):
            work[i, j] = factor[i, subset[j]]
    scratch, inverse_factor = np.empty(last + 1), np.empty((free_count, free_count))
    for j in range(np.int64(0), last):
        reflect_column(work, j, j, j, scratch)
    invert_triangle(work, fixed_count, free_count, inverse_factor)
    for i in range(free_count):
        total = 0.0
        for j in range(free_count):
            total += inverse_factor[i, j] * work[fixed_count + j, last]
            gram[0, i, j] = 0.0
        beta[0, i], gradient[0, i] = total, 0.0
        for k in range(i + 1):
            entry = work[fixed_count + k, fixed_count + i]
            gradient[0, i] += entry * work[fixed_count + k, last]
            for j in range(free_count):
                gram[0, i, j] += entry * work[fixed_count + k, np.uint64(fixed_count + j)]
            total = 0.0
            for j in range(np.uint64(i), np.uint64(free_count)):
                total += inverse_factor[i, j] * inverse_factor[k, j]
            inverse[0, i, k] = inverse[0, k, i] = total
    return sum_squares_below(work, fixed_count, last), sum_squares_below(work, last, last)


@kernel(fast=True)
def _push_pairs(
    heaps: Heaps,
    subset: np.ndarray,
    fixed_count: int,
    rss: float,
    gram: np.ndarray,
    gradient: np.ndarray,
    free: np.ndarray,
    level: int,
    free_count: int,
    scratch: np.ndarray,
) -> None:
    """Push the fixed columns with every pair of free columns."""
    scores = heaps[0]
    for j in range(free_count):
        scratch[0, j] = gram[level, j, j]
    for j in range(free_count):
        scale = 1.0 / scratch[0, j]
        slope = gradient[level, j] * scale
        remaining_rss = rss - slope * gradient[level, j]
        required_gain, improving_count = remaining_rss - scores[fixed_count + 2, 0], 0
        for k in range(j):
            product = gradient[level, k] - slope * gram[level, j, k]
            improving_count += product * product > required_gain * (
                scratch[0, k] - gram[level, j, k] ** 2 * scale
            )
        for k in range(j if improving_count else 0):
            product = gradient[level, k] - slope * gram[level, j, k]
            gain = product * product / (scratch[0, k] - gram[level, j, k] ** 2 * scale)
            subset[fixed_count], subset[fixed_count + 1] = free[level, j], free[level, k]
            push_subset(heaps, subset, fixed_count + 2, remaining_rss - gain)


@kernel(fast=True)
def _extract_column(
    matrix: np.ndarray, vector: np.ndarray, level: int, column: int, last: int, buffer: np.ndarray
) -> tuple[float, float]:
    """Move `column` to `buffer[0]` and `last` to `column`; return its diagonal and vector entry."""
    diagonal, value = matrix[level, column, column], vector[level, column]
    for k in range(last + 1):
        buffer[0, k] = matrix[level, column, k]
        matrix[level, column, k] = matrix[level, last, k]
    for k in range(last + 1):
        matrix[level, k, column] = matrix[level, k, last]
    buffer[0, column], vector[level, column] = buffer[0, last], vector[level, last]
    return diagonal, value


@kernel(fast=True)
def search_sweep_tree(
    factor: np.ndarray,
    min_rss: float,
    tasks: np.ndarray,
    heaps: Heaps,
    budget: float,
    pending: np.ndarray,
) -> tuple[int, int, float]:
    """Search `tasks` in order until the cost exceeds `budget`; write open nodes to `pending`.

    An RSS below `min_rss` is not computed by subtracting gains, because of cancellation. Return the
    number of started tasks, the number of pending tasks, and the cost of the nodes.
    """
    scores, column_count = heaps[0], factor.shape[1] - 1
    depth = scores.shape[0] + 1
    gram, inverse = (
        np.empty((depth, column_count, column_count)),
        np.empty((depth, column_count, column_count)),
    )
    gradient, beta = np.empty((depth, column_count)), np.empty((depth, column_count))
    free, subset = np.empty((depth, column_count), np.int64), np.empty(column_count + 1, np.int64)
    ranges, node_rss = np.empty((depth, 3), np.int64), np.empty((depth, 2))
    scratch, min_increases = np.empty((2, column_count)), np.empty(column_count + 1)
    cost = 0.0
    for task_index in range(len(tasks)):
        base_count = free_count = level = np.int64(0)
        for j in range(column_count):
            if tasks[task_index, j] == FIXED:
                subset[base_count] = j
                base_count += 1
        for j in range(column_count):
            if tasks[task_index, j] == FREE:
                subset[base_count + free_count] = free[0, free_count] = j
                free_count += 1
        node_rss[0, 0], node_rss[0, 1] = _initialize_root_node(
            factor, subset, base_count, free_count, gram, gradient, inverse, beta
        )
        ranges[0, 0], ranges[0, 1], ranges[0, 2] = (
            free_count,
            tasks[task_index, column_count],
            tasks[task_index, column_count + 1],
        )
        while level >= 0:
            free_count, fixed_count = ranges[level, 0], base_count + level
            full_size, fixed_rss, full_rss = (
                fixed_count + free_count,
                node_rss[level, 0],
                node_rss[level, 1],
            )
            min_size, max_size = (
                max(ranges[level, 1], fixed_count),
                min(ranges[level, 2], full_size),
            )
            if min_size > max_size:
                level -= 1
                continue
            cost += 120.0 + 0.5 * free_count * free_count

            # The RSS of the two largest sizes follows directly from the inverse.
            if max_size == full_size and full_rss < scores[full_size, 0]:
                for j in range(free_count):
                    subset[fixed_count + j] = free[level, j]
                push_subset(heaps, subset, full_size, full_rss)
            pivot, max_increase = np.int64(0), -1.0
            for j in range(free_count):
                increase = beta[level, j] ** 2 / inverse[level, j, j]
                if increase > max_increase:
                    pivot, max_increase = np.int64(j), increase
                if (
                    min_size < full_size <= max_size + 1
                    and full_rss + increase < scores[full_size - 1, 0]
                ):
                    for k in range(free_count):
                        subset[fixed_count + k] = free[level, k]
                    subset[fixed_count + j] = free[level, free_count - 1]
                    push_subset(heaps, subset, full_size - 1, full_rss + increase)
            max_size = min(max_size, full_size - 2)

            # Narrow the size range at both ends, by the bound or by enumeration.
            compute_bound_contributions(inverse, beta, level, free_count, scratch)
            compute_min_increases(scratch, free_count, min_increases)
            while (
                min_size <= max_size
                and TIE_FACTOR * (full_rss + min_increases[full_size - max_size])
                >= scores[max_size, 0]
            ):
                max_size -= 1
            while min_size <= max_size:
                if (
                    TIE_FACTOR * (full_rss + min_increases[full_size - min_size])
                    >= scores[min_size, 0]
                ):
                    pass
                elif min_size > fixed_count + 2 or full_rss < min_rss:
                    break
                elif min_size == fixed_count:
                    push_subset(heaps, subset, min_size, fixed_rss)
                elif min_size == fixed_count + 1:
                    for j in range(free_count):
                        subset[fixed_count] = free[level, j]
                        push_subset(
                            heaps,
                            subset,
                            min_size,
                            fixed_rss - gradient[level, j] ** 2 / gram[level, j, j],
                        )
                else:
                    _push_pairs(
                        heaps,
                        subset,
                        fixed_count,
                        fixed_rss,
                        gram,
                        gradient,
                        free,
                        level,
                        free_count,
                        scratch,
                    )
                min_size += 1
            if min_size > max_size:
                level -= 1
                continue

            # Branch on the column with the maximum RSS increase. The first child fixes it.
            free_count, child = free_count - 1, level + 1
            subset[fixed_count] = free[level, pivot]
            free[level, pivot] = free[level, free_count]
            diagonal, value = _extract_column(gram, gradient, level, pivot, free_count, scratch)
            scale = 1.0 / diagonal
            for i in range(free_count):
                slope = scratch[0, i] * scale
                for j in range(free_count):
                    gram[child, i, j] = gram[level, i, j] - slope * scratch[0, j]
                gradient[child, i] = gradient[level, i] - slope * value
            node_rss[child, 0], node_rss[child, 1] = fixed_rss - value * value * scale, full_rss
            ranges[child, 0], ranges[child, 1], ranges[child, 2] = free_count, min_size, max_size
            diagonal, value = _extract_column(inverse, beta, level, pivot, free_count, scratch)
            for i in range(free_count):
                for j in range(free_count):
                    inverse[child, i, j] = inverse[level, i, j]
                beta[child, i], free[child, i] = beta[level, i], free[level, i]

            # The second child excludes it, and overwrites this level.
            full_rss += max_increase
            while min_size <= max_size and full_rss >= scores[max_size, 0]:
                max_size -= 1
            node_rss[level, 1] = full_rss
            ranges[level, 0], ranges[level, 1], ranges[level, 2] = free_count, min_size, max_size
            scale = 1.0 / diagonal
            for i in range(free_count if min_size <= max_size else 0):
                slope = scratch[0, i] * scale
                for j in range(free_count):
                    inverse[level, i, j] -= slope * scratch[0, j]
                beta[level, i] -= slope * value
            level = child
            if cost > budget:
                return (
                    task_index + 1,
                    _export_open_nodes(subset, base_count, level, free, ranges, pending),
                    cost,
                )
        budget -= 0.5 * column_count**3
        if cost > budget:
            return task_index + 1, 0, cost
    return len(tasks), 0, cost


@kernel
def _export_open_nodes(
    subset: np.ndarray,
    base_count: int,
    max_level: int,
    free: np.ndarray,
    ranges: np.ndarray,
    pending: np.ndarray,
) -> int:
    """Write the open nodes to `pending` as tasks, deepest first, and return their number."""
    column_count, task_count = free.shape[1], 0
    for level in range(max_level, -1, -1):
        if ranges[level, 1] <= ranges[level, 2]:
            for j in range(column_count):
                pending[task_count, j] = EXCLUDED
            for j in range(base_count + level):
                pending[task_count, subset[j]] = FIXED
            for j in range(ranges[level, 0]):
                pending[task_count, free[level, j]] = FREE
            pending[task_count, column_count] = ranges[level, 1]
            pending[task_count, column_count + 1] = ranges[level, 2]
            task_count += 1
    return task_count
