"""R's printed form of data frames and factors, and its labels for pandas axes."""

import numpy as np
import pandas as pd

from pyrstats.formatting.cells import escape_text, format_cells, measure_width
from pyrstats.formatting.layout import format_omission_note, format_table_lines, format_vector
from pyrstats.formatting.numbering import format_integer_labels, get_row_numbering
from pyrstats.runtime import settings


def is_positional_index(index: pd.Index) -> bool:
    """Return whether `index` is an unnamed integer index."""
    return index.name is None and index.dtype.kind in "iu"


def format_row_labels(index: pd.Index) -> list[str]:
    """Return the text of the label that selects each row."""
    if is_positional_index(index) and not index.hasnans:
        return format_integer_labels(index.tolist())
    return format_labels(index)


def format_unnamed_rows(index: pd.Index) -> list[str] | None:
    """Return the row labels of a matrix without row names in R, or None to print `[1,]`."""
    labels, numbering = format_row_labels(index), get_row_numbering()
    is_default_index = index.equals(pd.RangeIndex(len(index)))
    return None if numbering and numbering.uses_brackets and is_default_index else labels


def format_labels(index: pd.Index) -> list[str]:
    if isinstance(index, pd.MultiIndex):
        return [".".join(map(str, label)) for label in index]
    return [str(label) for label in index.tolist()]


def convert_to_array(column: pd.Series) -> np.ndarray:
    """Convert `column` to an array. Extension dtypes become `object`, which preserves integers."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    return column.to_numpy(dtype=object)


def format_column(column: pd.Series, digits: int | None = None) -> list[str]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = [*_format_levels(column.array), "<NA>"]
        return [levels[code] for code in column.array.codes]
    return format_cells(convert_to_array(column), digits)


def format_frame(frame: pd.DataFrame, *, digits: int | None = None) -> str:
    """Format `frame` as R prints a data frame."""
    row_count, column_count = frame.shape
    if column_count == 0:
        return f"data frame with 0 columns and {row_count} row{'' if row_count == 1 else 's'}"
    headers = format_labels(frame.columns)
    if row_count == 0:
        return f"{format_vector(headers, quote=False)}\n<0 rows> (or 0-length row.names)"
    if frame.size > settings.max_print:
        frame = frame.iloc[: max(settings.max_print // column_count, 1)]
    cells = [format_column(column, digits) for _, column in frame.items()]
    rows = list(map(escape_text, format_row_labels(frame.index)))
    lines = format_table_lines(cells, rows, list(map(escape_text, headers)))
    return "\n".join([*lines, *format_omission_note(row_count - len(frame), "row", "rows")])


def _format_levels(factor: pd.Categorical) -> list[str]:
    return [escape_text(label) for label in format_labels(factor.categories)]


def format_factor(factor: pd.Categorical, names: list[str] | None = None) -> str:
    """Format `factor` as R does: its values, then as many levels as fit on one line."""
    labels = np.array([*format_labels(factor.categories), "<NA>"], dtype=object)
    values = format_vector(labels[factor.codes], names, quote=False) if len(factor) else "factor()"
    levels, separator = _format_levels(factor), " < " if factor.ordered else " "
    max_width = settings.width - 15
    cumulative_widths = np.cumsum([measure_width(level) + len(separator) for level in levels])
    if len(levels) <= 1 or cumulative_widths[-1] <= max_width:
        return f"{values}\nLevels: {separator.join(levels)}"
    visible_count = max(int((cumulative_widths <= max_width).sum()), 1)
    last_level = levels[-1:] if visible_count > 1 else []
    visible_levels = [*levels[: max(visible_count - 1, 1)], "...", *last_level]
    return f"{values}\n{len(levels)} Levels: {separator.join(visible_levels)}"
