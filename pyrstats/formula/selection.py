"""Row selection: `subset` is applied first, then `na_action`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.data.columns import as_value, format_label
from pyrstats.formula.data.rows import OmittedRows, RowLabels
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Value,
    get_array,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.errors import format_items
from pyrstats.row_messages import describe_row
from pyrstats.validation import get_shared_index, is_boolean_series, resolve_indices

type NaAction = str | Callable[..., Any]
NA_ACTIONS = ("na.omit", "na.exclude", "na.fail", "na.pass")


def validate_na_action(action: Any, default: str, allowed: tuple[str, ...] = NA_ACTIONS) -> str:
    """Return R's name for `action`, which may be written as "na.omit", "omit" or the function."""
    if action is None:
        return default
    text = str(getattr(action, "__name__", action))
    name = "na." + text.removeprefix("na.").removeprefix("na_")
    if name not in allowed:
        raise ValueError(f"na_action must be one of {format_items(allowed)}, not {action!r}")
    return name


def is_all_finite(value: Value) -> bool:
    """Test `value` in one pass without a temporary. Overflow of the sum gives a false negative."""
    array = get_array(value)
    if isinstance(value, Factor):
        return not np.count_nonzero(array < 0)
    if array.dtype.kind != "f":
        return True
    total = np.add.reduce(array if isinstance(array, np.ndarray) else array.data, axis=None)
    return bool(total - total == 0)


@dataclass(frozen=True, eq=False)
class RowSelection:
    """The input rows that a model uses.

    `row_indices` are the selected rows in order, or None for all rows. `subset_indices` are the
    rows that `subset` selected, before NA removal. `input_index` is the index that the caller's
    pandas objects share, or None if there are none.
    """

    input_row_count: int
    row_indices: np.ndarray | None
    rows: RowLabels
    omitted: OmittedRows
    subset_indices: np.ndarray | None = None
    input_index: pd.Index | None = None

    def require_input_index(self, input_name: str, /, **arguments: Any) -> None:
        """Raise if a pandas argument with a value per input row has another index."""
        if self.input_index is not None and any(value is not None for value in arguments.values()):
            get_shared_index(**{input_name: pd.DataFrame(index=self.input_index)}, **arguments)

    def take_rows(self, value: Value) -> Any:
        return value if self.row_indices is None else take_value_rows(value, self.row_indices)


def is_mask(subset: Any) -> bool:
    return subset is not None and (
        is_boolean_series(subset) or pd.api.types.is_bool_dtype(getattr(subset, "dtype", object))
    )


def _resolve_subset(
    subset: Any, row_count: int, index: pd.Index | None
) -> tuple[np.ndarray | None, Logical | None]:
    """Return the indices that `subset` selects, and its mask if that has an NA.

    As in R, a row whose mask value is NA counts as missing.
    """
    if subset is None:
        return None, None
    if isinstance(subset, pd.Index) and not is_mask(subset):
        return resolve_indices("subset", subset, row_count, index), None
    value = None if isinstance(subset, slice | set) else as_value(subset, "subset")
    if isinstance(value, Logical):
        nullable_mask = None if is_all_finite(value) else value
        return resolve_indices("subset", value.values != 0, row_count), nullable_mask
    if isinstance(value, Factor):
        labels = None if index is None else [format_label(label) for label in index]
        return resolve_indices("subset", value.get_labels(), row_count, labels), None
    indices = resolve_indices("subset", subset if value is None else get_array(value), row_count)
    if len(indices) == row_count > 5 and indices.max() <= 1:
        raise ValueError("subset contains only the indices 0 and 1; a mask must be Boolean")
    return indices, None


def select_rows(
    row_count: int,
    index: pd.Index | None,
    subset: Any,
    action: str,
    nonfinite_candidates: Mapping[str, Value],
) -> RowSelection:
    """Apply `subset` and `action`. `nonfinite_candidates` are the variables that may have an NA."""
    subset_indices, nullable_mask = _resolve_subset(subset, row_count, index)
    rows = RowLabels.from_index(index, row_count).take(subset_indices)
    if nullable_mask is not None:
        nonfinite_candidates = {**nonfinite_candidates, "subset": nullable_mask}
    missing_mask = np.zeros(rows.count if nonfinite_candidates else 0, dtype=bool)
    for name, value in nonfinite_candidates.items() if action != "na.pass" else ():
        na_mask = is_missing(value) if subset_indices is None else is_missing(value)[subset_indices]
        if action == "na.fail" and na_mask.any():
            location = describe_row(na_mask.argmax(), rows)
            raise ValueError(f"{name} has missing values (NA), first at {location}")
        missing_mask |= na_mask
    omitted = OmittedRows(action, missing_mask.nonzero()[0], rows)
    if not omitted.count:
        return RowSelection(row_count, subset_indices, rows, omitted, subset_indices, index)
    complete_indices = np.flatnonzero(~missing_mask)
    indices = complete_indices if subset_indices is None else subset_indices[complete_indices]
    if subset_indices is not None and nullable_mask is not None:
        subset_indices = subset_indices[~is_missing(nullable_mask)[subset_indices]]
    return RowSelection(
        row_count, indices, rows.take(complete_indices), omitted, subset_indices, index
    )


def require_rows(selection: RowSelection, nonfinite_candidates: Mapping[str, Value]) -> None:
    if selection.rows.count:
        return
    if not selection.omitted.count:
        cause = "subset selects none" if selection.input_row_count else "the data is empty"
        raise ValueError(f"there are no rows to fit: {cause}")
    na_counts = {name: int(is_missing(value).sum()) for name, value in nonfinite_candidates.items()}
    name = max(na_counts, key=na_counts.__getitem__, default="subset")
    raise ValueError(f"there are no rows to fit: each has a missing value, most often in {name}")
