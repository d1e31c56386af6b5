"""The recorded types of a fit's input columns, and the conversion of new data to them."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.levels import prepend_levels
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
    is_missing,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import as_categorical
from pyrstats.formula.functions.operators import as_times

type ColumnType = dict[str, Any]


def describe_column(value: Value) -> ColumnType:
    """Return the type of a column that is not a numeric vector, as plain data."""
    if isinstance(value, Factor) and not value.is_text:
        class_type = value.classes and ("integer" if type(value.classes[0]) is int else "other")
        return {
            "kind": "factor",
            "levels": value.levels,
            "ordered": value.ordered,
            "numbered": class_type,
        }
    if isinstance(value, Matrix):
        return {
            "kind": "matrix",
            "width": value.values.shape[1],
            "names": value.names,
            "has_integer_labels": value.has_integer_labels,
        }
    if isinstance(value, Times):
        return {"kind": "dates", "unit": value.unit}
    return {"kind": describe_type(value)}


def conform_column(name: str, value: Value, fitted_type: ColumnType | None) -> Value:
    """Convert the column `value` of new data to the type that it had in the fit."""
    kind = "numeric" if fitted_type is None else fitted_type["kind"]
    if kind == "numeric" and isinstance(value, np.ndarray):
        return value
    if fitted_type is not None and kind == "matrix" and isinstance(value, np.ndarray | Matrix):
        return _conform_matrix(name, value, fitted_type)
    if not isinstance(value, Matrix) and is_missing(value).all():
        value = _build_missing_column(kind, count_rows(value))
    if (
        fitted_type is not None
        and kind == "factor"
        and (isinstance(value, Factor) or fitted_type["numbered"])
    ):
        factor = as_categorical(value, integers=fitted_type["numbered"] == "integer")
        return prepend_levels(
            name, replace(factor, ordered=fitted_type["ordered"]), fitted_type["levels"]
        )
    if fitted_type is not None and kind == "dates" and isinstance(value, Times | Factor):
        return replace(as_times(value), unit=fitted_type["unit"])
    if kind == "text" and isinstance(value, Factor):
        return Factor(value.values, value.levels, is_text=True)
    if kind == describe_type(value):
        return value
    if kind == "numeric" and isinstance(value, Matrix) and value.values.shape[1] == 1:
        return value.values[:, 0]
    kind = f"a {kind}" if kind in ("factor", "matrix") else kind
    raise FormulaError(f"column {name!r} was {kind} in the fit, but is now {describe_type(value)}")


def _build_missing_column(kind: str, row_count: int) -> Value:
    if kind in ("factor", "text", "dates"):
        return Factor(np.full(row_count, -1), [], is_text=True)
    return Logical(np.full(row_count, np.nan)) if kind == "logical" else np.full(row_count, np.nan)


def _conform_matrix(name: str, value: np.ndarray | Matrix, fitted_type: ColumnType) -> Matrix:
    column_count, names = fitted_type["width"], fitted_type["names"]
    if isinstance(value, np.ndarray):
        value = Matrix(value[:, None] if column_count == 1 else value[None, :])
    values = value.values
    labels = ColumnLabels(names, column_count, fitted_type.get("has_integer_labels", False))
    try:
        indices = labels.find_indices(ColumnLabels.from_matrix(value), f"matrix {name!r}")
    except ValueError as error:
        raise FormulaError(str(error)) from None
    values = values if indices is None else values[:, indices]
    if values.shape[1] != column_count:
        raise FormulaError(
            f"matrix {name!r} has {values.shape[1]} columns, but {column_count} in the fit"
        )
    return replace(value, values=values, names=names)
