"""Public functions that return model matrices, model frames and factors as pandas objects."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol, cast, overload

import numpy as np
import pandas as pd

from pyrstats.formula.data.columns import as_value, is_foreign_frame, is_integer_typed, is_sparse
from pyrstats.formula.data.levels import relabel_levels, validate_distinct_levels
from pyrstats.formula.data.stored_contrasts import attach_contrast
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import Factor, Logical, Matrix, Times, Value, is_missing
from pyrstats.formula.design import encode_frame
from pyrstats.formula.frame import ModelFrame, build_frame, get_common_row_count
from pyrstats.formula.functions.arguments import as_categorical, as_strings
from pyrstats.formula.selection import NaAction, validate_na_action
from pyrstats.formula.syntax.tree import Name
from pyrstats.indexing import take_rows
from pyrstats.typing import (
    Contrasts,
    Environment,
    MatrixLike,
    RowValues,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import validate_bool


class SupportsModelMatrix(Protocol):
    """A fit that can return its model matrix."""

    def model_matrix(self) -> pd.DataFrame: ...


class SupportsModelFrame(Protocol):
    """A fit that can return its model frame."""

    def model_frame(self, data: TableLike | None = None) -> pd.DataFrame: ...


def model_matrix(
    formula: str | SupportsModelMatrix,
    data: TableLike | None = None,
    contrasts_arg: Contrasts | None = None,
    xlev: Mapping[str, Sequence[Any]] | None = None,
    *,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
    sparse: bool = False,
) -> pd.DataFrame:
    """Build the design matrix of a formula, like R's model.matrix.

    `model_matrix("Salary ~ .", Hitters).iloc[:, 1:]` is R's `model.matrix(...)[, -1]`.

    Parameters
    ----------
    formula : str or fitted model
        An R formula. An `lm` or `glm` fit, with no other argument, gives the matrix of that fit.
    data : DataFrame or mapping, optional
        A pandas, polars or Arrow table, or a mapping whose values may be matrices.
    contrasts_arg : mapping, optional
        For each named factor, "contr.treatment", "contr.sum", "contr.helmert", "contr.poly",
        "contr.SAS" or a matrix. The default is "contr.treatment", or "contr.poly" if ordered.
    xlev : mapping, optional
        The levels of each named factor. By default they come from `data`.
    subset : array-like or str, optional
        The rows to use: indices from 0, labels, a Boolean mask or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail", "na.pass"}, optional
        How to handle a row with an NA in any variable, including the response. By default it is
        dropped; "na.fail" raises and "na.pass" keeps it.
    env : mapping, optional
        Constants and functions that `formula` uses, by name.
    sparse : bool, default False
        Whether to return sparse columns. `.sparse.to_coo()` converts them to a SciPy matrix.

    Returns
    -------
    DataFrame
        R's columns, starting with `(Intercept)`, with the index of `data`.

    Examples
    --------
    >>> from pyrstats import datasets, model_matrix
    >>> model_matrix("Balance ~ Age + Region", datasets.load("Credit")).head(2)
       (Intercept)   Age  RegionSouth  RegionWest
    0          1.0  34.0          1.0         0.0
    1          1.0  82.0          0.0         1.0
    """
    if not isinstance(formula, str) and hasattr(type(formula), "model_matrix"):
        other_arguments = (data, contrasts_arg, xlev, subset, na_action, env)
        if sparse or any(argument is not None for argument in other_arguments):
            raise TypeError("model_matrix() of a fit takes no other argument")
        return formula.model_matrix()
    action = validate_na_action(na_action, "na.omit")
    frame = build_frame(
        cast(str, formula), data, subset=subset, na_action=action, env=env, xlev=xlev
    )
    return build_labeled_matrix(frame, contrasts_arg, validate_bool("sparse", sparse))


def build_labeled_matrix(
    frame: ModelFrame, contrasts: Contrasts | None, sparse: bool
) -> pd.DataFrame:
    """Return the model matrix of `frame`, with its intercept column and labels."""
    design, x = encode_frame(frame, frame.terms, contrasts, sparse, with_intercept=True)
    names = ["(Intercept)"] * design.intercept + design.column_names
    index = frame.selection.rows.index
    if not is_sparse(x):
        may_share_memory = not design.intercept and len(design.variables) == 1
        return pd.DataFrame(x, index, pd.Index(names, dtype=str), copy=may_share_memory)
    # In pandas 3.0, DataFrame.sparse.from_spmatrix() uses NaN as the fill value instead of zero.
    sparse_array: Any = pd.arrays.SparseArray
    columns = (sparse_array.from_spmatrix(x[:, j : j + 1]) for j in range(len(names)))
    return pd.DataFrame(dict(enumerate(columns)), index, copy=False).set_axis(names, axis=1)


@lru_cache(maxsize=64, typed=True)
def _get_categorical_dtype(ordered: bool, *categories: Any) -> pd.CategoricalDtype:
    """Cache the dtype, whose validation by pandas dominates the cost of a small frame."""
    return pd.CategoricalDtype(list(categories), ordered)


def _to_pandas_columns(label: str, value: Value) -> list[tuple[str, Any]]:
    if isinstance(value, Matrix):
        values = value.values.toarray() if is_sparse(value.values) else value.values
        names = [f"{label}.{suffix}" if suffix else label for suffix in value.get_suffixes()]
        return list(zip(names, values.T, strict=True))
    column: Any = value
    if isinstance(value, Factor) and value.is_text:
        column = value.get_labels()
    elif isinstance(value, Factor):
        dtype = _get_categorical_dtype(value.ordered, *(value.classes or value.levels))
        column = pd.Categorical.from_codes(value.values, dtype=dtype, validate=False)
        if value.contrast is not None:
            column = attach_contrast(column, value.contrast)
    elif isinstance(value, Logical):
        has_missing = np.isnan(value.values).any()
        column = pd.array(value.values, dtype="boolean") if has_missing else value.values == 1
    elif isinstance(value, Times):
        column = value.to_numpy()
        if value.zone is not None:
            column = pd.DatetimeIndex(column, tz="UTC").tz_convert(value.zone).array
    return [(label, column)]


def model_frame(
    formula: str | SupportsModelFrame,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    drop_unused_levels: bool = False,
    xlev: Mapping[str, Sequence[Any]] | None = None,
    *,
    weights: RowValues | None = None,
    offset: RowValues | None = None,
    env: Environment | None = None,
) -> pd.DataFrame:
    """Evaluate the variables of a formula on the rows that a model uses, like R's model.frame.

    Parameters
    ----------
    formula : str or fitted model
        An R formula. An `lm` or `glm` fit gives the frame of that fit; a saved one needs `data`.
    data : DataFrame or mapping, optional
        A pandas, polars or Arrow table, or a mapping whose values may be matrices.
    subset : array-like or str, optional
        The rows to use: indices from 0, labels, a Boolean mask or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail", "na.pass"}, optional
        How to handle a row with an NA in any variable, including the response. By default it is
        dropped; "na.fail" raises and "na.pass" keeps it.
    drop_unused_levels : bool, default False
        Whether to drop factor levels that do not occur in the selected rows.
    xlev : mapping, optional
        The levels of each named factor. By default they come from `data`.
    weights, offset : array-like or str, optional
        One value per row, a column name or an R expression.
    env : mapping, optional
        Constants and functions that `formula` uses, by name.

    Returns
    -------
    DataFrame
        The response first, then the other variables, then `(weights)` and `(offset)`. A matrix
        such as `poly(x, 2)` becomes the columns `poly(x, 2).1` and `poly(x, 2).2`.

    Examples
    --------
    >>> from pyrstats import datasets, model_frame
    >>> model_frame("Balance ~ I(Age^2) + Region", datasets.load("Credit")).head(2)
       Balance  I(Age^2) Region
    0    333.0    1156.0  South
    1    903.0    6724.0   West
    """
    if not isinstance(formula, str) and hasattr(type(formula), "model_frame"):
        other_arguments = (subset, na_action, xlev, weights, offset, env)
        if drop_unused_levels or any(argument is not None for argument in other_arguments):
            raise TypeError("model_frame() of a fit takes no argument but data")
        return formula.model_frame(data)
    frame = build_frame(
        cast(str, formula),
        data,
        weights=weights,
        offset=offset,
        subset=subset,
        na_action=validate_na_action(na_action, "na.omit"),
        env=env,
        drop_unused_levels=validate_bool("drop_unused_levels", drop_unused_levels),
        xlev=xlev,
    )
    pairs = []
    for label, node in zip(frame.terms.variables, frame.terms.nodes, strict=True):
        name = node.name if type(node) is Name else label
        pairs += _to_pandas_columns(name, frame.get_variable(label))
    for label, values in (("(weights)", frame.weights), ("(offset)", frame.offset)):
        if values is not None:
            pairs += _to_pandas_columns(label, as_value(frame.selection.take_rows(values), label))
    return _build_data_frame(pairs, frame.selection.rows.index)


def _build_data_frame(pairs: list[tuple[str, Any]], index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame({j: column for j, (_, column) in enumerate(pairs)}, index, copy=True)
    table.columns = pd.Index([label for label, _ in pairs], dtype=str)
    return table


@overload
def na_omit[Data: (pd.DataFrame, pd.Series)](data: Data) -> Data: ...
@overload
def na_omit(data: TableLike | MatrixLike) -> Any: ...
def na_omit(data: Any) -> Any:
    """Drop the rows that contain an NA, like R's na.omit.

    Parameters
    ----------
    data : DataFrame, mapping or array-like
        A table, a matrix or a vector.

    Returns
    -------
    DataFrame, mapping or array
        A copy of the complete rows of `data`. A list becomes a NumPy array.

    Examples
    --------
    >>> from pyrstats import datasets, na_omit
    >>> na_omit(datasets.load("Hitters")).shape
    (263, 20)
    """
    if isinstance(data, pd.DataFrame | pd.Series):
        missing_mask = data.isna().to_numpy()
        missing_rows = missing_mask if missing_mask.ndim == 1 else missing_mask.any(axis=1)
        return data.take(np.flatnonzero(~missing_rows))
    if not (isinstance(data, Mapping) or is_foreign_frame(data)):
        return take_rows(data, ~is_missing(as_value(data, "data")))
    table = Table(data)
    values = {name: table.get_column(name) for name in table.names}
    complete_mask = np.ones(get_common_row_count(values, table), dtype=bool)
    for value in values.values():
        complete_mask &= ~is_missing(value)
    return take_rows(data, np.flatnonzero(complete_mask))


def factor(
    values: VectorLike,
    levels: VectorLike | None = None,
    labels: VectorLike | None = None,
    ordered: bool | None = None,
) -> pd.Categorical:
    """Encode a vector as a factor, like R's factor.

    Parameters
    ----------
    values : array-like
        The values to encode.
    levels : array-like, optional
        The levels in order; other values become NA. The default is the distinct `values`, with
        numbers in increasing order and text in R's order (apple, Banana, cherry).
    labels : array-like or str, optional
        New names for the levels. Levels with the same label are merged.
    ordered : bool, optional
        Whether the levels are ordered, which selects polynomial contrasts. By default, true only
        if `values` is an ordered factor.

    Returns
    -------
    pandas.Categorical
        The factor, whose categories are strings.

    Examples
    --------
    >>> from pyrstats import factor
    >>> list(factor(["cherry", "apple", "Banana"]).categories)
    ['apple', 'Banana', 'cherry']
    """
    integers = levels is None and is_integer_typed(values)
    result = as_categorical(as_value(values, "values"), "values", integers)
    if levels is None:
        result = result.drop_unused_levels()
    else:
        level_labels = as_strings(as_value(levels, "levels"), "levels")
        result = result.recode_levels(validate_distinct_levels(level_labels))
    if labels is not None:
        result = relabel_levels(result, as_strings(as_value(labels, "labels"), "labels"))
    is_ordered = result.ordered if ordered is None else validate_bool("ordered", ordered)
    categories: pd.Index[Any] = pd.Index(result.levels)
    return pd.Categorical.from_codes(result.values, categories, is_ordered)
