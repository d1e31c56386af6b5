"""Functions that create or modify factors, and store their levels or breaks for new rows.

Stored levels do not count as a dependence on other rows, because `xlev` can fix them.
"""

import itertools
from dataclasses import replace

import numpy as np

from pyrstats.formula import contrasts
from pyrstats.formula.data.levels import (
    prepend_levels,
    recode_to_known_levels,
    relabel_levels,
    validate_distinct_levels,
)
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Value,
    count_rows,
    describe_type,
    is_missing,
)
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.functions.arguments import (
    as_bool,
    as_categorical,
    as_int,
    as_string,
    as_strings,
    as_vector,
    cross_factors,
)
from pyrstats.formula.functions.registry import CallState, register_builtin
from pyrstats.formula.functions.times import is_instant

_NA = np.array([np.nan])


def _convert_na_to_level(x: Value) -> Factor:
    return add_na(x) if is_missing(x).any() else as_categorical(x)


@register_builtin(
    "factor", depends_on_rows=lambda state: "by_position" in state, labels_integers=True
)
def factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = _NA,
    ordered: Value | None = None,
    *,
    state: CallState,
) -> Value:
    result = as_categorical(x)
    result = Factor(result.values, result.levels, as_bool(ordered, "ordered", result.ordered))
    if exclude is None or not is_missing(exclude).any():
        result = _convert_na_to_level(result)
        levels = None if levels is None else _convert_na_to_level(levels)
    if levels is not None:
        result = result.recode_levels(validate_distinct_levels(as_strings(levels, "levels")))
    if exclude is not None:
        excluded = set(as_strings(exclude, "exclude"))
        result = result.recode_levels([level for level in result.levels if level not in excluded])
    if levels is None:
        fitted_levels = state.setdefault("levels", result.drop_unused_levels().levels)
        recode = prepend_levels if labels is None else recode_to_known_levels
        result = recode("x", result, fitted_levels)
        if labels is not None:
            state["by_position"] = True
    return result if labels is None else relabel_levels(result, as_strings(labels, "labels"))


@register_builtin(
    "ordered", depends_on_rows=lambda state: "by_position" in state, labels_integers=True
)
def build_ordered_factor(
    x: Value, levels: Value | None = None, labels: Value | None = None, *, state: CallState
) -> Value:
    return factor(x, levels, labels, _NA, Logical(np.ones(1)), state=state)


@register_builtin("as.factor", depends_on_rows=False, labels_integers=True)
def as_factor(x: Value, *, state: CallState) -> Value:
    return x if isinstance(x, Factor) and not x.is_text else factor(x, state=state)


@register_builtin("as.ordered", depends_on_rows=False, labels_integers=True)
def as_ordered(x: Value, *, state: CallState) -> Value:
    return x if isinstance(x, Factor) and x.ordered else build_ordered_factor(x, state=state)


@register_builtin("droplevels", depends_on_rows=False)
def droplevels(x: Value, *, state: CallState) -> Value:
    return factor(_require_factor(x), state=state)


def _require_factor(x: Value) -> Factor:
    if not isinstance(x, Factor | Logical):
        raise FormulaError(f"the first argument is {describe_type(x)}; wrap it in factor()")
    return as_categorical(x)


@register_builtin("addNA")
def add_na(x: Value) -> Factor:
    categorical = as_categorical(x)
    if "NA" in categorical.levels:
        raise FormulaError("x already has a level named 'NA'")
    levels = [*categorical.levels, "NA"]
    codes = np.where(categorical.values < 0, len(categorical.levels), categorical.values)
    return Factor(codes, levels, categorical.ordered)


@register_builtin("relevel", depends_on_rows=False)
def relevel(x: Value, ref: Value, *, state: CallState) -> Value:
    source = _require_factor(x)
    if not state:
        if source.ordered:
            raise FormulaError("x must be an unordered factor, but is ordered")
        if isinstance(ref, Factor):
            reference = as_string(ref, "ref")
        else:
            reference = source.levels[as_int(ref, "ref", 1, len(source.levels)) - 1]
        if reference not in source.levels:
            raise FormulaError(
                f"ref {reference!r} is not among the levels {format_items(source.levels)}"
            )
        state["levels"] = [reference, *(level for level in source.levels if level != reference)]
    return prepend_levels("x", source, state["levels"])


@register_builtin("interaction", depends_on_rows=False, converts_to_text=True)
def interaction(
    *values: Value,
    drop: Value | None = None,
    sep: Value | None = None,
    lex_order: Value | None = None,
    state: CallState,
) -> Value:
    if not values:
        raise FormulaError("there are no arguments")
    separator = "." if sep is None else as_string(sep, "sep")
    is_lexicographic = as_bool(lex_order, "lex.order")
    result = cross_factors(list(map(as_categorical, values)), separator, not is_lexicographic)
    return factor(result, state=state) if as_bool(drop, "drop") else result


