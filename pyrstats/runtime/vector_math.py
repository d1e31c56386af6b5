"""exp, log and max as plain arithmetic, so that loops which call them vectorize.

exp and log reduce the argument by powers of two and sum a series (Cody and Waite 1980). They are
accurate to about one unit in the last place.
"""

import math
from typing import Any

import numpy as np

from pyrstats.runtime.kernel_helpers import inline_helper

_MAX_EXPONENT = 700.0
_LOG2_HIGH = 0.693147180369123816490
_LOG2_LOW = 1.90821492927058770002e-10
_LOG2_E = 1 / math.log(2)
_ROUNDING_SHIFT = 1.5 * 2.0**52
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@inline_helper
def exp(x: float) -> float:
    """Return e**x, with `x` clipped to [-700, 700]."""
    x = min(max(x, -_MAX_EXPONENT), _MAX_EXPONENT)
    rounded = x * _LOG2_E + _ROUNDING_SHIFT
    exponent = rounded - _ROUNDING_SHIFT
    r = x - exponent * _LOG2_HIGH - exponent * _LOG2_LOW
    series = 1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600 + r * (1 / 6227020800)))
    series = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * series)))
    series = 1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * series)))
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return (1.0 + (r + r * r * series)) * power


@inline_helper
def log(x: float) -> float:
    """Return the natural logarithm of a positive, normal `x`."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    series = 2 / 13 + z * (2 / 15 + z * (2 / 17 + z * (2 / 19 + z * (2 / 21))))
    series = 2 / 3 + z * (2 / 5 + z * (2 / 7 + z * (2 / 9 + z * (2 / 11 + z * series))))
    return exponent * _LOG2_HIGH + (2.0 * s + (s * z * series + exponent * _LOG2_LOW))


@inline_helper
def max_as_bits(bits: Any, value: float) -> Any:
    """Return the bits of the larger of two nonnegative floats. Integer max vectorizes."""
    return max(bits, np.float64(value).view(np.int64))


@inline_helper
def from_bits(bits: Any) -> float:
    """Reinterpret the integer `bits` as a float."""
    return np.int64(bits).view(np.float64)
