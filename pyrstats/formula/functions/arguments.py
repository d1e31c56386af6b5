"""Conversion and validation of the arguments of built-in functions."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.data.collation import build_text_factor
from pyrstats.formula.data.columns import format_label
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
    logical_to_factor,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.limits import MAX_SEQUENCE
from pyrstats.formula.syntax.deparse import deparse_number


def as_numbers(value: Value | None, name: str = "the argument") -> np.ndarray:
    """Convert `value` to a numeric vector or matrix."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, Times):
        return value.to_numeric()
    if value is None or isinstance(value, Factor):
        kind = "NULL" if value is None else describe_type(value)
        example = f" (such as {value.levels[0]!r})" if value and value.levels else ""
        raise FormulaError(f"{name} must be numeric, but is {kind}{example}")
    if not isinstance(value.values, np.ndarray):
        raise FormulaError(f"{name} is a sparse matrix, which can only be a term by itself")
    return value.values


def as_vector(value: Value | None, name: str = "the argument") -> np.ndarray:
    array = as_numbers(value, name)
    if array.ndim == 2 and array.shape[1] != 1:
        raise FormulaError(f"{name} must be one column, but has {array.shape[1]}")
    return array.reshape(-1)


def as_float(value: Value | None, name: str) -> float:
    array = as_numbers(value, name)
    if array.size != 1 or not np.isfinite(array).all():
        raise FormulaError(f"{name} must be one finite number")
    return float(array.item())


def as_int(value: Value | None, name: str, minimum: int, maximum: int = MAX_SEQUENCE) -> int:
    number = as_float(value, name)
    if not number.is_integer() or not minimum <= number <= maximum:
        raise FormulaError(f"{name} must be an integer from {minimum} to {maximum}, not {number:g}")
    return int(number)


def as_bool(value: Value | None, name: str, default: bool = False) -> bool:
    return default if value is None else bool(as_float(value, name))


def as_categorical(
    value: Value | None, name: str = "the argument", integers: bool = False
) -> Factor:
    """Convert `value` like R's as.factor. With `integers`, 100000 is not labeled 1e+05."""
    if isinstance(value, Factor):
        return value
    if isinstance(value, Logical):
        return logical_to_factor(value).drop_unused_levels()
    if isinstance(value, Times) and not value.is_duration:
        codes, dates = pd.factorize(pd.DatetimeIndex(value.to_local_time()), sort=True)
        return Factor(codes, [format_label(date) for date in dates])
    array = as_vector(value, name)
    distinct, codes = np.unique(array, return_inverse=True)
    distinct = distinct[~np.isnan(distinct)]
    codes[codes >= len(distinct)] = -1
    levels = [
        f"{item:.0f}" if integers and item.is_integer() else deparse_number(item)
        for item in distinct.tolist()
    ]
    # Numbers that agree to 15 digits are one level.
    return Factor(codes, levels).merge_duplicate_levels()


def cross_factors(factors: list[Factor], separator: str, first_fastest: bool) -> Factor:
    """Return a factor with one level per combination of the levels of `factors`."""
    get_common_length(*factors)
    if math.prod(len(factor.levels) for factor in factors) > MAX_SEQUENCE:
        raise FormulaError(f"the result would have more than {MAX_SEQUENCE:,} levels")
    step = -1 if first_fastest else 1
    codes = np.zeros(1, dtype=np.intp)
    for factor in factors[::step]:
        codes = np.where(
            (codes < 0) | (factor.values < 0), -1, codes * len(factor.levels) + factor.values
        )
    combinations = itertools.product(*(factor.levels for factor in factors[::step]))
    levels = [separator.join(labels[::step]) for labels in combinations]
    return Factor(codes, levels).merge_duplicate_levels()


def as_strings(value: Value | None, name: str) -> list[str]:
    """Convert `value` like R's as.character, dropping NAs."""
    return [label for label in as_categorical(value, name).get_labels() if label is not None]


def as_string(value: Value | None, name: str) -> str:
    strings = as_strings(value, name)
    if len(strings) != 1:
        raise FormulaError(f"{name} must be one string")
    return strings[0]


def build_text_vector(labels: list[str]) -> Factor:
    return build_text_factor(np.arange(len(labels)), labels)


def get_common_length(*values: Value) -> int:
    """Return the broadcast length of `values`. R's recycling is rejected as a likely mistake."""
    lengths = {count_rows(value) for value in values} - {1}
    if len(lengths) > 1:
        raise FormulaError(
            f"the lengths {min(lengths)} and {max(lengths)} differ; "
            "to test against several values use %in%"
        )
    return lengths.pop() if lengths else 1


def apply_elementwise(function: Callable[..., Any], *values: Value) -> Value:
    """Apply `function` to `values`. The result inherits the column names of a matrix argument."""
    get_common_length(*values)
    arrays = [as_numbers(value) for value in values]
    matrices = [value for value in values if isinstance(value, Matrix)]
    if not matrices:
        return function(*arrays)
    if len({matrix.values.shape[1] for matrix in matrices}) > 1:
        raise FormulaError("the matrices have different numbers of columns")
    result = function(*(array if array.ndim == 2 else array[:, None] for array in arrays))
    return Matrix(result, next((matrix.names for matrix in matrices if matrix.names), None))
