"""Maximum-likelihood powers of one or more responses (Box and Cox 1964; Velilla 1993)."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import optimize

from pyrstats.models.solver.box_cox import transform_response
from pyrstats.runtime import limit_blas

_STEP = 1e-4


class PowerFamily:
    """The Box-Cox or Yeo-Johnson transformations of `y`, scaled to a Jacobian of 1."""

    def __init__(self, y: np.ndarray, family: str, has_intercept: bool) -> None:
        logs = np.log(y) if family == "bcPower" else np.log1p(np.abs(y))
        self.negative_mask = y < 0
        self.log_mean = np.where(self.negative_mask, -logs, logs).mean()
        # An intercept absorbs the shift, and centered logarithms avoid cancellation.
        self.shift = self.log_mean if has_intercept and not self.negative_mask.any() else 0.0
        self.logs = logs - self.shift

    def transform(self, power: float) -> np.ndarray:
        values = transform_response(self.logs, power, 0)
        values[self.negative_mask] = -transform_response(
            self.logs[self.negative_mask], 2 - power, 0
        )
        return values * np.exp(self.log_mean + power * (self.shift - self.log_mean))


@dataclass(frozen=True)
class PowerLikelihood:
    """car's negative log-likelihood. `basis` is an orthonormal basis of the weighted design."""

    families: list[PowerFamily]
    basis: np.ndarray
    root_weights: np.ndarray

    def compute_residuals(self, powers: np.ndarray) -> np.ndarray:
        """Return the centered weighted residuals, with one row per response."""
        values = np.array(list(map(PowerFamily.transform, self.families, powers, strict=True)))
        values *= self.root_weights
        values -= values @ self.basis @ self.basis.T
        return values - values.mean(axis=1, keepdims=True)

    def evaluate(self, powers: np.ndarray) -> float:
        return self._evaluate_residuals(self.compute_residuals(powers))

    def _evaluate_residuals(self, residuals: np.ndarray) -> float:
        row_count = len(self.basis)
        log_determinant = np.linalg.slogdet(residuals @ residuals.T / (row_count - 1))[1]
        return float(row_count / 2 * (log_determinant + np.log1p(-1 / row_count)))

    def differentiate(self, powers: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the value, the gradient and the Hessian at `powers`."""
        lower, center, upper = (self.compute_residuals(powers + k * _STEP) for k in (-1, 0, 1))
        first, second = (upper - lower) / (2 * _STEP), (upper - 2 * center + lower) / _STEP**2
        precision, products = np.linalg.inv(center @ center.T), center @ first.T
        slopes = precision @ products
        hessian = precision * (first @ first.T - products.T @ slopes) - slopes * slopes.T
        hessian += np.diag((precision @ (center @ second.T)).diagonal())
        row_count = len(self.basis)
        return self._evaluate_residuals(center), row_count * slopes.diagonal(), row_count * hessian

    @limit_blas
    def minimize(self) -> tuple[np.ndarray, float, np.ndarray]:
        """Return the estimated powers, the minimum and the Hessian."""
        cache: dict[bytes, tuple[float, np.ndarray, np.ndarray]] = {}

        def get_derivatives(powers: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            if powers.tobytes() not in cache:
                cache[powers.tobytes()] = self.differentiate(powers)
            return cache[powers.tobytes()]

        solution = optimize.minimize(
            lambda powers: get_derivatives(powers)[:2],
            np.zeros(len(self.families)),
            method="trust-exact",
            jac=True,
            hess=lambda powers: get_derivatives(powers)[2],
            options={"gtol": 1e-8 * len(self.basis)},
        )
        value, gradient, hessian = get_derivatives(solution.x)
        step = np.linalg.solve(hessian, gradient)
        if not (np.linalg.eigvalsh(hessian)[0] > 0 and np.abs(step).max() < 1e-3):
            raise ValueError("the likelihood has no maximum at finite powers")
        return solution.x - step, value, hessian
