"""Functions on text and dates, and on the distinct values of a column."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pyrstats.formula.data.collation import build_text_factor
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.values import (
    Factor,
    Times,
    Value,
    count_rows,
    describe_type,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import (
    as_bool,
    as_categorical,
    as_int,
    as_string,
    as_vector,
    build_text_vector,
    get_common_length,
)
from pyrstats.formula.functions.registry import CallState, register_builtin


def _map_levels(x: Value, transform: Callable[[str], str]) -> Factor:
    categorical = as_categorical(x)
    return build_text_factor(categorical.values, [transform(level) for level in categorical.levels])


@register_builtin("tolower", converts_to_text=True)
def tolower(x: Value) -> Value:
    return _map_levels(x, str.lower)


@register_builtin("toupper", converts_to_text=True)
def toupper(x: Value) -> Value:
    return _map_levels(x, str.upper)


@register_builtin("substr", converts_to_text=True)
def substr(x: Value, start: Value, stop: Value) -> Value:
    first, last = max(as_int(start, "start", 0), 1), as_int(stop, "stop", 0)
    return _map_levels(x, lambda level: level[first - 1 : last])


@register_builtin("nchar", converts_to_text=True)
def nchar(x: Value) -> Value:
    categorical = as_categorical(x)
    return np.array([*map(len, categorical.levels), np.nan])[categorical.values]


@register_builtin("paste", converts_to_text=True)
def paste(*values: Value, sep: Value | None = None) -> Value:
    if not values:
        raise FormulaError("there are no arguments")
    row_count, separator = get_common_length(*values), " " if sep is None else as_string(sep, "sep")
    factors = [as_categorical(value) for value in values]
    # As in R, an NA is pasted as the letters NA.
    columns = [
        np.broadcast_to(np.array([*f.levels, "NA"], object)[f.values], row_count) for f in factors
    ]
    return as_value(
        np.array(list(map(separator.join, zip(*columns, strict=True))), object), "paste"
    )


@register_builtin("paste0", converts_to_text=True)
def paste0(*values: Value) -> Value:
    return paste(*values, sep=build_text_vector([""]))


def _format_distinct_dates(x: Value, formatter: Callable[[pd.DatetimeIndex], pd.Index]) -> Value:
    if not isinstance(x, Times) or x.is_duration:
        raise FormulaError(f"x must be dates, but is {describe_type(x)}")
    codes, distinct = pd.factorize(x.to_local_time())
    return build_text_factor(codes, list(formatter(pd.DatetimeIndex(distinct))))


@register_builtin("format")
def format_dates(x: Value, format: Value) -> Value:
    return _format_distinct_dates(x, lambda dates: dates.strftime(as_string(format, "format")))


@register_builtin("months")
def months(x: Value) -> Value:
    return _format_distinct_dates(x, pd.DatetimeIndex.month_name)


@register_builtin("weekdays")
def weekdays(x: Value) -> Value:
    return _format_distinct_dates(x, pd.DatetimeIndex.day_name)


@register_builtin("levels")
def levels(x: Value, *, state: CallState) -> Value:
    if not isinstance(x, Factor) or x.is_text:
        raise FormulaError(f"x is {describe_type(x)}, which has no levels")
    return build_text_vector(state.setdefault("levels", x.levels))


@register_builtin("unique")
def unique(x: Value, *, state: CallState) -> Value:
    if not state:
        categorical = as_categorical(x)
        first_indices = np.sort(np.unique(categorical.values, return_index=True)[1])
        is_number = isinstance(x, np.ndarray)
        state["value"] = (
            as_vector(x)[first_indices]
            if is_number
            else as_categorical(take_value_rows(categorical, first_indices)).get_labels()
        )
        if isinstance(x, Factor) and not x.is_text:
            state["levels"] = x.levels
    value = as_value(state["value"], "x")
    return as_categorical(value).recode_levels(state["levels"]) if "levels" in state else value


@register_builtin("rev", depends_on_rows=True)
def rev(x: Value) -> Value:
    return take_value_rows(x, np.arange(count_rows(x))[::-1])


@register_builtin("sort", depends_on_rows=True)
def sort(x: Value, decreasing: Value | None = None) -> Value:
    x = take_value_rows(x, np.flatnonzero(~is_missing(x)))
    order = np.argsort(x.values if isinstance(x, Factor) else as_vector(x), kind="stable")
    return take_value_rows(x, order[::-1] if as_bool(decreasing, "decreasing") else order)
