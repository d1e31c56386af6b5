"""The layout of a text table: its separator, decimal mark, header and row names."""

import dataclasses
import re
from dataclasses import dataclass

import numpy as np

from pyrstats.io.column_types import ColumnReader
from pyrstats.io.fields import Dialect, Records, split_records

_SEPARATOR_HINTS = {";": 'sep=";" or read_csv2', "\t": r'sep="\t"', ",": 'sep=","', "|": 'sep="|"'}
_TITLE_HINT = "if a title precedes the header, pass skip= the number of lines before the header"
_SAMPLE_CHARACTER_COUNT, _SAMPLE_RECORD_COUNT = 2**16, 50
_DECIMAL_COMMA_NUMBER = re.compile(r"\s*([-+]?\d*,?\d+([eE][-+]?\d+)?|NA)\s*")


@dataclass(frozen=True)
class Table:
    names: list[str] | None
    fields: np.ndarray
    row_names: np.ndarray | None = None


def detect_separator(text: str, dialect: Dialect, header: bool | None, decimal_mark: str) -> str:
    """Return the only separator that splits the first lines evenly, or `dialect.separator`."""
    default = dialect.separator
    first_line = re.search(rf"(?m)^[ \t]*[^\s{re.escape(dialect.comment_char)}].*", text)
    if first_line is None:
        return default
    candidates = [
        candidate
        for candidate in _SEPARATOR_HINTS
        if candidate != default and candidate in first_line[0]
    ]
    if not candidates:
        return default
    end = text.find("\n", first_line.end() + _SAMPLE_CHARACTER_COUNT)
    samples = {
        separator: split_records(
            text if end < 0 else text[:end], dataclasses.replace(dialect, separator=separator)
        ).take_first(_SAMPLE_RECORD_COUNT)
        for separator in (default, *candidates)
    }
    consistent = [separator for separator, records in samples.items() if _is_rectangular(records)]
    values = samples[default].fields[len(samples[default].header_fields) if header else 0 :]
    may_be_decimal = decimal_mark == "," or not header
    if "," in consistent and may_be_decimal and all(map(_DECIMAL_COMMA_NUMBER.fullmatch, values)):
        consistent.remove(",")
    if (
        not default
        and "" in consistent
        and header
        and any(s and f"{s} " in first_line[0] for s in consistent)
    ):
        consistent.remove("")  # The spaces only pad another separator.
    if default in consistent and (not header or not default or default + "\t" in first_line[0]):
        return default
    if len(consistent) > 1:
        raise ValueError(
            f"both {consistent[0]!r} and {consistent[1]!r} split every line evenly, starting with "
            f"{first_line[0][:60]!r}; pass the separator as sep="
        )
    return consistent[0] if consistent else default


def _is_rectangular(records: Records) -> bool:
    counts = set(records.field_counts.tolist())
    return len(counts) == 1 and counts != {1} and records.unclosed_quote_line is None


def detect_decimal_mark(fields: np.ndarray, reader: ColumnReader, separator: str) -> str:
    """Infer the decimal mark. Use it if `separator` was detected, so the default is no evidence."""
    marks, ambiguous_values = set(), []
    for column in fields.T:
        for mark in ".,":
            if mark in "".join(column.tolist()) and reader.parse_numbers(column, mark) is not None:
                grouped = re.compile(rf"\s*[-+]?[1-9]\d{{0,2}}\{mark}\d{{3}}\s*")
                if any(mark in field and not grouped.fullmatch(field) for field in column):
                    marks.add(mark)
                elif mark == "," or separator == ";":
                    ambiguous_values.append(next(field for field in column if mark in field))
    if ambiguous_values and not marks:
        raise ValueError(
            f"{ambiguous_values[0]!r} can be a decimal or have a thousands separator; pass the "
            f'decimal mark as dec="." or dec=","'
        )
    return "," if marks == {","} else "."


