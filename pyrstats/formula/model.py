"""Conversion of a formula or a matrix to the validated arrays that every model function uses."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.sparse import csc_matrix

from pyrstats.formula import formulaic_input
from pyrstats.formula.blank_levels import reject_blank_levels
from pyrstats.formula.data.columns import as_value, is_sparse
from pyrstats.formula.data.rows import OmittedRows, RowLabels
from pyrstats.formula.data.table import is_table
from pyrstats.formula.data.values import Factor, Value, count_rows
from pyrstats.formula.design import Design, encode_frame
from pyrstats.formula.encoding import sum_offsets
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.finite import require_finite
from pyrstats.formula.frame import ModelFrame, as_row_values, build_frame
from pyrstats.formula.matrices import as_contiguous, as_predictor_matrix
from pyrstats.formula.response import Response
from pyrstats.formula.selection import (
    NA_ACTIONS,
    NaAction,
    RowSelection,
    is_all_finite,
    is_mask,
    require_rows,
    select_rows,
    validate_na_action,
)
from pyrstats.formula.terms import Terms, model_terms
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    MatrixLike,
    RowValues,
    Selector,
    TableLike,
)
from pyrstats.validation import get_shared_index, validate_bool, validate_weights


@dataclass(frozen=True, eq=False)
class ModelData:
    """The validated input of a model, as returned by `model_data`.

    Attributes
    ----------
    x : ndarray or scipy.sparse.csc_matrix
        The contiguous float64 model matrix, without the intercept column. It may share memory with
        the caller's array: never modify it, and copy it before storing it in a fit.
    design : Design
        The specification of the columns of `x`.
    selection : RowSelection
        The input rows that are used.
    optional_response : Response or None
        The response. The `response` property raises instead of returning None.
    weights, offset : ndarray or None
        Finite copies. `offset` is the sum of the offset() terms and the argument.

    Examples
    --------
    >>> from pyrstats import datasets
    >>> from pyrstats.formula import model_data
    >>> model = model_data("Balance ~ Age + Region", datasets.load("Credit"))
    >>> model.x.shape
    (400, 3)
    """

    x: Any
    design: Design
    selection: RowSelection
    optional_response: Response | None
    weights: np.ndarray | None
    offset: np.ndarray | None
    x_name: str = "the model matrix"
    frame: ModelFrame | None = None
    contrasts: Contrasts | None = None

    @property
    def response(self) -> Response:
        if self.optional_response is None:
            raise ValueError("the model has no response")
        return self.optional_response

    @property
    def rows(self) -> RowLabels:
        return self.selection.rows

    @property
    def index(self) -> pd.Index:
        return self.selection.rows.index

    @property
    def omitted(self) -> OmittedRows:
        """The rows dropped because of an NA, not including those that `subset` excluded."""
        return self.selection.omitted

    @property
    def row_indices(self) -> np.ndarray | None:
        """The input index of each selected row, or None if all rows are selected in order."""
        return self.selection.row_indices

    @property
    def input_row_count(self) -> int:
        return self.selection.input_row_count

    def require_input_index(self, **arguments: Any) -> None:
        """Raise if a pandas argument with a value per input row has another index."""
        input_name = self.x_name if self.frame is None else "data"
        self.selection.require_input_index(input_name, **arguments)

    def require_finite(self) -> None:
        """Raise if `x` contains NA or Inf, naming the first such entry."""
        require_finite(self.x, self.x_name, self.design.column_names, self.rows)

    def replace_formula(self, formula: str) -> ModelData:
        """Return the data for `formula` on the same rows. Its variables must be in `frame`."""
        if self.frame is None:
            raise ValueError("the model was fitted to a matrix, so it has no formula to replace")
        terms = model_terms(formula)
        if unknown_labels := [label for label in terms.variables if label not in self.frame.values]:
            raise FormulaError(
                f"{format_items(unknown_labels)} not among the variables of the first formula"
            )
        return _build_from_frame(self.frame, terms, self.contrasts, self.design.sparse, True)

    def with_intercept(self) -> ModelData:
        """Return the data of a formula, with its factors coded as if it had an intercept."""
        assert self.frame is not None
        terms = replace(self.frame.terms, intercept=True)
        return _build_from_frame(self.frame, terms, self.contrasts, self.design.sparse, True)


def _validate_values(data: ModelData, check_finite: bool) -> ModelData:
    if (response := data.optional_response) is not None:
        name = response.name if data.frame is None else f"the response {response.name}"
        require_finite(response.values, name, labeled=data.rows)
    for name, values in (("weights", data.weights), ("offset", data.offset)):
        if values is not None:
            require_finite(values, name, labeled=data.rows)
    if data.weights is not None:
        validate_weights(data.weights, labeled=data.rows)
    if check_finite:
        data.require_finite()
    return data


def _copy_selected_rows(values: np.ndarray | None, selection: RowSelection) -> np.ndarray | None:
    return None if values is None else np.array(selection.take_rows(values))


def _build_from_frame(
    frame: ModelFrame, terms: Terms, contrasts: Contrasts | None, sparse: bool, check_finite: bool
) -> ModelData:
    design, x = encode_frame(frame, terms, contrasts, sparse)
    label = terms.response
    response = None if label is None else Response.from_value(label, frame.get_variable(label))
    if design.strata and response is not None:
        codes = [Response.from_value(k, frame.get_variable(k)).values for k in design.strata]
        response = response.stratify(design.combine_strata(codes))
    offsets = {label: frame.get_variable(label) for label in design.offsets}
    if frame.offset is not None:
        offsets["offset"] = frame.selection.take_rows(frame.offset)
    offset = sum_offsets(offsets)
    weights = _copy_selected_rows(frame.weights, frame.selection)
    data = ModelData(
        x, design, frame.selection, response, weights, offset, frame=frame, contrasts=contrasts
    )
    # Interactions can overflow; single variables were already scanned by build_frame.
    has_interactions = bool(design.terms) and len(design.terms[-1]) > 1
    are_variables_finite = frame.nonfinite_candidates.keys().isdisjoint(design.variables)
    return _validate_values(data, check_finite and (has_interactions or not are_variables_finite))


@functools.lru_cache(maxsize=1)
def _generate_column_names(column_count: int) -> tuple[str, ...]:
    return tuple(f"V{j + 1}" for j in range(column_count))


def _select_matrix_rows(
    arguments: dict[str, Any], values: dict[str, Value], subset: Any, action: str
) -> RowSelection:
    """Select rows. `arguments` are the caller's objects, x first; `values` are converted."""
    index = get_shared_index(**arguments, subset=subset if is_mask(subset) else None)
    row_count = count_rows(next(iter(values.values())))
    with np.errstate(all="ignore"):
        # For na.fail, a later check gives a more specific error and may skip the scan of x.
        candidates = {
            k: v for k, v in values.items() if action != "na.fail" and not is_all_finite(v)
        }
        selection = select_rows(row_count, index, subset, action, candidates)
    require_rows(selection, candidates)
    return selection


