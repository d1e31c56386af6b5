"""Conversion of predictors that are passed as a matrix instead of a formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from scipy.sparse import csc_matrix

from pyrstats.formula.data.columns import as_value, frame_to_matrix
from pyrstats.formula.data.values import Logical, Matrix, describe_type, get_array


def as_predictor_matrix(x: Any, name: str) -> Matrix:
    """Convert `x` to a numeric matrix, without copying float64. A vector becomes one column."""
    if x is None:
        raise TypeError(f"{name} must be a matrix or a data frame, not None")
    value = frame_to_matrix(x, name) if isinstance(x, Mapping) else as_value(x, name)
    if isinstance(value, Matrix):
        return value
    if not isinstance(value, np.ndarray | Logical):
        raise TypeError(
            f"{name} must contain only numbers, but is {describe_type(value)}; "
            "use a formula with data=, or model_matrix(), to code it"
        )
    label = getattr(x, "name", None)
    return Matrix(get_array(value)[:, None], [label] if isinstance(label, str) and label else None)


def as_contiguous(x: Any) -> Any:
    """Return `x` in C order, Fortran order or canonical CSC format, copying only if necessary."""
    if isinstance(x, np.ndarray):
        return x if x.flags.forc and x.flags.aligned else x.copy(order="K")
    x = csc_matrix(x)
    if not x.has_canonical_format:
        x = x.copy()
        x.sum_duplicates()
    return x
