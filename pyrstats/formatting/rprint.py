"""`rprint`, and the selection of R's layout for a Python value."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting.cells import as_array
from pyrstats.formatting.frames import (
    convert_to_array,
    format_factor,
    format_frame,
    format_labels,
    format_row_labels,
    format_unnamed_rows,
    is_positional_index,
)
from pyrstats.formatting.layout import format_matrix, format_sparse_matrix, format_vector
from pyrstats.formatting.numbering import get_row_numbering
from pyrstats.runtime import options

type PrintStyle = str | Callable[[Any], str] | None


def rprint(x: object, digits: int | None = None) -> None:
    """Print a value as R's `print` does.

    Parameters
    ----------
    x : object
        A number, array, Series, DataFrame, list, dict or fit.
    digits : int, optional
        The number of significant digits. The default is the `digits` option, initially 7.

    Examples
    --------
    >>> from pyrstats import rprint
    >>> rprint(25.528213)
    [1] 25.52821
    >>> rprint([1.5, 2.25], digits=2)
    [1] 1.5 2.2
    """
    with options(digits=digits):
        text = format_value(x)
    print(text)


def format_value(x: Any, path: str = "") -> str:
    """Format `x` as R does. `path`, such as `$a$b`, is its location in an enclosing list."""
    if x is None:
        return "NULL"
    if isinstance(x, pd.Series | pd.DataFrame):
        return repr(x) if hasattr(type(x), "r_style") else format_styled(x, None)
    if isinstance(x, pd.Categorical):
        return format_factor(x)
    if isinstance(x, Mapping):
        return _format_list({f"{path}${_quote_list_name(name)}": x[name] for name in x})
    if isinstance(x, list | tuple) and not (x and all(map(pd.api.types.is_scalar, x))):
        return _format_list({f"{path}[[{i}]]": item for i, item in enumerate(x, 1)})
    if getattr(x, "dimnames", None) is not None:
        return repr(x)
    if hasattr(x, "toarray"):
        rows = [f"[{row + 1},]".rjust(len(str(x.shape[0])) + 3) for row in range(x.shape[0])]
        return format_sparse_matrix(x.toarray(), rows, None)
    is_array_like = np.isscalar(x) or isinstance(x, Sequence | np.ndarray | pd.Index)
    if not is_array_like or hasattr(x, "nobs"):  # A log-likelihood is a float with a custom format.
        return str(x)
    array = as_array(x)
    if array.ndim > 2:
        return _format_array(array)
    return format_matrix(array) if array.ndim == 2 else format_vector(array)


def format_styled(table: pd.Series | pd.DataFrame, style: PrintStyle) -> str:
    """Format `table` in a named `style`, or by calling `style` if it is a function.

    The names are "values", "vector", "matrix", "unnamed rows", "sparse" and "frame".
    """
    if callable(style):
        return style(table)
    if isinstance(table, pd.Series):
        return _format_series(table, style)
    if style in (None, "frame"):
        return format_frame(table)
    if isinstance(table.columns, pd.MultiIndex):
        return _format_slices(table, _format_matrix_rows(table, style))
    is_unnamed_in_r = get_row_numbering() is not None and is_positional_index(table.columns)
    columns = None if is_unnamed_in_r else format_labels(table.columns)
    if style == "sparse":
        return format_sparse_matrix(table.to_numpy(), format_row_labels(table.index), columns)
    return format_matrix(table.to_numpy(), _format_matrix_rows(table, style), columns)


def _format_matrix_rows(table: pd.Series | pd.DataFrame, style: str | None) -> list[str] | None:
    return (format_unnamed_rows if style == "unnamed rows" else format_row_labels)(table.index)


def _format_series(series: pd.Series, style: str | None) -> str:
    values = convert_to_array(series)
    if style in ("matrix", "unnamed rows", "sparse"):
        columns = None if series.name is None else [series.name]
        if style == "sparse":
            return format_sparse_matrix(values[:, None], format_row_labels(series.index), columns)
        return format_matrix(values[:, None], _format_matrix_rows(series, style), columns)
    is_unnamed = style is None and series.index.equals(pd.RangeIndex(len(series)))
    names = None if style == "values" or is_unnamed else format_row_labels(series.index)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return format_factor(series.array, names)
    return format_vector(values, names)


def _format_slices(table: pd.DataFrame, rows: list[str] | None) -> str:
    """Format MultiIndex columns as an array's last two axes, with one matrix per last label."""
    last_labels = table.columns.get_level_values(-1)
    sections = []
    for label in last_labels.unique():
        matrix = table.loc[:, last_labels == label]
        columns = format_labels(matrix.columns.droplevel(-1))
        sections.append(f", , {label}\n\n{format_matrix(matrix.to_numpy(), rows, columns)}\n")
    return "\n".join(sections)


def _format_array(array: np.ndarray) -> str:
    sections = []
    for reversed_indices in np.ndindex(array.shape[:1:-1]):
        indices = reversed_indices[::-1]
        heading = ", ".join(str(index + 1) for index in indices)
        sections.append(f", , {heading}\n\n{format_matrix(array[:, :, *indices])}\n")
    return "\n".join(sections)


def _quote_list_name(name: Any) -> str:
    text = str(name)
    return text if re.fullmatch(r"([^\W\d_]|\.(?!\d))[\w.]*", text) else f"`{text}`"


def _format_list(items: dict[str, Any]) -> str:
    if not items:
        return "list()"
    return "\n".join(f"{path}\n{format_value(item, path)}\n" for path, item in items.items())
