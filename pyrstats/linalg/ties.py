"""Minimize losses with a tolerance: BLAS can round the losses of equal models differently."""

import numpy as np

_TIE_TOLERANCE = 1e-12


def is_at_most(losses: np.ndarray, bound: float) -> np.ndarray:
    """Return the mask of `losses` that do not exceed `bound` by more than rounding error."""
    return losses <= (bound + _TIE_TOLERANCE * abs(bound) if np.isfinite(bound) else bound)


def find_first_minimum(losses: np.ndarray) -> int:
    """Return the index of the first loss that ties with the minimum, ignoring NaN."""
    return int(is_at_most(losses, np.fmin.reduce(losses)).argmax())
