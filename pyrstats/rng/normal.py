"""The normal quantile of Wichura (1988), algorithm AS 241. SciPy's differs in the last bit."""

import math

import numpy as np

# Numerator and denominator, highest power first, for the center, the tails and the far tails.
# fmt: off
_POLYNOMIALS = np.array([
    (2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
     13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665),
    (5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0),
    (0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835),
    (1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0),
    (2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103),
    (2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0),
])
# fmt: on


def compute_normal_quantile(probability: float) -> float:
    q = probability - 0.5
    if abs(q) <= 0.425:
        return _evaluate_rational(q, 0, 0.180625 - q * q)
    r, sign = math.sqrt(-math.log(min(probability, 1 - probability))), math.copysign(1.0, q)
    return _evaluate_rational(sign, 2, r - 1.6) if r <= 5 else _evaluate_rational(sign, 4, r - 5)


def _evaluate_rational(factor: float, row: int, x: float) -> float:
    numerator = denominator = 0.0
    for power in range(8):
        numerator = numerator * x + _POLYNOMIALS[row, power]
        denominator = denominator * x + _POLYNOMIALS[row + 1, power]
    return factor * numerator / denominator


def convert_to_normal(high: float, low: float) -> float:
    """Return a normal draw from two uniforms, whose combined bits resolve the far tails."""
    return compute_normal_quantile((int(2**27 * high) + low) / 2**27)


NORMAL_HELPERS = (convert_to_normal, compute_normal_quantile, _evaluate_rational)
