"""`msc` and `stdize`, as functions and as formula terms. Both store their fitted state."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pypls.solver.batches import make_slices
from pyrstats.formatting import format_matrix, format_vector
from pyrstats.formatting.frames import format_unnamed_rows
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.values import Logical, Matrix
from pyrstats.formula.functions.arguments import as_numbers
from pyrstats.formula.functions.registry import register_builtin
from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.results import make_named_vector
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.row_messages import describe_row
from pyrstats.runtime import cost_model, limit_blas, parallel_map
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import as_float_vector, check_finite

type State = dict[str, Any]

_BLOCK_ENTRIES = 65_536


@register_saved_table("pypls.Preprocessed")
class Preprocessed(pd.DataFrame):
    """A DataFrame from `msc` or `stdize`, whose `predict` transforms new rows in the same way.

    Attributes
    ----------
    reference : Series or None
        The reference spectrum of `msc`.
    center, scale : Series or None
        The column centers and divisors of `stdize`.

    Examples
    --------
    >>> from pypls import stdize
    >>> stdize([[1.0], [3.0]]).center.tolist()
    [2.0]
    """

    _metadata = ["state"]  # noqa: RUF012
    state: State

    def predict(self, newdata: MatrixLike) -> Preprocessed:
        """Transform `newdata` with the reference, or the center and scale, of the training rows.

        Parameters
        ----------
        newdata : matrix
            New rows with the training columns.

        Returns
        -------
        Preprocessed
            The transformed rows.

        Examples
        --------
        >>> from pypls import stdize
        >>> stdize([[1.0], [2.0], [3.0]]).predict([[5.0]]).to_numpy().tolist()
        [[3.0]]
        """
        names, state = self.state["names"], self.state
        rows: Any = newdata
        if np.ndim(rows) == 1 and state["width"] > 1:
            rows = rows.to_frame().T if isinstance(rows, pd.Series) else [list(rows)]
        matrix = _validate_matrix(rows, "newdata")
        labels = ColumnLabels(names, state["width"], state.get("has_integer_labels", False))
        indices = labels.find_indices(ColumnLabels.from_matrix(matrix), "newdata")
        if indices is not None:
            matrix = Matrix(matrix.values[:, indices], names)
        if matrix.values.shape[1] != state["width"]:
            raise ValueError(f"newdata has {matrix.values.shape[1]} columns, not {state['width']}")
        transform = _correct_scatter if "reference" in state else _standardize_columns
        return _apply_transform(transform, matrix, rows, state)

    @property
    def reference(self) -> pd.Series | None:
        """The spectrum on which `msc` regressed each row."""
        return self._get_state_vector("reference")

    @property
    def center(self) -> pd.Series | None:
        """The values that `stdize` subtracted from the columns."""
        return self._get_state_vector("center")

    @property
    def scale(self) -> pd.Series | None:
        """The values by which `stdize` divided the columns."""
        return self._get_state_vector("scale")

    def _get_state_vector(self, key: str) -> pd.Series | None:
        values = self.state.get(key)
        return None if values is None else make_named_vector(values, self.state["names"])

    def __repr__(self) -> str:
        names, is_msc = self.state["names"], "reference" in self.state
        if self.shape[1] != self.state["width"]:
            return repr(pd.DataFrame(self))
        lines = [format_matrix(self.to_numpy(), format_unnamed_rows(self.index), names)]
        for key in ("reference", "center", "scale"):
            if self.state.get(key) is not None:
                lines += [
                    f'attr(,"{"" if is_msc else "stdized:"}{key}")',
                    format_vector(self.state[key], names),
                ]
        return "\n".join(
            [*lines, 'attr(,"class")', format_vector(["msc" if is_msc else "stdized", "matrix"])]
        )


def msc(X: MatrixLike, reference: VectorLike | None = None) -> Preprocessed:
    """Apply multiplicative scatter correction.

    Each row is regressed on `reference`, and the intercept and slope are removed. It also works in
    formulas: `y ~ msc(NIR)`.

    Parameters
    ----------
    X : matrix
        The spectra, one per row.
    reference : vector, optional
        The reference spectrum. Defaults to the column means.

    Returns
    -------
    Preprocessed
        The transformed rows.

    Examples
    --------
    >>> from pypls import msc
    >>> msc([[1, 2, 4], [3, 5, 9]]).to_numpy().round(2).tolist()
    [[2.0, 3.5, 6.5], [2.0, 3.5, 6.5]]
    """
    matrix = _validate_matrix(X, "X")
    return _apply_transform(_correct_scatter, matrix, X, _fit_msc_state(matrix, reference))


def stdize(
    x: MatrixLike, center: bool | VectorLike = True, scale: bool | VectorLike = True
) -> Preprocessed:
    """Center the columns and divide them by their standard deviations.

    Unlike R's `scale`, the deviations are about the mean even with `center=False`. It also works in
    formulas: `y ~ stdize(X)`.

    Parameters
    ----------
    x : matrix
        The columns to standardize.
    center : bool or vector, default True
        Whether to subtract the column means, or the values to subtract.
    scale : bool or vector, default True
        Whether to divide by the standard deviations, or the divisors.

    Returns
    -------
    Preprocessed
        The transformed rows.

    Examples
    --------
    >>> from pypls import stdize
    >>> stdize([[1.0], [2.0], [3.0]]).to_numpy().tolist()
    [[-1.0], [0.0], [1.0]]
    """
    matrix = _validate_matrix(x, "x")
    return _apply_transform(
        _standardize_columns, matrix, x, _fit_stdize_state(matrix, center, scale)
    )


@register_builtin("msc")
def _evaluate_msc_term(X: Any, reference: Any = None, *, state: State) -> Matrix:
    matrix = _as_matrix(X)
    if not state:
        state.update(_fit_msc_state(matrix, None if reference is None else as_numbers(reference)))
    return Matrix(_correct_scatter(matrix.values, state), matrix.names)


@register_builtin("stdize")
def _evaluate_stdize_term(x: Any, center: Any = True, scale: Any = True, *, state: State) -> Matrix:
    matrix = _as_matrix(x)
    if not state:
        state.update(
            _fit_stdize_state(
                matrix, _convert_formula_argument(center), _convert_formula_argument(scale)
            )
        )
    return Matrix(_standardize_columns(matrix.values, state), matrix.names)


def _as_matrix(value: Any) -> Matrix:
    return value if isinstance(value, Matrix) else Matrix(as_numbers(value)[:, None])


def _convert_formula_argument(value: Any) -> Any:
    if isinstance(value, Logical):
        return bool(value.values[0])
    return value if isinstance(value, bool) else as_numbers(value)


def _validate_matrix(x: Any, name: str) -> Matrix:
    matrix = as_predictor_matrix(x, name)
    if not isinstance(matrix.values, np.ndarray):
        raise TypeError(f"{name} is sparse; call .toarray()")
    if np.isinf(matrix.values).any():
        check_finite(name, np.where(np.isnan(matrix.values), 0, matrix.values), matrix.names, x)
    return matrix


def _apply_transform(
    transform: Callable[..., np.ndarray], matrix: Matrix, source: Any, state: State
) -> Preprocessed:
    values = transform(matrix.values, state, source)
    index = source.index if isinstance(source, pd.Series | pd.DataFrame) else None
    result = Preprocessed(values, index, matrix.names or state["names"], copy=False)
    result.state = state
    return result


def _compute_column_means(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the column means of the complete rows of `x`, and those rows."""
    with np.errstate(invalid="ignore"):
        sums = x.sum(axis=0)
    if not np.isfinite(sums).all():
        x = x[np.isfinite(x).all(axis=1)]
        sums = x.sum(axis=0)
    if not len(x):
        raise ValueError("every row has an NA; the column means need at least one complete row")
    return sums / len(x), x


