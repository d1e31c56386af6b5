"""Centering and scaling, estimated from the training rows only."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrstats.formula import Design
from pyrstats.runtime import warn
from pyrstats.validation import validate_choice


class Scaling(NamedTuple):
    """Column centers and scales, estimated from `row_count` rows. None skips the step."""

    centers: np.ndarray | None
    scales: np.ndarray | None
    row_count: int

    def apply(self, x: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        x = x if overwrite else x.copy(order="K")
        if self.centers is not None:
            x -= self.centers
        if self.scales is not None:
            x /= self.scales
        return x


def validate_steps(name: str, value: str | Sequence[str] | None) -> list[str]:
    steps = [] if value is None else [value] if isinstance(value, str) else value
    return list(dict.fromkeys(validate_choice(name, step, ("center", "scale")) for step in steps))


def fit_scaling(
    x: Any, steps: list[str], design: Design, *, warn_constant: bool = False
) -> Scaling:
    x = require_dense(x, "x")
    # Subtracting the first row gives a constant column a variance of exactly 0.
    deviations = x - x[0]
    shift = deviations.mean(axis=0)
    scales = None
    if "scale" in steps:
        deviations -= shift
        scales = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / max(len(x) - 1, 1))
        # Squares overflow above 1e154, and underflow below 1e-162.
        is_extreme = (scales > 1e140) | (scales < 1e-140)
        scales[is_extreme] = np.hypot.reduce(deviations[:, is_extreme]) / max(len(x) - 1, 1) ** 0.5
        if warn_constant and not scales.all():
            names = ", ".join(design.column_names[j] for j in np.flatnonzero(scales == 0))
            warn(f"These variables have zero variances, and are not scaled: {names}")
        scales[scales == 0] = 1
    return Scaling(x[0] + shift if "center" in steps else None, scales, len(x))


def require_dense(x: Any, name: str) -> np.ndarray:
    if not isinstance(x, np.ndarray):
        raise TypeError(f"{name} is sparse, and preProcess needs it dense; call .toarray()")
    return x
