"""A glmnet path as a certificate: verify its optimality conditions, then derive the fields.

glmnet stops before the exact optimum, so no other solver reproduces its coefficients to 1e-8. The
oracle therefore takes the coefficients of a fit, and trusts them only if they are optimal.
"""

import numpy as np
from scipy import sparse

from pyglmnet_port import coef, glmnet
from pyrstats import take_rows
from tests.differential.oracles.likelihoods import CoxLikelihood, GlmLikelihood

_CV_ARGUMENTS = ("type_measure", "nfolds", "grouped", "alignment")
_ROW_ARGUMENTS = ("x", "y", "weights", "offset")
# The solver's stopping rule bounds a squared step by `thresh`, so gradients scale with its root.
_MAX_GRADIENT_PER_ROOT_THRESH = 10
# Fisher scoring converges slowly for the Gamma family, and stops early in R too, at any `thresh`.
_MAX_GAMMA_GRADIENT = 0.03
# A family object also stops on a relative change of 1e-6 in the objective.
_MAX_FAMILY_OBJECT_GRADIENT = 0.01
# Cox paths keep R's iterates while these are within about 0.006 of optimal.
_MAX_COX_GRADIENT = 0.006


def remove_cv_arguments(arguments):
    return {name: value for name, value in arguments.items() if name not in _CV_ARGUMENTS}


class NotOptimalError(Exception):
    """The coefficients of a fit violate the optimality conditions."""


class ElasticNetProblem:
    """The objective that the `arguments` of `glmnet` define.

    Coefficients are lambdas x (intercept and columns) x responses.
    """

    def __init__(self, arguments):
        self.arguments, self.family = arguments, arguments["family"]
        x, y = arguments["x"], arguments["y"]
        self.x = x.toarray() if sparse.issparse(x) else x
        row_count, column_count = self.x.shape
        weights = arguments.get("weights", np.ones(row_count))
        self.likelihood = (
            CoxLikelihood(y, weights, arguments["cox_ties"])
            if self.family == "cox"
            else GlmLikelihood(self.family, y, weights)
        )
        self.weights = self.likelihood.weights / self.likelihood.weights.sum()
        self.offset = arguments.get("offset", np.zeros(row_count)).reshape(row_count, -1)
        self.has_intercept = arguments.get("intercept", self.family != "cox")
        self.is_grouped = self.family == "mgaussian" or "type_multinomial" in arguments
        self.is_included = ~np.isin(np.arange(column_count), arguments.get("exclude", []))
        factors = np.where(self.is_included, arguments.get("penalty_factor", 1.0), 1.0)
        self.penalty_factors = factors / factors.mean()
        self.lower, self.upper = (
            np.broadcast_to(arguments.get(name, default), column_count)[:, None]
            for name, default in [("lower_limits", -np.inf), ("upper_limits", np.inf)]
        )

    def select_rows(self, mask):
        rows = np.flatnonzero(mask)
        subsets = {k: take_rows(v, rows) for k, v in self.arguments.items() if k in _ROW_ARGUMENTS}
        return ElasticNetProblem(self.arguments | subsets)

    def compute_eta(self, coefficients):
        return coefficients[0] + self.x @ coefficients[1:] + self.offset

    def _compute_scales(self, values, is_centered=True):
        return np.sqrt(self.weights @ (values - is_centered * (self.weights @ values)) ** 2)

    def _compute_response_scales(self):
        """Return the divisors of y, which are 1 unless `standardize_response` is set."""
        if not self.arguments.get("standardize_response"):
            return 1.0
        return self._compute_scales(self.likelihood.y - self.offset)

    def _compute_gradient_scale(self):
        """Return the root of the mean null deviance where that depends on the scale of y."""
        name = getattr(self.likelihood, "name", "cox")
        if name.endswith("gaussian"):
            residuals = (self.likelihood.y - self.offset) / self._compute_response_scales()
            return np.linalg.norm(self._compute_scales(residuals, self.has_intercept))
        if name in ("poisson", "Gamma") and not self.has_intercept:
            return np.sqrt(
                self.likelihood.compute_deviance(self.offset) / self.likelihood.weights.sum()
            )
        return 1.0

    def _compute_norms(self, values):
        return np.linalg.norm(values, axis=1, keepdims=True) if self.is_grouped else np.abs(values)

    def find_active_limits(self, coefficients):
        """Return the masks of the slopes at their lower and at their upper limits."""
        slopes = coefficients[..., 1:, :]
        return (np.isclose(slopes, limit, rtol=1e-9, atol=0) for limit in (self.lower, self.upper))

    def compute_violation(self, coefficients, lambda_, is_free):
        """Return the largest standardized subgradient over the intercept and columns `is_free`."""
        at_lower, at_upper = self.find_active_limits(coefficients)
        slopes = coefficients[1:]
        is_feasible = ((slopes > self.lower) | at_lower) & ((slopes < self.upper) | at_upper)
        if not is_feasible.all() or np.abs(slopes[~is_free]).max(initial=0) > 1e-20:
            return np.inf
        response_scales, column_scales = (
            self._compute_response_scales(),
            self._compute_scales(self.x),
        )
        eta_gradient = self.likelihood.compute_gradient(self.compute_eta(coefficients))
        eta_gradient = eta_gradient / self.likelihood.weights.sum() / response_scales
        centered = self.x - self.has_intercept * (self.weights @ self.x)
        scales = column_scales[:, None] ** self.arguments.get("standardize", True)
        gradient, slopes = centered.T @ eta_gradient / scales, slopes * scales / response_scales
        y_scale = self._compute_gradient_scale()
        penalties, alpha = lambda_ * self.penalty_factors[:, None], self.arguments["alpha"]
        ridge = penalties * (1 - alpha) / (y_scale if self.family == "gaussian" else 1)
        norms = self._compute_norms(slopes)
        gradient -= ridge * slopes + penalties * alpha * slopes / np.where(norms > 0, norms, 1)
        gradient[(at_lower & (gradient < 0)) | (at_upper & (gradient > 0))] = 0
        excess = self._compute_norms(gradient) - (norms == 0) * penalties * alpha
        excess *= scales / self._compute_scales(self.x, self.has_intercept)[:, None]
        intercept_excess = np.abs(
            eta_gradient.sum(axis=0) if self.has_intercept else coefficients[0]
        )
        return max(excess[is_free].max(initial=0), intercept_excess.max()) / y_scale

    def compute_path_violation(self, coefficients, lambdas):
        is_free = np.tile(self.is_included, (len(lambdas), 1))
        if "lambda_" not in self.arguments:  # The first point is solved at an infinite lambda.
            is_free[0] &= self.penalty_factors == 0
        return max(map(self.compute_violation, coefficients, lambdas, is_free, strict=True))

    def get_max_violation(self):
        if self.family == "cox":
            return _MAX_COX_GRADIENT
        if not isinstance(self.family, str):
            return (
                _MAX_GAMMA_GRADIENT
                if self.likelihood.name == "Gamma"
                else _MAX_FAMILY_OBJECT_GRADIENT
            )
        thresh = self.arguments.get("control", {}).get("thresh", 1e-7)
        return _MAX_GRADIENT_PER_ROOT_THRESH * np.sqrt(thresh)

    def compute_deviance_ratios(self, coefficients, null_deviance):
        etas = [self.compute_eta(point) for point in coefficients]
        if self.family == "mgaussian":
            y, scales = self.likelihood.y, self._compute_response_scales()
            errors = np.array([(self.weights @ ((y - eta) / scales) ** 2).sum() for eta in etas])
            return 1 - errors / self._compute_gradient_scale() ** 2
        deviances = np.array([self.likelihood.compute_deviance(eta) for eta in etas])
        is_cox = self.family == "cox"
        baseline = self.likelihood.compute_deviance(self.offset) if is_cox else null_deviance
        return (baseline - deviances) / null_deviance