def _compute_even_breaks(x: np.ndarray, interval_count: int) -> np.ndarray:
    """Return equally spaced breaks, with the outer two extended by 0.1% of the range (?cut)."""
    observed = x[~np.isnan(x)]
    if not len(observed) or np.isinf(observed).any():
        raise FormulaError("x must have finite values to be cut into a number of intervals")
    low, high = observed.min(), observed.max()
    margin = ((high - low) or abs(low) or 1) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, interval_count + 1)
    breaks = np.linspace(low, high, interval_count + 1)
    breaks[[0, -1]] = low - margin, high + margin
    return breaks


def _format_intervals(
    breaks: np.ndarray, digits: int, right: bool, includes_lowest: bool
) -> list[str]:
    for precision in range(digits, max(digits, 12) + 1):
        limits = [f"{limit + 0.0:.{precision}g}".replace("inf", "Inf") for limit in breaks]
        if len(set(limits)) == len(limits):
            break
    else:
        return [f"Range_{i}" for i in range(1, len(breaks))]
    if limits[0] == "-Inf" and limits[-1] == "Inf":
        limits[-1] = " Inf"  # R pads both limits to the same width.
    labels = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in itertools.pairwise(limits)]
    if includes_lowest and right:
        labels[0] = "[" + labels[0][1:]
    elif includes_lowest:
        labels[-1] = labels[-1][:-1] + "]"
    return labels


def _resolve_breaks(x: np.ndarray, breaks: Value, state: CallState) -> np.ndarray:
    if count_rows(breaks) == 1:
        if not state:
            interval_count = as_int(breaks, "the number of intervals", 2, 10_000)
            state["breaks"] = _compute_even_breaks(x, interval_count)
        return state["breaks"]
    edges = np.sort(as_vector(breaks, "breaks"))
    if len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise FormulaError("breaks must be two or more distinct numbers")
    return edges


@register_builtin("cut")
def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
    *,
    state: CallState,
) -> Value:
    if is_instant(x):
        raise FormulaError("dates cannot be cut; use format(x, '%Y'), or as.numeric(x)")
    array = as_vector(x, "x")
    edges = _resolve_breaks(array, breaks, state)
    is_right = as_bool(right, "right", True)
    includes_lowest = as_bool(include_lowest, "include.lowest")
    codes = np.searchsorted(edges, array, "left" if is_right else "right") - 1
    if includes_lowest:
        codes[array == edges[0 if is_right else -1]] = 0 if is_right else len(edges) - 2
    codes[codes >= len(edges) - 1] = -1
    if isinstance(labels, Logical) and not as_bool(labels, "labels"):
        return np.where(codes < 0, np.nan, codes + 1.0)
    digits = 3 if dig_lab is None else as_int(dig_lab, "dig.lab", 1, 22)
    levels = _format_intervals(edges, digits, is_right, includes_lowest)
    result = Factor(codes, levels, as_bool(ordered_result, "ordered_result"))
    return result if labels is None else relabel_levels(result, as_strings(labels, "labels"))


def _register_contrast(name: str) -> None:
    @register_builtin(name)
    def build_contrast(n: Value, base: Value | None = None) -> Value:
        if isinstance(n, Factor) or count_rows(n) > 1:
            levels = as_strings(n, "n")
        else:
            levels = [str(i + 1) for i in range(as_int(n, "n", 2))]
        return _build_named_contrast(name, levels, base)


def _build_named_contrast(name: str, levels: list[str], base: Value | None) -> Matrix:
    if base is not None and name != "contr.treatment":
        raise FormulaError(f"base applies only to contr.treatment, not {name}")
    base_index = 0 if base is None else as_int(base, "base", 1, len(levels)) - 1
    return contrasts.build_contrast_matrix(name, levels, base_index)


for _name in contrasts.CONTRAST_NAMES:
    _register_contrast(_name)


@register_builtin("C", depends_on_rows=False, accepts_symbols=True)
def set_contrasts(
    object: Value,
    contr: Value | None = None,
    how_many: Value | None = None,
    *,
    base: Value | None = None,
    state: CallState,
) -> Value:
    categorical = _require_factor(object)
    if state:
        return categorical  # The design stores the contrasts of the fit.
    state["fitted"] = True
    max_count = len(categorical.levels) - 1
    contrast: str | Matrix = "contr.poly" if categorical.ordered else "contr.treatment"
    if isinstance(contr, Factor):
        contrast = contrasts.normalize_contrast_name(as_string(contr, "contr"))
    elif contr is not None:
        contrast = contr if isinstance(contr, Matrix) else Matrix(as_vector(contr)[:, None])
    if isinstance(contrast, Matrix) and base is not None:
        raise FormulaError("base cannot be combined with a contrast matrix")
    if isinstance(contrast, str) and (base is not None or how_many is not None):
        contrast = _build_named_contrast(contrast, categorical.levels, base)
    if isinstance(contrast, Matrix):
        column_count = max_count if how_many is None else as_int(how_many, "how.many", 1, max_count)
        contrast = contrasts.resize_contrast(contrast, len(categorical.levels), column_count)
    return replace(categorical, is_text=False, contrast=contrast)
