"""R's `readRDS` and `load`. The rdata library parses the file; this module converts the values.

rdata's converter does not support matrix columns, or the calls and functions inside a fit.
"""

import codecs
import contextlib
import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csc_matrix

from pyrstats.formula.data.stored_contrasts import attach_contrast
from pyrstats.formula.data.values import Matrix
from pyrstats.io import r_times
from pyrstats.io.r_values import NodeDecoder, prefix_errors
from pyrstats.results import RValue
from pyrstats.runtime import import_optional_dependency
lazy from pyrstats.io.rdata_internals import parse_stream

type FilePath = str | os.PathLike[str]

_COMPRESSION_MODULES = {b"\x1f\x8b": "gzip", b"BZ": "bz2", b"\xfd7": "lzma", b"(\xb5": "zstd"}
_HEADER = re.compile(rb"(?P<workspace>RD[XAB][23]\r?\n)?(?P<format>[XAB])\r?\n")
# The codecs for a session's locale where R reads a superset of what the locale declares.
_SUPERSET_ENCODINGS = {"ascii": "utf-8", "iso8859-1": "cp1252"}


def read_rds(file: FilePath, *, encoding: str | None = None) -> Any:
    r"""Read the object that R's `saveRDS` wrote.

    A data frame becomes a DataFrame, or a dict if it has a matrix column. Factors keep their levels
    and order, and rows their names; R's automatic 1..n become 0..n-1. A vector or matrix becomes
    a Series or DataFrame if it has names, and otherwise an array, or a scalar if of length one.
    A list becomes a dict if it has names. Functions and environments become None.
    Requires `pip install "pyrstats[rdata]"`.

    Parameters
    ----------
    file : str or path
        The .rds file.
    encoding : str, optional
        The encoding of strings without an encoding mark. The default is the encoding that the
        file records, or UTF-8 for a file of version 2.

    Returns
    -------
    object
        The converted object.

    Examples
    --------
    The file is the one that `saveRDS(1.5, "x.rds", ascii = TRUE, version = 2)` writes.

    >>> from pathlib import Path
    >>> from pyrstats import read_rds
    >>> _ = Path("x.rds").write_text("A\n2\n263427\n131840\n14\n1\n1.5\n")
    >>> read_rds("x.rds")
    1.5
    """
    value = parse_rds(file, encoding)
    with _report_errors(file):
        return to_python(value)


def read_rdata(file: FilePath, *, encoding: str | None = None) -> dict[str, Any]:
    r"""Read the objects that R's `save` wrote.

    Parameters
    ----------
    file : str or path
        The .RData or .rda file.
    encoding : str, optional
        The encoding of strings without an encoding mark, as in `read_rds`.

    Returns
    -------
    dict
        The objects by name, each converted as in `read_rds`.

    Examples
    --------
    The file is the one that `x <- 1.5; save(x, file = "x.rda", ascii = TRUE, version = 2)` writes.

    >>> from pathlib import Path
    >>> from pyrstats import read_rdata
    >>> content = "RDA2 A 2 263427 131840 1026 1 262153 1 x 14 1 1.5 254 "
    >>> _ = Path("x.rda").write_text(content.replace(" ", "\n"))
    >>> read_rdata("x.rda")
    {'x': 1.5}
    """
    root, decoder = _parse_file(file, encoding, expect_workspace=True)
    with _report_errors(file):
        values = decoder.decode_tags(root, "object")
        return {name: to_python(value, f"object {name!r}") for name, value in values.items()}


def parse_rds(file: FilePath, encoding: str | None = None) -> RValue:
    root, decoder = _parse_file(file, encoding, expect_workspace=False)
    with _report_errors(file):
        return decoder.decode_value(root)


@contextlib.contextmanager
def _report_errors(file: FilePath) -> Iterator[None]:
    with prefix_errors(str(file)):
        try:
            yield
        except RecursionError:
            raise ValueError(
                "its lists or environments are nested deeper than sys.getrecursionlimit() allows"
            ) from None


