"""A least-squares problem, reduced to a factor from which any subset of columns is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pyleaps.solver.reflections import fit_subsets, reduce_to_echelon_form, reflect_column
from pyrstats.linalg import Moments, compute_moments, compute_triangular_factor
from pyrstats.linalg.squares import validate_squares
from pyrstats.results import Serializable
from pyrstats.runtime import limit_blas

# As in leaps, a column within this relative distance of the span of others is dependent.
_DEPENDENCE_TOLERANCE = 5e-10
# So is a column within the rounding error of its values, which grows with their mean.
_ROUNDING_TOLERANCE = 1e-15

# A refit must retain every selected column, but lm's default drops those with large means.
REFIT_TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False)
class LeastSquares(Serializable, kind="pyleaps.LeastSquares"):
    """The columns of `factor`, times `scale`, have the cross-products of [x y] about `center`.

    They have unit norm, so searches are scale-invariant. Without an intercept, `center` is zero.
    """

    factor: np.ndarray
    scale: np.ndarray
    center: np.ndarray
    row_count: int
    total_weight: float
    intercept: bool

    renamed_fields: ClassVar = {
        1: {"centre": "center", "count": "row_count", "weight": "total_weight"}
    }

    @property
    def tolerance(self) -> np.ndarray:
        """Per column of x, the distance from the span of others within which it is dependent."""
        return (
            _DEPENDENCE_TOLERANCE
            + _ROUNDING_TOLERANCE * self.total_weight**0.5 * np.abs(self.center / self.scale)[:-1]
        )

    @property
    def null_rss(self) -> float:
        return float(self.factor[:, -1].any() * self.scale[-1] ** 2)

    def validate_response(self) -> None:
        if self.null_rss == 0:
            raise ValueError("the response is constant, so every subset has the same RSS")

    def find_independent_columns(self) -> np.ndarray:
        """Return the mask of the columns of x that are independent of the preceding ones."""
        return reduce_to_echelon_form(self.factor.copy(), np.append(self.tolerance, 0.0))[:-1]

    def fit(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the slopes (0 if excluded, NaN if aliased) and RSS of each mask in `columns`."""
        slopes = np.empty(columns.shape)
        rss = fit_subsets(self.factor, self.tolerance, np.array(columns, order="C"), slopes)
        return slopes * (self.scale[-1] / self.scale[:-1]), rss * self.scale[-1] ** 2

    @limit_blas
    def compute_intercepts(self, slopes: np.ndarray) -> np.ndarray:
        return self.center[-1] - zero_aliased_slopes(slopes) @ self.center[:-1]

    def predict(self, x: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Return a column of predictions per row of `slopes`, reading only the used columns."""
        slopes = zero_aliased_slopes(slopes)
        columns = np.flatnonzero(slopes.any(axis=0))
        centered = (x if len(columns) == x.shape[1] else x[:, columns]) - self.center[columns]
        return centered @ slopes[:, columns].T + self.center[-1]

    def compute_unscaled_covariance(self, columns: np.ndarray) -> np.ndarray:
        """Return inv(X'WX) of any intercept, then the independent `columns` (indices)."""
        triangle = np.linalg.qr(self.factor[:, columns], mode="r")
        inverse_factor = np.linalg.inv(triangle) / self.scale[columns, None]
        if not self.intercept:
            return inverse_factor @ inverse_factor.T
        inverse_factor = np.vstack([-self.center[columns] @ inverse_factor, inverse_factor])
        covariance = inverse_factor @ inverse_factor.T
        covariance[0, 0] += 1 / self.total_weight
        return covariance


def zero_aliased_slopes(slopes: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(slopes), 0.0, slopes)


def build_problem(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    rows: np.ndarray | None = None,
    moments: Moments | None = None,
    names: Sequence[str] = (),
) -> LeastSquares:
    """Return the problem on `rows` (default: all), reusing their `moments` if available.

    `names` label the columns of `x` in error messages.
    """
    if len(y if rows is None else rows) <= x.shape[1] + 1:
        selection = slice(None) if rows is None else rows
        weights = None if weights is None else weights[selection]
        return _build_wide_problem(x[selection], y[selection], weights, intercept, names)
    moments = moments or compute_moments(x, y, weights, rows)
    validate_squares(moments.cross_products.diagonal(), names or range(x.shape[1]))
    factor = compute_triangular_factor(x, y, weights, center=intercept, rows=rows, moments=moments)
    return build_problem_from_factor(factor, moments, intercept, names)


def build_problem_from_factor(
    factor: np.ndarray, moments: Moments, intercept: bool, names: Sequence[str] = ()
) -> LeastSquares:
    """Return the problem for a `factor` of [x y], which is centered if `intercept` is set.

    Only the means, the row count and the total weight of `moments` are used.
    """
    with np.errstate(over="ignore"):
        scale = np.sqrt(np.einsum("ij,ij->j", factor, factor))
    validate_squares(scale, names or range(len(scale) - 1))
    scale[scale == 0] = 1.0
    center = moments.mean if intercept else np.zeros(len(scale))
    factor = np.divide(factor, scale, order="C")
    return LeastSquares(factor, scale, center, moments.row_count, moments.total_weight, intercept)


def _build_wide_problem(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, intercept: bool, names: Sequence[str]
) -> LeastSquares:
    """Use the data as the factor, which is the smallest one if rows do not outnumber columns."""
    weights = np.ones(len(y)) if weights is None else weights
    work = np.empty((len(y), x.shape[1] + 2))
    work[:, 0], work[:, 1:-1], work[:, -1] = 1.0, x, y
    origin = work[weights.argmax(), 1:] * intercept
    work[:, 1:] -= origin
    offset = weights @ work[:, 1:] / weights.sum()
    work = (work * np.sqrt(weights)[:, None]).compress(weights > 0, axis=0)
    if intercept:
        reflect_column(work, 0, 0, 0, np.empty(work.shape[1]))
    moments = Moments(len(y), float(weights.sum()), origin, offset, np.empty((0, 0)))
    return build_problem_from_factor(work[int(intercept) :, 1:], moments, intercept, names)
