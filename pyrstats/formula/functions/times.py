"""Arithmetic on dates, date-times and durations, in the units that R's difftime selects."""

from dataclasses import replace

import numpy as np

from pyrstats.formula.data.values import SECONDS_PER_UNIT, Matrix, Times, Value, describe_type
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.functions.arguments import as_string, as_vector, get_common_length
from pyrstats.formula.functions.registry import CallState, Function, register_builtin

_UNIT_BY_R_NAME = {
    "auto": None,
    "secs": "seconds",
    "mins": "minutes",
    "hours": "hours",
    "days": "days",
    "weeks": "weeks",
}
_UFUNCS: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def is_instant(value: Value) -> bool:
    """Return whether `value` contains dates or date-times, not durations or numbers."""
    return isinstance(value, Times) and not value.is_duration


def restore_time_type(result: Value, template: Value) -> Value:
    """Convert `result` to times in the unit of `template`, if `template` contains times."""
    if not (isinstance(template, Times) and isinstance(result, np.ndarray)):
        return result
    return replace(template, values=result * SECONDS_PER_UNIT[template.unit])


def get_common_unit(*values: Times) -> str:
    """Return the unit that all `values` share, or seconds if their units differ."""
    units = {value.unit for value in values}
    return units.pop() if len(units) == 1 else "seconds"


def parse_unit(units: Value | None) -> str | None:
    """Return the unit that R's `units=` names, possibly abbreviated; None for "auto"."""
    prefix = "auto" if units is None else as_string(units, "units")
    matches = [unit for name, unit in _UNIT_BY_R_NAME.items() if name.startswith(prefix)]
    if len(matches) != 1:
        raise FormulaError(
            f"units must be one of {format_items(list(_UNIT_BY_R_NAME))}, not {prefix!r}"
        )
    return matches[0]


def _select_unit(seconds: np.ndarray) -> str:
    """Return the largest unit, up to days, in which every absolute difference is at least 1."""
    min_seconds = np.fmin.reduce(np.abs(seconds), initial=np.inf)
    for unit in ("days", "hours", "minutes"):
        if SECONDS_PER_UNIT[unit] <= min_seconds < np.inf:
            return unit
    return "seconds"


def _subtract_instants(left: Value, right: Value, unit: str | None, state: CallState) -> Times:
    """Subtract in `unit`. If it is None, select one and store it in `state` for new rows."""
    if not (isinstance(left, Times) and isinstance(right, Times)) or not (
        is_instant(left) and is_instant(right)
    ):
        kind = describe_type(right if is_instant(left) else left)
        raise FormulaError(f"time1 and time2 must be dates or date-times, not {kind} or durations")
    get_common_length(left, right)
    seconds = left.values - right.values
    return Times(seconds, unit or state.setdefault("unit", _select_unit(seconds)), is_duration=True)


@register_builtin("difftime", depends_on_rows=False)
def difftime(time1: Value, time2: Value, *, units: Value | None = None, state: CallState) -> Value:
    return _subtract_instants(time1, time2, parse_unit(units), state)


def _subtract_with_operator(left: Times, right: Times, *, state: CallState) -> Value:
    """Apply R's `-`: dates differ in days, and date-times in the unit that difftime selects."""
    if get_common_unit(left, right) == "days":
        state.setdefault("unit", "days")
    return _subtract_instants(left, right, None, state)


INSTANT_SUBTRACTION = Function(_subtract_with_operator, is_builtin=True, depends_on_rows=False)


def apply_time_arithmetic(operator: str, left: Value, right: Value) -> Value | None:
    """Apply `operator` where R keeps the class of a time operand; otherwise return None."""
    if operator not in _UFUNCS or isinstance(left, Matrix) or isinstance(right, Matrix):
        return None
    get_common_length(left, right)
    ufunc = _UFUNCS[operator]
    if isinstance(left, Times) and isinstance(right, Times):
        if operator == "*":
            return None
        result = ufunc(left.values, right.values)
        if operator == "/":
            return result
        is_duration = left.is_duration == right.is_duration
        zone = None if is_duration else left.zone or right.zone
        return Times(result, get_common_unit(left, right), is_duration, zone)
    times = left if isinstance(left, Times) else right
    assert isinstance(times, Times)
    # R defines only + and - for instants, and no division by a duration.
    operators = ("+-*/" if times is left else "+-*") if times.is_duration else "+-"
    if operator not in operators or (operator == "-" and is_instant(right)):
        return None
    multiplier = SECONDS_PER_UNIT[times.unit] if operator in "+-" else 1
    operands = [
        times.values if operand is times else as_vector(operand) * multiplier
        for operand in (left, right)
    ]
    return replace(times, values=ufunc(*operands))