class VerifiedPath:
    """The coefficients of `glmnet` for `problem`. Raise NotOptimalError unless they are optimal."""

    def __init__(self, problem):
        fit = glmnet(**problem.arguments)
        self.problem, self.lambdas = problem, np.asarray(fit.lambda_)
        self.coefficients = self.relaxed = self._extract_coefficients(fit)
        self.violation = problem.compute_path_violation(self.coefficients, self.lambdas)
        self.is_nonzero = self.coefficients[:, 1:].any(axis=2)
        if problem.arguments.get("relax"):
            self.relaxed = self._extract_coefficients(fit.relaxed)
            refits = zip(self.relaxed, self.is_nonzero, strict=True)
            violations = (problem.compute_violation(point, 0, mask) for point, mask in refits)
            self.violation = max(self.violation, *violations)
        if not self.violation <= (max_violation := problem.get_max_violation()):
            raise NotOptimalError(f"the subgradient is {self.violation:g}, over {max_violation:g}")

    def _extract_coefficients(self, fit):
        tables = coef(fit)
        tables = tables.values() if isinstance(tables, dict) else [tables]
        values = np.array([np.asarray(t).reshape(-1, len(self.lambdas)) for t in tables]).T
        return np.pad(values, [(0, 0), (int(self.problem.family == "cox"), 0), (0, 0)])

    def blend_coefficients(self, gamma):
        gamma = max(gamma, 1e-5)
        return gamma * self.coefficients + (1 - gamma) * self.relaxed

    def interpolate_coefficients(self, lambdas, gamma=1.0):
        """Return the coefficients at `lambdas`: linear in lambda, constant beyond the path."""
        indicators = np.eye(len(self.lambdas))
        weights = np.array([np.interp(-lambdas, -self.lambdas, row) for row in indicators])
        return np.tensordot(weights.T, self.blend_coefficients(gamma), 1)
