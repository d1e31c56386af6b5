"""Conversion of arrays, lists, columns and frames to values of the formula language."""

import datetime
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.data.collation import build_text_factor
from pyrstats.formula.data.foreign import convert_foreign_column
from pyrstats.formula.data.raw_table import RawTable, as_list, has_column_names
from pyrstats.formula.data.raw_table import is_foreign_frame as is_foreign_frame
from pyrstats.formula.data.stored_contrasts import read_contrast
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
    get_array,
)
from pyrstats.formula.errors import format_items
from pyrstats.formula.syntax.deparse import deparse_number
from pyrstats.validation import fill_masked, reject_dask

_VALUE_TYPES = (Logical, Times, Matrix, Factor)
_NUMERIC_INFERRED_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}


def is_sparse(item: Any) -> bool:
    """Return whether `item` is a SciPy sparse matrix, without importing SciPy."""
    return hasattr(item, "tocsc")


def is_integer_typed(item: Any) -> bool:
    """Return whether the NumPy, pandas, polars or Arrow column `item` has an integer type."""
    dtype = getattr(item, "dtype", getattr(item, "type", None))
    return str(dtype).lower().startswith(("int", "uint")) and "interval" not in str(dtype)


def format_label(label: Any) -> str:
    """Format a level or a column label like R's as.character."""
    if isinstance(label, str):
        return str(label)
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    if isinstance(label, float | np.floating):
        return deparse_number(float(label))
    if isinstance(label, datetime.datetime):
        return str(label).removesuffix(" 00:00:00")
    return str(label)


def as_value(item: Any, name: str) -> Value:
    """Convert the column or matrix `item`. `name` is the argument name for error messages."""
    if isinstance(item, np.ndarray):
        return _convert_numpy(item, name)
    if isinstance(item, pd.Series | pd.Index):
        return as_value(item.values if isinstance(item.dtype, np.dtype) else item.array, name)
    if isinstance(item, pd.Categorical):
        return _convert_categorical(item)
    if isinstance(item, pd.api.extensions.ExtensionArray):
        return _convert_extension(item, name)
    if isinstance(item, _VALUE_TYPES):
        return item
    if is_sparse(item):
        return Matrix(item.tocsc().astype(np.float64, copy=False))
    if isinstance(item, pd.DataFrame) or is_foreign_frame(item):
        return frame_to_matrix(item, name)
    return _convert_other(item, name)


def _convert_other(item: Any, name: str) -> Value:
    reject_dask(name, item)
    if type(item).__name__ == "Surv":
        return Matrix(np.asarray(item, dtype=np.float64), list(item.column_names), survival=True)
    if type(item).__module__.partition(".")[0] in ("polars", "pyarrow"):
        return as_value(convert_foreign_column(item), name)
    if isinstance(item, str | numbers.Number | Decimal | np.generic | datetime.date):
        item = [item]
    if not isinstance(item, Sequence) and not hasattr(item, "__array__"):
        raise TypeError(f"{name} must be an array, a list or a column, not {type(item).__name__}")
    try:
        array = np.asarray(item)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    # NumPy would convert a NaN among strings to "nan".
    return _convert_numpy(
        np.asarray(item, dtype=object) if array.dtype.kind == "U" else array, name
    )


def _convert_numpy(array: np.ndarray, name: str) -> Value:
    if type(array) is not np.ndarray:
        array = np.asarray(fill_masked(array))
    if array.ndim != 1:
        return _convert_matrix(array, name) if array.ndim else _convert_numpy(array[None], name)
    kind = array.dtype.kind
    if kind in "fiu":
        return array.astype(np.float64, copy=False)
    if kind == "b":
        return Logical(array.astype(np.float64))
    if kind in "Mm":
        return _convert_times(array)
    if kind in "OUST":
        return _convert_objects(array.astype(str) if kind == "S" else array, name)
    raise TypeError(f"{name} has type {array.dtype}, which a model cannot use")


def _convert_matrix(array: np.ndarray, name: str) -> Matrix:
    if array.ndim > 2:
        raise ValueError(f"{name} has {array.ndim} dimensions; at most 2 are allowed")
    if array.dtype.kind in "fiub":
        return Matrix(array.astype(np.float64, copy=False))
    return Matrix(frame_to_matrix(pd.DataFrame(array), name).values)


def _convert_times(array: np.ndarray) -> Times:
    is_duration = array.dtype.kind == "m"
    if not is_duration:
        array = array - np.datetime64("1970-01-01")
    seconds = array / np.timedelta64(1, "s")
    # pandas has no date dtype and stores dates as midnight timestamps.
    return Times(seconds, "seconds" if (seconds % 86400 > 0).any() else "days", is_duration)


def _convert_categorical(column: pd.Categorical) -> Factor:
    categories = as_list(column.categories)
    levels = [format_label(level) for level in categories]
    codes = column.codes.astype(np.intp)
    classes = None if categories == levels else categories
    value = Factor(codes, levels, bool(column.ordered), False, read_contrast(column), classes)
    return value.merge_duplicate_levels()


