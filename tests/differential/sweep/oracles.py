"""Least squares, PCR and PLS in plain NumPy, independent of both pyrstats and R."""

from dataclasses import dataclass

import numpy as np

# Relative size below which a singular value, a difference of two, or a residual is rounding error.
ROUNDING_THRESHOLD = 1e-10


def center_columns(values):
    return values - values.mean(axis=0)


def compute_rank(x):
    singular_values = np.linalg.svd(center_columns(x), compute_uv=False)
    return int((singular_values > ROUNDING_THRESHOLD * singular_values.max(initial=0)).sum())


def compute_rss(x, y):
    """Return the residual sum of squares of `y` on an intercept and `x`."""
    x, y = center_columns(x), center_columns(y)
    norms = np.linalg.norm(x, axis=0)
    x = x / np.where(norms > 0, norms, 1)
    return float(np.sum((y - x @ np.linalg.lstsq(x, y, ROUNDING_THRESHOLD)[0]) ** 2))


def is_perfect_fit(x, y):
    return compute_rss(x, y) <= ROUNDING_THRESHOLD**2 * (y @ y)


@dataclass(frozen=True)
class SolutionSet:
    """The valid coefficients for one number of components.

    They lie on the sphere of `radius` around `midpoint`, in the span of the columns of `basis`.
    `is_degenerate` marks components that are tied, or that have nothing left to fit.
    """

    midpoint: np.ndarray
    is_degenerate: bool
    basis: np.ndarray
    radius: float = 0.0

    def contains(self, coefficients, tolerance):
        offset = coefficients - self.midpoint
        coordinates = self.basis.T @ offset
        distance = np.linalg.norm(offset - self.basis @ coordinates)
        return max(distance, abs(np.linalg.norm(coordinates) - self.radius)) <= tolerance

    def bound_squared_error(self, x, y):
        """Return the minimum and maximum of |y - x b|^2 over the coefficients b, or wider."""
        error = np.linalg.norm(y - x @ self.midpoint)
        margin = self.radius * np.linalg.norm(x @ self.basis, 2) if self.radius else 0
        return np.array([max(error - margin, 0), error + margin]) ** 2


def solve_pcr(x, y, ncomp):
    """Return a `SolutionSet` for each number of components from 1 to `ncomp`.

    If that number splits a group of equal singular values, any subspace of the group is valid. The
    projections of a vector on such subspaces lie on the sphere that has the vector as a diameter.
    """
    left, values, right = np.linalg.svd(center_columns(x), full_matrices=False)
    rank, solutions = compute_rank(x), []
    values, axes = values[:rank], right[:rank].T
    slopes = left[:, :rank].T @ center_columns(y) / values
    for component_count in range(1, ncomp + 1):
        if (
            component_count >= rank
            or values[component_count - 1] - values[component_count]
            > ROUNDING_THRESHOLD * values[0]
        ):
            solutions.append(
                SolutionSet(
                    axes[:, :component_count] @ slopes[:component_count],
                    component_count > rank,
                    axes[:, :0],
                )
            )
            continue
        tied = np.flatnonzero(
            np.abs(values - values[component_count]) <= ROUNDING_THRESHOLD * values[0]
        )
        midpoint = axes[:, : tied[0]] @ slopes[: tied[0]] + axes[:, tied] @ slopes[tied] / 2
        radius = np.linalg.norm(slopes[tied]) / 2
        solutions.append(SolutionSet(midpoint, True, axes[:, tied], radius))
    return solutions


def solve_pls(x, y, ncomp):
    """As `solve_pcr`: least squares on a growing Krylov subspace, until the gradient is zero."""
    x, y = center_columns(x), center_columns(y)
    weights, coefficients, solutions = np.empty((x.shape[1], 0)), np.zeros(x.shape[1]), []
    min_gradient = 1e-3 * ROUNDING_THRESHOLD * np.linalg.norm(x) * np.linalg.norm(y)
    for _ in range(ncomp):
        gradient = x.T @ (y - x @ coefficients)
        gradient -= weights @ (weights.T @ gradient)
        has_converged = np.linalg.norm(gradient) <= min_gradient
        if not has_converged:
            weights = np.column_stack([weights, gradient / np.linalg.norm(gradient)])
            coefficients = weights @ np.linalg.lstsq(x @ weights, y)[0]
        solutions.append(SolutionSet(coefficients, has_converged, weights[:, :0]))
    return solutions
