"""Profile-likelihood intervals (Venables and Ripley 2002, section 8.4).

As in R, the signed root of the deviance is evaluated on a grid and interpolated.
"""

from dataclasses import dataclass, replace

import numpy as np

from pyrstats.models.solver.irls import GlmProblem, fit_glm
from pyrstats.models.solver.p_values import compute_critical_value
from pyrstats.models.solver.smoothing import interpolate_cubic_spline

_NOMINAL_STEP_COUNT = 5
_MAX_STEP_COUNT = 9
_DEVIANCE_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class LikelihoodProfile:
    """The profiles of a full-rank fit. `df` is infinite if the dispersion is known."""

    problem: GlmProblem
    coefficients: np.ndarray
    standard_errors: np.ndarray
    deviance: float
    dispersion: float
    df: float
    level: float

    def compute_interval(self, column: int) -> np.ndarray:
        """Return both limits for `column`, with NaN for a limit that the profile does not reach."""
        if self.standard_errors[column] == 0:
            return np.full(2, self.coefficients[column])
        reduced = self.problem.with_columns(np.delete(np.arange(len(self.coefficients)), column))
        lower, upper = (self._compute_profile(column, reduced, sign) for sign in (-1, 1))
        values, roots = np.array([*reversed(lower), (self.coefficients[column], 0.0), *upper]).T
        grid = np.linspace(values[0], values[-1], 3 * len(values))
        curve = interpolate_cubic_spline(values, roots, grid)
        order = np.argsort(curve, kind="stable")
        limit = compute_critical_value(self.level, np.inf)
        return np.interp([-limit, limit], curve[order], grid[order], left=np.nan, right=np.nan)

    def _compute_profile(
        self, column: int, reduced: GlmProblem, sign: int
    ) -> list[tuple[float, float]]:
        """Return (coefficient, signed root deviance) pairs of `column`, in the direction `sign`."""
        problem = self.problem
        max_root = compute_critical_value(1 - (1 - self.level) / 4, self.df)
        step_size = sign * max_root / _NOMINAL_STEP_COUNT * self.standard_errors[column]
        is_intercept = problem.intercept and column == 0
        predictor = (
            np.ones(len(problem.x)) if is_intercept else problem.x[:, column - problem.intercept]
        )
        offset = 0.0 if problem.offset is None else problem.offset
        eta, points = problem.compute_eta(self.coefficients), []
        for step in range(1, _MAX_STEP_COUNT + 1):
            value = self.coefficients[column] + step * step_size
            fit = fit_glm(replace(reduced, offset=offset + value * predictor), etastart=eta)
            eta, increase = fit.eta, (fit.deviance - self.deviance) / self.dispersion
            if increase < -_DEVIANCE_TOLERANCE:
                raise ValueError("profiling found a better solution, so the fit had not converged")
            points.append((value, sign * np.sqrt(max(increase, 0))))
            if increase >= max_root**2:
                break
        return points
