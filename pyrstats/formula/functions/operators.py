"""R's arithmetic, comparison and logical operators, with NA propagation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.data.collation import sort_levels
from pyrstats.formula.data.values import Factor, Logical, Matrix, Times, Value, is_missing
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import (
    apply_elementwise,
    as_categorical,
    as_float,
    as_vector,
    cross_factors,
)
from pyrstats.formula.functions.times import apply_time_arithmetic
from pyrstats.formula.limits import MAX_SEQUENCE

type _BinaryFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
_ARITHMETIC: dict[str, _BinaryFunction] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: a * a if b.shape == (1,) and b[0] == 2 else np.power(a, b),
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, _BinaryFunction] = {
    "<": np.less,
    ">": np.greater,
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def _propagate_na(result: np.ndarray, *operands: np.ndarray) -> np.ndarray:
    """Return `result` as 1 and 0, with NaN wherever any of `operands` is NA."""
    missing_mask: Any = False
    for operand in operands:
        missing_mask = missing_mask | np.isnan(operand)
    return np.where(missing_mask, np.nan, result)


def _apply_logical(function: Callable[..., np.ndarray], *values: Value) -> Value:
    result = apply_elementwise(function, *values)
    if isinstance(result, Matrix) and result.values.shape[1] > 1:
        return result
    return Logical(as_vector(result))


def _compute_and(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where((a == 0) | (b == 0), 0.0, _propagate_na(np.ones(1), a, b))


def _compute_not(a: np.ndarray) -> np.ndarray:
    return _propagate_na(a == 0, a)


def as_times(value: Value, zone: Any = None) -> Times:
    """Convert dates, day counts or text such as "2024-03-01", which is local time in `zone`."""
    if isinstance(value, Times):
        return value
    if not isinstance(value, Factor):
        return Times(as_vector(value) * 86400, "days")
    try:
        instants = np.array([*value.levels, "NaT"], dtype="datetime64[s]")
        if zone is not None:
            instants = pd.DatetimeIndex(instants).tz_localize(zone).tz_convert(None).to_numpy()
    except ValueError as error:
        raise FormulaError(f"dates are written as 2024-03-01: {error}") from None
    seconds = (instants - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
    return Times(seconds[value.values], "days")


def _compute_ranks(operator: str, left: Value, right: Value) -> list[np.ndarray]:
    """Return numeric ranks for comparing `left` and `right`, one of which is text or a factor."""
    factors = [value for value in (left, right) if isinstance(value, Factor) and not value.is_text]
    operands = [as_categorical(left), as_categorical(right)]
    levels = sort_levels({*operands[0].levels, *operands[1].levels})
    if factors and operator not in ("==", "!="):
        if not all(factor.ordered for factor in factors):
            raise FormulaError(f"{operator} has no meaning for a factor that is not ordered")
        if unknown_levels := set(levels) - set(factors[0].levels):
            raise FormulaError(f"{min(unknown_levels)!r} is not a level of the ordered factor")
        levels = factors[0].levels
    return [
        np.where(operand.values < 0, np.nan, operand.recode_levels(levels).values)
        for operand in operands
    ]


def _compare_values(operator: str, left: Value, right: Value) -> Value:
    pair = (left, right)
    if any(isinstance(v, Times) for v in pair) and all(isinstance(v, Times | Factor) for v in pair):
        zone = getattr(left, "zone", None) or getattr(right, "zone", None)
        left, right = (as_times(operand, zone).values for operand in pair)
    elif isinstance(left, Factor) or isinstance(right, Factor):
        left, right = _compute_ranks(operator, left, right)
    return _apply_logical(
        lambda a, b: _propagate_na(_COMPARISONS[operator](a, b), a, b), left, right
    )


def _test_membership(left: Value, right: Value) -> Logical:
    if isinstance(left, Factor) or isinstance(right, Factor):
        table = as_categorical(right).drop_unused_levels()
        match_mask = as_categorical(left).recode_levels(table.levels).values >= 0
    else:
        match_mask = np.isin(as_vector(left), as_vector(right))
    return Logical((match_mask | (is_missing(left) & is_missing(right).any())).astype(np.float64))


def build_sequence(start: float, stop: float, step: float) -> np.ndarray:
    step_count = (stop - start) / step + 1e-10 if step else -1
    if not 0 <= step_count < MAX_SEQUENCE:
        raise FormulaError(f"a sequence must have from 1 to {MAX_SEQUENCE:,} values")
    return start + step * np.arange(int(step_count) + 1.0)


def _apply_colon(left: Value, right: Value) -> Value:
    if isinstance(left, Factor) and isinstance(right, Factor):
        return cross_factors([left, right], ":", first_fastest=False)
    start, stop = as_float(left, "the start of a:b"), as_float(right, "the end of a:b")
    return build_sequence(start, stop, 1 if start <= stop else -1)


def apply_binary_operator(operator: str, left: Value, right: Value) -> Value:
    has_times = isinstance(left, Times) or isinstance(right, Times)
    if has_times and (result := apply_time_arithmetic(operator, left, right)) is not None:
        return result
    if operator in _ARITHMETIC:
        return apply_elementwise(_ARITHMETIC[operator], left, right)
    if operator in _COMPARISONS:
        return _compare_values(operator, left, right)
    if operator == "&":
        return _apply_logical(_compute_and, left, right)
    if operator == "|":
        return _apply_logical(
            lambda a, b: _compute_not(_compute_and(_compute_not(a), _compute_not(b))), left, right
        )
    if operator == "%in%":
        return _test_membership(left, right)
    if operator == ":":
        return _apply_colon(left, right)
    hint = f"; use {operator[0]}" if operator in ("&&", "||") else ""
    raise FormulaError(f"the operator {operator} cannot be used here{hint}")


def apply_unary_operator(operator: str, value: Value) -> Value:
    if operator == "(":
        return value
    if operator == "!":
        return _apply_logical(_compute_not, value)
    if operator == "~":
        raise FormulaError("a formula has exactly one ~")
    ufunc = np.negative if operator == "-" else np.positive
    if isinstance(value, Times) and value.is_duration:
        return replace(value, values=ufunc(value.values))
    return apply_elementwise(ufunc, value)
