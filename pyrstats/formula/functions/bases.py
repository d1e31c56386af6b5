"""scale() and poly(), which store their centers and coefficients for new rows."""

import math
from collections.abc import Iterator

import numpy as np
lazy from formulaic.transforms import poly as evaluate_recurrence

from pyrstats.formula.assembly import validate_matrix_size
from pyrstats.formula.data.values import Logical, Matrix, Value, count_rows
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import as_bool, as_int, as_numbers, as_vector
from pyrstats.formula.functions.registry import CallState, register_builtin
from pyrstats.formula.limits import MAX_DEGREE, MAX_TERMS


def _as_columns(x: Value) -> np.ndarray:
    array = as_numbers(x, "x")
    return array if array.ndim == 2 else array[:, None]


def _resolve_column_values(
    value: Value | None, name: str, column_count: int, neutral: float
) -> np.ndarray | None:
    """Return the numbers in `value`, `neutral` for FALSE, or None if they must be estimated."""
    if value is None or isinstance(value, Logical):
        return None if as_bool(value, name, True) else np.full(column_count, neutral)
    if count_rows(value) != column_count:
        raise FormulaError(f"{name} has {count_rows(value)} values for {column_count} columns")
    return as_vector(value, name)


def _compute_root_mean_square(centered: np.ndarray, observed_mask: np.ndarray) -> np.ndarray:
    # Divide by the maximum, so that the squares neither overflow nor underflow.
    max_abs = np.abs(centered).max(axis=0, where=observed_mask, initial=0)
    squares = ((centered / max_abs) ** 2).sum(axis=0, where=observed_mask)
    return max_abs * np.sqrt(squares / np.maximum(1, observed_mask.sum(axis=0) - 1))


@register_builtin("scale")
def scale(
    x: Value, center: Value | None = None, scale: Value | None = None, *, state: CallState
) -> Value:
    array = _as_columns(x)
    observed_mask = ~np.isnan(array)
    centers = state.get("center", _resolve_column_values(center, "center", array.shape[1], 0))
    if centers is None:
        centers = array.sum(axis=0, where=observed_mask) / observed_mask.sum(axis=0)
        # A second pass makes the mean of a constant column exact.
        centers += (array - centers).sum(axis=0, where=observed_mask) / observed_mask.sum(axis=0)
        state["center"] = centers
    scales = state.get("scale", _resolve_column_values(scale, "scale", array.shape[1], 1))
    if scales is None:
        scales = state["scale"] = _compute_root_mean_square(array - centers, observed_mask)
    names = x.names if isinstance(x, Matrix) else None
    if not (valid_mask := np.isfinite(scales) & (scales != 0)).all():
        index = int(valid_mask.argmin())
        location = f": column {names[index] if names else index!r}" * isinstance(x, Matrix)
        raise FormulaError(f"a column that is constant or infinite cannot be scaled{location}")
    return Matrix((array - centers) / scales, names)


def _compute_orthogonal_basis(x: np.ndarray, degree: int, state: CallState) -> np.ndarray:
    if not state:
        if not np.isfinite(x).all():
            raise FormulaError("NA and Inf are not allowed; drop those rows first, with na_omit()")
        if len(np.unique(x[:1000])) <= degree and (distinct_count := len(np.unique(x))) <= degree:
            raise FormulaError(
                f"degree {degree} must be below the {distinct_count} distinct values"
            )
        # The recurrence loses precision unless x is centered, and overflows unless it is scaled.
        state.update(center=float(x.mean()), scale=float(np.ptp(x)) / 4)
    recurrence_state = {
        key: dict(enumerate(state[key])) for key in ("alpha", "norms2") if key in state
    }
    basis = evaluate_recurrence(
        (x - state["center"]) / state["scale"], degree, _state=recurrence_state
    )
    for key in recurrence_state.keys() - state.keys():
        state[key] = [float(recurrence_state[key][k]) for k in range(len(recurrence_state[key]))]
    return np.asarray(basis.__wrapped__)


def _generate_exponents(variable_count: int, degree: int) -> Iterator[tuple[int, ...]]:
    """Yield all exponent tuples with a sum of at most `degree`, the first varying fastest."""
    powers = [0] * variable_count
    while True:
        yield tuple(powers)
        index = 0
        if sum(powers) == degree:
            index = next(i for i, power in enumerate(powers) if power) + 1
            powers[index - 1] = 0
        if index == variable_count:
            return
        powers[index] += 1


def _multiply_bases(bases: list[np.ndarray], degree: int) -> Matrix:
    column_count = math.comb(len(bases) + degree, degree) - 1
    if column_count * len(bases) > 4 * MAX_TERMS:
        raise FormulaError(f"the polynomial has {column_count:,} terms; lower the degree")
    validate_matrix_size(len(bases[0]), column_count)
    exponents = list(_generate_exponents(len(bases), degree))[1:]
    columns = np.ones((column_count, len(bases[0])))
    for column, powers in zip(columns, exponents, strict=True):
        for basis, power in zip(bases, powers, strict=True):
            if power:
                column *= basis[:, power - 1]
    return Matrix(columns.T, [".".join(map(str, powers)) for powers in exponents])


@register_builtin("poly", "polym", depends_on_rows=lambda state: "columns" in state)
def poly(
    *values: Value,
    x: Value | None = None,
    degree: Value | None = None,
    raw: Value | None = None,
    simple: Value | None = None,
    state: CallState,
) -> Value:
    variables = [*([] if x is None else [x]), *values]
    # With one new row, a second variable would be taken for the degree, so the fit records it.
    if degree is None and len(variables) == 2:
        if count_rows(variables[1]) == 1 and "bivariate" not in state:
            degree = variables.pop()
        else:
            state["bivariate"] = True
    if len({count_rows(variable) for variable in variables}) != 1:
        raise FormulaError(
            "the variables must have equal lengths; pass other arguments by name, as in degree = 2"
        )
    max_degree = 1 if degree is None else as_int(degree, "degree", 1, MAX_DEGREE)
    columns = [column for variable in variables for column in _as_columns(variable).T]
    if as_bool(raw, "raw"):
        bases = [column[:, None] ** np.arange(1.0, max_degree + 1) for column in columns]
    else:
        states = state.setdefault("columns", [{} for _ in columns])
        bases = [
            _compute_orthogonal_basis(c, max_degree, s)
            for c, s in zip(columns, states, strict=True)
        ]
    return Matrix(bases[0]) if len(bases) == 1 else _multiply_bases(bases, max_degree)
