"""R's `read.table`, `read.csv` and `read.csv2`."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import TextIO, TypedDict, Unpack

import numpy as np
import pandas as pd

from pyrstats.io import layout
from pyrstats.io.column_types import COLUMN_CLASSES, ColumnReader, make_names
from pyrstats.io.fields import Dialect, Records, split_records
from pyrstats.io.sources import ENCODING_HINT, TextSource, open_text
from pyrstats.validation import resolve_indices, validate_bool, validate_choice, validate_integer

_FIRST_CHUNK_SIZE = 2**17


class _Default(str):
    """The default of `sep` or `dec`, which the content of the file can override."""


_WHITE_SPACE, _COMMA, _SEMICOLON, _POINT = map(_Default, ("", ",", ";", "."))


class ReadOptions(TypedDict, total=False):
    """The keyword-only arguments of `read_table`."""

    row_names: int | str | None
    col_names: Sequence[str] | None
    na_strings: str | Sequence[str]
    colClasses: str | Mapping[str, str] | None
    nrows: int | None
    skip: int
    check_names: bool
    fill: bool
    strip_white: bool
    comment_char: str
    stringsAsFactors: bool
    fileEncoding: str
    text: str | None


def read_csv(
    file: TextSource | None = None,
    header: bool = True,
    sep: str = _COMMA,
    quote: str = '"',
    dec: str = _POINT,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    r"""Read a comma-separated file, with R's defaults, types and names.

    Parameters
    ----------
    file : str, path or file object, optional
        A path, a URL or an open file. Pass either `file` or `text`.
    header : bool, default True
        Whether the first line contains the column names.
    sep : str, default ","
        The field separator. If omitted, another separator is detected as in `read_table`.
    quote : str, default '"'
        The quoting characters.
    dec : {".", ","}, default "."
        The decimal mark.
    **options
        The other arguments of `read_table`, with the defaults `fill=True` and `comment_char=""`.

    Returns
    -------
    pandas.DataFrame
        The table.

    Examples
    --------
    >>> from pyrstats import read_csv
    >>> read_csv(text="y,dose mg\n1.5,2\n2.5,NA")
         y  dose.mg
    0  1.5      2.0
    1  2.5      NaN
    """
    options = {"comment_char": "", "fill": True, **options}
    return read_table(file, header, sep, quote, dec, **options)


def read_csv2(
    file: TextSource | None = None,
    header: bool = True,
    sep: str = _SEMICOLON,
    quote: str = '"',
    dec: str = _COMMA,
    **options: Unpack[ReadOptions],
) -> pd.DataFrame:
    r"""Read a semicolon-separated file with decimal commas, with R's types and names.

    Parameters
    ----------
    file : str, path or file object, optional
        A path, a URL or an open file. Pass either `file` or `text`.
    header : bool, default True
        Whether the first line contains the column names.
    sep : str, default ";"
        The field separator. If omitted, another separator is detected as in `read_table`.
    quote : str, default '"'
        The quoting characters.
    dec : {",", "."}, default ","
        The decimal mark.
    **options
        The other arguments of `read_table`, with the defaults `fill=True` and `comment_char=""`.

    Returns
    -------
    pandas.DataFrame
        The table.

    Examples
    --------
    >>> from pyrstats import read_csv2
    >>> read_csv2(text="y;x\n1,5;2\n2,5;3")
         y  x
    0  1.5  2
    1  2.5  3
    """
    return read_csv(file, header, sep, quote, dec, **options)


def read_table(
    file: TextSource | None = None,
    header: bool | None = None,
    sep: str = _WHITE_SPACE,
    quote: str = "\"'",
    dec: str = _POINT,
    *,
    row_names: int | str | None = None,
    col_names: Sequence[str] | None = None,
    na_strings: str | Sequence[str] = "NA",
    colClasses: str | Mapping[str, str] | None = None,
    nrows: int | None = None,
    skip: int = 0,
    check_names: bool = True,
    fill: bool = False,
    strip_white: bool = False,
    comment_char: str = "#",
    stringsAsFactors: bool = False,
    fileEncoding: str = "UTF-8",
    text: str | None = None,
) -> pd.DataFrame:
    r"""Read a delimited text table, with R's defaults, types and names.

    Empty rows are dropped. If the first line has one field fewer than the others, it is the header
    and the first column contains the row names.

    Parameters
    ----------
    file : str, path or file object, optional
        A path, a URL or an open file. Pass either `file` or `text`.
    header : bool, optional
        Whether the first line contains the column names. By default, only if it is one field short.
    sep : str, default ""
        The field separator; "" means any white space. If omitted, a file that only a comma,
        semicolon, tab or `|` splits evenly is read with that separator.
    quote : str, default both quotation marks
        The quoting characters; "" disables quoting.
    dec : {".", ","}, default "."
        The decimal mark.
    row_names : int or str, optional
        The name, or index from 0, of the column that contains the row names.
    col_names : sequence of str, optional
        The column names. The default is the header, or V1, V2 and so on.
    na_strings : str or sequence of str, default "NA"
        The fields that are missing values. Blank fields in numeric columns are also missing.
    colClasses : str or mapping, optional
        "character", "factor", "numeric" or "logical", or a mapping from column names to those.
        By default, the classes are inferred.
    nrows : int, optional
        The maximum number of rows to read.
    skip : int, default 0
        The number of leading lines to skip.
    check_names : bool, default True
        Whether to make the column names valid and unique, as R's `make.names` does.
    fill : bool, default False
        Whether to pad short lines with blank fields.
    strip_white : bool, default False
        Whether to strip white space around unquoted fields.
    comment_char : str, default "#"
        The character that starts a comment; "" disables comments.
    stringsAsFactors : bool, default False
        Whether text columns become factors.
    fileEncoding : str, default "UTF-8"
        The encoding of `file`.
    text : str, optional
        The table as a string, instead of `file`.

    Returns
    -------
    pandas.DataFrame
        The table.

    Examples
    --------
    >>> from pyrstats import read_table
    >>> read_table(text="y x\na 1.5 2\nb 2.5 3")
         y  x
    a  1.5  2
    b  2.5  3
    """
    header = None if header is None else validate_bool("header", header)
    dialect = Dialect(sep, quote, comment_char, validate_bool("strip_white", strip_white))
    _validate_dialect(dialect)
    missing_strings = [na_strings] if isinstance(na_strings, str) else list(na_strings)
    if not all(isinstance(value, str) for value in missing_strings):
        raise TypeError(f"na_strings must be a string or a list of strings; got {na_strings!r}")
    reader = ColumnReader(validate_choice("dec", dec, ".,"), missing_strings)
    row_limit = None if nrows is None else validate_integer("nrows", nrows, minimum=1)
    skip = validate_integer("skip", skip, minimum=0)
    with open_text(file, text, fileEncoding) as stream:
        records, separator = _read_records(stream, dialect, header, dec, skip, row_limit)
    table = layout.build_table(records, header, separator, validate_bool("fill", fill))
    if separator != sep and isinstance(dec, _Default):
        reader = ColumnReader(
            layout.detect_decimal_mark(table.fields, reader, separator), missing_strings
        )
    if colClasses is None:
        layout.check_layout(table, separator, reader)
    fields, index = table.fields, table.row_names
    raw_names = table.names or [f"V{column + 1}" for column in range(fields.shape[1])]
    if col_names is not None and len(col_names) != len(raw_names):
        raise ValueError(f"col_names has {len(col_names)} names for {len(raw_names)} columns")
    names = list(raw_names if col_names is None else col_names)
    names = make_names(names) if validate_bool("check_names", check_names) else names
    indices = list(range(len(names)))
    if row_names is not None:
        column = indices.pop(int(resolve_indices("row_names", row_names, len(names), names)[0]))
        if column == 1 and not raw_names[0] and not isinstance(row_names, str):
            raise ValueError("row_names=1 is the second column, as positions count from 0")
        index = fields[:, column]
    classes = _resolve_column_classes(colClasses, names)
    as_factor = validate_bool("stringsAsFactors", stringsAsFactors)
    columns = {i: reader.convert(names[i], fields[:, i], classes[i], as_factor) for i in indices}
    frame = pd.DataFrame(columns, index=_build_row_index(index, len(fields)))
    return frame.set_axis([names[i] for i in indices], axis=1)


def _validate_dialect(dialect: Dialect) -> None:
    for name, value in (("sep", dialect.separator), ("comment_char", dialect.comment_char)):
        if not isinstance(value, str) or not re.fullmatch(r"[\x01-\t\x0e-\x7f]?", value):
            raise ValueError(f'{name} must be one ASCII character or ""; got {value!r}')
    if not isinstance(dialect.quotes, str):
        raise TypeError(f'quote must be a string of characters, or ""; got {dialect.quotes!r}')


def _read_records(
    stream: TextIO,
    dialect: Dialect,
    header: bool | None,
    decimal_mark: str,
    skip: int,
    row_limit: int | None,
) -> tuple[Records, str]:
    """Return the records and their separator. With `row_limit`, read only a prefix of `stream`."""
    content = ""
    while True:
        chunk = stream.read(-1 if row_limit is None else max(_FIRST_CHUNK_SIZE, 3 * len(content)))
        content += chunk
        if "\0" in chunk:
            raise ValueError(f"the file has NUL characters; if it is text, {ENCODING_HINT}")
        *skipped_lines, text = content.removeprefix("\ufeff").split("\n", skip)
        text = text if len(skipped_lines) == skip else ""
        separator = dialect.separator
        if declaration := re.match(r"sep=([,;|\t])\1*(?=\n)", text):  # Excel's first line.
            text = text[declaration.end() :]
            separator = declaration[1] if isinstance(separator, _Default) else separator
        if isinstance(separator, _Default):
            separator = layout.detect_separator(text, dialect, header, decimal_mark)
        records = split_records(text, dataclasses.replace(dialect, separator=separator), skip + 1)
        if row_limit is None:
            return records, separator
        # The last record of a prefix can be incomplete, and so can a quoted string.
        is_sufficient = len(records.field_counts) > row_limit + 1
        is_short = np.diff(records.field_counts[:2]).tolist() == [1]
        records = records.take_first(row_limit + (is_short if header is None else header))
        if not chunk or (is_sufficient and records.unclosed_quote_line is None):
            return records, separator


def _resolve_column_classes(
    col_classes: str | Mapping[str, str] | None, names: list[str]
) -> list[str | None]:
    if col_classes is None or isinstance(col_classes, str):
        return [col_classes and validate_choice("colClasses", col_classes, COLUMN_CLASSES)] * len(
            names
        )
    if not isinstance(col_classes, Mapping):
        raise TypeError(
            f"colClasses must be a class or a mapping of names to them; got {col_classes!r}"
        )
    resolve_indices("colClasses", list(col_classes), len(names), names)
    return [
        validate_choice("colClasses", col_classes[name], COLUMN_CLASSES)
        if name in col_classes
        else None
        for name in names
    ]


def _build_row_index(labels: np.ndarray | None, row_count: int) -> pd.Index:
    if labels is None or labels.tolist() == [str(row + 1) for row in range(row_count)]:
        return pd.RangeIndex(row_count)
    index = pd.Index(labels.tolist())
    if index.has_duplicates:
        raise ValueError(
            f"the row name {index[index.duplicated()][0]!r} occurs twice. If that column is "
            f"not row names, check row_names=, sep= and the length of the header"
        )
    return index
