"""Row labels and omitted rows, as serializable plain data."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.formatting.frames import format_row_labels, is_positional_index
from pyrstats.formatting.numbering import get_row_numbering
from pyrstats.formula.data.columns import format_label
from pyrstats.results import Serializable


@dataclass(frozen=True, eq=False)
class RowLabels(Serializable, kind="pyrstats.Rows"):
    """The labels of `count` rows: one array per index level, or none for the default index."""

    count: int
    labels: list[np.ndarray] = field(default_factory=list)
    names: list[Any] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)

    @staticmethod
    def from_index(index: pd.Index | None, count: int) -> RowLabels:
        is_range = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
        if index is None or (is_range and index.name is None):
            return RowLabels(count)
        is_multi_index = isinstance(index, pd.MultiIndex)
        levels = (
            [index.get_level_values(i) for i in range(index.nlevels)] if is_multi_index else [index]
        )
        labels, dtypes = zip(*map(_to_numpy_labels, levels), strict=True)
        return RowLabels(count, list(labels), list(index.names), list(dtypes))

    def __len__(self) -> int:
        return self.count

    def take(self, indices: np.ndarray | None) -> RowLabels:
        """Return the labels at `indices`, or all labels if `indices` is None."""
        if indices is None:
            return self
        if not self.labels:
            return RowLabels(len(indices), [np.array(indices, dtype=np.int64)], [None], [""])
        labels = [level[indices] for level in self.labels]
        return replace(self, count=len(indices), labels=labels)

    @cached_property
    def index(self) -> pd.Index:
        if not self.labels:
            return pd.RangeIndex(self.count)
        levels = list(map(_to_pandas_index, self.labels, self.names, self.dtypes, strict=True))
        return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)

    def format_labels(self) -> list[str]:
        """Return the text of the label that selects each row."""
        if is_positional_index(self.index):
            labels = format_row_labels(self.index)
        else:
            levels = [self.index.get_level_values(i) for i in range(self.index.nlevels)]
            labels = [".".join(map(format_label, row)) for row in zip(*levels, strict=True)]
        # R appends .1, .2 ... to duplicate row names. Such a label selects no row in pandas.
        return labels if get_row_numbering() is None else _make_unique(labels)


def _make_unique(names: list[str]) -> list[str]:
    repeat_counts: dict[str, int] = {}
    for i, name in enumerate(names):
        repeat_count = repeat_counts[name] = repeat_counts.get(name, -1) + 1
        if repeat_count:
            names[i] = f"{name}.{repeat_count}"
    return names


def _to_numpy_labels(index: pd.Index) -> tuple[np.ndarray, str]:
    """Return a NumPy copy of `index`, and the pandas dtype to restore or "" if there is none."""
    if isinstance(index, pd.DatetimeIndex) and index.tz is not None and _is_named_zone(index.tz):
        return index.tz_convert(None).to_numpy(copy=True), f"zone:{index.tz}"
    if isinstance(index.dtype, pd.PeriodDtype):
        return index.astype(str).to_numpy(dtype=object), str(index.dtype)
    if getattr(index.dtype, "na_value", None) is pd.NA and index.hasnans:
        return index.to_numpy(dtype=object), str(index.dtype)
    return index.to_numpy(copy=True), ""


def _is_named_zone(zone: Any) -> bool:
    """Return whether pandas can parse `str(zone)`, which fails for dateutil's time zones."""
    return str(zone).startswith("UTC") or any(getattr(zone, k, None) for k in ("key", "zone"))


def _to_pandas_index(labels: np.ndarray, name: Any, dtype: str) -> pd.Index:
    if dtype.startswith("zone:"):
        return pd.DatetimeIndex(labels, name=name, tz="UTC").tz_convert(dtype.removeprefix("zone:"))
    return pd.Index(labels, name=name, dtype=dtype or None, tupleize_cols=False)


@dataclass(frozen=True, eq=False)
class OmittedRows(Serializable, kind="pyrstats.Omitted"):
    """The rows dropped because of an NA.

    `row_indices` index `candidate_rows`, the rows that `subset` selected.
    """

    action: str
    row_indices: np.ndarray
    candidate_rows: RowLabels

    renamed_fields: ClassVar = {1: {"positions": "row_indices", "among": "candidate_rows"}}

    @property
    def count(self) -> int:
        return len(self.row_indices)

    def __len__(self) -> int:
        return self.count

    @property
    def rows(self) -> RowLabels:
        return self.candidate_rows.take(self.row_indices)

    def restore_rows(self, values: np.ndarray) -> tuple[np.ndarray, RowLabels]:
        """Return the per-row `values` and their labels. na.exclude inserts NaN for omitted rows."""
        if not self.count:
            return values, self.candidate_rows
        complete_indices = np.delete(np.arange(self.candidate_rows.count), self.row_indices)
        if self.action != "na.exclude":
            return values, self.candidate_rows.take(complete_indices)
        padded = np.full((self.candidate_rows.count, *values.shape[1:]), np.nan)
        padded[complete_indices] = values
        return padded, self.candidate_rows
