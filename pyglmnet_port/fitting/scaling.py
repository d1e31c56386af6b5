"""The standardized problem that the solver sees, and the scales that transform it back."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.fitting.dense_storage import NO_SKETCH
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Storage
from pyglmnet_port.solver.columns import Columns
from pyglmnet_port.solver.path import ABSOLUTE_GAIN
from pyglmnet_port.solver.state import State

_MIN_POINTS_TO_SKETCH = 8


class Scaling(NamedTuple):
    """Column j is (x - center[j]) * inverse_scale[j]; its coefficient is 0 unless `is_usable`."""

    center: np.ndarray
    inverse_scale: np.ndarray
    is_usable: np.ndarray
    penalty_factor: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


def scale_columns(
    mean: np.ndarray, variance: np.ndarray, settings: Settings, is_centered: bool
) -> Scaling:
    p, is_usable, standardize = len(mean), variance > 0, settings.standardize
    inverse_scale = np.where(is_usable, variance, 1.0) ** -0.5 if standardize else np.ones(p)
    penalty_factor = np.ones(p)
    if settings.exclude is not None:
        is_usable[settings.exclude] = False
    if settings.penalty_factor is not None:
        is_usable &= settings.penalty_factor < np.inf
        penalty_factor = np.where(settings.penalty_factor < np.inf, settings.penalty_factor, 1.0)
        if settings.exclude is not None:
            penalty_factor[settings.exclude] = 1.0
        penalty_factor *= p / penalty_factor.sum()
    if settings.lambda_ is None and not np.count_nonzero(penalty_factor[is_usable]):
        raise ValueError(
            "every column of x is constant, excluded or unpenalized, so no path exists"
        )
    center = mean if is_centered else np.zeros(p)
    return Scaling(center, inverse_scale, is_usable, penalty_factor, mean, variance)


def select_sketch(storage: Storage, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Return the sketch, or none for ridge (which screens nothing) and for short paths."""
    uses_sketch = settings.alpha > 0 and settings.max_point_count >= _MIN_POINTS_TO_SKETCH
    return storage.sketch if uses_sketch else NO_SKETCH


@dataclass(eq=False)
class Setup:
    """A model at its null fit. The solver's response is (y - y_center) / y_scale."""

    columns: Columns
    state: State
    scaling: Scaling
    nulldev: float = 0.0
    tolerance: float = 0.0
    model: Any = None
    fits_intercept: bool = False
    is_grouped: bool = False
    is_compiled: bool = True  # otherwise `model` has its own `solve_path`, with R's rules for it
    gain_rule: int = ABSOLUTE_GAIN
    gain_factor: float = 1.0
    y_center: np.ndarray | float = 0.0
    y_scale: np.ndarray | float = 1.0
    lambda_scale: float = 1.0
    sketch: tuple[np.ndarray, np.ndarray] = NO_SKETCH
    curvature_bound: np.ndarray = field(default_factory=lambda: np.zeros(0))
