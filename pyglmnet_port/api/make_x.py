"""`makeX` and `na_replace`."""

from collections.abc import Iterator
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd
lazy from scipy.sparse import csc_matrix

from pyglmnet_port.results.coded_matrix import CodedMatrix, TrainAndTest
from pyrstats.formula import RowLabels
from pyrstats.formula.blank_levels import reject_blank_levels
from pyrstats.formula.data.collation import sort_levels
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.columns import is_sparse
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
    get_array,
)
from pyrstats.formula.errors import format_items
from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.results import make_named_vector
from pyrstats.runtime import warn
from pyrstats.typing import MatrixLike, TableLike, VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, validate_bool


class _SparseColumn(NamedTuple):
    """The `values` at the indices `rows`, or in all rows for a slice. Other rows are 0."""

    rows: np.ndarray | slice
    values: np.ndarray


@overload
def makeX(
    train: TableLike, test: None = None, na_impute: bool = False, sparse: bool = False
) -> CodedMatrix: ...
@overload
def makeX(
    train: TableLike, test: TableLike, na_impute: bool = False, sparse: bool = False
) -> TrainAndTest: ...
def makeX(
    train: TableLike, test: TableLike | None = None, na_impute: bool = False, sparse: bool = False
) -> CodedMatrix | TrainAndTest:
    """Convert a data frame to a matrix with an indicator column for every factor level.

    Parameters
    ----------
    train : DataFrame or mapping
        The training rows.
    test : DataFrame or mapping, optional
        Test rows with the same columns. Both tables are encoded with the union of their levels.
    na_impute : bool, default False
        Replace NA by the column mean in `train`, which for a level is its relative frequency.
    sparse : bool, default False
        Store only the nonzero entries.

    Returns
    -------
    CodedMatrix or TrainAndTest
        The matrix, or with `test` the pair `x`, `xtest`.

    Examples
    --------
    >>> from pyglmnet_port import makeX
    >>> makeX({"size": [1.5, 2.0], "group": ["a", "b"]}).columns.tolist()
    ['size', 'groupa', 'groupb']
    """
    tables = [Table(train, "train"), *([] if test is None else [Table(test, "test")])]
    if not tables[0].names:
        raise ValueError("train has no columns")
    if unmatched := sorted(set(tables[0].names) ^ set(tables[-1].names)):
        raise ValueError(
            f"train and test must have the same columns; only one has {format_items(unmatched)}"
        )
    names: list[str] = []
    columns_by_table: list[list[_SparseColumn]] = [[] for _ in tables]
    for name in tables[0].names:
        values = [table.get_column(name) for table in tables]
        for table, value in zip(tables, values, strict=True):
            if isinstance(value, Factor):
                row_count = count_rows(value)
                rows = RowLabels.from_index(table.get_row_index(row_count), row_count)
                reject_blank_levels(name, value, rows)
        suffixes, values = _unify_encoding(name, values)
        names += [name + suffix for suffix in suffixes]
        for columns, value in zip(columns_by_table, values, strict=True):
            columns += _encode_columns(value)
    row_counts, means = list(map(_count_table_rows, tables)), None
    if validate_bool("na_impute", na_impute):
        means = _compute_means(columns_by_table[0], row_counts[0], names)
        columns_by_table = [
            list(map(_fill_missing, columns, means, strict=True)) for columns in columns_by_table
        ]
    build_result = _build_sparse_frame if validate_bool("sparse", sparse) else _build_dense_frame
    frames = [
        build_result(columns, row_count, names, get_shared_index(**table.indexed_inputs))
        for columns, row_count, table in zip(columns_by_table, row_counts, tables, strict=True)
    ]
    frames[0].means = None if means is None else make_named_vector(means, names)
    return frames[0] if test is None else TrainAndTest(*frames)


def _count_table_rows(table: Table) -> int:
    row_counts = {count_rows(table.get_column(name)) for name in table.names}
    if len(row_counts) > 1:
        raise ValueError(f"the columns of {table.name} differ in length: {sorted(row_counts)}")
    return row_counts.pop()


def _unify_encoding(name: str, values: list[Value]) -> tuple[list[str], list[Value]]:
    """Return the column-name suffixes of variable `name`, and `values` with shared levels."""
    first, last = values[0], values[-1]
    if isinstance(first, Factor) and isinstance(last, np.ndarray) and np.isnan(last).all():
        last = Factor(np.full(len(last), -1), first.levels)
    if isinstance(first, Factor) and isinstance(last, Factor):
        levels = list(dict.fromkeys(first.levels + last.levels))
        levels = sort_levels(levels) if first.is_text else levels
        if len(levels) == 1:
            warn(f"{name} has a single level, so the column {name}{levels[0]} is all 1")
        return levels, [factor.recode_levels(levels) for factor in (first, last)[: len(values)]]
    if isinstance(first, Factor) or isinstance(last, Factor):
        raise TypeError(
            f"{name!r} is {describe_type(first)} in train, but {describe_type(last)} in test"
        )
    if get_array(first).shape[1:] != get_array(last).shape[1:]:
        raise ValueError(f"{name!r} has different numbers of columns in train and test")
    if isinstance(first, Matrix):
        separator = "" if first.names else "."
        return [suffix and separator + suffix for suffix in first.get_suffixes()], values
    return ["TRUE" if isinstance(first, Logical) else ""], values


