"""The loop over folds of `cv_regsubsets`, which repeats the search on each training set."""

import functools
from dataclasses import dataclass

import numpy as np

from pyleaps.fitting.criteria import select_best_per_size
from pyleaps.solver.problem import LeastSquares, build_problem
from pyleaps.solver.search import SearchOptions, find_subsets
from pyrstats.linalg import Moments, compute_moments
from pyrstats.runtime import cost_model, map_tasks

_ROWS_PER_BLOCK = 512


def compute_slopes_by_size(
    problem: LeastSquares, options: SearchOptions, size_count: int
) -> np.ndarray:
    """Search one training set, and return the slopes of `size_count` sizes from the null model.

    Sizes above the rank of the training set repeat the last model.
    """
    masks = select_best_per_size(find_subsets(problem, options).masks, options.roles)[0]
    slopes = problem.fit(masks[:size_count].take(options.terms, axis=1))[0]
    return slopes[np.minimum(np.arange(size_count), len(slopes) - 1)]


def select_estimable_sizes(
    sizes: np.ndarray, intercept: bool, fold_weights: np.ndarray, min_row_count: int
) -> np.ndarray:
    """Return the null size and the `sizes` that `min_row_count` training rows can estimate.

    `fold_weights` are the total weights of the folds 0, 1, ...
    """
    if not fold_weights[1:].all() or np.count_nonzero(fold_weights) < 2:
        raise ValueError("a fold has total weight 0; every fold needs a row with positive weight")
    sizes = np.arange(sizes[0] - 1, sizes[-1] + 1)
    return sizes[sizes <= max(min_row_count - intercept, sizes[0])]


def pool_errors(errors: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean of the rows of `errors` and its standard error, as in cv.glmnet."""
    mean = np.average(errors, axis=0, weights=weights)
    scale = mean.max() or 1.0
    variance = np.average(((errors - mean) / scale) ** 2, axis=0, weights=weights)
    return mean, scale * np.sqrt(variance / max(np.count_nonzero(weights) - 1, 1))


@dataclass(frozen=True, eq=False)
class FoldJob:
    """The data and options that the searches of all folds share."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    folds: np.ndarray
    total_moments: Moments | None
    options: SearchOptions
    intercept: bool

    def cross_validate(
        self, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the evaluated sizes, the errors by fold, their mean, and its standard error."""
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        fold_weights = np.bincount(self.folds, weights)
        min_row_count = np.count_nonzero(weights) - np.bincount(self.folds, weights > 0)[1:].max()
        sizes = select_estimable_sizes(sizes, self.intercept, fold_weights, int(min_row_count))
        if len(fold_weights) == 2:
            row_errors = self._compute_squared_errors(len(sizes), 1)
            mean, standard_error = pool_errors(row_errors, weights[self.folds == 1])
            return sizes, mean[None], mean, standard_error
        # Small searches run mostly in Python, where threads add only overhead.
        flop_count = self.x.size * self.x.shape[1] + self.x.shape[1] ** 3 * len(fold_weights)
        is_slow = self.options.method == "exhaustive" and len(self.options.roles) > 35
        evaluate_fold = functools.partial(self._compute_mean_errors, len(sizes))
        seconds = 1.0 if is_slow else cost_model.estimate_factorization(flop_count)
        errors = np.array(
            map_tasks(evaluate_fold, range(1, len(fold_weights)), seconds=seconds, label="folds")
        )
        return sizes, errors, *pool_errors(errors, fold_weights[1:])

    def _compute_mean_errors(self, size_count: int, fold: int) -> np.ndarray:
        weights = None if self.weights is None else self.weights[self.folds == fold]
        return np.average(self._compute_squared_errors(size_count, fold), axis=0, weights=weights)

    def _compute_squared_errors(self, size_count: int, fold: int) -> np.ndarray:
        """Return the squared error of each row of `fold` for the first `size_count` sizes."""
        test_rows = np.flatnonzero(self.folds == fold)
        training_rows = np.flatnonzero(self.folds != fold)
        moments = self.total_moments and self.total_moments.subtract(
            compute_moments(self.x, self.y, self.weights, test_rows), overwrite=True
        )
        problem = build_problem(
            self.x, self.y, self.weights, self.intercept, training_rows, moments
        )
        slopes = compute_slopes_by_size(problem, self.options, size_count)
        errors = np.empty((len(test_rows), size_count))
        for start in range(0, len(test_rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            errors[block] = (
                problem.predict(self.x[test_rows[block]], slopes) - self.y[test_rows[block], None]
            )
        return np.square(errors, out=errors)