def _convert_arguments(arguments: dict[str, Any], sparse: bool) -> dict[str, Any]:
    """Convert x, y, weights and offset to values of equal length, omitting those that are None."""
    (x_name, x), (y_name, y), *row_arguments = arguments.items()
    matrix = as_predictor_matrix(x, x_name)
    row_count, column_count = matrix.values.shape
    if not column_count:
        raise ValueError(f"{x_name} has no columns")
    if sparse:
        matrix = replace(matrix, values=csc_matrix(matrix.values))
    values: dict[str, Any] = {x_name: matrix}
    if y is not None:
        values[y_name] = as_value(y, y_name)
        if (length := count_rows(values[y_name])) != row_count:
            raise ValueError(f"{y_name} has {length} values, but {x_name} has {row_count} rows")
    return values | {k: as_row_values(v, k, row_count) for k, v in row_arguments if v is not None}


def _build_from_matrix(
    arguments: dict[str, Any],
    subset: Any,
    action: str,
    sparse: bool,
    default_names: Callable[[int], Sequence[str]],
    drop_unused_levels: bool,
) -> ModelData:
    for name, item in {**arguments, "subset": subset}.items():
        if isinstance(item, str):
            raise TypeError(f"{name}={item!r} names a column, which needs a formula and data=")
    x_name, y_name, *_ = arguments
    values = _convert_arguments(arguments, sparse)
    selection = _select_matrix_rows(arguments, values, subset, action)
    matrix = selection.take_rows(values[x_name])
    y = selection.take_rows(values[y_name]) if y_name in values else None
    if isinstance(y, Factor):
        reject_blank_levels(y_name, y, selection.rows)
    if isinstance(y, Factor) and (y.is_text or drop_unused_levels):
        y = y.drop_unused_levels()
    columns = matrix.names or list(default_names(matrix.values.shape[1]))
    design = Design(
        column_names=columns,
        assign=np.arange(1, len(columns) + 1),
        term_labels=columns,
        has_column_names=matrix.names is not None,
        has_integer_labels=matrix.has_integer_labels,
        sparse=is_sparse(matrix.values),
    )
    response = None if y is None else Response.from_value(y_name, y)
    weights = _copy_selected_rows(values.get("weights"), selection)
    offset = _copy_selected_rows(values.get("offset"), selection)
    x = as_contiguous(matrix.values)
    return ModelData(x, design, selection, response, weights, offset, x_name)


