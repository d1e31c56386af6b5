"""Conversion of polars and Arrow columns through narwhals."""

from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals as nw
lazy import pyarrow

from pyrstats.formula.data.collation import build_text_factor
from pyrstats.formula.data.values import Factor, Logical, Times, Value


def _as_series(column: Any) -> Any:
    if isinstance(column, nw.Series):
        return column
    if type(column).__module__.startswith("pyarrow") and not hasattr(column, "chunks"):
        column = pyarrow.chunked_array([column])
    return nw.from_native(column, series_only=True)


def _convert_strings(series: Any) -> Factor:
    native = series.to_native()
    if hasattr(native, "chunks") and native.type == "string_view":
        # Arrow has no filter or take kernel for string_view.
        series = _as_series(native.cast("large_string"))
    labels = series.drop_nulls().unique().to_list()
    if not labels:
        return build_text_factor(np.full(len(series), -1), [])
    codes = series.replace_strict(labels, list(range(len(labels))), return_dtype=nw.Int64)
    return build_text_factor(codes.fill_null(-1).to_numpy(), labels)


def _convert_categorical(series: Any) -> Factor | pd.Series:
    native = series.to_native()
    if hasattr(native, "chunks"):
        return native.to_pandas()
    # A polars Categorical has no defined level order: its codes depend on previously read data.
    text = _convert_strings(series.cast(nw.String))
    if series.dtype != nw.Enum:
        return text
    levels = list(series.dtype.categories)
    return Factor(text.recode_levels(levels).values, levels)


def convert_foreign_column(column: Any) -> Value | pd.Series:
    """Convert `column` to a value, or to a NumPy or pandas column that `as_value` accepts."""
    series = _as_series(column)
    dtype = series.dtype
    if dtype.is_numeric():
        return series.cast(nw.Float64).to_numpy()
    if dtype == nw.Boolean:
        return Logical(series.cast(nw.Float64).to_numpy())
    if dtype == nw.String:
        return _convert_strings(series)
    if dtype in (nw.Categorical, nw.Enum):
        return _convert_categorical(series)
    if dtype == nw.Datetime and dtype.time_zone is not None:
        seconds = series.dt.timestamp("us").cast(nw.Float64).to_numpy() / 1e6
        return Times(seconds, "seconds", zone=dtype.time_zone)
    return series.to_numpy()
