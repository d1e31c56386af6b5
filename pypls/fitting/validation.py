"""Validation of `ncomp`, `scale` and the numeric range of the data."""

from typing import Any

import numpy as np

from pyrstats.formula import Design
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.errors import format_items
from pyrstats.linalg.squares import MIN_SQUARES, validate_squares
from pyrstats.runtime import warn
from pyrstats.validation import as_float_vector, validate_integer

MAX_TOTAL_SQUARES = 1e307


def resolve_ncomp(ncomp: int | None, n: int, p: int, max_segment_length: int = 0) -> int:
    """Return `ncomp`, by default min(n - 1, p), reduced to what each training set allows."""
    if p == 0:
        raise ValueError("the model has no predictors")
    if n < 2:
        raise ValueError(f"a fit needs at least 2 rows; got {n}")
    max_ncomp, max_training_ncomp = min(n - 1, p), n - max_segment_length - 1
    if ncomp is not None and not 1 <= validate_integer("ncomp", ncomp) <= max_ncomp:
        raise ValueError(
            f"Invalid number of components, ncomp={ncomp}: with {n} rows and {p} predictors "
            f"it must be from 1 to {max_ncomp}"
        )
    if max_training_ncomp < 1:
        raise ValueError(
            f"cross-validation needs at least 2 rows outside each segment, but one segment "
            f"has {max_segment_length} of the {n} rows"
        )
    if ncomp is not None and ncomp > max_training_ncomp:
        warn(f"ncomp reduced to {max_training_ncomp} due to cross-validation")
    return min(int(ncomp or max_ncomp), max_training_ncomp)


def resolve_scale(
    scale: Any, predictors: list[str], design: Design
) -> tuple[bool, np.ndarray | None]:
    """Return whether to standardize the predictors, and the fixed divisors if `scale` has them."""
    if isinstance(scale, bool | np.bool_):
        return bool(scale), None
    if np.ndim(scale) == 0 and len(predictors) > 1:
        raise TypeError(f"scale must be True, False or a divisor for each predictor; got {scale!r}")
    scale = _get_predictor_labels(predictors, design).align_values("scale", scale)
    divisors = as_float_vector("scale", scale, len(predictors))
    if (divisors <= 0).any():
        j = int((divisors <= 0).argmax())
        raise ValueError(f"scale must be positive; got {divisors[j]:g} for {predictors[j]!r}")
    return False, divisors


def _get_predictor_labels(predictors: list[str], design: Design) -> ColumnLabels:
    """Return the labels of the predictors; a matrix that is the only term supplies its labels."""
    if design.formula is None:
        return design.column_labels
    only_term = design.inputs.get(design.term_labels[0], {}) if len(design.terms) == 1 else {}
    if only_term.get("kind") != "matrix":
        return ColumnLabels(predictors, len(predictors))
    return ColumnLabels(
        only_term["names"], len(predictors), only_term["has_integer_labels"], predictors
    )


def validate_predictor_range(
    squares: np.ndarray,
    is_constant: np.ndarray,
    names: list[str],
    scale: bool,
    x: np.ndarray | None,
) -> None:
    """Raise if `squares` overflow or underflow, or if `scale` is set and a column is constant.

    If available, `x` distinguishes constant columns from those whose squares underflow to 0.
    """
    is_varying = ~is_constant
    if x is not None and is_constant.any():
        is_varying[is_constant] = np.ptp(x[:, is_constant], axis=0) > 0
    # Without scaling, a column that is negligible relative to the others may underflow.
    nonzero_mask = is_varying & (scale or squares.max() < MIN_SQUARES)
    validate_squares(squares, names, nonzero_mask, MAX_TOTAL_SQUARES / len(squares))
    if scale and is_constant.any():
        constant = format_items([names[j] for j in np.flatnonzero(is_constant)])
        raise ValueError(f"scale=True cannot scale a constant column: {constant}; remove it")
