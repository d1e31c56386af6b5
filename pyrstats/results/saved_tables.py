"""Saving our subclasses of Series and DataFrame, with their attributes, as plain data."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.results.immutability import copy_for_caller, deep_copy_table, get_public_attributes
from pyrstats.results.pandas_types import RFrame, RSeries
from pyrstats.results.serialization import BUILDERS, SavedValue, register_saved_type, to_plain_data

_NESTED_KINDS = {RSeries: "pyrstats.Series", RFrame: "pyrstats.Frame"}


def register_saved_table[Table: type](kind: str) -> Callable[[Table], Table]:
    """Make a pandas subclass keep its class and public attributes in pickles and copies."""

    def register(table_class: Any) -> Any:
        table_class.__copy__, table_class.__deepcopy__ = copy_for_caller, deep_copy_table
        build = partial(_build_table, table_class)
        return register_saved_type(kind, _export_table, build)(table_class)

    return register


def export_items(items: Mapping[str, Any]) -> dict[str, Any]:
    """Return the items of a container for pickling, so that its tables keep their print style.

    The result holds placeholders, so the container needs its own `__copy__`.
    """
    return {name: _export_item(item) for name, item in items.items()}


def _export_item(item: Any) -> Any:
    kind = _NESTED_KINDS.get(type(item))
    return SavedValue(kind, _export_table(item)) if kind and not callable(item.r_style) else item


def _export_table(table: pd.Series | pd.DataFrame) -> dict[str, Any]:
    is_series = isinstance(table, pd.Series)
    columns = [table] if is_series else [column for _, column in table.items()]
    return {
        "values": [_export_array(column) for column in columns],
        "index": _export_index(table.index),
        "labels": to_plain_data(table.name, "name") if is_series else _export_index(table.columns),
        "attrs": table.attrs,
        "attributes": {
            name: _export_item(value)
            for name, value in get_public_attributes(table).items()
            if value is not getattr(type(table), name, None)
        },
    }


def _build_table(
    table_class: Any,
    values: list[dict[str, Any]],
    index: dict[str, Any],
    labels: Any,
    attrs: dict[Any, Any],
    attributes: dict[str, Any],
) -> Any:
    rows = _build_index(**index)
    columns = [_build_array(**column) for column in values]
    if issubclass(table_class, pd.Series):
        table = table_class(columns[0], name=labels)
    else:
        table = table_class(dict(enumerate(columns)), index=pd.RangeIndex(len(rows)))
        table.columns = _build_index(**labels)
    table.index, table.attrs = rows, attrs
    vars(table).update(attributes)
    return table


def _export_index(index: pd.Index) -> dict[str, Any]:
    names = to_plain_data(list(index.names), "index names")
    if isinstance(index, pd.RangeIndex):
        return {"levels": range(index.start, index.stop, index.step), "names": names}
    levels = [_export_array(index.get_level_values(level)) for level in range(index.nlevels)]
    return {"levels": levels, "names": names}


def _build_index(levels: range | list[dict[str, Any]], names: list[Any]) -> pd.Index:
    if isinstance(levels, range):
        return pd.RangeIndex.from_range(levels, name=names[0])
    arrays = [_build_array(**level) for level in levels]
    if len(arrays) > 1:
        return pd.MultiIndex.from_arrays(arrays, names=names)
    return pd.Index(arrays[0], dtype=arrays[0].dtype, name=names[0], tupleize_cols=False)


def _export_array(column: Any) -> dict[str, Any]:
    """Return the `values` of a Series or Index, its `dtype`, and the parameters of that dtype."""
    dtype, array = column.dtype, column.array
    if isinstance(dtype, pd.CategoricalDtype):
        levels = {"categories": _export_index(dtype.categories), "ordered": dtype.ordered}
        return {"values": array.codes, "dtype": "category", **levels}
    if isinstance(dtype, pd.SparseDtype):
        dense, fill_value = np.asarray(array), to_plain_data(dtype.fill_value, "fill_value")
        indices = np.flatnonzero(pd.notna(dense) if pd.isna(fill_value) else dense != fill_value)
        parameters = {"indices": indices.astype(np.int32), "length": len(array), "fill": fill_value}
        return {"values": dense[indices], "dtype": "sparse", **parameters}
    if isinstance(dtype, pd.DatetimeTZDtype):
        return {"values": array.tz_convert(None).to_numpy(), "dtype": "utc", "timezone": dtype.tz}
    values = column.to_numpy(dtype if isinstance(dtype, np.dtype) else object)
    return {"values": to_plain_data(values, "a column or index"), "dtype": str(dtype)}


def _build_array(values: np.ndarray, dtype: str, **parameters: Any) -> pd.Series:
    match dtype:
        case "category":
            categories = _build_index(**parameters["categories"])
            return pd.Series(pd.Categorical.from_codes(values, categories, parameters["ordered"]))
        case "sparse":
            dense = np.full(parameters["length"], parameters["fill"], values.dtype)
            dense[parameters["indices"]] = values
            return pd.Series(pd.arrays.SparseArray(dense, fill_value=parameters["fill"]))
        case "utc":
            return pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(parameters["timezone"])
    return pd.Series(values, dtype=dtype)


BUILDERS.update({kind: partial(_build_table, base) for base, kind in _NESTED_KINDS.items()})