def _build_from_formulaic(arguments: dict[str, Any], subset: Any, *options: Any) -> ModelData:
    """Call `_build_from_matrix` on the columns of a `ModelMatrix`, and keep its spec."""
    (x_name, x), *row_arguments = arguments.items()
    predictors = formulaic_input.read_predictors(x, x_name)
    omit_rows = functools.partial(formulaic_input.omit_dropped_rows, x=predictors.values)
    arguments = {x_name: predictors.values} | {k: omit_rows(v) for k, v in row_arguments}
    data = _build_from_matrix(arguments, omit_rows(subset) if is_mask(subset) else subset, *options)
    design = replace(
        data.design,
        column_names=predictors.names,
        term_labels=predictors.names,
        has_column_names=True,
        intercept=predictors.has_intercept,
        is_from_formulaic=True,
        model_spec=predictors.spec,
    )
    return replace(data, design=design)


def model_data(
    x: FormulaOrMatrix,
    y: MatrixLike | TableLike | None = None,
    *,
    data: TableLike | None = None,
    weights: RowValues | None = None,
    offset: RowValues | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    sparse: bool = False,
    xlev: Mapping[str, Sequence[Any]] | None = None,
    drop_unused_levels: bool = False,
    needs_response: bool = True,
    check_finite: bool = True,
    accept_sparse: bool = True,
    default_names: Callable[[int], Sequence[str]] = _generate_column_names,
    x_name: str = "x",
    y_name: str = "y",
) -> ModelData:
    """Convert a formula and its data, or a matrix and a response, to validated arrays.

    Parameters
    ----------
    x : str or array-like
        An R formula, or a matrix of predictors, which may be a result of formulaic.
    y : array-like or DataFrame, optional
        The response for a matrix, or the data for a formula.
    data : DataFrame or mapping, optional
        The columns that a formula uses.
    weights, offset : array-like or str, optional
        One value per row; with a formula, also a column name or an R expression.
    subset : array-like or str, optional
        The rows to use: indices from 0, labels, a Boolean mask or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        How to handle rows with an NA. The default is "na.omit" for a formula, else "na.fail".
    contrasts : mapping, optional
        The contrast name or matrix of each named factor.
    env : mapping, optional
        Constants and functions that the formula uses, by name.
    sparse : bool, default False
        Whether to build a SciPy CSC matrix.
    xlev : mapping, optional
        The levels of each named factor. By default they come from `data`.
    drop_unused_levels : bool, default False
        Whether to drop levels that do not occur in the selected rows, as R's lm and glm do.
    needs_response : bool, default True
        Whether a missing response is an error.
    check_finite : bool, default True
        Whether to scan `x` for NA and Inf. If false, call `require_finite` on a non-finite result.
    accept_sparse : bool, default True
        If false, a sparse matrix is an error.
    default_names : callable, optional
        Maps the column count of an unlabeled matrix to names. The default gives V1, V2 and so on.
    x_name, y_name : str, default "x" and "y"
        The argument names for error messages.

    Returns
    -------
    ModelData
        The model matrix, the response and the design.

    Examples
    --------
    >>> from pyrstats import datasets
    >>> from pyrstats.formula import model_data
    >>> model = model_data("Balance ~ Age + Region", datasets.load("Credit"))
    >>> model.design.column_names
    ['Age', 'RegionSouth', 'RegionWest']
    """
    sparse = validate_bool("sparse", sparse)
    if isinstance(x, str):
        if y is not None and (data is not None or not is_table(y)):
            raise TypeError(f"a formula names the response itself: pass data=, and no {y_name}")
        frame = build_frame(
            x,
            data if y is None else y,
            weights=weights,
            offset=offset,
            subset=subset,
            na_action=validate_na_action(na_action, "na.omit", NA_ACTIONS[:3]),
            env=env,
            drop_unused_levels=drop_unused_levels,
            xlev=xlev,
        )
        if needs_response and not frame.terms.has_response:
            raise FormulaError(f"the formula {x!r} needs a response on the left of the ~")
        require_rows(frame.selection, frame.nonfinite_candidates)
        result = _build_from_frame(frame, frame.terms, contrasts, sparse, check_finite)
    else:
        for name, item in {"data": data, "contrasts": contrasts, "env": env, "xlev": xlev}.items():
            if item is not None:
                raise TypeError(f"{name}= requires a formula, but {x_name} is not a formula")
        y = formulaic_input.read_response(x, y, x_name, y_name)
        if needs_response and y is None:
            raise TypeError(f"{y_name} is missing: pass a matrix and a response, or a formula")
        arguments = {x_name: x, y_name: y, "weights": weights, "offset": offset}
        action = validate_na_action(na_action, "na.fail", NA_ACTIONS[:3])
        build = _build_from_formulaic if formulaic_input.is_formulaic(x) else _build_from_matrix
        result = build(arguments, subset, action, sparse, default_names, drop_unused_levels)
        result = _validate_values(result, check_finite)
    if result.design.sparse and not accept_sparse:
        raise TypeError(f"{result.x_name} is sparse, which this model cannot use; call .toarray()")
    return result
