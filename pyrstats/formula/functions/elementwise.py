"""Elementwise mathematical functions."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
lazy from scipy import special

from pyrstats.formatting import r_round, signif
from pyrstats.formula.data.values import Logical, Times, Value
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import (
    apply_elementwise,
    as_bool,
    as_float,
    as_int,
    as_vector,
    get_common_length,
)
from pyrstats.formula.functions.registry import register_builtin
from pyrstats.formula.functions.times import get_common_unit, is_instant, restore_time_type

type _UnaryFunction = Callable[[np.ndarray], np.ndarray]


def _wrap_special_function(name: str) -> _UnaryFunction:
    def evaluate(x: np.ndarray) -> np.ndarray:
        return getattr(special, name)(x)

    return evaluate


_NUMPY_NAMES = "log2 log10 log1p exp expm1 sqrt abs sign floor trunc sin cos tan sinh cosh tanh"
_UNARY_FUNCTIONS: dict[str, _UnaryFunction] = {
    **{name: getattr(np, name) for name in _NUMPY_NAMES.split()},
    **{f"a{n}": getattr(np, f"arc{n}") for n in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "ceiling": np.ceil,
    "gamma": _wrap_special_function("gamma"),
    "lgamma": _wrap_special_function("gammaln"),
    "plogis": _wrap_special_function("expit"),
    "qlogis": _wrap_special_function("logit"),
    "pnorm": _wrap_special_function("ndtr"),
    "qnorm": _wrap_special_function("ndtri"),
}


_DEFINED_FOR_DURATIONS = ("abs", "floor", "ceiling", "trunc")


def _restore_duration(result: Value, x: Value) -> Value:
    return result if is_instant(x) else restore_time_type(result, x)


def _register_unary_function(name: str, function: _UnaryFunction) -> None:
    @register_builtin(name, may_produce_nan=True)
    def evaluate(x: Value) -> Value:
        result = apply_elementwise(function, x)
        return _restore_duration(result, x) if name in _DEFINED_FOR_DURATIONS else result


for _name, _function in _UNARY_FUNCTIONS.items():
    _register_unary_function(_name, _function)


@register_builtin("log", "logb", may_produce_nan=True)
def log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return apply_elementwise(np.log, x)
    if exact_log := {2.0: np.log2, 10.0: np.log10}.get(as_float(base, "base")):
        return apply_elementwise(exact_log, x)
    return apply_elementwise(lambda a, b: np.log(a) / np.log(b), x, base)


@register_builtin("atan2")
def atan2(y: Value, x: Value) -> Value:
    return apply_elementwise(np.arctan2, y, x)


@register_builtin("round")
def round_decimals(x: Value, digits: Value | None = None) -> Value:
    digit_count = 0 if digits is None else as_int(digits, "digits", -308, 308)
    return _restore_duration(apply_elementwise(lambda a: r_round(a, digit_count), x), x)


@register_builtin("signif")
def round_significant(x: Value, digits: Value | None = None) -> Value:
    digit_count = 6 if digits is None else as_int(digits, "digits", 0, 22)
    return _restore_duration(apply_elementwise(lambda a: signif(a, digit_count), x), x)


def _reduce_elementwise(ufunc: np.ufunc, values: tuple[Value, ...]) -> Value:
    if not values:
        raise FormulaError("there are no arguments")
    times = [value for value in values if isinstance(value, Times)]
    if len(times) == len(values):
        get_common_length(*times)
        seconds = reduce(ufunc, [value.values for value in times])
        unit = times[0].unit if times[0].is_duration else get_common_unit(*times)
        return replace(times[0], values=seconds, unit=unit)
    result = apply_elementwise(lambda *arrays: reduce(ufunc, arrays), *values)
    return restore_time_type(result, values[0])


@register_builtin("pmin")
def pmin(*values: Value, na_rm: Value | None = None) -> Value:
    return _reduce_elementwise(np.fmin if as_bool(na_rm, "na.rm") else np.minimum, values)


@register_builtin("pmax")
def pmax(*values: Value, na_rm: Value | None = None) -> Value:
    return _reduce_elementwise(np.fmax if as_bool(na_rm, "na.rm") else np.maximum, values)


@register_builtin("is.finite")
def is_finite(x: Value) -> Value:
    return Logical(np.isfinite(as_vector(x)).astype(np.float64))