def _describe_columns(matrix: Matrix) -> State:
    return {
        "names": matrix.names,
        "width": matrix.values.shape[1],
        "has_integer_labels": matrix.has_integer_labels,
    }


def _fit_msc_state(matrix: Matrix, reference: Any) -> State:
    column_count = matrix.values.shape[1]
    if reference is None:
        reference = _compute_column_means(matrix.values)[0]
    reference = ColumnLabels.from_matrix(matrix).align_values("reference", reference)
    reference = as_float_vector("reference", reference, column_count)
    if np.ptp(reference) == 0:
        raise ValueError("msc needs a matrix of spectra, and a reference that is not constant")
    return _describe_columns(matrix) | {"reference": reference}


@limit_blas
def _correct_scatter(x: np.ndarray, state: State, source: Any = None) -> np.ndarray:
    reference_mean = state["reference"].mean()
    centered_reference = state["reference"] - reference_mean
    direction, slopes = (
        centered_reference / (centered_reference @ centered_reference),
        np.empty(len(x)),
    )
    result = np.empty(x.shape)

    def correct_block(rows: slice) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            # Subtracting each row's first value makes a constant spectrum exactly zero.
            block = np.subtract(x[rows], x[rows, :1], out=result[rows])
            slopes[rows] = block @ direction
            block *= 1 / slopes[rows, None]
            block += reference_mean - block.mean(axis=1, keepdims=True)

    parallel_map(
        correct_block,
        make_slices(len(x), max(_BLOCK_ENTRIES // len(centered_reference), 8)),
        seconds=cost_model.estimate_passes(x.size, 2),
    )
    if not slopes.all():
        location = describe_row(np.argmax(slopes == 0), source)
        raise ValueError(f"msc cannot correct the flat spectrum at {location}")
    return result


def _fit_stdize_state(matrix: Matrix, center: Any, scale: Any) -> State:
    column_count = matrix.values.shape[1]
    means, complete_rows = _compute_column_means(matrix.values)
    if scale is True:
        centered = complete_rows - means
        scale = np.sqrt(np.einsum("ij,ij->j", centered, centered) / max(len(centered) - 1, 1))
        # The computed mean of a constant column may have a rounding error.
        near_constant = np.flatnonzero(scale <= 1e-9 * np.abs(means))
        scale[near_constant] *= np.ptp(complete_rows[:, near_constant], axis=0) > 0
    state, labels = _describe_columns(matrix), ColumnLabels.from_matrix(matrix)
    for name, value in [("center", means if center is True else center), ("scale", scale)]:
        state[name] = (
            None
            if value is False
            else as_float_vector(name, labels.align_values(name, value), column_count)
        )
    if state["scale"] is not None and not state["scale"].all():
        index = int((state["scale"] == 0).argmax())
        column = repr(matrix.names[index]) if matrix.names else f"at position {index}"
        raise ValueError(
            f"stdize cannot scale the column {column}: it is constant, or its scale is 0"
        )
    return state


def _standardize_columns(x: np.ndarray, state: State, _source: Any = None) -> np.ndarray:
    result = x - (0.0 if state["center"] is None else state["center"])
    return result if state["scale"] is None else np.divide(result, state["scale"], out=result)
