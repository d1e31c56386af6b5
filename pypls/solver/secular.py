"""Leave-one-out PCR from one decomposition.

Without scaling, dropping a row changes the cross-products by rank one. The new eigenvalues are
the roots of a secular equation (Bunch, Nielsen and Sorensen 1978), which we solve for all rows
at once by Li's "middle way" (1993), measuring each root from its nearer pole.
"""

import numpy as np

from pypls.solver.batches import EPSILON, Batch, FitOptions, ShiftedSample
from pypls.solver.solution import SegmentFits

_MAX_ITERATIONS = 12
_ERROR_TOLERANCE = 1e-11


class LeaveOneOutPcr:
    def __init__(self, sample: ShiftedSample, full_batch: Batch, options: FitOptions) -> None:
        self.sample, self.full_batch, self.options = sample, full_batch, options
        left_vectors, singular_values, self.basis = np.linalg.svd(
            full_batch.x[0], full_matrices=False
        )
        self.scale = singular_values[0] or 1.0
        self.poles = (singular_values / self.scale) ** 2
        self.covariances = (left_vectors * (singular_values / self.scale)).T @ full_batch.y[0].T
        self.y_squares = np.vecdot(full_batch.y[0], full_batch.y[0])
        self.noise_floor = (
            np.abs(self.basis) @ full_batch.noise_bounds[0, 0] / self.scale + 8 * EPSILON
        ) ** 2

    def fit_without_rows(self, rows: np.ndarray) -> tuple[SegmentFits, np.ndarray]:
        """Return the fit without each of `rows`, and a mask of the accurate fits."""
        full_batch, ncomp = self.full_batch, self.options.ncomp
        mean_shift = self.options.center / (len(self.sample.x) - 1)
        x, y = self.sample.x[rows] - full_batch.x_means, self.sample.y[rows] - full_batch.y_means
        z = x @ self.basis.T / self.scale
        with np.errstate(all="ignore"):
            roots, distances, is_accurate = _solve_secular_equation(
                self.poles, z**2 * (1 + mean_shift), ncomp
            )
            is_accurate &= (roots > 1e-6 * self.poles[:ncomp] + 1e4 * self.noise_floor[:ncomp]).all(
                axis=1
            )
            vectors = z[:, None] / distances
            vectors /= np.sqrt(np.vecdot(vectors, vectors) * roots)[:, :, None]
        vectors[~is_accurate] = 0
        y_loadings = vectors @ (self.covariances - (1 + mean_shift) * z[:, :, None] * y[:, None])
        sse = (self.y_squares - (1 + mean_shift) * y**2)[:, None] - (y_loadings**2).cumsum(axis=1)
        is_accurate &= ((1 + mean_shift) * y**2 <= 0.99 * self.y_squares).all(axis=1)
        is_accurate &= (1 + mean_shift) * np.vecdot(z, z) < 0.99 * self.poles.sum()
        directions = vectors.reshape(-1, len(self.basis)) @ self.basis / self.scale
        x_means, y_means = full_batch.x_means - mean_shift * x, full_batch.y_means - mean_shift * y
        directions = directions.reshape(len(rows), ncomp, -1)
        return SegmentFits(directions, y_loadings, x_means, y_means, None, sse), is_accurate


def _solve_secular_equation(
    poles: np.ndarray, weights: np.ndarray, ncomp: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the largest `ncomp` roots of sum(weights / (poles - root)) = 1 for each row.

    Return the roots, the differences `poles - root`, and a mask of the accurate rows of `weights`.
    """
    upper, lower = poles[:ncomp], np.append(poles, 0.0)[1 : ncomp + 1]
    middle = (upper + lower) / 2
    origin = np.where(weights @ (1 / (poles[:, None] - middle)) > 1, lower, upper)
    offset, shifted_poles = middle - origin, poles - origin[:, :, None]
    weight_columns, upper_pole_mask = weights[:, :, None], np.tri(ncomp)
    for _ in range(_MAX_ITERATIONS):
        inverse = shifted_poles - offset[:, :, None]
        np.reciprocal(inverse, out=inverse)
        value = (inverse @ weight_columns)[:, :, 0] - 1
        inverse *= inverse
        derivative = (inverse @ weight_columns)[:, :, 0]
        upper_derivative = ((inverse[:, :, :ncomp] * upper_pole_mask) @ weight_columns[:, :ncomp])[
            :, :, 0
        ]
        upper_distance, lower_distance = (upper - origin) - offset, (lower - origin) - offset
        c = (
            value
            - upper_distance * upper_derivative
            - lower_distance * (derivative - upper_derivative)
        )
        a = (upper_distance + lower_distance) * value - upper_distance * lower_distance * derivative
        b = upper_distance * lower_distance * value
        radical = np.sqrt(np.abs(a * a - 4 * b * c))
        step = np.where(a <= 0, (a - radical) / (2 * c), 2 * b / (a + radical))
        offset += step
        is_unconverged = np.abs(step) > 1e-8 * np.abs(offset)
        if not is_unconverged.any():
            break
    distances = shifted_poles - offset[:, :, None]
    error = EPSILON * ((1 / np.abs(distances)) @ weight_columns)[:, :, 0] / derivative
    roots = origin + offset
    is_accurate = (error < _ERROR_TOLERANCE * np.abs(offset)) & (lower <= roots) & (roots <= upper)
    return roots, distances, (is_accurate & ~is_unconverged).all(axis=1)
