"""R's number format: the minimum digits that show every value to `digits` significant digits."""

import math
from typing import Any

import numpy as np

from pyrstats.runtime import settings


def format_numbers(
    values: Any,
    digits: int | None = None,
    *,
    nsmall: int = 0,
    na: str = "NA",
    scientific: bool | None = None,
) -> list[str]:
    """Format `values` as R's `format` does, in one notation and width. NaN prints as `na`."""
    array = np.asarray(values).ravel()
    numbers = array.tolist()
    if array.dtype.kind == "b":
        cells = ["TRUE" if value else "FALSE" for value in numbers]
    elif array.dtype.kind in "iu":
        cells = [str(value) for value in numbers]
    else:
        finite = {abs(value) for value in numbers if math.isfinite(value)}
        number_format = _select_format(
            finite, digits or settings.digits, nsmall, scientific, numbers
        )
        infinities = {math.inf: "Inf", -math.inf: "-Inf"}
        cells = [
            number_format % (value + 0.0) if math.isfinite(value) else infinities.get(value, na)
            for value in numbers
        ]
    width = max(map(len, cells), default=0)
    return [cell.rjust(width) for cell in cells]


def format_number(value: float, digits: int | None = None) -> str:
    """Format one number as R's `cat` and `format` do."""
    return format_numbers([value], digits)[0]


def _select_format(
    magnitudes: set[float], digits: int, nsmall: int, scientific: bool | None, numbers: list[float]
) -> str:
    """Return the printf format for `magnitudes`: fixed notation, unless scientific is narrower."""
    if not magnitudes:
        return "%f"
    max_digits, decimals, rounding_format = 1, 0, f"%.{digits - 1}e"
    for magnitude in magnitudes:
        mantissa, _, exponent = (rounding_format % magnitude).partition("e")
        value_digits = len(mantissa.rstrip("0")) - 1 or 1
        if value_digits > max_digits:
            max_digits = value_digits
        if (value_decimals := value_digits - int(exponent) - 1) > decimals:
            decimals = value_decimals
    exponential = f"%.{max_digits - 1}e"
    finite = [value + 0.0 for value in numbers if math.isfinite(value)]
    low, high = min(finite), max(finite)
    integer_width = max(_measure_integer_width(low, digits), _measure_integer_width(high, digits))
    # Scientific notation takes at least the digits and "e+00".
    if scientific is None and integer_width + decimals >= max_digits + 4 + settings.scipen:
        extremes = (max(magnitudes), min(magnitudes - {0.0}, default=0.0))
        exponential_width = max(len(exponential % value) for value in extremes) + (low < 0)
        scientific = integer_width + decimals + (decimals > 0) > exponential_width + settings.scipen
    decimals = max(decimals, nsmall)
    fixed_width = integer_width + decimals + (decimals > 0)
    return exponential if scientific else f"%{fixed_width}.{decimals}f"


def _measure_integer_width(value: float, digits: int) -> int:
    """Return the width of the integer part. As in R, it includes a carry at `digits` digits."""
    integer_digits = str(int(abs(value)))
    if integer_digits[0] not in "09" or abs(value) < 0.9:
        return len(integer_digits) + (value < 0)
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return len(f"{value:.{max(digits - exponent, 0)}f}".partition(".")[0])


def signif(values: Any, digits: int = 6) -> Any:
    """Round to significant digits, halves to even, as R's `signif`."""
    array = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        shift = max(digits, 1) - 1 - np.floor(np.log10(np.abs(array)))
        scale = 10.0 ** np.abs(shift)
        rounded = np.where(
            shift > 0, np.rint(array * scale) / scale, np.rint(array / scale) * scale
        )
    return np.where(np.isfinite(rounded), rounded, array)[()]


def r_round(values: Any, digits: int = 0) -> Any:
    """Round as R's `round` does: to the nearer candidate as a double, with ties to even."""
    array = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        scale = np.float64(10.0) ** digits
        scaled_floor = np.floor(array * scale)
        lower, upper = scaled_floor / scale, np.ceil(array * scale) / scale
        lower_distance, upper_distance = array - lower, upper - array
        is_tie_to_lower = (lower_distance == upper_distance) & (scaled_floor % 2 == 0)
        rounded = np.where((lower_distance < upper_distance) | is_tie_to_lower, lower, upper)
        within_precision = np.abs(scaled_floor) < 1e15 if digits else np.isfinite(array)
    return np.where(within_precision, rounded, array)[()]


def zapsmall(values: Any, digits: int | None = None) -> Any:
    """Round `values` so that those negligible relative to the maximum become zero."""
    array = np.asarray(values, dtype=float)
    max_magnitude = np.abs(array[np.isfinite(array)]).max(initial=0.0)
    decimals = float(settings.digits if digits is None else digits)
    if max_magnitude > 0:
        decimals = max(decimals - math.log10(max_magnitude), 0)
    return r_round(array, math.floor(decimals + 0.5))