def _encode_columns(value: Value) -> Iterator[_SparseColumn]:
    if isinstance(value, Factor):
        order = value.values.argsort(kind="stable")
        ends = np.bincount(value.values + 1, minlength=len(value.levels) + 1).cumsum()
        missing, *rows_by_level = np.split(order, ends[:-1])
        for rows in rows_by_level:
            rows = np.sort(np.append(rows, missing)) if len(missing) else rows
            yield _SparseColumn(rows, np.where(value.values[rows] < 0, np.nan, 1.0))
    elif is_sparse(get_array(value)):
        matrix = get_array(value).tocsc()
        for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
            yield _SparseColumn(matrix.indices[start:end], matrix.data[start:end])
    else:
        numbers = value.to_numeric() if isinstance(value, Times) else get_array(value)
        for column in numbers.T if numbers.ndim == 2 else [numbers]:
            yield _SparseColumn(slice(None), column)


def _compute_means(columns: list[_SparseColumn], row_count: int, names: list[str]) -> np.ndarray:
    observed_values = (column.values[~np.isnan(column.values)] for column in columns)
    sums, stored_counts = (
        np.array([(values.sum(), len(values)) for values in observed_values]).reshape(-1, 2).T
    )
    observed_counts = row_count + stored_counts - [len(column.values) for column in columns]
    if not observed_counts.all():
        raise ValueError(f"column {names[observed_counts.argmin()]!r} is all NA, so it has no mean")
    return sums / observed_counts


def _fill_missing(column: _SparseColumn, value: float) -> _SparseColumn:
    return _SparseColumn(column.rows, np.where(np.isnan(column.values), value, column.values))


def _build_dense_matrix(columns: list[_SparseColumn], row_count: int) -> np.ndarray:
    matrix = np.zeros((row_count, len(columns)), order="F")
    for j, (rows, values) in enumerate(columns):
        matrix[:, j][rows] = values
    return matrix


def _build_sparse_matrix(columns: list[_SparseColumn], row_count: int) -> Any:

    all_rows = np.arange(row_count)
    rows = np.concatenate([all_rows[column.rows] for column in columns])
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    values = np.concatenate([column.values for column in columns])
    matrix = csc_matrix((values, rows, starts), shape=(row_count, len(columns)))
    matrix.eliminate_zeros()
    return matrix


def _build_dense_frame(
    columns: list[_SparseColumn], row_count: int, names: list[str], rows: Any
) -> CodedMatrix:
    return CodedMatrix(_build_dense_matrix(columns, row_count), rows, names, copy=False)


def _build_sparse_frame(
    columns: list[_SparseColumn], row_count: int, names: list[str], rows: Any
) -> CodedMatrix:
    from_spmatrix = pd.arrays.SparseArray.from_spmatrix  # type: ignore[attr-defined]
    arrays = (from_spmatrix(_build_sparse_matrix([column], row_count)) for column in columns)
    frame = CodedMatrix(dict(enumerate(arrays)), rows, copy=False)
    frame.columns = pd.Index(names)
    return frame


def na_replace(x: MatrixLike, m: VectorLike | None = None) -> Any:
    """Replace the missing values of a matrix, column by column.

    Parameters
    ----------
    x : array_like, DataFrame or sparse matrix
        The matrix, which is not modified.
    m : array_like, optional
        The replacement for each column. The default is the column means.

    Returns
    -------
    ndarray, DataFrame or sparse matrix
        A copy of `x`. A sparse matrix stays sparse, and a DataFrame keeps its labels.

    Examples
    --------
    >>> from pyglmnet_port import na_replace
    >>> na_replace([[1.0, 4.0], [float("nan"), 5.0], [3.0, 6.0]]).tolist()
    [[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]
    """
    matrix = as_predictor_matrix(x, "x")
    (row_count, column_count), columns = matrix.values.shape, list(_encode_columns(matrix))
    names = matrix.names or [f"V{j + 1}" for j in range(column_count)]
    m = ColumnLabels.from_matrix(matrix).align_values("m", m)
    means = (
        _compute_means(columns, row_count, names)
        if m is None
        else as_float_vector("m", m, column_count)
    )
    columns = list(map(_fill_missing, columns, means, strict=True))
    if isinstance(x, pd.DataFrame):
        build_result = _build_sparse_frame if is_sparse(matrix.values) else _build_dense_frame
        return build_result(columns, row_count, list(x.columns), x.index)
    return (_build_sparse_matrix if is_sparse(matrix.values) else _build_dense_matrix)(
        columns, row_count
    )