def _parse_file(
    file: FilePath, encoding: str | None, expect_workspace: bool
) -> tuple[Any, NodeDecoder]:
    import_optional_dependency("rdata", "rdata")
    content = Path(file).expanduser().read_bytes()
    with _report_errors(file):
        try:
            if module := _COMPRESSION_MODULES.get(content[:2]):
                content = importlib.import_module(f"compression.{module}").decompress(content)
            if not (header := _HEADER.match(content)):
                raise ValueError(f"it starts with {content[:20]!r}")
            parsed = parse_stream(header["format"], memoryview(content)[header.end() :])
        except RecursionError, MemoryError, ImportError:
            raise
        except Exception as error:  # A damaged file fails in the parser in many ways.
            raise ValueError(
                f"not a complete .rds or .RData file ({type(error).__name__}: {error})"
            ) from error
    if header["workspace"] and not expect_workspace:
        raise ValueError(f"{file} was written by save(), not saveRDS(); read it with read_rdata")
    if expect_workspace and not header["workspace"]:
        raise ValueError(f"{file} contains one object without a name; read it with read_rds")
    return parsed.object, NodeDecoder(_resolve_encoding(encoding, parsed.extra.encoding))


def _resolve_encoding(encoding: str | None, file_encoding: str | None) -> str:
    name = encoding or file_encoding or "utf-8"
    try:
        codec = codecs.lookup(name).name
    except LookupError:
        raise ValueError(
            f'the encoding {name!r} is unknown; pass a Python codec, such as encoding="cp1252"'
        ) from None
    return _SUPERSET_ENCODINGS.get(codec, codec)


def to_python(value: RValue, location: str = "the object") -> Any:
    """Convert `value` to pandas and NumPy types. `location` names it in warnings and errors."""
    if "data.frame" in value.classes:
        return _convert_frame(value, location)
    if "dgCMatrix" in value.classes:
        return _convert_sparse(value)
    if "POSIXlt" in value.classes:
        return r_times.convert_posixlt(value, location)
    if isinstance(value.data, np.ndarray):
        convert = _convert_array if "dim" in value.attributes else _convert_vector
        return convert(value, location)
    if isinstance(value.data, list):
        names = value.get_attribute("names")
        keys = _make_unique_keys(names or [None] * len(value.data))
        items = {
            key: to_python(item, _extend_location(location, "element", key))
            for key, item in zip(keys, value.data, strict=True)
        }
        return items if names else list(items.values())
    slots = {name: to_python(slot, location) for name, slot in value.attributes.items()}
    return slots or value.data


def _extend_location(location: str, noun: str, key: str | int) -> str:
    return f"{noun} {key!r}" if location == "the object" else f"{location}: {noun} {key!r}"


def _make_unique_keys(names: list[Any]) -> list[Any]:
    """Replace each empty or repeated name by its index."""
    keys: dict[Any, None] = {}
    for index, name in enumerate(names):
        keys[name if name and name not in keys else index] = None
    return list(keys)


def _convert_factor(value: RValue, location: str) -> pd.Categorical:
    # pandas has no missing level, so R's addNA() level takes the name that R prints.
    levels = ["<NA>" if level is None else level for level in value.get_attribute("levels")]
    codes = np.ma.filled(value.data, 0) - 1
    with prefix_errors(f"{location} is a factor that pandas cannot represent"):
        column = pd.Categorical.from_codes(codes, pd.Index(levels), "ordered" in value.classes)
    if "contrasts" not in value.attributes:
        return column
    return attach_contrast(column, _convert_contrast(value.attributes["contrasts"]))


def _convert_contrast(value: RValue) -> str | Matrix:
    """Convert a factor's `contrasts` attribute: a function name, or a dense or sparse matrix."""
    if "dim" not in value.attributes and "Dim" not in value.attributes:
        return str(value.data[0])
    converted = to_python(value)
    dense = converted.toarray() if hasattr(converted, "toarray") else converted
    dimnames = value.get_attribute("dimnames") or value.get_attribute("Dimnames")
    names = dimnames[1].data if dimnames else None
    return Matrix(np.asarray(dense, dtype=np.float64), None if names is None else list(names))


def _convert_elements(value: RValue, location: str) -> Any:
    data, classes = value.data, value.classes
    if "factor" in classes:
        return _convert_factor(value, location)
    if "integer64" in classes:
        data = np.ma.masked_equal(data.view(np.int64), np.iinfo(np.int64).min)
        if np.ma.is_masked(data) and (abs(data.compressed()) > 2**53).any():
            return pd.arrays.IntegerArray(data.data, np.ma.getmaskarray(data))  # A float rounds.
    is_time = "Date" in classes or "POSIXct" in classes
    if np.ma.is_masked(data) and data.dtype == bool and not is_time:
        return pd.arrays.BooleanArray(data.data, data.mask)
    if np.ma.is_masked(data):
        data = data.astype(float).filled(np.nan)
    data = np.array(data, float if is_time else np.int64 if data.dtype.kind == "i" else None)
    if data.dtype.kind in "fc":
        real_view = data.view(float)
        real_view[np.isnan(real_view)] = np.nan  # R's NA is a signalling NaN, on which NumPy warns.
    if "Date" in classes:
        return r_times.convert_seconds(data.clip(-1e9, 1e9) * r_times.SECONDS_PER_DAY, location)
    if "POSIXct" in classes:
        return r_times.convert_posixct(data, value, location)
    return data


