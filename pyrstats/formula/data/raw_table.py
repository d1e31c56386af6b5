"""Access to the unconverted columns of pandas, polars and Arrow tables, and of mappings."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals

from pyrstats.validation import get_shared_index, reject_dask


def is_foreign_frame(item: Any) -> bool:
    """Return whether `item` is a non-pandas table that narwhals reads, such as polars or Arrow."""
    is_native = isinstance(item, np.ndarray | pd.DataFrame | dict | list)
    if is_native or not hasattr(type(item), "columns"):
        return False
    return narwhals.dependencies.is_into_dataframe(item)


def is_default_index(index: pd.Index) -> bool:
    """Return whether `index` is pandas' default. A selection such as [0, 2] is a RangeIndex too."""
    if not isinstance(index, pd.RangeIndex):
        return False
    return range(index.start, index.stop, index.step) == range(len(index))


def has_column_names(frame: Any) -> bool:
    """Return whether `frame` has column labels other than pandas' default range."""
    return not (isinstance(frame, pd.DataFrame) and is_default_index(frame.columns))


def as_list(index: pd.Index) -> list[Any]:
    """Return `index.tolist()`, avoiding its fixed overhead for Arrow-backed strings."""
    if isinstance(index.dtype, pd.StringDtype) and index.dtype.storage == "pyarrow":
        texts = index.array.__arrow_array__()
        if not texts.null_count:
            return texts.to_pylist()
    return index.tolist()


class RawTable:
    """Named columns in the caller's original types."""

    def __init__(self, data: Any, name: str = "data") -> None:
        if isinstance(data, np.ndarray) and data.dtype.names:
            data = {key: data[key] for key in data.dtype.names}
        self.name = name
        self.data = data
        self.row_count: int | None = None
        # The pandas objects that were read, whose indexes must be equal.
        self.indexed_inputs: dict[str, Any] = {}
        self.names = [key if type(key) is str else str(key) for key in self._bind_columns()]
        self.column_indices = dict(zip(self.names, range(len(self.names)), strict=True))

    def _bind_columns(self) -> list[Any]:
        """Set the column accessor for `data`, and return the column labels."""
        data = self.data
        if isinstance(data, pd.DataFrame):
            self.indexed_inputs[self.name], self.row_count = data, len(data)
            # The public routes build a Series for each column, at ten times the cost, but
            # pandas may drop this private one.
            self._get_column_at = getattr(data, "_get_column_array", lambda j: data.iloc[:, j])
            return as_list(data.columns)
        if isinstance(data, Mapping):
            self._get_column_at = list(data.values()).__getitem__
            return list(data)
        reject_dask(self.name, data)
        if is_foreign_frame(data):
            frame = narwhals.from_native(data, eager_only=True)
            self.row_count = len(frame)
            self._get_column_at = lambda j: frame.get_column(self.names[j]).to_native()
            # Arrow and Parquet store the row labels of a pandas frame as such columns.
            return [name for name in frame.columns if not name.startswith("__index_level_")]
        hint = "; collect it first" if hasattr(data, "collect") else ""
        raise TypeError(
            f"{self.name} must be a data frame or a mapping from names to columns, "
            f"not {type(data).__name__}{hint}"
        )

    @cached_property
    def duplicate_names(self) -> set[str]:
        if len(self.column_indices) == len(self.names):
            return set()
        return {name for name, count in Counter(self.names).items() if count > 1}

    def get_raw_column(self, name: str) -> Any:
        """Return the column `name` without conversion."""
        if name in self.duplicate_names:
            raise ValueError(f"{self.name} has duplicate columns named {name!r}; rename them")
        return self._get_column_at(self.column_indices[name])

    def get_row_index(self, row_count: int) -> pd.Index | None:
        """Return the shared index. Series of other lengths are constants, such as knots."""
        row_inputs = {
            name: item
            for name, item in self.indexed_inputs.items()
            if isinstance(getattr(item, "index", None), pd.Index) and len(item) == row_count
        }
        return get_shared_index(**row_inputs)

    def get_numeric_array(self, name: str) -> np.ndarray | None:
        """Return a frame's numeric NumPy column unconverted, to avoid a copy; otherwise None."""
        if self.row_count is None or name not in self.column_indices:
            return None
        item = self.get_raw_column(name)
        return item if type(item) is np.ndarray and item.dtype.kind in "fiu" else None

    def read_column(self, name: str) -> Any:
        """Return the column `name` without conversion, and record it for `get_row_index`."""
        item = self.get_raw_column(name)
        if self.row_count is None:
            self.indexed_inputs[f"{self.name}[{name!r}]"] = item
        return item
