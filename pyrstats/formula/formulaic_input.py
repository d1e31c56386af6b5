"""formulaic's `ModelMatrix` as `x`, and its `ModelSpec` as the encoder of new rows.

Only formulaic evaluates the formula, and only one that the caller has already run. A saved fit
stores neither the spec, which consists of formulaic's classes, nor text from which to rebuild it.
"""

import sys
import threading
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy import formulaic
lazy from formulaic.errors import DataMismatchWarning, FormulaicError

from pyrstats.formula.data.columns import is_sparse
from pyrstats.formula.data.raw_table import has_column_names, is_default_index
from pyrstats.formula.data.table import Table, is_table
from pyrstats.formula.matrices import as_predictor_matrix

# Warning filters are global, and Dask predicts on several threads.
_WARNING_FILTER_LOCK = threading.Lock()


class Predictors(NamedTuple):
    """The columns of a `ModelMatrix` without its intercept. Only pandas output has row labels."""

    values: Any
    names: list[str]
    has_intercept: bool
    spec: Any


def is_formulaic(value: object) -> bool:
    """Return whether `value` is a `ModelMatrix` or a two-sided result, without importing them."""
    return "formulaic" in sys.modules and hasattr(type(value), "model_spec")


def is_two_sided(value: object) -> bool:
    return is_formulaic(value) and isinstance(value, formulaic.ModelMatrices)


def read_predictors(x: Any, name: str) -> Predictors:
    """Unwrap the `ModelMatrix` `x`, or the right side of a two-sided result."""
    x = _get_side(x, "rhs", name)
    values, spec = x.__wrapped__, x.model_spec
    names = list(spec.column_names)
    if (
        values.shape[1] != len(names)
        or list(values.columns if isinstance(values, pd.DataFrame) else names) != names
    ):
        raise ValueError(f"the columns of {name} no longer match its model_spec; build it again")
    constants = [j for term, js in spec.term_indices.items() if not term.degree for j in js]
    indices = [j for j in range(len(names)) if j not in constants]
    if isinstance(values, pd.DataFrame):
        values = values[[names[j] for j in indices]]
    else:
        values = as_predictor_matrix(values, name).values[:, indices]
    return Predictors(values, [names[j] for j in indices], bool(constants), spec)


def read_response(x: Any, y: Any, x_name: str, y_name: str) -> Any:
    """Return `y`, or the left side of a two-sided `x`. Indicator columns become a factor again."""
    if is_two_sided(x) and y is not None:
        raise TypeError(f"{x_name} has a left side, which is the response; pass no {y_name}")
    if not is_formulaic(y := x if is_two_sided(x) else y):
        return y
    y = _get_side(y, "lhs", y_name)
    values, spec = y.__wrapped__, y.model_spec
    matrix = as_predictor_matrix(values, y_name).values
    matrix = matrix.toarray() if is_sparse(matrix) else matrix
    if any(not term.degree for term in spec.terms):
        raise ValueError(f"{y_name} has an intercept column; use the lhs of a two-sided formula")
    response = matrix[:, 0] if matrix.shape[1] == 1 else matrix
    if spec.factor_contrasts:
        levels = next(iter(spec.factor_contrasts.values())).levels
        if len(spec.factors) > 1 or len(levels) != matrix.shape[1]:
            raise ValueError(f"{y_name} must be numeric columns or one factor, not {spec.formula}")
        codes = np.where(matrix.max(axis=1) == 1, matrix.argmax(axis=1), -1)
        response = pd.Categorical.from_codes(codes, levels)
    if not isinstance(values, pd.DataFrame):
        return response
    return values if response.ndim == 2 else pd.Series(response, values.index)


def _get_side(matrices: Any, side: str, name: str) -> Any:
    matrix = getattr(matrices, side, None) if is_two_sided(matrices) else matrices
    if not isinstance(matrix, formulaic.ModelMatrix) or matrix.model_spec is None:
        raise TypeError(f"{name} must come from a formulaic formula of one part, without |")
    return matrix


def omit_dropped_rows(argument: Any, x: Any) -> Any:
    """Remove from a pandas `argument` the rows that formulaic dropped from `x` for an NA.

    A default index is no evidence of the rows' origin, so the lengths must then agree.
    """
    if not (isinstance(argument, pd.Series | pd.DataFrame) and isinstance(x, pd.DataFrame)):
        return argument
    if len(argument) <= len(x) or is_default_index(x.index) or not argument.index.is_unique:
        return argument
    selected = argument[argument.index.isin(x.index)]
    return selected if selected.index.equals(x.index) else argument


def encode_predictors(spec: Any, column_names: list[str], newdata: Any, name: str) -> Any:
    """Return `newdata` as a matrix with `column_names`, encoding it with `spec` if it is raw."""
    if is_formulaic(newdata):
        values, names, *_ = read_predictors(newdata, name)
        if not isinstance(values, pd.DataFrame) and names != column_names:
            raise ValueError(f"{name} has the columns {names}, but the model has {column_names}")
        return values
    if isinstance(newdata, pd.Series) and not {*column_names} <= {newdata.name, *newdata.index}:
        is_column = spec is not None and spec.required_variables == {newdata.name}
        newdata = newdata.to_frame() if is_column else newdata.to_frame().T.infer_objects()
    if not is_table(newdata) or not has_column_names(newdata):
        return newdata
    if {*column_names} <= {*Table(newdata, name).names}:
        return newdata
    table = pd.DataFrame(newdata) if isinstance(newdata, Mapping) else newdata
    values = _encode_raw_rows(spec, table, name)
    return pd.DataFrame(values, table.index) if isinstance(table, pd.DataFrame) else values


def _encode_raw_rows(spec: Any, table: Any, name: str) -> np.ndarray:
    """Encode `table` with `spec`, without the intercept. A row with an NA becomes a row of NaN."""
    if spec is None:
        raise ValueError(
            f"{name} lacks the model's columns, and a saved fit has no formulaic spec to build "
            "them; save x.model_spec too, and pass its get_model_matrix(data)"
        )
    if isinstance(table, pd.DataFrame):
        # formulaic drops rows by label, and does not recognize Dask's string dtype as a factor.
        text_dtypes: dict[Any, Any] = dict.fromkeys(table.select_dtypes("string"), object)
        table = pd.DataFrame(table).reset_index(drop=True).astype(text_dtypes)
    spec = spec.update(materializer=None, output="numpy", na_action="drop")
    dropped_indices: set[int] = set()
    # formulaic only warns of a new level, and encodes it as the reference level.
    as_error = warnings.catch_warnings(action="error", category=DataMismatchWarning)
    try:
        with _WARNING_FILTER_LOCK, as_error:
            encoded = spec.get_model_matrix(table, drop_rows=dropped_indices)
    except DataMismatchWarning as error:
        raise ValueError(f"{name} has new levels. {str(error).partition('. They')[0]}") from None
    except FormulaicError as error:
        raise ValueError(
            f"formulaic cannot encode {name}: {error} If the formula uses your own functions or "
            "constants, pass x.model_spec.get_model_matrix(data, context=...)"
        ) from error
    values = read_predictors(encoded, name).values
    matrix = np.full((len(values) + len(dropped_indices), values.shape[1]), np.nan)
    matrix[np.delete(np.arange(len(matrix)), sorted(dropped_indices))] = values
    return matrix