def _convert_vector(value: RValue, location: str) -> Any:
    elements, names = _convert_elements(value, location), value.get_attribute("names")
    if names:
        return pd.Series(elements, names)
    return elements.item() if isinstance(elements, np.ndarray) and len(elements) == 1 else elements


def _convert_array(value: RValue, location: str) -> Any:
    elements, shape = _convert_elements(value, location), value.get_attribute("dim")
    if isinstance(elements, pd.arrays.BooleanArray):
        elements = elements.to_numpy(float, na_value=np.nan)
    elif isinstance(elements, pd.arrays.IntegerArray):
        elements = elements.to_numpy(object)
    array = np.asarray(elements).reshape(shape, order="F")
    names = [axis.data for axis in value.get_attribute("dimnames")]
    if all(axis is None for axis in names) or array.ndim > 3:
        return array
    if array.ndim == 1:
        return pd.Series(array, names[0])
    if array.ndim == 2:
        return pd.DataFrame(array, *names)
    axes = [range(n) if axis is None else axis for axis, n in zip(names, shape, strict=True)]
    columns = pd.MultiIndex.from_product(axes[1:])
    return pd.DataFrame(array.reshape(shape[0], len(columns)), names[0], columns)


def _convert_sparse(value: RValue) -> Any:
    entries, rows, starts = (value.attributes[slot].data for slot in "xip")
    matrix = csc_matrix((entries, rows, starts), shape=value.get_attribute("Dim"))
    names = [axis.data for axis in value.get_attribute("Dimnames")]
    if all(axis is None for axis in names):
        return matrix
    accessor: Any = pd.DataFrame.sparse
    frame = accessor.from_spmatrix(matrix, *names)
    if frame.shape[1] and frame.dtypes.iloc[0].fill_value != 0:  # pandas 3 fills with NaN.
        frame = frame.fillna(0.0).astype(pd.SparseDtype(float, 0.0))
    return frame


def _convert_row_names(value: RValue) -> pd.Index:
    names = value.get_attribute("row.names")
    if len(names) == 2 and names[0] is None:  # R's short form of 1..n is c(NA, -n).
        return pd.RangeIndex(abs(int(names[1])))
    labels = [str(name) for name in names]
    is_automatic = labels == [str(row + 1) for row in range(len(labels))]
    return pd.RangeIndex(len(labels)) if is_automatic else pd.Index(labels)


def _convert_frame(value: RValue, location: str) -> Any:
    index, names = _convert_row_names(value), value.get_attribute("names")
    keys = _make_unique_keys(names or [None] * len(value.data))
    columns = [
        _convert_column(column, index, _extend_location(location, "column", key))
        for key, column in zip(keys, value.data, strict=True)
    ]
    if not all(isinstance(column, pd.Series) for column in columns):
        return dict(zip(keys, columns, strict=True))
    frame = pd.DataFrame(dict(enumerate(columns)), index)
    return frame.set_axis(names or range(len(columns)), axis=1)


def _convert_column(value: RValue, index: pd.Index, location: str) -> Any:
    dtype: Any = None
    if isinstance(value.data, np.ndarray) and len(value.get_attribute("dim")) < 2:
        elements = _convert_elements(value, location)
        if value.data.dtype == object and not any(value.data):  # Nothing to infer text from.
            dtype = "str"
    elif "POSIXlt" in value.classes:
        elements = r_times.convert_posixlt(value, location)
    elif isinstance(value.data, list) and "data.frame" not in value.classes:
        items = to_python(value, location)
        elements, dtype = list(items.values() if isinstance(items, dict) else items), object
    else:
        converted = to_python(value, location)
        is_table = not isinstance(converted, dict) and np.ndim(converted) == 2
        if is_table and not isinstance(converted, np.ndarray | pd.DataFrame):
            converted = converted.toarray()
        return pd.DataFrame(converted).set_axis(index) if is_table else converted
    if len(elements) != len(index):
        raise ValueError(f"{location} has {len(elements)} elements for {len(index)} rows")
    return pd.Series(elements, index, dtype)
