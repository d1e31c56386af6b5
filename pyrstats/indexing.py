"""R's matrix construction and row indexing: `matrix(v, nrow)`, `x[rows, ]` and `x[-rows, ]`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from pyrstats.typing import Selector, VectorLike
from pyrstats.validation import (
    fill_masked,
    get_shared_index,
    is_boolean_series,
    reject_dask,
    resolve_indices,
    validate_bool,
    validate_integer,
)


@overload
def matrix(
    data: VectorLike = ..., nrow: int | None = ..., ncol: int | None = ..., byrow: bool = ...
) -> np.ndarray: ...
@overload
def matrix(
    data: VectorLike = ...,
    nrow: int | None = ...,
    ncol: int | None = ...,
    byrow: bool = ...,
    dimnames: Sequence[Any] = ...,
) -> pd.DataFrame: ...
def matrix(
    data: Any = np.nan,
    nrow: int | None = None,
    ncol: int | None = None,
    byrow: bool = False,
    dimnames: Sequence[Any] | None = None,
) -> np.ndarray | pd.DataFrame:
    """Fill a matrix by column, as R does.

    Parameters
    ----------
    data : array-like, default NaN
        The values. They are repeated if their count divides the size of the matrix.
    nrow, ncol : int, optional
        The shape. An omitted dimension follows from `data`; the default is one column.
    byrow : bool, default False
        Fill by row instead.
    dimnames : tuple of (row_labels, column_labels), optional
        Labels for the axes; either may be None. Integer labels print unchanged.

    Returns
    -------
    ndarray or DataFrame
        A DataFrame if `dimnames` is given.

    Examples
    --------
    >>> from pyrstats import matrix
    >>> matrix(range(6), nrow=2)
    array([[0, 2, 4],
           [1, 3, 5]])
    """
    reject_dask("data", data)
    values = np.ravel(fill_masked(data), order="F")
    if values.size == 0:
        raise ValueError("data is empty, so it cannot fill a matrix")
    column_count = None if ncol is None else validate_integer("ncol", ncol, minimum=1)
    row_count = -(-values.size // (column_count or 1)) if nrow is None else nrow
    row_count = validate_integer("nrow", row_count, minimum=1)
    column_count = column_count or -(-values.size // row_count)
    repeats, remainder = divmod(row_count * column_count, values.size)
    if remainder:
        raise ValueError(
            f"data has {values.size} values, which do not fill {row_count} x {column_count}"
        )
    order: Literal["C", "F"] = "C" if validate_bool("byrow", byrow) else "F"
    filled = np.tile(values, repeats).reshape((row_count, column_count), order=order)
    if dimnames is None:
        return filled
    row_names, column_names = (
        None if names is None else pd.Index(names, name=axis_name)
        for names, axis_name in zip(dimnames, ("row", "column"), strict=True)
    )
    return pd.DataFrame(filled, index=row_names, columns=column_names)


def take_rows[Table](x: Table, rows: Selector) -> Table:
    """Select rows, as R's `x[rows, ]`.

    Parameters
    ----------
    x : array, table or mapping of those
        The data.
    rows : array-like
        Positions from 0, row labels, or a Boolean mask.

    Returns
    -------
    array, table or dict
        The selected rows, in the order of `rows`.

    Examples
    --------
    >>> from pyrstats import datasets, take_rows
    >>> take_rows(datasets.load("gasoline"), range(50))["NIR"].shape
    (50, 401)
    """
    return _take_indices(x, _resolve_rows(x, rows))


def drop_rows[Table](x: Table, rows: Selector) -> Table:
    """Exclude rows, as R's `x[-rows, ]`.

    Parameters
    ----------
    x : array, table or mapping of those
        The data.
    rows : array-like
        Positions from 0, row labels, or a Boolean mask. Unlike in R, an empty `rows` keeps all.

    Returns
    -------
    array, table or dict
        The remaining rows.

    Examples
    --------
    >>> from pyrstats import datasets, drop_rows
    >>> drop_rows(datasets.load("Credit"), range(100)).shape
    (300, 11)
    """
    keep_mask = np.ones(count_table_rows(x), dtype=bool)
    keep_mask[_resolve_rows(x, rows)] = False
    return _take_indices(x, np.flatnonzero(keep_mask))


def count_table_rows(x: Any, name: str = "x") -> int:
    """Return the row count of an array, a table, or a mapping of those."""
    reject_dask(name, x)
    if not isinstance(x, Mapping):
        return int(x.shape[0]) if hasattr(x, "shape") else len(x)
    counts = {key: count_table_rows(value, name) for key, value in x.items()}
    if len(set(counts.values())) != 1:
        raise ValueError(f"the values of {name} must have the same number of rows; got {counts}")
    return next(iter(counts.values()))


def _resolve_rows(x: Any, rows: Any) -> np.ndarray:
    named_tables = {f"x[{name!r}]": x[name] for name in x} if isinstance(x, Mapping) else {"x": x}
    labels = get_shared_index(**named_tables)
    if is_boolean_series(rows):
        get_shared_index(**named_tables, rows=rows)
    return resolve_indices("rows", rows, count_table_rows(x), labels)


def _take_indices(x: Any, rows: np.ndarray) -> Any:
    if isinstance(x, Mapping):
        return {name: _take_indices(value, rows) for name, value in x.items()}
    if isinstance(x, pd.Series | pd.DataFrame):
        return x.take(rows)
    if hasattr(x, "tocsr"):
        return x.tocsr()[rows].asformat(x.format)
    if type(x).__module__.startswith("pyarrow"):
        return x.take(rows)
    return (x if hasattr(x, "shape") else np.asarray(x))[rows]
