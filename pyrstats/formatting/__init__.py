"""R's printed output. Functions return strings without a trailing newline; only `rprint` prints."""

from pyrstats.formatting.frames import format_frame, format_row_labels
from pyrstats.formatting.layout import (
    format_matrix,
    format_sparse_matrix,
    format_table_lines,
    format_vector,
)
from pyrstats.formatting.numbers import format_number, format_numbers, r_round, signif, zapsmall
from pyrstats.formatting.rprint import format_value, rprint

__all__ = [
    "format_frame",
    "format_matrix",
    "format_number",
    "format_numbers",
    "format_row_labels",
    "format_sparse_matrix",
    "format_table_lines",
    "format_value",
    "format_vector",
    "r_round",
    "rprint",
    "signif",
    "zapsmall",
]
