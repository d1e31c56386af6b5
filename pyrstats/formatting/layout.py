"""R's layout of vectors and matrices, wrapped at the line width."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pyrstats.formatting.cells import (
    as_array,
    escape_text,
    format_cells,
    is_text,
    measure_width,
    pad_text,
)
from pyrstats.formatting.numbers import format_numbers
from pyrstats.runtime import settings

_EMPTY_TYPES = {"b": "logical", "i": "integer", "u": "integer", "f": "numeric"}
_MAX_NAMED_SPARSE_COLUMNS = 9


def format_vector(
    values: Any,
    names: Sequence[Any] | None = None,
    *,
    digits: int | None = None,
    quote: bool = True,
    print_gap: int = 1,
) -> str:
    """Format a numeric, logical or character vector as R's `print` does."""
    array = as_array(values).ravel()
    if array.size == 0:
        r_type = _EMPTY_TYPES.get(array.dtype.kind, "character")
        return f"{r_type}(0)" if names is None else f"named {r_type}(0)"
    visible = array if array.size <= settings.max_print + 1 else array[: settings.max_print]
    cells = format_cells(visible, digits, quote)
    if names is None:
        lines = _format_indexed_lines(cells, print_gap, right=not is_text(visible))
    else:
        lines = _format_named_lines(cells, _escape_labels(names[: len(cells)]), print_gap)
    return "\n".join([*lines, *format_omission_note(array.size - visible.size, "entry", "entries")])


def format_omission_note(count: int, singular: str, plural: str) -> list[str]:
    """Return the lines of R's note that `count` items exceed `max.print`."""
    if count <= 0:
        return []
    noun = singular if count == 1 else plural
    return [f" [ reached 'max' / getOption(\"max.print\") -- omitted {count} {noun} ]"]


def _escape_labels(names: Sequence[Any]) -> list[str]:
    return [escape_text(str(name)) for name in names]


def _format_indexed_lines(cells: list[str], print_gap: int, right: bool) -> Iterator[str]:
    width, margin = max(map(measure_width, cells)), len(str(len(cells))) + 2
    cells_per_line = max((settings.width - margin) // (width + print_gap), 1)
    for start in range(0, len(cells), cells_per_line):
        padded = (pad_text(cell, width, right) for cell in cells[start : start + cells_per_line])
        yield (" " * print_gap).join([f"[{start + 1}]".rjust(margin), *padded])


def _format_named_lines(cells: list[str], names: list[str], print_gap: int) -> Iterator[str]:
    width = max(map(measure_width, cells + names))
    cells_per_line = max(settings.width // (width + print_gap), 1)
    for start in range(0, len(cells), cells_per_line):
        for row in (names, cells):
            line_cells = row[start : start + cells_per_line]
            yield "".join(pad_text(cell, width) + " " * print_gap for cell in line_cells)


def format_matrix(
    values: Any,
    rows: Sequence[Any] | None = None,
    columns: Sequence[Any] | None = None,
    *,
    digits: int | None = None,
    quote: bool = True,
    print_gap: int = 1,
    titles: tuple[str, str] | None = None,
) -> str:
    """Format a matrix as R's `print` does, with a separate number format per column.

    `quote` applies to text. `titles` are the names of the dimnames.
    """
    array = as_array(values)
    row_count, column_count = array.shape
    if row_count == column_count == 0:
        return "<0 x 0 matrix>"
    visible_count = min(row_count, max(settings.max_print // max(column_count, 1), 1))
    cells = [format_cells(column[:visible_count], digits, quote) for column in array.T]
    right = not is_text(array)
    margin = len(str(row_count + 1)) + 3
    corner = " " * margin if rows is None else ""
    if rows is None:
        rows = [f"[{row + 1},]".rjust(margin) for row in range(visible_count)]
    if columns is None:
        columns = [f"[,{j + 1}]" for j in range(column_count)]
    row_labels, headers = _escape_labels(rows[:visible_count]), _escape_labels(columns)
    lines = format_table_lines(cells, row_labels, headers, right, print_gap, titles, corner)
    return "\n".join([*lines, *format_omission_note(row_count - visible_count, "row", "rows")])


def format_table_lines(
    cells: Sequence[Sequence[str]],
    rows: Sequence[str],
    headers: Sequence[str],
    right: bool = True,
    print_gap: int = 1,
    titles: tuple[str, str] | None = None,
    corner: str = "",
) -> Iterator[str]:
    """Yield the lines for the column-major `cells`, wrapped into blocks at the line width."""
    if titles is not None:
        corner = titles[0]
        indent = max(measure_width(corner) - max(map(measure_width, rows), default=0), 2)
        rows = [" " * indent + row for row in rows]
    labels = [corner, *rows]
    margin = max(map(measure_width, labels))
    labels = [pad_text(label, margin, right=False) for label in labels]
    columns = [
        _align_column([header, *column], right, print_gap)
        for header, column in zip(headers, cells, strict=True)
    ]
    for block in _wrap_columns(columns, settings.width - margin):
        if titles is not None:
            yield " " * margin + titles[1]
        yield from map("".join, zip(labels, *block, strict=True))


def _align_column(column: list[str], right: bool, print_gap: int) -> list[str]:
    if "".join(column).isascii():
        width = max(map(len, column))
        if right:
            return [cell.rjust(width + print_gap) for cell in column]
    else:
        width = max(map(measure_width, column))
    return [" " * print_gap + pad_text(cell, width, right) for cell in column]


def _wrap_columns(columns: list[list[str]], max_width: int) -> Iterator[list[list[str]]]:
    block: list[list[str]] = []
    block_width = 0
    for column in columns:
        width = measure_width(column[0])
        if block and block_width + width >= max_width:
            yield block
            block, block_width = [], 0
        block.append(column)
        block_width += width
    yield block


def format_sparse_matrix(values: Any, rows: Sequence[Any], columns: Sequence[Any] | None) -> str:
    """Format an array or sparse matrix as R prints a dgCMatrix, with a dot for each zero."""
    row_count, column_count = values.shape
    visible_count = min(row_count, max(settings.max_print // max(column_count, 1), 1))
    lines = [f'{row_count} x {column_count} sparse Matrix of class "dgCMatrix"']
    if columns is None or column_count > _MAX_NAMED_SPARSE_COLUMNS:
        columns = [""] * column_count
    visible = values[:visible_count]
    visible = visible.toarray() if hasattr(visible, "toarray") else visible
    cells = [_format_sparse_column(column) for column in visible.T]
    lines += format_table_lines(
        cells, _escape_labels(rows[:visible_count]), _escape_labels(columns)
    )
    return "\n".join([*lines, *format_omission_note(row_count - visible_count, "row", "rows")])


def _format_sparse_column(column: np.ndarray) -> list[str]:
    """Format `column`, aligning the dot of each structural zero with the units digit."""
    cells = format_numbers(column)
    widest_cell = max(cells, key=lambda cell: ("." in cell, "e" in cell), default="")
    _, point, decimals = widest_cell.partition(".")
    # In scientific notation, R reserves the width of a decimal point even if there is none.
    dot = "." + " " * (len(point + decimals) or 5 * ("e" in widest_cell))
    return [cell if value != 0 else dot for cell, value in zip(cells, column, strict=True)]
