"""Encoding of new rows with the design of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.columns import frame_to_matrix, is_sparse
from pyrstats.formula.data.levels import recode_to_known_levels
from pyrstats.formula.data.raw_table import has_column_names
from pyrstats.formula.data.rows import RowLabels
from pyrstats.formula.data.table import Table, is_table
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    count_rows,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.encoding import as_term_value, sum_offsets
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.evaluation import EvaluationState, Evaluator
from pyrstats.formula.finite import require_finite
from pyrstats.formula.frame import get_common_row_count
from pyrstats.formula.functions.arguments import as_categorical
from pyrstats.formula.matrices import as_contiguous, as_predictor_matrix
from pyrstats.formula.response import Response
from pyrstats.formula.row_dependence import (
    create_row_dependence_error,
    find_row_dependent_variables,
    hash_input_columns,
)
from pyrstats.formula.selection import is_all_finite
from pyrstats.formula.specification import DesignSpec
from pyrstats.formula.syntax.tree import Name
from pyrstats.validation import get_shared_index


@dataclass(frozen=True, eq=False)
class NewData:
    """Encoded rows for prediction, with none dropped.

    Rows in `missing_mask` contain an NA and must be predicted as NA. `offset` is the sum of the
    formula's offset() terms. `x` may share memory with the caller's array.
    """

    x: Any
    offset: np.ndarray | None
    rows: RowLabels
    missing_mask: np.ndarray
    response: Response | None = None

    @property
    def index(self) -> pd.Index:
        return self.rows.index


def _find_missing_rows(design: DesignSpec, x: Any, name: str, rows: RowLabels) -> np.ndarray:
    with np.errstate(all="ignore"):
        if is_all_finite(Matrix(x)):
            return np.zeros(x.shape[0], dtype=bool)
        require_finite(x, name, design.column_names, rows, allow_missing=True)
        return is_missing(Matrix(x))


def _select_columns(design: DesignSpec, newdata: Any, name: str) -> Any:
    """Return the values of `newdata`, in the order of the fit's columns if both have labels."""
    if is_table(newdata):
        if isinstance(newdata, pd.DataFrame):
            labels = ColumnLabels.from_index(newdata.columns)
        else:
            names = Table(newdata, name).names
            labels = ColumnLabels(names, len(names))
        if (selected_labels := design.column_labels.match_labels(labels, name)) is not None:
            return frame_to_matrix(newdata, name, selected_labels).values
    return as_predictor_matrix(newdata, name).values


def _convert_series_to_row(record: pd.Series) -> pd.DataFrame:
    """Convert `record`, such as `frame.iloc[0]`, to a frame with one row."""
    label = pd.Index([0 if record.name is None else record.name], tupleize_cols=False)
    return pd.DataFrame(record.to_numpy()[None, :], label, record.index)


def encode_matrix_rows(design: DesignSpec, newdata: Any, name: str) -> NewData:
    column_count = len(design.column_names)
    if isinstance(newdata, pd.Series) and column_count > 1:
        newdata = _convert_series_to_row(newdata)
    index = get_shared_index(newdata=newdata)
    x = _select_columns(design, newdata, name)
    if column_count > 1 and x.shape[1] == 1 and np.ndim(newdata) == 1:
        x = x.T
    if x.shape[1] != column_count:
        raise ValueError(f"{name} has {x.shape[1]} columns, but the model has {column_count}")
    x = as_contiguous(x)
    rows = RowLabels.from_index(index, x.shape[0])
    return NewData(x, None, rows, _find_missing_rows(design, x, name, rows))


def _is_model_matrix(design: DesignSpec, newdata: Any) -> bool:
    """Return whether `newdata` is already encoded, which R's glmnet and pls allow."""
    if isinstance(newdata, pd.DataFrame) and design.column_names:
        columns = newdata.columns
        # pandas' default labels are names if the formula's columns have integer labels too.
        uses_integer_labels = any(map(str.isdigit, design.data_columns))
        is_unlabeled = not has_column_names(newdata) and not uses_integer_labels
        is_encoded = is_unlabeled or all(c in columns for c in design.column_names)
        return is_encoded and not {*map(str, columns)}.issuperset(design.data_columns)
    if isinstance(newdata, np.ndarray):
        return not newdata.dtype.names
    return is_sparse(newdata) or isinstance(newdata, list | tuple)


def conform_to_design(design: DesignSpec, label: str, value: Value) -> Value:
    """Convert the variable `label` to the levels or column count that it has in `design`."""
    expects_vector = label not in design.xlevels and label not in design.matrix_columns
    if expects_vector and type(value) is np.ndarray:
        return value
    value = as_term_value(value)
    if label in design.xlevels:
        return recode_to_known_levels(label, as_categorical(value), design.xlevels[label])
    column_count = len(design.matrix_columns.get(label, [""]))
    actual_count = value.values.shape[1] if isinstance(value, Matrix) else 1
    if isinstance(value, Factor) and (value.values < 0).all() and column_count == 1:
        return np.full(len(value.values), np.nan)
    if isinstance(value, Factor) or actual_count != column_count:
        raise FormulaError(f"{label} had {column_count} numeric column(s) in the fit, but not now")
    if isinstance(value, Matrix) and is_sparse(value.values) and not design.sparse:
        return replace(value, values=value.values.toarray())
    return value


