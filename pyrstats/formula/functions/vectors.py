"""Functions that create, index or convert vectors."""

from dataclasses import replace

import numpy as np

from pyrstats.formula.data.collation import sort_levels
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.levels import recode_to_known_levels
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
    get_array,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import (
    as_categorical,
    as_float,
    as_int,
    as_numbers,
    as_string,
    as_strings,
    as_vector,
    get_common_length,
)
from pyrstats.formula.functions.indexing import resolve_r_subscripts
from pyrstats.formula.functions.operators import apply_binary_operator, as_times, build_sequence
from pyrstats.formula.functions.registry import CallState, register_builtin
from pyrstats.formula.functions.times import get_common_unit, parse_unit
from pyrstats.formula.limits import MAX_SEQUENCE
from pyrstats.runtime import warn
from pyrstats.survival import Surv


@register_builtin("I", "offset", "identity")
def identity(x: Value) -> Value:
    return x


def _unify_levels(values: list[Value]) -> tuple[list[np.ndarray], list[str]]:
    """Return the codes of each of `values` in the union of their levels, and those levels."""
    factors = [as_categorical(value) for value in values]
    levels = sort_levels({level for factor in factors for level in factor.levels})
    return [factor.recode_levels(levels).values for factor in factors], levels


@register_builtin("c", receives_names=True)
def concatenate_values(arguments: list[Value | None], names: list[str]) -> Value:
    values = [value for value in arguments if value is not None]
    if sum(get_array(value).size for value in values) > 100 * MAX_SEQUENCE:
        raise FormulaError(f"the result may have at most {100 * MAX_SEQUENCE:,} values")
    if any(isinstance(value, Factor) for value in values):
        codes, levels = _unify_levels(values)
        return Factor(np.concatenate(codes), levels, is_text=True)
    times = [value for value in values if isinstance(value, Times)]
    if times and len(times) == len(values):
        seconds = np.concatenate([value.values for value in times])
        return replace(times[0], values=seconds, unit=get_common_unit(*times))
    concatenated = np.concatenate([np.empty(0), *(as_numbers(v).ravel(order="F") for v in values)])
    return Logical(concatenated) if all(isinstance(v, Logical) for v in values) else concatenated


@register_builtin("cbind", receives_names=True)
def cbind(arguments: list[Value | None], names: list[str]) -> Value:
    pairs = [(v, name) for v, name in zip(arguments, names, strict=True) if v is not None]
    if not pairs:
        raise FormulaError("there are no arguments")
    row_count = get_common_length(*(value for value, _ in pairs))
    blocks, labels = [], []
    for value, name in pairs:
        if isinstance(value, Factor) and not value.is_text:
            value = np.where(value.values < 0, np.nan, value.values + 1.0)
        array = as_numbers(value, name or "each argument")
        blocks.append(np.broadcast_to(array, (row_count, *array.shape[1:])))
        labels += value.names or [""] * array.shape[1] if isinstance(value, Matrix) else [name]
    return Matrix(np.column_stack(blocks), labels if any(labels) else None)


@register_builtin("as.matrix")
def as_matrix(x: Value) -> Value:
    return x if isinstance(x, Matrix) else Matrix(as_vector(x)[:, None])


@register_builtin("Surv")
def build_survival_response(
    time: Value, time2: Value | None = None, event: Value | None = None, type: Value | None = None
) -> Value:
    stop, status = (None if value is None else as_vector(value) for value in (time2, event))
    censoring_type = None if type is None else as_string(type, "type")
    try:
        return as_value(Surv(as_vector(time), stop, status, censoring_type), "Surv()")
    except ValueError as error:
        raise FormulaError(str(error)) from None


@register_builtin("ifelse")
def ifelse(test: Value, yes: Value, no: Value) -> Value:
    if get_common_length(test, yes, no) != count_rows(test):
        raise FormulaError("test has one value, so R would return only the first of yes or no")
    condition = as_vector(test, "test")
    if isinstance(yes, Factor) or isinstance(no, Factor):
        if any(isinstance(branch, Factor) and not branch.is_text for branch in (yes, no)):
            raise FormulaError(
                "R would return a factor's codes; use as.character() or as.numeric()"
            )
        codes, levels = _unify_levels([yes, no])
        selected_codes = np.where(np.isnan(condition), -1, np.where(condition != 0, *codes))
        return Factor(selected_codes, levels, is_text=True)
    selected = np.where(condition != 0, as_vector(yes), as_vector(no))
    result = np.where(np.isnan(condition), np.nan, selected)
    return Logical(result) if isinstance(yes, Logical) and isinstance(no, Logical) else result


@register_builtin("is.na")
def is_na(x: Value) -> Value:
    return Logical(is_missing(as_vector(x) if isinstance(x, Matrix) else x).astype(np.float64))


@register_builtin("xor")
def xor(x: Value, y: Value) -> Value:
    return apply_binary_operator("!=", as_logical(x), as_logical(y))


def _parse_number(label: str) -> float:
    try:
        if label.strip().lstrip("+-")[:2] in ("0x", "0X"):
            return float.fromhex(label)
        return np.nan if "_" in label or not label.isascii() else float(label)
    except ValueError:
        return np.nan


