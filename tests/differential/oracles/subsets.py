"""Subset searches by plain least squares, and the fields of `summary(regsubsets(...))`."""

import functools
import itertools

import numpy as np

_LINE_WIDTH = 80


class SubsetProblem:
    """Weighted least squares on subsets of the columns of `x`."""

    def __init__(self, x, y, weights=None, intercept=True):
        self.row_count, self.column_count = x.shape
        self.intercept = int(intercept)
        sqrt_weights = np.ones(len(y)) if weights is None else np.sqrt(weights)
        design = np.column_stack([np.ones(len(y)), x]) * sqrt_weights[:, None]
        self.scales = np.linalg.norm(design, axis=0)
        self.design, self.y = design / self.scales, y * sqrt_weights
        self._compute_sorted_rss = functools.cache(self._solve_for_rss)

    def _list_indices(self, columns):
        return [0] * self.intercept + [column + 1 for column in columns]

    def _solve_for_rss(self, columns):
        x = self.design[:, self._list_indices(columns)]
        return ((self.y - x @ np.linalg.lstsq(x, self.y, rcond=1e-11)[0]) ** 2).sum()

    def compute_rss(self, columns):
        return self._compute_sorted_rss(tuple(sorted(columns)))

    def compute_rank(self, columns):
        return np.linalg.matrix_rank(self.design[:, self._list_indices(columns)], tol=1e-11)

    def compute_estimates(self, columns):
        """Return the coefficients of `columns`, and their covariance matrix."""
        indices = self._list_indices(columns)
        inverse = np.linalg.pinv(self.design[:, indices]) / self.scales[indices, None]
        variance = self.compute_rss(columns) / (self.row_count - len(indices))
        return inverse @ self.y, variance * inverse @ inverse.T

    def compute_statistics(self, subsets):
        n, rss = self.row_count, np.array([self.compute_rss(subset) for subset in subsets])
        coefficient_counts = np.array([len(subset) for subset in subsets]) + self.intercept
        ratios, full_df = rss / self.compute_rss([]), n - self.intercept - self.column_count
        return {
            "rss": rss,
            "rsq": 1 - ratios,
            "adjr2": 1 - ratios * (n - self.intercept) / (n - coefficient_counts),
            "bic": n * np.log(ratios) + coefficient_counts * np.log(n),
            "cp": rss / self.compute_rss(range(self.column_count)) * full_df
            - n
            + 2 * coefficient_counts,
        }


def search_best_subsets(problem, method, max_size):
    """Return one subset of each size from 1 to `max_size`."""
    columns, sizes = range(problem.column_count), range(1, max_size + 1)
    if method == "exhaustive":
        return [min(itertools.combinations(columns, k), key=problem.compute_rss) for k in sizes]
    subsets = [[]]
    if method == "forward":
        for _ in sizes:
            candidates = ([*subsets[-1], j] for j in columns if j not in subsets[-1])
            subsets.append(min(candidates, key=problem.compute_rss))
        return subsets[1:]
    for j in columns:
        if problem.compute_rank([*subsets[0], j]) > problem.compute_rank(subsets[0]):
            subsets[0].append(j)
    while len(subsets[0]) > 1:
        candidates = itertools.combinations(subsets[0], len(subsets[0]) - 1)
        subsets.insert(0, min(candidates, key=problem.compute_rss))
    return subsets[:max_size]


def search_by_replacement(problem, forced, free, max_size, nbest, keeps_start):
    """Return the `nbest` subsets of each size that sequential replacement visits.

    R's search is the one without `keeps_start`: it never records a size's starting model.
    """

    def compute_rss(columns):
        return problem.compute_rss([*forced, *columns])

    order, subsets = list(free), []
    for size in range(1, min(max_size - len(forced), len(free)) + 1):
        visited = {frozenset(free[:size])} | ({frozenset(order[:size])} if keeps_start else set())
        start = 0
        while size < len(free):
            swaps = []
            for removed in order[start:size][::-1]:
                remaining = [j for j in order[:size] if j != removed]
                ranking = sorted(
                    [removed, *order[size:]], key=lambda j: compute_rss([*remaining, j])
                )
                if ranking[0] != removed:
                    visited |= {frozenset([*remaining, j]) for j in ranking[:nbest]}
                    gain = compute_rss(remaining) - compute_rss([*remaining, ranking[0]])
                    swaps.append((gain, removed, ranking[0]))
            if not swaps:
                break
            _, removed, added = max(swaps, key=lambda swap: swap[0])
            model = [*order[:start], *order[start + 1 : size], order[start]]
            model.remove(removed)
            order, start = [added, *model, removed, *(j for j in order[size:] if j != added)], 1
        subsets += [[*forced, *sorted(s)] for s in sorted(visited, key=compute_rss)[:nbest]]
    return subsets


def format_subset_table(subsets, names):
    """Return the lines of R's matrix of stars, wrapped as R wraps it."""
    groups = itertools.groupby(map(len, subsets))
    labels = [f"{size}  ( {k} )" for size, group in groups for k, _ in enumerate(group, 1)]
    row_labels = [label.ljust(max(map(len, labels))) for label in ["", *labels]]
    lines, block = [], row_labels
    for j, name in enumerate(names):
        cells = [name, *('"*"' if j in subset else '" "' for subset in subsets)]
        cells = [" " + cell.ljust(max(len(name), 3)) for cell in cells]
        if len(block[0] + cells[0]) >= _LINE_WIDTH:
            lines, block = lines + block, row_labels
        block = [line + cell for line, cell in zip(block, cells, strict=True)]
    return lines + block