def _encode_response(design: DesignSpec, label: str, value: Value) -> Response:
    if design.response_levels is not None and not isinstance(value, Logical):
        value = recode_to_known_levels(label, as_categorical(value), design.response_levels)
    return Response.from_value(label, value)


def _as_table(design: DesignSpec, newdata: Any) -> Any:
    """Convert records, one row, or the formula's only column or matrix to a table."""
    if isinstance(newdata, list) and newdata and isinstance(newdata[0], Mapping):
        return pd.DataFrame(newdata)
    if isinstance(newdata, pd.Series):
        is_column = [newdata.name] == design.data_columns
        return newdata.to_frame() if is_column else _convert_series_to_row(newdata)
    if isinstance(newdata, pd.DataFrame) and len(design.data_columns) == 1:
        column_name = design.data_columns[0]
        names = design.inputs.get(column_name, {}).get("names")
        if names and column_name not in newdata and names[0] in map(str, newdata.columns):
            return {column_name: newdata}
    return newdata


def _broadcast_scalars(values: dict[str, Value]) -> dict[str, Value]:
    """Broadcast `values` of length 1 to the common length, as R's data.frame() does."""
    row_count = max(map(count_rows, values.values()), default=1)
    zero_indices = np.zeros(row_count, dtype=np.intp)
    return {
        k: take_value_rows(value, zero_indices) if count_rows(value) == 1 < row_count else value
        for k, value in values.items()
    }


def _evaluate_variables(
    design: DesignSpec, labels: list[str], evaluator: Evaluator
) -> dict[str, Value]:
    """Evaluate `labels` on new rows. A row-dependent variable is valid only on the fit's data."""
    digests, argument_name = design.row_dependent_digests, evaluator.table.name
    for label, digest in digests.items():
        if label in labels and hash_input_columns(design.get_node(label), evaluator) != digest:
            raise create_row_dependence_error(label, argument_name)
    with np.errstate(all="ignore"):
        values = {
            k: evaluator.evaluate_variable(design.get_node(k), design.get_expression(k))
            for k in labels
        }
        if evaluator.unverified_calls:
            # New rows can expose a dependence that the fitted rows did not, such as imputation.
            nodes = {label: design.get_node(label) for label in labels if label not in digests}
            for label in find_row_dependent_variables(nodes, values, evaluator):
                raise create_row_dependence_error(label, argument_name)
    return values


def encode_formula_rows(design: DesignSpec, newdata: Any, name: str, response: bool) -> NewData:
    newdata = _as_table(design, newdata)
    if not (response or design.offsets) and _is_model_matrix(design, newdata):
        return _read_model_matrix(design, newdata, name)
    if response and design.response is None:
        raise ValueError("the formula has no response")
    table = Table(newdata, name)
    evaluator = Evaluator(table, None, EvaluationState(design.inputs, design.states, design.env))
    labels = design.variables + design.offsets + [str(design.response)] * response
    values = _evaluate_variables(design, labels, evaluator)
    values = _broadcast_scalars(values) if table.row_count is None else values
    row_count = get_common_row_count(values, table)
    term_values = [conform_to_design(design, label, values[label]) for label in design.variables]
    x = design.build_matrix(term_values.__getitem__, row_count)
    rows = RowLabels.from_index(table.get_row_index(row_count), row_count)
    missing_mask = _find_missing_rows(design, x, name, rows)
    offset = sum_offsets({label: values[label] for label in design.offsets})
    if offset is not None:
        require_finite(offset, f"the offset of {name}", labeled=rows, allow_missing=True)
        missing_mask |= is_missing(offset)
    for value in term_values if design.sparse else ():
        missing_mask |= is_missing(value)
    new_response = _encode_response(design, labels[-1], values[labels[-1]]) if response else None
    return NewData(x, offset, rows, missing_mask, new_response)


def _read_model_matrix(design: DesignSpec, newdata: Any, name: str) -> NewData:
    is_labeled = isinstance(newdata, pd.DataFrame) and has_column_names(newdata)
    try:
        # Without column names, x cannot be distinguished from log(x).
        if not (is_labeled or all(type(design.get_node(v)) is Name for v in design.variables)):
            raise TypeError(f"{name} has no column names")
        return encode_matrix_rows(design, newdata, name)
    except (TypeError, ValueError) as error:
        expected = f"a data frame with the columns {format_items(design.data_columns)}"
        raise type(error)(f"{error}; the model has a formula, so pass {expected}") from None
