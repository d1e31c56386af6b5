"""Conversion of evaluated variables to the values of terms and offsets."""

from collections.abc import Mapping

import numpy as np

from pyrstats.formula.data.values import Logical, Times, Value, logical_to_factor
from pyrstats.formula.functions.arguments import as_numbers


def as_term_value(value: Value) -> Value:
    """Convert `value` to a numeric vector, a matrix or a factor, the types that terms accept."""
    if isinstance(value, Logical):
        return logical_to_factor(value)
    return value.to_numeric() if isinstance(value, Times) else value


def sum_offsets(values: Mapping[str, Value]) -> np.ndarray | None:
    """Return the sum of `values`. A matrix offset keeps one column per class or response."""
    total = None
    for label, value in values.items():
        array = as_numbers(value, label)
        array = array[:, 0] if array.shape[1:] == (1,) else array
        total = array.copy() if total is None else (total.T + array.T).T
    return total