def _convert_extension(column: Any, name: str) -> Value:
    kind = column.dtype.kind
    if isinstance(column.dtype, np.dtype):
        return _convert_numpy(np.asarray(column), name)
    if kind in "fiub":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        return Logical(values) if kind == "b" else values
    if isinstance(column.dtype, pd.StringDtype):
        codes, labels = column.factorize()
        return build_text_factor(codes, labels.tolist())
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        seconds = _convert_times(column.tz_convert(None).to_numpy()).values
        return Times(seconds, "seconds", zone=column.tz)
    if isinstance(column.dtype, pd.ArrowDtype):
        return as_value(column.__arrow_array__(), name)
    return _convert_objects(np.asarray(column, dtype=object), name)


def _convert_objects(array: np.ndarray, name: str) -> Value:
    array = array.astype(object, copy=False)
    if pd.api.types.infer_dtype(array, skipna=True) == "string":
        codes, labels = pd.factorize(array)
        return build_text_factor(codes, labels.tolist())
    missing_mask = pd.isna(array)
    inferred_type = pd.api.types.infer_dtype(array[~missing_mask])
    if inferred_type in _NUMERIC_INFERRED_TYPES or inferred_type == "boolean":
        values = np.where(missing_mask, np.nan, array).astype(np.float64)
        return Logical(values) if inferred_type == "boolean" else values
    if inferred_type in ("date", "datetime", "datetime64"):
        zone = getattr(array[~missing_mask][0], "tzinfo", None)
        dates = pd.to_datetime(array, utc=zone is not None)
        return as_value(dates if zone is None else dates.tz_convert(zone), name)
    if inferred_type in ("timedelta", "timedelta64"):
        return as_value(pd.to_timedelta(array), name)
    return _convert_mixed(array, missing_mask, name)


def _convert_mixed(array: np.ndarray, missing_mask: np.ndarray, name: str) -> Value:
    """Convert an array that mixes text and numbers to text, as R does."""
    for item in array[~missing_mask]:
        if not isinstance(item, str | numbers.Real | np.bool_ | pd.Period | pd.Interval):
            raise TypeError(f"{name} contains a {type(item).__name__}, which a model cannot use")
    pairs = zip(array, missing_mask, strict=True)
    texts = [None if is_na else format_label(item) for item, is_na in pairs]
    return _convert_objects(np.array(texts, dtype=object), name)


def frame_to_matrix(frame: Any, name: str, names: list[str] | None = None) -> Matrix:
    """Convert the numeric table `frame`, or only its columns `names`, to a matrix."""
    matrix = _convert_frame(frame, name, names)
    matrix.has_integer_labels = isinstance(frame, pd.DataFrame) and frame.columns.dtype.kind in "iu"
    return matrix


def _convert_frame(frame: Any, name: str, names: list[str] | None) -> Matrix:
    table = RawTable(frame, name)
    if table.duplicate_names and not table.duplicate_names.isdisjoint(names or table.names):
        duplicates = format_items(sorted(table.duplicate_names))
        raise ValueError(f"{name} has duplicate column names: {duplicates}; rename them")
    names = table.names if names is None else names
    result_names = names if has_column_names(frame) else None
    if isinstance(frame, pd.DataFrame) and names:
        indices = [table.column_indices[key] for key in names]
        dtypes = {table.get_raw_column(key).dtype for key in names}
        if all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes):
            sparse_columns: Any = frame.iloc[:, indices].sparse
            return Matrix(sparse_columns.to_coo().tocsc().astype(np.float64), result_names)
        is_numeric = all(isinstance(d, np.dtype) and d.kind in "fiub" for d in dtypes)
        if is_numeric and names == table.names:
            return Matrix(frame.to_numpy(dtype=np.float64), result_names)
    columns = [_read_numeric_column(table, key) for key in names]
    row_count = count_rows(columns[0]) if columns else table.row_count or 0
    values = np.empty((row_count, len(names)), order="F")
    for j, column in enumerate(columns):
        if len(column) != row_count:
            raise ValueError(f"{name}: column {names[j]!r} has {len(column)} rows, not {row_count}")
        values[:, j] = column
    table.get_row_index(row_count)  # Raises if the Series of a mapping have different indexes.
    return Matrix(values, result_names)


def _read_numeric_column(table: RawTable, key: str) -> np.ndarray:
    value = as_value(table.read_column(key), f"column {key!r}")
    if isinstance(value, Factor | Matrix | Times):
        example = f" ({format_items(value.levels, 2)})" if isinstance(value, Factor) else ""
        raise TypeError(
            f"{table.name} must contain only numbers, but column {key!r} is {describe_type(value)}"
            f"{example}; use a formula with data=, or model_matrix(), to code it"
        )
    return get_array(value)
