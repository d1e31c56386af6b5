"""bestglm's estimates of prediction error for a fixed linear model, with R's random draws."""

from collections.abc import Iterator

import numpy as np

from pyleaps.fitting.bestglm.penalties import Criterion
from pyleaps.solver.problem import build_problem
from pyrstats.cross_validation.folds import draw_folds
from pyrstats.rng import sample_ints
from pyrstats.runtime import raise_if_interrupted

_BATCH_ENTRIES = 200_000
# A training set with a higher variance inflation is refitted from its rows.
_MAX_INFLATION = 1e6


class PredictionErrorEstimator:
    """Resampling estimates of the prediction error of one linear model.

    In an orthonormal basis of the model, each refit is a small and well-conditioned solve.
    """

    def __init__(
        self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, intercept: bool
    ) -> None:
        problem = build_problem(x, y, weights, intercept)
        self.x, self.y, self.intercept = x[:, problem.find_independent_columns()], y, intercept
        self.weights = np.ones(len(y)) if weights is None else weights
        self.sqrt_weights = np.sqrt(self.weights)
        centered = self.x - problem.center[:-1][problem.find_independent_columns()]
        columns = np.column_stack([np.ones((len(y), int(intercept))), centered])
        self.basis = np.ascontiguousarray(np.linalg.qr(columns * self.sqrt_weights[:, None])[0])
        response = (y - problem.center[-1]) * self.sqrt_weights
        self.residuals = response - self.basis @ (response @ self.basis)

    def estimate_error(self, criterion: Criterion) -> tuple[float, float]:
        """Return the error by `criterion`, and its standard error (NaN if the method has none)."""
        if criterion.name == "LOOCV":
            return self._estimate_leave_one_out(), np.nan
        if criterion.method == "d":
            return self._estimate_delete_d(criterion.folds, criterion.repeats), np.nan
        runs = [self._estimate_k_fold(criterion) for _ in range(criterion.repeats)]
        mean, variance = np.mean(runs, axis=0)
        return mean, (variance / criterion.folds) ** 0.5

    def _estimate_leave_one_out(self) -> float:
        leverage_complement = 1 - np.einsum("ij,ij->i", self.basis, self.basis)
        squares = (self.residuals / np.maximum(leverage_complement, 1 / _MAX_INFLATION)) ** 2
        for row in np.flatnonzero(leverage_complement * _MAX_INFLATION < 1):
            squares[row] = (
                self._compute_refit_residuals(np.arange(len(leverage_complement)) != row)[row] ** 2
            )
        return float(squares.sum() / self.weights.sum())

    def _estimate_delete_d(self, deleted_count: int, repeats: int) -> float:
        total, row_count = 0.0, len(self.y)
        for batch in _iterate_batches(repeats, row_count):
            is_held_out = np.zeros((len(batch), row_count), dtype=bool)
            np.put_along_axis(
                is_held_out, sample_ints(row_count, deleted_count, len(batch)), True, axis=1
            )
            total += (
                (self._compute_squared_residuals(~is_held_out) * is_held_out).sum(axis=1)
                / (is_held_out @ self.weights)
            ).sum()
        return total / repeats

    def _estimate_k_fold(self, criterion: Criterion) -> tuple[float, float]:
        """Return the pooled error and its variance. DH adjusts it (Davison and Hinkley, 1997)."""
        folds, total = draw_folds(len(self.y), criterion.folds), self.weights.sum()
        held_out_sums, total_sums = np.empty((2, criterion.folds))
        for batch in _iterate_batches(criterion.folds, len(self.y)):
            is_held_out = folds == batch[:, None]
            squares = self._compute_squared_residuals(~is_held_out)
            held_out_sums[batch], total_sums[batch] = (
                (squares * is_held_out).sum(axis=1),
                squares.sum(axis=1),
            )
        fold_weights = np.bincount(folds, self.weights)
        error = held_out_sums.sum()
        if criterion.method == "DH":
            error += self.residuals @ self.residuals - fold_weights @ total_sums / total
        return error / total, float(np.var(held_out_sums / fold_weights, ddof=1))

    def _compute_squared_residuals(self, is_training: np.ndarray) -> np.ndarray:
        """Return the weighted squared residuals of all rows, for each mask in `is_training`."""
        size = self.basis.shape[1]
        grams = np.empty((len(is_training), size, size))
        for gram, rows in zip(grams, is_training, strict=True):
            training_basis = self.basis.compress(rows, axis=0)
            np.dot(training_basis.T, training_basis, out=gram)
        inverses = np.linalg.inv(grams + 1e-15 * np.eye(size))
        shifts = inverses @ ((is_training * self.residuals) @ self.basis)[:, :, None]
        residuals = self.residuals - shifts[:, :, 0] @ self.basis.T
        inflation = np.abs(inverses).max(axis=(1, 2), initial=0)
        for index in np.flatnonzero(inflation > _MAX_INFLATION):
            residuals[index] = self._compute_refit_residuals(is_training[index])
        raise_if_interrupted()
        return np.asarray(residuals**2)

    def _compute_refit_residuals(self, is_training: np.ndarray) -> np.ndarray:
        problem = build_problem(
            self.x, self.y, self.weights, self.intercept, np.flatnonzero(is_training)
        )
        slopes = problem.fit(np.ones((1, self.x.shape[1]), dtype=bool))[0]
        return np.asarray((self.y - problem.predict(self.x, slopes)[:, 0]) * self.sqrt_weights)


def _iterate_batches(repeat_count: int, row_count: int) -> Iterator[np.ndarray]:
    step = max(_BATCH_ENTRIES // row_count, 1)
    return (
        np.arange(start, min(start + step, repeat_count)) for start in range(0, repeat_count, step)
    )
