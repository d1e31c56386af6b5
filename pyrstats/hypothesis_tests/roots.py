"""Root finding for step functions."""

import math
import sys
from collections.abc import Callable


def find_root(function: Callable[[float], float], a: float, b: float, tolerance: float) -> float:
    """Find a sign change of `function` between `a` and `b` by the method of Brent (1973, ch. 4).

    On a step function the result depends on every iterate. Those of SciPy's `brentq` differ from
    the published method's, which R's `uniroot` uses.
    """
    # `b` is the best estimate, `a` the previous one, and the root lies between `b` and `c`.
    fa, fb = function(a), function(b)
    c, fc = a, fa
    while True:
        previous_step = b - a
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        min_step, step = 2 * sys.float_info.epsilon * abs(b) + tolerance / 2, (c - b) / 2
        if abs(step) <= min_step or fb == 0:
            return b
        if abs(previous_step) >= min_step and abs(fa) > abs(fb):
            s = fb / fa
            if a == c:  # The secant.
                p, q = (c - b) * s, 1 - s
            else:  # Inverse quadratic interpolation.
                q, r = fa / fc, fb / fc
                p, q = s * ((c - b) * q * (q - r) - (b - a) * (r - 1)), (q - 1) * (r - 1) * (s - 1)
            p, q = abs(p), -q if p > 0 else q
            if 2 * p < min(3 * step * q - abs(min_step * q), abs(previous_step * q)):
                step = p / q
        a, fa = b, fb
        b += step if abs(step) >= min_step else math.copysign(min_step, step)
        fb = function(b)
        if fb * fc > 0:
            c, fc = a, fa
