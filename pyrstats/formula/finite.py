"""Validation of finite values, with errors that name the column and the row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.formula.data.values import Matrix
from pyrstats.formula.selection import is_all_finite
from pyrstats.row_messages import describe_row


def require_finite(
    x: Any,
    name: str,
    columns: Sequence[str] | None = None,
    labeled: Any = None,
    allow_missing: bool = False,
) -> None:
    """Reject NA and Inf in `x`. The index of `labeled` names the row."""
    with np.errstate(all="ignore"):
        if is_all_finite(Matrix(x)):
            return
    if isinstance(x, np.ndarray):
        matrix = x.reshape(len(x), -1)
        invalid_mask = np.isinf(matrix) if allow_missing else ~np.isfinite(matrix)
        row_indices, column_indices = np.nonzero(invalid_mask)
        values = matrix[row_indices[:1], column_indices[:1]]
    else:
        entries = x.tocoo()
        invalid_mask = np.isinf(entries.data) if allow_missing else ~np.isfinite(entries.data)
        row_indices, column_indices = entries.row[invalid_mask], entries.col[invalid_mask]
        values = entries.data[invalid_mask]
    if len(row_indices):
        location = name if columns is None else f"column {columns[column_indices[0]]!r} of {name}"
        problem = "missing values (NA)" if np.isnan(values[0]) else "infinite values (Inf)"
        raise ValueError(
            f"{location} has {problem}, first at {describe_row(row_indices[0], labeled)}"
        )