def build_table(records: Records, header: bool | None, separator: str, fill: bool) -> Table:
    """Arrange `records` as a matrix. A header that is one field short implies row names."""
    counts, names = records.field_counts, records.header_fields
    if not len(counts):
        raise ValueError("the file is empty, or has only empty rows, comments and skipped lines")
    if records.unclosed_quote_line is not None:
        raise ValueError(
            f"line {records.unclosed_quote_line} opens a quote that does not close at the end of "
            f'a field. Check sep=; if that quote is part of the value, pass quote=""'
        )
    is_longer = counts[1:] == len(names) + 1
    has_row_names = header is not False and 2 * int(is_longer.sum()) > len(is_longer)
    if has_row_names and separator and not any(records.fields[np.cumsum(counts)[1:] - 1]):
        has_row_names = False  # Each row merely ends with a separator.
    has_header = bool(header or has_row_names)
    column_count = int(counts[:5].max()) if fill and not has_header else len(names) + has_row_names
    fields = _arrange_fields(records, int(has_header), column_count, separator, fill)
    candidates = np.flatnonzero(fields[:, 0] == "")
    if len(empty_rows := candidates[(fields[candidates] == "").all(axis=1)]):
        fields = np.delete(fields, empty_rows, axis=0)
    if has_row_names:
        return Table(names, fields[:, 1:], fields[:, 0])
    if not has_header:
        return Table(None, fields)
    if not all(names):
        indices = [index for index, name in enumerate(names) if name or any(fields[:, index])]
        names, fields = [names[index] for index in indices], fields[:, indices]
    return Table(names, fields)


def _arrange_fields(
    records: Records, first_row: int, column_count: int, separator: str, fill: bool
) -> np.ndarray:
    """Pad short rows if `fill` is set, and drop empty fields beyond `column_count`."""
    counts = records.field_counts[first_row:]
    fields = records.fields[records.field_counts[:first_row].sum() :]
    if (counts == column_count).all():
        return fields.reshape(len(counts), column_count)
    rows = np.repeat(np.arange(len(counts)), counts)
    columns = np.arange(len(fields)) - (np.cumsum(counts) - counts)[rows]
    is_extra = columns >= column_count
    is_invalid = np.zeros(len(counts), bool) if fill else counts < column_count
    is_invalid[rows[is_extra][fields[is_extra] != ""]] = True
    if is_invalid.any():
        row = is_invalid.argmax()
        check_separator(records.header_fields, separator)
        hint = (
            "Write NA for a missing value, or pass fill=True if it is the last in its "
            'line. If a value contains #, pass comment_char=""'
            if counts[row] < column_count
            else "Check sep= and quote="
        )
        raise ValueError(
            f"line {records.line_numbers[first_row + row]} has {counts[row]} field(s), but "
            f"{column_count} are expected. {hint}; {_TITLE_HINT}"
        )
    matrix = np.full((len(counts), column_count), "", object)
    matrix[rows[~is_extra], columns[~is_extra]] = fields[~is_extra]
    return matrix


def check_separator(first_record: list[str], separator: str) -> None:
    for candidate, hint in _SEPARATOR_HINTS.items():
        if candidate != separator and len(first_record) == 1 and candidate in first_record[0]:
            raise ValueError(
                f"the first line is one field, {first_record[0][:60]!r}. If {candidate!r} "
                f"separates the fields, use {hint}; {_TITLE_HINT}"
            )


def check_layout(table: Table, separator: str, reader: ColumnReader) -> None:
    """Reject what R would silently read into the wrong columns."""
    names, fields = table.names, table.fields
    if not fields.size:
        return
    if names or not reader.is_numeric(fields[:, 0], either_mark=True):
        check_separator(names or list(fields[0]), separator)
    has_several_columns = fields.shape[1] > 1 or table.row_names is not None
    is_titled = names is not None and len(names) > 1 and not any(names[1:])
    indices = [index for index, field in enumerate(fields[0]) if field.strip()]
    first_is_text = has_several_columns and all(map(reader.is_word, fields[0, indices]))
    if is_titled or (first_is_text and any(reader.is_numeric(fields[1:, i]) for i in indices)):
        hint = "pass header=True" if names is None else f"{_TITLE_HINT}; delete a row of units"
        raise ValueError(
            f"the first row of data looks like a header, {list(fields[0, :4])}; {hint}. "
            f'To keep it as data, pass colClasses="character"'
        )