@register_builtin("as.numeric", "as.double", depends_on_rows=False)
def as_numeric(x: Value, *, units: Value | None = None, state: CallState) -> Value:
    if units is not None:
        if not (isinstance(x, Times) and x.is_duration):
            raise FormulaError(
                f"units applies to a difference of times, but x is {describe_type(x)}"
            )
        x = replace(x, unit=parse_unit(units) or x.unit)
    if not isinstance(x, Factor):
        return as_vector(x)
    if not x.is_text:
        codes = recode_to_known_levels("x", x, state.setdefault("levels", x.levels)).values
        return np.where(codes < 0, np.nan, codes + 1.0)
    result = np.array([*map(_parse_number, x.levels), np.nan])[x.values]
    if (np.isnan(result) & (x.values >= 0)).any():
        warn("NAs introduced by coercion")
    return result


@register_builtin("as.integer", depends_on_rows=False)
def as_integer(x: Value, *, state: CallState) -> Value:
    result = np.trunc(as_vector(as_numeric(x, state=state)))
    overflow_mask = np.abs(result) > np.iinfo(np.int32).max
    if overflow_mask.any():
        warn("NAs introduced by coercion to integer range")
    return np.where(overflow_mask, np.nan, result)


@register_builtin("as.logical")
def as_logical(x: Value) -> Value:
    if not isinstance(x, Factor):
        return apply_binary_operator("!=", x, np.zeros(1))
    value_by_text = dict.fromkeys(("TRUE", "True", "true", "T"), 1.0)
    value_by_text |= dict.fromkeys(("FALSE", "False", "false", "F"), 0.0)
    return Logical(np.array([*(value_by_text.get(k, np.nan) for k in x.levels), np.nan])[x.values])


@register_builtin("as.character", converts_to_text=True)
def as_character(x: Value) -> Value:
    (codes,), levels = _unify_levels([x])
    return Factor(codes, levels, is_text=True)


@register_builtin("as.Date")
def as_date(x: Value) -> Value:
    return as_value(as_times(x).to_local_time().astype("datetime64[D]"), "x")


@register_builtin("seq")
def seq(from_: Value, to: Value, by: Value | None = None, length_out: Value | None = None) -> Value:
    start, stop = as_float(from_, "from"), as_float(to, "to")
    if length_out is not None:
        if by is not None:
            raise FormulaError("pass either by or length.out, not both")
        return np.linspace(start, stop, as_int(length_out, "length.out", 1))
    step = (1 if start <= stop else -1) if by is None else as_float(by, "by")
    return np.clip(build_sequence(start, stop, step), min(start, stop), max(start, stop))


@register_builtin("rep", depends_on_rows=True)
def rep(x: Value, times: Value | None = None, each: Value | None = None) -> Value:
    tile_count, repeat_count = (
        1 if v is None else as_int(v, "times and each", 1) for v in (times, each)
    )
    if get_array(x).size * tile_count * repeat_count > MAX_SEQUENCE:
        raise FormulaError(f"the result may have at most {MAX_SEQUENCE:,} values")
    x = replace(x, contrast=None) if isinstance(x, Factor) else x
    indices = np.tile(np.repeat(np.arange(count_rows(x)), repeat_count), tile_count)
    return take_value_rows(x, indices)


def _resolve_subscript(index: Value | None, size: int, names: list[str] | None) -> np.ndarray:
    """Convert the R subscript `index`, which counts from 1, to indices from 0."""
    all_indices = np.arange(size)
    if index is None:
        return all_indices
    if isinstance(index, Factor) and not index.is_text:
        raise FormulaError("R would index by a factor's codes; use as.character() or as.numeric()")
    if isinstance(index, Factor):
        requested_names = as_strings(index, "the index")
        if unknown_names := [name for name in requested_names if name not in (names or ())]:
            raise FormulaError(f"there is no column {unknown_names[0]!r}")
        return np.array([(names or []).index(name) for name in requested_names], dtype=np.intp)
    subscripts = as_vector(index, "the index")
    if not isinstance(index, Logical):
        return resolve_r_subscripts(subscripts, size)
    if len(subscripts) != size:
        raise FormulaError(f"an index must be {size} booleans, or positions from 1 to {size}")
    return all_indices[subscripts != 0]


def _take_elements(x: Value, index: Value) -> Value:
    """Return R's `x[index]`, which has an NA for each NA of a logical `index`."""
    indices = _resolve_subscript(index, count_rows(x), None)
    result = take_value_rows(x, indices)
    if isinstance(index, Logical) and (missing_mask := is_missing(index)[indices]).any():
        get_array(result)[missing_mask] = -1 if isinstance(result, Factor) else np.nan
    return result


@register_builtin("[", receives_names=True)
def apply_subscripts(arguments: list[Value | None], names: list[str]) -> Value:
    x, *subscripts = arguments or [None]
    if x is None or len(subscripts) != 1 + isinstance(x, Matrix):
        raise FormulaError("a vector takes one index, and a matrix two, as in m[, 1:3]")
    if subscripts[0] is not None:
        x = _take_elements(x, subscripts[0])
    if not isinstance(x, Matrix):
        return x
    if isinstance(subscripts[1], Logical) and is_missing(subscripts[1]).any():
        raise FormulaError("the column index has an NA")
    columns = _resolve_subscript(subscripts[1], x.values.shape[1], x.names)
    if not len(columns):
        raise FormulaError("the column index selects no columns")
    selected_names = x.names and [x.names[j] for j in columns]
    result = replace(x, values=x.values[:, columns], names=selected_names, survival=False)
    return as_vector(result) if len(columns) == 1 else result
