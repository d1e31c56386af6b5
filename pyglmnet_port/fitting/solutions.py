"""The solutions of a path, with interpolation between lambdas and blending with relaxed fits."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats.results.serialization import TRANSIENT, Serializable
from pyrstats.runtime import limit_blas

# In multiples of the smallest step. Beyond it, fractions of the span cannot resolve that step.
_MAX_SPAN = 1e13
_MIN_GAMMA = 1e-5


def interpolate(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Interpolate `values` linearly at the fractional `indices` of their first axis."""
    left = indices.astype(np.intp)
    start, result = values.take(left, axis=0), values.take(left + 1, axis=0, mode="clip")
    result -= start
    result *= (indices - left).reshape(-1, *(1,) * (values.ndim - 1))
    result += start
    return result


@dataclass(frozen=True, eq=False)
class Path(Serializable, kind="pyglmnet_port.Path"):
    """Solutions on the scale of the data. Only `columns` ever have a nonzero coefficient.

    `relaxed` holds the unpenalized refits, at the lambdas that have one. `cox_refit` is set if a
    Cox path, or one of its relaxed fits, was solved again with centered columns.
    """

    lambdas: np.ndarray
    intercepts: np.ndarray  # points x K
    columns: np.ndarray
    coefficients: np.ndarray  # points x K x columns
    dev_ratio: np.ndarray
    nulldev: float
    passes: int
    jerr: int = 0
    warnings: tuple[str, ...] = dataclasses.field(default=(), metadata=TRANSIENT)
    relaxed: Path | None = None
    cox_refit: bool = False

    def take(self, points: np.ndarray) -> Path:
        """Return the solutions at the indices `points`."""
        arrays = (self.lambdas, self.intercepts, self.coefficients, self.dev_ratio)
        return self._replace_points(*(array[points] for array in arrays))

    def _replace_points(
        self, lambdas: np.ndarray, intercepts: np.ndarray, values: np.ndarray, dev_ratio: np.ndarray
    ) -> Path:
        fields = lambdas, intercepts, self.columns, values, dev_ratio, self.nulldev, self.passes
        return Path(*fields, cox_refit=self.cox_refit)

    def find_fractional_indices(self, lambdas: np.ndarray) -> np.ndarray:
        """Return the fractional index of each of `lambdas` on the path, clipped to its ends."""
        path, points = self.lambdas, np.arange(float(len(self.lambdas)))
        span, steps = path.item(0) - path.item(-1), path[:-1] - path[1:]
        if span > 0 and span < _MAX_SPAN * steps[steps.argmin()]:
            # Fractions of the span reproduce R's last digits on a grid that starts at 1e10.
            return np.interp((path[0] - lambdas) / span, (path[0] - path) / span, points)
        return np.interp(-lambdas, -path, points)

    def interpolate_at_indices(self, lambdas: np.ndarray, indices: np.ndarray) -> Path:
        arrays = (self.intercepts, self.coefficients, self.dev_ratio)
        return self._replace_points(lambdas, *(interpolate(array, indices) for array in arrays))

    def interpolate_at_lambdas(self, lambdas: np.ndarray) -> Path:
        """Return the solutions at `lambdas`: linear between points, constant beyond the ends."""
        return self.interpolate_at_indices(lambdas, self.find_fractional_indices(lambdas))

    def blend_relaxed(self, gamma: float) -> Path:
        """Return `gamma` times each solution plus 1 - `gamma` times its latest relaxed refit."""
        if self.relaxed is None or gamma == 1:
            return self
        gamma = max(gamma, _MIN_GAMMA)
        refit_indices = np.searchsorted(-self.relaxed.lambdas, -self.lambdas, side="right") - 1
        refits = self.relaxed.take(np.maximum(refit_indices, 0))
        return self._replace_points(
            self.lambdas,
            gamma * self.intercepts + (1 - gamma) * refits.intercepts,
            gamma * self.coefficients + (1 - gamma) * refits.coefficients,
            gamma * self.dev_ratio + (1 - gamma) * refits.dev_ratio,
        )

    @limit_blas
    def predict_link(self, x: Any, offset: np.ndarray | None = None) -> np.ndarray:
        """Return the linear predictor of the rows of `x`, as points x K x rows."""
        point_count, response_count, active_count = self.coefficients.shape
        flat = self.coefficients.reshape(point_count * response_count, active_count)
        if 2 * active_count < x.shape[1] or (active_count < x.shape[1] and x.shape[0] < len(flat)):
            x = x[:, self.columns]
        elif active_count < x.shape[1]:
            flat, values = np.zeros((len(flat), x.shape[1])), flat
            flat[:, self.columns] = values
        eta = flat @ x.T if isinstance(x, np.ndarray) else np.ascontiguousarray((x @ flat.T).T)
        eta = eta.reshape(point_count, response_count, x.shape[0])
        eta += self.intercepts[:, :, None]
        if offset is not None:
            eta += offset.T
        return eta

    @property
    def nonzero(self) -> np.ndarray:
        """Whether each of `columns` has a nonzero coefficient for any response, at each point."""
        return (self.coefficients != 0).any(axis=1)
