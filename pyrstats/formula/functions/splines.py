"""B-splines and natural cubic splines, with the knots and columns of R's splines package."""

from typing import Any

import numpy as np
lazy from scipy.interpolate import BSpline

from pyrstats.formula.assembly import validate_matrix_size
from pyrstats.formula.data.values import Matrix, Value
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import as_bool, as_int, as_vector
from pyrstats.formula.functions.registry import CallState, register_builtin
from pyrstats.formula.functions.summaries import compute_quantiles
from pyrstats.formula.limits import MAX_DEGREE, MAX_KNOTS
from pyrstats.runtime import limit_blas, warn


def _move_knots_inside(knots: np.ndarray, boundary_knots: np.ndarray) -> np.ndarray:
    """Move `knots` that equal a boundary knot 1/8 of the distance to the next knot, as R does."""
    for boundary_knot in boundary_knots:
        boundary_mask = knots == boundary_knot
        if boundary_mask.any():
            if boundary_mask.all():
                raise FormulaError(
                    "ties in x put all interior knots on a boundary knot; pass knots"
                )
            other_knots = knots[~boundary_mask]
            nearest = other_knots[np.abs(other_knots - boundary_knot).argmin()]
            knots = np.where(boundary_mask, boundary_knot + (nearest - boundary_knot) / 8, knots)
            warn("shoving 'interior' knots matching boundary knots to inside")
    return knots


def _find_knots(
    x: np.ndarray, df: Value | None, knots: Value | None, boundary: Value | None, min_df: int
) -> CallState:
    """Return the knots as a call state. `min_df` is the column count without interior knots."""
    observed = x[~np.isnan(x)]
    if not len(observed) or np.isinf(observed).any():
        raise FormulaError("x must have finite values")
    boundary_knots = np.sort(
        [observed.min(), observed.max()] if boundary is None else as_vector(boundary)
    )
    if (
        len(boundary_knots) != 2
        or not np.isfinite(boundary_knots).all()
        or boundary_knots[0] == boundary_knots[1]
    ):
        raise FormulaError("Boundary.knots, or else the range of x, must be two distinct numbers")
    interior_knots = np.sort(as_vector(knots, "knots")) if knots is not None else np.empty(0)
    if knots is None and df is not None:
        knot_count = as_int(df, "df", 0, MAX_KNOTS) - min_df
        interior_x = observed[(observed >= boundary_knots[0]) & (observed <= boundary_knots[1])]
        if knot_count < 0:
            warn(f"'df' was too small; have used {min_df}")
        elif knot_count and len(interior_x):
            quantiles = compute_quantiles(interior_x, np.linspace(0, 1, knot_count + 2)[1:-1])
            interior_knots = _move_knots_inside(quantiles, boundary_knots)
        elif knot_count:
            raise FormulaError("no value of x lies between the Boundary.knots")
    if len(interior_knots) > MAX_KNOTS or not np.isfinite(interior_knots).all():
        raise FormulaError(f"knots must be at most {MAX_KNOTS:,} finite numbers")
    from_data = boundary is None or (knots is None and len(interior_knots) > 0)
    return {"knots": interior_knots, "boundary": boundary_knots, "from_data": from_data}


def _build_spline_basis(state: CallState, degree: int, row_count: int) -> Any:
    """Return a callable for the B-splines and derivatives. Exterior knots add zero columns."""
    (low, high), all_knots = state["boundary"], state["knots"]
    interior_knots = all_knots[(all_knots > low) & (all_knots < high)]
    knots = np.concatenate([[low] * (degree + 1), interior_knots, [high] * (degree + 1)])
    validate_matrix_size(row_count, len(all_knots) + degree + 1)
    coefficients = np.eye(
        len(interior_knots) + degree + 1, len(all_knots) + degree + 1, int((all_knots <= low).sum())
    )
    return BSpline.construct_fast(knots, coefficients, degree)


def _has_knots_from_data(state: CallState) -> bool:
    return bool(state["from_data"])


@register_builtin("bs", depends_on_rows=_has_knots_from_data)
def bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
    warn_outside: Value | None = None,
    *,
    state: CallState,
) -> Value:
    array, has_intercept = as_vector(x, "x"), as_bool(intercept, "intercept")
    spline_degree = 3 if degree is None else as_int(degree, "degree", 1, MAX_DEGREE)
    if not state:
        state.update(_find_knots(array, df, knots, Boundary_knots, spline_degree + has_intercept))
    low, high = state["boundary"]
    if ((array < low) | (array > high)).any() and as_bool(warn_outside, "warn.outside", True):
        warn("some 'x' values beyond boundary knots may cause ill-conditioned bases")
    splines = _build_spline_basis(state, spline_degree, len(array))
    return Matrix(splines(array)[:, 1 - has_intercept :])


@register_builtin("ns", depends_on_rows=_has_knots_from_data)
@limit_blas
def ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
    *,
    state: CallState,
) -> Value:
    """Return cubic B-splines with no curvature at the boundary knots, and linear beyond them."""
    array, has_intercept = as_vector(x, "x"), as_bool(intercept, "intercept")
    if not state:
        state.update(_find_knots(array, df, knots, Boundary_knots, 1 + has_intercept))
    splines, boundary_knots = _build_spline_basis(state, 3, len(array)), state["boundary"]
    if "rotation" not in state:
        if (state["knots"] >= boundary_knots[1]).any():
            raise FormulaError(
                f"knots must lie below the upper boundary knot, {boundary_knots[1]:g}"
            )
        # Adding zero clears the sign of -0, which would flip a Householder reflection.
        curvature = splines(boundary_knots, 2)[:, 1 - has_intercept :] + 0.0
        state["rotation"] = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    clipped = np.clip(array, *boundary_knots)
    basis = splines(clipped)
    if (exterior_mask := np.abs(array - clipped) > 0).any():
        slopes = splines(clipped[exterior_mask], 1)
        basis[exterior_mask] += (array - clipped)[exterior_mask, None] * slopes
    return Matrix(basis[:, 1 - has_intercept :] @ state["rotation"])
